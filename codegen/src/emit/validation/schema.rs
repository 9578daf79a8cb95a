//! One node of a schema as a constant.

use crdsmith_engine::schema::{Additional, Check, Format, ListType, Schema, Type};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use super::statics::{Hint, Statics};
use crate::emit::constant::{Constant, changed, optional, slice, variant};
use crate::emit::scope::ident;

impl<'a> Statics<'a> {
    /// The name of the static for a schema node, which is added if it is new.
    pub fn schema(&mut self, node: &'a Schema<'a>, hint: Hint<'_>) -> Ident {
        if let Some(name) = self.schemas.get(node) {
            return name.clone();
        }
        let value = constant(node, hint, self);
        // A node that is only a type is used everywhere, so its first key would mislead.
        let name = match node.ty {
            _ if *node != Schema { ty: node.ty, ..Schema::ANY } => self.name(hint),
            Type::Any => self.name(Hint { key: "any", ..hint }),
            ty => self.name(Hint { key: &variant(ty).to_string(), parent: "any" }),
        };
        self.items.push(quote!(static #name: Schema = #value;));
        self.schemas.insert(node, name.clone());
        name
    }
}

/// A struct with the fields that differ from those of `Schema::ANY`.
fn constant<'a>(node: &Schema<'a>, hint: Hint<'_>, statics: &mut Statics<'a>) -> TokenStream {
    // Every field is named, so that a new one cannot be forgotten here.
    let Schema {
        ty,
        format,
        nullable,
        preserve_unknown,
        embedded,
        atomic,
        is_root,
        default,
        properties,
        required,
        additional,
        items,
        list_type,
        checks,
        rules,
        has_rules_below,
    } = *node;
    statics.features.extend(matches!(format, Some((_, Format::Hostname))).then_some("hostname"));
    let any = Schema::ANY;
    let flag = |name, value| changed(name, value, false, |_| quote!(true));
    let fields = [
        changed("ty", ty, any.ty, |ty| {
            let ty = variant(ty);
            quote!(Type::#ty)
        }),
        format.map(|(name, format)| {
            let format = variant(format);
            quote!(format: Some((#name, Format::#format)))
        }),
        flag("nullable", nullable),
        flag("preserve_unknown", preserve_unknown),
        flag("embedded", embedded),
        flag("atomic", atomic),
        flag("is_root", is_root),
        default.map(Constant::tokens).map(|value| quote!(default: Some(&#value))),
        changed("properties", properties, any.properties, |properties| {
            slice(properties.iter().map(|&(key, child)| {
                let name = statics.schema(child, Hint { key, parent: hint.key });
                quote!((#key, &#name))
            }))
        }),
        changed("required", required, any.required, |keys| keys.tokens()),
        changed("additional", additional, any.additional, |additional| match additional {
            Additional::Schema(values) => {
                let values = part(values, "value", hint, statics);
                quote!(Additional::Schema(#values))
            }
            flag => {
                let flag = variant(flag);
                quote!(Additional::#flag)
            }
        }),
        changed("items", items, None, |items| {
            optional(items.map(|it| part(it, "item", hint, statics)))
        }),
        changed("list_type", list_type, any.list_type, |list_type| match list_type {
            ListType::Map(keys) => quote!(ListType::Map(&[#(#keys),*])),
            ListType::Atomic | ListType::Set => quote!(ListType::Set),
        }),
        changed("checks", checks, any.checks, |checks| {
            slice(checks.iter().map(|it| check(it, hint, statics)))
        }),
        changed("rules", rules, any.rules, |rules| {
            slice(rules.iter().map(|rule| statics.rule(rule, hint).into_token_stream()))
        }),
        flag("has_rules_below", has_rules_below),
    ];
    match Vec::from_iter(fields.into_iter().flatten()).as_slice() {
        [] => quote!(Schema::ANY),
        fields => quote!(Schema { #(#fields,)* ..Schema::ANY }),
    }
}

/// A reference to a child that has no key of its own, and so is named by a word such as `item`.
fn part<'a>(
    child: &'a Schema<'a>,
    word: &str,
    hint: Hint<'_>,
    statics: &mut Statics<'a>,
) -> TokenStream {
    let name = statics.schema(child, Hint { key: &format!("{} {word}", hint.key), ..hint });
    quote!(&#name)
}

fn check<'a>(check: &Check<'a>, hint: Hint<'_>, statics: &mut Statics<'a>) -> TokenStream {
    let mut branches =
        |all: &[&'a Schema<'a>]| slice(all.iter().map(|it| part(it, "branch", hint, statics)));
    let (name, arguments) = match *check {
        Check::MaxLength(limit) => ("MaxLength", limit.tokens()),
        Check::MinLength(limit) => ("MinLength", limit.tokens()),
        Check::Matches(pattern) => {
            let pattern = statics.pattern(pattern, hint);
            ("Matches", quote!(&#pattern))
        }
        Check::UnusablePattern(source, why) => ("UnusablePattern", quote!(#source, #why)),
        Check::MinItems(limit) => ("MinItems", limit.tokens()),
        Check::MaxItems(limit) => ("MaxItems", limit.tokens()),
        Check::MinProperties(limit) => ("MinProperties", limit.tokens()),
        Check::MaxProperties(limit) => ("MaxProperties", limit.tokens()),
        Check::AtLeast(limit) => ("AtLeast", limit.tokens()),
        Check::Above(limit) => ("Above", limit.tokens()),
        Check::AtMost(limit) => ("AtMost", limit.tokens()),
        Check::Below(limit) => ("Below", limit.tokens()),
        Check::MultipleOf(factor) => ("MultipleOf", factor.tokens()),
        Check::Enum(entries) => ("Enum", entries.tokens()),
        Check::AllOf(all) => ("AllOf", branches(all)),
        Check::AnyOf(all) => ("AnyOf", branches(all)),
        Check::OneOf(all) => ("OneOf", branches(all)),
        Check::Not(branch) => ("Not", part(branch, "not", hint, statics)),
        Check::UniqueItems => return quote!(Check::UniqueItems),
    };
    let name = ident(name);
    quote!(Check::#name(#arguments))
}
