//! Fields whose type the user chose in place of a generated one. See [`fields`](super::fields).

use serde::{Serialize, de::DeserializeOwned};

use super::{Foreign, View, Writer};
use crate::Value;

impl<T: DeserializeOwned> Foreign for T {
    fn read(&mut self, value: &Value) -> serde_json::Result<()> {
        *self = T::deserialize(value)?;
        Ok(())
    }
}

/// Writes a field through its own `Serialize`.
fn write_present<T: Serialize>(out: &mut Writer<'_>, key: &str, field: Option<&T>) {
    match field.map(serde_json::to_value) {
        Some(Ok(value)) => out.entry(key, &View::Any(&value)),
        Some(Err(error)) => out.sink.fail(&format_args!("{key}: {error}")),
        None => out.entry(key, &View::Absent),
    }
}

/// A required field.
pub mod foreign_required {
    use super::{Serialize, Writer};
    pub use crate::wire::Target::Foreign as target;

    /// A placeholder for the reader to overwrite.
    pub fn blank<T: Default>() -> T {
        T::default()
    }

    /// Writes the field.
    pub fn write<T: Serialize>(out: &mut Writer<'_>, key: &str, field: &T) {
        super::write_present(out, key, Some(field));
    }
}

/// An optional field.
pub mod foreign_optional {
    pub use super::foreign_required::{blank, target};
    use super::{Serialize, Writer};

    /// Writes the field, unless it is `None`.
    pub fn write<T: Serialize>(out: &mut Writer<'_>, key: &str, field: &Option<T>) {
        super::write_present(out, key, field.as_ref());
    }
}

/// An optional field that may be null.
pub mod foreign_nullable {
    pub use super::foreign_required::{blank, target};
    use super::{Serialize, Writer};
    use crate::Nullable;

    /// Writes the field, unless it is absent.
    pub fn write<T: Serialize>(out: &mut Writer<'_>, key: &str, field: &Nullable<T>) {
        super::write_present(out, key, (!field.is_absent()).then_some(field));
    }
}
