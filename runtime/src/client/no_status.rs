//! Stands in for the status client where no kind has one, so that a call to it is explained.

/// A version of a kind that declares the status subresource. None here does.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no status subresource",
    note = "no version of the generated CRDs declares `subresources.status`"
)]
pub trait StatusSubresource {}

/// The methods that `kube::Api` would have for a kind with the status subresource.
#[allow(missing_docs)]
pub trait StatusApi {
    fn apply_status(&self) {}
    fn update_status(&self) {}
    fn patch_status_fields(&self) {}
}

impl<T: StatusSubresource> StatusApi for T {}
