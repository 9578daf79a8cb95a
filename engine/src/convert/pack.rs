//! Moves what a version cannot hold into annotations.

use serde_json::Value;

use super::annotation::{DEEPEST, Leaf, canonical};
use super::place::Place;
use super::undo::{self, is_undo};
use super::{ConversionError, Problem, identity};
use crate::retention::Retention;
use crate::{ENVELOPE, Object};

/// The API server's limit on the keys and values of an object's annotations together.
const MOST_BYTES: usize = 256 << 10;

pub(super) fn pack(
    object: &mut Value,
    root: &Place<'_>,
    version: &str,
) -> Result<(), ConversionError> {
    let mut packer = Packer { version, leaves: Vec::new(), path_bytes: 0 };
    if let Value::Object(fields) = object {
        packer.fields(fields, root, &ENVELOPE);
    }
    if packer.leaves.is_empty() {
        return Ok(());
    }
    if packer.path_bytes > MOST_BYTES {
        return Err(too_large());
    }
    if object.get("metadata").is_none() {
        // So that the way back can remove the metadata that is made for the annotations.
        let path = vec!["metadata".into()];
        packer.leaves.push(Leaf { path, carried: 1, value: Value::Null });
    }
    let annotations = object_at(object_at(object, "metadata")?, "annotations")?;
    let mut written = std::collections::BTreeSet::new();
    for mut leaf in packer.leaves {
        leaf.path.reverse();
        if leaf.path.len() > DEEPEST || !is_shallow(&leaf.value, DEEPEST) {
            let message = format!("the data to carry is nested more than {DEEPEST} levels deep");
            return Err(ConversionError::new(Problem::TooLarge, message));
        }
        let key = leaf.key();
        if !written.insert(key.clone()) {
            let message = format!("two fields would be carried in the annotation {key}");
            return Err(ConversionError::new(Problem::Malformed, message));
        }
        annotations[key] = leaf.text().into();
    }
    let mut bytes = 0;
    for (key, text) in annotations.as_object().into_iter().flatten() {
        bytes += key.len() + text.as_str().map_or(0, str::len);
    }
    if bytes > MOST_BYTES { Err(too_large()) } else { Ok(()) }
}

fn too_large() -> ConversionError {
    let message = format!(
        "carrying the fields that this version cannot hold would take the object's annotations \
         past the API server's limit of {MOST_BYTES} bytes (256 KiB); \
         add the largest of those fields to this version, or make the object smaller"
    );
    ConversionError::new(Problem::TooLarge, message)
}

/// The object under a key of an object, which is made if there is none.
fn object_at<'a>(parent: &'a mut Value, key: &str) -> Result<&'a mut Value, ConversionError> {
    let value = &mut parent[key];
    match value {
        Value::Null => *value = Value::Object(Object::new()),
        Value::Object(_) => {}
        _ => return Err(ConversionError::new(Problem::Malformed, format!("`{key}` is not a map"))),
    }
    Ok(value)
}

fn is_shallow(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels > 0 && items.iter().all(|item| is_shallow(item, levels - 1)),
        Value::Object(fields) => levels > 0 && fields.values().all(|v| is_shallow(v, levels - 1)),
        _ => true,
    }
}

struct Packer<'a> {
    version: &'a str,
    /// Their paths are built on the way back up, and so in reverse.
    leaves: Vec<Leaf>,
    path_bytes: usize,
}

impl Packer<'_> {
    /// Looks inside a value that stays in the object.
    fn held(&mut self, value: &mut Value, place: &Place<'_>) {
        match value {
            Value::Object(fields) => self.fields(fields, place, &[]),
            Value::Array(items) if place.items_may_differ() => self.items(items, place),
            _ => {}
        }
    }

    fn fields(&mut self, fields: &mut Object, place: &Place<'_>, skipped: &[&str]) {
        fields.retain(|key, value| {
            if !place.field_may_differ(key) || skipped.contains(&key.as_str()) {
                return true;
            }
            let start = self.leaves.len();
            let stays = self.field(key, value, place);
            if self.leaves.len() > start {
                self.add_step(start..self.leaves.len(), &key.as_str().into(), !stays);
            }
            stays
        });
    }

    /// Returns whether the field stays in the object.
    fn field(&mut self, key: &str, value: &mut Value, parent: &Place<'_>) -> bool {
        let fits = !is_undo(key) && parent.own.field(key).fits(value);
        if fits && !value.is_object() && !value.is_array() {
            return true;
        }
        let place = parent.field(key);
        if let (Retention::Emptied, Value::Object(fields)) = (place.own, &*value) {
            // The server will drop these, but a client that converts for itself can still see them.
            self.carry_fields(fields.clone(), &place);
        } else if fits {
            self.held(value, &place);
        } else if is_undo(key) || place.is_known() && (!value.is_null() || place.allows(value)) {
            self.carry_field(key, value.take(), &place);
            return false;
        }
        // What is left is an unknown field, or a null that the server drops in every version.
        true
    }

    fn items(&mut self, items: &mut [Value], list: &Place<'_>) {
        let (place, first) = (list.item(), self.leaves.len());
        let mut ends = Vec::new();
        for item in items.iter_mut() {
            self.held(item, &place);
            ends.push(self.leaves.len());
        }
        if self.leaves.len() > first {
            let mut start = first;
            for (step, end) in identity::held_steps(items, list).iter().zip(ends) {
                self.add_step(start..end, step, false);
                start = end;
            }
        }
    }

    fn carry_field(&mut self, key: &str, value: Value, place: &Place<'_>) {
        // An undo field for this version that no rule has used is about a value which has since changed.
        let owner = undo::version_of(key);
        if owner != Some(self.version) && (!value.is_null() || place.allows(&value)) {
            self.carry(value, place);
        }
    }

    fn carry_fields(&mut self, fields: Object, place: &Place<'_>) {
        for (key, value) in fields {
            let start = self.leaves.len();
            self.carry_field(&key, value, &place.field(&key));
            self.add_step(start..self.leaves.len(), &key.into(), true);
        }
    }

    /// Splits a value into the parts that server-side apply can remove one at a time.
    fn carry(&mut self, mut value: Value, place: &Place<'_>) {
        let first = self.leaves.len();
        match &mut value {
            Value::Object(fields) => self.carry_fields(std::mem::take(fields), place),
            Value::Array(items) => {
                let steps = identity::carried_steps(items, place).unwrap_or_default();
                let place = place.item();
                for (step, item) in steps.iter().zip(items) {
                    let start = self.leaves.len();
                    self.carry(item.take(), &place);
                    self.add_step(start..self.leaves.len(), step, true);
                }
            }
            _ => {}
        }
        if self.leaves.len() == first {
            self.leaves.push(Leaf { path: Vec::new(), carried: 0, value });
        }
    }

    fn add_step(&mut self, leaves: std::ops::Range<usize>, step: &Value, is_carried: bool) {
        self.path_bytes += leaves.len() * canonical(step).len();
        // Past the limit the conversion fails, and a long key must not be copied for every leaf.
        if self.path_bytes <= MOST_BYTES {
            for leaf in &mut self.leaves[leaves] {
                leaf.path.push(step.clone());
                leaf.carried += usize::from(is_carried);
            }
        }
    }
}
