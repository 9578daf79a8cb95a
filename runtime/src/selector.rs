//! Typed field selectors, from a CRD's `selectableFields`.

use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::ops::Deref;

/// A field of the kind `K` that holds a `T`, and by which the server can filter a list or watch.
///
/// A root type has a constant for each, such as `Pump::SPEC_COLOUR`.
///
/// ```
/// # use crdsmith_runtime::{SelectableField, private::selectable_field};
/// # struct Pump;
/// # impl Pump {
/// #     const SPEC_COLOUR: SelectableField<Self, String> = selectable_field("spec.colour");
/// #     const SPEC_SIZE: SelectableField<Self, i64> = selectable_field("spec.size");
/// # }
/// let selector = Pump::SPEC_COLOUR.equals("red,green").and(Pump::SPEC_SIZE.differs_from(3));
/// let params = kube::core::params::ListParams::default().fields(&selector);
/// assert_eq!(params.field_selector.unwrap(), r"spec.colour=red\,green,spec.size!=3");
/// ```
pub struct SelectableField<K, T>(&'static str, PhantomData<fn(K, T)>);

/// The field at this path, which has no leading dot.
pub const fn selectable_field<K, T>(path: &'static str) -> SelectableField<K, T> {
    SelectableField(path, PhantomData)
}

impl<K, T: Display> SelectableField<K, T> {
    /// Selects the objects in which the field has this value.
    pub fn equals(self, value: impl Into<T>) -> FieldSelector<K> {
        self.term("=", &value.into().to_string())
    }

    /// Selects the objects in which the field has another value, or none.
    pub fn differs_from(self, value: impl Into<T>) -> FieldSelector<K> {
        self.term("!=", &value.into().to_string())
    }

    /// Selects the objects in which the field is absent. The server takes an empty string for that too.
    pub fn is_absent(self) -> FieldSelector<K> {
        self.term("=", "")
    }

    /// This mirrors `EscapeValue` in apimachinery's `pkg/fields`.
    fn term(self, operator: &str, value: &str) -> FieldSelector<K> {
        let value = value.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
        FieldSelector(format!("{}{operator}{value}", self.0), PhantomData)
    }
}

/// Conditions on the fields of the kind `K`. Pass a reference to kube's `fields`.
#[must_use]
pub struct FieldSelector<K>(String, PhantomData<fn(K)>);

impl<K> FieldSelector<K> {
    /// Selects the objects that both select.
    pub fn and(self, other: Self) -> Self {
        Self(format!("{self},{other}"), PhantomData)
    }
}

impl<K> Clone for FieldSelector<K> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<K> Deref for FieldSelector<K> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<K> Display for FieldSelector<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl<K> fmt::Debug for FieldSelector<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("FieldSelector").field(&self.0).finish()
    }
}
