//! Bounds whose names tell the user of a plain kube-derive type what to set.
//!
//! When a method call fails for a bound of its impl, rustc always shows that bound's name. It shows our own
//! message only if the bound is on the very type of the receiver.
#![allow(non_camel_case_types)]

use crate::CustomObject;

/// A root type that the user wrote. [`OwnKind`](crate::OwnKind) is implemented for each.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kind that crdsmith has generated code for",
    note = "for a kube-derive type, generate from its CRD with `[[override]] kind = \"<Kind>\"` and `replace = \"crate::<path to the type>\"`"
)]
pub trait has_an_override_with_replace_in_crdsmith_toml: CustomObject {
    /// The `AnyResource` of the generated code.
    type Output;
}

/// An `Api` of one of this runtime's kinds. Another generated crate's copy of the runtime then does not
/// compete for its methods.
#[cfg(feature = "client")]
#[diagnostic::on_unimplemented(
    message = "`{K}` is not a kind that crdsmith has generated code for",
    note = "for a kube-derive type, generate from its CRD with `[[override]] kind = \"<Kind>\"` and `replace = \"crate::<path to the type>\"`"
)]
pub trait is_generated_or_has_an_override_with_replace<K> {}

#[cfg(feature = "client")]
#[diagnostic::do_not_recommend]
impl<K: CustomObject> is_generated_or_has_an_override_with_replace<K> for kube::Api<K> {}
