//! Applies that could report success after removing what the caller did not give up.

use crdsmith_runtime::testing::allow;
use kube::api::{DeleteParams, PatchParams, PostParams};
use kube::{Api, ResourceExt};
use serde_json::json;

use crate::applying::prelude::*;
use crate::applying::second_example_com::v1::sluice::spec::policy::Automatic;
use crate::applying::second_example_com::v1::{Shelf, Sluice};
use crate::changing::{Shelves, cluster, shelf, spec_of, write_error};
use crate::{refusal, status_of};

#[tokio::test]
async fn an_object_that_is_applied_empty_is_stored_empty() {
    let Some(cluster) = cluster() else { return };
    let api = Api::<Sluice>::default_namespaced(cluster.client().await);
    let patcher = cluster.limited_client([allow::<Sluice>(&["patch"])]).await;
    let me = PatchParams::apply("me");
    for (name, river) in [("east", Some("east")), ("nameless", None)] {
        let mut sluice = Sluice::partial(name);
        river.inspect(|river| sluice.spec().river().set(*river));
        sluice.spec().policy().automatic().flush().set(true);
        let before = api.apply(&me, &sluice).await.unwrap();

        sluice.spec().policy().automatic().set(Automatic::new());
        let refused = Api::default_namespaced(patcher.clone()).apply(&me, &sluice).await;
        assert_eq!((refusal(refused).code, api.get(name).await.unwrap()), (422, before));
        assert_eq!(spec_of(&api.apply(&me, &sluice).await.unwrap()), sluice.as_json()["spec"]);
    }
}

#[tokio::test]
async fn what_the_server_drops_or_nulls_without_a_word_is_put_back() {
    let Some(shelves) = Shelves::take().await else { return };
    let full = json!({"zones": ["a"], "maybe": {"flag": true}, "extra": {"deep": {"a": 1}},
        "vault": {"ports": [{"name": "a"}]}});
    let empty = json!({"zones": [], "maybe": {}, "extra": {"deep": {}}, "vault": {"ports": []}});
    shelves.apply("me", "dropped", full).await;
    assert_eq!(spec_of(&shelves.apply("me", "dropped", empty.clone()).await), empty);

    let defaulted = json!({"link": {"kind": "Shelf"}});
    let full = json!({"link": {"kind": "Shelf", "name": "n"}, "vault": {"ports": [{"name": "a"}]}});
    shelves.apply("me", "shared", full).await;
    shelves.apply("other", "shared", json!({"link": {}, "vault": {}})).await;
    let after = spec_of(&shelves.apply("me", "shared", json!({"vault": {"ports": []}})).await);
    assert_eq!((&after["link"], &after["vault"]), (&defaulted["link"], &json!({"ports": []})));
}

#[tokio::test]
async fn an_object_with_only_empty_lists_does_not_take_a_mutators_field_with_it() {
    let Some(shelves) = Shelves::take().await else { return };
    let before = json!({"title": "t", "vault": {"plain": "x", "ports": [{"name": "a"}]}});
    let before = shelves.apply("me", "hollow", before).await;
    let partial = Partial::from(shelf("hollow", json!({"title": "t", "vault": {"ports": []}})));
    let error = write_error(shelves.api.apply(&PatchParams::apply("me"), &partial).await);
    assert!(matches!(&error, WriteError::EmptyListLosesParent { field } if field == "spec.vault"));
    assert_eq!(shelves.api.get("hollow").await.unwrap(), before);

    let after = shelves.apply("me", "hollow", json!({"title": "t", "vault": {}})).await;
    assert_eq!(spec_of(&after)["vault"], json!({"sealed": "x"}));

    // The stored object's own empty list has the same effect.
    let before = shelves.apply("me", "stored", json!({"vault": {"plain": "x", "ports": []}})).await;
    let partial = Partial::from(shelf("stored", json!({"vault": {}})));
    let error = write_error(shelves.api.apply(&PatchParams::apply("me"), &partial).await);
    assert!(matches!(error, WriteError::EmptyListLosesParent { .. }), "{error}");
    shelves.apply_extract("me", &before).await;
}

#[tokio::test]
async fn a_partial_object_for_the_other_endpoint_is_an_error() {
    let Some(Shelves { api, .. }) = &Shelves::take().await else { return };
    let (mut main, mut status) = (Shelf::partial("sides"), Shelf::partial("sides"));
    let me = PatchParams::apply("me");
    main.spec().title().set("t");
    main.metadata().finalizers().insert("example.com/keep");
    status.status().sealed().set("s");
    status.metadata().namespace().set("default");
    api.apply(&me, &main).await.unwrap();
    let before = api.apply_to_status(&me, &status).await.unwrap();

    let error = write_error(api.apply(&me, &status).await);
    assert!(matches!(error, WriteError::OnlyStatusIsSet));
    assert!(error.to_string().contains("`apply_to_status`"));
    let error = write_error(api.apply_to_status(&me, &main).await);
    assert!(matches!(error, WriteError::StatusIsNotSet) && error.to_string().contains("`apply`"));
    assert_eq!(api.get("sides").await.unwrap(), before);

    api.apply_to_status(&me, &Partial::of(&before)).await.unwrap();
    let after = api.apply(&me, &Partial::of(&before)).await.unwrap();
    assert_eq!((spec_of(&after), status_of(&after)), (json!(null), json!(null)));
    assert!(after.finalizers().is_empty());
}

#[tokio::test]
async fn an_item_that_another_manager_holds_is_named_and_there_are_two_ways_out() {
    let Some(shelves) = Shelves::take().await else { return };
    let (api, me) = (&shelves.api, PatchParams::apply("me"));
    for name in ["kept", "removed"] {
        let users = json!([{"name": "ann", "role": "admin"}, {"name": "bo", "role": "reader"}]);
        let mut partial = Partial::from(shelf(name, json!({"users": users})));
        partial.metadata().finalizers().insert("example.com/keep");
        api.apply(&me, &partial).await.unwrap();
        let mut limit = Shelf::partial(name);
        limit.spec().users().item("bo").limit().set(5);
        api.apply(&PatchParams::apply("quota"), &limit).await.unwrap();
        let mut seen = api.delete(name, &DeleteParams::default()).await.unwrap().unwrap_left();

        let error = write_error(api.apply(&me, &Partial::of(&seen)).await);
        let WriteError::Held { values, refusal } = &error else { panic!("{error}") };
        let values = Vec::from_iter(values.iter().map(|it| (&*it.field, it.managers.join(" "))));
        assert_eq!(
            (values, refusal.code),
            (vec![(r#"spec.users[name="bo"]"#, "quota".into())], 422)
        );

        let mut release = Partial::of(&seen);
        if name == "kept" {
            release = seen.extract("me").unwrap();
            release.metadata().finalizers().remove("example.com/keep");
        } else {
            seen.spec.as_mut().unwrap().users.as_mut().unwrap().retain(|user| user.name != "bo");
            api.replace(name, &PostParams::default(), &seen).await.unwrap();
        }
        api.apply(&me, &release).await.unwrap();
        assert_eq!(api.get_opt(name).await.unwrap(), None);
    }
}

#[tokio::test]
async fn a_refusal_for_what_the_apply_sets_stays_the_servers() {
    let Some(shelves) = Shelves::take().await else { return };
    shelves.apply("me", "own-fault", json!({"users": [{"name": "ann", "role": "admin"}]})).await;
    let mut partial = Shelf::partial("own-fault");
    partial.spec().users().item("bo").limit().set(5);
    assert_eq!(refusal(shelves.api.apply(&PatchParams::apply("me"), &partial).await).code, 422);
}
