//! The keys of the annotations in which conversion carries fields.
//!
//! A program that converts nothing still meets them on stored objects, and must not apply them.

/// How the key of every annotation in format 1 begins.
pub(crate) const FORMAT_1: &str = "v1.carried.crdsmith/";

/// The same for format 2.
pub(crate) const FORMAT_2: &str = "v2.carried.crdsmith/";

/// Whether the annotation with this key holds carried data, in any format.
pub fn is_carried_key(key: &str) -> bool {
    key.starts_with(FORMAT_1) || key.starts_with(FORMAT_2)
}
