//! What generated root types and `AnyResource` have in common.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1 as apiextensions;
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, Error};

use crate::{ObjectMeta, Value};

pub use apiextensions::CustomResourceDefinition;
pub use crdsmith_engine::{type_of, unknown_type};

/// Metadata that holds only a name.
pub fn named(name: &str) -> ObjectMeta {
    ObjectMeta { name: Some(name.to_owned()), ..ObjectMeta::default() }
}

/// Reads the JSON of a CRD that the generator has checked.
///
/// # Panics
///
/// If the text is not a CRD, which means that a generated file was edited.
// k8s-openapi's CRD reader is generic and very large. An inline function is compiled only where it
// is called, so programs that never call `crd()` are spared it.
#[inline]
pub fn definition(json: &str) -> CustomResourceDefinition {
    serde_json::from_str(json).expect("the generated CRD was edited; generate it again")
}

/// Reads an object whose kind is not known yet.
pub fn read_any<'de, D: Deserializer<'de>>(input: D) -> Result<Value, D::Error> {
    crdsmith_engine::json::AnyValue.deserialize(input)
}

/// Reads an object into its variant of `AnyResource`.
pub fn read<K: DeserializeOwned, T, E: Error>(
    object: &Value,
    variant: fn(Box<K>) -> T,
) -> Result<T, E> {
    match K::deserialize(object) {
        Ok(typed) => Ok(variant(Box::new(typed))),
        Err(error) => Err(E::custom(error)),
    }
}
