//! Checks the JSON types of a CRD's own fields, so that the generated `crd()` cannot fail.

use crdsmith_engine::Location;
use crdsmith_engine::schema::Format;
use serde_json::Value;

use crate::Diagnostics;
use crate::load::Origin;

/// The Go type that the server decodes a field of a CRD into. Keys that an object does not list can hold anything.
#[derive(Clone, Copy)]
pub(super) enum GoType {
    Any,
    Text,
    Base64,
    Flag,
    Integer,
    Int32,
    Number,
    List(&'static GoType),
    Map(&'static GoType),
    Object(&'static [(&'static str, GoType)]),
    /// A field that only v1beta1 has.
    Legacy(&'static GoType),
}

/// A key that the server's type has no field for.
#[derive(Clone)]
pub struct UnknownField {
    pub key: String,
    /// The keys that it could have been.
    pub known: Vec<&'static str>,
    pub origin: Origin,
}

use GoType::{Base64, Flag, Int32, Legacy, List, Map, Object, Text};

const TEXTS: GoType = List(&Text);

const COLUMNS: GoType = List(&Object(&[
    ("description", Text),
    ("format", Text),
    ("jsonPath", Text),
    ("JSONPath", Legacy(&Text)),
    ("name", Text),
    ("priority", Int32),
    ("type", Text),
]));

const SELECTABLE: GoType = List(&Object(&[("jsonPath", Text)]));

const SUBRESOURCES: GoType = Object(&[
    (
        "scale",
        Object(&[
            ("labelSelectorPath", Text),
            ("specReplicasPath", Text),
            ("statusReplicasPath", Text),
        ]),
    ),
    ("status", Object(&[])),
]);

const CLIENT_CONFIG: GoType = Object(&[
    ("caBundle", Base64),
    ("service", Object(&[("name", Text), ("namespace", Text), ("path", Text), ("port", Int32)])),
    ("url", Text),
]);

const SCHEMA: GoType = Object(&[("openAPIV3Schema", GoType::Any)]);

const VERSION: GoType = Object(&[
    ("additionalPrinterColumns", COLUMNS),
    ("deprecated", Flag),
    ("deprecationWarning", Text),
    ("name", Text),
    ("schema", SCHEMA),
    ("selectableFields", SELECTABLE),
    ("served", Flag),
    ("storage", Flag),
    ("subresources", SUBRESOURCES),
]);

const NAMES: GoType = Object(&[
    ("categories", TEXTS),
    ("kind", Text),
    ("listKind", Text),
    ("plural", Text),
    ("shortNames", TEXTS),
    ("singular", Text),
]);

const CONVERSION: GoType = Object(&[
    ("conversionReviewVersions", Legacy(&TEXTS)),
    ("strategy", Text),
    ("webhook", Object(&[("clientConfig", CLIENT_CONFIG), ("conversionReviewVersions", TEXTS)])),
    ("webhookClientConfig", Legacy(&CLIENT_CONFIG)),
]);

/// A CRD in either `v1` or `v1beta1`.
pub(super) const CRD: GoType = Object(&[
    ("apiVersion", Text),
    ("metadata", Object(&[("annotations", Map(&Text)), ("labels", Map(&Text)), ("name", Text)])),
    ("spec", SPEC),
]);

pub(super) const SPEC: GoType = Object(&[
    ("additionalPrinterColumns", Legacy(&COLUMNS)),
    ("conversion", CONVERSION),
    ("group", Text),
    ("names", NAMES),
    ("preserveUnknownFields", Flag),
    ("scope", Text),
    ("selectableFields", Legacy(&SELECTABLE)),
    ("subresources", Legacy(&SUBRESOURCES)),
    ("validation", Legacy(&SCHEMA)),
    ("version", Legacy(&Text)),
    ("versions", List(&VERSION)),
]);

impl GoType {
    /// Reports the values of the wrong type, and removes null fields as the server's decoder does.
    /// The value lies `at` below `origin`. Returns whether all was well.
    pub fn check(
        self,
        value: &mut Value,
        origin: &Origin,
        at: &Location<'_>,
        diagnostics: &mut Diagnostics,
    ) -> bool {
        let mut is_sound = true;
        match (self, value) {
            (Legacy(form), value) => return form.check(value, origin, at, diagnostics),
            (List(form), Value::Array(items)) => {
                for (index, item) in items.iter_mut().enumerate() {
                    is_sound &= form.check(item, origin, &Location::Index(at, index), diagnostics);
                }
            }
            (Map(form), Value::Object(entries)) => {
                entries.retain(|_, value| !value.is_null());
                for (key, value) in entries {
                    is_sound &= form.check(value, origin, &Location::Key(at, key), diagnostics);
                }
            }
            (Object(forms), Value::Object(entries)) => {
                for (key, form) in forms {
                    let at = &Location::Property(at, key);
                    match entries.get_mut(*key) {
                        Some(Value::Null) => entries.retain(|other, _| other != key),
                        Some(value) => is_sound &= form.check(value, origin, at, diagnostics),
                        None => {}
                    }
                }
            }
            (form, value) => {
                if let Some((message, help)) = form.mismatch(value) {
                    diagnostics.push(origin.at(at).error(message).help(help));
                    is_sound = false;
                }
            }
        }
        is_sound
    }

    /// The keys within a value that v1 does not have. The value lies `at` below `origin`.
    pub fn unknown_fields(
        self,
        value: &Value,
        origin: &Origin,
        at: &Location<'_>,
    ) -> Vec<UnknownField> {
        let mut unknown = Vec::new();
        match (self, value) {
            (List(form), Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    unknown.extend(form.unknown_fields(item, origin, &Location::Index(at, index)));
                }
            }
            (Object(forms), Value::Object(entries)) => {
                let current = || forms.iter().filter(|(_, form)| !matches!(form, Legacy(_)));
                for (key, value) in entries {
                    let at = &Location::Property(at, key);
                    match current().find(|(known, _)| known == key) {
                        Some((_, form)) => unknown.extend(form.unknown_fields(value, origin, at)),
                        None => unknown.push(UnknownField {
                            key: key.clone(),
                            known: current().map(|(known, _)| *known).collect(),
                            origin: origin.at(at),
                        }),
                    }
                }
            }
            _ => {}
        }
        unknown
    }

    /// What is wrong with a value, and what to do about it.
    fn mismatch(self, value: &Value) -> Option<(String, &'static str)> {
        let (fits, expected) = match self {
            Self::Any | Legacy(_) => return None,
            Text => (value.is_string(), "a string"),
            Base64 => (
                value.as_str().is_some_and(|text| text.is_empty() || Format::Byte.accepts(text)),
                "base64",
            ),
            Flag => (value.is_boolean(), "`true` or `false`"),
            Self::Integer => (value.is_i64(), "an integer"),
            Int32 => (
                value.as_i64().is_some_and(|value| i32::try_from(value).is_ok()),
                "a 32-bit integer",
            ),
            Self::Number => (value.is_number(), "a number"),
            List(_) => (false, "a list"),
            Map(_) | Object(_) => (false, "a map"),
        };
        let help = match (self, value) {
            (Text, Value::Bool(_) | Value::Number(_)) => {
                "put it in quotes: YAML reads bare numbers, and words such as `yes` and `off`, as other types"
            }
            _ => "correct the value; the API server refuses it too",
        };
        (!fits).then(|| (format!("expected {expected}, found {}", describe(value)), help))
    }
}

pub(super) fn describe(value: &Value) -> String {
    match value {
        Value::Array(_) => "a list".to_owned(),
        Value::Object(_) => "a map".to_owned(),
        Value::String(text) if text.len() > 40 => "a string".to_owned(),
        scalar => format!("`{scalar}`"),
    }
}

/// A string that is not empty. The server does not tell an empty one from a missing one.
pub(super) fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

pub(super) fn texts(value: &Value) -> impl Iterator<Item = String> {
    value.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned)
}
