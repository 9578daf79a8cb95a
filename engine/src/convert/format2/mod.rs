//! Format 2 of the annotations: one [`record`] of all the data, and an empty [marker](markers) for
//! each field in it.
//!
//! These are in users' clusters, so what this module writes must always be read.
//! `docs/reference/annotations.md` has the details.

mod markers;
mod print;
mod record;

use serde_json::{Value, json};

use self::markers::Markers;
pub(super) use self::print::Print;
use super::ConversionError;
use super::annotations::{DEEPEST, is_shallow, too_deep};
use super::canonical::canonical;
use super::carried::Carried;
use super::place::ConversionSite;
use crate::Object;

/// The key of the record.
const RECORD: &str = "v2.carried.crdsmith/data";

/// A member of the record. It says that the guard refuses a write to `/status` which would leave an
/// item in doubt. Release 0.2 allowed such a write, and matched the items by likeness.
const EXACT_ITEMS: &str = "exactItems";

/// The annotations for what was taken out of `object`.
pub(super) fn write(
    carried: Carried,
    object: &Value,
    root: &ConversionSite<'_>,
) -> Result<Object, ConversionError> {
    let has_status_data = root.has_status() && carried.fields.contains_key("status");
    let mut data = record::write(carried, object, root);
    if !is_shallow(&data, DEEPEST) {
        return Err(too_deep());
    }
    let markers = Markers::of(&mut data, root)?;
    let mut record = json!({"markers": markers.len(), "version": root.version()});
    record["data"] = data;
    if has_status_data {
        record[EXACT_ITEMS] = true.into();
    }
    if object.get("metadata").is_none() {
        record["madeMetadata"] = true.into();
    }
    let record = (RECORD.to_owned(), canonical(&record).into());
    Ok(markers.into_annotations().chain([record]).collect())
}

/// The version that an object's record describes.
pub(super) fn version_of(object: &Value) -> Option<String> {
    let record = crate::json::parse(object["metadata"]["annotations"][RECORD].as_str()?)?;
    record["version"].as_str().map(str::to_owned)
}

/// An object's annotations of this format.
pub(super) struct Stored {
    record: Value,
    markers: Markers,
}

impl Stored {
    /// Removes them from all of an object's annotations, if it has any. A corrupt record stays.
    pub fn take(annotations: &mut Object) -> Option<Self> {
        let text = annotations.get(RECORD).and_then(Value::as_str);
        let record = text.and_then(crate::json::parse).filter(Value::is_object);
        if record.is_some() {
            annotations.remove(RECORD);
        }
        let markers = Markers::take(annotations);
        (record.is_some() || markers.len() > 0)
            .then(|| Self { record: record.unwrap_or_default(), markers })
    }

    /// Whether the object's metadata was made only to hold them.
    pub fn made_metadata(&self) -> bool {
        self.record["madeMetadata"] == true
    }

    /// The data whose place is still there in `object`.
    pub fn locate(mut self, object: &Value, root: &ConversionSite<'_>) -> Carried {
        // Conversion never leaves one version's record on another, so someone else put it there.
        if self.record["version"] != root.version() {
            return Carried::default();
        }
        let mut data = self.record["data"].take();
        // Which fields have markers depends on the schemas, and those may have changed since the
        // record was stored. So the markers are consulted only if some have been removed.
        if self.record["markers"].as_u64().is_some_and(|count| count > self.markers.len() as u64) {
            self.markers.remove_unmarked(&mut data, root);
        }
        let mut carried = record::locate(data, object, "", root);
        // A write to `/status` cannot update the annotations, so the data of a removed item stays
        // in them, and seems to be in doubt once another item is added. Only in a record from
        // release 0.2 can it belong to an item that was edited.
        if self.record[EXACT_ITEMS] == true
            && let Some(status) = carried.fields.get_mut("status")
        {
            status.drop_doubts();
        }
        carried
    }
}

/// The last `count` digits of a hash, in base 36.
fn digits(hash: u64, count: usize) -> String {
    let digit = |power| char::from_digit((hash / 36_u64.pow(power) % 36) as u32, 36);
    (0..count as u32).rev().filter_map(digit).collect()
}
