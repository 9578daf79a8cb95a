//! A module of the output, before it is laid out as files.

use proc_macro2::TokenStream;

/// A generated module that gets a file of its own, where the layout has files.
pub(crate) struct Module {
    pub name: String,
    /// Markdown.
    pub docs: String,
    pub is_public: bool,
    /// For the module's declaration.
    pub attributes: TokenStream,
    pub items: TokenStream,
    pub children: Vec<Module>,
    /// Whether only its declaration is here. Tokens cannot cross threads, so the kinds' modules,
    /// which are most of the output, are each emitted on the thread that prints them.
    pub is_emitted_apart: bool,
    /// Whether it goes in its parent's file when the output is a module, which has to be few files.
    pub is_minor: bool,
}

impl Module {
    pub fn public(name: &str, docs: &str) -> Self {
        Self {
            name: name.to_owned(),
            docs: docs.to_owned(),
            is_public: true,
            attributes: TokenStream::new(),
            items: TokenStream::new(),
            children: Vec::new(),
            is_emitted_apart: false,
            is_minor: false,
        }
    }

    /// The declaration of a public module that is emitted apart.
    pub fn apart(name: &str) -> Self {
        Self { is_emitted_apart: true, ..Self::public(name, "") }
    }

    /// A module that only generated code can reach.
    pub fn private(name: &str, docs: &str) -> Self {
        Self { is_public: false, ..Self::public(name, docs) }
    }
}
