//! Reads and writes k8s-openapi's `ObjectMeta`, and the structs inside it.
//!
//! Their own `Deserialize` gives up at the first misfit, and metadata can have one: Helm leaves a null
//! label, and the server holds times later than jiff's last. So the one reader fills them field by
//! field, and hands what does not fit to the generated struct around them.

use std::borrow::Cow;

use crdsmith_engine::json::AnyValue;
use k8s_openapi::apimachinery::pkg::apis::meta::v1 as meta;
use meta::{FieldsV1, ManagedFieldsEntry, OwnerReference, Time};
use serde::de::MapAccess;

use super::keys::Key;
use super::read::Reader;
use super::unread::{ReadOutcome, Unread};
use super::{Entries, Scalar, Slot, View, Wire, Writer, plain};
use crate::{ObjectMeta, Value};

/// The key of the entries that say which manager owns which field.
pub(super) const MANAGED_FIELDS: &str = "managedFields";

const EXPECTED: &str = "what k8s-openapi's metadata can hold";

/// A struct of k8s-openapi's, which has no place for unknown fields.
pub trait Standard {
    /// The field with this JSON key.
    fn field_mut(&mut self, key: &str) -> Option<&mut dyn Wire>;
}

macro_rules! standard {
    ($type:ty, $view:ident, $slot:ident; $($key:literal => $field:ident,)*) => {
        impl Wire for $type {
            fn blank() -> Self {
                Self::default()
            }

            #[inline]
            fn view(&self) -> View<'_> {
                View::$view(self)
            }

            #[inline]
            fn slot(&mut self) -> Slot<'_> {
                Slot::$slot(self)
            }
        }

        impl Standard for $type {
            fn field_mut(&mut self, key: &str) -> Option<&mut dyn Wire> {
                match key {
                    $($key => Some(&mut self.$field),)*
                    _ => None,
                }
            }
        }

        impl Entries for $type {
            fn write(&self, out: &mut Writer<'_>) {
                // A field that k8s-openapi adds must be a compile error here, or it would be dropped.
                let Self { $($field,)* } = self;
                $(plain::write(out, $key, $field);)*
            }
        }
    };
}

standard! { ObjectMeta, Metadata, Metadata;
    "annotations" => annotations,
    "creationTimestamp" => creation_timestamp,
    "deletionGracePeriodSeconds" => deletion_grace_period_seconds,
    "deletionTimestamp" => deletion_timestamp,
    "finalizers" => finalizers,
    "generateName" => generate_name,
    "generation" => generation,
    "labels" => labels,
    "managedFields" => managed_fields,
    "name" => name,
    "namespace" => namespace,
    "ownerReferences" => owner_references,
    "resourceVersion" => resource_version,
    "selfLink" => self_link,
    "uid" => uid,
}

standard! { ManagedFieldsEntry, Map, Standard;
    "apiVersion" => api_version,
    "fieldsType" => fields_type,
    "fieldsV1" => fields_v1,
    "manager" => manager,
    "operation" => operation,
    "subresource" => subresource,
    "time" => time,
}

standard! { OwnerReference, Map, Standard;
    "apiVersion" => api_version,
    "blockOwnerDeletion" => block_owner_deletion,
    "controller" => controller,
    "kind" => kind,
    "name" => name,
    "uid" => uid,
}

impl Wire for FieldsV1 {
    fn blank() -> Self {
        Self(Value::Null)
    }

    fn view(&self) -> View<'_> {
        View::Any(&self.0)
    }

    fn slot(&mut self) -> Slot<'_> {
        Slot::Any(&mut self.0)
    }
}

impl Wire for Time {
    fn blank() -> Self {
        Self(Default::default())
    }

    fn view(&self) -> View<'_> {
        View::Time(self)
    }

    fn slot(&mut self) -> Slot<'_> {
        Slot::Scalar(self)
    }
}

impl Scalar for Time {
    fn set(&mut self, value: View<'_>) -> bool {
        matches!(value, View::Text(text) if text.parse().map(|time| self.0 = time).is_ok())
    }

    fn expected(&self) -> &'static str {
        EXPECTED
    }
}

/// Reads a struct whose first key, `next`, has been read already.
///
/// `take` is offered each key first, and returns whether it has read that key's value itself.
pub(super) fn read_standard<'de, A: MapAccess<'de>>(
    fields: &mut dyn Standard,
    mut next: Option<Cow<'de, str>>,
    mut entries: A,
    mut take: impl FnMut(&str, &mut A) -> Result<bool, A::Error>,
) -> Result<ReadOutcome, A::Error> {
    let mut outcome = None;
    while let Some(key) = next {
        let inner = if take(&key, &mut entries)? {
            None
        } else if let Some(target) = fields.field_mut(&key) {
            let mut reader = Reader::new(target);
            entries.next_value_seed(&mut reader)?;
            if reader.was_null { Unread::refused(Value::Null, EXPECTED) } else { reader.outcome }
        } else {
            // A field that is newer than k8s-openapi.
            Unread::inexact(entries.next_value_seed(AnyValue)?, View::Absent, None)
        };
        if let Some(inner) = inner {
            inner.of_entry(&key, &mut outcome);
        }
        next = entries.next_key_seed(Key)?;
    }
    Ok(outcome)
}
