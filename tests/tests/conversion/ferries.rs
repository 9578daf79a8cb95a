//! Ferries as JSON.

use serde_json::{Value, json};

pub mod crds {
    crdsmith_tests::include_fixture!("ferry");
}

pub fn ferry(version: &str, spec: Value) -> Value {
    json!({
        "apiVersion": format!("trips.example.com/{version}"),
        "kind": "Ferry",
        "metadata": {"name": "gull", "namespace": "sound"},
        "spec": spec,
    })
}

#[track_caller]
pub fn convert(object: &Value, version: &str) -> Value {
    crds::AnyResource::convert_value(object.clone(), &format!("trips.example.com/{version}"))
        .unwrap_or_else(|error| panic!("{error}\n{object}"))
}

/// The spec in `from` after a client of `through` has edited it.
#[track_caller]
pub fn edited(from: &str, spec: &Value, through: &str, edit: impl FnOnce(&mut Value)) -> Value {
    let mut object = convert(&ferry(from, spec.clone()), through);
    edit(&mut object["spec"]);
    convert(&object, from)["spec"].take()
}
