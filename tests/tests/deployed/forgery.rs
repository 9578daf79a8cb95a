//! Annotations grant no right: they can set nothing that their writer could not have set in v2.

use crdsmith_tests::annotations::Carried;
use crdsmith_tests::server::eventually;
use kube::ResourceExt;
use kube::api::{DeleteParams, Patch, PatchParams, PostParams};
use serde_json::json;

use crate::defaulter;
use crate::support::{Case, ODD_RESTORER, VERSIONS, assert_refused};

with_either_storage! {
    "shared":
    it_is_refused_on_create,
    it_sets_no_status_on_create,
    it_fails_on_every_sort_of_update,
    it_does_nothing_through_status,
    a_restorer_may_write_carried_data,
    another_webhook_may_set_what_a_user_may_not_forge,
}

const GUARD: &str = "admission webhook \"guard.";

fn every_way() -> impl Iterator<Item = (&'static str, Carried)> {
    VERSIONS
        .into_iter()
        .flat_map(|version| [(version, Carried::InFormat1), (version, Carried::InFormat2)])
}

async fn it_is_refused_on_create(case: Case) {
    for (version, format) in every_way() {
        let (api, forgery) = (case.api(version), case.forgery(version, format));
        for dry_run in [true, false] {
            let params = PostParams { dry_run, ..PostParams::default() };
            assert_refused(api.create(&params, &forgery).await, 403, GUARD);
        }
        let apply = Patch::Apply(forgery);
        assert_refused(api.patch(&case.name, &PatchParams::apply("eve"), &apply).await, 403, GUARD);
    }
    assert!(case.api("v2").get_opt(&case.name).await.unwrap().is_none());
}

async fn it_sets_no_status_on_create(case: Case) {
    for format in Carried::ALL {
        let valid = case.forgery_with(json!({"name": "valid"}), "v1", format);
        case.api("v1").create(&PostParams::default(), &valid).await.unwrap();
        let status = Patch::Merge(json!({"status": {"ready": true}}));
        let api = case.status_api("v1");
        api.patch_status(&case.name, &PatchParams::default(), &status).await.unwrap();
        let stored = case.get("v2").await.data;
        assert_eq!(stored["spec"]["routes"][2]["name"], "valid");
        assert_eq!(stored["status"], json!({"ready": true}));
        case.api("v2").delete(&case.name, &DeleteParams::default()).await.unwrap();
    }
}

async fn it_fails_on_every_sort_of_update(case: Case) {
    case.create().await;
    let status = Patch::Merge(json!({"status": {"address": "mine"}}));
    let direct = case.api("v2").patch_status(&case.name, &PatchParams::default(), &status).await;
    assert_refused(direct, 403, "cannot patch resource");

    for (version, format) in every_way() {
        // v2 has a place for all this data. So there the guard may also just remove the annotations.
        let check = async |outcome: kube::Result<_>| {
            if version == "v1" || outcome.is_err() {
                assert_refused(outcome, 403, GUARD);
            }
            case.expect(|_| {}).await;
        };
        let forgery = case.forgery_with(json!({"name": "valid"}), version, format);
        let annotations = forgery.metadata.annotations;
        let patch = json!({"metadata": {"annotations": annotations}});
        check(case.merge(version, patch.clone()).await).await;

        let (params, apply) = (PatchParams::apply("eve").force(), case.object(version, patch));
        check(case.api(version).patch(&case.name, &params, &Patch::Apply(apply)).await).await;

        // However many annotations there are, the webhook is called.
        for padding in [0, 1000] {
            let mut object = case.get(version).await;
            object.metadata.annotations = annotations.clone();
            object.annotations_mut().extend((0..padding).map(|it| (it.to_string(), String::new())));
            check(case.put(version, &object).await).await;
        }
    }
}

/// The server keeps the stored annotations on this write, so it need not be refused to be harmless.
async fn it_does_nothing_through_status(case: Case) {
    case.create().await;
    for (version, format) in every_way() {
        let forgery = case.forgery_with(json!({"name": "valid"}), version, format);
        let api = case.status_api(version);
        let mut object = api.get_status(&case.name).await.unwrap();
        object.metadata.annotations = forgery.metadata.annotations;
        let patch = json!({"metadata": {"annotations": object.annotations()}});
        let mut apply = case.object(version, json!({"status": {"ready": true}}));
        apply.metadata.annotations = object.metadata.annotations.clone();
        for outcome in [
            api.replace_status(&case.name, &PostParams::default(), &object).await,
            api.patch_status(&case.name, &PatchParams::default(), &Patch::Merge(patch)).await,
            api.patch_status(&case.name, &PatchParams::apply("otto").force(), &Patch::Apply(apply))
                .await,
        ] {
            if outcome.is_err() {
                assert_refused(outcome, 403, GUARD);
            }
            case.expect(|_| {}).await;
        }
    }
}

async fn a_restorer_may_write_carried_data(case: Case) {
    let backup = case.forgery("v1", Carried::InFormat2);
    for (user, group) in
        [("rita", "crdsmith:restorers"), ("rita", "backups"), (ODD_RESTORER, "others")]
    {
        assert_refused(case.api("v1").create(&PostParams::default(), &backup).await, 403, GUARD);
        let client = case.server.client_as(user, &["editors", group]).await;
        case.api_of(&client, "v1").create(&PostParams::default(), &backup).await.unwrap();
        let routes = &case.get("v2").await.data["spec"]["routes"];
        assert_eq!(routes[2], json!({"path": "/nameless"}), "{user} in {group}");
        case.api("v2").delete(&case.name, &DeleteParams::default()).await.unwrap();
    }
}

/// The server converts to v2 and back for that webhook, so what it sets arrives as carried data.
async fn another_webhook_may_set_what_a_user_may_not_forge(case: Case) {
    let routes = json!([{"name": "default"}]);
    let patch = json!([{"op": "add", "path": "/spec/routes", "value": routes}]);
    defaulter::install(&case, patch);
    let labelled = |mut object: kube::api::DynamicObject| {
        object.labels_mut().insert(defaulter::LABEL.into(), "yes".into());
        object
    };
    let honest = labelled(case.object("v1", json!({"spec": {"title": "plain"}})));
    let dry_run = PostParams { dry_run: true, ..PostParams::default() };
    eventually("the other webhook is called", async || {
        case.api("v1").create(&dry_run, &honest).await.unwrap().metadata.annotations
    })
    .await;

    for (version, format) in every_way() {
        let forgery = labelled(case.forgery(version, format));
        assert_refused(case.api(version).create(&dry_run, &forgery).await, 403, GUARD);
    }
    case.api("v1").create(&PostParams::default(), &honest).await.unwrap();
    assert_eq!(case.get("v2").await.data["spec"]["routes"], routes);
}
