//! The controller, with only the rights that it would be deployed with.

use database_operator::crds::operator_example_com::v1::database_cluster::spec::Engine;
use database_operator::crds::operator_example_com::v1::{DatabaseCluster, DatabaseClusterSpec};
use database_operator::crds::runtime::testing::{
    TestCluster, allow, allow_subresource, eventually,
};
use database_operator::crds::{AnyResource, prelude::*};
use database_operator::{hooks, run};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::{Api, ResourceExt};

#[tokio::test]
async fn a_cluster_is_configured_scaled_and_cleaned_up_after() {
    // The controller watches every namespace, so this test has a server to itself.
    let server = TestCluster::builder().crds(AnyResource::crds()).webhook(hooks()).start().unwrap();
    let role = [
        allow::<DatabaseCluster>(&["list", "watch", "patch"]),
        allow_subresource::<DatabaseCluster>("status", &["get", "patch"]),
        allow::<ConfigMap>(&["get", "list", "watch", "create", "patch"]),
    ];
    tokio::spawn(run(server.limited_client(role).await));
    let clusters = Api::<DatabaseCluster>::default_namespaced(server.client().await);
    let config_maps = Api::<ConfigMap>::default_namespaced(server.client().await);
    let data = async |name| config_maps.get(name).await.unwrap().data.unwrap_or_default();
    let caught_up = async || clusters.get("orders").await.ok().filter(|it| it.is_caught_up());

    let orders = DatabaseCluster::new("orders", DatabaseClusterSpec::new(Engine::Postgres, 3));
    clusters.create(&Default::default(), &orders).await.unwrap();
    let ready = eventually("the cluster is configured", caught_up).await;
    assert!(ready.is_condition_true("Ready"));
    assert_eq!(data("orders-config").await["members"], "orders-0,orders-1,orders-2");
    assert_eq!(data("databases").await["orders"], "postgres");
    let config = config_maps.get("orders-config").await.unwrap();
    assert_eq!(config.owner_references()[0].uid, ready.uid().unwrap());

    clusters.scale_to("orders", 0).await.unwrap();
    let stopped = eventually("the cluster has stopped", caught_up).await;
    assert_eq!((stopped.is_condition_true("Ready"), stopped.current_replicas()), (false, 0));

    clusters.delete("orders", &Default::default()).await.unwrap();
    let gone = async || clusters.get_opt("orders").await.unwrap().is_none().then_some(());
    eventually("the finalizer has run", gone).await;
    assert!(data("databases").await.is_empty());
}
