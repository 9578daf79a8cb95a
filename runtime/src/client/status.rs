//! Writes to the status subresource.

use kube::api::{PatchParams, PostParams};
use kube::{Api, Error, Result};

use super::edit::{edit, edit_own};
use super::endpoint::{Endpoint, managed, typed};
use super::set_aside::set_aside;
use super::{ApplyApi, Conditions, StatusPatch, StatusSubresource};
use crate::partial::Seen;
use crate::signposts::is_generated_or_has_an_override_with_replace as OfOurKind;
use crate::{Partial, Value};

/// Typed writes to the status subresource. Each returns the object as the server now has it.
///
/// The forms that end in `_of` take the object that the controller acted on. They fail with a 404
/// if it has been deleted, and with a 409 if another has taken its name. Without a field manager in
/// its parameters, a write is made as the [program itself](super::default_field_manager).
///
/// ```no_run
/// use crdsmith_runtime::prelude::*;
/// use kube::Api;
///
/// async fn mark_ready<K>(api: &Api<K>, seen: &K) -> kube::Result<K>
/// where
///     K: StatusSubresource<Status: Conditions>,
/// {
///     let ready = StatusCondition::new("Ready", true, "Configured").observing(seen);
///     api.update_status_of(seen, |status| {
///         status.set_condition(ready.clone());
///     })
///     .await
/// }
/// ```
pub trait StatusApi<K> {
    /// Reads the status, lets `change` edit it, and writes it back if it differs.
    ///
    /// `change` may run more than once. When another write comes between, this waits briefly and
    /// starts again; the 32nd conflict in a row, after about six seconds, is returned.
    ///
    /// A required field that the status lacks shows as `""`, `0` or `false`, and is sent only if
    /// `change` assigns it; a further run for each such field finds that out. If one is still
    /// needed, the server's refusal names it.
    fn update_status_of(
        &self,
        seen: &K,
        change: impl FnMut(&mut K::Status) + Send,
    ) -> impl Future<Output = Result<K>> + Send
    where
        K: StatusSubresource;

    /// As [`Self::update_status_of`], with a field manager or as a dry run.
    fn update_status_of_with(
        &self,
        seen: &K,
        params: &PostParams,
        change: impl FnMut(&mut K::Status) + Send,
    ) -> impl Future<Output = Result<K>> + Send
    where
        K: StatusSubresource;

    /// As [`Self::update_status_of`], for whichever object has this name when it is first read.
    fn update_status(
        &self,
        name: &str,
        change: impl FnMut(&mut K::Status) + Send,
    ) -> impl Future<Output = Result<K>> + Send
    where
        K: StatusSubresource;

    /// As [`Self::update_status`], with a field manager or as a dry run.
    fn update_status_with(
        &self,
        name: &str,
        params: &PostParams,
        change: impl FnMut(&mut K::Status) + Send,
    ) -> impl Future<Output = Result<K>> + Send
    where
        K: StatusSubresource;

    /// Server-side apply of a whole status, which claims each of its required fields. To share a
    /// status with other managers, use [`apply_to_status`](ApplyApi::apply_to_status).
    fn apply_status_of(
        &self,
        seen: &K,
        params: &PatchParams,
        status: &K::Status,
    ) -> impl Future<Output = Result<K>> + Send
    where
        K: StatusSubresource;

    /// As [`Self::apply_status_of`], for whichever object has this name.
    fn apply_status(
        &self,
        name: &str,
        params: &PatchParams,
        status: &K::Status,
    ) -> impl Future<Output = Result<K>> + Send
    where
        K: StatusSubresource;

    /// Sets and clears single fields in one atomic write, and leaves the others alone.
    fn patch_status_fields_of(
        &self,
        seen: &K,
        params: &PatchParams,
        patch: &StatusPatch<K::Status>,
    ) -> impl Future<Output = Result<K>> + Send
    where
        K: StatusSubresource;

    /// As [`Self::patch_status_fields_of`], for whichever object has this name.
    fn patch_status_fields(
        &self,
        name: &str,
        params: &PatchParams,
        patch: &StatusPatch<K::Status>,
    ) -> impl Future<Output = Result<K>> + Send
    where
        K: StatusSubresource;

    /// Says whether the object has [misfits](crate::Misfit) outside its status, so that a controller
    /// should leave it alone. If so, it sets the condition of this type to `False`, with the reason
    /// `DoesNotFitSchema` and a message that names them.
    ///
    /// The server refuses that condition if the status then lacks a required field, or if a rule cannot
    /// be evaluated on the misfit. The object gets a warning Event instead. If that cannot be created
    /// either, the error is [`WriteError::MisfitNotReported`](super::WriteError::MisfitNotReported).
    fn set_aside_if_misfit(
        &self,
        seen: &K,
        condition: &str,
    ) -> impl Future<Output = Result<bool>> + Send
    where
        K: StatusSubresource<Status: Conditions>;

    /// As [`Self::set_aside_if_misfit`], for a status with required fields. `change` sets those, in
    /// the same write as the condition. It runs as it does for [`Self::update_status_of`].
    fn set_aside_if_misfit_with(
        &self,
        seen: &K,
        condition: &str,
        change: impl FnMut(&mut K::Status) + Send,
    ) -> impl Future<Output = Result<bool>> + Send
    where
        K: StatusSubresource<Status: Conditions>;
}

// `StatusSubresource` is a bound of each method, since rustc shows its message only for a bound there.
impl<K> StatusApi<K> for Api<K>
where
    Self: OfOurKind<K>,
{
    async fn update_status_of(
        &self,
        seen: &K,
        change: impl FnMut(&mut K::Status) + Send,
    ) -> Result<K>
    where
        K: StatusSubresource,
    {
        self.update_status_of_with(seen, &PostParams::default(), change).await
    }

    async fn update_status_of_with(
        &self,
        seen: &K,
        params: &PostParams,
        change: impl FnMut(&mut K::Status) + Send,
    ) -> Result<K>
    where
        K: StatusSubresource,
    {
        update(Endpoint::status_of(self, seen), params, change).await
    }

    async fn update_status(
        &self,
        name: &str,
        change: impl FnMut(&mut K::Status) + Send,
    ) -> Result<K>
    where
        K: StatusSubresource,
    {
        self.update_status_with(name, &PostParams::default(), change).await
    }

    async fn update_status_with(
        &self,
        name: &str,
        params: &PostParams,
        change: impl FnMut(&mut K::Status) + Send,
    ) -> Result<K>
    where
        K: StatusSubresource,
    {
        update(Endpoint::status(self, name), params, change).await
    }

    async fn apply_status_of(&self, seen: &K, params: &PatchParams, status: &K::Status) -> Result<K>
    where
        K: StatusSubresource,
    {
        self.apply_to_status(params, &Partial::of(seen).with_status(status)).await
    }

    async fn apply_status(&self, name: &str, params: &PatchParams, status: &K::Status) -> Result<K>
    where
        K: StatusSubresource,
    {
        self.apply_to_status(params, &Partial::<K>::new(name).with_status(status)).await
    }

    async fn patch_status_fields_of(
        &self,
        seen: &K,
        params: &PatchParams,
        patch: &StatusPatch<K::Status>,
    ) -> Result<K>
    where
        K: StatusSubresource,
    {
        let mut endpoint = Endpoint::status_of(self, seen);
        // The server ignores a `uid` in a patch, but no other object has this `resourceVersion`.
        let mut version = seen.meta().resource_version.clone().filter(|_| endpoint.uid.is_some());
        loop {
            if version.is_none() {
                version = endpoint.read().await?.0["metadata"]["resourceVersion"]
                    .as_str()
                    .map(str::to_owned);
            }
            match send_patch(&endpoint, params, patch, version.take().as_deref()).await {
                Err(error) if endpoint.is_to_retry(&error).await => {}
                result => return typed(&result?),
            }
        }
    }

    async fn patch_status_fields(
        &self,
        name: &str,
        params: &PatchParams,
        patch: &StatusPatch<K::Status>,
    ) -> Result<K>
    where
        K: StatusSubresource,
    {
        typed(&send_patch(&Endpoint::status(self, name), params, patch, None).await?)
    }

    async fn set_aside_if_misfit(&self, seen: &K, condition: &str) -> Result<bool>
    where
        K: StatusSubresource<Status: Conditions>,
    {
        self.set_aside_if_misfit_with(seen, condition, |_| {}).await
    }

    async fn set_aside_if_misfit_with(
        &self,
        seen: &K,
        condition: &str,
        change: impl FnMut(&mut K::Status) + Send,
    ) -> Result<bool>
    where
        K: StatusSubresource<Status: Conditions>,
    {
        set_aside(self, seen, condition, change).await
    }
}

async fn update<K: StatusSubresource>(
    mut endpoint: Endpoint,
    params: &PostParams,
    mut change: impl FnMut(&mut K::Status) + Send,
) -> Result<K> {
    loop {
        let Seen(mut object) = endpoint.read().await?;
        let edited = match K::first_status() {
            Some(first) => edit_own::<K>(&object, first, &mut change)?,
            None => edit::<K>(&object, &mut change).map_err(Error::SerdeError)?,
        };
        let Some(status) = edited else { return typed(&object) };
        object["status"] = status;
        match endpoint.replace(params, &object).await {
            Err(error) if endpoint.is_to_retry(&error).await => {}
            result => return typed(&result?),
        }
    }
}

/// A JSON patch must be right about whether the object has a status. This assumes so at first. The
/// second try is for an object with none, and the third for one that someone has just created.
async fn send_patch<S>(
    endpoint: &Endpoint,
    params: &PatchParams,
    patch: &StatusPatch<S>,
    resource_version: Option<&str>,
) -> Result<Value> {
    let (params, patch) = (managed(params), patch.changes().map_err(Error::SerdeError)?);
    let request = |has_status| {
        patch.request(&endpoint.url, &endpoint.name, &params, has_status, resource_version)
    };
    let mut result = endpoint.send(request(true)?).await;
    for has_status in [false, true] {
        if matches!(&result, Err(Error::Api(error)) if patch.missed_its_target(error)) {
            result = endpoint.send(request(has_status)?).await;
        }
    }
    result
}
