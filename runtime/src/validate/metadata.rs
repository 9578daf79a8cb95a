//! The metadata of an object, or of a resource embedded in one.

use super::super::{Object, Value};
use super::names::{self, LABEL_VALUE, Report};
use super::{
    Additional, Cause, Check, Literal, Node, Path, Reason, Schema, Type, Walk, go, rfc3339,
};

const ANNOTATION_BYTES: usize = 256 << 10;

/// The server adds five random characters to at most this much of `generateName`.
const GENERATED_PREFIX_BYTES: usize = 58;

/// Each cause for a further controller quotes every owner, so without a limit they grow as a square.
const MOST_RIVAL_CONTROLLERS: usize = 8;

static TEXT: Schema = Schema { ty: Type::String, ..Schema::ANY };
static TEXT_OR_BLANK: Schema = Schema { default: Some(&Literal::Text("")), ..TEXT };
static TEXT_MAP: Schema =
    Schema { ty: Type::Object, additional: Additional::Schema(&TEXT_OR_BLANK), ..Schema::ANY };
static TIME: Schema = Schema { checks: &[&Time], ..TEXT };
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
        ("time", &TIME),
    ],
    ..Schema::ANY
};

/// `ObjectMeta` as the server decodes it. The defaults are Go's zero values.
pub(super) static SCHEMA: Schema = Schema {
    ty: Type::Object,
    default: Some(&Literal::Object(&[])),
    properties: &[
        ("annotations", &TEXT_MAP),
        ("creationTimestamp", &TIME),
        ("deletionGracePeriodSeconds", &INTEGER),
        ("deletionTimestamp", &TIME),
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

/// A timestamp. Unlike a `format`, this lets no list pass for a string.
struct Time;

impl Check for Time {
    fn check(&self, node: &Node<'_>, walk: &mut Walk) {
        if let Value::String(text) = node.value
            && rfc3339::parse(text).is_none()
        {
            walk.should(node.path, node.value, format_args!("be a time in RFC 3339"));
        }
    }
}

/// Whether the server leaves a field out when it writes metadata back.
fn is_blank(schema: &Schema, value: &Value) -> bool {
    match (schema.ty, value) {
        (Type::String, Value::String(text)) => text.is_empty() && schema.checks.is_empty(),
        (Type::Array, Value::Array(items)) => items.is_empty(),
        (Type::Object, Value::Object(entries)) => entries.is_empty(),
        _ => false,
    }
}

fn first_blank(metadata: &Value) -> Option<String> {
    for (key, value) in metadata.as_object()? {
        if let Some(schema) = SCHEMA.property(key)
            && is_blank(schema, value)
        {
            return Some(key.clone());
        }
    }
    None
}

pub(super) fn is_tidy(metadata: &Value) -> bool {
    first_blank(metadata).is_none()
}

/// Removes the blank fields.
pub(super) fn tidy(metadata: &mut Value) {
    while let (Some(key), Value::Object(entries)) = (first_blank(metadata), &mut *metadata) {
        entries.remove(key.as_str());
    }
}

/// The string under a key, which is empty if there is none.
pub(super) fn text<'a>(object: &'a Value, key: &str) -> &'a str {
    object[key].as_str().unwrap_or("")
}

fn items<'a>(object: &'a Value, key: &str) -> &'a [Value] {
    match &object[key] {
        Value::Array(items) => items,
        _ => &[],
    }
}

/// A name such as the server would make for metadata that has only `generateName`.
pub(super) fn generated_name(metadata: &Value) -> Option<String> {
    let prefix = text(metadata, "generateName");
    if prefix.is_empty() || !text(metadata, "name").is_empty() {
        return None;
    }
    let (prefix, _) = prefix.split_at(prefix.floor_char_boundary(GENERATED_PREFIX_BYTES));
    Some(format!("{prefix}xxxxx"))
}

/// Owners as JSON, with their keys in the order of the server's struct.
fn owners_json(owners: &[Value]) -> String {
    let mut out = String::new();
    for owner in owners {
        let mut before = if out.is_empty() { "{" } else { ",{" };
        for &key in &["apiVersion", "kind", "name", "uid", "controller", "blockOwnerDeletion"] {
            if !owner[key].is_null() {
                out += &format!("{before}\"{key}\":{}", go::json(&owner[key]));
                before = ",";
            }
        }
        out += "}";
    }
    out
}

/// Checks one `metadata`.
pub(super) struct Checker<'a> {
    pub metadata: &'a Value,
    pub path: &'a Path<'a>,
    pub causes: &'a mut Vec<Cause>,
}

impl Checker<'_> {
    pub fn fail(&mut self, reason: Reason, key: &str, shown: &Value, why: &str) {
        self.causes.push(Cause::new(reason, &format!("{:#}.{key}", self.path), shown, why));
    }

    /// Reports what `check` finds in a text under `key`.
    fn name(&mut self, key: &str, text: &str, check: fn(&str, Report<'_>)) {
        check(text, &mut |why| self.fail(Reason::Invalid, key, &text.into(), why));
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
        let node = Node { schema: &SCHEMA, value: self.metadata, path: self.path };
        let mut walk = Walk::run(&node, None, false);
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
        if let Value::Object(labels) = &self.metadata["labels"] {
            for (key, value) in labels {
                self.name("labels", key, names::check_qualified);
                let value = value.as_str().unwrap_or("");
                self.name("labels", value, |value, report| LABEL_VALUE.check(value, "", report));
            }
        }
        self.annotations();
        self.finalizers();
        self.owners();
    }

    fn annotations(&mut self) {
        let Value::Object(annotations) = &self.metadata["annotations"] else { return };
        let mut bytes = 0;
        for (key, value) in annotations {
            self.name("annotations", key, |key, report| {
                names::check_qualified(&key.to_lowercase(), report);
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
            self.name("finalizers", name, names::check_qualified);
            orphans |= name == "orphan";
            waits |= name == "foregroundDeletion";
        }
        if orphans && waits {
            let why = "finalizer orphan and foregroundDeletion cannot be both set";
            self.fail(Reason::Invalid, "finalizers", &self.metadata["finalizers"], why);
        }
    }

    fn owners(&mut self) {
        let (owners, mut controller) = (items(self.metadata, "ownerReferences"), None);
        let mut rivals = 0;
        for owner in owners {
            let (group, version) = names::cut(text(owner, "apiVersion"), b'/');
            if version.is_empty() || names::cut(version, b'/').0.is_some() {
                let (key, why) = ("ownerReferences.apiVersion", "version must not be empty");
                self.fail(Reason::Invalid, key, &owner["apiVersion"], why);
            }
            for key in &["kind", "name", "uid"] {
                if text(owner, key).is_empty() {
                    let field = format!("ownerReferences.{key}");
                    self.fail(Reason::Invalid, &field, &owner[*key], "must not be empty");
                }
            }
            if matches!((group, version, text(owner, "kind")), (None | Some(""), "v1", "Event")) {
                let why = "/v1, Kind=Event is disallowed from being an owner";
                self.refuse_owners(&owners_json(std::slice::from_ref(owner)), why);
            }
            match (controller, &owner["controller"]) {
                (None, Value::Bool(true)) => controller = Some(owner),
                // The server drops an exact repeat.
                (Some(first), Value::Bool(true))
                    if first != owner && rivals < MOST_RIVAL_CONTROLLERS =>
                {
                    rivals += 1;
                    let why = format!(
                        "Only one reference can have Controller set to true. \
                         Found \"true\" in references for {}/{} and {}/{}",
                        text(first, "kind"),
                        text(first, "name"),
                        text(owner, "kind"),
                        text(owner, "name"),
                    );
                    self.refuse_owners(&format!("[{}]", owners_json(owners)), &why);
                }
                _ => {}
            }
        }
    }

    fn refuse_owners(&mut self, shown: &str, why: &str) {
        let field = format!("{:#}.ownerReferences", self.path);
        let message = format!("Invalid value: {shown}: {why}");
        self.causes.push(Cause { reason: Reason::Invalid, field, message });
    }

    /// What an update may not change. A field that it leaves out keeps its old value.
    pub fn changes_from(&mut self, old: &Value) {
        for &key in &["name", "namespace", "uid", "deletionTimestamp", "deletionGracePeriodSeconds"]
        {
            let is_refused = match (key, &self.metadata[key], &old[key]) {
                (_, Value::Null, _) => false,
                ("deletionTimestamp", _, old) => old.is_null(),
                // An old object that was never stored lacks these.
                ("name" | "namespace" | "uid", _, Value::Null) => false,
                (_, new, old) => new != old,
            };
            if is_refused {
                self.fail(Reason::Invalid, key, &self.metadata[key], "field is immutable");
            }
        }
        if old["deletionTimestamp"].is_null() {
            return;
        }
        // Objects serve as sets here, as every generated crate compiles them anyway.
        let (mut known, mut added) = (Object::new(), Object::new());
        for finalizer in items(old, "finalizers") {
            known.insert(finalizer.to_string(), Value::Null);
        }
        for finalizer in items(self.metadata, "finalizers") {
            if !known.contains_key(finalizer.to_string().as_str()) {
                added.insert(finalizer.to_string(), Value::Null);
            }
        }
        added.sort_keys();
        let mut list = String::new();
        for (name, _) in &added {
            list += if list.is_empty() { "" } else { ", " };
            list += name;
        }
        if !list.is_empty() {
            let why = format!(
                "no new finalizers can be added if the object is being deleted, \
                 found new finalizers []string{{{list}}}"
            );
            self.fail(Reason::Forbidden, "finalizers", &Value::Null, &why);
        }
    }
}
