//! Runs the operator against the cluster of the current kubeconfig, or the one it is deployed in.

use std::{env, error::Error, path::Path};

use database_operator::crds::runtime::admission::Service;
use database_operator::crds::runtime::webhook::{Options, Server};
use database_operator::{hooks, run};
use tokio::signal::unix::{SignalKind, signal};

const USAGE: &str = "usage: database-operator run <TLS FOLDER> | configurations <NAMESPACE>";

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    match (env::args().nth(1).as_deref(), env::args().nth(2)) {
        (Some("configurations"), Some(namespace)) => {
            println!("{}", hooks().configurations(&Service::new(namespace, "database-operator")));
        }
        (Some("run"), Some(folder)) => {
            let folder = Path::new(&folder);
            let mut options = Options::new(folder.join("tls.crt"), folder.join("tls.key"));
            // Outside a pod it listens on loopback.
            if let Ok(address) = env::var("POD_IP") {
                options.address = address.parse()?;
            }
            let server = Server::bind(options, hooks()).await?;
            // A container's first process is not ended by a signal that it does not listen for.
            let mut terminate = signal(SignalKind::terminate())?;
            tokio::select! {
                () = server.serve(async { _ = terminate.recv().await }) => {}
                () = run(kube::Client::try_default().await?) => {}
            }
        }
        _ => return Err(USAGE.into()),
    }
    Ok(())
}
