//! Fields whose type the user chose in place of a generated one.

use serde::{Serialize, de::DeserializeOwned};

use super::{Foreign, View, Writer};
use crate::{Nullable, Value};

impl<T: DeserializeOwned> Foreign for T {
    fn read(&mut self, value: Value) -> serde_json::Result<()> {
        *self = serde_json::from_value(value)?;
        Ok(())
    }
}

/// Writes a field through its own `Serialize`, or leaves it out if it is `None`.
pub fn write_foreign<T: Serialize>(out: &mut Writer<'_>, key: &str, field: Option<&T>) {
    match field.map(serde_json::to_value) {
        Some(Ok(value)) => out.sink.entry(key, &View::Any(&value)),
        Some(Err(error)) => out.sink.fail(&format_args!("{key}: {error}")),
        None => {}
    }
}

/// The argument of [`write_foreign`] for a nullable field, whose null must be written too.
pub fn if_present<T>(field: &Nullable<T>) -> Option<&Nullable<T>> {
    (!field.is_absent()).then_some(field)
}
