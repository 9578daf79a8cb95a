//! Server-side apply.
//!
//! An apply is one request as a rule. It needs to know the stored object in four cases, and then it
//! sends that object's `resourceVersion`, and starts again from a fresh read if that is out of date:
//!
//! | Case | Why |
//! |---|---|
//! | It is to `/status`, and tied to a `uid` | The server ignores a `uid` there, but no other object has that `resourceVersion` |
//! | It has conditions with new times | Those whose status has not changed keep their [times](super::transition) |
//! | It conflicts only with this program's own updates, or with [no one](LOST_OWNERS) | It takes those fields over, which must not become taking someone else's |
//! | It empties a list or object that another manager keeps | The server refuses that, so it is [emptied first](super::nulled) |

use crdsmith_engine::managed::Structure;
use kube::api::{PatchParams, PostParams};
use kube::{Api, Error, Result};

use super::conflict::FieldConflicts;
use super::endpoint::{Endpoint, default_field_manager, managed, typed};
use super::{StatusSubresource, nulled, transition};
use crate::partial::Seen;
use crate::{CustomObject, Object, Partial, Value};

/// Server-side apply of [partial objects](Partial). Each returns the object as the server now has it.
///
/// What is applied is all that the field manager has to say. What it applied before and now leaves
/// out is removed, unless another manager owns it too. A value that another manager owns is a
/// [conflict](FieldConflicts), unless the parameters have `force()`.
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
    /// Applies all that is set, but for a status that has a subresource of its own.
    fn apply(
        &self,
        params: &PatchParams,
        partial: &Partial<K>,
    ) -> impl Future<Output = Result<K>> + Send;

    /// Applies what is set in the status, and nothing else.
    fn apply_to_status(
        &self,
        params: &PatchParams,
        partial: &Partial<K>,
    ) -> impl Future<Output = Result<K>> + Send
    where
        K: StatusSubresource;
}

impl<K: CustomObject> ApplyApi<K> for Api<K> {
    async fn apply(&self, params: &PatchParams, partial: &Partial<K>) -> Result<K> {
        let mut body = serde_json::to_value(partial).map_err(Error::SerdeError)?;
        if let (true, Value::Object(fields)) = (K::table().has_status, &mut body) {
            fields.remove("status");
        }
        let endpoint = Endpoint::main(self, body["metadata"]["name"].as_str().unwrap_or_default());
        typed(
            &run(endpoint, params, body, partial.seen().cloned(), Structure(K::table().schema))
                .await?,
        )
    }

    async fn apply_to_status(&self, params: &PatchParams, partial: &Partial<K>) -> Result<K>
    where
        K: StatusSubresource,
    {
        let mut body = serde_json::to_value(partial).map_err(Error::SerdeError)?;
        // A manager gives up all its fields by leaving the key out. `status: {}` would be a 422.
        let has_status =
            !body["status"].is_null() && body["status"] != Value::Object(Object::new());
        if let Value::Object(fields) = &mut body {
            fields.retain(|key, _| {
                crdsmith_engine::ENVELOPE.contains(&key.as_str()) || has_status && key == "status"
            });
        }
        if let Value::Object(metadata) = &mut body["metadata"] {
            metadata.retain(|key, _| {
                ["name", "namespace", "resourceVersion", "uid"].contains(&key.as_str())
            });
        }
        let endpoint =
            Endpoint::status(self, body["metadata"]["name"].as_str().unwrap_or_default());
        typed(
            &run(endpoint, params, body, partial.seen().cloned(), Structure(K::table().schema))
                .await?,
        )
    }
}

/// What is known of the stored object.
enum Known {
    Nothing,
    /// What the caller saw of it, which is not all of it.
    Seen(Seen),
    Read(Seen),
}

async fn run(
    mut endpoint: Endpoint,
    params: &PatchParams,
    mut body: Value,
    seen: Option<Seen>,
    root: Structure<'static>,
) -> Result<Value> {
    let text = |object: &Value, key| object["metadata"][key].as_str().map(str::to_owned);
    endpoint.uid = text(&body, "uid").or_else(|| text(&seen.as_ref()?.0, "uid"));
    // A caller that gives its own wants to hear of the conflict. The server takes these two for none.
    let has_own_version =
        text(&body, "resourceVersion").is_some_and(|it| !matches!(&*it, "" | "0"));
    let must_pin = endpoint.is_status && endpoint.uid.is_some();
    let has_new_times = transition::has_new_times(&body["status"]);
    let is_usable = |seen: &Seen| {
        text(&seen.0, "resourceVersion").is_some() && text(&seen.0, "uid") == endpoint.uid
    };
    let mut known = match seen.filter(is_usable) {
        _ if !must_pin && !has_new_times => Known::Nothing,
        Some(seen) => Known::Seen(seen),
        None => match endpoint.read().await {
            // A manager may have the right to patch alone, or be about to create the object.
            Err(Error::Api(status)) if !must_pin && matches!(status.code, 403 | 404) => {
                Known::Nothing
            }
            result => Known::Read(result?),
        },
    };
    let (params, mut takes_over) = (managed(params), false);
    loop {
        let mut sent = body.clone();
        if let Some(uid) = &endpoint.uid {
            sent["metadata"]["uid"] = uid.as_str().into();
        }
        if let Known::Seen(Seen(live)) | Known::Read(Seen(live)) = &known {
            if let Some(status) = sent.get_mut("status") {
                transition::keep_times(status, &live["status"], root.field("status"));
            }
            if !has_own_version {
                sent["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
            }
        }
        let force = params.force || takes_over;
        let error = match endpoint.apply(&PatchParams { force, ..params.clone() }, &sent).await {
            Err(error) => error,
            answer => return answer,
        };
        let Error::Api(status) = &error else { return Err(error) };
        if nulled::drop_from_intent(&mut body, "", status) {
            continue;
        }
        let is_winnable = !force && may_take_over(&error, &params, endpoint.is_status);
        let is_nulled = nulled::is_only_fault(status) && !params.dry_run;
        known = match known {
            // The refusal came after this read, so it describes that object or a later one.
            Known::Read(live) if is_winnable => {
                takes_over = true;
                known = Known::Read(live);
                continue;
            }
            Known::Read(Seen(live)) if is_nulled && !has_own_version => {
                let Some(emptied) =
                    nulled::emptied(live, &body, root, &params, endpoint.is_status, status)
                else {
                    return Err(error);
                };
                let params =
                    PostParams { dry_run: false, field_manager: params.field_manager.clone() };
                match endpoint.replace(&params, &emptied).await {
                    Ok(live) if endpoint.may_go_on().await => Known::Read(Seen(live)),
                    Err(error) if endpoint.is_to_retry(&error).await => {
                        Known::Read(endpoint.read().await?)
                    }
                    result => return result.and(Err(error)),
                }
            }
            Known::Nothing | Known::Seen(_) if is_winnable || is_nulled => {
                match endpoint.read().await {
                    // The refusal says more than that the manager may not read.
                    Err(Error::Api(status)) if status.code == 403 => return Err(error),
                    result => Known::Read(result?),
                }
            }
            Known::Seen(_) | Known::Read(_)
                if !has_own_version && endpoint.is_to_retry(&error).await =>
            {
                Known::Read(endpoint.read().await?)
            }
            _ => return Err(error),
        };
        takes_over = false;
    }
}

/// The server drops the `managedFields` of an object that has a value of the wrong type, and gives
/// all its fields to this name at the next apply. See `skipNonAppliedManager` in apimachinery.
const LOST_OWNERS: &str = "before-first-apply";

/// Whether every conflict is one that the apply may win without `force()`. There are two sorts:
///
/// - With a write other than an apply that this program made itself. The server counts that as
///   another manager, even under the same name.
/// - In a status, with [`LOST_OWNERS`]. Nobody would ever give those fields up, so a controller could
///   not report on a mended misfit again. In a spec they are someone's wishes, and stay.
fn may_take_over(error: &Error, params: &PatchParams, is_status: bool) -> bool {
    let conflicts = error.field_conflicts();
    let yields = |name: &str| {
        params.field_manager.as_deref() == Some(name)
            || name == default_field_manager()
            || is_status && name == LOST_OWNERS
    };
    !conflicts.is_empty() && conflicts.iter().all(|it| !it.is_from_apply && yields(&it.manager))
}
