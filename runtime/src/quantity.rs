//! Resource quantities, such as `500m` or `2Gi`.

use std::fmt;

use crdsmith_engine::go::quantity::{self, Amount};
use k8s_openapi::apimachinery::pkg::api::resource;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::wire::{Slot, View, Wire};
use crate::{IntOrString, ParseError};

/// An int-or-string field with Kubernetes' quantity pattern. It keeps the value as it was
/// written, and compares by that: use [`Quantity::compare`] to compare amounts.
///
/// ```
/// use crdsmith_runtime::Quantity;
///
/// assert_eq!(Quantity::from("2Ki").to_i64()?, 2048);
/// assert_eq!(Quantity::from("0.5").to_millis()?, 500);
/// assert_ne!(Quantity::from("0.5"), Quantity::from("500m"));
/// assert!(Quantity::from("0.5").compare(&"500m".into())?.is_eq());
/// assert!(Quantity::from("1Gi").compare(&"900M".into())?.is_gt());
/// # Ok::<(), crdsmith_runtime::ParseError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Quantity(pub IntOrString);

const MALFORMED: ParseError = ParseError::expected("a quantity such as 500m or 2Gi");
const TOO_LARGE: ParseError = ParseError::expected("a quantity that fits 64 bits");

impl Quantity {
    /// The amount in whole units, such as bytes. As in Kubernetes, it is rounded away from zero.
    pub fn to_i64(&self) -> Result<i64, ParseError> {
        self.amount()?.rounded(0).ok_or(TOO_LARGE)
    }

    /// The amount in thousandths, such as millicores, rounded away from zero.
    pub fn to_millis(&self) -> Result<i64, ParseError> {
        self.amount()?.rounded(-3).ok_or(TOO_LARGE)
    }

    /// The nearest `f64`.
    pub fn to_f64(&self) -> Result<f64, ParseError> {
        Ok(self.amount()?.to_f64())
    }

    /// Compares amounts exactly, so that `1Gi` equals `1024Mi`. `==` compares how they are written.
    ///
    /// # Errors
    ///
    /// If either is malformed.
    pub fn compare(&self, other: &Self) -> Result<std::cmp::Ordering, ParseError> {
        Ok(self.amount()?.compare(other.amount()?))
    }

    fn amount(&self) -> Result<Amount, ParseError> {
        quantity::exact(&self.to_string()).ok_or(MALFORMED)
    }
}

impl<T: Into<IntOrString>> From<T> for Quantity {
    fn from(value: T) -> Self {
        Self(value.into())
    }
}

impl From<resource::Quantity> for Quantity {
    fn from(quantity: resource::Quantity) -> Self {
        quantity.0.into()
    }
}

impl From<Quantity> for resource::Quantity {
    fn from(quantity: Quantity) -> Self {
        Self(quantity.to_string())
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Wire for Quantity {
    fn blank() -> Self {
        Self(IntOrString::blank())
    }

    #[inline]
    fn view(&self) -> View<'_> {
        self.0.view()
    }

    fn slot(&mut self) -> Slot<'_> {
        self.0.slot()
    }
}

impl Serialize for Quantity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        IntOrString::deserialize(deserializer).map(Self)
    }
}
