//! Says what the rules do to a field's value between two versions, so that an error can say why the
//! value does not arrive.

use crdsmith_engine::Pointer;
use crdsmith_engine::convert::{Handling, Kind, Loss, Losses, Tracer, losses};
use crdsmith_engine::validate::Version;
use serde_json::Value;

/// Why a step of a kustomization cannot be converted, if its field is joined or split.
pub(super) const TOGETHER: &str = "a rule converts this field together with others";

/// How the rules change a field, or else all of the fields and items in its value. A field that
/// has no place in the other version counts as only moved.
pub(super) fn of_value(tracer: &Tracer<'_>, field: &Pointer, value: &Value) -> Handling {
    let trace = tracer.trace(field);
    if trace.handling > Handling::Rewrapped && !trace.places.is_empty() {
        return trace.handling;
    }
    let inner = children(field, value).map(|(child, value)| of_value(tracer, &child, value));
    inner.min().unwrap_or_default()
}

/// Whether the rules do no more than move a field, and each field and item in its value.
pub(super) fn only_move(tracer: &Tracer<'_>, field: &Pointer, value: &Value) -> bool {
    tracer.trace(field).handling == Handling::Moved
        && children(field, value).all(|(child, value)| only_move(tracer, &child, value))
}

/// Whether a field arrives at `place` unchanged, with each field and item of its value at the same
/// path inside it.
pub(super) fn arrives_whole(
    tracer: &Tracer<'_>,
    [field, place]: [&Pointer; 2],
    value: &Value,
) -> bool {
    let trace = tracer.trace(field);
    let mut inner = children(field, value).zip(children(place, value));
    trace.handling <= Handling::Rewrapped
        && trace.places.first() == Some(place)
        && inner.all(|((from, value), (to, _))| arrives_whole(tracer, [&from, &to], value))
}

/// Each value of `before` that `after` lacks, and each list that it has in another order.
pub(super) fn lost<'v>(before: &'v Value, after: &'v Value) -> impl Iterator<Item = Loss<'v>> {
    let Losses { values, orders } = losses(before, after);
    values.into_iter().chain(orders)
}

fn children<'v>(at: &Pointer, value: &'v Value) -> impl Iterator<Item = (Pointer, &'v Value)> {
    let fields = value.as_object().into_iter().flatten().map(|(key, it)| (at.key(key), it));
    let items = value.as_array().into_iter().flatten().enumerate();
    fields.chain(items.map(|(index, it)| (at.index(index), it)))
}

/// Whether a rule joins a field with others, or splits it, on the way between two versions.
pub(super) fn is_joined_or_split(
    kind: Kind<'_>,
    versions: [&Version<'_>; 2],
    field: &Pointer,
) -> bool {
    let tracer = kind.tracer(versions.map(|it| it.api_version), [&Value::Null; 2]);
    tracer.is_some_and(|tracer| of_value(&tracer, field, &Value::Null) >= Handling::Joined)
}

/// The end of a message about a field, if a rule joins or splits that field.
pub(super) fn reason(
    kind: Kind<'_>,
    versions: [&Version<'_>; 2],
    field: &Pointer,
) -> Option<String> {
    is_joined_or_split(kind, versions, field).then(|| format!(": {TOGETHER}"))
}
