//! Finds the fields on which two versions disagree once the rules have been applied.

use crdsmith_engine::ENVELOPE;
use crdsmith_engine::path::Step;

use super::{SchemaPath, SourceField, Tree};
use crate::schema::{Additional, Schema, Type};

/// Whether two fields state unequal types.
pub(super) fn conflict(a: &Schema, b: &Schema) -> bool {
    a.ty != b.ty && a.ty != Type::Any && b.ty != Type::Any
}

/// A type in words that can follow "is".
pub fn type_words(ty: Type) -> &'static str {
    match ty {
        Type::Any => "of any type",
        Type::IntOrString => "an integer or string",
        Type::Object => "an object",
        Type::Array => "a list",
        Type::String => "a string",
        Type::Integer => "an integer",
        Type::Number => "a number",
        Type::Boolean => "a boolean",
    }
}

/// Whether two schemas hold the same values, leaving aside constraints and what is inside them.
pub(super) fn same_surface(a: &Schema, b: &Schema) -> bool {
    let surface = |schema: &Schema| {
        (
            schema.ty,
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
pub(super) struct VersionField<'a> {
    pub source: SourceField<'a>,
    pub schema: &'a Schema,
    /// Its path after the rules, by which fields of both versions can be compared.
    pub position: SchemaPath<'a>,
}

/// One field, as each version has it.
pub(super) struct Retyped<'a> {
    pub fields: [VersionField<'a>; 2],
    /// Whether the second type holds every value of the first.
    pub widens: bool,
}

#[derive(Default)]
pub(super) struct Mismatches<'a> {
    /// For each version, the outermost fields that the other has no place for.
    pub unmatched: [Vec<VersionField<'a>>; 2],
    pub retyped: Vec<Retyped<'a>>,
}

/// Compares a version that rules have translated with the version that they lead to.
pub(super) fn mismatches<'a>(translated: &Tree<'a>, target: &Tree<'a>) -> Mismatches<'a> {
    let mut mismatches = Mismatches::default();
    mismatches.compare([translated, target], &mut Vec::new());
    mismatches
}

fn field<'a>(tree: &Tree<'a>, position: &SchemaPath<'a>) -> Option<VersionField<'a>> {
    Some(VersionField {
        source: tree.source.clone()?,
        schema: tree.schema?,
        position: position.clone(),
    })
}

impl<'a> Mismatches<'a> {
    fn compare(&mut self, trees: [&Tree<'a>; 2], position: &mut SchemaPath<'a>) {
        if trees[0].is_converted {
            return;
        }
        let is_opened = trees.iter().any(|tree| tree.is_opened());
        if let [Some(a), Some(b)] = trees.map(|tree| field(tree, position)) {
            if conflict(a.schema, b.schema) {
                let widens = b.schema.ty.includes(a.schema.ty);
                return self.retyped.push(Retyped { fields: [a, b], widens });
            }
            if !is_opened && same_throughout(a.schema, b.schema) {
                return;
            }
        }
        let children = trees.map(Tree::children);
        for (side, other) in [(0, 1), (1, 0)] {
            for (step, child) in children[side].iter().filter(|(_, child)| !child.is_emptied) {
                position.push(*step);
                let twin = children[other].get(step);
                match twin.or_else(|| children[other].get(&Step::Each)) {
                    Some(twin) if side == 0 => self.compare([child, twin], position),
                    Some(values) if twin.is_none() => self.compare([values, child], position),
                    Some(_) => {}
                    None if trees[other].schema.is_some_and(|other| keeps(other, step)) => {}
                    None => self.note_unmatched(side, child, position),
                }
                position.pop();
            }
        }
    }

    fn note_unmatched(&mut self, side: usize, tree: &Tree<'a>, position: &mut SchemaPath<'a>) {
        if !tree.is_opened() {
            return self.unmatched[side].extend(field(tree, position).filter(|_| !tree.is_emptied));
        }
        // Rules have dealt with some of what is inside.
        for (step, child) in tree.children().iter() {
            position.push(*step);
            self.note_unmatched(side, child, position);
            position.pop();
        }
    }
}

/// Whether a schema keeps a value that it does not describe.
fn keeps(schema: &Schema, step: &Step<'_>) -> bool {
    schema.keeps_unknown()
        || match step {
            Step::Key(key) => schema.embedded_resource && ENVELOPE.contains(key),
            Step::Each => schema.ty == Type::Array,
        }
}
