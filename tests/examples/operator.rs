//! Runs the example operator against a throwaway API server, until Ctrl-C.

use crdsmith_runtime::testing::TestCluster;
use database_operator::crds::operator_example_com::v1::database_cluster::spec::Engine;
use database_operator::crds::operator_example_com::v1::{DatabaseCluster, DatabaseClusterSpec};
use database_operator::crds::prelude::*;
use kube::runtime::wait::await_condition;
use kube::{Api, api::PostParams};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("Starting an API server");
    let builder = TestCluster::builder().crds([DatabaseCluster::crd()]);
    let server = builder.webhook(database_operator::hooks()).start()?;
    let operator = tokio::spawn(database_operator::run(server.client().await));

    let clusters = Api::default_namespaced(server.client().await);
    let orders = DatabaseCluster::new("orders", DatabaseClusterSpec::new(Engine::Postgres, 3));
    clusters.create(&PostParams::default(), &orders).await?;
    await_condition(clusters, "orders", DatabaseCluster::until_condition_true("Ready")).await?;

    let mut kubectl = server.kubectl(&["get", "databaseclusters"]);
    kubectl.status()?;
    let (program, kubeconfig) = (kubectl.get_program().display(), server.kubeconfig());
    println!("\nTry this in another terminal, and press Ctrl-C here to finish:");
    println!("  {program} --kubeconfig {} scale dbc orders --replicas 5", kubeconfig.display());
    operator.await?;
    Ok(())
}
