//! Equality and order.

use std::cmp::Ordering;

use super::value::Items;
use super::{Eval, Val, properties, unordered};
use crate::schema::Schema;
use crate::{Object, Release, same_text};

/// The effort of comparing two values, whatever they hold.
const STEP: usize = 8;

impl<'a> Eval<'a> {
    /// `left == right`.
    pub fn eq(&self, left: Val<'a>, right: Val<'a>) -> Val<'a> {
        self.charge_comparison(left, right);
        match (left, right) {
            (Val::Error(_), _) => left,
            (_, Val::Error(_)) => right,
            (_, Val::Null) => Val::Bool(matches!(left, Val::Null)),
            _ => self.equal(left, right),
        }
    }

    /// `left != right`. On the server an error within a list or map makes the two unequal.
    pub fn ne(&self, left: Val<'a>, right: Val<'a>) -> Val<'a> {
        match self.eq(left, right) {
            error if left.is_error() || right.is_error() => error,
            equal => Val::Bool(!matches!(equal, Val::Bool(true))),
        }
    }

    /// `left < right`.
    pub fn lt(&self, left: Val<'a>, right: Val<'a>) -> Val<'a> {
        self.relation(left, right, Ordering::is_lt)
    }

    /// `left <= right`.
    pub fn le(&self, left: Val<'a>, right: Val<'a>) -> Val<'a> {
        self.relation(left, right, Ordering::is_le)
    }

    /// `left > right`.
    pub fn gt(&self, left: Val<'a>, right: Val<'a>) -> Val<'a> {
        self.relation(left, right, Ordering::is_gt)
    }

    /// `left >= right`.
    pub fn ge(&self, left: Val<'a>, right: Val<'a>) -> Val<'a> {
        self.relation(left, right, Ordering::is_ge)
    }

    fn relation(&self, left: Val<'a>, right: Val<'a>, holds: fn(Ordering) -> bool) -> Val<'a> {
        self.charge_comparison(left, right);
        match self.order(left, right) {
            Ok(order) => Val::Bool(holds(order)),
            Err(error) => error,
        }
    }

    fn charge_comparison(&self, left: Val<'a>, right: Val<'a>) {
        self.charge(match (left, right) {
            (Val::Str(""), _) | (_, Val::Str("")) => 0,
            // The commonest case needs no characters counted.
            (Val::Str(a), Val::Str(b)) if a.len() <= 10 || b.len() <= 10 => 1,
            _ => Self::traversal(self.weight(left).min(self.weight(right))),
        });
    }

    pub(super) fn order(&self, left: Val<'a>, right: Val<'a>) -> Result<Ordering, Val<'a>> {
        let (a, b) = match (left, right) {
            (Val::Int(a), Val::Int(b)) | (Val::Duration(a), Val::Duration(b)) => {
                (a as i128, b as i128)
            }
            (Val::Int(a), Val::Uint(b)) => (a as i128, b as i128),
            (Val::Uint(a), Val::Int(b)) => (a as i128, b as i128),
            (Val::Uint(a), Val::Uint(b)) => (a as i128, b as i128),
            (Val::Bool(a), Val::Bool(b)) => (a as i128, b as i128),
            (Val::Timestamp(a), Val::Timestamp(b)) => (a.total_nanos(), b.total_nanos()),
            (Val::Str(a), Val::Str(b)) => return Ok(self.order_bytes(a.as_bytes(), b.as_bytes())),
            (Val::Bytes(a), Val::Bytes(b)) => return Ok(self.order_bytes(a, b)),
            (Val::Error(_), _) => return Err(left),
            _ => {
                let (Some(a), Some(b)) = (double(left), double(right)) else {
                    return Err(right.refused());
                };
                return a.partial_cmp(&b).ok_or(Val::Error("NaN values cannot be ordered"));
            }
        };
        Ok(a.cmp(&b))
    }

    fn order_bytes(&self, a: &[u8], b: &[u8]) -> Ordering {
        if self.exert(a.len().min(b.len()) / 16) { a.cmp(b) } else { Ordering::Equal }
    }

    /// Equality as the left value defines it: true, false or an error.
    pub(super) fn equal(&self, left: Val<'a>, right: Val<'a>) -> Val<'a> {
        if !self.exert(STEP) {
            return Val::HALTED;
        }
        Val::Bool(match (left, right) {
            (Val::Str(a), Val::Str(b)) => {
                a.len() == b.len() && self.exert(a.len() / 16) && same_text(a, b)
            }
            (Val::Error(_), _) => return left,
            (Val::Null, Val::Null) | (Val::Optional(None), Val::Optional(None)) => true,
            (Val::Optional(Some(a)), Val::Optional(Some(b))) => return self.equal(*a, *b),
            (Val::Type(a), Val::Type(b)) => a == b,
            (Val::Opaque(a), Val::Opaque(b)) => a == b,
            (Val::Library(a), Val::Library(b)) if a.ty.name == b.ty.name => {
                a.canonical == b.canonical
            }
            (Val::Library(_), _) => return right.refused(),
            (Val::JsonMap(map, schema), _) => return self.equal_objects(map, schema, right),
            (Val::Map(entries), _) => self.equal_maps(entries, right),
            (Val::List(items), _) => {
                matches!(self.equal_lists(Items::Values(items), right), Val::Bool(true))
            }
            _ => match (unordered::keys(left), left.items()) {
                (Some(keys), _) => return unordered::equal(self, keys, left, right),
                (None, Some(items)) => return self.equal_lists(items, right),
                (None, None) => matches!(self.order(left, right), Ok(Ordering::Equal)),
            },
        })
    }

    fn equal_lists(&self, items: Items<'a>, right: Val<'a>) -> Val<'a> {
        let Some(others) = right.items() else { return right.refused() };
        if items.len() != others.len() {
            return Val::Bool(false);
        }
        let mut results = self.each(items).zip(self.each(others)).map(|(a, b)| self.equal(a, b));
        results.find(|result| !matches!(result, Val::Bool(true))).unwrap_or(Val::Bool(true))
    }

    fn equal_maps(&self, entries: &[(Val<'a>, Val<'a>)], right: Val<'a>) -> bool {
        let is_shared = |&(key, value): &(Val<'a>, Val<'a>)| {
            self.look_up(right, key)
                .is_some_and(|other| matches!(self.equal(value, other), Val::Bool(true)))
        };
        right.type_name() == "map"
            && self.weight(right) == entries.len()
            && entries.iter().all(is_shared)
    }

    fn equal_objects(&self, map: &'a Object, schema: &'a Schema<'a>, right: Val<'a>) -> Val<'a> {
        if right.type_name() != "map" {
            return right.refused();
        }
        if map.len() != self.weight(right) {
            return Val::Bool(false);
        }
        // Looking on past an error keeps the result the same in any order of keys.
        let mut result = Val::Bool(true);
        for (key, json) in map {
            if let (None, Val::JsonMap(others, _)) = (properties::child(schema, key), right) {
                // The server compares an unknown field only where both sides have it.
                match others.get(key) {
                    Some(other) if other != json => return Val::Bool(false),
                    _ => continue,
                }
            }
            let name = Val::Str(key);
            match (self.look_up(Val::JsonMap(map, schema), name), self.look_up(right, name)) {
                // 1.33 takes a null property to differ even from itself.
                (None, None) if self.release >= Release::V1_34 => {}
                (Some(value), Some(other)) => match self.equal(value, other) {
                    Val::Bool(true) => {}
                    error @ Val::Error(_) => result = error,
                    _ => return Val::Bool(false),
                },
                _ => return Val::Bool(false),
            }
        }
        result
    }
}

fn double(number: Val<'_>) -> Option<f64> {
    match number {
        Val::Int(number) => Some(number as f64),
        Val::Uint(number) => Some(number as f64),
        Val::Double(number) => Some(number),
        _ => None,
    }
}
