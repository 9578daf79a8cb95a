//! Tells whether generated code is as new as the user's types.

use std::collections::BTreeSet;

use crdsmith_engine::Pointer;
use serde_json::json;

use crate::resource::{CustomResourceDefinition, definition};
use crate::{CustomObject, Value};

/// A type of the user's, and the CRD that its code was generated from.
pub struct OwnType {
    /// Its Rust path.
    path: &'static str,
    /// The `apiVersion` and `kind` that the type has, and those that `replace` has given it.
    identities: [String; 2],
    crd: &'static str,
}

impl OwnType {
    /// Describes the type `K`, whose code was generated from the JSON `crd`.
    pub fn of<K: CustomObject>(crd: &'static str) -> Self {
        let own = format!("{} {}", K::api_version(&()), K::kind(&()));
        let given = format!("{} {}", K::table().api_version, K::table().kind);
        Self { path: std::any::type_name::<K>(), identities: [own, given], crd }
    }
}

/// Panics unless `printed` has the CRD of each of the `types`, as their code was generated from it.
#[inline]
#[track_caller]
pub fn assert_generated_from(printed: &[CustomResourceDefinition], types: &[OwnType]) {
    for OwnType { path, identities: [own, given], crd } in types {
        assert!(own == given, "`replace` makes {path} the {given}, but that type is the {own}");
        let generated = definition(crd);
        let name = generated.metadata.name.as_deref().unwrap_or_default();
        let Some(printed) = printed.iter().find(|it| it.metadata.name.as_deref() == Some(name))
        else {
            panic!("the CRD of {path}, {name}, is not among those that were given");
        };
        let [printed, generated] = [printed, &generated].map(|crd| comparable(json!(crd.spec)));
        if let Some(place) = first_difference(&printed, &generated, Pointer::default().key("spec"))
        {
            panic!(
                "the generated code is out of date: {name} differs at {place}. Print the CRD to its file, and generate again"
            );
        }
    }
}

/// A CRD's spec with the defaults that the server, and so the generator, gives it.
fn comparable(mut spec: Value) -> Value {
    let kind = spec["names"]["kind"].as_str().unwrap_or_default().to_owned();
    let mut defaults = vec![
        ("/names", "singular", json!(kind.to_lowercase())),
        ("/names", "listKind", json!(format!("{kind}List"))),
        ("", "conversion", json!({"strategy": "None"})),
        ("", "preserveUnknownFields", json!(false)),
    ];
    defaults.push(("/conversion/webhook/clientConfig/service", "port", json!(443)));
    for (parent, key, value) in defaults {
        if let Some(Value::Object(fields)) = spec.pointer_mut(parent) {
            fields.entry(key).or_insert(value);
        }
    }
    spec
}

fn first_difference(a: &Value, b: &Value, here: Pointer) -> Option<Pointer> {
    match (a, b) {
        (Value::Object(x), Value::Object(y)) => BTreeSet::from_iter(x.keys().chain(y.keys()))
            .into_iter()
            .find_map(|key| first_difference(&a[key], &b[key], here.key(key))),
        (Value::Array(x), Value::Array(y)) => (0..x.len().max(y.len()))
            .find_map(|index| first_difference(&a[index], &b[index], here.index(index))),
        (Value::Number(x), Value::Number(y)) => (x.as_f64() != y.as_f64()).then_some(here),
        _ => (a != b).then_some(here),
    }
}
