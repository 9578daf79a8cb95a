//! A write to `/status` keeps the stored annotations, whatever a client or a webhook sends.
//!
//! In the storage version nothing is converted either, so the annotations go stale:
//!
//! | Write to `/status` | Stored `status.nodes` | Stored annotations |
//! |---|---|---|
//! | In v2, `[{host: n1, lease: L}]` | `[{host: n1}]` | n1 has the lease `L` |
//! | In v1, `[]` | `[]` | The same, which finds no item |
//! | In v1, `[{host: n1}]` | `[{host: n1}]` | The same, which would give the new n1 the old lease |
//!
//! The annotations cannot be mended on that write, so the last one is refused.

use serde_json::Value;

use super::{STATUS, carries_data, with_field_of, without_field};
use crate::Location;
use crate::convert::pack::pack;
use crate::convert::place::ConversionSite;
use crate::convert::{ConversionError, Kind, Problem, annotations, undo};

impl Kind<'_> {
    /// Checks that the stored annotations give the new status the data that it should have.
    pub(super) fn check_status_write(
        &self,
        object: &Value,
        old: &Value,
        version: usize,
    ) -> Result<(), ConversionError> {
        if !carries_data(old) {
            return Ok(());
        }
        let [mut stored, expected] = self.with_status_of(old, object, version)?;
        annotations::load(&mut stored, &ConversionSite::root(self, version));
        if without_field(&stored, "metadata") == without_field(&expected, "metadata") {
            return Ok(());
        }
        let wholes = [stored, expected].map(|whole| self.refreshed(whole, version));
        let Some(path) = self.misread_field(&wholes, version) else { return Ok(()) };
        let name = self.name_of(version);
        let remedy = if version == self.storage {
            format!(
                ". Or first change a label or annotation of the object in {name}, which brings \
                 those annotations up to date"
            )
        } else {
            String::new()
        };
        let message = format!(
            "this write would give `{path}`, which {name} does not show, a stale value or none: the \
             server cannot update the annotations under `carried.crdsmith/` on a write to /status. \
             Write the status in {others}{remedy}",
            others = self.others_than(version),
        );
        Err(ConversionError::new(Problem::Ambiguous, message))
    }

    /// `old` with the status of `object`: as it will be stored, and whole with the data that it should
    /// have. It fails if the write leaves an item in doubt.
    pub(super) fn with_status_of(
        &self,
        old: &Value,
        object: &Value,
        version: usize,
    ) -> Result<[Value; 2], ConversionError> {
        let mut stored = with_field_of(old, object, STATUS);
        pack(&mut stored, &ConversionSite::root(self, version));
        let expected = self.with_data_of(old, &stored, version)?;
        Ok([stored, expected])
    }

    /// A field that some version would read from the `stored` annotations, and not as `expected`.
    fn misread_field(&self, wholes: &[Value; 2], version: usize) -> Option<String> {
        (0..self.versions.len()).find_map(|other| {
            let [stored, expected] = wholes.each_ref().map(|whole| {
                // `check_servable` judges an object that cannot be converted.
                let mut seen = self.moved(whole.clone(), version, other).ok()?;
                undo::remove_where(&mut seen, undo::is_undo);
                Some(without_field(&seen, "metadata"))
            });
            let is_misread: Test = match other == version {
                true => |stored, expected| stored != expected,
                // In another version the stored annotations may spell a value as it was spelt
                // earlier, such as `10m` for 600. That still converts to what was written.
                false => |stored, expected| stored.is_some() && expected.is_none(),
            };
            difference(Some(&stored?), Some(&expected?), is_misread, &Location::Root)
        })
    }
}

/// Says whether a value that is stored is wrong, given the one that is expected.
type Test = fn(Option<&Value>, Option<&Value>) -> bool;

/// The path of the first value that `is_wrong`.
pub(super) fn difference(
    stored: Option<&Value>,
    expected: Option<&Value>,
    is_wrong: Test,
    at: &Location<'_>,
) -> Option<String> {
    match (stored, expected) {
        (Some(Value::Object(stored)), Some(Value::Object(expected))) => {
            let missing = expected.keys().filter(|key| !stored.contains_key(*key));
            stored.keys().chain(missing).find_map(|key| {
                let at = Location::Property(at, key);
                difference(stored.get(key), expected.get(key), is_wrong, &at)
            })
        }
        (Some(Value::Array(stored)), Some(Value::Array(expected))) => {
            (0..stored.len().max(expected.len())).find_map(|index| {
                let at = Location::Index(at, index);
                difference(stored.get(index), expected.get(index), is_wrong, &at)
            })
        }
        _ => is_wrong(stored, expected).then(|| at.to_string()),
    }
}
