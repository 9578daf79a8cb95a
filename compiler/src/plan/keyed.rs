//! Finds the fields in which the items of a list hold the keys and values of a map.

use crdsmith_engine::convert::KeyedList;

use super::compare::{conflict, type_words};
use crate::schema::{ListType, Schema, Type};
use crate::{Diagnostic, Located, Place};

/// Checks a `keyed-list` change. `key` and `value` are the rule's `key-field` and `value-field`.
pub(super) fn check<'a>(
    schemas: [&'a Schema; 2],
    [key, value]: [Option<&Located<String>>; 2],
    place: &Place,
) -> Result<KeyedList<'a>, Diagnostic> {
    let error = |message: String| place.clone().error(message);
    let side = usize::from(schemas[1].ty == Type::Array);
    let (list, map) = (schemas[side], schemas[1 - side]);
    let item = list.element().filter(|item| list.ty == Type::Array && !item.properties.is_empty());
    let Some((item, values)) = item.zip(map.element().filter(|_| map.ty == Type::Object)) else {
        let error = error("`keyed-list` is between a map and a list of objects".to_owned());
        return Err(error.help("convert the value with `functions`"));
    };
    let named = |name: &Located<String>| {
        item.properties.get_key_value(name.as_str()).ok_or_else(|| {
            let error = name.place().error(format!("the list's items have no field `{name}`"));
            error.suggest(name, item.properties.keys())
        })
    };

    let usual = match &list.list_type {
        ListType::Map(keys) => keys.first().filter(|_| keys.len() == 1).map(String::as_str),
        ListType::Atomic | ListType::Set => Some("name"),
    };
    let (key, key_schema) = match key {
        Some(name) => named(name)?,
        None => usual.and_then(|key| item.properties.get_key_value(key)).ok_or_else(|| {
            error("it is not clear which field of an item holds the key".to_owned())
                .help("name it with `key-field`")
        })?,
    };
    if key_schema.ty != Type::String {
        let error = error(format!("the key `{key}` is {}", type_words(key_schema.ty)));
        return Err(error.help("a map's keys are strings; convert the value with `functions`"));
    }

    let others = Vec::from_iter(item.properties.iter().filter(|(name, _)| *name != key));
    let (value, value_schema) = match (value, others.as_slice()) {
        (Some(name), _) => named(name)?,
        (None, _) if values.ty == Type::Object => {
            return Ok(KeyedList { list: side, key, value: None });
        }
        (None, [only]) => *only,
        (None, _) => {
            let error = error("it is not clear which field of an item holds the value".to_owned());
            return Err(error.help("name it with `value-field`"));
        }
    };
    if value == key || conflict(value_schema, values) {
        let error = error(format!(
            "`{value}` cannot hold a value of the map, which is {}",
            type_words(values.ty)
        ));
        return Err(error.help("`value-field` names a field of that type, other than the key"));
    }
    Ok(KeyedList { list: side, key, value: Some(value) })
}
