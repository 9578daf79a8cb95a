//! Spells paths as they are seen from one generated module.

use std::collections::BTreeSet;

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use crate::Layout;
use crate::model::Model;

/// The name by which each module knows the root of the output, unless that is `crate`. No name that is
/// spelt from a CRD's text begins with an underscore.
pub(crate) const ROOT: &str = "_root";

/// Hands [`ROOT`] down from the parent module. Every module but the root begins with this.
pub(crate) fn use_root(layout: Layout) -> Option<TokenStream> {
    let root = ident(ROOT);
    (layout != Layout::Crate).then(|| quote! { use super::#root; })
}

/// A name from the model, which may start with `r#`.
pub(crate) fn ident(name: &str) -> Ident {
    match name.strip_prefix("r#") {
        Some(keyword) => Ident::new_raw(keyword, Span::call_site()),
        None => Ident::new(name, Span::call_site()),
    }
}

/// Rust from the settings, which the model has checked.
pub(crate) fn checked_tokens(text: &str) -> TokenStream {
    text.parse().unwrap_or_default()
}

/// Compiles an item only with a kind's feature, if kinds have features.
pub(crate) fn feature_gate(feature: Option<&String>) -> TokenStream {
    feature.map(|feature| quote!(#[cfg(feature = #feature)])).unwrap_or_default()
}

/// The names in the standard prelude that generated code uses and a CRD's types could hide.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Std {
    Box,
    Option,
    Result,
    String,
    Vec,
}

/// A generated module.
pub(crate) struct Scope {
    path: Vec<String>,
    /// Whether the root of the output is `crate`.
    in_own_crate: bool,
    declared: BTreeSet<String>,
    /// Whether items are spelt without their modules.
    is_bare: bool,
}

impl Scope {
    /// The module at `path`, counted from the root of the output.
    pub fn new(model: &Model<'_>, path: &[String]) -> Self {
        Self {
            path: path.to_vec(),
            in_own_crate: model.settings.layout == Layout::Crate,
            declared: BTreeSet::new(),
            is_bare: false,
        }
    }

    /// A scope that spells each item by its name alone, so that a signature reads the same wherever
    /// its types are defined.
    #[cfg(feature = "cli")]
    pub fn bare(model: &Model<'_>) -> Self {
        Self { is_bare: true, ..Self::new(model, &[]) }
    }

    /// Notes the types that the module declares.
    pub fn declaring<'a>(mut self, names: impl IntoIterator<Item = &'a String>) -> Self {
        self.declared.extend(names.into_iter().cloned());
        self
    }

    pub fn path(&self) -> &[String] {
        &self.path
    }

    /// A standard name, with its full path only where this module hides it.
    pub fn std(&self, name: Std) -> TokenStream {
        let (module, name) = match name {
            Std::Box => ("boxed", "Box"),
            Std::Option => ("option", "Option"),
            Std::Result => ("result", "Result"),
            Std::String => ("string", "String"),
            Std::Vec => ("vec", "Vec"),
        };
        let (hidden, name) = (self.declared.contains(name), ident(name));
        let module = hidden.then(|| ident(module)).into_iter();
        quote!(#(std::#module::)* #name)
    }

    /// The path to the item `name` in `module`.
    pub fn item(&self, module: &[String], name: &str) -> TokenStream {
        if self.is_bare {
            let name = ident(name);
            return quote!(#name);
        }
        let common = self.path.iter().zip(module).take_while(|(a, b)| a == b).count();
        let ups = self.path.len() - common;
        let (start, rest) = match (self.in_own_crate, ups > 2 || common == 0 && ups > 0) {
            (true, true) => (quote!(crate::), module),
            (false, true) if ups > 1 => {
                let root = ident(ROOT);
                (quote!(#root::), module)
            }
            _ => (std::iter::repeat_n(quote!(super::), ups).collect(), &module[common..]),
        };
        let (rest, name) = (rest.iter().map(|name| ident(name)), ident(name));
        quote!(#start #(#rest::)* #name)
    }

    /// Makes the runtime available as `rt`, which no generated module is called.
    pub fn use_runtime(&self) -> TokenStream {
        let runtime = self.item(&[], "runtime");
        quote!(use #runtime as rt;)
    }
}
