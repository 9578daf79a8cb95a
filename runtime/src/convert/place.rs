//! What the schemas of all versions say about one place in an object.

use super::super::Value;
use super::super::validate::{Additional, ListType, Schema, Type};
use super::annotation::NOTE;
use super::{ConversionError, Kind};

/// The keys of a resource that every version holds.
pub(super) const ENVELOPE: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// One step of a path.
#[derive(Clone, Copy)]
pub enum Step {
    /// The field with this key.
    Key(&'static str),
    /// Every item of a list or value of a map.
    Each,
}

/// A place at or below which one version differs from another.
pub struct Node {
    /// Whether any value from here down may be one that the version cannot hold.
    pub differs: bool,
    /// The places in all versions that lead here, each as a version and a path.
    /// Without them, they are found by following the same key from the places of the parent.
    pub sources: Option<&'static [(usize, &'static [Step])]>,
    /// Another version's list-map keys for a list here, if rules have renamed them.
    pub keys: Option<&'static [&'static str]>,
    /// Sorted by key.
    pub fields: &'static [(&'static str, Node)],
    /// The node of the items of a list, or of the values of a map.
    pub each: Option<&'static Node>,
}

impl Node {
    /// A place that agrees, from which other nodes take their unset fields.
    pub const SAME: Self =
        Self { differs: false, sources: None, keys: None, fields: &[], each: None };
    /// A place that differs.
    pub const DIFFERS: Self = Self { differs: true, ..Self::SAME };
}

/// What the API server does with a value in one version.
#[derive(Clone, Copy)]
pub(super) enum Hold {
    Typed(&'static Schema),
    /// As `Typed`, for an item of a list that preserves unknown fields.
    Open(&'static Schema),
    /// It keeps anything.
    Free,
    /// It keeps the value, but none of the fields of an object.
    Emptied,
    Pruned,
}

impl Hold {
    pub fn schema(self) -> Option<&'static Schema> {
        if let Self::Typed(schema) | Self::Open(schema) = self { Some(schema) } else { None }
    }

    pub fn field(self, key: &str) -> Self {
        match self {
            Self::Typed(schema) | Self::Open(schema)
                if schema.embedded && ENVELOPE.contains(&key) =>
            {
                Self::Free
            }
            Self::Typed(schema) => match (schema.child(key), schema.additional) {
                (Some(child), _) => Self::Typed(child),
                (None, _) if schema.preserve_unknown => Self::Free,
                (None, Additional::Allowed) => Self::Emptied,
                (None, _) => Self::Pruned,
            },
            Self::Open(schema) => schema.child(key).map_or(Self::Free, Self::Typed),
            Self::Free => Self::Free,
            Self::Emptied | Self::Pruned => Self::Pruned,
        }
    }

    pub fn item(self) -> Self {
        match self {
            Self::Typed(schema) if !schema.preserve_unknown => {
                schema.items.map_or(Self::Free, Self::Typed)
            }
            Self::Typed(schema) | Self::Open(schema) => schema.items.map_or(Self::Free, Self::Open),
            other => other,
        }
    }

    /// Whether the value has the right type, and so have the items of a list.
    pub fn fits(self, value: &Value) -> bool {
        let Some(schema) = self.schema() else { return !matches!(self, Self::Pruned) };
        match value {
            Value::Null => schema.nullable,
            Value::Array(items) => {
                has_type(schema, value) && items.iter().all(|item| self.item().fits(item))
            }
            _ => has_type(schema, value),
        }
    }
}

fn has_type(schema: &Schema, value: &Value) -> bool {
    match schema.ty {
        Type::Any => true,
        Type::Object => value.is_object(),
        Type::Array => value.is_array(),
        Type::String => value.is_string(),
        Type::Integer => value.is_i64(),
        Type::Number => value.is_number(),
        Type::Boolean => value.is_boolean(),
        Type::IntOrString => value.is_i64() || value.is_string(),
    }
}

/// A place in an object whose fields are where one version has them.
pub(super) struct Place {
    kind: &'static Kind,
    node: Option<&'static Node>,
    /// Whether anything from here down may not fit that version.
    differs: bool,
    /// What that version does with a value here.
    pub own: Hold,
    /// What each version that has this place does with it.
    sources: Vec<Hold>,
}

impl Place {
    pub fn root(kind: &'static Kind, version: usize) -> Self {
        let mut sources = Vec::new();
        for version in kind.versions {
            sources.push(Hold::Typed(version.table.schema));
        }
        let node = &kind.versions[version].differences;
        Self { kind, node: Some(node), differs: node.differs, own: sources[version], sources }
    }

    pub fn step(&self, step: Step) -> Self {
        match step {
            Step::Key(key) => self.field(key),
            Step::Each => self.below(self.node.and_then(|node| node.each), &each),
        }
    }

    pub fn field(&self, key: &str) -> Self {
        let node = self.field_node(key);
        if key.starts_with(NOTE) {
            return self.below(node, &|_| Hold::Pruned);
        }
        self.below(node, &|hold| hold.field(key))
    }

    pub fn item(&self) -> Self {
        self.below(self.node.and_then(|node| node.each), &|hold| match hold.schema() {
            Some(schema) if !matches!(schema.ty, Type::Array | Type::Any) => Hold::Pruned,
            _ => hold.item(),
        })
    }

    fn field_node(&self, key: &str) -> Option<&'static Node> {
        let node = self.node?;
        match node.fields.binary_search_by(|(name, _)| (*name).cmp(key)) {
            Ok(index) => Some(&node.fields[index].1),
            Err(_) if key.starts_with(NOTE) => None,
            Err(_) => {
                node.each.filter(|_| self.own.schema().and_then(|s| s.property(key)).is_none())
            }
        }
    }

    fn below(&self, node: Option<&'static Node>, follow: &dyn Fn(Hold) -> Hold) -> Self {
        let mut sources = Vec::new();
        let listed = node.and_then(|node| node.sources);
        for &(version, path) in listed.unwrap_or_default() {
            let mut hold = Hold::Typed(self.kind.versions[version].table.schema);
            for step in path {
                hold = if let Step::Key(key) = step { hold.field(key) } else { each(hold) };
            }
            sources.push(hold);
        }
        for &hold in &self.sources {
            match follow(hold) {
                Hold::Pruned => {}
                Hold::Typed(_) | Hold::Open(_) if listed.is_some() => {}
                followed => sources.push(followed),
            }
        }
        let differs = self.differs || node.is_some_and(|node| node.differs);
        Self { kind: self.kind, node, differs, own: follow(self.own), sources }
    }

    /// Whether the field can hold anything that this version cannot.
    pub fn field_may_differ(&self, key: &str) -> bool {
        self.differs || self.field_node(key).is_some() || key.starts_with(NOTE)
    }

    pub fn items_may_differ(&self) -> bool {
        self.differs || self.node.is_some_and(|node| node.each.is_some())
    }

    /// Whether any version has this place.
    pub fn is_known(&self) -> bool {
        !self.sources.is_empty()
    }

    /// How the items of a list here are told apart, in this version and then in each other one.
    pub fn list_types(&self) -> Vec<ListType> {
        let mut list_types = Vec::new();
        list_types.extend(self.own.schema().map(|schema| schema.list_type));
        list_types.extend(self.node.and_then(|node| node.keys).map(ListType::Map));
        for hold in &self.sources {
            list_types.extend(hold.schema().map(|schema| schema.list_type));
        }
        list_types
    }

    /// Whether some version passes the test. A place that none has passes every test.
    fn any_source(&self, test: &dyn Fn(&'static Schema) -> bool) -> bool {
        !self.is_known() || self.sources.iter().any(|hold| hold.schema().is_none_or(test))
    }

    /// Whether some version has the value's type, leaving aside what is inside an object or list.
    /// Constraints do not count: the server keeps a value that was stored before they were added.
    pub fn allows(&self, value: &Value) -> bool {
        self.any_source(&|schema| match value {
            Value::Null => schema.nullable,
            _ => matches!(schema.ty, Type::Any) || schema.ty.holds(value),
        })
    }

    /// Whether some version allows the value, and likewise everything inside it.
    pub fn allows_throughout(&self, value: &Value) -> bool {
        self.allows(value)
            && match value {
                Value::Object(fields) => fields.iter().all(|(key, value)| {
                    // The server drops a null that is not allowed.
                    value.is_null() || self.field(key).allows_throughout(value)
                }),
                Value::Array(items) => {
                    let place = self.item();
                    items.iter().all(|item| place.allows_throughout(item))
                }
                _ => true,
            }
    }

    /// Whether an object has the fields that some version requires of it.
    pub fn has_required(&self, object: &Value) -> bool {
        self.any_source(&|schema| {
            schema.required.iter().all(|key| {
                object.get(key).is_some()
                    || schema.property(key).is_some_and(|p| p.default.is_some())
            })
        })
    }
}

/// What holds the items of a list or the values of a map.
fn each(hold: Hold) -> Hold {
    match hold.schema() {
        Some(Schema { additional: Additional::Schema(values), .. }) => Hold::Typed(values),
        _ => hold.item(),
    }
}

/// Calls `action` on each value at `path`.
pub(super) fn visit(
    value: &mut Value,
    path: &[Step],
    action: &mut dyn FnMut(&mut Value) -> Result<(), ConversionError>,
) -> Result<(), ConversionError> {
    match (path, value) {
        ([], value) => action(value)?,
        ([Step::Key(key), rest @ ..], Value::Object(fields)) => {
            if let Some(field) = fields.get_mut(*key) {
                visit(field, rest, action)?;
            }
        }
        ([Step::Each, rest @ ..], Value::Object(fields)) => {
            for (key, field) in fields {
                if !key.starts_with(NOTE) {
                    visit(field, rest, action)?;
                }
            }
        }
        ([Step::Each, rest @ ..], Value::Array(items)) => {
            for item in items {
                visit(item, rest, action)?;
            }
        }
        _ => {}
    }
    Ok(())
}
