//! Holds a value against a schema.

use std::fmt::Arguments;

use super::super::{Object, Value, wire};
use super::{Additional, Cause, Format, Path, Reason, Schema, Type, go, ratchet};

/// A keyword that the walk does not know itself.
pub trait Check: Sync {
    /// Tells `walk` what is wrong with a value, which may have any type.
    fn check(&self, node: &Node<'_>, walk: &mut Walk);
}

/// A value with its schema and its place.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub(super) schema: &'a Schema,
    pub(super) value: &'a Value,
    pub(super) path: &'a Path<'a>,
}

/// What a walk has found so far.
pub struct Walk {
    /// Counts failures without wording them.
    pub(super) quiet: bool,
    pub(super) failures: usize,
    /// The server's measure of how much of a schema applied. It chooses which failed branch of an
    /// `anyOf` or `oneOf` gets to explain itself.
    pub(super) score: usize,
    /// From schema keywords. An update is forgiven those on a value that it leaves as it was.
    pub(super) causes: Vec<Cause>,
    /// From list types. An update is forgiven them all if the old object has any.
    pub(super) duplicates: Vec<Cause>,
    /// From embedded resources. These are never forgiven.
    pub(super) lasting: Vec<Cause>,
}

impl Walk {
    /// Walks a whole value.
    pub(super) fn run(node: &Node<'_>, old: Option<&Value>, quiet: bool) -> Self {
        let (causes, duplicates, lasting) = (Vec::new(), Vec::new(), Vec::new());
        let mut walk = Self { quiet, failures: 0, score: 0, causes, duplicates, lasting };
        walk.visit(node, old);
        walk
    }

    /// Notes a failure of a schema keyword.
    pub(super) fn fail(
        &mut self,
        reason: Reason,
        at: &Path<'_>,
        shown: &Value,
        why: Arguments<'_>,
    ) {
        self.failures += 1;
        if !self.quiet {
            self.causes.push(Cause::new(reason, &at.to_string(), shown, &std::fmt::format(why)));
        }
    }

    /// Notes a failure that the server words as `<path> in body should …`.
    pub(super) fn should(&mut self, at: &Path<'_>, shown: &Value, what: Arguments<'_>) {
        self.fail(Reason::Invalid, at, shown, format_args!("{at} in body should {what}"));
    }

    /// `old` is the value that the server pairs with this one.
    pub(super) fn visit(&mut self, node: &Node<'_>, old: Option<&Value>) {
        let Node { schema, value, path } = *node;
        let (failures, causes) = (self.failures, self.causes.len());
        self.check_type(node);
        for check in schema.checks {
            check.check(node, self);
        }
        self.score += match value {
            Value::Null => 0,
            Value::Bool(_) => 4,
            Value::String(_) | Value::Object(_) => 5,
            Value::Number(_) | Value::Array(_) => 6,
        };
        match (value, schema.items) {
            (Value::Object(entries), _) => self.visit_entries(node, entries, old),
            (Value::Array(items), Some(item_schema)) => {
                let old_items = ratchet::OldItems::of(schema, old);
                for (index, value) in items.iter().enumerate() {
                    let item = Node { schema: item_schema, value, path: &Path::Index(path, index) };
                    self.visit(&item, old_items.as_ref().and_then(|items| items.pair(value)));
                }
            }
            _ => {}
        }
        // On the server the root never equals its old self, as no schema describes its metadata.
        if let Some(old) = old
            && self.failures > failures
            && !matches!(path, Path::Root)
            && ratchet::is_unchanged(schema, value, old)
        {
            self.failures = failures;
            self.causes.truncate(causes);
        }
    }

    fn visit_entries(&mut self, node: &Node<'_>, entries: &Object, old: Option<&Value>) {
        for (key, value) in entries {
            let (schema, path) = match (node.schema.property(key), node.schema.additional) {
                (Some(schema), _) => (schema, Path::Property(node.path, key)),
                (None, Additional::Schema(schema)) => (schema, Path::Key(node.path, key)),
                (None, Additional::Forbidden) => {
                    let why = format_args!("{}.{key} in body is a forbidden property", node.path);
                    self.fail(Reason::Invalid, node.path, &key.as_str().into(), why);
                    continue;
                }
                (None, Additional::Unset | Additional::Allowed) => continue,
            };
            let old = match (old, path) {
                (None, _) | (_, Path::Property(Path::Root, "apiVersion" | "kind")) => None,
                (Some(old), _) => old.get(key.as_str()),
            };
            self.visit(&Node { schema, value, path: &path }, old);
        }
        for key in node.schema.required {
            if !entries.contains_key(*key) {
                let path = Path::Property(node.path, key);
                self.fail(Reason::Required, &path, &Value::Null, format_args!(""));
            }
        }
    }

    fn check_type(&mut self, &Node { schema, value, path }: &Node<'_>) {
        let (ty, failures) = (schema.ty, self.failures);
        match (value, schema.format) {
            (Value::Null, _) if schema.nullable || ty == Type::Any => {}
            (Value::Null, _) => self.wrong_type(path, ty.name(), "null"),
            (_, None) if ty == Type::Any => return,
            _ if ty.holds(value) => {}
            // The server takes a format to settle the type of any string or list.
            (Value::String(_) | Value::Array(_), Some(_))
                if !matches!(ty, Type::Integer | Type::Number | Type::IntOrString) => {}
            (Value::Number(number), Some(Format(name, _))) => {
                self.wrong_type(path, name, if number.is_i64() { "int64" } else { "float64" });
            }
            (Value::Bool(_) | Value::Object(_), Some(Format(name, _))) => {
                self.wrong_type(path, name, "");
            }
            _ => self.wrong_type(path, ty.name(), Type::of(value).name()),
        }
        self.score += usize::from(self.failures == failures) + usize::from(!value.is_null());
        if let (Value::String(text), Some(Format(name, is_valid))) = (value, schema.format) {
            self.score += 1;
            if !is_valid(text) {
                self.wrong_type(path, name, text);
            }
        }
    }

    fn wrong_type(&mut self, at: &Path<'_>, expected: &str, found: &str) {
        let why = format_args!("{at} in body must be of type {expected}: {}", go::quote(found));
        self.fail(Reason::TypeInvalid, at, &found.into(), why);
    }
}

impl Schema {
    /// Whether a value, as it stands, passes every keyword of this node and those below it.
    /// Rules are not run, and nothing is pruned or defaulted first.
    #[inline]
    pub fn accepts(&self, value: &Value) -> bool {
        let walk = Walk::run(&Node { schema: self, value, path: &Path::Root }, None, true);
        walk.failures == 0 && walk.duplicates.is_empty() && walk.lasting.is_empty()
    }
}

impl Type {
    /// Whether a value has this type. None has the type `Any`.
    pub(crate) fn holds(self, value: &Value) -> bool {
        match (self, value) {
            (Self::Integer | Self::IntOrString, Value::Number(number)) => {
                number.is_i64() || wire::as_integer(go::to_float(number)).is_some()
            }
            (Self::Object, Value::Object(_))
            | (Self::Array, Value::Array(_))
            | (Self::String | Self::IntOrString, Value::String(_))
            | (Self::Number, Value::Number(_))
            | (Self::Boolean, Value::Bool(_)) => true,
            _ => false,
        }
    }

    fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Any,
            Value::Bool(_) => Self::Boolean,
            Value::Number(number) if number.is_i64() => Self::Integer,
            Value::Number(_) => Self::Number,
            Value::String(_) => Self::String,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Any => "",
            Self::Object => "object",
            Self::Array => "array",
            Self::String => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::IntOrString => "integer,string",
        }
    }
}
