//! Finds the fields on which two versions disagree once the rules have been applied.

use std::fmt;

use serde_json::Value;

use super::tree::{ENVELOPE, Tree};
use super::{Path, Source};
use crate::schema::{Additional, Schema, Type};
use crate::settings::Segment;

/// The JSON values that a schema asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Any,
    IntOrString,
    Of(Type),
}

pub(super) fn form(schema: &Schema) -> Form {
    if schema.int_or_string {
        Form::IntOrString
    } else {
        schema.evident_type().map_or(Form::Any, Form::Of)
    }
}

impl Form {
    pub fn conflicts_with(self, other: Self) -> bool {
        self != other && self != Self::Any && other != Self::Any
    }

    pub fn is_scalar(self) -> bool {
        !matches!(self, Self::Any | Self::Of(Type::Object | Type::Array))
    }

    pub fn holds(self, value: &Value) -> bool {
        match self {
            Self::Any => true,
            Self::IntOrString => value.is_i64() || value.is_string(),
            Self::Of(Type::Object) => value.is_object(),
            Self::Of(Type::Array) => value.is_array(),
            Self::Of(Type::String) => value.is_string(),
            Self::Of(Type::Integer) => value.is_i64(),
            Self::Of(Type::Number) => value.is_number(),
            Self::Of(Type::Boolean) => value.is_boolean(),
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Any => "of any type",
            Self::IntOrString => "an integer or string",
            Self::Of(Type::Object) => "an object",
            Self::Of(Type::Array) => "a list",
            Self::Of(Type::String) => "a string",
            Self::Of(Type::Integer) => "an integer",
            Self::Of(Type::Number) => "a number",
            Self::Of(Type::Boolean) => "a boolean",
        })
    }
}

/// Whether two schemas hold the same values, leaving aside constraints and what is inside them.
pub(super) fn same_surface(a: &Schema, b: &Schema) -> bool {
    let surface = |schema: &Schema| {
        (
            form(schema),
            [schema.nullable, schema.preserve_unknown, schema.embedded_resource],
            [schema.items.is_some(), schema.values().is_some()],
            matches!(schema.additional, Additional::Allowed(true)),
        )
    };
    surface(a) == surface(b)
}

/// Whether two schemas hold the same values at every depth, leaving aside constraints.
pub(super) fn same_throughout(a: &Schema, b: &Schema) -> bool {
    let both = |a: Option<&Schema>, b| a.zip(b).is_none_or(|(a, b)| same_throughout(a, b));
    same_surface(a, b)
        && a.properties.keys().eq(b.properties.keys())
        && a.properties.values().zip(b.properties.values()).all(|(a, b)| same_throughout(a, b))
        && both(a.items.as_deref(), b.items.as_deref())
        && both(a.values(), b.values())
}

/// A field of one version.
#[derive(Clone)]
pub(super) struct Field<'a> {
    pub source: Source,
    pub schema: &'a Schema,
    /// Its path after the rules, by which fields of both versions can be compared.
    pub position: Path,
}

/// One field, as each version has it.
pub(super) struct Retyped<'a> {
    pub fields: [Field<'a>; 2],
    /// Whether the second type holds every value of the first.
    pub widens: bool,
}

#[derive(Default)]
pub(super) struct Differences<'a> {
    /// For each version, the outermost fields that the other has no place for.
    pub unmatched: [Vec<Field<'a>>; 2],
    pub retyped: Vec<Retyped<'a>>,
}

/// Compares a version that rules have translated with the version that they lead to.
pub(super) fn differences<'a>(translated: &Tree<'a>, target: &Tree<'a>) -> Differences<'a> {
    let mut differences = Differences::default();
    differences.compare([translated, target], &mut Vec::new());
    differences
}

fn field<'a>(tree: &Tree<'a>, position: &Path) -> Option<Field<'a>> {
    Some(Field { source: tree.source.clone()?, schema: tree.schema?, position: position.clone() })
}

impl<'a> Differences<'a> {
    fn compare(&mut self, trees: [&Tree<'a>; 2], position: &mut Path) {
        if trees[0].is_converted {
            return;
        }
        let is_opened = trees.iter().any(|tree| tree.is_opened());
        if let [Some(a), Some(b)] = trees.map(|tree| field(tree, position)) {
            let forms = [form(a.schema), form(b.schema)];
            if forms[0].conflicts_with(forms[1]) {
                let widens = matches!(
                    forms,
                    [Form::Of(Type::Integer), Form::Of(Type::Number)]
                        | [Form::Of(Type::Integer | Type::String), Form::IntOrString]
                );
                return self.retyped.push(Retyped { fields: [a, b], widens });
            }
            if !is_opened && same_throughout(a.schema, b.schema) {
                return;
            }
        }
        let children = trees.map(Tree::children);
        for (side, other) in [(0, 1), (1, 0)] {
            for (segment, child) in children[side].iter().filter(|(_, child)| !child.is_shell) {
                position.push(segment.clone());
                let twin = children[other].get(segment);
                match twin.or_else(|| children[other].get(&Segment::Each)) {
                    Some(twin) if side == 0 => self.compare([child, twin], position),
                    Some(values) if twin.is_none() => self.compare([values, child], position),
                    Some(_) => {}
                    None if trees[other].schema.is_some_and(|other| keeps(other, segment)) => {}
                    None => self.note_unmatched(side, child, position),
                }
                position.pop();
            }
        }
    }

    fn note_unmatched(&mut self, side: usize, tree: &Tree<'a>, position: &mut Path) {
        if !tree.is_opened() {
            return self.unmatched[side].extend(field(tree, position).filter(|_| !tree.is_shell));
        }
        // Rules have dealt with some of what is inside.
        for (segment, child) in tree.children().iter() {
            position.push(segment.clone());
            self.note_unmatched(side, child, position);
            position.pop();
        }
    }
}

/// Whether a schema keeps a value that it does not describe.
fn keeps(schema: &Schema, segment: &Segment) -> bool {
    schema.keeps_unknown()
        || match segment {
            Segment::Key(key) => schema.embedded_resource && ENVELOPE.contains(&key.as_str()),
            Segment::Each => form(schema) == Form::Of(Type::Array),
        }
}
