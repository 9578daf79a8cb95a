//! The keywords of one schema node, as the fields of the runtime's `Schema`.

use std::collections::BTreeSet;

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use serde_json::Value;

use super::super::scope::ident;
use super::{formats, statics::Statics};
use crate::schema::{Additional, Bound, ListType, Schema, Type};

/// What makes two nodes differ, apart from their children. It leaves out descriptions and rules.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Keywords<'a> {
    ty: Option<&'static str>,
    flags: [bool; 4],
    format: Option<&'a String>,
    pattern: &'a Option<String>,
    default: &'a Option<Value>,
    allowed: &'a [Value],
    bounds: [Option<(u64, bool)>; 2],
    multiple_of: Option<u64>,
    sizes: [Option<i64>; 6],
    required: &'a BTreeSet<String>,
    allows_additional: Option<bool>,
    list_type: &'a ListType,
}

impl<'a> Keywords<'a> {
    pub fn of(schema: &'a Schema) -> Self {
        let bits = |bound: Bound| (bound.value.to_bits(), bound.exclusive);
        Self {
            ty: type_name(schema),
            flags: [
                schema.nullable,
                schema.preserve_unknown,
                schema.embedded_resource,
                schema.unique_items,
            ],
            format: schema.format.as_ref().filter(|format| formats::find(format).is_some()),
            pattern: &schema.pattern,
            default: &schema.default,
            allowed: &schema.allowed,
            bounds: [schema.minimum.map(bits), schema.maximum.map(bits)],
            multiple_of: schema.multiple_of.map(f64::to_bits),
            sizes: sizes(schema).map(|(_, limit)| limit),
            required: &schema.required,
            allows_additional: match schema.additional {
                Additional::Allowed(allowed) => Some(allowed),
                Additional::Unset | Additional::Schema(_) => None,
            },
            list_type: &schema.list_type,
        }
    }
}

/// How a child belongs to its parent.
pub(super) enum Role<'a> {
    Property(&'a str),
    /// A word for it, such as `item`.
    Part(&'static str),
}

/// The ids of the nodes below one.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Children<'a> {
    properties: Vec<(&'a str, usize)>,
    values: Option<usize>,
    items: Option<usize>,
    /// Those of `allOf`, `anyOf` and `oneOf`.
    branches: [Vec<usize>; 3],
    not: Option<usize>,
}

impl<'a> Children<'a> {
    pub fn of(schema: &'a Schema, mut id: impl FnMut(&'a Schema, Role<'a>) -> usize) -> Self {
        Self {
            properties: (schema.properties.iter())
                .map(|(key, child)| (key.as_str(), id(child, Role::Property(key))))
                .collect(),
            values: schema.values().map(|child| id(child, Role::Part("value"))),
            items: schema.items.as_deref().map(|child| id(child, Role::Part("item"))),
            branches: [&schema.all_of, &schema.any_of, &schema.one_of]
                .map(|list| list.iter().map(|child| id(child, Role::Part("branch"))).collect()),
            not: schema.not.as_deref().map(|child| id(child, Role::Part("not"))),
        }
    }
}

/// The variant of the runtime's `Type`, unless it is `Any`.
pub(crate) fn type_name(schema: &Schema) -> Option<&'static str> {
    if schema.int_or_string {
        return Some("IntOrString");
    }
    Some(match schema.ty? {
        Type::Object => "Object",
        Type::Array => "Array",
        Type::String => "String",
        Type::Integer => "Integer",
        Type::Number => "Number",
        Type::Boolean => "Boolean",
    })
}

/// The fields that differ from those of `Schema::ANY`.
pub(super) fn fields<'a>(
    schema: &'a Schema,
    children: &Children<'a>,
    key: &str,
    statics: &mut Statics<'a>,
) -> Vec<TokenStream> {
    let checks = checks(schema, children, key, statics);
    let format = schema.format.as_ref().and_then(|name| {
        let (part, function) = formats::find(name)?;
        statics.require(part);
        let function = ident(function);
        Some(quote!(format: Some(Format(#name, formats::#function))))
    });
    let properties = children.properties.iter().map(|(key, id)| {
        let name = statics.name(*id);
        quote!((#key, &#name))
    });
    let additional = match (&schema.additional, children.values.map(|id| statics.name(id))) {
        (_, Some(name)) => Some(quote!(Schema(&#name))),
        (Additional::Allowed(true), _) => Some(quote!(Allowed)),
        (Additional::Allowed(false), _) => Some(quote!(Forbidden)),
        _ => None,
    };
    let required = &schema.required;
    let fields = [
        type_name(schema).map(ident).map(|ty| quote!(ty: Type::#ty)),
        format,
        schema.nullable.then(|| quote!(nullable: true)),
        schema.preserve_unknown.then(|| quote!(preserve_unknown: true)),
        schema.embedded_resource.then(|| quote!(embedded: true)),
        schema.default.as_ref().map(literal).map(|value| quote!(default: Some(&#value))),
        (!children.properties.is_empty()).then(|| quote!(properties: &[#(#properties),*])),
        (!required.is_empty()).then(|| quote!(required: &[#(#required),*])),
        additional.map(|variant| quote!(additional: Additional::#variant)),
        children.items.map(|id| statics.name(id)).map(|name| quote!(items: Some(&#name))),
        match &schema.list_type {
            ListType::Atomic => None,
            ListType::Set => Some(quote!(list_type: ListType::Set)),
            ListType::Map(keys) => Some(quote!(list_type: ListType::Map(&[#(#keys),*]))),
        },
        (!checks.is_empty()).then(|| quote!(checks: &[#(#checks),*])),
    ];
    fields.into_iter().flatten().collect()
}

/// The variants of the runtime's `Size`. The string's come first, in the server's order.
fn sizes(schema: &Schema) -> [(&'static str, Option<i64>); 6] {
    [
        ("MaxLength", schema.max_length),
        ("MinLength", schema.min_length),
        ("MinItems", schema.min_items),
        ("MaxItems", schema.max_items),
        ("MinProperties", schema.min_properties),
        ("MaxProperties", schema.max_properties),
    ]
}

fn checks<'a>(
    schema: &'a Schema,
    children: &Children<'a>,
    key: &str,
    statics: &mut Statics<'a>,
) -> Vec<TokenStream> {
    let [max_length, min_length, counts @ ..] = sizes(schema).map(|(variant, limit)| {
        let (variant, limit) = (ident(variant), Literal::i64_unsuffixed(limit?));
        Some(quote!(Size::#variant(#limit)))
    });
    let pattern = schema.pattern.as_ref().map(|source| {
        statics.require("check-pattern");
        match statics.pattern(source, key) {
            Ok(name) => quote!(Matches(&#name)),
            Err(problem) => quote!(UnusablePattern(#source, #problem)),
        }
    });
    let text_part =
        if max_length.is_some() || min_length.is_some() { "check-sizes" } else { "check-pattern" };
    let mut text: Vec<_> = [max_length, min_length, pattern].into_iter().flatten().collect();
    if text.len() > 1 {
        text = vec![quote!(FirstOf(&[#(&checks::#text),*]))];
    }
    let lists = [
        (schema.list_type != ListType::Atomic).then(|| quote!(NoDuplicates)),
        schema.unique_items.then(|| quote!(UniqueItems)),
    ];
    let parts = [
        (text_part, text),
        ("check-sizes", counts.into_iter().flatten().collect()),
        ("check-bounds", bounds(schema)),
        ("check-enum", Vec::from_iter(enumeration(&schema.allowed))),
        ("check-combinators", combinators(children, statics)),
        ("check-lists", lists.into_iter().flatten().collect()),
        (
            "check-embedded",
            Vec::from_iter(schema.embedded_resource.then(|| quote!(EmbeddedResource))),
        ),
    ];
    let mut all = Vec::new();
    for (part, checks) in parts {
        for check in checks {
            statics.require(part);
            all.push(quote!(&checks::#check));
        }
    }
    all
}

fn bounds(schema: &Schema) -> Vec<TokenStream> {
    let bound = |bound: Option<Bound>, variants: [&str; 2]| {
        let Bound { value, exclusive } = bound?;
        let (variant, value) = (ident(variants[usize::from(exclusive)]), float(value));
        Some(quote!(Bound::#variant(#value)))
    };
    let checks = [
        bound(schema.minimum, ["AtLeast", "Above"]),
        bound(schema.maximum, ["AtMost", "Below"]),
        schema.multiple_of.map(float).map(|factor| quote!(MultipleOf(#factor))),
    ];
    checks.into_iter().flatten().collect()
}

fn enumeration(allowed: &[Value]) -> Option<TokenStream> {
    let literals = allowed.iter().map(literal);
    match allowed.iter().map(Value::as_str).collect::<Option<Vec<_>>>() {
        _ if allowed.is_empty() => None,
        Some(texts) => Some(quote!(TextEnum(&[#(#texts),*]))),
        None => Some(quote!(Enum(&[#(#literals),*]))),
    }
}

fn combinators(children: &Children<'_>, statics: &Statics<'_>) -> Vec<TokenStream> {
    let lists = ["AllOf", "AnyOf", "OneOf"].into_iter().zip(&children.branches);
    let lists = lists.filter(|(_, ids)| !ids.is_empty()).map(|(keyword, ids)| {
        let (keyword, names) = (ident(keyword), ids.iter().map(|id| statics.name(*id)));
        quote!(#keyword(&[#(&#names),*]))
    });
    lists.chain(children.not.map(|id| statics.name(id)).map(|name| quote!(Not(&#name)))).collect()
}

fn float(value: f64) -> Literal {
    Literal::f64_unsuffixed(value)
}

pub(crate) fn literal(value: &Value) -> TokenStream {
    match value {
        Value::Null => quote!(Literal::Null),
        Value::Bool(flag) => quote!(Literal::Bool(#flag)),
        Value::Number(number) => {
            // The server stores a CRD as JSON, where a whole float loses its fraction.
            let value = number.as_f64().unwrap_or_default();
            let is_whole = value.fract() == 0.0 && value.abs() < i64::MAX as f64;
            match number.as_i64().or(is_whole.then_some(value as i64)).map(Literal::i64_unsuffixed)
            {
                Some(integer) => quote!(Literal::Integer(#integer)),
                None => {
                    let value = float(value);
                    quote!(Literal::Float(#value))
                }
            }
        }
        Value::String(text) => quote!(Literal::Text(#text)),
        Value::Array(items) => {
            let items = items.iter().map(literal);
            quote!(Literal::List(&[#(#items),*]))
        }
        Value::Object(entries) => {
            let mut entries = Vec::from_iter(entries);
            entries.sort_by_key(|(key, _)| *key);
            let keys = entries.iter().map(|(key, _)| key);
            let values = entries.iter().map(|(_, value)| literal(value));
            quote!(Literal::Object(&[#((#keys, #values)),*]))
        }
    }
}
