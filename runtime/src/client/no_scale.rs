//! Stands in for the scale client where no kind has one, so that a call to it is explained.

/// A version of a kind that declares the scale subresource. None here does.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no scale subresource",
    note = "no version of the generated CRDs declares `subresources.scale`"
)]
pub trait ScaleSubresource {}

/// The methods that `kube::Api` would have for a kind with the scale subresource.
#[allow(missing_docs)]
pub trait ScaleApi {
    fn replicas(&self) {}
    fn scale_to(&self) {}
    fn scale_if_unchanged(&self) {}
}

impl<T: ScaleSubresource> ScaleApi for T {}
