//! Takes values that are not of their field's type across to the other version.
//!
//! A repository has such values wherever a later step fills them in, as Flux does with
//! `size: ${SIZE}`. The engine gives them up, because one in a webhook's answer would wipe
//! `managedFields`. So a value of the right type stands in for each, and a second conversion with
//! another stand-in shows where it lands:
//!
//! | | v1 | v2 |
//! |---|---|---|
//! | First stand-in | `size: 1` | `disk: {capacity: 1}` |
//! | Second | `size: 2` | `disk: {capacity: 2}` |
//! | So | `size: ${SIZE}` | `disk: {capacity: ${SIZE}}` |

use crdsmith_engine::Pointer;
use crdsmith_engine::retention::Retention;
use crdsmith_engine::schema::{Schema, Type};
use serde_json::{Value, json};

/// A value that is not of its field's type.
pub(super) struct Misfit {
    pub pointer: Pointer,
    pub written: Value,
    /// The field's type.
    pub ty: Type,
}

/// Puts a stand-in in the place of each misfit.
pub(super) fn replace(object: &mut Value, schema: &Schema<'_>) -> Vec<Misfit> {
    let mut misfits = Vec::new();
    visit(object, Retention::Declared(schema), &Pointer::default(), &mut misfits);
    misfits
}

fn visit(value: &mut Value, place: Retention<'_>, at: &Pointer, misfits: &mut Vec<Misfit>) {
    let Some(&Schema { ty, .. }) = place.schema().filter(|_| !value.is_null()) else { return };
    if !ty.holds(value) {
        // The server takes `3.0` for an integer, and stores `3`.
        if let Some(whole) = value.as_f64().filter(|it| it.fract() == 0.0 && ty.admits(value)) {
            *value = (whole as i64).into();
        } else {
            let [stand_in, _] = stand_ins(ty);
            let written = std::mem::replace(value, stand_in);
            misfits.push(Misfit { pointer: at.clone(), written, ty });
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

fn stand_ins(ty: Type) -> [Value; 2] {
    match ty {
        Type::Object => [json!({}), Value::Null],
        Type::Array => [json!([]), Value::Null],
        Type::String => [json!("a"), json!("b")],
        Type::Boolean => [json!(true), json!(false)],
        Type::Integer | Type::Number | Type::IntOrString | Type::Any => [json!(1), json!(2)],
    }
}

impl Misfit {
    /// Where its stand-in is in `new`, which `convert` made of `old`. There is no answer if a rule
    /// changes the value, or the other version has no place for it.
    pub fn landings(
        &self,
        [old, new]: [&Value; 2],
        convert: impl FnOnce(Value) -> Option<Value>,
    ) -> Option<Vec<Pointer>> {
        let (stand_ins, mut varied) = (stand_ins(self.ty), old.clone());
        *self.pointer.get_mut(&mut varied)? = stand_ins[1].clone();
        let mut found = Vec::new();
        landings([new, &convert(varied)?], &stand_ins, &Pointer::default(), &mut found)?;
        (!found.is_empty()).then_some(found)
    }
}

/// Finds where two results differ, unless that is in anything but the stand-ins.
fn landings(
    results: [&Value; 2],
    stand_ins: &[Value; 2],
    at: &Pointer,
    found: &mut Vec<Pointer>,
) -> Option<()> {
    match results {
        [a, b] if a == b => {}
        _ if results == stand_ins.each_ref() => found.push(at.clone()),
        [Value::Object(fields), other @ Value::Object(_)] => {
            for (key, field) in fields {
                landings([field, &other[key]], stand_ins, &at.key(key), found)?;
            }
        }
        [Value::Array(items), Value::Array(others)] if items.len() == others.len() => {
            for (index, (item, other)) in items.iter().zip(others).enumerate() {
                landings([item, other], stand_ins, &at.index(index), found)?;
            }
        }
        _ => return None,
    }
    Some(())
}
