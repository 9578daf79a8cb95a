//! Checks the JSON types of a CRD's own fields, so that the generated `crd()` cannot fail.

use serde_json::Value;

use crate::Diagnostics;
use crate::load::{Origin, Step};

/// The JSON type of a field. Keys that an object does not list can hold anything.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Any,
    Text,
    Base64,
    Flag,
    Integer,
    Int32,
    Number,
    List(&'static Form),
    Map(&'static Form),
    Object(&'static [(&'static str, Form)]),
}

use Form::{Base64, Flag, Int32, List, Map, Object, Text};

const TEXTS: Form = List(&Text);

const COLUMNS: Form = List(&Object(&[
    ("description", Text),
    ("format", Text),
    ("jsonPath", Text),
    ("JSONPath", Text),
    ("name", Text),
    ("priority", Int32),
    ("type", Text),
]));

const SELECTABLE: Form = List(&Object(&[("jsonPath", Text)]));

const SUBRESOURCES: Form = Object(&[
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

const CLIENT_CONFIG: Form = Object(&[
    ("caBundle", Base64),
    ("service", Object(&[("name", Text), ("namespace", Text), ("path", Text), ("port", Int32)])),
    ("url", Text),
]);

const VERSION: Form = Object(&[
    ("additionalPrinterColumns", COLUMNS),
    ("deprecated", Flag),
    ("deprecationWarning", Text),
    ("name", Text),
    ("schema", Object(&[])),
    ("selectableFields", SELECTABLE),
    ("served", Flag),
    ("storage", Flag),
    ("subresources", SUBRESOURCES),
]);

const NAMES: Form = Object(&[
    ("categories", TEXTS),
    ("kind", Text),
    ("listKind", Text),
    ("plural", Text),
    ("shortNames", TEXTS),
    ("singular", Text),
]);

const CONVERSION: Form = Object(&[
    ("conversionReviewVersions", TEXTS),
    ("strategy", Text),
    ("webhook", Object(&[("clientConfig", CLIENT_CONFIG), ("conversionReviewVersions", TEXTS)])),
    ("webhookClientConfig", CLIENT_CONFIG),
]);

/// A CRD in either `v1` or `v1beta1`.
pub(super) const CRD: Form = Object(&[
    ("apiVersion", Text),
    ("metadata", Object(&[("annotations", Map(&Text)), ("labels", Map(&Text)), ("name", Text)])),
    (
        "spec",
        Object(&[
            ("additionalPrinterColumns", COLUMNS),
            ("conversion", CONVERSION),
            ("group", Text),
            ("names", NAMES),
            ("preserveUnknownFields", Flag),
            ("scope", Text),
            ("selectableFields", SELECTABLE),
            ("subresources", SUBRESOURCES),
            ("validation", Object(&[])),
            ("version", Text),
            ("versions", List(&VERSION)),
        ]),
    ),
]);

/// A value of the wrong type.
pub(super) struct Fault {
    /// From the value up to where the check began.
    steps: Vec<Step>,
    message: String,
    help: &'static str,
}

impl Form {
    /// Finds the values of the wrong type, and removes null fields as the server does.
    pub fn faults(self, value: &mut Value) -> Vec<Fault> {
        let mut faults = Vec::new();
        let mut check = |form: Self, value: &mut Value, step: &dyn Fn() -> Step| {
            for mut fault in form.faults(value) {
                fault.steps.push(step());
                faults.push(fault);
            }
        };
        match (self, value) {
            (List(form), Value::Array(items)) => {
                for (index, item) in items.iter_mut().enumerate() {
                    check(*form, item, &|| Step::Index(index));
                }
            }
            (Map(form), Value::Object(entries)) => {
                entries.retain(|_, value| !value.is_null());
                for (key, value) in entries {
                    check(*form, value, &|| Step::Key(key.clone()));
                }
            }
            (Object(forms), Value::Object(entries)) => {
                for (key, form) in forms {
                    match entries.get_mut(*key) {
                        Some(Value::Null) => entries.retain(|other, _| other != key),
                        Some(value) => check(*form, value, &|| Step::Key((*key).to_owned())),
                        None => {}
                    }
                }
            }
            (form, value) => faults.extend(form.mismatch(value)),
        }
        faults
    }

    fn mismatch(self, value: &Value) -> Option<Fault> {
        let (fits, expected) = match self {
            Self::Any => return None,
            Text => (value.is_string(), "a string"),
            Base64 => (value.as_str().is_some_and(is_base64), "base64"),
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
        (!fits).then(|| Fault {
            steps: Vec::new(),
            message: format!("expected {expected}, found {}", describe(value)),
            help: match (self, value) {
                (Text, Value::Bool(_) | Value::Number(_)) => "put it in quotes: YAML reads bare numbers, and words such as `yes` and `off`, as other types",
                _ => "correct the value; the API server refuses it too",
            },
        })
    }
}

fn is_base64(text: &str) -> bool {
    let digits = text.strip_suffix("==").or(text.strip_suffix('=')).unwrap_or(text);
    text.len().is_multiple_of(4)
        && digits.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte))
}

pub(super) fn report(faults: Vec<Fault>, origin: &Origin, diagnostics: &mut Diagnostics) {
    for fault in faults {
        let origin = origin.join(fault.steps.into_iter().rev());
        diagnostics.push(origin.error(fault.message).help(fault.help));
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
