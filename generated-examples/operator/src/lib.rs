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
    let config = config_map(cluster);
    // Without `force`, a ConfigMap of this name that holds someone else's values is a conflict.
    let applied = Api::<ConfigMap>::namespaced((*client).clone(), &namespace)
        .patch(&config.name_any(), &PatchParams::apply("database-operator"), &Patch::Apply(&config))
        .await;

    let (phase, ready) = match (&applied, cluster.spec.replicas) {
        (Ok(_), 0) => (Phase::Stopped, StatusCondition::new("Ready", false, "ScaledToZero")),
        (Ok(_), _) => (Phase::Ready, StatusCondition::new("Ready", true, "Configured")),
        (Err(error), _) => {
            let failed = StatusCondition::new("Ready", false, "ConfigMapNotWritten");
            (Phase::Failed, failed.message(&error.to_string()))
        }
    };
    // This writes nothing when nothing changed, so the operator does not keep waking itself.
    Api::<DatabaseCluster>::namespaced((*client).clone(), &namespace)
        .update_status(&cluster.name_any(), |status| {
            status.phase = Some(phase.clone());
            status.set_condition(ready.clone().observing(cluster));
            status.observe(cluster);
            if applied.is_ok() {
                status.replicas = Some(cluster.spec.replicas);
            }
        })
        .await?;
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
