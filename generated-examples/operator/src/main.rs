//! Runs the operator against the cluster of the current kubeconfig, or the one it is deployed in.

#[tokio::main]
async fn main() -> kube::Result<()> {
    database_operator::run(kube::Client::try_default().await?).await;
    Ok(())
}
