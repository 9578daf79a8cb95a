//! Whether a schema is structural: `ValidateStructural`, in apiextensions-apiserver's
//! `pkg/apiserver/schema`.
//!
//! A structural schema says what is stored with `type`, `properties`, `items` and
//! `additionalProperties` alone. The branches of `allOf`, `anyOf`, `oneOf` and `not` may only narrow
//! the values.

use crdsmith_engine::ENVELOPE;

use super::findings::LintFindings;
use super::node::{EMBEDDED, INT_OR_STRING, LIST_TYPE, MAP_KEYS, MAP_TYPE, PRESERVE, SchemaNode};
use super::{keywords, lists};
use crate::schema::{self, Additional, Schema, Type};

/// `allowedAtRootSchema` lists the others.
#[rustfmt::skip]
const NOT_IN_A_ROOT_WITH_STATUS: [&str; 15] = [
    "allOf", "anyOf", "default", "definitions", "enum", "maxProperties", "minProperties", "not",
    "oneOf", "patternProperties", EMBEDDED, INT_OR_STRING, LIST_TYPE, MAP_KEYS, MAP_TYPE,
];

/// `validateNestedValueValidation`. Compiling reports a rule in a branch.
#[rustfmt::skip]
const NOT_IN_A_BRANCH: [&str; 12] = [
    "additionalProperties", "default", "description", "nullable", "title", "type",
    EMBEDDED, INT_OR_STRING, LIST_TYPE, MAP_KEYS, MAP_TYPE, PRESERVE,
];

/// Where a node is, as far as that limits what it may say.
#[derive(Clone, Copy, Default)]
struct NodePosition {
    /// Within the `apiVersion`, `kind` or `metadata` of the root or of an embedded resource.
    in_envelope: bool,
    /// Where this is, if no default may be set here.
    no_defaults: Option<&'static str>,
}

pub(super) fn check(root: SchemaNode<'_>, has_status: bool, findings: &mut LintFindings) {
    if root.schema.nullable {
        findings.refuse(&root.at("nullable"), "the root of a schema cannot be null", "remove it");
    }
    if root.has("additionalProperties") {
        findings.refuse(
            &root.at("additionalProperties"),
            "the API server refuses `additionalProperties` at the root",
            format!("remove it; `{PRESERVE}: true` keeps any fields"),
        );
    }
    // Here even an empty map counts.
    let is_set = |keyword: &&str| root.has(keyword) || root.json[keyword].is_object();
    for keyword in NOT_IN_A_ROOT_WITH_STATUS.into_iter().filter(|it| has_status && is_set(it)) {
        findings.refuse(
            &root.at(keyword),
            format!("with the status subresource, the API server refuses `{keyword}` at the root"),
            "move it into `spec`, or say the same with a rule in `x-kubernetes-validations`",
        );
    }
    if let Some(metadata) = root.property("metadata") {
        root_metadata(metadata, findings);
    }
    for branch in root.schema.branches() {
        declared_outside(branch, root.schema, findings);
    }
    value(root, true, NodePosition::default(), findings);
}

/// `validateStructuralInvariants`.
fn value(node: SchemaNode<'_>, is_root: bool, position: NodePosition, findings: &mut LintFindings) {
    let schema = node.schema;
    keywords::check(node, findings);
    lists::check(node, findings);
    types(node, findings);
    if schema.embedded_resource {
        embedded(node, position, findings);
    }
    if let (Some(_), Some(place)) = (&schema.default, position.no_defaults) {
        let message = format!("the API server refuses a default {place}");
        findings.refuse(&node.at("default"), message, "remove it");
    }
    branches(node, is_int_or_string(node), true, findings);

    for (key, property) in node.properties() {
        let mut position = position;
        if (is_root || schema.embedded_resource) && ENVELOPE.contains(&key) {
            let ty = if key == "metadata" { "object" } else { "string" };
            if property.ty() != ty {
                let message = format!("the `{key}` of a resource must have the type `{ty}`");
                findings.refuse(&property.at("type"), message, format!("write `type: {ty}`"));
            }
            position.in_envelope = true;
            if is_root {
                position.no_defaults = Some("in the root's `apiVersion`, `kind` or `metadata`");
            }
        }
        value(property, false, position, findings);
    }
    if let Some(items) = node.items() {
        value(items, false, position, findings);
    }
    if let Some(values) = node.values() {
        let in_a_map = position.in_envelope.then_some("for the values of a map in `metadata`");
        value(values, false, NodePosition { no_defaults: in_a_map, ..position }, findings);
    }
}

fn types(node: SchemaNode<'_>, findings: &mut LintFindings) {
    let schema = node.schema;
    match node.ty() {
        "" if schema.ty == Type::Any && !schema.preserve_unknown => findings.refuse(
            &node.at("type"),
            "this schema has no `type`, which the API server requires",
            match schema.branches().next() {
                Some(_) => "state the type and every field here, and leave only checks such as `required` to the branches".to_owned(),
                None => format!("add one, or `{PRESERVE}: true` for any value"),
            },
        ),
        "array" if schema.items.is_none() && schema.tuple_items.as_ref().is_none_or(Vec::is_empty) => {
            findings.refuse(
                &node.at("items"),
                "this list has no `items`, which the API server requires",
                format!("add their schema, or `items: {{ {PRESERVE}: true }}` for any values"),
            );
        }
        _ => {}
    }
    for (keyword, is_set) in
        [(PRESERVE, schema.preserve_unknown), (EMBEDDED, schema.embedded_resource)]
    {
        if is_set && schema.ty == Type::IntOrString {
            let message = format!("the API server refuses `{keyword}` beside `{INT_OR_STRING}`");
            findings.refuse(&node.at(keyword), message, "remove one of the two");
        }
    }
}

fn embedded(node: SchemaNode<'_>, position: NodePosition, findings: &mut LintFindings) {
    let mut refuse = |keyword, fault: &str, help: &str| {
        findings.refuse(&node.at(keyword), format!("an embedded resource {fault}"), help);
    };
    if node.ty() != "object" {
        refuse("type", "must be an object", "write `type: object`");
    }
    if node.has("additionalProperties") {
        refuse("additionalProperties", "cannot be a map", "remove `additionalProperties`");
    }
    if node.schema.properties.is_empty() && !node.schema.preserve_unknown {
        refuse(
            "properties",
            "must have fields",
            &format!("add `properties` or `{PRESERVE}: true`"),
        );
    }
    if position.in_envelope {
        refuse(EMBEDDED, "cannot be in `apiVersion`, `kind` or `metadata`", "remove this keyword");
    }
}

/// `validateStructuralMetadataInvariants`.
fn root_metadata(metadata: SchemaNode<'_>, findings: &mut LintFindings) {
    const MESSAGE: &str = "the root's `metadata` may only constrain `name` and `generateName`";
    const HELP: &str = "remove this; the API server has its own schema for the rest";
    for keyword in beyond_type(metadata).filter(|it| !matches!(*it, "properties" | "default")) {
        findings.refuse(&metadata.at(keyword), MESSAGE, HELP);
    }
    for (key, property) in metadata.properties() {
        if !matches!(key, "name" | "generateName") {
            findings.refuse(&property.schema.origin, MESSAGE, HELP);
        }
    }
}

/// The keywords other than `type` that the server's `Structural` holds of a node.
fn beyond_type(node: SchemaNode<'_>) -> impl Iterator<Item = &str> {
    node.keywords().filter(move |&keyword| match keyword {
        "type" | "example" | "externalDocs" => false,
        "allOf" | "anyOf" | "oneOf" | "enum" => node.json[keyword].get(0).is_some(),
        "items" => node.schema.items.is_some(),
        _ => schema::is_keyword(keyword) && node.has(keyword),
    })
}

/// Whether its `anyOf` is exactly the one that may name types: `isIntOrStringAnyOfPattern`.
fn is_int_or_string(node: SchemaNode<'_>) -> bool {
    let any_of = node.branches().filter(|(keyword, ..)| *keyword == "anyOf");
    let bare_types = any_of.map(|(.., it)| {
        let counts = |keyword: &&str| *keyword == MAP_KEYS || is_set_in_branch(it, keyword);
        beyond_type(it).find(counts).map_or(it.ty(), |_| "")
    });
    bare_types.eq(["integer", "string"])
}

/// `validateValueValidation`. That `anyOf` may be a value's own, or in its first `allOf`.
fn branches(node: SchemaNode<'_>, skips_any_of: bool, is_value: bool, findings: &mut LintFindings) {
    for (keyword, index, inner) in node.branches() {
        if skips_any_of && keyword == "anyOf" {
            keywords::check(inner, findings);
        } else {
            let is_first = is_value && (keyword, index) == ("allOf", 0);
            branch(inner, is_first && is_int_or_string(inner), findings);
        }
    }
}

fn branch(node: SchemaNode<'_>, skips_any_of: bool, findings: &mut LintFindings) {
    const WITHIN: &str = "within `allOf`, `anyOf`, `oneOf` or `not`";
    keywords::check(node, findings);
    let is_refused = |it: &&str| NOT_IN_A_BRANCH.contains(it) && is_set_in_branch(node, it);
    for keyword in node.keywords().filter(is_refused) {
        let message = format!("the API server refuses `{keyword}` {WITHIN}");
        findings.refuse(&node.at(keyword), message, "move it to the schema outside, or remove it");
    }
    if let Some(metadata) = node.schema.properties.get("metadata") {
        let message = format!("the API server refuses a property named `metadata` {WITHIN}");
        findings.refuse(&metadata.origin, message, "say the same with a rule, or remove it");
    }
    branches(node, skips_any_of, false, findings);
    for inner in node.properties().map(|(_, property)| property).chain(node.items()) {
        branch(inner, false, findings);
    }
}

fn is_set_in_branch(node: SchemaNode<'_>, keyword: &str) -> bool {
    match keyword {
        "additionalProperties" => !matches!(node.schema.additional, Additional::Allowed(false)),
        MAP_KEYS => node.json[MAP_KEYS].get(0).is_some(),
        // `keywords` reports `false`.
        PRESERVE => node.schema.preserve_unknown,
        _ => node.has(keyword),
    }
}

/// What the root's branches name must be declared outside them: `validateStructuralCompleteness`.
fn declared_outside(branch: &Schema, outside: &Schema, findings: &mut LintFindings) {
    branch.branches().for_each(|inner| declared_outside(inner, outside, findings));
    let properties = branch.properties.iter().map(|(key, inner)| {
        (inner, outside.properties.get(key), outside.origin.key("properties").key(key))
    });
    let items = (branch.items.as_deref())
        .map(|inner| (inner, outside.items.as_deref(), outside.origin.key("items")));
    for (inner, declared, at) in properties.chain(items) {
        match declared {
            Some(declared) => declared_outside(inner, declared, findings),
            None => findings.refuse(
                &at,
                format!("the branch at {} names something that is not declared here", inner.origin),
                "declare it here too, with its type",
            ),
        }
    }
}
