//! Compiles the reader and the writer for serde_json here, for debug builds.
//!
//! Both are generic over the format, so a program would compile them each time that it is built.
//! Without optimisation, rustc reuses the instances that a dependency already has.

use super::{Read, serialize};
use crate::Value;

/// Reads and writes JSON as kube does. Nothing calls this function: it is public so that it is compiled.
pub fn instantiate(text: &str) -> serde_json::Result<()> {
    serde_json::from_str::<Read<Value>>(text)?;
    let Read::<Value>(value) = serde_json::from_slice(text.as_bytes())?;
    serialize(&value, &mut serde_json::Serializer::new(&mut Vec::new()))
}
