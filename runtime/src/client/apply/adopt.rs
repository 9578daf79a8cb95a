//! Hands the fields of a program's updates to its applier, by rewriting `managedFields`.

use crdsmith_engine::is_carried_key;
use crdsmith_engine::managed::FieldSet;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{FieldsV1, ManagedFieldsEntry};
use kube::api::{Patch, PatchParams};
use kube::{Api, Result};
use serde_json::json;

use super::entries;
use crate::client::WriteError;
use crate::client::endpoint::{Endpoint, managed, typed};
use crate::partial::Seen;
use crate::partial::managed_fields::{Applier, Tables};
use crate::{CustomObject, Value, wire};

pub(super) async fn adopt<K: CustomObject + Sync>(
    api: &Api<K>,
    seen: &K,
    applier: Applier,
    updaters: &[&str],
) -> Result<K> {
    let adoption = Adoption { applier, updaters, tables: Tables::of::<K>() };
    let metadata = seen.meta();
    // A cache may have cleared the entries, and then only the server can tell.
    let shown = wire::packed::managed_fields(seen, metadata).ok().flatten().unwrap_or_default();
    if !shown.is_empty() && !shown.iter().any(|entry| adoption.takes(entry)) {
        return Ok(seen.clone());
    }
    let mut endpoint = Endpoint::main(api, metadata.name.as_deref().unwrap_or_default());
    endpoint.uid.clone_from(&metadata.uid);
    typed(&adoption.run(endpoint).await?)
}

struct Adoption<'a> {
    applier: Applier,
    updaters: &'a [&'a str],
    tables: Tables,
}

impl Adoption<'_> {
    fn takes(&self, entry: &ManagedFieldsEntry) -> bool {
        entry.operation.as_deref() == Some("Update")
            && self.applier.shares_endpoint(entry)
            && entry.manager.as_deref().is_some_and(|name| self.updaters.contains(&name))
    }

    async fn run(self, mut endpoint: Endpoint) -> Result<Value> {
        loop {
            let Seen(live) = endpoint.read_to_patch().await?;
            let Some(entries) = self.joined(&live)? else { return Ok(live) };
            let version = &live["metadata"]["resourceVersion"];
            let patch = json!({"metadata": {"resourceVersion": version, "managedFields": entries}});
            match self.write(&endpoint, &patch).await {
                Err(error) if endpoint.is_to_retry(&error).await => {}
                result => return result,
            }
        }
    }

    /// The server answers 200 when it erases all the entries, so a dry run goes first.
    async fn write(&self, endpoint: &Endpoint, patch: &Value) -> Result<Value> {
        let mut answer = Value::Null;
        for dry_run in [true, false] {
            let params = managed(&PatchParams { dry_run, ..PatchParams::default() });
            answer = endpoint.patch(&params, &Patch::Merge(patch)).await?;
            let kept = entries(&answer)?;
            if kept.is_empty() || kept.iter().any(|entry| self.takes(entry)) {
                return Err(WriteError::ManagedFieldsNotKept.into());
            }
        }
        Ok(answer)
    }

    /// All the entries that an object is to have, unless it has no update to adopt.
    fn joined(&self, live: &Value) -> Result<Option<Vec<ManagedFieldsEntry>>> {
        let is_joined = |entry: &ManagedFieldsEntry| self.takes(entry) || self.applier.has(entry);
        let (joined, mut all): (Vec<_>, Vec<_>) = entries(live)?.into_iter().partition(is_joined);
        let Some(update) = joined.iter().find(|entry| self.takes(entry)) else { return Ok(None) };
        let mut fields = FieldSet::default();
        for entry in &joined {
            fields = fields.union(&self.tables.fields(entry, live)?);
        }
        // An apply never has the annotations that conversion carries, and must not remove them.
        let fields =
            fields.without(&["metadata", "annotations"], &is_carried_key).unwrap_or_default();
        all.push(ManagedFieldsEntry {
            manager: Some(self.applier.manager.clone()),
            operation: Some("Apply".to_owned()),
            api_version: Some(self.tables.version.api_version.to_owned()),
            fields_v1: Some(FieldsV1(fields.to_value())),
            time: joined.iter().filter_map(|entry| entry.time.clone()).max(),
            ..update.clone()
        });
        Ok(Some(all))
    }
}
