//! The nodes of a schema that lead to rules, with the rules compiled.

use super::check::{self, Checked};
use super::expr::Expr;
use super::field_path;
use super::ty::Ty;
use super::view::{Uses, View};
use crate::Diagnostics;
use crate::schema::{self, Schema};

pub(super) struct Node {
    /// The type of `self`, if there are rules here.
    pub view: Option<View>,
    pub rules: Vec<Rule>,
    pub properties: Vec<(String, Node)>,
    /// The items of a list or the values of a map.
    pub elements: Option<Box<Node>>,
}

pub(super) struct Rule {
    /// The rule, or why it could not be compiled.
    pub check: Result<Program, String>,
    pub message: Option<String>,
    pub message_expression: Option<Program>,
    /// A variant of the runtime's `Reason` other than the default.
    pub reason: Option<&'static str>,
    /// As the server prints it; empty if there is none.
    pub field_path: String,
    /// A variant of the runtime's `OldSelf` other than the default.
    pub old_self: Option<&'static str>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Program {
    pub text: String,
    pub expr: Expr,
}

pub(super) fn has_rules(schema: &Schema) -> bool {
    !schema.rules.is_empty() || children(schema).chain(branches(schema)).any(has_rules)
}

pub(super) fn build(root: &Schema, diagnostics: &mut Diagnostics) -> Option<Node> {
    node(root, true, diagnostics)
}

fn children(schema: &Schema) -> impl Iterator<Item = &Schema> {
    schema.properties.values().chain(schema.items.as_deref()).chain(schema.values())
}

fn branches(schema: &Schema) -> impl Iterator<Item = &Schema> {
    let lists = [&schema.all_of, &schema.any_of, &schema.one_of];
    lists.into_iter().flatten().chain(schema.not.as_deref())
}

fn node(schema: &Schema, is_root: bool, diagnostics: &mut Diagnostics) -> Option<Node> {
    let mut uses = Uses::default();
    let mut rules = Vec::new();
    for rule in schema.rules.iter().filter(|rule| !rule.rule.trim().is_empty()) {
        let compiled = compile(rule, schema, is_root, &mut uses, diagnostics);
        rules.push(compiled.unwrap_or_else(|why| uncompiled(rule, why, diagnostics)));
    }
    let mut within_branches: Vec<_> = branches(schema).collect();
    while let Some(branch) = within_branches.pop() {
        within_branches.extend(children(branch).chain(branches(branch)));
        let why = "the server allows no rule within allOf, anyOf, oneOf or not";
        rules.extend(branch.rules.iter().map(|rule| uncompiled(rule, why.into(), diagnostics)));
    }

    let properties: Vec<_> = (schema.properties.iter())
        .filter_map(|(key, property)| Some((key.clone(), node(property, false, diagnostics)?)))
        .collect();
    let elements = schema.items.as_deref().or(schema.values());
    let elements = elements.and_then(|element| node(element, false, diagnostics)).map(Box::new);
    let view = (!rules.is_empty()).then(|| uses.view(schema, is_root));
    (view.is_some() || !properties.is_empty() || elements.is_some()).then_some(Node {
        view,
        rules,
        properties,
        elements,
    })
}

fn compile(
    rule: &schema::Rule,
    schema: &Schema,
    is_root: bool,
    uses: &mut Uses,
    diagnostics: &mut Diagnostics,
) -> Result<Rule, String> {
    let this = Ty::of(schema, is_root).ok_or("rules cannot see a value that has no type")?;
    let old = if rule.optional_old_self { Ty::optional(this.clone()) } else { this.clone() };
    let mut compile = |text: &str, result| {
        let Checked { expr, uses_old } = check::check(text, &this, &old, &result, uses)?;
        Ok::<_, String>((Program { text: text.trim().to_owned(), expr }, uses_old))
    };
    let (check, uses_old) = compile(&rule.rule, Ty::BOOL)?;

    // A fault in the rest changes how a failure is worded, and never the verdict.
    let mut ignore = |key: &str, why: String| {
        let warning = rule.origin.key(key).warning(format!("this `{key}` is ignored: {why}"));
        diagnostics.push(warning.help("correct it, since the server refuses such a CRD"));
    };
    let message_expression = rule.message_expression.as_deref().filter(|text| !text.is_empty());
    let message_expression = message_expression.and_then(|text| {
        compile(text, Ty::STRING).map_err(|why| ignore("messageExpression", why)).ok()
    });
    let field_path = field_path::normalize(rule.field_path.as_deref().unwrap_or_default(), schema);
    let field_path = field_path.map_err(|why| ignore("fieldPath", why)).unwrap_or_default();
    let reason = match rule.reason.as_deref() {
        None | Some("FieldValueInvalid") => None,
        Some("FieldValueForbidden") => Some("Forbidden"),
        Some("FieldValueRequired") => Some("Required"),
        Some("FieldValueDuplicate") => Some("Duplicate"),
        Some(other) => {
            ignore("reason", format!("a rule cannot have the reason `{other}`"));
            None
        }
    };
    let message = rule.message.as_deref().map(str::trim).filter(|text| !text.is_empty());
    Ok(Rule {
        check: Ok(check),
        message: message.map(str::to_owned),
        message_expression: message_expression.map(|(program, _)| program),
        reason,
        field_path,
        old_self: uses_old.then_some(if rule.optional_old_self { "Optional" } else { "Required" }),
    })
}

fn uncompiled(rule: &schema::Rule, why: String, diagnostics: &mut Diagnostics) -> Rule {
    let warning = rule.origin.key("rule").warning(format!("this rule cannot be compiled: {why}"));
    diagnostics.push(warning.help("correct it; until then no object that it applies to is valid"));
    Rule {
        check: Err(why),
        message: None,
        message_expression: None,
        reason: None,
        field_path: String::new(),
        old_self: None,
    }
}
