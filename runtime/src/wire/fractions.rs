//! Floats such as 3.0000000000000004, which the server accepts and stores in an integer field.
//!
//! The typed field gets the whole part. The struct keeps the field's original JSON among its
//! unknown fields, and writes that for as long as the typed field is unchanged.
//!
//! Only a struct has unknown fields. So a fraction inside a list or map, as in
//! `{"sizes": [1, 3.0000000000000004]}`, is handed up to the nearest struct with its position
//! (`/1`), and that struct keeps the whole of `sizes`.

use super::View;
use crate::Value;
use crdsmith_engine::go::as_integer;

/// The fractions below a value, each with its JSON pointer.
#[derive(Default)]
pub(super) struct Fractions(Vec<(String, f64)>);

impl Fractions {
    /// A value that is itself a fraction.
    pub fn one(float: f64) -> Box<Self> {
        Box::new(Self(vec![(String::new(), float)]))
    }

    /// Adds these, of the item or entry at `step`, to those of its list or map.
    #[cold]
    pub fn add_to(self, outer: &mut Option<Box<Self>>, step: &str) {
        let step = step.replace('~', "~0").replace('/', "~1");
        for (pointer, float) in self.0 {
            outer.get_or_insert_default().0.push((format!("/{step}{pointer}"), float));
        }
    }

    /// The JSON that `typed` was read from.
    #[cold]
    pub fn original(self, typed: View<'_>) -> Value {
        let mut json = serde_json::to_value(typed).unwrap_or_default();
        for (pointer, float) in self.0 {
            if let Some(place) = json.pointer_mut(&pointer) {
                *place = float.into();
            }
        }
        json
    }
}

/// Replaces each fraction by the integer that it reads as, and says whether there was any.
pub(super) fn truncate(json: &mut Value) -> bool {
    let mut found = false;
    match json {
        Value::Array(items) => items.iter_mut().for_each(|item| found |= truncate(item)),
        Value::Object(entries) => entries.values_mut().for_each(|entry| found |= truncate(entry)),
        _ => {
            let fraction = json.as_f64().filter(|float| float.fract() != 0.0);
            if let Some(whole) = fraction.and_then(as_integer) {
                (*json, found) = (whole.into(), true);
            }
        }
    }
    found
}
