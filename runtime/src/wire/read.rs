//! The one visitor, which reads any generated type from any self-describing format.
//!
//! A derived `Deserialize` builds a value from its parts. This starts from a placeholder and
//! overwrites it in place, so it needs no code for each type and never moves a large struct.
//!
//! Take `{"valves": [{"name": "in", "size": 2}]}`, where the schema does not name `size`:
//!
//! 1. [`read`] makes a blank spec, and a [`Reader`] that points at it.
//! 2. The input has an object, and the spec's [`Slot`] is a struct. [`read_struct`] asks that for
//!    the field `valves`, and points a new reader there.
//! 3. The input has a list. Asking the `Option<Vec<_>>` for its slot turns it into `Some`. For
//!    each item [`NextItem`] pushes a blank valve, and points a reader at that.
//! 4. `name` is a string, and so is its slot. No field has the key `size`, so its value goes into
//!    the valve's unknown fields.
//! 5. At the end of the valve, [`Seen`] confirms that every required key came. Otherwise a
//!    placeholder would pass for a value.
//!
//! Where the input and the slot disagree, reading goes on, and the value becomes [`Unread`].
//! Whether that is an error depends on who wrote the input, which [`manifest`](super::manifest)
//! decides at the end.

use std::{borrow::Cow, fmt};

use crdsmith_engine::go::as_integer;
use crdsmith_engine::json::{AnyValue, stands_for_number};
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::keys::{Key, Seen};
use super::metadata::{MANAGED_FIELDS, read_standard};
use super::packed::{AsText, Packed};
use super::unread::{self, ReadOutcome, Unread};
use super::write::field_json;
use super::{Empty, List, Map, Slot, Struct, Target, View, Wire};
use crate::misfit::MisfitCause;
use crate::{ObjectMeta, Value};

/// Reads a value, and keeps in it whatever does not fit a field.
pub(super) fn read<'de, T: Wire, D: Deserializer<'de>>(
    input: D,
) -> Result<(T, ReadOutcome), D::Error> {
    let mut value = T::blank();
    let mut reader = Reader::new(&mut value);
    input.deserialize_any(&mut reader)?;
    let outcome = reader.outcome;
    Ok((value, outcome))
}

/// Reads JSON that comes from a typed value or from the server, and so may have misfits.
///
/// # Errors
///
/// If the JSON as a whole is not of the type.
pub(crate) fn from_json<T: Wire>(json: &Value) -> serde_json::Result<T> {
    match read(json)? {
        (_, Some(unread)) if unread.is_refused => super::deserialize(json),
        (value, _) => Ok(value),
    }
}

/// A value with nothing in it, whose placeholders are not written.
pub(crate) fn empty<T: Wire>() -> T {
    from_json(&crate::Object::new().into()).unwrap_or_else(|_| T::blank())
}

/// Reads one value into `target`.
///
/// The visitor is `&mut Reader`, which unlike the struct fits a register. It returns `()`, and
/// leaves what the enclosing value must know in its fields.
pub(super) struct Reader<'a> {
    target: &'a mut dyn Wire,
    /// Whether the input was null, which an `Option` does not tell from absent.
    pub was_null: bool,
    pub outcome: ReadOutcome,
    /// Where `managedFields` go, if the target is the metadata of a root type that packs them.
    packed: Option<&'a mut Option<Packed>>,
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(target: &'a mut dyn Wire) -> Self {
        Self { target, was_null: false, outcome: None, packed: None }
    }

    /// Stores a scalar, other than a string in a string or enum.
    /// This is not generic, so it is compiled once for all formats.
    fn scalar(&mut self, &value: &View<'_>) {
        if matches!(value, View::Null) && self.target.set_empty(Empty::Null) {
            self.was_null = true;
        } else if !store(self.target.slot(), value) {
            self.inexact(scalar_json(value));
        }
    }

    /// Takes a number that is no `i64`, as it was written.
    #[cold]
    fn number(&mut self, number: serde_json::Number) {
        if let Slot::Any(slot) = self.target.slot() {
            *slot = number.into();
            return;
        }
        // Beyond i64, the server holds a float too.
        let view = number.as_i64().map(View::Integer).or(number.as_f64().map(View::Float));
        if !view.is_some_and(|view| store(self.target.slot(), view)) {
            self.inexact(number.into());
        } else if !number.is_f64() && !number.is_i64() {
            self.outcome = Unread::inexact(number.into(), self.target.view(), None);
        }
    }

    /// Takes a value that the target does not hold as it is.
    #[cold]
    fn inexact(&mut self, original: Value) {
        if let Some(float) = original.as_f64().filter(|_| original.is_f64())
            && let Some(integer) = as_integer(float)
            && store(self.target.slot(), View::Integer(integer))
        {
            let problem = (float.fract() != 0.0).then_some(MisfitCause::NearInteger);
            self.outcome = Unread::inexact(original, self.target.view(), problem);
            return;
        }
        self.outcome = Unread::refused(original, expected(&self.target.slot()));
        self.target.set_empty(Empty::Absent);
    }

    /// Takes a list or an object that the target has no typed place for.
    fn untyped(&mut self, value: Value) {
        match (self.target.slot(), value) {
            (Slot::Any(slot), value) => *slot = value,
            (Slot::Object(slot), Value::Object(object)) => *slot = object,
            (_, Value::Number(number)) => self.number(number),
            (_, value) => self.inexact(value),
        }
    }
}

/// Stores a scalar, or returns `false` if the slot takes none of its sort.
#[inline]
fn store(slot: Slot<'_>, value: View<'_>) -> bool {
    match (slot, value) {
        (Slot::Bool(slot), View::Bool(value)) => *slot = value,
        (Slot::Integer(slot), View::Integer(value)) => *slot = value,
        (Slot::Any(slot), _) => *slot = scalar_json(value),
        (Slot::Scalar(slot), _) => return slot.set(value),
        _ => return false,
    }
    true
}

fn scalar_json(value: View<'_>) -> Value {
    match value {
        View::Bool(value) => value.into(),
        View::Integer(value) => value.into(),
        View::Float(value) => value.into(),
        View::Text(value) => value.into(),
        _ => Value::Null,
    }
}

fn expected(slot: &Slot<'_>) -> &'static str {
    match slot {
        Slot::Bool(_) => "a boolean",
        Slot::Integer(_) => "an integer",
        Slot::String(_) | Slot::Enum(_) => "a string",
        Slot::Scalar(scalar) => scalar.expected(),
        Slot::List(_) => "a list",
        Slot::Map(_) | Slot::Struct(_) | Slot::Object(_) => "an object",
        Slot::Metadata(_) | Slot::Standard(_) => "an object",
        Slot::Any(_) => "a value",
    }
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
        self.scalar(&View::Null);
        Ok(())
    }

    fn visit_none<E: Error>(self) -> Result<(), E> {
        self.visit_unit()
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<(), E> {
        self.scalar(&View::Bool(value));
        Ok(())
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<(), E> {
        self.scalar(&View::Integer(value));
        Ok(())
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<(), E> {
        match i64::try_from(value) {
            Ok(value) => self.scalar(&View::Integer(value)),
            Err(_) => self.number(value.into()),
        }
        Ok(())
    }

    // serde_json gives these two only under `arbitrary_precision`.
    fn visit_i128<E: Error>(self, value: i128) -> Result<(), E> {
        self.number(value.to_string().parse().map_err(E::custom)?);
        Ok(())
    }

    fn visit_u128<E: Error>(self, value: u128) -> Result<(), E> {
        self.number(value.to_string().parse().map_err(E::custom)?);
        Ok(())
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<(), E> {
        self.scalar(&View::Float(value));
        Ok(())
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<(), E> {
        // Most values are strings, so they skip the general case.
        match self.target.slot() {
            Slot::String(slot) => *slot = value.to_owned(),
            Slot::Enum(slot) => slot.set(value),
            _ => self.scalar(&View::Text(value)),
        }
        Ok(())
    }

    // Inlining these two would give every scalar their large frames.
    #[inline(never)]
    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<(), A::Error> {
        match self.target.slot() {
            Slot::List(list) => self.outcome = read_list(list, items)?,
            _ => self.untyped(AnyValue.visit_seq(items)?),
        }
        Ok(())
    }

    #[inline(never)]
    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let slot = self.target.slot();
        if !matches!(slot, Slot::Struct(_) | Slot::Map(_) | Slot::Metadata(_) | Slot::Standard(_)) {
            self.untyped(AnyValue.visit_map(entries)?);
            return Ok(());
        }
        let first = entries.next_key_seed(Key)?;
        match slot {
            _ if first.as_deref().is_some_and(stands_for_number) => {
                self.number(entries.next_value_seed(Key)?.parse().map_err(Error::custom)?);
            }
            Slot::Struct(fields) => self.outcome = read_struct(fields, first, entries)?,
            Slot::Map(map) => self.outcome = read_map(map, first, entries)?,
            Slot::Metadata(metadata) => {
                self.outcome = read_metadata(metadata, self.packed.take(), first, entries)?;
            }
            Slot::Standard(fields) => {
                self.outcome = read_standard(fields, first, entries, |_, _| Ok(false))?;
            }
            _ => {}
        }
        Ok(())
    }
}

fn read_metadata<'de, A: MapAccess<'de>>(
    metadata: &mut ObjectMeta,
    packed: Option<&mut Option<Packed>>,
    first: Option<Cow<'de, str>>,
    entries: A,
) -> Result<ReadOutcome, A::Error> {
    // A key may come twice, and then the later value counts.
    *metadata = ObjectMeta::default();
    let mut text = None;
    let outcome = read_standard(metadata, first, entries, |key, entries| {
        let is_packed = packed.is_some() && key == MANAGED_FIELDS;
        if is_packed {
            text = Some(entries.next_value_seed(AsText)?);
        }
        Ok(is_packed)
    })?;
    if let Some(packed) = packed {
        *packed = text.map(|text| text.owned_by(metadata));
    }
    Ok(outcome)
}

fn read_list<'de, A: SeqAccess<'de>>(
    list: &mut dyn List,
    mut items: A,
) -> Result<ReadOutcome, A::Error> {
    // A key may come twice, and then the later value counts.
    list.keep(0);
    let (mut index, mut unread) = (0, Vec::new());
    while let Some(outcome) = items.next_element_seed(NextItem(&mut *list))? {
        if let Some(item) = outcome {
            list.keep(list.count() - usize::from(item.is_refused));
            unread.push((index, *item));
        }
        index += 1;
    }
    if index > 1 {
        list.finish();
    }
    Ok(if unread.is_empty() { None } else { unread::of_list(list, unread) })
}

/// Adds an item to a list only once the input is known to have one.
struct NextItem<'a>(&'a mut dyn List);

impl<'de> DeserializeSeed<'de> for NextItem<'_> {
    type Value = ReadOutcome;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<ReadOutcome, D::Error> {
        let mut reader = Reader::new(self.0.push_blank());
        deserializer.deserialize_any(&mut reader)?;
        Ok(reader.outcome)
    }
}

/// `next` is the first key, which has been read already.
fn read_map<'de, A: MapAccess<'de>>(
    map: &mut dyn Map,
    mut next: Option<Cow<'de, str>>,
    mut entries: A,
) -> Result<ReadOutcome, A::Error> {
    map.remove(None);
    let (mut outcome, mut has_entries) = (None, false);
    while let Some(key) = next {
        let mut reader = Reader::new(map.entry_or_blank(&key));
        entries.next_value_seed(&mut reader)?;
        has_entries |= !reader.outcome.as_ref().is_some_and(|inner| inner.is_refused);
        if let Some(inner) = reader.outcome {
            unread::settle_entry(map, &key, *inner, &mut outcome);
        }
        next = entries.next_key_seed(Key)?;
    }
    if let (Some(unread), true) = (&mut outcome, has_entries) {
        unread.note_siblings();
    }
    Ok(outcome)
}

/// Sends each entry to its typed field, or else keeps it among the unknown fields.
fn read_struct<'de, A: MapAccess<'de>>(
    fields: &mut dyn Struct,
    mut next: Option<Cow<'de, str>>,
    mut entries: A,
) -> Result<ReadOutcome, A::Error> {
    let layout = fields.layout();
    let (mut seen, mut has_leftovers, mut packed) = (Seen::default(), false, None);
    while let Some(key) = next {
        seen.mark(layout.required, &key);
        let (outcome, was_null) = match (fields.field_mut(&key), layout.table, &*key) {
            (Some(Target::Own(target)), ..) => {
                let packed = (layout.packs && key == "metadata").then_some(&mut packed);
                let mut reader = Reader { packed, ..Reader::new(target) };
                entries.next_value_seed(&mut reader)?;
                (reader.outcome, reader.was_null)
            }
            (Some(Target::Foreign(target)), ..) => {
                let value = entries.next_value_seed(AnyValue)?;
                match target.read(&value) {
                    Ok(()) => (None, value.is_null()),
                    Err(_) => (Unread::refused(value, "what its replaced type can read"), false),
                }
            }
            (None, Some(table), "apiVersion" | "kind") => {
                let expected = if key == "kind" { table.kind } else { table.api_version };
                let found = entries.next_value_seed(Key)?;
                if found != expected {
                    return Err(Error::custom(format_args!(
                        "{key}: expected {expected:?}, found {found:?}"
                    )));
                }
                (None, false)
            }
            (None, ..) => {
                let value = entries.next_value_seed(AnyValue)?;
                fields.unknown_fields_mut().insert(key.to_string(), value);
                (None, false)
            }
        };
        if let Some(unread) = outcome {
            unread.of_field(&key, fields);
            has_leftovers = true;
        } else if was_null && field_json(fields, &key).is_none() {
            unread::mark_null(fields, &key);
            has_leftovers = true;
        }
        next = entries.next_key_seed(Key)?;
    }
    if packed.is_some() {
        fields.unknown_fields_mut().set_packed(packed);
    }
    if !seen.has_all(layout.required) {
        seen.missing(layout.required).for_each(|key| unread::mark_missing(fields, key));
        has_leftovers = true;
    }
    Ok(has_leftovers.then(Box::default))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Nullable;
    use crate::fixture::{Spec, read};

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
}
