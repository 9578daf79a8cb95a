//! Takes values that are not of their field's type across to the other version.
//!
//! A repository has such values wherever a later step fills them in, as Flux does with
//! `size: ${SIZE}`. The engine gives them up, because one in a webhook's answer would wipe
//! `managedFields`. So a value of the right type stands in for each during the conversion, and the
//! written value then takes the place that the field is traced to.
//!
//! A placeholder for an object or a list may be filled in with any of its fields. So it moves only if
//! the rules leave each of those as it is, at the same path inside it.

use crdsmith_engine::Pointer;
use crdsmith_engine::convert::Tracer;
use crdsmith_engine::retention::Retention;
use crdsmith_engine::schema::{Schema, Type};
use serde_json::Value;

use super::{changes, stand_in};

/// A value that is not of its field's type.
pub(super) struct MistypedValue {
    pub pointer: Pointer,
    pub written: Value,
    /// The field's type.
    pub ty: Type,
    /// A value of that type with every field that the schema has there.
    sample: Value,
}

/// Puts a stand-in in the place of each misfit.
pub(super) fn replace(object: &mut Value, schema: &Schema<'_>) -> Vec<MistypedValue> {
    let mut misfits = Vec::new();
    visit(object, Retention::Declared(schema), &Pointer::default(), &mut misfits);
    misfits
}

fn visit(value: &mut Value, place: Retention<'_>, at: &Pointer, misfits: &mut Vec<MistypedValue>) {
    let Some(schema) = place.schema().filter(|_| !value.is_null()) else { return };
    let ty = schema.ty;
    if !ty.holds(value) {
        // The server takes `3.0` for an integer, and stores `3`.
        if let Some(whole) = value.as_f64().filter(|it| it.fract() == 0.0 && ty.admits(value)) {
            *value = (whole as i64).into();
        } else {
            let written = std::mem::replace(value, stand_in::of_type(ty));
            let sample = stand_in::with_every_field(schema);
            misfits.push(MistypedValue { pointer: at.clone(), written, ty, sample });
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

/// The object with every field set in each of its stand-ins.
pub(super) fn filled_in(object: &Value, misfits: &[MistypedValue]) -> Value {
    let mut filled = object.clone();
    for MistypedValue { pointer, sample, .. } in misfits {
        pointer.get_mut(&mut filled).expect("a stand-in is there").clone_from(sample);
    }
    filled
}

impl MistypedValue {
    /// Where its stand-in is in the `converted` object. There is no answer if a rule changes the
    /// value or anything in it, or the other version has no place for that.
    ///
    /// `filled` is the conversion of [`filled_in`]. It shows what the tracer does not: a field that a
    /// rule supplies, and one that needs a rule.
    pub fn place_in(
        &self,
        converted: &Value,
        filled: &Value,
        tracer: &Tracer<'_>,
    ) -> Option<Pointer> {
        let place = tracer.trace(&self.pointer).places.into_iter().next()?;
        let is_kept = *place.get(converted)? == stand_in::of_type(self.ty)
            && changes::arrives_whole(tracer, [&self.pointer, &place], &self.sample)
            && (self.sample == stand_in::of_type(self.ty) || *place.get(filled)? == self.sample);
        is_kept.then_some(place)
    }
}
