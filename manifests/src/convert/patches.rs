//! Checks that a kustomize patch does in the new version what it did in the old.
//!
//! A patch is merged into maps, replaces lists whole, and removes with a null. So its fields can all
//! arrive while its effect changes: `env: {B: c}` kept the base's other entries, and the list that
//! it becomes does not. To find that, the patch is tried on a base that has every field. Patching
//! and then converting must give the same as converting both and then patching.

use crdsmith_engine::ENVELOPE;
use crdsmith_engine::path::Step;
use crdsmith_engine::schema::Schema;
use crdsmith_engine::{Pointer, Segment};
use serde_json::{Map, Value};

use super::changes::lost;
use super::stand_in::{self, TEXT};

/// The patch's own envelope around a value for every field of the schema.
pub(super) fn base(patch: &Value, schema: &Schema<'_>) -> Value {
    let mut base = stand_in::with_every_field(schema);
    ENVELOPE.iter().for_each(|key| base[key] = patch[key].clone());
    base
}

/// Whether a patch removes an object that a field is in. `field` is a path of the schema.
pub(super) fn removes_around(patch: &Value, field: &[Step<'_>]) -> bool {
    let inside = field.iter().try_fold(patch, |object, step| match object {
        Value::Null => Err(true),
        object => step.key().and_then(|key| object.get(key)).ok_or(false),
    });
    inside.err().unwrap_or_default()
}

/// The places in the new version at which the two ways differ. `patches` are the old and the new.
pub(super) fn changed_effects(
    base: Value,
    patches: [&Value; 2],
    convert: impl Fn(Value) -> Option<Value>,
) -> Option<Vec<Pointer>> {
    let patched = |mut base: Value, patch| {
        json_patch::merge(&mut base, patch);
        base
    };
    let meant = without_empty(convert(patched(base.clone(), patches[0]))?);
    let got = without_empty(patched(convert(base)?, patches[1]));
    let mut places = Vec::new();
    for loss in lost(&meant, &got).chain(lost(&got, &meant)) {
        // The items and entries of the made-up base would mean nothing to the reader.
        let is_field = |step: &Segment| matches!(step, Segment::Key(key) if key != TEXT);
        let place = Pointer(loss.pointer.0.into_iter().take_while(is_field).collect());
        if !places.contains(&place) {
            places.push(place);
        }
    }
    Some(places)
}

/// An object that a removal leaves empty means no more than none.
fn without_empty(value: Value) -> Value {
    let Value::Object(fields) = value else { return value };
    let fields = fields.into_iter().map(|(key, field)| (key, without_empty(field)));
    let fields = Map::from_iter(fields.filter(|(_, field)| !field.is_null()));
    if fields.is_empty() { Value::Null } else { fields.into() }
}
