//! A program that moves from updates to applies.

use kube::api::{Patch, PatchParams, PostParams};
use kube::{Api, ResourceExt};
use serde_json::json;

use crate::applying::prelude::*;
use crate::applying::second_example_com::v1::{Lantern, LanternSpec};
use crate::changing::{Shelves, cluster, spec_of, write_error};
use crate::status_of;

#[tokio::test]
async fn an_apply_removes_a_field_of_an_adopted_update_and_of_no_other() {
    let Some(cluster) = cluster() else { return };
    let api = Api::<Lantern>::default_namespaced(cluster.client().await);
    let lantern = Lantern::new("hall", LanternSpec::new().with_colour("red").with_wick("short"));
    let creator = PostParams { dry_run: false, field_manager: Some("lamp-operator".into()) };
    let mut stale = api.create(&creator, &lantern).await.unwrap();
    let label = Patch::Merge(json!({"metadata": {"labels": {"by": "hand"}}}));
    api.patch("hall", &PatchParams::default(), &label).await.unwrap();
    let (me, mut colour) = (PatchParams::apply("lamp-operator"), Lantern::partial("hall"));
    colour.spec().colour().set("red");
    assert_eq!(api.apply(&me, &colour).await.unwrap().spec, lantern.spec);

    stale.managed_fields_mut().clear();
    let adopted = api.adopt_updates(&stale, "lamp-operator", &["lamp-operator"]).await.unwrap();
    assert_eq!(adopted.extract("lamp-operator").unwrap().as_json()["spec"], spec_of(&lantern));
    let again = api.adopt_updates(&stale, "lamp-operator", &["lamp-operator"]).await.unwrap();
    assert_eq!(again, adopted);
    let after = api.apply(&me, &colour).await.unwrap();
    assert_eq!((spec_of(&after), &*after.labels()["by"]), (json!({"colour": "red"}), "hand"));
}

#[tokio::test]
async fn the_status_is_adopted_apart_from_the_rest() {
    let Some(shelves) = Shelves::take().await else { return };
    let (api, me) = (&shelves.api, PatchParams::apply("me"));
    let updaters = [crdsmith_runtime::client::default_field_manager()];
    shelves.apply("me", "adopted", json!({"title": "t"})).await;
    let seen = api.update_status("adopted", |it| it.sealed = Some("s".into())).await.unwrap();
    assert_eq!(api.adopt_updates(&seen, "me", &updaters).await.unwrap(), seen);

    let mut report = Partial::of(&api.adopt_status_updates(&seen, "me", &updaters).await.unwrap());
    report.status().ports().item("a").protocol().set("UDP");
    let after = api.apply_to_status(&me, &report).await.unwrap();
    assert_eq!(status_of(&after), json!({"ports": [{"name": "a", "protocol": "UDP"}]}));
    assert_eq!(after.spec, seen.spec);
}

#[tokio::test]
async fn nothing_is_adopted_where_the_server_would_erase_all_owners() {
    let Some(mut shelves) = Shelves::take().await else { return };
    shelves.install(|spec| spec["zones"] = json!({"type": "string"})).await;
    shelves.apply("other", "mistyped", json!({"title": "t"})).await;
    let zones = Patch::Merge(json!({"spec": {"zones": "all"}}));
    let seen = shelves.api.patch("mistyped", &PatchParams::default(), &zones).await.unwrap();
    shelves.install(|_| {}).await;

    let error = write_error(shelves.api.adopt_updates(&seen, "me", &["unknown"]).await);
    assert!(matches!(error, WriteError::ManagedFieldsNotKept), "{error}");
    assert_eq!(shelves.api.get("mistyped").await.unwrap(), seen);
}
