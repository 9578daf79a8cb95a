//! Gives each distinct schema node, rule and pattern one `static`.
//!
//! Large CRDs repeat themselves, so this is what keeps their tables small. A static is named after
//! the key under which it is first met.

use std::collections::BTreeSet;

use crdsmith_engine::cel::Rule;
use crdsmith_engine::pattern::Pattern;
use crdsmith_engine::schema::Schema;
use foldhash::HashMap;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use crate::emit::scope::ident;
use crate::model::{NameSet, Style};

/// Where something was met.
#[derive(Clone, Copy)]
pub(super) struct Hint<'h> {
    pub key: &'h str,
    pub parent: &'h str,
}

/// The statics of one module.
#[derive(Default)]
pub(super) struct Statics<'a> {
    /// The runtime's features that they need.
    pub features: BTreeSet<&'static str>,
    pub schemas: HashMap<&'a Schema<'a>, Ident>,
    pub rules: HashMap<&'a Rule<'a>, Ident>,
    patterns: HashMap<&'a str, Ident>,
    names: NameSet,
    pub items: Vec<TokenStream>,
}

impl<'a> Statics<'a> {
    pub fn pattern(&mut self, pattern: &'a Pattern, hint: Hint<'_>) -> Ident {
        let (source, translation) = (pattern.source(), pattern.translation());
        if let Some(name) = self.patterns.get(source) {
            return name.clone();
        }
        self.features.insert("regex");
        let name = self.name(Hint { key: &format!("{} pattern", hint.key), ..hint });
        let value = match translation == source {
            true => quote!(new(#source)),
            false => quote!(translated(#source, #translation)),
        };
        self.items.push(quote!(static #name: Pattern = Pattern::#value;));
        self.patterns.insert(source, name.clone());
        name
    }

    /// An unused name: the key, or else that after its parent's, or else that with a number.
    pub fn name(&mut self, Hint { key, parent }: Hint<'_>) -> Ident {
        let spell = |text: &str| {
            Style::Field.plain(text).trim_start_matches("r#").trim_end_matches('_').to_uppercase()
        };
        let name = spell(key);
        let name = if self.names.has(&name) { format!("{}_{name}", spell(parent)) } else { name };
        ident(&self.names.claim(name))
    }

    /// What the items need in scope beyond the engine's `schema` module.
    pub fn imports(&self) -> TokenStream {
        let rules = (!self.rules.is_empty()).then(|| {
            quote!(
                use self::engine::cel::{Expr::*, *};
            )
        });
        let patterns = (!self.patterns.is_empty()).then(|| {
            quote!(
                use self::engine::pattern::Pattern;
            )
        });
        quote!(#rules #patterns)
    }

    /// The items, with each parent before its children.
    pub fn finish(self) -> TokenStream {
        self.items.into_iter().rev().collect()
    }
}
