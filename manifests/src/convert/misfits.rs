//! Takes values that are not of their field's type across to the other version.
//!
//! A repository has such values wherever a later step fills them in, as Flux does with
//! `size: ${SIZE}`. The engine gives them up, because one in a webhook's answer would wipe
//! `managedFields`. So a value of the right type stands in for each during the conversion, and the
//! written value then takes the place that the field is traced to.

use crdsmith_engine::Pointer;
use crdsmith_engine::convert::{Handling, Tracer};
use crdsmith_engine::retention::Retention;
use crdsmith_engine::schema::{Schema, Type};
use serde_json::Value;

use super::stand_in;

/// A value that is not of its field's type.
pub(super) struct MistypedValue {
    pub pointer: Pointer,
    pub written: Value,
    /// The field's type.
    pub ty: Type,
}

/// Puts a stand-in in the place of each misfit.
pub(super) fn replace(object: &mut Value, schema: &Schema<'_>) -> Vec<MistypedValue> {
    let mut misfits = Vec::new();
    visit(object, Retention::Declared(schema), &Pointer::default(), &mut misfits);
    misfits
}

fn visit(value: &mut Value, place: Retention<'_>, at: &Pointer, misfits: &mut Vec<MistypedValue>) {
    let Some(&Schema { ty, .. }) = place.schema().filter(|_| !value.is_null()) else { return };
    if !ty.holds(value) {
        // The server takes `3.0` for an integer, and stores `3`.
        if let Some(whole) = value.as_f64().filter(|it| it.fract() == 0.0 && ty.admits(value)) {
            *value = (whole as i64).into();
        } else {
            let written = std::mem::replace(value, stand_in::of_type(ty));
            misfits.push(MistypedValue { pointer: at.clone(), written, ty });
        }
        return;
    }
    match value {
        Value::Object(fields) => {
            fields
                .iter_mut()
                .for_each(|(key, it)| visit(it, place.field(key), &at.key(key), misfits));
        }
        Value::Array(items) => {
            let items = items.iter_mut().enumerate();
            items.for_each(|(index, it)| visit(it, place.item(), &at.index(index), misfits));
        }
        _ => {}
    }
}

impl MistypedValue {
    /// Where its stand-in is in the `converted` object. There is no answer if a rule changes the
    /// value, or the other version has no place for it.
    pub fn place_in(&self, converted: &Value, tracer: &Tracer<'_>) -> Option<Pointer> {
        let trace = tracer.trace(&self.pointer);
        let place =
            trace.places.into_iter().next().filter(|_| trace.handling <= Handling::Rewrapped)?;
        (*place.get(converted)? == stand_in::of_type(self.ty)).then_some(place)
    }
}
