//! A CRD's schemas to the engine's, which can be run here and now or printed as constants.

#[cfg(test)]
mod tests;

use crdsmith_engine::schema::{self as engine, Check, Float, Format};
use crdsmith_engine::{Release, validate};

use crate::arena::Arena;
use crate::schema::{Additional, Bound, Crd, ListType, Schema, Type, Version};
use crate::{Diagnostics, cel};

/// Compiles schemas for the API server of one release.
///
/// What it cannot compile is a warning, and refuses whatever it applies to.
pub struct Compiler<'a, 'd> {
    arena: &'a Arena,
    release: Release,
    rules: cel::RuleCompiler<'a>,
    diagnostics: &'d mut Diagnostics,
}

/// What a node is the schema of.
#[derive(Clone, Copy, PartialEq)]
enum SchemaRole {
    Root,
    Value,
    /// Anything within `allOf`, `anyOf`, `oneOf` or `not`.
    Branch,
}

impl<'a, 'd> Compiler<'a, 'd> {
    /// A compiler for one release of Kubernetes, which reports the patterns and rules that it cannot run.
    pub fn new(arena: &'a Arena, release: Release, diagnostics: &'d mut Diagnostics) -> Self {
        Self { arena, release, rules: cel::RuleCompiler::new(arena, release), diagnostics }
    }

    /// All that the server checks of one version.
    pub fn version(&mut self, crd: &'a Crd, version: &'a Version) -> &'a validate::Version<'a> {
        let arena = self.arena;
        arena.keep(validate::Version {
            api_version: arena.text(&crd.api_version(version)),
            kind: &crd.kind,
            release: self.release,
            served: version.served,
            namespaced: crd.namespaced,
            schema: self.root(&version.schema),
            has_status: version.status,
            has_embedded: has_embedded(&version.schema),
            scale: version.scale.as_ref().map(|scale| validate::Scale {
                replicas: [&scale.spec_replicas, &scale.status_replicas]
                    .map(|keys| arena.texts(keys)),
                selector: scale.label_selector.as_ref().map(|keys| arena.texts(keys)),
            }),
        })
    }

    /// What has compiled the rules, and so has them parsed.
    pub fn rules(&mut self) -> &mut cel::RuleCompiler<'a> {
        &mut self.rules
    }

    /// The schema of a whole object.
    pub fn root(&mut self, source: &'a Schema) -> &'a engine::Schema<'a> {
        self.node(source, SchemaRole::Root)
    }

    /// The schema of one field.
    pub fn schema(&mut self, source: &'a Schema) -> &'a engine::Schema<'a> {
        self.node(source, SchemaRole::Value)
    }

    /// A branch of `allOf`, `anyOf`, `oneOf` or `not`.
    pub fn branch(&mut self, source: &'a Schema) -> &'a engine::Schema<'a> {
        self.node(source, SchemaRole::Branch)
    }

    fn node(&mut self, source: &'a Schema, role: SchemaRole) -> &'a engine::Schema<'a> {
        let (arena, checks) = (self.arena, self.checks(source));
        let format = source.format.as_deref();
        let format =
            format.and_then(|name| Some((name, Format::enforced(name, source.ty, self.release)?)));
        let mut has_rules_below = false;
        let mut child = |source| {
            let child =
                self.node(source, if role == SchemaRole::Root { SchemaRole::Value } else { role });
            has_rules_below |= child.has_rules_below || !child.rules.is_empty();
            child
        };
        let schema = arena.keep(engine::Schema {
            ty: if role == SchemaRole::Root { Type::Object } else { source.ty },
            format,
            nullable: source.nullable,
            preserve_unknown: source.preserve_unknown,
            embedded: source.embedded_resource,
            atomic: source.atomic_map,
            is_root: role == SchemaRole::Root,
            default: source.default.as_ref().map(|value| arena.keep(arena.literal(value))),
            properties: arena
                .list(source.properties.iter().map(|(key, it)| (key.as_str(), child(it)))),
            required: arena.texts(&source.required),
            additional: match &source.additional {
                Additional::Unset => engine::Additional::Unset,
                Additional::Allowed(true) => engine::Additional::Allowed,
                Additional::Allowed(false) => engine::Additional::Forbidden,
                Additional::Schema(values) => engine::Additional::Schema(child(values)),
            },
            items: source.items.as_deref().map(&mut child),
            list_type: match &source.list_type {
                ListType::Atomic => engine::ListType::Atomic,
                ListType::Set => engine::ListType::Set,
                ListType::Map(keys) => engine::ListType::Map(arena.texts(keys)),
            },
            checks,
            rules: &[],
            has_rules_below,
        });
        // Rules are checked against the finished node. Those within a branch count against the
        // node that has the branch.
        match role {
            SchemaRole::Branch => schema,
            SchemaRole::Root | SchemaRole::Value => {
                match self.rules.rules(source, schema, self.diagnostics) {
                    [] => schema,
                    rules => arena.keep(engine::Schema { rules, ..*schema }),
                }
            }
        }
    }

    /// In the order that [`Check`] asks for.
    fn checks(&mut self, source: &'a Schema) -> &'a [Check<'a>] {
        let arena = self.arena;
        let pattern = source.pattern.as_deref().map(|text| self.pattern(text, source));
        let bound = |bound: Option<Bound>, variants: [fn(Float) -> Check<'a>; 2]| {
            bound.map(|Bound { value, exclusive }| variants[usize::from(exclusive)](Float(value)))
        };
        let mut branches = |sources: &'a [Schema]| {
            (!sources.is_empty()).then(|| arena.list(sources.iter().map(|it| self.branch(it))))
        };
        let entries = source.allowed.iter().map(|value| arena.literal(value));
        let checks = [
            source.max_length.map(Check::MaxLength),
            source.min_length.map(Check::MinLength),
            pattern,
            source.min_items.map(Check::MinItems),
            source.max_items.map(Check::MaxItems),
            source.min_properties.map(Check::MinProperties),
            source.max_properties.map(Check::MaxProperties),
            bound(source.minimum, [Check::AtLeast, Check::Above]),
            bound(source.maximum, [Check::AtMost, Check::Below]),
            source.multiple_of.map(Float).map(Check::MultipleOf),
            (!source.allowed.is_empty()).then(|| Check::Enum(arena.list(entries))),
            branches(&source.all_of).map(Check::AllOf),
            branches(&source.any_of).map(Check::AnyOf),
            branches(&source.one_of).map(Check::OneOf),
            source.not.as_deref().map(|branch| Check::Not(self.branch(branch))),
            source.unique_items.then_some(Check::UniqueItems),
        ];
        arena.list(checks.into_iter().flatten())
    }

    fn pattern(&mut self, text: &'a str, source: &Schema) -> Check<'a> {
        self.arena.pattern(text).map(Check::Matches).unwrap_or_else(|why| {
            let message = format!(
                "this pattern cannot be used, so validation refuses every string here: {why}"
            );
            let help =
                "the API server reads Go's RE2 syntax, which has no lookaround or backreferences";
            self.diagnostics.push(source.origin.key("pattern").warning(message).help(help));
            Check::UnusablePattern(text, why)
        })
    }
}

fn has_embedded(schema: &Schema) -> bool {
    schema.embedded_resource || schema.children().any(has_embedded)
}
