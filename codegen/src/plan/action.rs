//! Checks what a rule does to the values of its fields.

use std::cmp::Ordering;

use serde_json::Value;

use super::compare::{Form, form};
use super::rule::RuleField;
use crate::schema::{Bound, Schema, Type};
use crate::{ConversionRule, Diagnostic, Layout, Located, Place, Settings, TypeChange};

/// What a rule does. In each pair, the first converts from the first version.
pub(crate) enum Action {
    /// The value stays as it is.
    Move,
    /// Pairs of a value and its replacement.
    Values([Vec<(Value, Value)>; 2]),
    Scalar,
    /// The side that has the list.
    List(usize),
    Functions([Function; 2]),
    Supply(Value),
    Carry,
}

/// A function of the user's.
pub(crate) enum Function {
    /// A name in the `conversions` module of the output.
    Local(String),
    /// A Rust path.
    Path(String),
}

impl Action {
    /// Swaps the sides.
    pub(super) fn reverse(&mut self) {
        match self {
            Self::Values(tables) => tables.reverse(),
            Self::List(side) => *side = 1 - *side,
            Self::Functions(functions) => functions.reverse(),
            Self::Move | Self::Scalar | Self::Supply(_) | Self::Carry => {}
        }
    }
}

pub(super) fn check(
    entry: &ConversionRule,
    fields: &[Vec<RuleField<'_>>; 2],
    place: &Place,
    settings: &Settings,
) -> Result<Action, Diagnostic> {
    let error = |message: &str, help: &str| Err(place.clone().error(message).help(help));
    let given = [
        ("values", entry.values.is_some()),
        ("change", entry.change.is_some()),
        ("supply", entry.supply.is_some()),
        ("carry", entry.carry),
        ("functions", entry.functions.is_some()),
    ];
    let given: Vec<_> =
        given.into_iter().filter_map(|(key, is_set)| is_set.then_some(key)).collect();
    if let [first, second, ..] = given.as_slice() {
        return error(&format!("a rule cannot have both `{first}` and `{second}`"), "remove one");
    }
    match (fields[0].as_slice(), fields[1].as_slice(), &entry.supply, &entry.functions) {
        ([], [], ..) => error("the rule names no field", "add `from`, `to` or both"),
        ([field], [], Some(value), _) | ([], [field], Some(value), _) if field.each == 0 => {
            check_value(value, field.schema, &value.place())?;
            Ok(Action::Supply(Value::clone(value)))
        }
        (_, _, Some(_), _) => error(
            "`supply` is for one field that only one version has",
            "name it in either `from` or `to`",
        ),
        ([_, ..], [_, ..], _, Some([forward, back])) => {
            Ok(Action::Functions([function(forward, settings)?, function(back, settings)?]))
        }
        ([_, _, ..], _, _, None) | (_, [_, _, ..], _, None) => {
            error("only `functions` take several fields", "write one rule for each field")
        }
        _ if entry.carry => Ok(Action::Carry),
        ([from], [to], ..) => between(entry, [from, to], place),
        _ => error(
            "the rule needs both `from` and `to`",
            "name the field in each version, or else add `carry = true` or `supply`",
        ),
    }
}

/// The action of a rule from one field to one field.
fn between(
    entry: &ConversionRule,
    fields: [&RuleField<'_>; 2],
    place: &Place,
) -> Result<Action, Diagnostic> {
    let schemas = fields.map(|field| field.schema);
    let [from, to] = schemas.map(form);
    if let Some(values) = &entry.values {
        return value_tables(values, schemas, &values.place());
    }
    let asked = entry.change.as_ref().map(|change| **change);
    let fitting = fitting_change(schemas);
    match asked {
        None if !from.conflicts_with(to) && fields[0].path == fields[1].path => {
            let error = place.clone().error("the rule changes nothing");
            Err(error.help("remove it: fields that agree stay in place"))
        }
        None if !from.conflicts_with(to) => Ok(Action::Move),
        Some(TypeChange::Scalar) if asked == fitting => Ok(Action::Scalar),
        Some(TypeChange::List) if asked == fitting => {
            Ok(Action::List(usize::from(list_depth(schemas[1]) > list_depth(schemas[0]))))
        }
        _ => {
            let problem =
                if asked.is_some() { "`change` does not fit" } else { "the types differ" };
            let error =
                place.clone().error(format!("{problem}: `from` is {from} and `to` is {to}"));
            Err(error.help(match fitting {
                Some(TypeChange::Scalar) => "write `change = \"scalar\"`",
                Some(TypeChange::List) => "write `change = \"list\"`",
                None if from.conflicts_with(to) => "convert the value with `functions`",
                None => "remove `change`; to change each item, end both paths with `[*]`",
            }))
        }
    }
}

fn list_depth(schema: &Schema) -> usize {
    let inner = schema.items.as_deref().map_or(0, list_depth);
    if form(schema) == Form::Of(Type::Array) { inner + 1 } else { 0 }
}

/// The built-in change that leads from one schema to the other.
pub(super) fn fitting_change([a, b]: [&Schema; 2]) -> Option<TypeChange> {
    let lists = |list: &Schema, single: &Schema| {
        list_depth(list) == list_depth(single) + 1
            && list.items.as_deref().is_none_or(|item| !form(item).conflicts_with(form(single)))
    };
    if form(a).is_scalar() && form(b).is_scalar() && form(a) != form(b) {
        Some(TypeChange::Scalar)
    } else {
        (lists(a, b) || lists(b, a)).then_some(TypeChange::List)
    }
}

fn value_tables(
    values: &std::collections::BTreeMap<String, Value>,
    [from, to]: [&Schema; 2],
    place: &Place,
) -> Result<Action, Diagnostic> {
    if !form(from).is_scalar() || !form(to).is_scalar() {
        let error = place.clone().error("`values` is for strings, numbers and booleans");
        return Err(error.help("to map each item of a list, end both paths with `[*]`"));
    }
    let (mut forward, mut back) = (Vec::new(), Vec::<(Value, Value)>::new());
    for (key, new) in values {
        // The keys of a TOML table are always strings.
        let parsed = key.parse().ok().filter(|value| form(from).holds(value));
        let old = parsed.unwrap_or_else(|| key.as_str().into());
        check_value(&old, from, place)?;
        check_value(new, to, place)?;
        // Where several values become one, it comes back as itself if it can, or else as the first.
        let stays = from.allowed.contains(new)
            && values.get(&plain_text(new)).is_none_or(|mapped| mapped == new);
        if !stays && !back.iter().any(|(known, _)| known == new) {
            back.push((new.clone(), old.clone()));
        }
        forward.push((old, new.clone()));
    }
    Ok(Action::Values([forward, back]))
}

fn plain_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// The keyword of a bound or a size that the value breaks.
fn broken_limit(value: &Value, schema: &Schema) -> Option<&'static str> {
    let size = |size: usize, keywords, [min, max]: [Option<i64>; 2]| {
        let size = size as i64;
        (keywords, [min.is_some_and(|min| size < min), max.is_some_and(|max| size > max)])
    };
    let (keywords, broken) = match value {
        Value::Number(number) => {
            let number = number.as_f64()?;
            let is_past = |bound: Option<Bound>, side: Ordering| {
                bound.is_some_and(|Bound { value, exclusive }| {
                    number.partial_cmp(&value) == Some(side) || exclusive && number == value
                })
            };
            let below = is_past(schema.minimum, Ordering::Less);
            (["minimum", "maximum"], [below, is_past(schema.maximum, Ordering::Greater)])
        }
        Value::String(text) => {
            let limits = [schema.min_length, schema.max_length];
            size(text.chars().count(), ["minLength", "maxLength"], limits)
        }
        Value::Array(items) => {
            size(items.len(), ["minItems", "maxItems"], [schema.min_items, schema.max_items])
        }
        _ => return None,
    };
    keywords.into_iter().zip(broken).find_map(|(keyword, is_broken)| is_broken.then_some(keyword))
}

/// Checks the types, enums, limits and field names of a value from the settings.
fn check_value(value: &Value, schema: &Schema, place: &Place) -> Result<(), Diagnostic> {
    let error = |message: String| place.clone().error(message);
    if !form(schema).holds(value) {
        let expected = form(schema);
        return Err(error(format!("`{value}` is not {expected}")).help(format!("write {expected}")));
    }
    if !schema.allowed.is_empty() && !schema.allowed.contains(value) {
        let error = error(format!("the field's enum does not list `{value}`"));
        return Err(error.suggest(&plain_text(value), schema.allowed.iter().map(plain_text)));
    }
    if let Some(keyword) = broken_limit(value, schema) {
        let error = error(format!("`{value}` breaks the field's `{keyword}`"));
        return Err(error.help("write a value that the schema allows"));
    }
    if let (Value::Array(items), Some(item_schema)) = (value, &schema.items) {
        items.iter().try_for_each(|item| check_value(item, item_schema, place))?;
    }
    for (key, inner) in value.as_object().into_iter().flatten() {
        match schema.properties.get(key).or(schema.values()) {
            Some(child) => check_value(inner, child, place)?,
            None if schema.keeps_unknown() => {}
            None => {
                let error = error(format!("the value has an unknown field `{key}`"));
                return Err(error.suggest(key, schema.properties.keys()));
            }
        }
    }
    Ok(())
}

fn function(name: &Located<String>, settings: &Settings) -> Result<Function, Diagnostic> {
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
        return Ok(Function::Path(name.to_string()));
    };
    match &settings.conversion.module {
        Some(module) => {
            let parts = checked(module)?;
            Ok(Function::Path(quote::quote!(#parts::).to_string() + &ident))
        }
        None if settings.layout == Layout::Inline => Err(name
            .place()
            .error(format!("a build script or macro has no `conversions` module for `{name}`"))
            .help("name yours under `[conversion]`, as in `module = \"crate::conversions\"`")),
        None => Ok(Function::Local(ident)),
    }
}
