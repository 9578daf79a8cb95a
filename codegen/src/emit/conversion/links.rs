//! The rules and undecided fields between two versions.

use proc_macro2::TokenStream;
use quote::quote;

use super::super::scope::{Scope, checked_tokens, ident};
use super::super::validation::{literal, type_name};
use super::{index, steps};
use crate::plan::{Action, Function, KindPlan, Link, Rule, USER_MODULE};
use crate::settings::Segment;

/// Whether the runtime has anything to do on crossing the link. Carrying needs no rule there.
pub(super) fn has_rules(link: &Link<'_>) -> bool {
    link.rules.iter().any(|rule| !matches!(rule.action, Action::Carry))
}

pub(super) fn link(plan: &KindPlan<'_>, link: &Link<'_>, scope: &Scope) -> TokenStream {
    let versions = link.versions.map(index);
    let undecided = link.versions.map(|version| {
        let fields = link.undecided.iter();
        let fields = fields.filter(|field| field.version.name == plan.versions[version].name);
        let fields = fields.map(|field| {
            let path = steps(&field.path);
            let message = format!(
                "{}. Add a rule such as this to crdsmith.toml, and generate again:\n{}",
                field.describe(),
                field.suggestion.trim_end()
            );
            quote!(Undecided { path: #path, message: #message })
        });
        quote!(&[#(#fields),*])
    });
    let rules = if has_rules(link) {
        let (groups, supplies) = (groups(link, scope), [0, 1].map(|side| supplies(link, side)));
        quote!(Some(&Rules { groups: #groups, supplies: [#(#supplies),*] }))
    } else {
        quote!(None)
    };
    quote!(Link { versions: [#(#versions),*], undecided: [#(#undecided),*], rules: #rules })
}

fn groups(link: &Link<'_>, scope: &Scope) -> TokenStream {
    let rules: Vec<_> = link.rules.iter().filter(|rule| rule.transfers()).collect();
    let groups = rules.chunk_by(|a, b| a.scopes() == b.scopes()).map(|rules| {
        let scopes = rules[0].scopes().map(steps);
        let rules = rules.iter().map(|each| rule(each, scope));
        quote!(Group { scopes: [#(#scopes),*], rules: &[#(#rules),*] })
    });
    quote!(&[#(#groups),*])
}

fn rule(rule: &Rule<'_>, scope: &Scope) -> TokenStream {
    let fields = rule.fields.each_ref().map(|fields| {
        let keys = fields.iter().map(|field| field.keys());
        let keys = keys.map(|keys| quote!(&[#(#keys),*]));
        quote!(&[#(#keys),*])
    });
    let each = index(rule.fields[0][0].each);
    let change = match &rule.action {
        Action::Values(tables) => {
            let tables = tables.each_ref().map(|pairs| {
                let old = pairs.iter().map(|(old, _)| literal(old));
                let new = pairs.iter().map(|(_, new)| literal(new));
                quote!(&[#((#old, #new)),*])
            });
            quote!(Some(Change::Values([#(#tables),*])))
        }
        Action::Scalar => {
            let types = rule.fields.each_ref().map(|fields| type_name(fields[0].schema));
            let types = types.map(|name| ident(name.unwrap_or("Any")));
            quote!(Some(Change::Scalar([#(Type::#types),*])))
        }
        Action::List(side) => {
            let side = index(*side);
            quote!(Some(Change::List(#side)))
        }
        Action::Functions(functions) => {
            let paths = functions.each_ref().map(|function| match function {
                Function::Local(name) => scope.item(&[USER_MODULE.to_owned()], name),
                Function::Path(path) => checked_tokens(path),
            });
            quote!(Some(Change::Functions([#(|value| call(#paths, value)),*])))
        }
        Action::Move | Action::Supply(_) | Action::Carry => quote!(None),
    };
    quote!(Rule { fields: [#(#fields),*], each: #each, change: #change })
}

/// Outer fields come first, so that a supplied object can be supplied with fields in turn.
fn supplies(link: &Link<'_>, side: usize) -> TokenStream {
    let mut supplies = Vec::new();
    for rule in &link.rules {
        if let (Action::Supply(value), [field]) = (&rule.action, rule.fields[side].as_slice())
            && let [parent @ .., Segment::Key(key)] = field.path.as_slice()
        {
            supplies.push((parent, key, value));
        }
    }
    supplies.sort_by_key(|(parent, ..)| parent.len());
    let supplies = supplies.into_iter().map(|(parent, key, value)| {
        let (parent, value) = (steps(parent), literal(value));
        quote!(Supply { parent: #parent, key: #key, value: &#value })
    });
    quote!(&[#(#supplies),*])
}
