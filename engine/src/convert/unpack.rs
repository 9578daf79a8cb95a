//! Moves carried data from annotations back into an object.
//!
//! Each annotation meets one of three ends. It is restored and removed. Or an edit has made it
//! stale, and it is only removed. Or it is corrupt, or no schema has its type, and it is left.

use std::collections::BTreeMap;

use serde_json::Value;

use super::annotation::{Leaf, PREFIX, step_identity};
use super::place::Place;
use super::undo::is_undo;
use super::{Kind, identity};
use crate::retention::Retention;
use crate::{ENVELOPE, Object};

pub(super) fn unpack(object: &mut Value, kind: &Kind<'_>, version: usize) {
    let Some(annotations) = annotations(object) else { return };
    let mut unpacker = Unpacker { refused: Vec::new(), has_corrupt: false };
    let (mut root, mut had_metadata) = (Branch::default(), true);
    annotations.retain(|key, text| {
        if !key.starts_with(PREFIX) {
            return true;
        }
        match text.as_str().and_then(|text| Leaf::read(key, text)) {
            Some(leaf) if leaf.path == ["metadata"] => had_metadata = false,
            Some(leaf) if leaf.path[0].as_str().is_some_and(|top| !ENVELOPE.contains(&top)) => {
                root.insert(leaf, (key.clone(), text.take()));
            }
            _ => {
                unpacker.has_corrupt = true;
                return true;
            }
        }
        false
    });
    if root.children.is_empty() && had_metadata {
        return;
    }
    unpacker.restore(object, &root, &Place::root(kind, version));
    let Some(annotations) = self::annotations(object) else { return };
    for (key, text) in unpacker.refused {
        annotations.insert(key.clone(), text.clone());
    }
    if annotations.is_empty()
        && let Some(Value::Object(metadata)) = object.get_mut("metadata")
    {
        metadata.remove("annotations");
        if let (false, true, Value::Object(fields)) = (had_metadata, metadata.is_empty(), object) {
            fields.remove("metadata");
        }
    }
}

fn annotations(object: &mut Value) -> Option<&mut Object> {
    object.get_mut("metadata")?.get_mut("annotations")?.as_object_mut()
}

/// An annotation's key and value.
type Annotation = (String, Value);

/// The leaves whose paths begin with the same steps.
#[derive(Default)]
struct Branch {
    /// The last of those steps.
    step: Value,
    /// Whether that step leads to something that was carried away.
    is_carried: bool,
    leaf: Option<(Leaf, Annotation)>,
    children: BTreeMap<(bool, String), Branch>,
}

impl Branch {
    fn insert(&mut self, mut leaf: Leaf, annotation: Annotation) {
        let held = leaf.path.len() - leaf.carried;
        let mut branch = self;
        for (depth, step) in std::mem::take(&mut leaf.path).into_iter().enumerate() {
            let is_carried = depth >= held;
            let entry = branch.children.entry((is_carried, step_identity(&step)));
            branch = entry.or_insert(Self { step, is_carried, ..Self::default() });
        }
        branch.leaf = Some((leaf, annotation));
    }
}

struct Unpacker<'a> {
    /// The annotations to leave in the object.
    refused: Vec<&'a Annotation>,
    has_corrupt: bool,
}

impl<'a> Unpacker<'a> {
    /// Restores the children of a branch into a value that is in the object.
    fn restore(&mut self, value: &mut Value, branch: &'a Branch, place: &Place<'_>) {
        if let Value::Array(items) = value {
            let (mut steps, mut children) = (Vec::new(), Vec::new());
            for child in branch.children.values() {
                if child.step.is_object() && !child.is_carried {
                    steps.push(&child.step);
                    children.push(child);
                }
            }
            let found = identity::find_items(items, &steps, place.own.item());
            let place = place.item();
            for (child, index) in children.into_iter().zip(found) {
                if let Some(index) = index {
                    self.restore(&mut items[index], child, &place);
                }
            }
            return;
        }
        // Server-side apply leaves a null where it has removed the last field of an object.
        let was_null = value.is_null() && !place.own.fits(value);
        if was_null && place.own.fits(&Value::Object(Object::new())) {
            *value = Value::Object(Object::new());
        }
        let Value::Object(fields) = value else { return };
        for child in branch.children.values() {
            if let Value::String(key) = &child.step {
                self.restore_field(fields, key, child, &place.field(key));
            }
        }
        if was_null && fields.is_empty() {
            *value = Value::Null;
        }
    }

    fn restore_field(
        &mut self,
        fields: &mut Object,
        key: &str,
        branch: &'a Branch,
        place: &Place<'_>,
    ) {
        match fields.get_mut(key) {
            None if !branch.is_carried => {}
            // What someone has put in the place of carried data wins over it.
            Some(value) if !branch.is_carried || !is_vacant(value, place.own) => {
                self.restore(value, branch, place);
            }
            // A later revision of the CRD may know this field.
            _ if !place.is_known() && !is_undo(key) => self.refuse(branch),
            _ => {
                if let Some(value) = self.build(branch, place) {
                    fields.insert(key.to_owned(), value);
                }
            }
        }
    }

    /// Puts a carried value together again, from the leaves that are of the right type.
    fn build(&mut self, branch: &'a Branch, place: &Place<'_>) -> Option<Value> {
        let before = self.refused.len();
        let (value, is_allowed) = match (branch.children.values().next(), &branch.leaf) {
            (None, Some((Leaf { value, .. }, _))) => {
                (value.clone(), place.allows_throughout(value))
            }
            (Some(first), _) if first.step.is_string() => {
                let object = self.build_object(branch, place)?;
                // An object may be partial, but damage must not be what makes it so.
                let is_damaged = self.has_corrupt || self.refused.len() > before;
                let is_allowed =
                    place.allows(&object) && (!is_damaged || place.has_required(&object));
                (object, is_allowed)
            }
            _ => {
                let list = self.build_list(branch, place)?;
                let is_allowed = place.allows(&list);
                (list, is_allowed)
            }
        };
        if !is_allowed {
            self.refused.truncate(before);
            self.refuse(branch);
        }
        is_allowed.then_some(value)
    }

    fn build_object(&mut self, branch: &'a Branch, place: &Place<'_>) -> Option<Value> {
        let mut fields = Object::new();
        for child in branch.children.values() {
            if let Value::String(key) = &child.step
                && let Some(value) = self.build(child, &place.field(key))
            {
                fields.insert(key.clone(), value);
            }
        }
        (!fields.is_empty()).then_some(Value::Object(fields))
    }

    fn build_list(&mut self, branch: &'a Branch, list: &Place<'_>) -> Option<Value> {
        let (place, mut ordered) = (list.item(), BTreeMap::new());
        for (serial, child) in branch.children.values().enumerate() {
            let Some(item) = self.build(child, &place) else { continue };
            match identity::key_names(&child.step) {
                Some(names)
                    if identity::key(&item, &names, Retention::Whole) != child.step["key"] =>
                {
                    self.refuse(child);
                }
                _ => drop(ordered.insert((child.step["index"].as_u64(), serial), item)),
            }
        }
        (!ordered.is_empty()).then(|| Value::Array(ordered.into_values().collect()))
    }

    fn refuse(&mut self, branch: &'a Branch) {
        if let Some((_, annotation)) = &branch.leaf {
            self.refused.push(annotation);
        }
        for child in branch.children.values() {
            self.refuse(child);
        }
    }
}

/// Whether the server, not a client, is what put this value in a field.
fn is_vacant(value: &Value, retention: Retention<'_>) -> bool {
    if value.is_null() { !retention.fits(value) } else { identity::is_default(value, retention) }
}
