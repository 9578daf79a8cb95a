//! Reads the keywords of a schema as they are written, and reports each that has the wrong form.

use crdsmith_engine::Location;
use serde_json::{Map, Value, json};

use super::envelope::{self, GoType};
use super::{Additional, Bound, ListType, Schema, Type, Validation};
use crate::Diagnostics;
use crate::load::Origin;

const RULE: GoType = GoType::Object(&[
    ("fieldPath", GoType::Text),
    ("message", GoType::Text),
    ("messageExpression", GoType::Text),
    ("optionalOldSelf", GoType::Flag),
    ("reason", GoType::Text),
    ("rule", GoType::Text),
]);

/// The form of each keyword whose value holds no schema.
fn form_of(keyword: &str) -> Option<GoType> {
    Some(match keyword {
        "type"
        | "description"
        | "format"
        | "pattern"
        | "title"
        | "id"
        | "$schema"
        | "x-kubernetes-list-type"
        | "x-kubernetes-map-type" => GoType::Text,
        "nullable"
        | "exclusiveMinimum"
        | "exclusiveMaximum"
        | "uniqueItems"
        | "x-kubernetes-int-or-string"
        | "x-kubernetes-preserve-unknown-fields"
        | "x-kubernetes-embedded-resource" => GoType::Flag,
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => {
            GoType::Integer
        }
        "minimum" | "maximum" | "multipleOf" => GoType::Number,
        "required" | "x-kubernetes-list-map-keys" => GoType::List(&GoType::Text),
        "enum" | "allOf" | "anyOf" | "oneOf" => GoType::List(&GoType::Any),
        "properties" => GoType::Object(&[]),
        "externalDocs" => GoType::Object(&[("description", GoType::Text), ("url", GoType::Text)]),
        "x-kubernetes-validations" => GoType::List(&RULE),
        _ => return None,
    })
}

/// Whether the server takes a keyword in a CRD.
pub(crate) fn is_known(keyword: &str) -> bool {
    form_of(keyword).is_some()
        || matches!(keyword, "additionalProperties" | "default" | "example" | "items" | "not")
}

/// Reads a schema. Its JSON loses only the nulls that the server's decoder drops too.
pub(super) fn read(value: &mut Value, origin: Origin, diagnostics: &mut Diagnostics) -> Schema {
    if value.is_null() {
        *value = json!({});
    }
    let mut schema = Schema { origin, ..Schema::default() };
    let Some(keywords) = value.as_object_mut() else {
        let message = format!("expected a schema, found {}", envelope::describe(value));
        let help = "write a map of keywords, such as `type: string`";
        diagnostics.push(schema.origin.error(message).help(help));
        return schema;
    };
    keywords.retain(|keyword, value| {
        let at = &Location::Property(&Location::Root, keyword);
        !value.is_null()
            && form_of(keyword)
                .is_none_or(|form| form.check(value, &schema.origin, at, diagnostics))
    });
    for (keyword, value) in &mut *keywords {
        read_children(&mut schema, keyword, value, diagnostics);
    }
    for (keyword, value) in &*keywords {
        if !read_keyword(&mut schema, keyword, keywords) {
            schema.other.insert(keyword.clone(), value.clone());
        }
    }
    schema
}

/// Reads a keyword if it is one that holds schemas.
fn read_children(
    schema: &mut Schema,
    keyword: &str,
    value: &mut Value,
    diagnostics: &mut Diagnostics,
) {
    let at = || schema.origin.key(keyword);
    let mut list = |items: &mut Vec<Value>| {
        let (at, items) = (at(), items.iter_mut().enumerate());
        items.map(|(index, item)| read(item, at.index(index), diagnostics)).collect()
    };
    match (keyword, value) {
        ("properties", Value::Object(properties)) => {
            let at = at();
            let property =
                |(key, value): (&String, _)| (key.clone(), read(value, at.key(key), diagnostics));
            schema.properties = properties.iter_mut().map(property).collect();
            // The engine searches them by halves.
            schema.properties.sort_unstable_keys();
        }
        ("items", Value::Array(items)) => schema.tuple_items = Some(list(items)),
        ("items", value) => schema.items = Some(Box::new(read(value, at(), diagnostics))),
        ("additionalProperties", Value::Bool(allowed)) => {
            schema.additional = Additional::Allowed(*allowed)
        }
        ("additionalProperties", value) => {
            schema.additional = Additional::Schema(Box::new(read(value, at(), diagnostics)));
        }
        ("allOf", Value::Array(items)) => schema.all_of = list(items),
        ("anyOf", Value::Array(items)) => schema.any_of = list(items),
        ("oneOf", Value::Array(items)) => schema.one_of = list(items),
        ("not", value) => schema.not = Some(Box::new(read(value, at(), diagnostics))),
        _ => {}
    }
}

/// Returns whether a field of the schema now holds what the keyword says.
fn read_keyword(schema: &mut Schema, keyword: &str, keywords: &Map<String, Value>) -> bool {
    const LIST_TYPE: &str = "x-kubernetes-list-type";
    const MAP_KEYS: &str = "x-kubernetes-list-map-keys";
    const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
    let sibling = |keyword| keywords.get(keyword).unwrap_or(&Value::Null);
    let value = &keywords[keyword];
    let bound = |exclusive| {
        value.as_f64().map(|value| Bound { value, exclusive: sibling(exclusive) == true })
    };
    match keyword {
        "properties" | "items" | "additionalProperties" | "allOf" | "anyOf" | "oneOf" | "not" => {}
        "type" if sibling(INT_OR_STRING) != true => {
            match Type::NAMED.into_iter().find(|ty| value == ty.keyword()) {
                Some(ty) => schema.ty = ty,
                None => return false,
            }
        }
        INT_OR_STRING if value == true => schema.ty = Type::IntOrString,
        "description" => schema.description = envelope::text(value),
        "format" => schema.format = envelope::text(value),
        "pattern" => schema.pattern = envelope::text(value),
        "uniqueItems" => schema.unique_items = value == true,
        "nullable" => schema.nullable = value == true,
        "default" => schema.default = Some(value.clone()),
        "enum" => schema.allowed = value.as_array().cloned().unwrap_or_default(),
        "minimum" => schema.minimum = bound("exclusiveMinimum"),
        "maximum" => schema.maximum = bound("exclusiveMaximum"),
        "exclusiveMinimum" => return keywords.contains_key("minimum"),
        "exclusiveMaximum" => return keywords.contains_key("maximum"),
        "multipleOf" => schema.multiple_of = value.as_f64(),
        "minLength" => schema.min_length = value.as_i64(),
        "maxLength" => schema.max_length = value.as_i64(),
        "minItems" => schema.min_items = value.as_i64(),
        "maxItems" => schema.max_items = value.as_i64(),
        "minProperties" => schema.min_properties = value.as_i64(),
        "maxProperties" => schema.max_properties = value.as_i64(),
        "required" => schema.required = envelope::texts(value).collect(),
        LIST_TYPE if value == "set" => schema.list_type = ListType::Set,
        LIST_TYPE if value == "map" => {
            schema.list_type = ListType::Map(envelope::texts(sibling(MAP_KEYS)).collect())
        }
        MAP_KEYS => return sibling(LIST_TYPE) == "map",
        "x-kubernetes-map-type" if value == "atomic" => schema.atomic_map = true,
        "x-kubernetes-preserve-unknown-fields" if value == true => schema.preserve_unknown = true,
        "x-kubernetes-embedded-resource" => schema.embedded_resource = value == true,
        "x-kubernetes-validations" => schema.rules = rules(value, &schema.origin.key(keyword)),
        _ => return false,
    }
    true
}

fn rules(value: &Value, origin: &Origin) -> Vec<Validation> {
    let rule = |(index, rule): (usize, &Value)| Validation {
        rule: envelope::text(&rule["rule"]).unwrap_or_default(),
        message: envelope::text(&rule["message"]),
        message_expression: envelope::text(&rule["messageExpression"]),
        reason: rule["reason"].as_str().map(str::to_owned),
        field_path: envelope::text(&rule["fieldPath"]),
        optional_old_self: rule["optionalOldSelf"].as_bool(),
        unknown: RULE.unknown_fields(rule, origin, &Location::Index(&Location::Root, index)),
        origin: origin.index(index),
    };
    value.as_array().into_iter().flatten().enumerate().map(rule).collect()
}
