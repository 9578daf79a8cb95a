//! No write loses a field that the cluster's CRD has and the type lacks.

use kube::api::Patch;

use super::*;

const MANAGER: &str = "operator";

fn spec() -> Value {
    let pod = json!({
        "containers": [{"name": "web", "novel": "of web"}, {"name": "log", "novel": "of log"}],
        "tolerations": [{"key": "spot", "novel": "of spot"}],
    });
    json!({
        "host": "docs.example.com",
        "replicas": 2,
        "content": {"git": {"url": "https://git.example.com/docs", "novel": "of git"}},
        "template": {"spec": pod},
        "novel": "of spec",
    })
}

fn status() -> Value {
    let condition = |name: &str| json!({"type": name, "status": "False", "reason": "New", "message": "", "lastTransitionTime": "2020-01-01T00:00:00Z", "novel": name});
    json!({"replicas": 0, "novel": "of status", "conditions": [condition("Starting"), condition("Ready")]})
}

/// A site as a newer release of the operator has applied it. The mutator has to lower its host.
async fn newer_site() -> (Api<Site>, Api<DynamicObject>, Site) {
    let ((api, raw), params) = (sites().await, PatchParams::apply(MANAGER));
    let object = |key: &str, value| json!({"apiVersion": "web.example.com/v1", "kind": "Site", "metadata": {"name": "docs"}, key: value});
    let mut loud = spec();
    loud["host"] = "DOCS.example.com".into();
    raw.patch("docs", &params, &Patch::Apply(object("spec", loud))).await.unwrap();
    let stored =
        raw.patch_status("docs", &params, &Patch::Apply(object("status", status()))).await.unwrap();
    assert_eq!(stored.data["spec"], spec());
    let site = api.get("docs").await.unwrap();
    (api, raw, site)
}

async fn stored(raw: &Api<DynamicObject>, key: &str) -> Value {
    raw.get("docs").await.unwrap().data[key].take()
}

#[tokio::test]
async fn a_status_update_changes_only_what_the_closure_did() {
    let (api, raw, site) = newer_site().await;
    let written = api.update_status_of(&site, |status| {
        status.remove_condition("Starting");
        status.set_condition(StatusCondition::new("Ready", false, "Waiting"));
    });
    written.await.unwrap();
    let mut expected = status();
    expected["conditions"].as_array_mut().unwrap().remove(0);
    expected["conditions"][0]["reason"] = "Waiting".into();
    assert_eq!((stored(&raw, "status").await, stored(&raw, "spec").await), (expected, spec()));
}

#[tokio::test]
async fn an_apply_keeps_what_its_manager_owns_and_cannot_see() {
    let ((api, raw, site), params) = (newer_site().await, PatchParams::apply(MANAGER));
    let mut own = site.extract(MANAGER).unwrap();
    own.spec().replicas().set(3);
    let mut site = api.apply(&params, &own).await.unwrap();
    let mut expected = spec();
    expected["replicas"] = 3.into();
    assert_eq!(stored(&raw, "spec").await, expected);

    let containers = &mut site.spec.template.as_mut().unwrap().spec.as_mut().unwrap().containers;
    containers.remove(0);
    containers[0].image = Some("log".into());
    let site = api.apply(&params, &site).await.unwrap();
    expected["template"]["spec"]["containers"] =
        json!([{"name": "log", "image": "log", "novel": "of log"}]);
    assert_eq!(stored(&raw, "spec").await, expected);

    api.apply_to_status(&params, &site.extract_status(MANAGER).unwrap()).await.unwrap();
    api.apply_status("docs", &params, site.status.as_ref().unwrap()).await.unwrap();
    assert_eq!(stored(&raw, "status").await, status());
}

#[tokio::test]
async fn an_apply_gives_up_only_the_fields_that_the_type_has() {
    let ((api, raw, _), params) = (newer_site().await, PatchParams::apply(MANAGER));
    let mut own = Site::partial("docs");
    own.status().replicas().set(0);
    own.status().url().set(None::<String>);
    assert_eq!(json!(own)["status"], json!({"replicas": 0}));
    api.apply_to_status(&params, &own).await.unwrap();
    assert_eq!(
        stored(&raw, "status").await,
        json!({"conditions": [], "replicas": 0, "novel": "of status"})
    );
}

#[tokio::test]
async fn a_first_status_is_written_although_it_equals_the_default() {
    let (api, raw) = sites().await;
    let object = json!({"apiVersion": "web.example.com/v1", "kind": "Site", "metadata": {"name": "docs"}, "spec": spec()});
    raw.patch("docs", &PatchParams::apply(MANAGER), &Patch::Apply(object)).await.unwrap();
    let site = api.update_status("docs", |status| status.replicas = 0).await.unwrap();
    assert_eq!(site.status, Some(Default::default()));
}

#[tokio::test]
async fn a_write_that_would_need_a_guess_is_refused() {
    let (api, raw, mut site) = newer_site().await;
    let pod = site.spec.template.as_mut().unwrap().spec.as_mut().unwrap();
    pod.tolerations.as_mut().unwrap()[0].key = Some("other".into());
    let error = api.apply(&PatchParams::apply(MANAGER), &site).await.unwrap_err();
    let is_unclear = matches!(WriteError::of(&error), Some(WriteError::UnclearItem { field }) if field == "spec.template.spec.tolerations");
    assert!(is_unclear, "{error}");
    assert_eq!(stored(&raw, "spec").await, spec());
}

#[tokio::test]
async fn conversion_passes_the_fields_on() {
    let (_, raw, _) = newer_site().await;
    let object = json!(raw.get("docs").await.unwrap());
    let old = AnyResource::convert_value(object, "web.example.com/v1alpha1").unwrap();
    assert_eq!(AnyResource::convert_value(old, "web.example.com/v1").unwrap()["spec"], spec());
}
