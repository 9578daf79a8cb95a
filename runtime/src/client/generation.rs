//! `status.observedGeneration`, by which a controller says which spec its status describes.

use crdsmith_engine::schema::{Schema, Type};
use kube::Resource;
use kube::core::object::HasStatus;

use crate::wire::{self, Slot, Struct, Target, View};
use crate::{ObjectMeta, Value};

pub(crate) const KEY: &str = "observedGeneration";

/// A status that records which generation of its object the controller last saw.
///
/// ```
/// use crdsmith_runtime::prelude::*;
///
/// fn acknowledge<K: StatusSubresource<Status: ObservedGeneration>>(seen: &K, status: &mut K::Status) {
///     if !seen.is_caught_up() {
///         status.observe(seen);
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` has no `observedGeneration` field")]
pub trait ObservedGeneration: Struct + Sized {
    /// The generation that this status describes. Some CRDs keep it in a string.
    fn observed_generation(&self) -> Option<i64> {
        observed_by(self)
    }

    /// Records that this status describes `object`, which should be the copy that the
    /// controller acted on. An object that never came from a server has no generation to record.
    fn observe(&mut self, object: &impl Resource) {
        record(self, object.meta());
    }
}

pub(super) fn observed_by(status: &dyn Struct) -> Option<i64> {
    as_generation(&wire::lookup(View::Struct(status), &[KEY]))
}

/// Some CRDs keep a generation in a string.
pub(crate) fn as_generation(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}

/// A later generation is not current either: a restored object starts again at 1, with its old status.
pub(crate) fn is_current(observed: i64, object: &impl Resource) -> bool {
    object.meta().generation == Some(observed)
}

/// An object's generation as JSON, in whichever type the schema of a status gives the field.
pub(crate) fn spelt_for(status: &Schema<'_>, metadata: &ObjectMeta) -> Option<Value> {
    let (generation, field) = (metadata.generation?, status.child(KEY)?);
    Some(if field.ty == Type::String { generation.to_string().into() } else { generation.into() })
}

/// Stores the generation in whichever type the CRD gives the field.
fn record(status: &mut dyn Struct, metadata: &ObjectMeta) {
    if let (Some(generation), Some(Target::Own(field))) =
        (metadata.generation, status.field_mut(KEY))
    {
        match field.slot() {
            Slot::Integer(slot) => *slot = generation,
            Slot::String(slot) => *slot = generation.to_string(),
            Slot::Scalar(slot) => drop(slot.set(View::Integer(generation))),
            Slot::Any(slot) => *slot = generation.into(),
            _ => {}
        }
    }
}

/// An object whose status has `observedGeneration`.
pub trait ResourceGeneration: Resource + HasStatus<Status: ObservedGeneration> + Sized {
    /// Whether the status describes the current spec.
    fn is_caught_up(&self) -> bool {
        let observed = self.status().and_then(ObservedGeneration::observed_generation);
        observed.is_some_and(|observed| is_current(observed, self))
    }

    /// For kube's `await_condition`: the object exists and [is caught up](Self::is_caught_up).
    fn until_caught_up() -> fn(Option<&Self>) -> bool {
        |object| object.is_some_and(Self::is_caught_up)
    }
}

impl<K: Resource + HasStatus<Status: ObservedGeneration>> ResourceGeneration for K {}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixture::{Pump, read};

    #[test]
    fn an_object_is_caught_up_until_its_generation_moves() {
        let mut pump: Pump = read(json!({"status": {}}));
        assert!(!pump.is_caught_up(), "no generation has been observed");
        pump.metadata.generation = Some(4);
        let seen = pump.clone();
        pump.status.as_mut().unwrap().observe(&seen);
        assert!(pump.is_caught_up());
        pump.metadata.generation = Some(5);
        assert!(!pump.is_caught_up());
    }
}
