//! Keeps a ConfigMap for each `DatabaseCluster` and an entry in a shared one, and reports how that went.

use std::{sync::Arc, time::Duration};

use futures::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{ObjectMeta, Patch, PatchParams};
use kube::runtime::finalizer::{self, Event, finalizer};
use kube::runtime::{Controller, controller::Action, watcher};
use kube::{Api, Client, Resource, ResourceExt};

use crate::crds::operator_example_com::v1::DatabaseCluster;
use crate::crds::operator_example_com::v1::database_cluster::status::Phase;
use crate::crds::prelude::*;

const MANAGER: &str = "database-operator";
const FINALIZER: &str = "operator.example.com/directory";

/// The ConfigMap that lists a namespace's clusters. No one cluster owns it, so garbage collection
/// cannot take an entry out, and the finalizer does.
const DIRECTORY: &str = "databases";

type Error = finalizer::Error<kube::Error>;

/// Reconciles the clusters of every namespace, for ever.
pub async fn run(client: Client) {
    let retry = |_, _: &Error, _| Action::requeue(Duration::from_secs(5));
    Controller::new(Api::<DatabaseCluster>::all(client.clone()), watcher::Config::default())
        .owns(Api::<ConfigMap>::all(client.clone()), watcher::Config::default())
        .run(reconcile, retry, Arc::new(client))
        .for_each(async |result| match result {
            Ok((cluster, _)) => println!("reconciled {cluster}"),
            Err(error) => eprintln!("{error}"),
        })
        .await;
}

async fn reconcile(cluster: Arc<DatabaseCluster>, client: Arc<Client>) -> Result<Action, Error> {
    let namespace = cluster.namespace().unwrap_or_default();
    let clusters = Api::namespaced((*client).clone(), &namespace);
    let maps = Api::namespaced((*client).clone(), &namespace);
    finalizer(&clusters, FINALIZER, cluster, async |event| match event {
        Event::Apply(cluster) => apply(&cluster, &clusters, &maps).await,
        Event::Cleanup(cluster) => clean_up(&cluster, &maps).await,
    })
    .await
}

async fn apply(
    cluster: &DatabaseCluster,
    clusters: &Api<DatabaseCluster>,
    maps: &Api<ConfigMap>,
) -> kube::Result<Action> {
    // An object from before a change to the CRD may lack what the code below relies on.
    if clusters.set_aside_if_misfit(cluster, "Ready").await? {
        return Ok(Action::await_change());
    }

    let applied = write_config_maps(cluster, maps).await;
    let (phase, ready) = match (&applied, cluster.spec.replicas) {
        (Ok(()), 0) => (Phase::Stopped, StatusCondition::new("Ready", false, "ScaledToZero")),
        (Ok(()), _) => (Phase::Ready, StatusCondition::new("Ready", true, "Configured")),
        (Err(error), _) => {
            let failed = StatusCondition::new("Ready", false, "ConfigMapNotWritten");
            (Phase::Failed, failed.message(&error.to_string()))
        }
    };
    // This is for the very object that was seen, and not for a later one of its name. It changes
    // nothing when nothing has changed, so the operator does not keep waking itself.
    let mut report = cluster.extract_status(MANAGER)?;
    report.status().phase().set(phase);
    report.status().set_condition(ready.observing(cluster));
    report.status().observe(cluster);
    if applied.is_ok() {
        report.status().replicas().set(cluster.spec.replicas);
    }
    clusters.apply_to_status(&PatchParams::apply(MANAGER), &report).await?;
    applied.map(|()| Action::await_change())
}

async fn write_config_maps(cluster: &DatabaseCluster, maps: &Api<ConfigMap>) -> kube::Result<()> {
    let (name, engine) = (cluster.name_any(), cluster.spec.engine.to_string());
    let members: Vec<_> = (0..cluster.spec.replicas).map(|n| format!("{name}-{n}")).collect();
    let mut own = config_map(
        &format!("{name}-config"),
        [("engine", &engine), ("members", &members.join(","))],
    );
    own.metadata.owner_references = cluster.controller_owner_ref(&()).map(|owner| vec![owner]);
    // Without `force`, a ConfigMap that holds someone else's values is a conflict.
    maps.patch(&own.name_any(), &PatchParams::apply(MANAGER), &Patch::Apply(&own)).await?;
    let entry = config_map(DIRECTORY, [(&name, &engine)]);
    maps.patch(DIRECTORY, &as_entry_of(cluster), &Patch::Apply(entry)).await.map(drop)
}

async fn clean_up(cluster: &DatabaseCluster, maps: &Api<ConfigMap>) -> kube::Result<Action> {
    // When a whole namespace is deleted the directory may go first, and an apply would make it anew.
    let entries = maps.get_opt(DIRECTORY).await?.and_then(|directory| directory.data);
    if entries.is_some_and(|entries| entries.contains_key(&cluster.name_any())) {
        // To apply nothing removes what this manager wrote, and leaves what anyone else did.
        let nothing = config_map(DIRECTORY, []);
        maps.patch(DIRECTORY, &as_entry_of(cluster), &Patch::Apply(nothing)).await?;
    }
    Ok(Action::await_change())
}

/// Each cluster is a manager of its own in the directory, so that its entry replaces no other.
fn as_entry_of(cluster: &DatabaseCluster) -> PatchParams {
    PatchParams::apply(&format!("database/{}", cluster.name_any()))
}

fn config_map<const N: usize>(name: &str, data: [(&str, &str); N]) -> ConfigMap {
    ConfigMap {
        metadata: ObjectMeta { name: Some(name.to_owned()), ..ObjectMeta::default() },
        data: Some(data.map(|(key, value)| (key.to_owned(), value.to_owned())).into()),
        ..ConfigMap::default()
    }
}
