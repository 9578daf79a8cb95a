//! The example operator.

use crdsmith_tests::server::{Server, eventually};
use database_operator::crds::operator_example_com::v1::database_cluster::spec::Engine;
use database_operator::crds::operator_example_com::v1::{DatabaseCluster, DatabaseClusterSpec};
use database_operator::crds::prelude::*;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{DeleteParams, Patch, PatchParams, PostParams};
use kube::{Api, ResourceExt};

use serde_json::json;

use crate::kubectl;
use crate::misfits::store_before_schema;

#[tokio::test(flavor = "multi_thread")]
async fn it_keeps_a_cluster_ready_beside_one_that_does_not_fit() {
    let Some(server) = Server::shared() else { return };
    let old = json!({
        "apiVersion": "operator.example.com/v1",
        "kind": "DatabaseCluster",
        "metadata": {"name": "relic"},
        "spec": {"engine": 7, "replicas": 2},
    });
    let raw = store_before_schema::<DatabaseCluster>(server, &[old]).await;
    let operator = tokio::spawn(database_operator::run(server.client().await));
    let clusters = Api::<DatabaseCluster>::default_namespaced(server.client().await);
    let config_maps = Api::<ConfigMap>::default_namespaced(server.client().await);
    let ready = async || {
        let cluster = clusters.get("orders").await.unwrap();
        (cluster.is_caught_up() && cluster.is_condition_true("Ready")).then_some(cluster)
    };

    let orders = DatabaseCluster::new("orders", DatabaseClusterSpec::new(Engine::Postgres, 3));
    clusters.create(&PostParams::default(), &orders).await.unwrap();
    let first = eventually("the cluster is ready", ready).await;
    let table = kubectl(&["get", "databaseclusters.operator.example.com"]);
    let words: Vec<_> = table.split_whitespace().collect();
    assert_eq!(words[..7], ["NAME", "ENGINE", "DESIRED", "CURRENT", "PHASE", "READY", "AGE"]);
    assert_eq!(words[7..13], ["orders", "postgres", "3", "3", "Ready", "True"]);
    let config = config_maps.get("orders-config").await.unwrap();
    assert_eq!(config.owner_references()[0].uid, first.uid().unwrap());
    assert_eq!(config.data.unwrap()["members"], "orders-0,orders-1,orders-2");

    clusters.scale_to("orders", 1).await.unwrap();
    let scaled = eventually("the cluster has scaled", ready).await;
    assert_eq!(scaled.current_replicas(), 1);
    let since = |it: &DatabaseCluster| it.condition("Ready").unwrap().last_transition_time.clone();
    assert_eq!(since(&scaled), since(&first));

    config_maps.delete("orders-config", &DeleteParams::default()).await.unwrap();
    let restored = async || config_maps.get_opt("orders-config").await.unwrap();
    let config = eventually("the ConfigMap is back", restored).await;
    assert_eq!(config.data.unwrap()["members"], "orders-0");

    clusters.scale_to("orders", 0).await.unwrap();
    let stopped =
        async || Some(clusters.get("orders").await.unwrap()).filter(|it| it.is_caught_up());
    assert!(!eventually("the cluster has stopped", stopped).await.is_condition_true("Ready"));

    let relic = clusters.get("relic").await.unwrap();
    let report = relic.condition("Ready").unwrap();
    assert_eq!((report.is_true(), &*report.reason), (false, "DoesNotFitSchema"));
    assert_eq!(report.message, "spec.engine: expected a string, found an integer");
    assert!(config_maps.get_opt("relic-config").await.unwrap().is_none());
    let mend = Patch::Merge(json!({"spec": {"engine": "mysql"}}));
    raw.patch("relic", &PatchParams::default(), &mend).await.unwrap();
    let mended = async || {
        clusters.get("relic").await.unwrap().is_condition_true_and_current("Ready").then_some(())
    };
    eventually("the mended cluster is ready", mended).await;

    // A cluster's finalizer takes out its own entry, but not one of its name that a person wrote.
    let note = Patch::Merge(json!({"data": {"taken": "by hand"}}));
    config_maps.patch("databases", &PatchParams::default(), &note).await.unwrap();
    let taken = DatabaseCluster::new("taken", DatabaseClusterSpec::new(Engine::Mysql, 1));
    clusters.create(&PostParams::default(), &taken).await.unwrap();
    let tried = async || clusters.get("taken").await.unwrap().is_caught_up().then_some(());
    eventually("the operator has met the entry", tried).await;
    for name in ["taken", "orders"] {
        clusters.delete(name, &DeleteParams::default()).await.unwrap();
        let gone = async || clusters.get_opt(name).await.unwrap().is_none().then_some(());
        eventually("the finalizer has run", gone).await;
    }
    let entries = config_maps.get("databases").await.unwrap().data;
    assert_eq!(json!(entries), json!({"relic": "mysql", "taken": "by hand"}));
    operator.abort();
}
