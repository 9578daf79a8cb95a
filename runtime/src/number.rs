//! A JSON number that remembers how it was written.

use std::hash::{Hash, Hasher};
use std::{cmp::Ordering, fmt};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::wire::{self, Scalar, Slot, View, Wire};

/// A field of type `number`.
///
/// An `f64` would not do: the server keeps all 64 bits of an integer, and judges `4` and `4.0`
/// differently. Numbers compare by value, so those two are equal here.
///
/// ```
/// use crdsmith_runtime::Number;
///
/// let (whole, float) = (Number::from(4), Number::from(4.0));
/// assert_eq!(whole, float);
/// assert_eq!(serde_json::to_string(&[whole, float])?, "[4,4.0]");
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub enum Number {
    /// Written without a fraction or exponent.
    Integer(i64),
    /// Written with a fraction or exponent.
    Float(f64),
}

impl Number {
    /// The nearest `f64`.
    pub fn as_f64(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Float(value) => value,
        }
    }
}

impl Default for Number {
    fn default() -> Self {
        Self::Integer(0)
    }
}

/// JSON has no NaN. If a program makes one, it equals itself and is above every other number.
impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        let (left, right) = (self.as_f64(), other.as_f64());
        let rounded = left.partial_cmp(&right).unwrap_or(left.is_nan().cmp(&right.is_nan()));
        // Rounding to f64 can make two different numbers look equal.
        let whole = |number: &Self| match *number {
            Self::Integer(value) => i128::from(value),
            Self::Float(value) => value as i128,
        };
        rounded.then_with(|| whole(self).cmp(&whole(other)))
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Adding zero makes -0.0 into 0.0, which it equals.
        let value = self.as_f64() + 0.0;
        (!value.is_nan()).then_some(value.to_bits()).hash(state);
    }
}

impl From<f64> for Number {
    fn from(value: f64) -> Self {
        Self::Float(value)
    }
}

impl From<i64> for Number {
    fn from(value: i64) -> Self {
        Self::Integer(value)
    }
}

impl From<i32> for Number {
    fn from(value: i32) -> Self {
        Self::Integer(value.into())
    }
}

impl From<Number> for f64 {
    fn from(number: Number) -> Self {
        number.as_f64()
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
        }
    }
}

impl Wire for Number {
    fn blank() -> Self {
        Self::default()
    }

    #[inline]
    fn view(&self) -> View<'_> {
        match *self {
            Self::Integer(value) => View::Integer(value),
            Self::Float(value) => View::Float(value),
        }
    }

    fn slot(&mut self) -> Slot<'_> {
        Slot::Scalar(self)
    }
}

impl Scalar for Number {
    fn set(&mut self, value: View<'_>) -> bool {
        *self = match value {
            View::Integer(value) => Self::Integer(value),
            View::Float(value) => Self::Float(value),
            _ => return false,
        };
        true
    }

    fn expected(&self) -> &'static str {
        "a number"
    }
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        wire::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        wire::deserialize(deserializer)
    }
}
