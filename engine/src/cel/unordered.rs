//! `==` and `+` for lists of type `set` and `map`: `unstructuredSetList` and `unstructuredMapList`
//! in `k8s.io/apiserver/pkg/cel/common`.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Eval, Val, properties};
use crate::schema::ListType;

/// What tells items apart. The server looks the right list's values up among the left list's
/// JSON, so in a set `1` is not `1.0`, and no date is the same as its own text.
type Identity = String;

const UNHASHABLE_MAP: Val<'_> =
    Val::Error("internal error: runtime error: hash of unhashable type map[string]interface {}");
const UNHASHABLE_LIST: Val<'_> =
    Val::Error("internal error: runtime error: hash of unhashable type []interface {}");

/// If a value is a list without order, its list-map keys. A set has none.
pub(super) fn keys(list: Val<'_>) -> Option<&[&str]> {
    let (Val::JsonList(_, schema) | Val::Joined(&(_, schema))) = list else { return None };
    match schema.list_type {
        ListType::Atomic => None,
        ListType::Set => Some(&[]),
        ListType::Map(keys) => Some(keys),
    }
}

fn identity<'a>(eval: &Eval<'a>, keys: &[&str], item: Val<'a>) -> Result<Identity, Val<'a>> {
    let identity = match item {
        Val::JsonMap(map, _) if !keys.is_empty() => {
            // The server looks for the escaped key in the JSON, and so never finds one that needs escaping.
            let value = |key| map.get(&properties::escape(key)).unwrap_or(&Value::Null);
            keys.iter().map(|key| format!("{},", value(key))).collect()
        }
        Val::Str(text) => format!("\"{text}"),
        Val::Int(number) => format!("{number}"),
        Val::Uint(number) => format!("{number}u"),
        Val::Double(number) => format!("{:?}", number + 0.0),
        Val::Bool(flag) => format!("{flag}"),
        Val::Duration(nanos) => format!("{nanos}ns"),
        Val::Timestamp(time) => format!("{}t", time.total_nanos()),
        Val::JsonMap(..) | Val::Map(_) => return Err(UNHASHABLE_MAP),
        Val::JsonList(..) | Val::Joined(_) | Val::List(_) => return Err(UNHASHABLE_LIST),
        Val::Bytes(_) => {
            return Err(Val::Error(
                "internal error: runtime error: hash of unhashable type []uint8",
            ));
        }
        _ => item.type_name().to_owned(),
    };
    if eval.exert(identity.len() + size_of::<Identity>()) { Ok(identity) } else { Err(Val::HALTED) }
}

/// The items of the left list, and the place of each identity among them.
type Index<'a> = (Vec<Val<'a>>, BTreeMap<Identity, usize>);

fn index<'a>(eval: &Eval<'a>, keys: &[&str], left: Val<'a>) -> Result<Index<'a>, Val<'a>> {
    let items = left.items().ok_or(Val::NO_OVERLOAD)?;
    let (mut values, mut places) = (Vec::new(), BTreeMap::new());
    for place in 0..items.len() {
        values.push(eval.item(items, place));
        let as_written = match left {
            Val::JsonList(json, _) => match &json[place] {
                Value::String(text) => Val::Str(text),
                other => other.as_i64().map_or(values[place], Val::Int),
            },
            _ => values[place],
        };
        places.insert(identity(eval, keys, as_written)?, place);
    }
    Ok((values, places))
}

pub(super) fn equal<'a>(eval: &Eval<'a>, keys: &[&str], left: Val<'a>, right: Val<'a>) -> Val<'a> {
    let compare = || {
        let others = right.items().ok_or(right.refused())?;
        if eval.weight(left) != others.len() {
            return Ok(Val::Bool(false));
        }
        let (values, places) = index(eval, keys, left)?;
        for other in eval.each(others) {
            match places.get(&identity(eval, keys, other)?) {
                None => return Ok(Val::Bool(false)),
                Some(_) if keys.is_empty() => {}
                Some(&place) => match eval.equal(values[place], other) {
                    Val::Bool(true) => {}
                    unequal => return Ok(unequal),
                },
            }
        }
        Ok(Val::Bool(true))
    };
    let (Ok(result) | Err(result)) = compare();
    result
}

/// A union in which the left list's items keep their places. In a map list, the right one's win.
pub(super) fn add<'a>(eval: &Eval<'a>, keys: &[&str], left: Val<'a>, right: Val<'a>) -> Val<'a> {
    let unite = || {
        let others = right.items().ok_or(right.refused())?;
        let (mut values, mut places) = index(eval, keys, left)?;
        for other in eval.each(others) {
            let identity = identity(eval, keys, other)?;
            match places.get(&identity) {
                Some(&place) => values[place] = other,
                None => {
                    if keys.is_empty() {
                        places.insert(identity, values.len());
                    }
                    values.push(other);
                }
            }
        }
        Ok(eval.joined(left, &values))
    };
    let (Ok(result) | Err(result)) = unite();
    result
}
