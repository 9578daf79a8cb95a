//! Runs the two controllers that delete things: the garbage collector and the namespace controller.

use std::fs::File;

use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::PostParams;
use kube::{Api, Client};
use serde_json::json;

use super::tether::{Tethered, last_lines};
use super::{Error, launch::Servers, wait::Patience};

/// The program that has them. `setup-envtest` does not install it.
pub(super) const PROGRAM: &str = "kube-controller-manager";

/// Starts them, and waits until the garbage collector is at work on every kind that is installed.
pub(super) async fn start(servers: &Servers, client: Client) -> Result<Tethered, Error> {
    let log = servers.folder.path.join(format!("{PROGRAM}.log"));
    let mut command = Tethered::command(servers.programs.join(PROGRAM));
    command.env_clear().current_dir(&servers.folder.path).args([
        "--kubeconfig=kubeconfig",
        "--controllers=garbage-collector-controller,namespace-controller",
        "--leader-elect=false",
        // It then listens on no port.
        "--secure-port=0",
        // At the default of 20 a second, it would take seconds to list every kind.
        "--kube-api-qps=500",
        "--kube-api-burst=500",
    ]);
    let mut controllers = Tethered::spawn(&mut command, &File::create(&log)?)?;

    // The collector does not say when it is ready. But it then removes an object whose owner does not exist.
    let owner = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "gone", "uid": "gone"});
    let probe = json!({"metadata": {"name": "cleanup-probe", "ownerReferences": [owner]}});
    let probe: ConfigMap = serde_json::from_value(probe).expect("it is a ConfigMap");
    let (maps, patience) = (Api::<ConfigMap>::namespaced(client, "kube-system"), Patience::new());
    let refused =
        |error| Error::Refused(format!("the server refused a ConfigMap in kube-system: {error}"));
    maps.create(&PostParams::default(), &probe).await.map_err(refused)?;
    while patience.pause().await && !controllers.has_exited() {
        if maps.get_opt("cleanup-probe").await.map_err(refused)?.is_none() {
            return Ok(controllers);
        }
    }
    Err(Error::Refused(format!("the garbage collector did not start\n{}", last_lines(&log))))
}
