//! Resource quantities, such as `500m` or `2Gi`.

use std::fmt;

use k8s_openapi::apimachinery::pkg::api::resource;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::wire::{Slot, View, Wire};
use crate::{IntOrString, ParseError};

/// An int-or-string field with Kubernetes' quantity pattern. It keeps the value as it was
/// written, and compares by that: use the accessors to compare amounts.
///
/// ```
/// use crdsmith_runtime::Quantity;
///
/// assert_eq!(Quantity::from("2Ki").to_i64()?, 2048);
/// assert_eq!(Quantity::from("0.5").to_millis()?, 500);
/// assert_ne!(Quantity::from("0.5"), Quantity::from("500m"));
/// # Ok::<(), crdsmith_runtime::ParseError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Quantity(pub IntOrString);

const MALFORMED: ParseError = ParseError::expected("a quantity such as 500m or 2Gi");
const TOO_LARGE: ParseError = ParseError::expected("a quantity that fits 64 bits");

/// An amount of `digits * 10^decimal * 2^binary`.
struct Amount {
    digits: i128,
    decimal: i32,
    binary: i32,
}

impl Quantity {
    /// The amount in whole units, such as bytes. As in Kubernetes, it is rounded away from zero.
    pub fn to_i64(&self) -> Result<i64, ParseError> {
        self.amount()?.scaled(0).ok_or(TOO_LARGE)
    }

    /// The amount in thousandths, such as millicores, rounded away from zero.
    pub fn to_millis(&self) -> Result<i64, ParseError> {
        self.amount()?.scaled(3).ok_or(TOO_LARGE)
    }

    /// The nearest `f64`.
    pub fn to_f64(&self) -> Result<f64, ParseError> {
        let Amount { digits, decimal, binary } = self.amount()?;
        let number: f64 = format!("{digits}e{decimal}").parse().map_err(|_| MALFORMED)?;
        Ok(number * 2_f64.powi(binary))
    }

    fn amount(&self) -> Result<Amount, ParseError> {
        let text = self.to_string();
        let end = text.find(|c: char| c.is_alphabetic()).unwrap_or(text.len());
        let (number, suffix) = text.split_at(end);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(MALFORMED);
        }
        let position = |units: &[&str]| {
            (0..).zip(units).find(|(_, unit)| **unit == suffix).map(|(index, _)| index)
        };
        let (decimal, binary) =
            if let Some(index) = position(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
                (index * 3 - 9, 0)
            } else if let Some(index) = position(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
                (0, index * 10 + 10)
            } else {
                let exponent = suffix.strip_prefix(['e', 'E']).ok_or(MALFORMED)?;
                (exponent.parse::<i16>().map_err(|_| MALFORMED)?.into(), 0)
            };
        Ok(Amount {
            digits: format!("{whole}{fraction}").parse().map_err(|_| MALFORMED)?,
            decimal: decimal - i32::try_from(fraction.len()).map_err(|_| MALFORMED)?,
            binary,
        })
    }
}

impl Amount {
    /// The amount times `10^shift`, rounded away from zero.
    fn scaled(&self, shift: i32) -> Option<i64> {
        let size = self.digits.unsigned_abs().checked_mul(1 << self.binary)?;
        let exponent = self.decimal + shift;
        let size = match 10_u128.checked_pow(exponent.unsigned_abs()) {
            _ if size == 0 => 0,
            power if exponent >= 0 => size.checked_mul(power?)?,
            Some(power) => size.div_ceil(power),
            None => 1,
        };
        i64::try_from(i128::try_from(size).ok()? * self.digits.signum()).ok()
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
