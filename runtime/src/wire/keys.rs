//! The keys of an object on their way in.

use std::borrow::Cow;
use std::fmt;

use crdsmith_engine::same_text;
use serde::de::{DeserializeSeed, Deserializer, Error, Visitor};

/// A string that is borrowed from the input where the format allows.
pub(super) struct Key;

impl<'de> DeserializeSeed<'de> for Key {
    type Value = Cow<'de, str>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<'de> Visitor<'de> for Key {
    type Value = Cow<'de, str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_borrowed_str<E: Error>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Cow::Borrowed(text))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Cow::Owned(text.to_owned()))
    }

    fn visit_string<E: Error>(self, text: String) -> Result<Self::Value, E> {
        Ok(Cow::Owned(text))
    }
}

/// Which of a struct's required keys have been read. Only those past the 64th cost an allocation.
#[derive(Default)]
pub(super) struct Seen {
    /// A bit for each of the first 64 keys.
    first: u64,
    /// The positions of any later keys.
    rest: Vec<usize>,
}

impl Seen {
    #[inline]
    pub fn mark(&mut self, required: &[&str], key: &str) {
        match required.iter().position(|other| same_text(other, key)) {
            Some(index @ ..64) => self.first |= 1 << index,
            Some(index) => self.rest.push(index),
            None => {}
        }
    }

    #[inline]
    pub fn has_all(&self, required: &[&str]) -> bool {
        self.first.count_ones() as usize == required.len()
            || self.missing(required).next().is_none()
    }

    pub fn missing<'a>(&self, required: &[&'a str]) -> impl Iterator<Item = &'a str> {
        let is_seen = |index: usize| match index {
            ..64 => self.first & (1 << index) != 0,
            _ => self.rest.contains(&index),
        };
        required.iter().enumerate().filter(move |(index, _)| !is_seen(*index)).map(|(_, key)| *key)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn required_keys_are_counted_past_the_64th() {
        let keys = Vec::from_iter((0..70).map(|index| index.to_string()));
        let keys = Vec::from_iter(keys.iter().map(String::as_str));
        for missing in [Some("0"), Some("63"), Some("64"), Some("69"), None] {
            let mut seen = super::Seen::default();
            keys.iter().filter(|key| Some(**key) != missing).for_each(|key| seen.mark(&keys, key));
            assert_eq!(Vec::from_iter(seen.missing(&keys)), Vec::from_iter(missing));
            assert_eq!(seen.has_all(&keys), missing.is_none());
        }
    }
}
