//! The module of a generated crate that is the user's own.

use proc_macro2::TokenStream;
use quote::quote;

use super::{File, Ownership, embedded};

/// The items of `lib.rs` that bring it in.
///
/// It is private and its contents are exported through a glob, so the user's modules get paths as
/// short as the groups', and a name of theirs can never clash with one that a later run adds.
pub(super) fn declaration() -> TokenStream {
    quote! {
        mod handwritten;
        #[allow(unused_imports)]
        pub use self::handwritten::*;
    }
}

/// Its first version, which holds only a comment.
pub(super) fn seed() -> File {
    File {
        path: "src/handwritten.rs".to_owned(),
        text: embedded::template("handwritten.rs", &[]),
        ownership: Ownership::User,
    }
}
