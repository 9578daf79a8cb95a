//! Tells an object's owner that a controller leaves the object alone, because it does not fit its type.

use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::api::{PostParams, Request};
use kube::{Api, Client, Error, Result};
use serde_json::json;

use super::endpoint::default_field_manager;
use super::{Conditions, StatusApi, StatusCondition, StatusSubresource, WriteError};
use crate::json_form;

const REASON: &str = "DoesNotFitSchema";
const MOST_NAMED: usize = 10;
/// The server's limit on an Event's note.
const NOTE_BYTES: usize = 1024;

pub(super) async fn set_aside<K: StatusSubresource<Status: Conditions>>(
    api: &Api<K>,
    seen: &K,
    condition: &str,
    mut change: impl FnMut(&mut K::Status) + Send,
) -> Result<bool> {
    // The controller itself mends the status, by writing it.
    let misfits = json_form::misfits(seen)
        .into_iter()
        .filter(|misfit| misfit.pointer.key_at(0) != Some("status"));
    let named = Vec::from_iter(misfits.take(MOST_NAMED).map(|misfit| misfit.to_string()));
    if named.is_empty() {
        return Ok(false);
    }
    let message = named.join("; ");
    let unfit = StatusCondition::new(condition, false, REASON).message(&message).observing(seen);
    let report = |status: &mut K::Status| {
        change(status);
        status.set_condition(unfit.clone());
    };
    match api.update_status_of(seen, report).await {
        // The same status would be refused again.
        Err(Error::Api(refusal)) if refusal.code == 422 => {
            let (client, generation) = (api.clone().into_client(), seen.meta().generation);
            let warned = warn(client, seen.object_ref(&()), generation, &message).await;
            warned.map_err(|event| WriteError::MisfitNotReported { refusal, event })?;
        }
        answer => drop(answer?),
    }
    Ok(true)
}

/// Gives an object one warning Event for each generation. The server expires Events, and a later
/// call then creates this one again.
async fn warn(
    client: Client,
    object: ObjectReference,
    generation: Option<i64>,
    note: &str,
) -> Result<()> {
    let uid = object.uid.as_deref().unwrap_or_default();
    let event = json!({
        "metadata": {"name": format!("{uid}.misfit.{}", generation.unwrap_or_default())},
        "type": "Warning",
        "reason": REASON,
        "action": "SetAside",
        "note": note[..crdsmith_engine::floor_char_boundary(note, NOTE_BYTES)],
        "regarding": object,
        "eventTime": MicroTime(Timestamp::now()),
        "reportingController": "crdsmith",
        "reportingInstance": default_field_manager(),
    });
    // Kubernetes keeps the Events of cluster-scoped objects in `default`.
    let namespace = object.namespace.as_deref().unwrap_or("default");
    let events = Request::new(format!("/apis/events.k8s.io/v1/namespaces/{namespace}/events"));
    let request = events.create(&PostParams::default(), event.to_string().into_bytes());
    match client.request_text(request.map_err(Error::BuildRequest)?).await {
        Err(Error::Api(status)) if status.reason == "AlreadyExists" => Ok(()),
        answer => answer.map(drop),
    }
}
