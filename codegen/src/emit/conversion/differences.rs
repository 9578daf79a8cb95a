//! The map of where one version differs from the others.

use proc_macro2::TokenStream;
use quote::quote;

use super::{index, steps};
use crate::plan::Node;
use crate::settings::Segment;

pub(super) fn node(node: &Node) -> TokenStream {
    let mut parts = Vec::new();
    if let Some(sources) = &node.sources {
        let versions = sources.iter().map(|source| index(source.version));
        let paths = sources.iter().map(|source| steps(&source.path));
        parts.push(quote!(sources: Some(&[#((#versions, #paths)),*])));
    }
    if let Some(keys) = &node.keys {
        parts.push(quote!(keys: Some(&[#(#keys),*])));
    }
    let mut fields = Vec::new();
    for (segment, child) in &node.children {
        let child = self::node(child);
        match segment {
            Segment::Key(key) => fields.push(quote!((#key, #child))),
            Segment::Each => parts.push(quote!(each: Some(&#child))),
        }
    }
    if !fields.is_empty() {
        parts.push(quote!(fields: &[#(#fields),*]));
    }
    let base = if node.differs { quote!(Node::DIFFERS) } else { quote!(Node::SAME) };
    if parts.is_empty() { base } else { quote!(Node { #(#parts,)* ..#base }) }
}
