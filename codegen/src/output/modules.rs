//! Lays the tree of modules out as files, or as one stream of items.

use crdsmith_compiler::parallel;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use serde::Serialize;
use serde_json::{Serializer, ser::PrettyFormatter};

use super::{File, Generated, MARKER, Ownership, handwritten, print};
use crate::emit::{self, Module, Root, ident};
use crate::model::{Kind, Model, Role, SHARED};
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
    let mut tree = FileTree { layout: settings.layout, files: Vec::new() };
    if settings.layout == Layout::Inline {
        // Through a glob, our names give way to any that the user has declared or imported.
        let (name, contents) = (inline_name(model), inline(root));
        let items = quote! {
            #[#guest_lints]
            mod #name { #contents }
            #[allow(unused_imports, ambiguous_glob_reexports)]
            pub use #name::*;
        };
        tree.files.push(File::rust(Generated::INLINE_FILE.to_owned(), &print::tokens(items)));
    } else if settings.layout == Layout::Crate {
        root.items.extend((model.role != Role::Group).then(handwritten::declaration));
        tree.add(root, "src/", "src/lib.rs".to_owned(), Some(unformatted))
    } else {
        let attributes = quote!(#![#guest_lints] #unformatted);
        tree.add(root, "", "mod.rs".to_owned(), Some(attributes))
    }
    tree.files
}

/// The files of each kind, where the layout has files: its modules and its CRD.
pub(crate) fn kind_files(model: &Model<'_>) -> Vec<File> {
    if model.settings.layout == Layout::Inline || model.role == Role::Facade {
        return Vec::new();
    }
    let kinds = model.units.iter().flat_map(|unit| unit.kinds.iter().map(move |kind| (unit, kind)));
    let files = parallel::map(kinds.collect(), |(unit, kind)| {
        let roots = kind.resources.iter().map(|resource| Root::new(model, unit, kind, resource));
        let versions = roots.map(|root| (root.resource.module.join("/"), emit::kind_module(&root)));
        let shared =
            emit::shared_kind_module(model, kind).map(|it| (format!("{SHARED}/{}", it.name), it));
        let files = vec![crd_file(kind, model.settings)];
        let mut tree = FileTree { layout: model.settings.layout, files };
        for (path, module) in versions.chain(shared) {
            let path = format!("{}{path}", source_folder(model.settings));
            tree.add(module, &format!("{path}/"), format!("{path}.rs"), None);
        }
        tree.files
    });
    files.into_iter().flatten().collect()
}

/// The JSON that a kind's `crd()` reads. It has a line for each value, so that a change to the CRD
/// can be reviewed. Schemas nest deeply, so each level is indented by only one space.
fn crd_file(kind: &Kind<'_>, settings: &Settings) -> File {
    let mut json = Serializer::with_formatter(Vec::new(), PrettyFormatter::with_indent(b" "));
    kind.manifest.serialize(&mut json).expect("a `Value` is always JSON");
    let json = String::from_utf8(json.into_inner()).expect("JSON is text");
    File {
        path: format!("{}{}/{}", source_folder(settings), kind.group_module, emit::crd_file(kind)),
        // Readers of a CRD pass over a key that they do not know.
        text: format!("{{\"//\": \"{MARKER}\",{}\n", &json[1..]),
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

fn import_of_root(module: &str, layout: Layout) -> Option<TokenStream> {
    emit::use_root(layout).filter(|_| !["", emit::ROOT].contains(&module))
}

fn inline(module: Module) -> TokenStream {
    let (docs, is_root) = (inner_docs(&module), module.name.is_empty());
    let children = module.children.into_iter().map(|child| {
        let (heading, contents) = (heading(&child, is_root), inline(child));
        quote!(#heading { #contents })
    });
    let (import, items) = (import_of_root(&module.name, Layout::Inline), module.items);
    quote!(#docs #import #(#children)* #items)
}

/// The files of some modules.
struct FileTree {
    layout: Layout,
    files: Vec<File>,
}

impl FileTree {
    /// Adds a module's file at `path`, and those of its children in `folder`.
    /// `root_attributes` is given for the root module alone.
    fn add(
        &mut self,
        module: Module,
        folder: &str,
        path: String,
        root_attributes: Option<TokenStream>,
    ) {
        let text = self.contents(module, folder, root_attributes);
        self.files.push(File::rust(path, &text));
    }

    fn is_nested(&self, module: &Module) -> bool {
        module.is_minor && self.layout == Layout::Module
    }

    fn contents(
        &mut self,
        module: Module,
        folder: &str,
        root_attributes: Option<TokenStream>,
    ) -> String {
        let is_root = root_attributes.is_some();
        // rustfmt disagrees with prettyplease here and there, and must not make the output stale.
        let skip = is_root.then(|| quote!(#[rustfmt::skip]));
        let declaration = |child: &Module| {
            let heading = heading(child, is_root);
            quote!(#skip #heading;)
        };
        let (docs, items) = (inner_docs(&module), module.items);
        let (nested, apart): (Vec<_>, Vec<_>) =
            module.children.into_iter().partition(|it| self.is_nested(it));
        let import = import_of_root(&module.name, self.layout);
        let declarations = apart.iter().map(declaration);
        let mut text =
            print::tokens(quote!(#docs #root_attributes #(#declarations)* #import #items));
        for child in nested {
            let (opening, inner) =
                (print::tokens(declaration(&child)), format!("{folder}{}/", child.name));
            text += &format!("\n{} {{\n", opening.trim_end().trim_end_matches(';'));
            for line in self.contents(child, &inner, None).lines() {
                text.extend([if line.is_empty() { "" } else { "    " }, line, "\n"]);
            }
            text += "}\n";
        }
        for child in apart.into_iter().filter(|child| !child.is_emitted_apart) {
            let inner = format!("{folder}{}/", child.name);
            let path = match child.children.is_empty() {
                true => format!("{folder}{}.rs", child.name),
                false => format!("{inner}mod.rs"),
            };
            self.add(child, &inner, path, None);
        }
        text
    }
}
