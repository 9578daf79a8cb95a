//! The status subresource.

use std::fmt::Debug;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use kube::api::{Patch, PatchParams, PostParams};
use kube::core::object::HasStatus;
use kube::{Api, Error, Resource, Result};
use serde::{Serialize, de::DeserializeOwned};

use super::super::{Object, Value, wire::Struct};
use super::{StatusPatch, nulled};

/// A version of a kind that declares the status subresource.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no status subresource",
    note = "this version of its CRD does not declare `subresources.status`"
)]
pub trait StatusSubresource:
    Resource<DynamicType = ()>
    + HasStatus<Status: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync>
    + Struct
    + Clone
    + Debug
    + Serialize
    + DeserializeOwned
    + Send
    + Sync
    + 'static
{
    /// What [`StatusApi::update_status`] starts from when an object has no status: no optional
    /// field is set, and required ones are empty, zero or false.
    fn empty_status() -> serde_json::Result<Self::Status> {
        serde_json::from_str("{}")
    }
}

/// Typed writes to the status subresource. Each returns the object as the server now has it.
pub trait StatusApi<K> {
    /// Server-side apply: `status` is all that this field manager has to say. What the manager
    /// set before and now leaves out is removed, unless another manager owns it too.
    fn apply_status(
        &self,
        name: &str,
        params: &PatchParams,
        status: &K::Status,
    ) -> impl Future<Output = Result<K>> + Send
    where
        K: StatusSubresource;

    /// Reads the status, lets `change` edit it, and writes it back if it differs.
    ///
    /// When another write comes between, this waits briefly and starts again, so `change` may
    /// run more than once. The 32nd conflict in a row, after about six seconds, is returned.
    /// It also runs again, on trial values, if it leaves an [empty status] with required numbers
    /// or booleans as it was: that shows whether it set one of them to zero or false.
    ///
    /// [empty status]: StatusSubresource::empty_status
    fn update_status(
        &self,
        name: &str,
        change: impl FnMut(&mut K::Status) + Send,
    ) -> impl Future<Output = Result<K>> + Send
    where
        K: StatusSubresource;

    /// Sets and clears single fields in one atomic write, and leaves the others alone.
    fn patch_status_fields(
        &self,
        name: &str,
        params: &PatchParams,
        patch: &StatusPatch<K::Status>,
    ) -> impl Future<Output = Result<K>> + Send
    where
        K: StatusSubresource;
}

/// Each conflict means that another writer won, so this many writers at once all get through.
const ATTEMPTS: u32 = 32;

// rustc shows our message for a bound on a method, but not for one on the impl. `Struct` limits
// the impl to this runtime's kinds, so that another generated crate's copy does not compete.
impl<K: Struct> StatusApi<K> for Api<K> {
    async fn apply_status(&self, name: &str, params: &PatchParams, status: &K::Status) -> Result<K>
    where
        K: StatusSubresource,
    {
        let mut status = serde_json::to_value(status).map_err(Error::SerdeError)?;
        let (mut attempt, mut read_before) = (1, None::<K>);
        loop {
            let body = intent(&K::api_version(&()), &K::kind(&()), name, status.clone());
            let error = match self.patch_status(name, params, &Patch::Apply(body)).await {
                Err(Error::Api(error)) => error,
                result => return result,
            };
            if nulled::drop_from_intent(&mut status, "status", &error) {
                continue;
            }
            if !nulled::is_only_fault(&error) || params.dry_run || attempt == ATTEMPTS {
                return Err(Error::Api(error));
            }
            // The refusal is known to describe an object only if that was read before it, and
            // is still current when it is written back.
            if let Some(object) = read_before {
                let Some(object) = nulled::emptied(&object, &status, &error) else {
                    return Err(Error::Api(error));
                };
                let params =
                    PostParams { dry_run: false, field_manager: params.field_manager.clone() };
                match self.replace_status(name, &params, &object).await {
                    Err(Error::Api(error)) if error.is_conflict() => {
                        tokio::time::sleep(backoff(attempt)).await;
                    }
                    result => drop(result?),
                }
                read_before = None;
                attempt += 1;
            } else {
                read_before = Some(self.get_status(name).await?);
            }
        }
    }

    async fn update_status(
        &self,
        name: &str,
        mut change: impl FnMut(&mut K::Status) + Send,
    ) -> Result<K>
    where
        K: StatusSubresource,
    {
        let mut attempt = 1;
        loop {
            let mut object = self.get_status(name).await?;
            if !edit(&mut object, &mut change).map_err(Error::SerdeError)? {
                return Ok(object);
            }
            match self.replace_status(name, &PostParams::default(), &object).await {
                Err(Error::Api(error)) if error.is_conflict() && attempt < ATTEMPTS => {}
                result => return result,
            }
            tokio::time::sleep(backoff(attempt)).await;
            attempt += 1;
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
        let client = self.clone().into_client();
        let mut result =
            client.request(patch.request(self.resource_url(), name, params, true)?).await;
        // The first retry is for an object with no status, and the second for a status that
        // someone else has just created.
        for has_status in [false, true] {
            if !matches!(&result, Err(Error::Api(error)) if patch.missed_its_target(error)) {
                break;
            }
            let request = patch.request(self.resource_url(), name, params, has_status)?;
            result = client.request(request).await;
        }
        result
    }
}

/// The body of an apply. It holds no other metadata, which the server would refuse or claim.
#[inline]
fn intent(api_version: &str, kind: &str, name: &str, status: Value) -> Value {
    let mut body = Value::Object(Object::new());
    body["apiVersion"] = api_version.into();
    body["kind"] = kind.into();
    body["metadata"]["name"] = name.into();
    // A manager gives up all its fields by leaving the key out. `status: {}` would be a 422.
    if !is_nothing(&status) {
        body["status"] = status;
    }
    body
}

#[inline]
fn is_nothing(status: &Value) -> bool {
    status.is_null() || status.as_object().is_some_and(Object::is_empty)
}

/// Runs `change` on the object's status, and says whether that must be written.
fn edit<K: StatusSubresource>(
    object: &mut K,
    change: &mut dyn FnMut(&mut K::Status),
) -> serde_json::Result<bool> {
    if let Some(status) = object.status_mut() {
        let before = status.clone();
        change(status);
        return Ok(*status != before);
    }
    let mut status = K::empty_status()?;
    change(&mut status);
    // A comparison with the empty status would miss a required field that was set to zero.
    if is_nothing(&serde_json::to_value(&status)?) {
        return Ok(false);
    }
    *object.status_mut() = Some(status);
    Ok(true)
}

/// A random wait below a limit that doubles from 8 ms to 512 ms.
#[inline]
fn backoff(attempt: u32) -> Duration {
    let limit = 4_000 << attempt.min(7);
    Duration::from_micros(RandomState::new().hash_one(attempt) % limit)
}
