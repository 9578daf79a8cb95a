//! Compiles `x-kubernetes-validations` to Rust that calls the runtime's `cel` module.
//!
//! A rule is parsed (`parse`), checked against its schema (`check`) and kept as an `expr::Expr`
//! in a tree of the nodes that lead to rules (`tree`), which `emit` writes out.

mod check;
mod emit;
mod expr;
mod field_path;
mod library;
mod parse;
mod tree;
mod ty;
mod view;

use std::collections::BTreeMap;

pub(crate) use self::emit::Emitted;
use crate::model::Model;
use crate::{Diagnostics, parallel};

/// The rules of every version that has any.
pub(crate) struct Rules {
    /// By `Resource::variant`.
    roots: BTreeMap<String, tree::Node>,
}

/// Compiles every rule. One that cannot be compiled is a warning, and fails wherever it applies.
pub(crate) fn compile(model: &Model<'_>, diagnostics: &mut Diagnostics) -> Rules {
    let with_rules = model.resources().filter(|resource| tree::has_rules(&resource.version.schema));
    let built = parallel::map(with_rules.collect(), |resource| {
        let mut found = Diagnostics::default();
        (resource.variant.clone(), tree::build(&resource.version.schema, &mut found), found)
    });
    let mut roots = BTreeMap::new();
    for (variant, root, found) in built {
        roots.extend(root.map(|root| (variant, root)));
        diagnostics.extend(found);
    }
    Rules { roots }
}
