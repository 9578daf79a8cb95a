//! Caravans as JSON.

use serde_json::{Value, json};

use crate::crds::{AnyResource, ConversionError};

pub const VERSIONS: [&str; 3] = ["v1", "v2", "v3"];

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

/// The keys of the annotations that carry data.
pub fn carried(object: &Value) -> Vec<String> {
    let annotations = object["metadata"]["annotations"].as_object().into_iter().flatten();
    annotations.map(|(key, _)| key.clone()).filter(|key| key.contains(".carried.")).collect()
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
