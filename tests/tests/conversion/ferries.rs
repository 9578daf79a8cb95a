//! Ferries as JSON, and the functions that their rules name.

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

pub fn metres(length: i64, ferry: &Value) -> Result<i64, String> {
    Ok(length * metres_in_unit(ferry, "v1", "unit")?)
}

pub fn length(metres: i64, ferry: &Value) -> Result<i64, String> {
    Ok(metres / metres_in_unit(ferry, "v2", "shownIn")?)
}

/// Fails if a function is shown another version than its own, or the engine's own fields.
fn metres_in_unit(ferry: &Value, version: &str, key: &str) -> Result<i64, String> {
    let is_clean = !ferry.to_string().contains("crdsmith");
    if !is_clean || ferry["apiVersion"] != format!("trips.example.com/{version}") {
        return Err(format!("this is no plain ferry of {version}: {ferry}"));
    }
    Ok(if ferry["spec"][key] == "dam" { 10 } else { 1 })
}

/// Each spec becomes the other, with nothing carried.
#[track_caller]
pub fn assert_equal_specs(v1: Value, v2: Value) {
    let (v1, v2) = (ferry("v1", v1), ferry("v2", v2));
    assert_eq!((&convert(&v2, "v1"), &convert(&v1, "v2")), (&v1, &v2));
}
