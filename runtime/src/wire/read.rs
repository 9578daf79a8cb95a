//! The one visitor. It fills a value in place, so large structs are never moved while being read.

use std::{borrow::Cow, fmt};

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::fractions::Fractions;
use super::{List, ObjectMeta, Slot, Struct, Value, View, Wire, as_integer};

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

/// serde is given a reference to this, which unlike the struct fits a register.
struct Reader<'a> {
    target: &'a mut dyn Wire,
    path: &'a Path<'a>,
    // What the type cannot show is kept here, so that serde passes back only an error.
    was_null: bool,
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
                    (slot, _) => return Err(Error::custom(mismatch(self.path, &slot, "a number"))),
                }
            }
            slot => return Err(Error::custom(mismatch(self.path, &slot, "an object"))),
        }
        Ok(())
    }
}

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
    first: u64,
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
