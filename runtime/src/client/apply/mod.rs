//! Server-side apply.

mod adopt;
mod extracted;
mod own_type;
mod refusal;
mod requests;

use std::{borrow::Cow, sync::Arc};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::api::PatchParams;
use kube::{Api, Error, Result};
use serde::Deserialize;

use self::requests::Apply;
use super::endpoint::{Endpoint, typed};
use super::{StatusSubresource, WriteError};
use crate::partial::managed_fields::{Applier, Tables};
use crate::signposts::is_generated_or_has_an_override_with_replace as OfOurKind;
use crate::{CustomObject, Object, Partial, Value};

/// Server-side apply of [partial objects](Partial). Each returns the object as the server now has it.
///
/// What is applied is all that the field manager has to say. What it applied before and now leaves
/// out is removed, unless another manager owns it too. A value that another manager owns is a
/// [conflict](super::FieldConflicts), unless the parameters have `force()`. Where an apply would remove
/// something that its caller did not give up, it fails with a [`WriteError`].
///
/// ```no_run
/// use crdsmith_runtime::{CustomObject, Partial, prelude::*};
/// use kube::{Api, api::PatchParams};
///
/// /// Gives up every field that this manager has applied.
/// async fn release<K: CustomObject>(api: &Api<K>, seen: &K) -> kube::Result<K> {
///     api.apply(&PatchParams::apply("my-operator"), &Partial::of(seen)).await
/// }
/// ```
pub trait ApplyApi<K: CustomObject> {
    /// Applies all that is set, but for a status that has a subresource of its own. It is an error
    /// if only that status is set.
    fn apply(
        &self,
        params: &PatchParams,
        partial: &impl Applicable<K>,
    ) -> impl Future<Output = Result<K>> + Send;

    /// Applies what is set in the status, and nothing else. It is an error if fields are set, and
    /// none is in the status.
    fn apply_to_status(
        &self,
        params: &PatchParams,
        partial: &impl Applicable<K>,
    ) -> impl Future<Output = Result<K>> + Send
    where
        K: StatusSubresource;

    /// Hands the fields that the managers named in `updaters` wrote by creates, updates and patches
    /// to the applies of `manager`. Its next apply then removes those that it leaves out.
    ///
    /// This is for a program that has moved from updates to applies, as client-go's `csaupgrade` is.
    /// No value changes. If `seen` shows no such update, there is no request and the result is `seen`.
    fn adopt_updates(
        &self,
        seen: &K,
        manager: &str,
        updaters: &[&str],
    ) -> impl Future<Output = Result<K>> + Send
    where
        K: Sync;

    /// As [`Self::adopt_updates`], for what was written to `/status`. It needs the right to `patch`
    /// the object itself, since the server ignores `managedFields` at `/status`.
    fn adopt_status_updates(
        &self,
        seen: &K,
        manager: &str,
        updaters: &[&str],
    ) -> impl Future<Output = Result<K>> + Send
    where
        K: StatusSubresource;
}

/// What can be applied: a [`Partial`], or a whole object, which claims all its fields.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be applied as a `{K}`",
    note = "give a whole `{K}`, or a partial object from `{K}::partial(name)`"
)]
pub trait Applicable<K: CustomObject>: Sync {
    /// All that it sets.
    fn to_partial(&self) -> Cow<'_, Partial<K>>;
}

macro_rules! applicable {
    (partial: $($partial:ty),*; whole: $($whole:ty),*) => {
        $(impl<K: CustomObject> Applicable<K> for $partial {
            fn to_partial(&self) -> Cow<'_, Partial<K>> {
                Cow::Borrowed(self)
            }
        })*

        $(impl<K: CustomObject + Send + Sync> Applicable<K> for $whole {
            fn to_partial(&self) -> Cow<'_, Partial<K>> {
                let whole: &K = self;
                Cow::Owned(Partial::from(whole))
            }
        })*
    };
}

applicable! {
    partial: Partial<K>, &Partial<K>, &mut Partial<K>, Box<Partial<K>>, Arc<Partial<K>>;
    whole: K, &K, Box<K>, Arc<K>
}

impl<K: CustomObject> ApplyApi<K> for Api<K>
where
    Self: OfOurKind<K>,
{
    async fn apply(&self, params: &PatchParams, partial: &impl Applicable<K>) -> Result<K> {
        let partial = &*partial.to_partial();
        let mut body = serde_json::to_value(partial).map_err(Error::SerdeError)?;
        let status = body.as_object_mut().filter(|_| K::table().has_status);
        if status.and_then(|fields| fields.remove("status")).is_some() && !sets_anything(&body) {
            return Err(WriteError::OnlyStatusIsSet.into());
        }
        let endpoint = Endpoint::main(self, name(&body));
        let apply = Apply::new(endpoint, params, body, Tables::of::<K>());
        typed(&apply.run(partial.seen(), partial.origin(), partial.emptied()).await?)
    }

    async fn apply_to_status(&self, params: &PatchParams, partial: &impl Applicable<K>) -> Result<K>
    where
        K: StatusSubresource,
    {
        let partial = &*partial.to_partial();
        let mut all = serde_json::to_value(partial).map_err(Error::SerdeError)?;
        let mut body = identity(&all);
        match all.as_object_mut().and_then(|fields| fields.remove("status")) {
            None | Some(Value::Null) if sets_anything(&all) => {
                return Err(WriteError::StatusIsNotSet.into());
            }
            None | Some(Value::Null) => {}
            Some(status) => body["status"] = status,
        }
        let endpoint = Endpoint::status(self, name(&body));
        let apply = Apply::new(endpoint, params, body, Tables::of::<K>());
        typed(&apply.run(partial.seen(), partial.origin(), partial.emptied()).await?)
    }

    async fn adopt_updates(&self, seen: &K, manager: &str, updaters: &[&str]) -> Result<K>
    where
        K: Sync,
    {
        let applier = Applier { manager: manager.to_owned(), is_status: false };
        adopt::adopt(self, seen, applier, updaters).await
    }

    async fn adopt_status_updates(&self, seen: &K, manager: &str, updaters: &[&str]) -> Result<K>
    where
        K: StatusSubresource,
    {
        let applier = Applier { manager: manager.to_owned(), is_status: true };
        adopt::adopt(self, seen, applier, updaters).await
    }
}

/// The keys of `metadata` that say which object is meant, and give a manager no field.
const IDENTITY: [&str; 4] = ["name", "namespace", "resourceVersion", "uid"];

fn name(body: &Value) -> &str {
    body["metadata"]["name"].as_str().unwrap_or_default()
}

/// The part of an apply's body that says which object is meant.
fn identity(body: &Value) -> Value {
    let given = |key: &&str| Some(((*key).to_owned(), body["metadata"].get(key)?.clone()));
    let metadata = Object::from_iter(IDENTITY.iter().filter_map(given));
    serde_json::json!({"apiVersion": body["apiVersion"], "kind": body["kind"], "metadata": metadata})
}

fn sets_anything(body: &Value) -> bool {
    *body != identity(body)
}

/// The `managedFields` of an object that the server has sent.
fn entries(object: &Value) -> Result<Vec<ManagedFieldsEntry>> {
    let entries = Option::<Vec<_>>::deserialize(&object["metadata"]["managedFields"]);
    Ok(entries.map_err(Error::SerdeError)?.unwrap_or_default())
}
