//! The one visitor, which reads any generated type from any self-describing format.
//!
//! A derived `Deserialize` builds a value from its parts. This starts from a placeholder and
//! overwrites it in place, so it needs no code for each type and never moves a large struct.
//!
//! Take `{"valves": [{"name": "in", "size": 2}]}`, where the schema does not name `size`:
//!
//! 1. [`deserialize`] makes a blank spec, and a [`Reader`] that points at it.
//! 2. The input has an object, and the spec's [`Slot`] is a struct. [`read_struct`] asks that for
//!    the field `valves`, and points a new reader there.
//! 3. The input has a list. Asking the `Option<Vec<_>>` for its slot turns it into `Some`. For
//!    each item [`NextItem`] pushes a blank valve, and points a reader at that.
//! 4. `name` is a string, and so is its slot. No field has the key `size`, so its value goes into
//!    the valve's unknown fields.
//! 5. At the end of the valve, [`Seen`] confirms that every required key came. Otherwise a
//!    placeholder would pass for a value.
//!
//! Where the input and the slot disagree, the error names the [`Path`], as in
//! `valves[0].name: expected a string, found 3`.

use std::{borrow::Cow, fmt};

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::fractions::Fractions;
use super::{List, Slot, Struct, View, Wire};
use crate::{ObjectMeta, Value};
use crdsmith_engine::go::as_integer;

/// Deserialises a generated type. Errors name the path of the field at fault.
pub fn deserialize<'de, T: Wire, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    let mut value = T::blank();
    deserializer.deserialize_any(&mut Reader::new(&mut value, &Path::Root))?;
    Ok(value)
}

/// Where the reader is. It lives on the stack and is spelt out only for an error.
enum Path<'a> {
    Root,
    Key(&'a Path<'a>, &'a str),
    Index(&'a Path<'a>, usize),
}

impl Path<'_> {
    #[cold]
    fn describe(&self, problem: &dyn fmt::Display) -> String {
        match self {
            Self::Root => problem.to_string(),
            _ => format!("{self}: {problem}"),
        }
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => Ok(()),
            Self::Key(Self::Root, key) => f.write_str(key),
            Self::Key(parent, key) => write!(f, "{parent}.{key}"),
            Self::Index(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}

/// Reads one value into `target`.
///
/// The visitor is `&mut Reader`, which unlike the struct fits a register. It returns `()`, and
/// leaves what the enclosing struct must know in its fields.
struct Reader<'a> {
    target: &'a mut dyn Wire,
    path: &'a Path<'a>,
    /// Whether the input was null, which an `Option` does not tell from absent.
    was_null: bool,
    /// The floats in the input that were read as integers.
    fractions: Option<Box<Fractions>>,
}

impl<'a> Reader<'a> {
    #[inline]
    fn new(target: &'a mut dyn Wire, path: &'a Path<'a>) -> Self {
        Self { target, path, was_null: false, fractions: None }
    }

    /// Stores a scalar, other than a string in a string or enum.
    /// This is not generic, so it is compiled once for all formats.
    fn scalar(&mut self, &value: &View<'_>) -> Result<(), String> {
        if matches!(value, View::Null) && self.target.set_null() {
            self.was_null = true;
            return Ok(());
        }
        let mut slot = self.target.slot();
        let stored = match (&mut slot, value) {
            (Slot::Bool(slot), View::Bool(value)) => {
                **slot = value;
                true
            }
            (Slot::Integer(slot), View::Integer(value)) => {
                **slot = value;
                true
            }
            (Slot::Any(slot), _) => {
                **slot = match value {
                    View::Bool(value) => value.into(),
                    View::Integer(value) => value.into(),
                    View::Float(value) => value.into(),
                    View::Text(value) => value.into(),
                    _ => Value::Null,
                };
                true
            }
            (Slot::Scalar(slot), _) => slot.set(value),
            _ => false,
        };
        if stored {
            return Ok(());
        }
        if let View::Float(float) = value
            && let Some(integer) = as_integer(float)
            && store_integer(&mut slot, integer)
        {
            if float.fract() != 0.0 {
                self.fractions = Some(Fractions::one(float));
            }
            return Ok(());
        }
        let found = match value {
            View::Bool(value) => value.to_string(),
            View::Integer(value) => value.to_string(),
            View::Float(value) => format!("{value:?}"),
            // Not the text itself, which may be a secret on its way to a log.
            View::Text(_) => "a string".to_owned(),
            _ => "null".to_owned(),
        };
        Err(mismatch(self.path, &slot, &found))
    }
}

/// Stores an integer, or returns `false` if the slot takes none.
fn store_integer(slot: &mut Slot<'_>, integer: i64) -> bool {
    match slot {
        Slot::Integer(slot) => {
            **slot = integer;
            true
        }
        Slot::Scalar(slot) => slot.set(View::Integer(integer)),
        _ => false,
    }
}

/// The message for input that does not fit a slot.
#[cold]
fn mismatch(path: &Path<'_>, slot: &Slot<'_>, found: &str) -> String {
    let expected = match slot {
        Slot::Bool(_) => "a boolean",
        Slot::Integer(_) => "an integer",
        Slot::String(_) | Slot::Enum(_) => "a string",
        Slot::Scalar(scalar) => scalar.expected(),
        Slot::List(_) => "a list",
        Slot::Map(_) | Slot::Struct(_) | Slot::Metadata(_) | Slot::Object(_) => "an object",
        Slot::Any(_) => "a value",
    };
    path.describe(&format_args!("expected {expected}, found {found}"))
}

impl<'de> DeserializeSeed<'de> for &mut Reader<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Reader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        self.scalar(&View::Null).map_err(E::custom)
    }

    fn visit_none<E: Error>(self) -> Result<(), E> {
        self.visit_unit()
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<(), E> {
        self.scalar(&View::Bool(value)).map_err(E::custom)
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<(), E> {
        self.scalar(&View::Integer(value)).map_err(E::custom)
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<(), E> {
        if let Ok(value) = i64::try_from(value) {
            return self.visit_i64(value);
        }
        if let Slot::Any(slot) = self.target.slot() {
            *slot = value.into();
            return Ok(());
        }
        // Beyond i64, the server holds a float too.
        self.visit_f64(value as f64)
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<(), E> {
        self.scalar(&View::Float(value)).map_err(E::custom)
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<(), E> {
        // Most values are strings, so they skip the general case.
        match self.target.slot() {
            Slot::String(slot) => *slot = value.to_owned(),
            Slot::Enum(slot) => slot.set(value),
            _ => return self.scalar(&View::Text(value)).map_err(E::custom),
        }
        Ok(())
    }

    // Inlining these two would give every scalar their large frames.
    #[inline(never)]
    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        match self.target.slot() {
            Slot::List(list) => {
                list.reset();
                let mut index = 0;
                while let Some(inner) = items.next_element_seed(NextItem {
                    list: &mut *list,
                    path: &Path::Index(self.path, index),
                })? {
                    if let Some(inner) = inner {
                        inner.add_to(&mut self.fractions, &index.to_string());
                    }
                    index += 1;
                }
            }
            Slot::Any(slot) => *slot = Value::deserialize(SeqAccessDeserializer::new(items))?,
            slot => return Err(Error::custom(mismatch(self.path, &slot, "a list"))),
        }
        Ok(())
    }

    #[inline(never)]
    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        match self.target.slot() {
            Slot::Struct(fields) => read_struct(fields, self.path, entries)?,
            Slot::Map(map) => {
                map.reset();
                while let Some(key) = entries.next_key_seed(Key)? {
                    let path = &Path::Key(self.path, &key);
                    let mut reader = Reader::new(map.entry_or_blank(&key), path);
                    entries.next_value_seed(&mut reader)?;
                    if let Some(inner) = reader.fractions {
                        inner.add_to(&mut self.fractions, &key);
                    }
                }
            }
            Slot::Metadata(slot) => {
                *slot = ObjectMeta::deserialize(MapAccessDeserializer::new(entries))
                    .map_err(|error| Error::custom(self.path.describe(&error)))?;
            }
            slot @ (Slot::Object(_) | Slot::Any(_)) => {
                match (slot, Value::deserialize(MapAccessDeserializer::new(entries))?) {
                    (Slot::Any(slot), value) => *slot = value,
                    (Slot::Object(slot), Value::Object(object)) => *slot = object,
                    // serde_json's `arbitrary_precision` feature presents a number as a map.
                    (slot, _) => return Err(Error::custom(mismatch(self.path, &slot, "a number"))),
                }
            }
            slot => return Err(Error::custom(mismatch(self.path, &slot, "an object"))),
        }
        Ok(())
    }
}

/// Sends each entry to its typed field, or else keeps it among the unknown fields.
fn read_struct<'de, A: MapAccess<'de>>(
    fields: &mut dyn Struct,
    parent: &Path<'_>,
    mut entries: A,
) -> Result<(), A::Error> {
    let layout = fields.layout();
    let mut seen = Seen::default();
    while let Some(key) = entries.next_key_seed(Key)? {
        let path = &Path::Key(parent, &key);
        seen.mark(layout.required, &key);
        // Each branch either is done with the entry, or gives JSON for the unknown fields.
        let kept = if let Some(target) = fields.field_mut(&key) {
            let mut reader = Reader::new(target, path);
            entries.next_value_seed(&mut reader)?;
            match reader.fractions {
                Some(fractions) => fractions.original(reader.target.view()),
                None if reader.was_null && layout.nullable_status && key == "status" => Value::Null,
                None => continue,
            }
        } else if let (Some([expected, _]), "apiVersion") | (Some([_, expected]), "kind") =
            (layout.type_meta, &*key)
        {
            let found = entries.next_value_seed(Key)?;
            if found != *expected {
                let problem = format_args!("expected {expected:?}, found {found:?}");
                return Err(Error::custom(path.describe(&problem)));
            }
            continue;
        } else if let Some(target) = fields.foreign_field_mut(&key) {
            match target.read(entries.next_value()?) {
                Ok(()) => continue,
                Err(error) => return Err(Error::custom(path.describe(&error))),
            }
        } else {
            entries.next_value()?
        };
        fields.unknown_fields_mut().insert(key.into_owned(), kept);
    }
    match seen.first_missing(layout.required) {
        Some(key) => Err(Error::custom(Path::Key(parent, key).describe(&"missing required field"))),
        None => Ok(()),
    }
}

/// Which of a struct's required keys have been read. Only those past the 64th cost an allocation.
#[derive(Default)]
struct Seen {
    /// A bit for each of the first 64 keys.
    first: u64,
    /// The positions of any later keys.
    rest: Vec<usize>,
}

impl Seen {
    #[inline]
    fn mark(&mut self, required: &[&str], key: &str) {
        // Keys are short, so this beats a call to `memcmp`.
        let is_key = |other: &&str| {
            other.len() == key.len() && other.bytes().zip(key.bytes()).all(|(a, b)| a == b)
        };
        match required.iter().position(is_key) {
            Some(index @ ..64) => self.first |= 1 << index,
            Some(index) => self.rest.push(index),
            None => {}
        }
    }

    #[inline]
    fn first_missing<'a>(&self, required: &[&'a str]) -> Option<&'a str> {
        let mut index = self.first.trailing_ones() as usize;
        while self.rest.contains(&index) {
            index += 1;
        }
        required.get(index).copied()
    }
}

/// Adds an item to a list only once the input is known to have one.
struct NextItem<'a> {
    list: &'a mut dyn List,
    path: &'a Path<'a>,
}

impl<'de> DeserializeSeed<'de> for NextItem<'_> {
    type Value = Option<Box<Fractions>>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        let mut reader = Reader::new(self.list.push_blank(), self.path);
        deserializer.deserialize_any(&mut reader)?;
        Ok(reader.fractions)
    }
}

/// A string that is borrowed from the input where the format allows.
struct Key;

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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Nullable;
    use crate::fixture::{Pump, Spec, read};

    #[test]
    fn an_error_names_the_path_and_never_quotes_a_string() {
        for (json, message) in [
            (
                json!({"spec": {"valves": [{"name": "a"}, {}]}}),
                "spec.valves[1].name: missing required field",
            ),
            (
                json!({"spec": {"replicas": "secret"}}),
                "spec.replicas: expected an integer, found a string",
            ),
            (json!({"spec": {"replicas": 1.5}}), "spec.replicas: expected an integer, found 1.5"),
            (
                json!({"spec": {"limits": {"a": null}}}),
                "spec.limits.a: expected an integer, found null",
            ),
            (json!({"spec": {"valves": {}}}), "spec.valves: expected a list, found an object"),
            (json!({"kind": "Tap"}), r#"kind: expected "Pump", found "Tap""#),
            (json!([]), "expected an object, found a list"),
        ] {
            assert_eq!(serde_json::from_value::<Pump>(json).unwrap_err().to_string(), message);
        }
    }

    #[test]
    fn only_a_nullable_field_tells_null_from_absent() {
        let spec: Spec = read(json!({"note": null, "replicas": null}));
        assert_eq!((spec.note, spec.replicas), (Nullable::Null, None));
        assert_eq!(read::<Spec>(json!({})).note, Nullable::Absent);
    }

    #[test]
    fn a_repeated_key_replaces_a_list_or_map() {
        let text =
            r#"{"limits": {"a": 1}, "valves": [{"name": "a"}], "limits": {"b": 2}, "valves": []}"#;
        let spec: Spec = serde_json::from_str(text).unwrap();
        assert_eq!(spec, read(json!({"limits": {"b": 2}, "valves": []})));
    }

    #[test]
    fn required_keys_are_counted_past_the_64th() {
        let keys = Vec::from_iter((0..70).map(|index| index.to_string()));
        let keys = Vec::from_iter(keys.iter().map(String::as_str));
        for missing in [Some("0"), Some("63"), Some("64"), Some("69"), None] {
            let mut seen = super::Seen::default();
            keys.iter().filter(|key| Some(**key) != missing).for_each(|key| seen.mark(&keys, key));
            assert_eq!(seen.first_missing(&keys), missing);
        }
    }
}
