//! Caravans as JSON.

use serde_json::{Value, json};

use crate::crds::{AnyResource, ConversionError};

pub const VERSIONS: [&str; 3] = ["v1", "v2", "v3"];

/// The annotation that holds the data in format 2.
pub const RECORD: &str = "v2.carried.crdsmith/data";

pub fn caravan(version: &str, spec: Value) -> Value {
    json!({
        "apiVersion": format!("trips.example.com/{version}"),
        "kind": "Caravan",
        "metadata": {"name": "salt", "namespace": "desert"},
        "spec": spec,
    })
}

pub fn try_convert(object: &Value, version: &str) -> Result<Value, ConversionError> {
    let (group, _) = object["apiVersion"].as_str().unwrap().split_once('/').unwrap();
    AnyResource::convert_value(object.clone(), &format!("{group}/{version}"))
}

#[track_caller]
pub fn convert(object: &Value, version: &str) -> Value {
    try_convert(object, version).unwrap_or_else(|error| panic!("{error}\n{object}"))
}

/// The keys of the annotations that carry data, but for the record: one for each carried field.
pub fn carried(object: &Value) -> Vec<String> {
    let annotations = object["metadata"]["annotations"].as_object().into_iter().flatten();
    let keys = annotations.map(|(key, _)| key.clone());
    keys.filter(|key| key.contains(".carried.") && key != RECORD).collect()
}

/// The spec in `from` after a client of `through` has edited it.
#[track_caller]
pub fn edited(from: &str, spec: Value, through: &str, edit: impl FnOnce(&mut Value)) -> Value {
    let mut object = convert(&caravan(from, spec), through);
    edit(&mut object["spec"]);
    convert(&object, from)["spec"].take()
}

pub fn remove(object: &mut Value, key: &str) {
    object.as_object_mut().unwrap().remove(key).unwrap();
}

/// A copy of an object with a record that was made by hand.
pub fn with_record(object: &Value, data: Value) -> Value {
    let (_, version) = object["apiVersion"].as_str().unwrap().split_once('/').unwrap();
    let mut object = object.clone();
    let record = json!({"data": data, "markers": 0, "version": version});
    object["metadata"]["annotations"][RECORD] = record.to_string().into();
    object
}

/// A copy of an object with one more annotation in format 1, made by hand as its docs say.
pub fn with_leaf(object: &Value, parent: &str, key: &str, value: &Value) -> Value {
    let hash = |text: &str| format!("{:016x}", crdsmith_engine::fingerprint(text.as_bytes()));
    let hint = format!("{parent}.{}", key.rsplit('/').next().unwrap());
    let name = format!("v1.carried.crdsmith/{hint}-{}", hash(&format!("{parent:?}{key:?}")));
    let text = format!(r#"{{"in":["{parent}"],"at":["{key}"],"value":{value}"#);
    let mut object = object.clone();
    object["metadata"]["annotations"][name] = format!(r#"{text},"sum":"{}"}}"#, hash(&text)).into();
    object
}
