//! `managedFields` kept as JSON text, for `managed-fields = "packed"`.
//!
//! As k8s-openapi's `Value` trees the entries are about half of a cached object, and few programs look
//! at them. So a root type may leave `metadata.managed_fields` at `None`, and keep the text in its
//! [`UnknownFields`](crate::UnknownFields). The text is written back unless the program has given the
//! object entries of its own, or has made it another object.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crdsmith_engine::{fingerprint, json::AnyValue};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use serde::de::{Deserialize, DeserializeSeed, Deserializer};
use serde::ser::{Error, Serialize, Serializer};
use serde_json::de::StrRead;

use super::metadata::MANAGED_FIELDS;
use super::{Entries, Struct, View, Writer};
use crate::json_form::JsonForm;
use crate::{ObjectMeta, Value};

/// JSON text that serde_json reads and writes without parsing it.
#[cfg(feature = "packed")]
type Text = serde_json::value::RawValue;

/// Generated code that packs turns the feature on, so this only lets the rest compile.
#[cfg(not(feature = "packed"))]
type Text = str;

/// The `managedFields` of one object. Clones share the text.
#[derive(Clone)]
pub struct Packed {
    text: Arc<Text>,
    /// The fingerprint of the `uid` that the object was read with.
    owner: u64,
    /// Whether the text was printed from a tree. The reader of that tree has then limited its depth,
    /// perhaps to more than serde_json allows by default.
    was_parsed: bool,
}

impl Packed {
    /// Ties the entries to the object with this metadata.
    pub(super) fn owned_by(self, metadata: &ObjectMeta) -> Self {
        Self { owner: owner(metadata), ..self }
    }

    /// Whether these are still the entries of the object with this metadata.
    pub(crate) fn belongs_to(&self, metadata: &ObjectMeta) -> bool {
        metadata.managed_fields.is_none() && self.owner == owner(metadata)
    }

    fn json(&self) -> &str {
        #[cfg(feature = "packed")]
        return self.text.get();
        #[cfg(not(feature = "packed"))]
        &self.text
    }

    fn reader(&self) -> serde_json::Deserializer<StrRead<'_>> {
        let mut reader = serde_json::Deserializer::from_str(self.json());
        if self.was_parsed {
            reader.disable_recursion_limit();
        }
        reader
    }

    pub(crate) fn to_value(&self) -> serde_json::Result<Value> {
        AnyValue.deserialize(&mut self.reader())
    }
}

fn owner(metadata: &ObjectMeta) -> u64 {
    fingerprint(metadata.uid.as_deref().unwrap_or_default().as_bytes())
}

/// Equal entries can differ in their text, as when one side has been through a `Value`.
impl PartialEq for Packed {
    fn eq(&self, other: &Self) -> bool {
        self.json() == other.json()
            || matches!((self.to_value(), other.to_value()), (Ok(a), Ok(b)) if a == b)
    }
}

impl Eq for Packed {}

impl Hash for Packed {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Serialize for Packed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if is_json_text::<S>("&mut serde_json::ser::Serializer<") {
            return self.text.serialize(serializer);
        }
        self.to_value().map_err(S::Error::custom)?.serialize(serializer)
    }
}

/// Whether a serialiser or deserialiser is serde_json's own for text. Only those know a `RawValue`: YAML
/// would get a struct with a private name. Should the type be renamed, the slower way is still right.
fn is_json_text<T>(name: &str) -> bool {
    cfg!(feature = "packed") && std::any::type_name::<T>().starts_with(name)
}

/// Reads any value as JSON text, which has no owner yet.
pub(super) struct AsText;

impl<'de> DeserializeSeed<'de> for AsText {
    type Value = Packed;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Packed, D::Error> {
        let was_parsed = !is_json_text::<D>("&mut serde_json::de::Deserializer<");
        let text: Box<Text> = if was_parsed {
            as_text(&AnyValue.deserialize(input)?).map_err(serde::de::Error::custom)?
        } else {
            Box::deserialize(input)?
        };
        Ok(Packed { text: text.into(), owner: 0, was_parsed })
    }
}

fn as_text(value: &Value) -> serde_json::Result<Box<Text>> {
    #[cfg(feature = "packed")]
    return serde_json::value::to_raw_value(value);
    #[cfg(not(feature = "packed"))]
    serde_json::to_string(value).map(Box::from)
}

/// Metadata with the entries that were packed.
pub(super) struct WithPacked<'a>(pub &'a ObjectMeta, pub &'a Packed);

impl Entries for WithPacked<'_> {
    fn write(&self, out: &mut Writer<'_>) {
        self.0.write(out);
        out.entry(MANAGED_FIELDS, &View::Packed(self.1));
    }
}

/// An object's entries, packed or not.
///
/// # Errors
///
/// If packed text is no list of entries.
pub(crate) fn managed_fields<'a>(
    object: &dyn JsonForm,
    metadata: &'a ObjectMeta,
) -> serde_json::Result<Option<Cow<'a, [ManagedFieldsEntry]>>> {
    match object.as_generated().and_then(|root| root.unknown_fields().packed_for(metadata)) {
        Some(packed) => Ok(Option::deserialize(&mut packed.reader())?.map(Cow::Owned)),
        None => Ok(metadata.managed_fields.as_deref().map(Cow::Borrowed)),
    }
}

/// Moves packed entries into `metadata.managed_fields`.
///
/// # Errors
///
/// If they are not what k8s-openapi can hold. They then stay packed.
pub fn unpack_managed_fields<K: Struct + kube::Resource>(object: &mut K) -> serde_json::Result<()> {
    if let Some(Cow::Owned(entries)) = managed_fields(object, object.meta())? {
        object.meta_mut().managed_fields = Some(entries);
    }
    object.unknown_fields_mut().set_packed(None);
    Ok(())
}

/// Gives `to` the packed entries of `from`, as when one is made from the other's JSON without them.
pub(crate) fn share_packed(from: &dyn JsonForm, to: &mut dyn JsonForm) {
    if let Some((from, to)) = from.as_generated().zip(to.as_generated_mut()) {
        to.unknown_fields_mut().set_packed(from.unknown_fields().packed().cloned());
    }
}

/// Gives `to` the entries of `from`, packed if they were and `to` can hold them so.
///
/// # Errors
///
/// If they have to be unpacked, and are not what k8s-openapi can hold. `from` then keeps them.
pub(crate) fn move_entries(
    from: &mut (impl JsonForm + kube::Resource),
    to: &mut (impl JsonForm + kube::Resource),
) -> serde_json::Result<()> {
    to.meta_mut().managed_fields = match to.as_generated() {
        Some(_) => from.meta_mut().managed_fields.take(),
        None => managed_fields(from, from.meta())?.map(Cow::into_owned),
    };
    share_packed(from, to);
    Ok(())
}
