//! `+`, `-`, `*`, `/`, `%` and `!`.

use super::{Eval, Instant, Val, unordered};
use crate::Release;

const OVERFLOW: Val<'_> = Val::Error("integer overflow");
const UNSIGNED_OVERFLOW: Val<'_> = Val::Error("unsigned integer overflow");

impl<'a> Eval<'a> {
    /// `left + right`.
    pub fn add(&self, left: Val<'a>, right: Val<'a>) -> Val<'a> {
        self.charge(match left {
            Val::Str(_) | Val::Bytes(_) => Self::traversal(self.weight(left) + self.weight(right)),
            _ => 1,
        });
        self.plus(left, right)
    }

    pub(super) fn plus(&self, left: Val<'a>, right: Val<'a>) -> Val<'a> {
        match (left, right) {
            _ if self.halted() => Val::HALTED,
            (Val::Int(a), Val::Int(b)) => int(a.checked_add(b)),
            (Val::Uint(a), Val::Uint(b)) => uint(a.checked_add(b)),
            (Val::Double(a), Val::Double(b)) => Val::Double(a + b),
            (Val::Duration(a), Val::Duration(b)) => duration(a as i128 + b as i128),
            (Val::Timestamp(time), Val::Duration(by))
            | (Val::Duration(by), Val::Timestamp(time)) => shifted(time, by as i128),
            (Val::Str(a), Val::Str(b)) => self.new_text(&(a.to_owned() + b)),
            (Val::Bytes(a), Val::Bytes(b)) if self.exert(a.len() + b.len()) => {
                Val::Bytes(self.arena.alloc_slice_copy(&[a, b].concat()))
            }
            _ => match (unordered::keys(left), left) {
                (Some(keys), _) => unordered::add(self, keys, left, right),
                (None, Val::List(_) | Val::JsonList(..) | Val::Joined(_)) => {
                    self.concatenate(left, right)
                }
                (None, _) => self.unfit("_+_", left, right),
            },
        }
    }

    fn concatenate(&self, left: Val<'a>, right: Val<'a>) -> Val<'a> {
        let Some((first, second)) = left.items().zip(right.items()) else { return right.refused() };
        let second = self.each(second).map(|item| self.appended(left, item));
        let items = Vec::from_iter(self.each(first).chain(second));
        match self.release >= Release::V1_37 {
            true => Val::List(self.keep_items(&items)),
            false => self.joined(left, &items),
        }
    }

    /// What an item becomes when `+` puts it in `list`. Before 1.37 the server takes it for JSON and
    /// reads it again, which fails for a value that was once a string with a format.
    pub(super) fn appended(&self, list: Val<'a>, item: Val<'a>) -> Val<'a> {
        match item {
            _ if self.release >= Release::V1_37 || matches!(list, Val::List(_)) => item,
            Val::Timestamp(_) => Val::Error("invalid data, expected string, got time.Time"),
            Val::Duration(_) => Val::Error("invalid data, expected string, got time.Duration"),
            Val::Bytes(_) => Val::Error("invalid data, expected string, got []uint8"),
            _ => item,
        }
    }

    /// A list of `items` that behaves as `left` does.
    pub(super) fn joined(&self, left: Val<'a>, items: &[Val<'a>]) -> Val<'a> {
        let items = self.keep_items(items);
        match left {
            Val::JsonList(_, schema) | Val::Joined(&(_, schema)) => {
                Val::Joined(self.arena.alloc((items, schema)))
            }
            _ => Val::List(items),
        }
    }

    /// `left - right`.
    pub fn subtract(&self, left: Val<'a>, right: Val<'a>) -> Val<'a> {
        self.charge(1);
        match (left, right) {
            (Val::Int(a), Val::Int(b)) => int(a.checked_sub(b)),
            (Val::Uint(a), Val::Uint(b)) => uint(a.checked_sub(b)),
            (Val::Double(a), Val::Double(b)) => Val::Double(a - b),
            (Val::Duration(a), Val::Duration(b)) => duration(a as i128 - b as i128),
            (Val::Timestamp(time), Val::Duration(by)) => shifted(time, -(by as i128)),
            (Val::Timestamp(a), Val::Timestamp(b)) => duration(a.total_nanos() - b.total_nanos()),
            _ => self.unfit("_-_", left, right),
        }
    }

    /// `left * right`.
    pub fn multiply(&self, left: Val<'a>, right: Val<'a>) -> Val<'a> {
        self.charge(1);
        match (left, right) {
            (Val::Int(a), Val::Int(b)) => int(a.checked_mul(b)),
            (Val::Uint(a), Val::Uint(b)) => uint(a.checked_mul(b)),
            (Val::Double(a), Val::Double(b)) => Val::Double(a * b),
            _ => self.unfit("_*_", left, right),
        }
    }

    /// `left / right`.
    pub fn divide(&self, left: Val<'a>, right: Val<'a>) -> Val<'a> {
        self.charge(1);
        match (left, right) {
            (Val::Int(_), Val::Int(0)) | (Val::Uint(_), Val::Uint(0)) => {
                Val::Error("division by zero")
            }
            (Val::Int(a), Val::Int(b)) => int(a.checked_div(b)),
            (Val::Uint(a), Val::Uint(b)) => Val::Uint(a / b),
            (Val::Double(a), Val::Double(b)) => Val::Double(a / b),
            _ => self.unfit("_/_", left, right),
        }
    }

    /// `left % right`.
    pub fn remainder(&self, left: Val<'a>, right: Val<'a>) -> Val<'a> {
        self.charge(1);
        match (left, right) {
            (Val::Int(_), Val::Int(0)) | (Val::Uint(_), Val::Uint(0)) => {
                Val::Error("modulus by zero")
            }
            (Val::Int(a), Val::Int(b)) => int(a.checked_rem(b)),
            (Val::Uint(a), Val::Uint(b)) => Val::Uint(a % b),
            _ => self.unfit("_%_", left, right),
        }
    }

    /// `!operand`.
    pub fn not(&self, operand: Val<'a>) -> Val<'a> {
        self.charge(1);
        match operand {
            Val::Bool(flag) => Val::Bool(!flag),
            _ => operand.refused(),
        }
    }

    /// `-operand`.
    pub fn negate(&self, operand: Val<'a>) -> Val<'a> {
        self.charge(1);
        match operand {
            Val::Int(number) => int(number.checked_neg()),
            Val::Double(number) => Val::Double(-number),
            Val::Duration(nanos) => duration(-(nanos as i128)),
            _ => operand.refused(),
        }
    }

    /// The server names the operator only if the left operand never takes it.
    fn unfit(&self, operator: &str, left: Val<'a>, right: Val<'a>) -> Val<'a> {
        match (left, operator) {
            (Val::Error(_), _) => left,
            _ if right.is_error() => right,
            (Val::Int(_) | Val::Uint(_), "_+_" | "_-_" | "_*_" | "_/_" | "_%_")
            | (Val::Double(_), "_+_" | "_-_" | "_*_" | "_/_")
            | (Val::Duration(_) | Val::Timestamp(_), "_+_" | "_-_")
            | (Val::Str(_) | Val::Bytes(_), "_+_") => Val::NO_OVERLOAD,
            _ => self.error(format_args!("no such overload: {operator}")),
        }
    }
}

fn int(number: Option<i64>) -> Val<'static> {
    number.map_or(OVERFLOW, Val::Int)
}

fn uint(number: Option<u64>) -> Val<'static> {
    number.map_or(UNSIGNED_OVERFLOW, Val::Uint)
}

fn duration(nanos: i128) -> Val<'static> {
    i64::try_from(nanos).map_or(OVERFLOW, Val::Duration)
}

fn shifted(time: Instant, by: i128) -> Val<'static> {
    let total = time.total_nanos() + by;
    let seconds = total.div_euclid(1_000_000_000) as i64;
    if !Instant::RANGE.contains(&seconds) {
        return Val::Error("timestamp overflow");
    }
    Val::Timestamp(Instant { seconds, nanos: total.rem_euclid(1_000_000_000) as i32, ..time })
}
