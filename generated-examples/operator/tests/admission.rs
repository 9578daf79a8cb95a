//! The hooks, as a real API server calls them.

use database_operator::crds::operator_example_com::v1::database_cluster::spec::Engine;
use database_operator::crds::operator_example_com::v1::{DatabaseCluster, DatabaseClusterSpec};
use database_operator::crds::runtime::testing::{SharedCluster, TestCluster};
use database_operator::crds::runtime::{admission::Request, serde_json};
use database_operator::crds::{AnyResource, prelude::*};
use database_operator::{admission::check, hooks};
use kube::{Api, api::PatchParams};

static CLUSTER: SharedCluster =
    SharedCluster::new(|| TestCluster::builder().crds(AnyResource::crds()).webhook(hooks()));

/// The clusters in a namespace that the calling test has to itself.
async fn clusters() -> Api<DatabaseCluster> {
    Api::namespaced(CLUSTER.client().await, &CLUSTER.fresh_namespace().await)
}

fn manifest(name: &str, engine: Engine) -> Partial<DatabaseCluster> {
    let mut cluster = DatabaseCluster::partial(name);
    cluster.spec().engine().set(engine);
    cluster
}

fn as_owner() -> PatchParams {
    PatchParams::apply("owner")
}

#[track_caller]
fn refused_field(result: kube::Result<DatabaseCluster>) -> String {
    let Err(kube::Error::Api(status)) = result else { panic!("not refused: {result:?}") };
    assert_eq!(status.code, 422, "{}", status.message);
    status.details.unwrap().causes.remove(0).field
}

#[tokio::test]
async fn replicas_default_by_engine() {
    let clusters = clusters().await;
    for (name, engine, replicas) in [("a", Engine::Postgres, 3), ("b", Engine::Mysql, 1)] {
        let stored = clusters.apply(&as_owner(), &manifest(name, engine)).await.unwrap();
        assert_eq!(stored.spec.replicas, replicas);
    }
}

#[tokio::test]
async fn zero_replicas_are_not_taken_for_none() {
    let mut stopped = manifest("orders", Engine::Postgres);
    stopped.spec().replicas().set(0);
    assert_eq!(clusters().await.apply(&as_owner(), &stopped).await.unwrap().spec.replicas, 0);
}

#[tokio::test]
async fn the_engine_cannot_change() {
    let clusters = clusters().await;
    clusters.apply(&as_owner(), &manifest("orders", Engine::Postgres)).await.unwrap();
    let changed = clusters.apply(&as_owner(), &manifest("orders", Engine::Mysql)).await;
    assert_eq!(refused_field(changed), "spec.engine");
}

#[tokio::test]
async fn a_long_name_is_refused() {
    let long = manifest(&"a".repeat(62), Engine::Mysql);
    assert_eq!(refused_field(clusters().await.apply(&as_owner(), &long).await), "metadata.name");
}

/// A hook is a plain function, so what a server would not store today can be tested without one.
#[tokio::test]
async fn only_an_engine_that_does_not_fit_may_be_replaced() {
    let new = DatabaseCluster::new("orders", DatabaseClusterSpec::new(Engine::Mysql, 1));
    for (spec, is_allowed) in
        [(r#"{"engine": 7, "replicas": 1}"#, true), (r#"{"engine": "postgres"}"#, false)]
    {
        let old = format!(r#"{{"metadata": {{"resourceVersion": "1"}}, "spec": {spec}}}"#);
        let request = Request::update(serde_json::from_str(&old).unwrap());
        assert_eq!(check(&new, &request).await.unwrap().is_allowed(), is_allowed, "{spec}");
    }
}
