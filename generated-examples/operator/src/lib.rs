//! An operator that keeps a ConfigMap for each `DatabaseCluster`, and reports how that went.

pub mod crds;

use std::{sync::Arc, time::Duration};

use futures::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{ObjectMeta, Patch, PatchParams};
use kube::runtime::{Controller, controller::Action, watcher};
use kube::{Api, Client, Resource, ResourceExt};

use crate::crds::operator_example_com::v1::DatabaseCluster;
use crate::crds::operator_example_com::v1::database_cluster::status::Phase;
use crate::crds::prelude::*;

/// Reconciles the clusters of every namespace, for ever.
pub async fn run(client: Client) {
    let retry = |_, _: &kube::Error, _| Action::requeue(Duration::from_secs(5));
    Controller::new(Api::<DatabaseCluster>::all(client.clone()), watcher::Config::default())
        .owns(Api::<ConfigMap>::all(client.clone()), watcher::Config::default())
        .run(reconcile, retry, Arc::new(client))
        .for_each(async |result| match result {
            Ok((cluster, _)) => println!("reconciled {cluster}"),
            Err(error) => eprintln!("{error}"),
        })
        .await;
}

async fn reconcile(cluster: Arc<DatabaseCluster>, client: Arc<Client>) -> kube::Result<Action> {
    let (cluster, namespace) = (&*cluster, cluster.namespace().unwrap_or_default());
    let clusters = Api::<DatabaseCluster>::namespaced((*client).clone(), &namespace);
    // An object from before a change to the CRD may lack what the code below relies on.
    if clusters.set_aside_if_misfit(cluster, "Ready").await? {
        return Ok(Action::await_change());
    }

    let (config, params) = (config_map(cluster), PatchParams::apply("database-operator"));
    // Without `force`, a ConfigMap of this name that holds someone else's values is a conflict.
    let applied = Api::<ConfigMap>::namespaced((*client).clone(), &namespace)
        .patch(&config.name_any(), &params, &Patch::Apply(&config))
        .await;

    let (phase, ready) = match (&applied, cluster.spec.replicas) {
        (Ok(_), 0) => (Phase::Stopped, StatusCondition::new("Ready", false, "ScaledToZero")),
        (Ok(_), _) => (Phase::Ready, StatusCondition::new("Ready", true, "Configured")),
        (Err(error), _) => {
            let failed = StatusCondition::new("Ready", false, "ConfigMapNotWritten");
            (Phase::Failed, failed.message(&error.to_string()))
        }
    };
    // This is for the very object that was seen, and not for a later one of its name. It changes
    // nothing when nothing has changed, so the operator does not keep waking itself.
    let mut report = cluster.extract_status("database-operator")?;
    report.status().phase().set(phase);
    report.status().set_condition(ready.observing(cluster));
    report.status().observe(cluster);
    if applied.is_ok() {
        report.status().replicas().set(cluster.spec.replicas);
    }
    clusters.apply_to_status(&params, &report).await?;
    applied.map(|_| Action::await_change())
}

fn config_map(cluster: &DatabaseCluster) -> ConfigMap {
    let name = cluster.name_any();
    let members: Vec<_> = (0..cluster.spec.replicas).map(|n| format!("{name}-{n}")).collect();
    let data = [("engine", cluster.spec.engine.to_string()), ("members", members.join(","))];
    ConfigMap {
        metadata: ObjectMeta {
            name: Some(format!("{name}-config")),
            owner_references: cluster.controller_owner_ref(&()).map(|owner| vec![owner]),
            ..ObjectMeta::default()
        },
        data: Some(data.map(|(key, value)| (key.to_owned(), value)).into()),
        ..ConfigMap::default()
    }
}
