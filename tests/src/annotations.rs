//! Carried data in either format, for tests that forge it or stand in for an old cluster.
//!
//! crdsmith only reads format 1, so this writes it from the description in `docs/reference/annotations.md`.

use crdsmith_runtime::convert::{Conversions, Format};
use serde_json::{Value, json};

/// A format of annotations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carried {
    /// As release 0.1 wrote them. The items of a list without keys must be flat, with no defaults.
    InFormat1,
    /// As conversion writes them.
    InFormat2,
}

impl Carried {
    /// Both formats.
    pub const ALL: [Self; 2] = [Self::InFormat1, Self::InFormat2];

    /// An object in another version, with its carried data in this format.
    pub fn convert(self, conversions: Conversions, object: Value, api_version: &str) -> Value {
        let mut object = conversions.convert_value(object, api_version, Format::Two).unwrap();
        let record = object["metadata"]["annotations"]["v2.carried.crdsmith/data"].as_str();
        if let (Self::InFormat1, Some(record)) = (self, record) {
            let mut leaves = Vec::new();
            add_leaves(&record.parse::<Value>().unwrap()["data"], &object, &[], &mut leaves);
            let annotations = object["metadata"]["annotations"].as_object_mut().unwrap();
            annotations.retain(|key, _| !crdsmith_engine::is_carried_key(key));
            annotations.extend(leaves);
        }
        object
    }
}

/// Adds an annotation for each field that a node of format 2 has taken from `value`.
fn add_leaves(node: &Value, value: &Value, path: &[Value], leaves: &mut Vec<(String, Value)>) {
    let below = |step: Value| [path, &[step]].concat();
    for (index, entry) in node["items"].as_array().into_iter().flatten().enumerate() {
        let (item, step) = match node["keys"].as_array() {
            None if value[index] == json!({}) => (&value[index], json!({"content": hash("null")})),
            None => (&value[index], json!({"content": hash(&value[index].to_string())})),
            Some(names) => {
                let names = names.iter().map(|name| name.as_str().unwrap());
                let key = Value::from_iter(names.zip(entry[0].as_array().unwrap().clone()));
                let has_key =
                    |item: &&Value| key.as_object().unwrap().iter().all(|(k, v)| item[k] == *v);
                (value.as_array().unwrap().iter().find(has_key).unwrap(), json!({"key": key}))
            }
        };
        add_leaves(&entry[1], item, &below(step), leaves);
    }
    for (key, inner) in node.as_object().into_iter().flatten() {
        if let Some(field) = key.strip_prefix('.') {
            add_leaves(inner, &value[field], &below(field.into()), leaves);
        } else if let Some(field) = key.strip_prefix('=') {
            let text = format!(r#"{{"in":{},"at":{},"value":{inner}"#, json!(path), json!([field]));
            let text = format!(r#"{text},"sum":"{}"}}"#, hash(&text));
            leaves.push((annotation_key(&below(field.into())), text.into()));
        }
    }
}

fn annotation_key(path: &[Value]) -> String {
    let names = path.iter().filter_map(|step| step.as_str()?.rsplit('/').next());
    let names = names.map(|name| name.replace(|it: char| !it.is_ascii_alphanumeric(), "-"));
    let mut hint = String::from_iter(names.map(|name| format!(".{name}")));
    while hint.len() > 26 {
        hint = hint.split_once('.').map_or(&hint[..26], |(_, rest)| rest).to_owned();
    }
    let steps = String::from_iter(path.iter().map(Value::to_string));
    format!("v1.carried.crdsmith/{}-{}", hint.trim_matches(['.', '-']), hash(&steps))
}

fn hash(text: &str) -> String {
    format!("{:016x}", crdsmith_engine::fingerprint(text.as_bytes()))
}
