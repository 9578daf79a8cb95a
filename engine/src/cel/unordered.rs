//! `==` and `+` for lists of type `set` and `map`: `unstructuredSetList` and `unstructuredMapList`
//! in `k8s.io/apiserver/pkg/cel/common`.
//!
//! Before 1.37 the server looks the right list's values up among the left list's JSON. So in a set
//! `1` is not `1.0`, and no date is the same as its own text. From 1.37 it reads both sides as
//! values first.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Eval, Val, properties};
use crate::Release;
use crate::schema::ListType;

/// What tells items apart.
type Identity = String;

/// If a value is a list without order, its list-map keys. A set has none.
pub(super) fn keys(list: Val<'_>) -> Option<&[&str]> {
    let (Val::JsonList(_, schema) | Val::Joined(&(_, schema))) = list else { return None };
    match schema.list_type {
        ListType::Atomic => None,
        ListType::Set => Some(&[]),
        ListType::Map(keys) => Some(keys),
    }
}

/// How one operation tells the items of its two lists apart.
#[derive(Clone, Copy)]
struct Matcher<'e, 'a> {
    eval: &'e Eval<'a>,
    keys: &'a [&'a str],
    /// Whether it goes by values, and not by the JSON that they were read from.
    by_value: bool,
}

/// The items of the left list, and the place of each identity among them.
type Index<'a> = (Vec<Val<'a>>, BTreeMap<Identity, usize>);

impl<'a> Matcher<'_, 'a> {
    fn identity(self, item: Val<'a>) -> Result<Identity, Val<'a>> {
        let Self { eval, keys, by_value } = self;
        let identity = match item {
            Val::JsonMap(..) if !keys.is_empty() && by_value => {
                let value = |key| eval.look_up(item, eval.new_text(&properties::escape(key)));
                let values = keys.iter().map(|key| self.scalar(value(key).unwrap_or(Val::Null)));
                format!("{:?}", values.collect::<Result<Vec<_>, _>>()?)
            }
            Val::JsonMap(map, _) if !keys.is_empty() => {
                // The server looks for the escaped key in the JSON, and so never finds one that needs escaping.
                let value = |key| map.get(&properties::escape(key)).unwrap_or(&Value::Null);
                keys.iter().map(|key| format!("{},", value(key))).collect()
            }
            _ => self.scalar(item)?,
        };
        if eval.exert(identity.len() + size_of::<Identity>()) {
            Ok(identity)
        } else {
            Err(Val::HALTED)
        }
    }

    fn scalar(self, item: Val<'a>) -> Result<Identity, Val<'a>> {
        let unhashable = |go_type: &str| {
            Err(match self.by_value {
                true => {
                    Val::Error("listSet operations are only supported on lists of scalar values")
                }
                false => {
                    self.eval.crash(&format!("runtime error: hash of unhashable type {go_type}"))
                }
            })
        };
        Ok(match item {
            Val::Str(text) => format!("\"{text}"),
            Val::Int(number) => format!("{number}"),
            Val::Uint(number) => format!("{number}u"),
            Val::Double(number) => format!("{:?}", number + 0.0),
            Val::Bool(flag) => format!("{flag}"),
            Val::Duration(nanos) => format!("{nanos}ns"),
            Val::Timestamp(time) => format!("{}t{}", time.total_nanos(), time.offset),
            Val::Bytes(bytes) if self.by_value => format!("{bytes:?}"),
            Val::Bytes(_) => return unhashable("[]uint8"),
            Val::JsonMap(..) | Val::Map(_) => return unhashable("map[string]interface {}"),
            Val::JsonList(..) | Val::Joined(_) | Val::List(_) => {
                return unhashable("[]interface {}");
            }
            _ => item.type_name().to_owned(),
        })
    }

    fn index(self, left: Val<'a>) -> Result<Index<'a>, Val<'a>> {
        let items = left.items().ok_or(Val::NO_OVERLOAD)?;
        let (values, mut places) = (Vec::from_iter(self.eval.each(items)), BTreeMap::new());
        for (place, &value) in values.iter().enumerate() {
            let seen = match left {
                Val::JsonList(json, _) if !self.by_value => match &json[place] {
                    Value::String(text) => Val::Str(text),
                    other => other.as_i64().map_or(value, Val::Int),
                },
                _ => value,
            };
            places.insert(self.identity(seen)?, place);
        }
        Ok((values, places))
    }
}

pub(super) fn equal<'a>(
    eval: &Eval<'a>,
    keys: &'a [&'a str],
    left: Val<'a>,
    right: Val<'a>,
) -> Val<'a> {
    let is_modern = eval.release >= Release::V1_37;
    // A map list of the object itself still goes by its JSON here.
    let by_value = is_modern && (keys.is_empty() || matches!(left, Val::Joined(_)));
    let matcher = Matcher { eval, keys, by_value };
    let compare = || {
        let others = right.items().ok_or(right.refused())?;
        if eval.weight(left) != others.len() {
            return Ok(Val::Bool(false));
        }
        let (values, places) = matcher.index(left)?;
        let mut met = BTreeSet::new();
        for other in eval.each(others) {
            let Some(&place) = places.get(&matcher.identity(other)?) else {
                return Ok(Val::Bool(false));
            };
            met.extend(is_modern.then_some(place));
            if !keys.is_empty() {
                match eval.equal(values[place], other) {
                    Val::Bool(true) => {}
                    unequal => return Ok(unequal),
                }
            }
        }
        // Before 1.37, the set of 1 and 2 equals `[1, 1]`.
        Ok(Val::Bool(!is_modern || met.len() == places.len()))
    };
    let (Ok(result) | Err(result)) = compare();
    result
}

/// A union in which the left list's items keep their places. In a map list, the right one's win.
pub(super) fn add<'a>(
    eval: &Eval<'a>,
    keys: &'a [&'a str],
    left: Val<'a>,
    right: Val<'a>,
) -> Val<'a> {
    let matcher = Matcher { eval, keys, by_value: eval.release >= Release::V1_37 };
    let unite = || {
        let others = right.items().ok_or(right.refused())?;
        let (mut values, mut places) = matcher.index(left)?;
        for other in eval.each(others) {
            let identity = matcher.identity(other)?;
            match places.get(&identity) {
                Some(&place) => values[place] = other,
                None => {
                    if keys.is_empty() {
                        places.insert(identity, values.len());
                    }
                    values.push(eval.appended(left, other));
                }
            }
        }
        Ok(eval.joined(left, &values))
    };
    let (Ok(result) | Err(result)) = unite();
    result
}
