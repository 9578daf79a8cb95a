//! Your own code. crdsmith never changes this file, or the folder `handwritten/` beside it.
//!
//! Add `impl` blocks for the generated types here. Whatever is public here, such as
//! `pub mod helpers;` for `handwritten/helpers.rs`, is exported from the root of the crate.
