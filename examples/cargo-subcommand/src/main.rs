//! Installs a CRD in the cluster of the current kubeconfig, and stores an object of it.
//! It uses the types that `cargo crdsmith` wrote into `src/crds`.

mod crds;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{Patch, PatchParams};
use kube::runtime::wait::{await_condition, conditions::is_crd_established};
use kube::{Api, Client, CustomResourceExt};

use crds::example_com::v1::{Backup, BackupSpec};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let client = Client::try_default().await?;
    let params = PatchParams::apply("example");

    let definitions = Api::<CustomResourceDefinition>::all(client.clone());
    definitions.patch(Backup::crd_name(), &params, &Patch::Apply(Backup::crd())).await?;
    await_condition(definitions, Backup::crd_name(), is_crd_established()).await?;

    let backup = Backup::new("nightly", BackupSpec::new("orders"));
    backup.validate()?;
    let backups = Api::<Backup>::default_namespaced(client);
    let stored = backups.patch("nightly", &params, &Patch::Apply(backup)).await?;
    let days = stored.spec.keep_days.ok_or("the server should have filled in the default")?;
    println!("{} is kept for {days} days", stored.spec.database);
    Ok(())
}
