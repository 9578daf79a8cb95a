//! The one serialiser, which writes any generated type to any format.
//!
//! A struct cannot call serde itself: `Serializer` is generic, so every struct would be compiled
//! again for every format. Instead it passes its fields to a [`Writer`], which hides the format
//! behind `dyn` [`Sink`].
//!
//! Take a valve with `name: "in"`, `port: None` and the unknown field `size`:
//!
//! 1. [`serialize`] takes the valve's [`View`], which is a struct. It opens a serde map and wraps
//!    that in [`SerdeEntries`], the sink that does the writing.
//! 2. The generated [`Struct::write`] passes on the views of `name` and `port`.
//!    The first view is text, and becomes an entry. The second is absent, and is left out.
//! 3. The unknown fields follow, which gives `{"name": "in", "size": 2}`.
//!
//! A struct that has unknown fields, or has [kept](super::kept) a misfit, is written through
//! [`Merged`], which picks one value for each key.
//!
//! Other sinks write nothing, and use the same walk to search a value.

use std::fmt::Display;

use serde::ser::{Error, Serialize, SerializeMap, SerializeSeq, Serializer};

use super::kept::restore;
use super::metadata::MANAGED_FIELDS;
use super::packed::WithPacked;
use super::{Entries, Struct, View, Wire};
use crate::{UnknownFields, Value};

/// Serialises a generated type.
pub fn serialize<S: Serializer>(value: &dyn Wire, serializer: S) -> Result<S::Ok, S::Error> {
    value.view().serialize(serializer)
}

/// A generated type as JSON.
///
/// Fails on a number that is not finite, and where a type that the user chose fails.
pub fn to_value(value: &dyn Wire) -> serde_json::Result<Value> {
    serde_json::to_value(value.view())
}

/// As [`to_value`] for a root type, but without `managedFields`, which are often half of it.
pub(crate) fn to_value_unmanaged(root: &dyn Wire) -> serde_json::Result<Value> {
    struct Unmanaged<'a>(&'a dyn Entries);

    impl Entries for Unmanaged<'_> {
        fn write(&self, out: &mut Writer<'_>) {
            self.0.write(&mut Writer::new(&mut Edited(out.sink, |sink, key, value| {
                if key != MANAGED_FIELDS {
                    sink.entry(key, value);
                }
            })));
        }
    }

    /// Passes each entry on by way of a function.
    struct Edited<'a>(&'a mut dyn Sink, fn(&mut dyn Sink, &str, &View<'_>));

    impl Sink for Edited<'_> {
        fn entry(&mut self, key: &str, value: &View<'_>) {
            self.1(self.0, key, value);
        }

        fn fail(&mut self, message: &dyn Display) {
            self.0.fail(message);
        }
    }

    let without_entries = |sink: &mut dyn Sink, key: &str, value: &View<'_>| match (key, *value) {
        ("metadata", View::Metadata(all)) => sink.entry(key, &View::Map(&Unmanaged(all))),
        ("metadata", View::Map(all)) => sink.entry(key, &View::Map(&Unmanaged(all))),
        _ => sink.entry(key, value),
    };
    let View::Struct(fields) = root.view() else { return to_value(root) };
    let mut entries = SerdeEntries::new(serde_json::value::Serializer.serialize_map(None)?);
    write_struct(fields, &mut Edited(&mut entries, without_entries));
    entries.end()
}

/// The JSON of a view, unless it is absent or has none.
pub(super) fn json_of(view: &View<'_>) -> Option<Value> {
    if matches!(view, View::Absent) { None } else { serde_json::to_value(view).ok() }
}

/// The JSON of one typed field of a struct, whatever the struct has kept for it.
pub(crate) fn field_json(fields: &dyn Struct, key: &str) -> Option<Value> {
    struct Pick<'a>(&'a str, Option<Value>);

    impl Sink for Pick<'_> {
        fn entry(&mut self, key: &str, value: &View<'_>) {
            if key == self.0 {
                self.1 = json_of(value);
            }
        }

        fn fail(&mut self, _: &dyn Display) {}
    }

    let mut pick = Pick(key, None);
    fields.write(&mut Writer::new(&mut pick));
    pick.1
}

/// Takes the entries of one JSON object.
pub struct Writer<'a> {
    pub(super) sink: &'a mut dyn Sink,
    /// Few sinks need to hear of absent fields.
    skips_absent: bool,
}

impl<'a> Writer<'a> {
    #[inline]
    pub(super) fn new(sink: &'a mut dyn Sink) -> Self {
        Self { sink, skips_absent: true }
    }

    pub(super) fn with_absent(sink: &'a mut dyn Sink) -> Self {
        Self { sink, skips_absent: false }
    }

    #[inline]
    pub(super) fn entry(&mut self, key: &str, value: &View<'_>) {
        if !(matches!(value, View::Absent) && self.skips_absent) {
            self.sink.entry(key, value);
        }
    }
}

/// Receives the entries of one object. It is a `SerializeMap` without generics or results.
// Views come by reference: copying one just after it was built stalls the processor.
pub(super) trait Sink {
    /// Takes one entry.
    fn entry(&mut self, key: &str, value: &View<'_>);

    /// Hears that a field could not be turned into a view.
    fn fail(&mut self, message: &dyn Display);
}

/// Writes entries to a serde map. It keeps the first error, and ignores what comes after.
struct SerdeEntries<M: SerializeMap> {
    map: M,
    error: Option<M::Error>,
}

impl<M: SerializeMap> SerdeEntries<M> {
    fn new(map: M) -> Self {
        Self { map, error: None }
    }

    fn end(self) -> Result<M::Ok, M::Error> {
        match self.error {
            Some(error) => Err(error),
            None => self.map.end(),
        }
    }
}

impl<M: SerializeMap> Sink for SerdeEntries<M> {
    fn entry(&mut self, key: &str, value: &View<'_>) {
        if self.error.is_none()
            && let Err(error) = self.map.serialize_entry(key, value)
        {
            self.error = Some(error);
        }
    }

    fn fail(&mut self, message: &dyn Display) {
        if self.error.is_none() {
            self.error = Some(M::Error::custom(message));
        }
    }
}

impl Serialize for View<'_> {
    /// Most values are strings, which are spared the large frame of the general case.
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Text(value) => serializer.serialize_str(value),
            _ => self.serialize_any(serializer),
        }
    }
}

impl View<'_> {
    #[inline(never)]
    fn serialize_any<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Absent | Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => serializer.serialize_bool(value),
            Self::Integer(value) => serializer.serialize_i64(value),
            Self::Float(value) if value.is_finite() => serializer.serialize_f64(value),
            // serde_json would write null, which the server takes as "remove this field".
            Self::Float(_) => Err(S::Error::custom("JSON has no NaN or infinity")),
            Self::Text(value) => serializer.serialize_str(value),
            // In whole seconds, as k8s-openapi and the server write it.
            Self::Time(time) => serializer.collect_str(&format_args!("{:.0}", time.0)),
            Self::Metadata(value) => View::Map(value).serialize_any(serializer),
            Self::Packed(value) => value.serialize(serializer),
            Self::Object(value) => value.serialize(serializer),
            Self::Any(value) => value.serialize(serializer),
            Self::List(list) => {
                let count = list.count();
                let mut items = serializer.serialize_seq(Some(count))?;
                for index in 0..count {
                    items.serialize_element(&list.item(index))?;
                }
                items.end()
            }
            Self::Map(map) => {
                let mut entries = SerdeEntries::new(serializer.serialize_map(None)?);
                map.write(&mut Writer::new(&mut entries));
                entries.end()
            }
            Self::Struct(fields) => {
                let mut entries = SerdeEntries::new(serializer.serialize_map(None)?);
                write_struct(fields, &mut entries);
                entries.end()
            }
        }
    }
}

/// Passes every entry of a struct to `sink`: the typed fields, and then the unknown ones.
#[inline]
pub(super) fn write_struct(fields: &dyn Struct, sink: &mut dyn Sink) {
    let unknown = fields.unknown_fields();
    if unknown.is_unused() {
        write_typed(fields, &mut Writer::new(sink));
    } else {
        write_merged(fields, unknown, sink);
    }
}

fn write_merged(fields: &dyn Struct, unknown: &UnknownFields, sink: &mut dyn Sink) {
    let mut merged = Merged { sink, unknown, shadowed: Vec::new() };
    write_typed(fields, &mut Writer::with_absent(&mut merged));
    for (key, value) in unknown {
        if !merged.shadowed.contains(&key) {
            merged.sink.entry(key, &View::Any(value));
        }
    }
}

/// The typed fields, after the `apiVersion` and `kind` that a root type implies.
#[inline]
fn write_typed(fields: &dyn Struct, out: &mut Writer<'_>) {
    if let Some(table) = fields.layout().table {
        out.sink.entry("apiVersion", &View::Text(table.api_version));
        out.sink.entry("kind", &View::Text(table.kind));
    }
    fields.write(out);
}

/// Puts back packed `managedFields` and what did not fit a typed field. It also keeps a key from being written twice where a
/// program has also made it an unknown field. That one counts only if the typed one is absent.
struct Merged<'a> {
    sink: &'a mut dyn Sink,
    unknown: &'a UnknownFields,
    /// The unknown keys that a typed field has dealt with.
    shadowed: Vec<&'a String>,
}

impl Sink for Merged<'_> {
    fn entry(&mut self, key: &str, typed: &View<'_>) {
        let (restored, with_packed);
        let mut typed = *typed;
        if let ("metadata", View::Metadata(metadata)) = (key, typed)
            && let Some(packed) = self.unknown.packed_for(metadata)
        {
            with_packed = WithPacked(metadata, packed);
            typed = View::Map(&with_packed);
        }
        let mut value = typed;
        if let Some(kept) = self.unknown.kept().get(key) {
            let json = json_of(&typed);
            // A value that has no JSON goes on as it is, for the serialiser to refuse.
            if json.is_some() || matches!(typed, View::Absent) {
                restored = restore(json, kept);
                value = restored.as_ref().map_or(View::Absent, View::Any);
            }
        }
        if !matches!(value, View::Absent) {
            self.shadowed.extend(self.unknown.get_key_value(key).map(|(key, _)| key));
            self.sink.entry(key, &value);
        }
    }

    fn fail(&mut self, message: &dyn Display) {
        self.sink.fail(message);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{json, to_string, to_value};

    use crate::fixture::{Pump, Spec, read};

    #[test]
    fn what_was_read_is_written_back() {
        let json = json!({
            "apiVersion": "example.com/v1",
            "kind": "Pump",
            "metadata": {"name": "north"},
            "spec": {"flow": 4.0, "note": null, "valves": [{"name": "in", "port": "http", "size": 2}]},
            "newer": [null, {"a": u64::MAX}],
        });
        assert_eq!(to_value(read::<Pump>(json.clone())).unwrap(), json);
    }

    #[test]
    fn a_near_integer_is_kept_until_its_field_changes() {
        let json = json!({"limits": {"a/b": 3.0000000000000004, "c": 1}});
        let mut spec: Spec = read(json.clone());
        assert_eq!(spec.limits.as_ref().unwrap()["a/b"], 3);
        assert_eq!(to_value(&spec).unwrap(), json);

        spec.limits.as_mut().unwrap().remove("c");
        assert_eq!(to_value(&spec).unwrap(), json!({"limits": {"a/b": 3.0000000000000004}}));
        spec.limits.as_mut().unwrap().insert("a/b".into(), 4);
        assert_eq!(to_string(&spec).unwrap(), r#"{"limits":{"a/b":4}}"#);
        spec.limits = None;
        assert_eq!(to_string(&spec).unwrap(), "{}");
    }

    #[test]
    fn a_typed_field_that_is_set_hides_an_unknown_one_of_its_name() {
        let mut spec: Spec = read(json!({}));
        spec.unknown_fields.insert("replicas".into(), "many".into());
        assert_eq!(to_string(&spec).unwrap(), r#"{"replicas":"many"}"#);
        spec.replicas = Some(2);
        assert_eq!(to_string(&spec).unwrap(), r#"{"replicas":2}"#);
    }

    #[test]
    fn a_number_that_json_lacks_is_an_error() {
        let spec = Spec { flow: Some(f64::NAN.into()), ..read(json!({})) };
        assert_eq!(to_string(&spec).unwrap_err().to_string(), "JSON has no NaN or infinity");
    }
}
