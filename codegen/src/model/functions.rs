//! The user's Rust functions that conversion rules name.

use std::collections::BTreeMap;

use crdsmith_compiler::compiled::CompiledKind;
use crdsmith_compiler::plan::{CheckedRule, RuleField};
use crdsmith_compiler::schema::{Schema, Type};
use crdsmith_engine::path;

use crate::{Diagnostic, Diagnostics, Layout, Located, Settings};

/// The module at the root of the output that holds the user's functions.
pub(crate) const USER_MODULE: &str = "conversions";

/// Where a function is.
pub(crate) enum FunctionPath {
    /// Under this name in [`USER_MODULE`].
    Local(String),
    /// At this Rust path.
    Absolute(String),
}

/// A function that the user has to write in [`USER_MODULE`].
pub(crate) struct UserFunction {
    pub name: String,
    /// The fields that it reads, and those that it sets, as text for people.
    pub fields: [String; 2],
    /// Rust types that suit its argument and its result, as text for people.
    pub types: [String; 2],
    /// Whether it takes the whole object too.
    pub sees_object: bool,
}

/// The path of every function by its name in the settings, and an outline of each local one.
pub(super) fn find(
    kinds: &[CompiledKind<'_>],
    settings: &Settings,
    diagnostics: &mut Diagnostics,
) -> (BTreeMap<String, FunctionPath>, Vec<UserFunction>) {
    let (mut paths, mut local) = (BTreeMap::new(), Vec::new());
    let plans = kinds.iter().filter_map(|kind| kind.plan.as_ref());
    for (plan, link) in plans.flat_map(|plan| plan.links.iter().map(move |link| (plan, link))) {
        let versions = link.versions.map(|index| plan.versions[index].name.as_str());
        for rule in &link.rules {
            for (name, sides) in rule.functions.iter().flatten().zip([[0, 1], [1, 0]]) {
                match locate(name, settings) {
                    Err(error) => diagnostics.push(error),
                    Ok(_) if paths.contains_key(name.as_str()) => {}
                    Ok(path) => {
                        if let FunctionPath::Local(name) = &path {
                            local.push(outline(name, rule, versions, sides));
                        }
                        paths.insert(name.to_string(), path);
                    }
                }
            }
        }
    }
    (paths, local)
}

fn locate(name: &Located<String>, settings: &Settings) -> Result<FunctionPath, Diagnostic> {
    // `self` and `super` would be counted from a module that the user never sees.
    let is_plain = |part: &syn::PathSegment| {
        part.arguments.is_none() && part.ident != "self" && part.ident != "super"
    };
    let checked = |text: &Located<String>| match syn::parse_str::<syn::Path>(text) {
        Ok(path) if path.segments.iter().all(is_plain) => Ok(path),
        _ => Err(text
            .place()
            .error(format!("`{text}` is not a Rust name or absolute path"))
            .help("write it like `size_from_gb` or `crate::conversions`")),
    };
    let Some(ident) = checked(name)?.get_ident().map(ToString::to_string) else {
        return Ok(FunctionPath::Absolute(name.to_string()));
    };
    match &settings.conversion.module {
        Some(module) => {
            let parts = checked(module)?;
            Ok(FunctionPath::Absolute(quote::quote!(#parts::).to_string() + &ident))
        }
        None if settings.layout == Layout::Inline => Err(name
            .place()
            .error(format!("a build script or macro has no `conversions` module for `{name}`"))
            .help("name yours under `[conversion]`, as in `module = \"crate::conversions\"`")),
        None => Ok(FunctionPath::Local(ident)),
    }
}

/// `sides` are that which the function reads, and that which it sets.
fn outline(
    name: &str,
    rule: &CheckedRule<'_>,
    versions: [&str; 2],
    sides: [usize; 2],
) -> UserFunction {
    let fields = sides.map(|side| {
        let paths = rule.fields[side].iter().map(|field| path::text(&field.path));
        format!("{} in {}", Vec::from_iter(paths).join(", "), versions[side])
    });
    UserFunction {
        name: name.to_owned(),
        fields,
        sees_object: rule.sees_object,
        types: sides.map(|side| rust_types(&rule.fields[side])),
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
    match (schema.ty, &schema.items) {
        (Type::String, _) => "String".to_owned(),
        (Type::Integer, _) => "i64".to_owned(),
        (Type::Number, _) => "f64".to_owned(),
        (Type::Boolean, _) => "bool".to_owned(),
        (Type::Array, Some(items)) => format!("Vec<{}>", rust_type(items)),
        _ => "super::runtime::Value".to_owned(),
    }
}
