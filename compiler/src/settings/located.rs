//! A setting's value together with the place where it was written.

use std::{cmp::Ordering, fmt, marker::PhantomData, ops::Deref};

use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};

use crate::Place;

/// A value that remembers where it was written, so that an error can point there.
///
/// It dereferences to the value and compares by it. A value that a program makes has no place.
///
/// ```
/// use crdsmith::{Located, Settings};
///
/// let settings = Settings::from_toml("crdsmith.toml", "\ninclude = ['Widget']")?;
/// assert_eq!(settings.include[0].place().line, Some(2));
/// assert_eq!(settings.include[0], Located::from("Widget"));
/// # Ok::<(), crdsmith::Diagnostics>(())
/// ```
#[derive(Clone)]
pub struct Located<T> {
    pub(super) value: T,
    pub(super) place: Box<Place>,
}

impl<T> Located<T> {
    /// A value that was written at `place`.
    pub fn new(value: T, place: Place) -> Self {
        Self { value, place: Box::new(place) }
    }

    /// Where the value was written. Every part of the place is `None` if that is unknown.
    pub fn place(&self) -> Place {
        Place::clone(&self.place)
    }

    /// The value alone.
    pub fn into_inner(self) -> T {
        self.value
    }
}

impl<T> Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> From<T> for Located<T> {
    fn from(value: T) -> Self {
        Self::new(value, Place::default())
    }
}

impl From<&str> for Located<String> {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

/// Text from a program, which has no place.
pub(super) fn text(text: impl Into<String>) -> Located<String> {
    text.into().into()
}

impl<T: fmt::Debug> fmt::Debug for Located<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

impl<T: fmt::Display> fmt::Display for Located<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

impl<T: PartialEq> PartialEq for Located<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: Eq> Eq for Located<T> {}

impl<T: PartialOrd> PartialOrd for Located<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.value.partial_cmp(&other.value)
    }
}

impl<T: Ord> Ord for Located<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.value.cmp(&other.value)
    }
}

/// The name of the newtype that a [`Located`] asks a deserializer for.
///
/// serde has no channel for positions. Our own deserializer knows this name, and answers with a
/// sequence: the file, line, column and source line, and then the value. Any other deserializer
/// treats it as an ordinary newtype, and the value has no place.
pub(super) const NEWTYPE: &str = "$crdsmith::Located";

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(NEWTYPE, LocatedVisitor(PhantomData))
    }
}

struct LocatedVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for LocatedVisitor<T> {
    type Value = Located<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a setting's value")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, value: D) -> Result<Located<T>, D::Error> {
        T::deserialize(value).map(Located::from)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Located<T>, A::Error> {
        let place = Place {
            file: parts.next_element()?.flatten(),
            line: parts.next_element()?.flatten(),
            column: parts.next_element()?.flatten(),
            source_line: parts.next_element()?.flatten(),
            ..Place::default()
        };
        let value = parts.next_element()?.ok_or_else(|| de::Error::invalid_length(4, &self))?;
        Ok(Located::new(value, place))
    }
}
