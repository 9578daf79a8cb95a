//! The keywords that no schema may have, wherever it is: `specStandardValidatorV3.validate` and
//! `validateUnsupportedFields`.

use super::findings::{LintFindings, one_of};
use super::node::{LIST_TYPE, PRESERVE, SchemaNode};
use crate::schema::{self, Additional, Type};

pub(super) fn check(node: SchemaNode<'_>, findings: &mut LintFindings) {
    const SPELL_OUT: &str =
        "spell the schema out with `properties`, `items` or `additionalProperties`";
    let schema = node.schema;
    for keyword in schema.other.keys().map(String::as_str) {
        let help = match keyword {
            "$ref" | "additionalItems" | "definitions" | "dependencies" | "patternProperties" => {
                SPELL_OUT
            }
            "id" | "$schema" => "remove it",
            PRESERVE => {
                let message = format!("the API server refuses `{PRESERVE}: false`");
                findings.refuse(&node.at(keyword), message, "remove it, which means the same");
                continue;
            }
            _ => {
                unknown(node, keyword, findings);
                continue;
            }
        };
        if node.has(keyword) {
            let message = format!("the API server refuses `{keyword}` in a CRD");
            findings.refuse(&node.at(keyword), message, help);
        }
    }
    match node.ty() {
        "null" => findings.refuse(
            &node.at("type"),
            "the API server knows no type `null`",
            "use `nullable: true`",
        ),
        ty if ty.is_empty() || ty == schema.ty.keyword() => {}
        ty => {
            findings.extend(one_of(ty, &Type::NAMED.map(Type::keyword), "type", &node.at("type")))
        }
    }
    if schema.unique_items {
        let message = "the API server refuses `uniqueItems: true`";
        findings.refuse(&node.at("uniqueItems"), message, format!("use `{LIST_TYPE}: set`"));
    }
    if schema.tuple_items.as_ref().is_some_and(|items| !items.is_empty()) {
        let message = "the API server refuses a schema for each position of a list";
        findings.refuse(&node.at("items"), message, "give one schema for all the items");
    }
    if !schema.properties.is_empty()
        && matches!(schema.additional, Additional::Allowed(false) | Additional::Schema(_))
    {
        findings.refuse(
            &node.at("additionalProperties"),
            "the API server refuses `additionalProperties` beside `properties`",
            format!("remove it: other fields are pruned, or kept with `{PRESERVE}: true`"),
        );
    }
}

fn unknown(node: SchemaNode<'_>, keyword: &str, findings: &mut LintFindings) {
    if !schema::is_keyword(keyword) && findings.unknown_keywords.insert(keyword.to_owned()) {
        findings.warn(
            &node.at(keyword),
            format!(
                "the API server knows no keyword `{keyword}`, so it drops it and kubectl refuses it"
            ),
            "check its spelling and its indentation; a field belongs under `properties`",
        );
    }
}
