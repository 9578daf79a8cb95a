//! The metadata of an object, or of a resource embedded in one.
//!
//! The server decodes metadata into Go's `ObjectMeta`, whatever the CRD says. [`SCHEMA`] stands for
//! that struct, and [`Checker`] mirrors `k8s.io/apimachinery/pkg/api/validation`.

use std::collections::BTreeSet;

use serde_json::Value;

use super::names::{self, Report};
use super::walk::{Site, Validator};
use super::{Cause, Reason, Subject};
use crate::go::{self, rfc3339};
use crate::schema::{Additional, Literal, Schema, Type};
use crate::{Location, Release};

const ANNOTATION_BYTES: usize = 256 << 10;

/// The server adds five random characters to at most this much of `generateName`.
const GENERATED_PREFIX_BYTES: usize = 58;

static TEXT: Schema = Schema { ty: Type::String, ..Schema::ANY };
static TEXT_OR_BLANK: Schema = Schema { default: Some(&Literal::Text("")), ..TEXT };
static TEXT_MAP: Schema =
    Schema { ty: Type::Object, additional: Additional::Schema(&TEXT_OR_BLANK), ..Schema::ANY };
static INTEGER: Schema = Schema { ty: Type::Integer, ..Schema::ANY };
static FLAG: Schema = Schema { ty: Type::Boolean, ..Schema::ANY };
static OWNER: Schema = Schema {
    ty: Type::Object,
    default: Some(&Literal::Object(&[])),
    properties: &[
        ("apiVersion", &TEXT_OR_BLANK),
        ("blockOwnerDeletion", &FLAG),
        ("controller", &FLAG),
        ("kind", &TEXT_OR_BLANK),
        ("name", &TEXT_OR_BLANK),
        ("uid", &TEXT_OR_BLANK),
    ],
    ..Schema::ANY
};
static MANAGER: Schema = Schema {
    ty: Type::Object,
    default: Some(&Literal::Object(&[])),
    properties: &[
        ("apiVersion", &TEXT),
        ("fieldsType", &TEXT),
        ("fieldsV1", &Schema { preserve_unknown: true, ..Schema::ANY }),
        ("manager", &TEXT),
        ("operation", &TEXT),
        ("subresource", &TEXT),
        ("time", &TEXT),
    ],
    ..Schema::ANY
};

/// `ObjectMeta` as the server decodes it. The defaults are Go's zero values.
pub static SCHEMA: Schema = Schema {
    ty: Type::Object,
    default: Some(&Literal::Object(&[])),
    properties: &[
        ("annotations", &TEXT_MAP),
        ("creationTimestamp", &TEXT),
        ("deletionGracePeriodSeconds", &INTEGER),
        ("deletionTimestamp", &TEXT),
        ("finalizers", &Schema { ty: Type::Array, items: Some(&TEXT_OR_BLANK), ..Schema::ANY }),
        ("generateName", &TEXT),
        ("generation", &INTEGER),
        ("labels", &TEXT_MAP),
        ("managedFields", &Schema { ty: Type::Array, items: Some(&MANAGER), ..Schema::ANY }),
        ("name", &TEXT),
        ("namespace", &TEXT),
        ("ownerReferences", &Schema { ty: Type::Array, items: Some(&OWNER), ..Schema::ANY }),
        ("resourceVersion", &TEXT),
        ("selfLink", &TEXT),
        ("uid", &TEXT),
    ],
    ..Schema::ANY
};

/// The fields of metadata that are timestamps. Each entry of `managedFields` has one more.
const TIMES: [&str; 2] = ["creationTimestamp", "deletionTimestamp"];

/// Whether the server leaves a field out when it writes metadata back, as Go's `omitempty` does.
fn is_blank(key: &str, value: &Value) -> bool {
    SCHEMA.property(key).is_some_and(|schema| match (schema.ty, value) {
        (Type::String, Value::String(text)) => text.is_empty() && !TIMES.contains(&key),
        (Type::Array, Value::Array(items)) => items.is_empty(),
        (Type::Object, Value::Object(entries)) => entries.is_empty(),
        _ => false,
    })
}

/// Whether [`tidy`] would change nothing.
pub(super) fn is_tidy(metadata: &Value) -> bool {
    !metadata.as_object().into_iter().flatten().any(|(key, value)| is_blank(key, value))
}

/// Removes the blank fields.
pub(super) fn tidy(metadata: &mut Value) {
    if let Value::Object(entries) = metadata {
        entries.retain(|key, value| !is_blank(key, value));
    }
}

/// The string under a key, which is empty if there is none.
pub(super) fn text<'a>(object: &'a Value, key: &str) -> &'a str {
    object[key].as_str().unwrap_or("")
}

/// The items under a key, which are none if it holds no list.
pub(super) fn items<'a>(object: &'a Value, key: &str) -> &'a [Value] {
    object[key].as_array().map_or(&[], Vec::as_slice)
}

/// A name such as the server would make for metadata that has only `generateName`.
pub(super) fn generated_name(metadata: &Value) -> Option<String> {
    let prefix = text(metadata, "generateName");
    if prefix.is_empty() || !text(metadata, "name").is_empty() {
        return None;
    }
    let prefix = &prefix[..crate::floor_char_boundary(prefix, GENERATED_PREFIX_BYTES)];
    Some(format!("{prefix}xxxxx"))
}

/// Checks one `metadata`.
pub(super) struct Checker<'a> {
    pub metadata: &'a Value,
    pub at: &'a Location<'a>,
    pub release: Release,
    pub causes: &'a mut Vec<Cause>,
}

impl Checker<'_> {
    /// One of the metadata's own fields.
    pub fn subject(&self, key: &str) -> Subject {
        Subject::bracketed(&Location::Property(self.at, key))
    }

    pub fn fail(&mut self, reason: Reason, key: &str, shown: &Value, why: &str) {
        self.fail_at(reason, self.subject(key), shown, why);
    }

    pub fn fail_at(&mut self, reason: Reason, subject: Subject, shown: &Value, why: &str) {
        self.causes.push(Cause::worded(self.release, reason, subject, shown, why));
    }

    /// Refuses a value that the server prints from a Go type of its own, and not from JSON.
    pub fn refuse_showing(&mut self, subject: Subject, shown: String, why: &str) {
        self.causes.push(Cause::showing(Reason::Invalid, subject, Some(shown), why));
    }

    /// Reports what `check` finds in a text under `key`.
    fn name(&mut self, key: &str, text: &str, check: impl Fn(&str, Report<'_>)) {
        check(text, &mut |why| self.fail(Reason::Invalid, key, &text.into(), why));
    }

    /// The same for a text that has the form of a label's key.
    fn qualified_name(&mut self, key: &str, text: &str) {
        let release = self.release;
        self.name(key, text, |text, report| names::check_qualified(text, release, report));
    }

    /// The same for the text of a field, if it is set.
    pub fn field(&mut self, key: &str, check: fn(&str, Report<'_>)) {
        match text(self.metadata, key) {
            "" => {}
            text => self.name(key, text, check),
        }
    }

    /// The server answers a field of the wrong type with a 400, and checks nothing else.
    pub fn is_well_typed(&mut self) -> bool {
        let site = Site::new(&SCHEMA, self.metadata, self.at);
        let mut walk = Validator::new(self.release, false);
        walk.visit(&site, None);
        let mut check_time = |parent: &Value, at: &Location<'_>, key| {
            if parent[key].as_str().is_some_and(|text| rfc3339::parse(text).is_none()) {
                let at = Location::Property(at, key);
                walk.should(&at, &parent[key], format_args!("be a time in RFC 3339"));
            }
        };
        TIMES.into_iter().for_each(|key| check_time(self.metadata, self.at, key));
        let managers = Location::Property(self.at, "managedFields");
        for (index, entry) in items(self.metadata, "managedFields").iter().enumerate() {
            check_time(entry, &Location::Index(&managers, index), "time");
        }
        self.causes.append(&mut walk.causes);
        walk.failures == 0
    }

    pub fn require_name(&mut self) {
        if text(self.metadata, "name").is_empty() {
            self.fail(Reason::Required, "name", &Value::Null, "name or generateName is required");
        }
    }

    /// The names of a new object.
    pub fn dns_names(&mut self) {
        self.field("name", names::check_subdomain);
        self.field("generateName", |prefix, report| {
            names::check_prefix(prefix, names::check_subdomain, report);
        });
    }

    /// The names of an object that exists, or of an embedded one.
    pub fn path_segment_names(&mut self) {
        self.field("name", |name, report| names::check_path_segment(name, true, report));
        self.field("generateName", |name, report| names::check_path_segment(name, false, report));
    }

    /// Labels, annotations, finalizers and owners.
    pub fn collections(&mut self) {
        let release = self.release;
        if let Value::Object(labels) = &self.metadata["labels"] {
            for (key, value) in labels {
                self.qualified_name("labels", key);
                let value = value.as_str().unwrap_or("");
                self.name("labels", value, |value, report| {
                    names::check_label_value(value, release, report)
                });
            }
        }
        self.annotations();
        self.finalizers();
        self.owners();
    }

    fn annotations(&mut self) {
        let Value::Object(annotations) = &self.metadata["annotations"] else { return };
        let (mut bytes, release) = (0, self.release);
        for (key, value) in annotations {
            self.name("annotations", key, |key, report| {
                names::check_qualified(&key.to_lowercase(), release, report);
            });
            bytes += key.len() + value.as_str().unwrap_or("").len();
        }
        if bytes > ANNOTATION_BYTES {
            let why = format!("may not be more than {ANNOTATION_BYTES} bytes");
            self.fail(Reason::TooLong, "annotations", &Value::Null, &why);
        }
    }

    fn finalizers(&mut self) {
        let (mut orphans, mut waits) = (false, false);
        for finalizer in items(self.metadata, "finalizers") {
            let name = finalizer.as_str().unwrap_or("");
            self.qualified_name("finalizers", name);
            orphans |= name == "orphan";
            waits |= name == "foregroundDeletion";
        }
        if orphans && waits {
            let why = "finalizer orphan and foregroundDeletion cannot be both set";
            let finalizers = &self.metadata["finalizers"];
            let shown = match self.release >= Release::V1_34 {
                true => go::json(finalizers),
                false => go::syntax(finalizers).replacen("interface {}", "string", 1),
            };
            self.refuse_showing(self.subject("finalizers"), shown, why);
        }
    }

    /// What says which object a write is for. A field that it leaves out keeps its old value.
    pub fn identity_from(&mut self, old: &Value) {
        for key in ["name", "namespace", "uid"] {
            // An old object that was never stored lacks these.
            self.refuse_change(key, !old[key].is_null() && self.metadata[key] != old[key]);
        }
    }

    fn refuse_change(&mut self, key: &str, is_changed: bool) {
        if is_changed && !self.metadata[key].is_null() {
            self.fail(Reason::Invalid, key, &self.metadata[key], "field is immutable");
        }
    }

    /// An update can neither start a deletion nor hold one up.
    pub fn deletion_from(&mut self, old: &Value) {
        let grace = "deletionGracePeriodSeconds";
        self.refuse_change(grace, self.metadata[grace] != old[grace]);
        self.refuse_change("deletionTimestamp", old["deletionTimestamp"].is_null());
        if old["deletionTimestamp"].is_null() {
            return;
        }
        let finalizers = |metadata| -> BTreeSet<_> {
            items(metadata, "finalizers").iter().map(Value::to_string).collect()
        };
        let list = Vec::from_iter(&finalizers(self.metadata) - &finalizers(old)).join(", ");
        if !list.is_empty() {
            let why = format!(
                "no new finalizers can be added if the object is being deleted, \
                 found new finalizers []string{{{list}}}"
            );
            self.fail(Reason::Forbidden, "finalizers", &Value::Null, &why);
        }
    }
}
