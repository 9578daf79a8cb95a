//! Extracts whose entry no longer matches the schema, the object or the server.

use crdsmith_runtime::partial::ExtractError;
use crdsmith_runtime::testing::allow;
use kube::api::PatchParams;
use kube::{Api, ResourceExt};
use serde_json::{Value, json};

use crate::applying::prelude::*;
use crate::applying::second_example_com::v1::{Shelf, Ticket};
use crate::changing::{CONTAINERS, Shelves, cluster, spec_of, write_error};
use crate::status_of;

/// Something in each container, which is told from another manager's by `key`.
fn filled(key: &str) -> Value {
    let ports = json!([{"name": key, "port": 80}]);
    json!({"ports": ports, "routes": ports, "zones": [key], "tags": {key: "t"}, "selector": {key: "s"}})
}

#[tokio::test]
async fn what_is_or_was_atomic_in_the_cluster_is_extracted_whole() {
    let Some(mut shelves) = Shelves::take().await else { return };
    shelves.make_atomic(&CONTAINERS).await;
    let mut spec = filled("a");
    spec["link"] = json!({"name": "a"});
    let seen = shelves.apply("op", "whole", spec).await;
    assert_eq!(seen.extract("op").unwrap().as_json()["spec"], spec_of(&seen));
    let seen = shelves.apply_extract("op", &seen).await;

    shelves.make_atomic(&[]).await;
    assert_eq!(seen.extract("op").unwrap().as_json()["spec"], spec_of(&seen));
    shelves.apply_extract("op", &seen).await;
}

#[tokio::test]
async fn a_list_that_has_gained_keys_is_shared_and_its_old_items_can_be_given_up() {
    let Some(mut shelves) = Shelves::take().await else { return };
    shelves.make_atomic(&CONTAINERS).await;
    let old = spec_of(&shelves.apply("op", "gained", filled("a")).await);
    shelves.make_atomic(&[]).await;
    let seen = shelves.apply("other", "gained", filled("b")).await;

    let mut mine = seen.extract("op").unwrap();
    assert_eq!(mine.as_json()["spec"], old);
    mine.spec().ports().item("a").unset();
    mine.spec().zones().remove("a");
    let after = spec_of(&shelves.api.apply(&PatchParams::apply("op"), &mine).await.unwrap());
    assert_eq!(after["ports"], json!([{"name": "b", "port": 80, "protocol": "TCP"}]));
    assert_eq!((&after["zones"], &after["tags"]), (&json!(["b"]), &json!({"a": "t", "b": "t"})));
}

#[tokio::test]
async fn a_list_that_has_become_atomic_keeps_the_items_of_other_managers() {
    let Some(mut shelves) = Shelves::take().await else { return };
    shelves.make_atomic(&[]).await;
    shelves.apply("op", "joined", filled("a")).await;
    let seen = shelves.apply("other", "joined", filled("b")).await;
    shelves.make_atomic(&CONTAINERS).await;

    let mut edited = seen.extract("op").unwrap();
    edited.spec().ports().item("c").port().set(1);
    let error = write_error(shelves.api.apply(&PatchParams::apply("op").force(), &edited).await);
    assert!(matches!(&error, WriteError::AtomicInCluster { field } if field == "spec.ports"));
    shelves.apply_extract("op", &seen).await;
}

#[tokio::test]
async fn a_list_that_has_become_atomic_keeps_the_items_that_nobody_owns() {
    let Some(mut shelves) = Shelves::take().await else { return };
    let names = ["unedited", "edited"];
    shelves.make_atomic(&CONTAINERS).await;
    for name in names {
        shelves.apply("op", name, json!({"zones": ["left"]})).await;
    }
    shelves.make_atomic(&[]).await;
    let unedited = shelves.apply("op", "unedited", json!({"zones": ["a"]})).await;
    let edited = shelves.apply("op", "edited", json!({"zones": ["a"]})).await;
    assert_eq!(spec_of(&unedited), json!({"zones": ["left", "a"]}));
    shelves.make_atomic(&CONTAINERS).await;

    shelves.apply_extract("op", &unedited).await;
    let mut mine = edited.extract("op").unwrap();
    mine.spec().zones().insert("b");
    let error = write_error(shelves.api.apply(&PatchParams::apply("op"), &mine).await);
    assert!(matches!(&error, WriteError::AtomicInCluster { field } if field == "spec.zones"));
    assert_eq!(shelves.api.get("edited").await.unwrap(), edited);
}

#[tokio::test]
async fn items_are_found_by_the_keys_that_the_entry_has() {
    let Some(mut shelves) = Shelves::take().await else { return };
    let keys = "x-kubernetes-list-map-keys";
    shelves.install(|spec| spec["ports"][keys] = json!(["name", "protocol"])).await;
    let ports = json!([{"name": "dns", "protocol": "UDP"}, {"name": "web"}]);
    let seen = shelves.apply("op", "rekeyed", json!({"ports": ports})).await;
    assert_eq!(seen.extract("op").unwrap().as_json()["spec"]["ports"], ports);
    shelves.apply_extract("op", &seen).await;

    shelves.install(|_| {}).await;
    shelves.apply("op", "twins", json!({"ports": [{"name": "dns"}]})).await;
    shelves.install(|spec| spec["ports"][keys] = json!(["name", "protocol"])).await;
    let twin = json!({"ports": [{"name": "dns", "protocol": "UDP"}]});
    let error = shelves.apply("other", "twins", twin).await.extract("op").unwrap_err();
    assert_eq!(error, ExtractError::AmbiguousItem { item: r#"spec.ports[name="dns"]"#.into() });
    let error = kube::Error::from(error);
    assert!(matches!(WriteError::of(&error), Some(WriteError::Extract(_))), "{error}");
}

#[tokio::test]
async fn an_empty_object_is_extracted_without_its_defaults_and_others_fields() {
    let Some(shelves) = Shelves::take().await else { return };
    let spec = json!({"link": {}, "tags": {}});
    shelves.apply("op", "empty", spec.clone()).await;
    let seen = shelves.apply("other", "empty", json!({"tags": {"b": "t"}})).await;
    assert_eq!(seen.extract("op").unwrap().as_json()["spec"], spec);
    assert_eq!(shelves.apply_extract("op", &seen).await, seen);
}

#[tokio::test]
async fn a_parent_stays_when_a_mutator_has_moved_all_its_owned_fields() {
    let Some(shelves) = Shelves::take().await else { return };
    let (api, me) = (Api::default_namespaced(shelves.api.clone().into()), PatchParams::apply("m"));
    let mut ticket = Ticket::partial("sealed");
    ticket.spec().plain().set("x");
    let mut seen = api.apply(&me, &ticket).await.unwrap();
    assert_eq!(seen.extract("m").unwrap().as_json()["spec"], json!({}));
    for _ in 0..3 {
        seen = api.apply(&me, &seen.extract("m").unwrap()).await.unwrap();
        assert_eq!(spec_of(&seen), json!({"sealed": "x"}));
    }

    let seen = shelves.apply("m", "moved", json!({"vault": {"ports": [{"name": "old"}]}})).await;
    assert_eq!(spec_of(&seen)["vault"]["ports"][0]["name"], "new");
    let mut report = Partial::of(&shelves.apply_extract("m", &seen).await);
    report.status().plain().set("y");
    let seen = shelves.api.apply_to_status(&me, &report).await.unwrap();
    let after = shelves.api.apply_to_status(&me, &seen.extract_status("m").unwrap()).await.unwrap();
    assert_eq!(status_of(&after), json!({"sealed": "y"}));
}

#[tokio::test]
async fn an_extract_removes_nothing_that_its_object_did_not_show() {
    let Some(shelves) = Shelves::take().await else { return };
    // A controller that reads from its cache often has no right to `get`.
    let client = cluster().unwrap().limited_client([allow::<Shelf>(&["patch"])]).await;
    let (api, me) = (Api::<Shelf>::default_namespaced(client), PatchParams::apply("op"));
    let stale = shelves.apply("op", "stale", json!({"title": "t"})).await;

    // Neither another manager's write nor this partial object's own makes it stale.
    shelves.apply("other", "stale", json!({"zones": ["b"]})).await;
    let mut mine = stale.extract("op").unwrap();
    mine.spec().tags().entry("a").set("1");
    api.apply(&me, &mine).await.unwrap();
    mine.spec().tags().unset();
    mine.spec().zones().insert("a");
    let mut current = api.apply(&me, &mine).await.unwrap();
    assert_eq!(spec_of(&current), json!({"title": "t", "zones": ["b", "a"]}));

    let error = write_error(api.apply(&me, &stale.extract("op").unwrap()).await);
    assert!(matches!(&error, WriteError::StaleExtract { fields } if fields == &["spec.zones"]));
    let version = current.resource_version();
    current.metadata.managed_fields = None;
    let error = write_error(api.apply(&me, &current.extract("op").unwrap()).await);
    assert!(matches!(&error, WriteError::StaleExtract { fields } if fields == &["spec"]));
    assert_eq!(shelves.api.get("stale").await.unwrap().resource_version(), version);
}

#[tokio::test]
async fn a_stale_extract_sets_no_value_back() {
    let Some(shelves) = Shelves::take().await else { return };
    let (api, me) = (&shelves.api, PatchParams::apply("op"));
    let first = json!({"routes": [{"name": "a"}], "title": "t1", "zones": ["gone"]});
    let stale = shelves.apply("op", "lagging", first).await;
    let second = json!({"routes": [{"name": "a"}, {"name": "b"}], "title": "t2"});
    let current = shelves.apply("op", "lagging", second).await;
    let error = write_error(api.apply(&me, &stale.extract("op").unwrap()).await);
    let WriteError::StaleExtract { fields } = &error else { panic!("{error}") };
    assert_eq!(fields, &["spec.routes", "spec.title", r#"spec.zones[="gone"]"#]);

    let untouched = current.extract("op").unwrap();
    let mut edited = untouched.clone();
    edited.spec().tags().entry("a").set("1");
    api.apply(&me, &edited).await.unwrap();
    assert!(matches!(
        write_error(api.apply(&me, &untouched).await),
        WriteError::StaleExtract { .. }
    ));
}

#[tokio::test]
async fn unsetting_the_last_own_member_leaves_a_mutators() {
    let Some(shelves) = Shelves::take().await else { return };
    let (api, me) = (&shelves.api, PatchParams::apply("op"));
    for (name, vault) in [("marked", json!({"sealed": "x"})), ("cleared", Value::Null)] {
        let mut first = Shelf::partial(name);
        first.metadata().labels().entry("mark").set("please");
        first.metadata().finalizers().insert("example.com/own");
        first.spec().vault().plain().set("x");
        first.spec().vault().ports().item("a").port().set(1);
        let mut mine = api.apply(&me, &first).await.unwrap().extract("op").unwrap();
        mine.metadata().labels().entry("mark").unset();
        mine.metadata().finalizers().remove("example.com/own");
        mine.spec().vault().ports().item("a").unset();
        if vault.is_null() {
            mine.spec().vault().unset();
        }
        let after = api.apply(&me, &mine).await.unwrap();
        assert_eq!(json!(after.labels()), json!({"marked": "yes"}));
        assert_eq!(after.finalizers(), ["example.com/marked"]);
        assert_eq!(spec_of(&after)["vault"], vault);
    }
}

#[tokio::test]
async fn an_extract_for_the_other_method_or_manager_is_an_error() {
    let Some(shelves) = Shelves::take().await else { return };
    let (api, me) = (&shelves.api, PatchParams::apply("op"));
    let seen = shelves.apply("op", "mixed", json!({"title": "t"})).await;
    let error = write_error(api.apply(&me, &seen.extract_status("op").unwrap()).await);
    assert!(matches!(error, WriteError::ExtractOfOtherPart), "{error}");
    let error = write_error(api.apply(&me, &seen.extract("misspelt").unwrap()).await);
    assert!(matches!(error, WriteError::StaleExtract { .. }), "{error}");

    let mut both = seen.extract("op").unwrap();
    both.status().sealed().set("s");
    api.apply(&me, &both).await.unwrap();
    assert_eq!(status_of(&api.apply_to_status(&me, &both).await.unwrap()), json!({"sealed": "s"}));
}
