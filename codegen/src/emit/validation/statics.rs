//! Gives each distinct schema node and pattern one `static`.

use std::collections::{BTreeSet, HashMap};

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::super::scope::ident;
use super::keywords::{self, Children, Keywords};
use crate::model::Style;
use crate::pattern;
use crate::schema::Schema;

/// The statics of one module.
pub(super) struct Statics<'a> {
    runtime_features: &'a mut BTreeSet<&'static str>,
    /// The index in `names` of each node.
    nodes: HashMap<(Keywords<'a>, Children<'a>), usize>,
    names: Vec<Ident>,
    /// The static of each pattern, or why it has none.
    patterns: HashMap<&'a str, Result<Ident, String>>,
    /// How often each name has been asked for.
    claims: HashMap<String, usize>,
    items: Vec<TokenStream>,
}

impl<'a> Statics<'a> {
    pub fn new(runtime_features: &'a mut BTreeSet<&'static str>) -> Self {
        let (nodes, patterns, claims) = Default::default();
        Self { runtime_features, nodes, names: Vec::new(), patterns, claims, items: Vec::new() }
    }

    pub fn require(&mut self, feature: &'static str) {
        self.runtime_features.insert(feature);
    }

    /// The name of the static for a schema, which is made from `key` if the schema is new.
    pub fn schema(&mut self, schema: &'a Schema, key: &str, parent: &str) -> Ident {
        let id = self.intern(schema, key, parent);
        self.name(id).clone()
    }

    pub fn name(&self, id: usize) -> &Ident {
        &self.names[id]
    }

    fn intern(&mut self, schema: &'a Schema, key: &str, parent: &str) -> usize {
        let children = Children::of(schema, |child, role| match role {
            keywords::Role::Property(name) => self.intern(child, name, key),
            keywords::Role::Part(part) => self.intern(child, &format!("{key} {part}"), parent),
        });
        let node = (Keywords::of(schema), children);
        if let Some(id) = self.nodes.get(&node) {
            return *id;
        }
        let fields = keywords::fields(schema, &node.1, key, self);
        // A node that is only a type is used everywhere, so its first key would mislead.
        let name = match (fields.len(), keywords::type_name(schema)) {
            (0, _) => self.claim("any", parent),
            (1, Some(ty)) => self.claim(ty, "any"),
            _ => self.claim(key, parent),
        };
        let value = match fields.is_empty() {
            true => quote!(Schema::ANY),
            false => quote!(Schema { #(#fields,)* ..Schema::ANY }),
        };
        self.items.push(quote!(static #name: Schema = #value;));
        self.nodes.insert(node, self.names.len());
        self.names.push(name);
        self.names.len() - 1
    }

    /// The static of a pattern, or why it cannot be used.
    pub fn pattern(&mut self, source: &'a str, key: &str) -> Result<Ident, String> {
        if let Some(known) = self.patterns.get(source) {
            return known.clone();
        }
        let result = pattern::translate(source).map(|translation| {
            let name = self.claim(&format!("{key} pattern"), "other");
            let value = match translation == source {
                true => quote!(new(#source)),
                false => quote!(translated(#source, #translation)),
            };
            self.items
                .push(quote!(static #name: rt::pattern::Pattern = rt::pattern::Pattern::#value;));
            name
        });
        self.patterns.insert(source, result.clone());
        result
    }

    /// An unused name: the key, or else that after its parent's, or else that with a number.
    fn claim(&mut self, key: &str, parent: &str) -> Ident {
        let spell = |text: &str| {
            Style::Field.plain(text).trim_start_matches("r#").trim_end_matches('_').to_uppercase()
        };
        let mut name = spell(key);
        if self.claims.contains_key(&name) {
            name = format!("{}_{name}", spell(parent));
        }
        loop {
            let count = self.claims.entry(name.clone()).or_default();
            *count += 1;
            if *count == 1 {
                return ident(&name);
            }
            name = format!("{name}_{count}");
        }
    }

    /// The items, with each parent before its children.
    pub fn finish(self) -> TokenStream {
        self.items.into_iter().rev().collect()
    }
}
