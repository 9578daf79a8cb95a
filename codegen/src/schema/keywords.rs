//! Reads the keywords of a schema, and reports each one that has the wrong form.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Map, Value, json};

use super::envelope::{self, Form};
use super::{Additional, Bound, ListType, Rule, Schema, Type};
use crate::load::{Origin, Step};
use crate::{Diagnostics, pattern};

const RULE: Form = Form::Object(&[
    ("fieldPath", Form::Text),
    ("message", Form::Text),
    ("messageExpression", Form::Text),
    ("optionalOldSelf", Form::Flag),
    ("reason", Form::Text),
    ("rule", Form::Text),
]);

/// The form of each keyword whose value holds no schema.
fn form_of(keyword: &str) -> Option<Form> {
    Some(match keyword {
        "type"
        | "description"
        | "format"
        | "pattern"
        | "title"
        | "id"
        | "$schema"
        | "$ref"
        | "x-kubernetes-list-type"
        | "x-kubernetes-map-type" => Form::Text,
        "nullable"
        | "exclusiveMinimum"
        | "exclusiveMaximum"
        | "uniqueItems"
        | "x-kubernetes-int-or-string"
        | "x-kubernetes-preserve-unknown-fields"
        | "x-kubernetes-embedded-resource" => Form::Flag,
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => {
            Form::Integer
        }
        "minimum" | "maximum" | "multipleOf" => Form::Number,
        "required" | "x-kubernetes-list-map-keys" => Form::List(&Form::Text),
        "enum" | "allOf" | "anyOf" | "oneOf" => Form::List(&Form::Any),
        "properties" => Form::Object(&[]),
        "externalDocs" => Form::Object(&[("description", Form::Text), ("url", Form::Text)]),
        "x-kubernetes-validations" => Form::List(&RULE),
        _ => return None,
    })
}

/// Reads a schema, and tidies its JSON so that k8s-openapi can read that too.
pub(super) fn read(value: &mut Value, origin: &Origin, diagnostics: &mut Diagnostics) -> Schema {
    let mut reader = Reader {
        origin,
        steps: Vec::new(),
        usable_patterns: HashSet::new(),
        unknown_types: BTreeSet::new(),
        unknown_keywords: BTreeSet::new(),
        diagnostics,
    };
    reader.schema(value)
}

struct Reader<'a> {
    origin: &'a Origin,
    steps: Vec<Step>,
    /// A large schema repeats a few patterns many times.
    usable_patterns: HashSet<String>,
    /// Each is reported once, as a schema that has one tends to have hundreds.
    unknown_types: BTreeSet<String>,
    /// Likewise.
    unknown_keywords: BTreeSet<String>,
    diagnostics: &'a mut Diagnostics,
}

impl Reader<'_> {
    fn at(&self, keyword: &str) -> Origin {
        self.origin.join(self.steps.clone()).key(keyword)
    }

    fn below<T>(&mut self, step: Step, read: impl FnOnce(&mut Self) -> T) -> T {
        self.steps.push(step);
        let result = read(self);
        self.steps.pop();
        result
    }

    fn child(&mut self, key: &str, value: &mut Value) -> Schema {
        self.below(Step::Key(key.to_owned()), |reader| reader.schema(value))
    }

    fn children(&mut self, key: &str, value: &mut Value) -> Vec<Schema> {
        self.below(Step::Key(key.to_owned()), |reader| {
            let items = value.as_array_mut().into_iter().flatten().enumerate();
            items
                .map(|(index, item)| reader.below(Step::Index(index), |reader| reader.schema(item)))
                .collect()
        })
    }

    fn schema(&mut self, value: &mut Value) -> Schema {
        if value.is_null() {
            *value = json!({});
        }
        let Some(keywords) = value.as_object_mut() else {
            let error = self
                .origin
                .join(self.steps.clone())
                .error(format!("expected a schema, found {}", envelope::describe(value)));
            self.diagnostics.push(error.help("write a map of keywords, such as `type: string`"));
            return Schema::default();
        };
        keywords.retain(|keyword, value| self.is_usable(keyword, value));
        let mut schema = self.without_children(keywords);
        for (keyword, value) in keywords {
            match (keyword.as_str(), value) {
                ("properties", Value::Object(properties)) => {
                    schema.properties = self.below(Step::Key(keyword.clone()), |reader| {
                        properties
                            .iter_mut()
                            .map(|(key, value)| (key.clone(), reader.child(key, value)))
                            .collect()
                    });
                }
                ("items", tuple @ Value::Array(_)) => {
                    self.children(keyword, tuple);
                    let message = "the API server refuses a schema for each position, so the items are free-form and unchecked";
                    let help = "give one schema for all the items";
                    self.diagnostics.push(self.at(keyword).warning(message).help(help));
                }
                ("items", value) => schema.items = Some(Box::new(self.child(keyword, value))),
                ("additionalProperties", Value::Bool(allowed)) => {
                    schema.additional = Additional::Allowed(*allowed)
                }
                ("additionalProperties", value) => {
                    schema.additional = Additional::Schema(Box::new(self.child(keyword, value)))
                }
                ("allOf", value) => schema.all_of = self.children(keyword, value),
                ("anyOf", value) => schema.any_of = self.children(keyword, value),
                ("oneOf", value) => schema.one_of = self.children(keyword, value),
                ("not", value) => schema.not = Some(Box::new(self.child(keyword, value))),
                _ => {}
            }
        }
        schema
    }

    fn is_usable(&mut self, keyword: &str, value: &mut Value) -> bool {
        if value.is_null() {
            return false;
        }
        if matches!(
            keyword,
            "$ref" | "definitions" | "dependencies" | "patternProperties" | "additionalItems"
        ) {
            let warning = self
                .at(keyword)
                .warning(format!("the API server refuses `{keyword}` in a CRD, so it is left out"));
            self.diagnostics.push(
                warning.help(
                    "spell the schema out with `properties`, `items` or `additionalProperties`",
                ),
            );
            return false;
        }
        if matches!(keyword, "additionalProperties" | "default" | "example" | "items" | "not") {
            return true;
        }
        let Some(form) = form_of(keyword) else {
            if self.unknown_keywords.insert(keyword.to_owned()) {
                let message =
                    format!("the API server knows no keyword `{keyword}`, so it is left out");
                let help =
                    "check its spelling and its indentation; a field belongs under `properties`";
                self.diagnostics.push(self.at(keyword).warning(message).help(help));
            }
            return false;
        };
        let faults = form.faults(value);
        if !faults.is_empty() {
            envelope::report(faults, &self.at(keyword), self.diagnostics);
            return false;
        }
        true
    }

    fn without_children(&mut self, keywords: &Map<String, Value>) -> Schema {
        let mut schema = Schema::default();
        let is_set = |keyword| keywords.get(keyword) == Some(&Value::Bool(true));
        for (keyword, value) in keywords {
            let bound = |exclusive| {
                value.as_f64().map(|value| Bound { value, exclusive: is_set(exclusive) })
            };
            match keyword.as_str() {
                "type" => schema.ty = self.type_named(value.as_str().unwrap_or_default()),
                "description" => schema.description = envelope::text(value),
                "format" => schema.format = envelope::text(value),
                "pattern" => schema.pattern = self.pattern(value),
                "uniqueItems" => schema.unique_items = value == true,
                "nullable" => schema.nullable = value == true,
                "default" => schema.default = Some(value.clone()),
                "enum" => schema.allowed = value.as_array().cloned().unwrap_or_default(),
                "minimum" => schema.minimum = bound("exclusiveMinimum"),
                "maximum" => schema.maximum = bound("exclusiveMaximum"),
                "multipleOf" => schema.multiple_of = value.as_f64(),
                "minLength" => schema.min_length = value.as_i64(),
                "maxLength" => schema.max_length = value.as_i64(),
                "minItems" => schema.min_items = value.as_i64(),
                "maxItems" => schema.max_items = value.as_i64(),
                "minProperties" => schema.min_properties = value.as_i64(),
                "maxProperties" => schema.max_properties = value.as_i64(),
                "required" => schema.required = envelope::texts(value).collect(),
                "x-kubernetes-list-type" if value == "set" => schema.list_type = ListType::Set,
                "x-kubernetes-list-type" if value == "map" => {
                    let keys = keywords.get("x-kubernetes-list-map-keys");
                    schema.list_type =
                        ListType::Map(keys.into_iter().flat_map(envelope::texts).collect());
                }
                "x-kubernetes-map-type" => schema.atomic_map = value == "atomic",
                "x-kubernetes-int-or-string" => schema.int_or_string = value == true,
                "x-kubernetes-preserve-unknown-fields" => schema.preserve_unknown = value == true,
                "x-kubernetes-embedded-resource" => schema.embedded_resource = value == true,
                "x-kubernetes-validations" => schema.rules = rules(value, &self.at(keyword)),
                _ => {}
            }
        }
        schema
    }

    fn pattern(&mut self, value: &Value) -> Option<String> {
        let source = envelope::text(value)?;
        if !self.usable_patterns.contains(&source) {
            match pattern::translate(&source) {
                Ok(_) => drop(self.usable_patterns.insert(source.clone())),
                Err(problem) => {
                    let message = format!(
                        "this pattern cannot be used, so validation refuses every string here: {problem}"
                    );
                    let help = "the API server reads Go's RE2 syntax, which has no lookaround or backreferences";
                    self.diagnostics.push(self.at("pattern").warning(message).help(help));
                }
            }
        }
        Some(source)
    }

    fn type_named(&mut self, name: &str) -> Option<Type> {
        let found = Type::ALL.into_iter().find(|ty| ty.name() == name);
        if found.is_none() && !name.is_empty() && self.unknown_types.insert(name.to_owned()) {
            let message = format!(
                "the API server knows no type `{name}`, so every field of that type is left free-form"
            );
            let warning = self.at("type").warning(message);
            self.diagnostics.push(warning.suggest(name, Type::ALL.map(Type::name)));
        }
        found
    }
}

fn rules(value: &Value, origin: &Origin) -> Vec<Rule> {
    let rule = |(index, rule): (usize, &Value)| Rule {
        rule: envelope::text(&rule["rule"]).unwrap_or_default(),
        message: envelope::text(&rule["message"]),
        message_expression: envelope::text(&rule["messageExpression"]),
        reason: envelope::text(&rule["reason"]),
        field_path: envelope::text(&rule["fieldPath"]),
        optional_old_self: rule["optionalOldSelf"] == true,
        origin: origin.index(index),
    };
    value.as_array().into_iter().flatten().enumerate().map(rule).collect()
}
