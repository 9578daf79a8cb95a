//! Lays the tree of modules out as files, or as one stream of items.

use crdsmith_compiler::parallel;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::{File, Generated, MARKER, Ownership, handwritten, print};
use crate::emit::{self, Module, Root, ident};
use crate::model::{Kind, Model, SHARED};
use crate::{Layout, Settings};
use crdsmith_engine::fingerprint;

/// The folder of the root module, with a final `/` unless it is the output folder itself.
pub(super) fn source_folder(settings: &Settings) -> &'static str {
    if settings.layout == Layout::Crate { "src/" } else { "" }
}

pub(super) fn files(mut root: Module, model: &Model<'_>) -> Vec<File> {
    let settings = model.settings;
    let runtime = match settings.layout == Layout::Crate {
        true => quote!(
            pub use crdsmith_runtime as runtime;
        ),
        false => quote!(
            #[rustfmt::skip]
            pub use ::crdsmith_runtime as runtime;
        ),
    };
    root.items = runtime.into_iter().chain(root.items).collect();
    // Within another crate, what is public here may be private, and so unused or open to more lints.
    let guest_lints = quote!(allow(
        dead_code,
        unused_imports,
        unreachable_pub,
        clippy::all,
        clippy::pedantic,
        clippy::nursery
    ));
    // The user's rustfmt settings must not make the root's file stale either.
    let unformatted = quote!(#![cfg_attr(rustfmt, rustfmt::skip)]);
    let mut files = Vec::new();
    if settings.layout == Layout::Inline {
        // Through a glob, our names give way to any that the user has declared or imported.
        let (name, contents) = (inline_name(model), inline(root));
        let items = quote! {
            #[#guest_lints]
            mod #name { #contents }
            #[allow(unused_imports, ambiguous_glob_reexports)]
            pub use #name::*;
        };
        files.push(File::rust(Generated::INLINE_FILE.to_owned(), &print::tokens(items)));
    } else if settings.layout == Layout::Crate {
        root.items.extend(handwritten::declaration());
        lay_out(root, "src/", "src/lib.rs".to_owned(), Some(unformatted), &mut files)
    } else {
        let attributes = quote!(#![#guest_lints] #unformatted);
        lay_out(root, "", "mod.rs".to_owned(), Some(attributes), &mut files)
    }
    files
}

/// The files of each kind, where the layout has files: its modules and its CRD.
pub(crate) fn kind_files(model: &Model<'_>) -> Vec<File> {
    if model.settings.layout == Layout::Inline {
        return Vec::new();
    }
    let kinds = model.units.iter().flat_map(|unit| unit.kinds.iter().map(move |kind| (unit, kind)));
    let files = parallel::map(kinds.collect(), |(unit, kind)| {
        let roots = kind.resources.iter().map(|resource| Root::new(model, unit, kind, resource));
        let versions = roots.map(|root| (root.resource.module.join("/"), emit::kind_module(&root)));
        let shared =
            emit::shared_kind_module(model, kind).map(|it| (format!("{SHARED}/{}", it.name), it));
        let mut files = vec![crd_file(kind, model.settings)];
        for (path, module) in versions.chain(shared) {
            let path = format!("{}{path}", source_folder(model.settings));
            lay_out(module, &format!("{path}/"), format!("{path}.rs"), None, &mut files);
        }
        files
    });
    files.into_iter().flatten().collect()
}

/// The JSON that a kind's `crd()` reads.
fn crd_file(kind: &Kind<'_>, settings: &Settings) -> File {
    File {
        path: format!("{}{}/{}", source_folder(settings), kind.group_module, emit::crd_file(kind)),
        // Readers of a CRD pass over a key that they do not know.
        text: format!("{{\"//\":\"{MARKER}\",\n{}\n", &kind.manifest_json()[1..]),
        ownership: Ownership::Generated,
    }
}

/// A name that differs between two outputs in one module, and stays while their kinds do.
fn inline_name(model: &Model<'_>) -> Ident {
    let modules: Vec<_> = model.resources().map(|resource| resource.module.join("/")).collect();
    format_ident!("crdsmith_{:08x}", fingerprint(modules.join(" ").as_bytes()) as u32)
}

/// `pub mod name`, with its attributes.
fn heading(module: &Module, is_top_level: bool) -> TokenStream {
    let (name, attributes) = (ident(&module.name), &module.attributes);
    let visibility = match (module.is_public, is_top_level) {
        (true, _) => quote!(pub),
        (false, true) => quote!(),
        (false, false) => quote!(pub(crate)),
    };
    quote!(#attributes #visibility mod #name)
}

fn inner_docs(module: &Module) -> TokenStream {
    let lines = module.docs.lines().map(|line| format!(" {line}"));
    quote!(#(#![doc = #lines])*)
}

fn inline(module: Module) -> TokenStream {
    let (docs, is_root) = (inner_docs(&module), module.name.is_empty());
    let children = module.children.into_iter().map(|child| {
        let (heading, contents) = (heading(&child, is_root), inline(child));
        quote!(#heading { #contents })
    });
    let items = module.items;
    quote!(#docs #(#children)* #items)
}

/// `root_attributes` is given for the root module alone.
fn lay_out(
    module: Module,
    folder: &str,
    path: String,
    root_attributes: Option<TokenStream>,
    files: &mut Vec<File>,
) {
    let is_root = root_attributes.is_some();
    // rustfmt disagrees with prettyplease here and there, and must not make the output stale.
    let skip = is_root.then(|| quote!(#[rustfmt::skip]));
    let headings = module.children.iter().map(|child| heading(child, is_root));
    let (docs, items) = (inner_docs(&module), &module.items);
    files.push(File::rust(
        path,
        &print::tokens(quote!(#docs #root_attributes #(#skip #headings;)* #items)),
    ));
    for child in module.children.into_iter().filter(|child| !child.is_emitted_apart) {
        let inner = format!("{folder}{}/", child.name);
        let is_leaf = child.children.is_empty();
        let path =
            if is_leaf { format!("{folder}{}.rs", child.name) } else { format!("{inner}mod.rs") };
        lay_out(child, &inner, path, None, files);
    }
}
