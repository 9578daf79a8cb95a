//! With `managed-fields = "packed"`, each way to write keeps the owners that the server has.

use kube::api::{DynamicObject, PatchParams, PostParams};
use kube::{Api, CustomResourceExt, ResourceExt};
use serde_json::json;

use self::crds::cases_example_com::v1::Orchard;
use self::crds::prelude::*;
use crate::server;

mod crds {
    crdsmith_tests::include_fixture!("packed");
}

#[tokio::test]
async fn apply_extract_status_replace_and_adopt_work_as_they_do_unpacked() {
    let Some(server) = server().await else { return };
    let api = Api::<Orchard>::default_namespaced(server.client().await);
    let untyped = Api::<DynamicObject>::default_namespaced_with(
        server.client().await,
        &Orchard::api_resource(),
    );

    let mut planted = Orchard::partial("packed");
    planted.spec().rows().set(3);
    let applied = api.apply(&PatchParams::apply("planter"), &planted).await.unwrap();
    assert_eq!(applied.metadata.managed_fields, None);
    assert_eq!(applied.extract("planter").unwrap().as_json()["spec"], json!({"rows": 3}));

    let mut ripe = api.update_status_of(&applied, |status| status.ripe = Some(2)).await.unwrap();
    assert_eq!(json!(ripe), json!(untyped.get("packed").await.unwrap()));

    ripe.spec.as_mut().unwrap().owner = Some("me".into());
    let editor = PostParams { dry_run: false, field_manager: Some("editor".into()) };
    let replaced = api.replace("packed", &editor, &ripe).await.unwrap();
    assert_eq!(untyped.get("packed").await.unwrap().managed_fields().len(), 3);
    assert_eq!(replaced.extract("planter").unwrap().as_json()["spec"], json!({"rows": 3}));

    let adopted = api.adopt_updates(&replaced, "planter", &["editor"]).await.unwrap();
    let owned = adopted.extract("planter").unwrap();
    assert_eq!(owned.as_json()["spec"], json!({"owner": "me", "rows": 3}));
}
