//! Moves carried data between an object and its annotations. Both formats are read, and format 2 is written.

use serde_json::Value;

use super::carried::ListsInDoubt;
use super::pack::pack;
use super::place::ConversionSite;
use super::unpack::unpack;
use super::{ConversionError, Problem, format1, format2};
use crate::Object;

/// The API server's limit on the keys and values of an object's annotations together.
pub(super) const MOST_BYTES: usize = 256 << 10;

/// The most levels of carried data. serde_json reads 128.
pub(super) const DEEPEST: usize = 120;

/// Moves the data in an object's annotations into the object, whether or not its version has a
/// place for it. The data of an item in doubt becomes unplaced data.
pub(super) fn load(object: &mut Value, root: &ConversionSite<'_>) -> ListsInDoubt {
    let mut in_doubt = ListsInDoubt::new();
    let Some(annotations) = annotations_mut(object) else { return in_doubt };
    let (one, two) = (format1::Stored::take(annotations), format2::Stored::take(annotations));
    let is_emptied = annotations.is_empty() && (one.is_some() || two.is_some());
    let made_metadata = one.as_ref().is_some_and(|stored| stored.made_metadata)
        || two.as_ref().is_some_and(format2::Stored::made_metadata);

    // Both describe the object as it is now, so neither may see what the other restores.
    let one = one.map(|stored| stored.locate(object, root));
    let two = two.map(|stored| stored.locate(object, root));
    for carried in one.into_iter().chain(two) {
        in_doubt.append(&mut carried.lists_in_doubt());
        unpack(object, carried, root);
    }

    if is_emptied && let Some(Value::Object(metadata)) = object.get_mut("metadata") {
        metadata.remove("annotations");
        if let (true, Value::Object(fields)) = (made_metadata && metadata.is_empty(), object) {
            fields.remove("metadata");
        }
    }
    in_doubt
}

/// Moves what an object's version cannot hold into its annotations.
pub(super) fn store(object: &mut Value, root: &ConversionSite<'_>) -> Result<(), ConversionError> {
    let carried = pack(object, root);
    if carried.is_empty() {
        return Ok(());
    }
    let mut written = format2::write(carried, object, root)?;
    let metadata = object_at(&mut object["metadata"], "metadata")?;
    let annotations = metadata.entry("annotations").or_insert(Value::Null);
    object_at(annotations, "annotations")?.append(&mut written);
    if size(object) > MOST_BYTES { Err(too_large()) } else { Ok(()) }
}

/// All of an object's annotations.
pub(super) fn annotations(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object["metadata"]["annotations"].as_object().into_iter().flatten()
}

fn annotations_mut(object: &mut Value) -> Option<&mut Object> {
    object.get_mut("metadata")?.get_mut("annotations")?.as_object_mut()
}

/// The bytes that count towards [`MOST_BYTES`].
pub(super) fn size(object: &Value) -> usize {
    annotations(object).map(|(key, text)| key.len() + text.as_str().map_or(0, str::len)).sum()
}

/// The fields of the value under `key`, which becomes an object if it is null.
fn object_at<'a>(value: &'a mut Value, key: &str) -> Result<&'a mut Object, ConversionError> {
    if value.is_null() {
        *value = Value::Object(Object::new());
    }
    let malformed = || ConversionError::new(Problem::Malformed, format!("`{key}` is not a map"));
    value.as_object_mut().ok_or_else(malformed)
}

pub(super) fn is_shallow(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels > 0 && items.iter().all(|item| is_shallow(item, levels - 1)),
        Value::Object(fields) => levels > 0 && fields.values().all(|v| is_shallow(v, levels - 1)),
        _ => true,
    }
}

pub(super) fn too_deep() -> ConversionError {
    let message = format!("the data to carry is nested more than {DEEPEST} levels deep");
    ConversionError::new(Problem::TooLarge, message)
}

pub(super) fn too_large() -> ConversionError {
    let message = format!(
        "carrying the fields that this version cannot hold would take the object's annotations \
         past the API server's limit of {MOST_BYTES} bytes (256 KiB); \
         add the largest of those fields to this version, or make the object smaller"
    );
    ConversionError::new(Problem::TooLarge, message)
}
