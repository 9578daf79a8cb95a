//! The functions that the user has to write.

use super::compare::{Form, form};
use super::rule::RuleField;
use super::{Action, Function, Plan};
use crate::schema::{Schema, Type};
use crate::settings::path_text;

/// The module at the root of the output that holds the user's functions.
pub(crate) const USER_MODULE: &str = "conversions";

/// A function that a rule looks for in [`USER_MODULE`].
pub(crate) struct UserFunction<'p> {
    pub name: &'p str,
    /// The fields that it reads, and those that it sets, as text for people.
    pub fields: [String; 2],
    /// Rust types that suit its argument and its result, as text for people.
    pub types: [String; 2],
}

impl Plan<'_> {
    pub fn user_functions(&self) -> Vec<UserFunction<'_>> {
        let mut found = Vec::<UserFunction<'_>>::new();
        for (kind, link) in self.kinds.iter().flat_map(|k| k.links.iter().map(move |l| (k, l))) {
            for rule in &link.rules {
                let Action::Functions(functions) = &rule.action else { continue };
                for (function, sides) in functions.iter().zip([[0, 1], [1, 0]]) {
                    let Function::Local(name) = function else { continue };
                    let fields = sides.map(|side| {
                        let paths = rule.fields[side].iter().map(|field| path_text(&field.path));
                        let version = &kind.versions[link.versions[side]].name;
                        format!("{} in {version}", paths.collect::<Vec<_>>().join(", "))
                    });
                    if found.iter().all(|known| known.name != name) {
                        let types = sides.map(|side| rust_types(&rule.fields[side]));
                        found.push(UserFunction { name, fields, types });
                    }
                }
            }
        }
        found
    }
}

fn rust_types(fields: &[RuleField<'_>]) -> String {
    if let [field] = fields {
        return rust_type(field.schema);
    }
    let types = fields.iter().map(|field| format!("Option<{}>", rust_type(field.schema)));
    format!("({})", types.collect::<Vec<_>>().join(", "))
}

fn rust_type(schema: &Schema) -> String {
    match (form(schema), &schema.items) {
        (Form::Of(Type::String), _) => "String".to_owned(),
        (Form::Of(Type::Integer), _) => "i64".to_owned(),
        (Form::Of(Type::Number), _) => "f64".to_owned(),
        (Form::Of(Type::Boolean), _) => "bool".to_owned(),
        (Form::Of(Type::Array), Some(items)) => format!("Vec<{}>", rust_type(items)),
        _ => "super::runtime::Value".to_owned(),
    }
}
