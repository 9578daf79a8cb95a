//! The least of an operator. Only its rebuild is timed, after the number of seconds below is changed.

use futures::StreamExt;
use kube::api::{Api, Patch, PatchParams, PostParams};
use kube::runtime::{Controller, controller::Action};
use kube::{Client, ResourceExt};
use std::{sync::Arc, time::Duration};

macro_rules! kinds {
    ($api_version:literal $kind:literal $type:ty,) => {
        type Kind = $type;
    };
}

include!("kinds.rs");

async fn reconcile(object: Arc<Kind>, api: Arc<Api<Kind>>) -> kube::Result<Action> {
    let (name, mut changed) = (object.name_any(), Kind::clone(&object));
    changed.finalizers_mut().push("example.com/cleanup".into());
    let stored = api.replace(&name, &PostParams::default(), &changed).await?;
    let status = Patch::Merge(serde_json::json!({"status": stored.status}));
    api.patch_status(&name, &PatchParams::default(), &status).await?;
    Ok(Action::requeue(Duration::from_secs(300)))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> kube::Result<()> {
    let api = Api::<Kind>::all(Client::try_default().await?);
    let on_error = |_, _: &_, _| Action::await_change();
    let controller = Controller::new(api.clone(), Default::default());
    controller.run(reconcile, on_error, Arc::new(api)).for_each(async |_| ()).await;
    Ok(())
}
