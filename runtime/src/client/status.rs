//! Writes to the status subresource.
//!
//! Each method is one request as a rule, or a read and a write. The loops are for the exceptions.
//!
//! **`update_status`** reads the object, edits it and sends it back with its `resourceVersion`. If
//! someone wrote in between, the server answers 409, and it starts again after a [`backoff`].
//!
//! **`apply_status`** works around a fault of the server that [`nulled`] describes. Say that a
//! manager applied `{conditions: [Ready]}` and now applies an empty status, while another manager
//! also owns the list itself:
//!
//! 1. The apply is refused: without its last item, `status.conditions` has become null.
//! 2. The client reads the object and applies again. Only now does it hold an object that the
//!    refusal is known to be about.
//! 3. It writes that object back with `conditions: []`. A conflict here means that the object has
//!    changed, so that the refusal may be out of date, and it goes back to step 1.
//! 4. It applies once more. Nothing is left to remove, so this succeeds.
//!
//! **`patch_status_fields`** may have to send a JSON patch, which must be right about whether the
//! object has a status. It assumes so at first, and tries the other form if the patch misses.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use kube::api::{Patch, PatchParams, PostParams};
use kube::{Api, Error, Result};
use serde_json::json;

use super::{StatusPatch, StatusSubresource, nulled};
use crate::{Object, Value, wire::Struct};

/// Typed writes to the status subresource. Each returns the object as the server now has it.
///
/// ```no_run
/// use crdsmith_runtime::prelude::*;
/// use kube::{Api, ResourceExt};
///
/// async fn mark_ready<K>(api: &Api<K>, seen: &K) -> kube::Result<K>
/// where
///     K: StatusSubresource<Status: Conditions>,
/// {
///     let ready = StatusCondition::new("Ready", true, "Configured").observing(seen);
///     api.update_status(&seen.name_any(), |status| {
///         status.set_condition(ready.clone());
///     })
///     .await
/// }
/// ```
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
    ///
    /// An object with no status starts from an empty one. If that has required fields, they start
    /// as `""`, `0` or `false`, and are written even if `change` leaves them so.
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
fn intent(api_version: &str, kind: &str, name: &str, status: Value) -> Value {
    let mut body = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
    // A manager gives up all its fields by leaving the key out. `status: {}` would be a 422.
    if !is_nothing(&status) {
        body["status"] = status;
    }
    body
}

/// Whether a status has no field at all.
fn is_nothing(status: &Value) -> bool {
    status.is_null() || status.as_object().is_some_and(Object::is_empty)
}

/// Runs `change` on the object's status, and says whether that must be written.
fn edit<K: StatusSubresource>(
    object: &mut K,
    change: impl FnOnce(&mut K::Status),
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
fn backoff(attempt: u32) -> Duration {
    let limit = 4_000 << attempt.min(7);
    Duration::from_micros(RandomState::new().hash_one(attempt) % limit)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture::{Pump, read};

    #[test]
    fn an_empty_status_is_left_out_of_an_apply() {
        let body = |status| intent("example.com/v1", "Pump", "north", status);
        let bare =
            json!({"apiVersion": "example.com/v1", "kind": "Pump", "metadata": {"name": "north"}});
        assert_eq!(body(json!({})), bare);
        assert_eq!(body(json!({"a": 0}))["status"], json!({"a": 0}));
    }

    #[test]
    fn only_an_edit_that_changes_something_is_written() {
        let mut pump: Pump = read(json!({}));
        assert!(!edit(&mut pump, |_| {}).unwrap());
        assert_eq!(pump.status, None);
        assert!(edit(&mut pump, |status| status.observed_generation = Some(0)).unwrap());
        assert!(!edit(&mut pump, |status| status.observed_generation = Some(0)).unwrap());
        assert!(edit(&mut pump, |status| status.observed_generation = None).unwrap());
    }

    #[test]
    fn waits_stay_below_their_limits() {
        assert!(backoff(1) < Duration::from_millis(8));
        assert!((1..=ATTEMPTS).all(|attempt| backoff(attempt) < Duration::from_millis(512)));
    }
}
