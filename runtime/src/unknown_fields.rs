//! What a struct has read and its typed fields do not hold.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use serde::{Serialize, Serializer};

use crate::wire::{Packed, kept::Kept};
use crate::{Object, ObjectMeta, Value};

/// The fields of a struct that its schema does not name. It reads and writes as an [`Object`], and
/// is one word wide.
///
/// It also remembers the struct's [misfits](crate::Misfit) and any packed `managedFields`, though they
/// are no entries of the map.
///
/// ```
/// use crdsmith_runtime::UnknownFields;
///
/// let mut fields = UnknownFields::default();
/// assert!(fields.is_empty());
/// fields.insert("newer".into(), 1.into());
/// assert_eq!(fields["newer"], 1);
/// assert_eq!(size_of_val(&fields), size_of::<usize>());
/// ```
#[derive(Clone, Default)]
pub struct UnknownFields(Option<Box<Contents>>);

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Contents {
    fields: Object,
    /// By the key of the typed field.
    kept: BTreeMap<String, Vec<Kept>>,
    /// Only a root type has these.
    packed: Option<Packed>,
}

impl UnknownFields {
    /// Makes one with no field. It allocates nothing.
    #[inline]
    pub const fn new() -> Self {
        Self(None)
    }

    /// Forgets what did not fit the struct's field with this JSON key, so that the field's typed
    /// value is written as it stands.
    ///
    /// Changing the field has the same effect. This is for when the value that the field read as,
    /// such as `None` or 0, is the one that you want.
    pub fn discard_misfit(&mut self, key: &str) {
        if let Some(contents) = &mut self.0 {
            contents.kept.remove(key);
        }
    }

    /// Whether the struct is certain to be only its typed fields.
    #[inline]
    pub(crate) fn is_unused(&self) -> bool {
        self.0.is_none()
    }

    pub(crate) fn kept(&self) -> &BTreeMap<String, Vec<Kept>> {
        &self.contents().kept
    }

    pub(crate) fn keep(&mut self, key: &str, kept: Vec<Kept>) {
        self.0.get_or_insert_default().kept.insert(key.to_owned(), kept);
    }

    pub(crate) fn packed(&self) -> Option<&Packed> {
        self.0.as_ref()?.packed.as_ref()
    }

    /// The packed `managedFields`, if they are still those of the root type with this metadata.
    pub(crate) fn packed_for(&self, metadata: &ObjectMeta) -> Option<&Packed> {
        self.packed().filter(|packed| packed.belongs_to(metadata))
    }

    pub(crate) fn set_packed(&mut self, packed: Option<Packed>) {
        if packed.is_some() || !self.is_unused() {
            self.0.get_or_insert_default().packed = packed;
        }
    }

    fn contents(&self) -> &Contents {
        static EMPTY: LazyLock<Contents> = LazyLock::new(Contents::default);
        self.0.as_deref().unwrap_or_else(|| &EMPTY)
    }

    /// Text that is the same for equal values. JSON has no order of its own.
    fn sort_key(&self) -> String {
        let packed = self.packed().and_then(|packed| packed.to_value().ok());
        let mut fields = Value::from([self.contents().fields.clone().into(), Value::from(packed)]);
        fields.sort_all_objects();
        format!("{fields}{:?}", self.kept())
    }
}

impl Deref for UnknownFields {
    type Target = Object;

    fn deref(&self) -> &Object {
        &self.contents().fields
    }
}

impl DerefMut for UnknownFields {
    fn deref_mut(&mut self) -> &mut Object {
        &mut self.0.get_or_insert_default().fields
    }
}

impl fmt::Debug for UnknownFields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(f)
    }
}

impl PartialEq for UnknownFields {
    fn eq(&self, other: &Self) -> bool {
        self.is_unused() && other.is_unused() || self.contents() == other.contents()
    }
}

impl Eq for UnknownFields {}

impl PartialEq<Object> for UnknownFields {
    fn eq(&self, other: &Object) -> bool {
        self.deref() == other
    }
}

impl Hash for UnknownFields {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.contents().hash(state);
    }
}

/// An arbitrary order, so that a generated struct can derive one.
impl Ord for UnknownFields {
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other { Ordering::Equal } else { self.sort_key().cmp(&other.sort_key()) }
    }
}

impl PartialOrd for UnknownFields {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl From<Object> for UnknownFields {
    fn from(fields: Object) -> Self {
        Self(Some(Box::new(Contents { fields, ..Contents::default() })))
    }
}

impl From<UnknownFields> for Object {
    fn from(unknown: UnknownFields) -> Self {
        unknown.0.map(|contents| contents.fields).unwrap_or_default()
    }
}

impl FromIterator<(String, Value)> for UnknownFields {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(fields: I) -> Self {
        Object::from_iter(fields).into()
    }
}

impl IntoIterator for UnknownFields {
    type Item = (String, Value);
    type IntoIter = serde_json::map::IntoIter;

    fn into_iter(self) -> Self::IntoIter {
        Object::from(self).into_iter()
    }
}

impl<'a> IntoIterator for &'a UnknownFields {
    type Item = (&'a String, &'a Value);
    type IntoIter = serde_json::map::Iter<'a>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl Serialize for UnknownFields {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.deref().serialize(serializer)
    }
}
