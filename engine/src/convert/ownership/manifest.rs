//! Moves the manifest that client-side `kubectl apply` has recorded to another version.
//!
//! kubectl removes a field when the recorded manifest has it and the new one does not, so the record
//! must spell its fields as new manifests do. Say that v2 renames `size`, and that a Rust function
//! which cannot run here turns `litres` into `fuel`:
//!
//! | Step | Result |
//! |---|---|
//! | The record, in v1 | `{size: 5, litres: 40}` |
//! | Converted as far as the rules can run | `{capacity: 5}` |
//! | With the object's own value wherever the record's fields lead and conversion gave none | `{capacity: 5, fuel: 40l}` |

use serde_json::{Value, json};

use crate::convert::Kind;
use crate::managed::{FieldSet, Structure};
use crate::retention::Retention;
use crate::{ENVELOPE, Location, type_of};

/// A recorded manifest, in another version.
#[derive(Clone, Debug, PartialEq)]
pub struct MovedManifest {
    /// The manifest. It has no field that the version lacks, and none that a rule only supplies.
    pub manifest: Value,
    /// The paths of the fields that were left out, though that version may have them somewhere.
    pub untraced: Vec<String>,
}

impl Kind<'_> {
    /// Spells a `manifest` that was applied to a whole `object` in the version of that object.
    /// `None` means that this kind does not have the object's version.
    pub fn move_manifest(&self, manifest: &Value, object: &Value) -> Option<MovedManifest> {
        let (written, wanted) = (type_of(manifest).0, type_of(object).0);
        let schema = self.table(wanted)?.schema;
        let old_schema = self.table(written).map(|table| table.schema);

        let mut manifest = manifest.clone();
        if let Some(Value::Object(annotations)) = manifest.pointer_mut("/metadata/annotations") {
            // Carried data is in terms of the version that the manifest leaves.
            annotations.retain(|key, _| !crate::is_carried_key(key));
        }
        if let Some(old_schema) = old_schema {
            // The server never stored these, so no version has them.
            remove_misfits(&mut manifest, Retention::Declared(old_schema), &Location::Root);
        }
        let mut body = manifest.as_object()?.clone();
        body.retain(|key, _| !ENVELOPE.contains(&key.as_str()));
        let fields = FieldSet::of(&body.into(), Structure(old_schema.unwrap_or(schema)));
        let moved = self.move_fields(&fields, written, object)?;

        let ends = self.index_of(written).zip(self.index_of(wanted));
        let mut converted = match ends.and_then(|(from, to)| self.route(from, to, to)) {
            None => manifest.clone(),
            // If a function refuses the manifest, the object gives all of the values.
            Some(_) => self
                .with_runnable_rules(|kind| kind.convert_unsupplied(manifest.clone(), wanted))
                .unwrap_or_else(|_| json!({"kind": manifest["kind"]})),
        };
        remove_misfits(&mut converted, Retention::Declared(schema), &Location::Root);
        // A recorded `{}` is known to be empty, so all that the record does not name is someone else's.
        let others = || FieldSet::of(object, Structure(schema));
        // Items with equal keys stop the extract, and the converted values then stand alone.
        if let Ok(owned) = moved.fields.extract(object, Structure(schema), &others) {
            fill(&mut converted, &owned.value, Structure(schema));
        }
        converted["apiVersion"] = wanted.into();
        converted["metadata"] = manifest["metadata"].take();
        Some(MovedManifest { manifest: converted, untraced: moved.untraced })
    }

    /// The paths of the fields that a stored `object` has, defaults included, and that the version
    /// `api_version` cannot hold. `None` means that this kind lacks either version.
    ///
    /// With no webhook the server converts by changing `apiVersion` alone. It then fails on such a
    /// field whenever it has to work out the owners in that version.
    pub fn misfits_in(&self, api_version: &str, object: &Value) -> Option<Vec<String>> {
        let (own, other) = (self.table(type_of(object).0)?, self.table(api_version)?);
        let mut object = object.clone();
        own.apply_defaults(&mut object);
        Some(remove_misfits(&mut object, Retention::Declared(other.schema), &Location::Root))
    }
}

/// Removes each field that is not declared or is of another type, and returns their paths.
fn remove_misfits(value: &mut Value, retention: Retention<'_>, at: &Location<'_>) -> Vec<String> {
    let mut removed = Vec::new();
    match value {
        _ if matches!(retention, Retention::Whole) => {}
        Value::Object(fields) => fields.retain(|key, value| {
            let (retention, at) = (retention.field(key), Location::Property(at, key));
            // In a manifest, a null asks kubectl to remove the field.
            let fits = retention.fits(value) || value.is_null() && retention.is_stored();
            match fits {
                true => removed.extend(remove_misfits(value, retention, &at)),
                false => removed.push(at.to_string()),
            }
            fits
        }),
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                removed.extend(remove_misfits(item, retention.item(), &Location::Index(at, index)));
            }
        }
        _ => {}
    }
    removed
}

/// Adds to `manifest` the fields of `owned` that it lacks. kubectl replaces a list whole, so it
/// makes no difference what the items of a recorded list have.
fn fill(manifest: &mut Value, owned: &Value, structure: Structure<'_>) {
    if structure.is_atomic(owned) {
        return;
    }
    let (Value::Object(fields), Value::Object(owned)) = (manifest, owned) else { return };
    for (key, value) in owned {
        match fields.get_mut(key) {
            Some(field) => fill(field, value, structure.field(key)),
            None => drop(fields.insert(key.clone(), value.clone())),
        }
    }
}
