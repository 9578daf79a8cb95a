//! `Site` on a real API server, whose CRD is newer than the type: it has the field `novel` here and there.

mod unknown_fields;

use k8s_openapi::api::core::v1::{Namespace, Pod};
use kube::api::{ApiResource, DeleteParams, DynamicObject, PatchParams, PostParams};
use kube::{Api, ResourceExt};
use serde_json::{Value, from_value, json};
use site_operator::crds::net_example_com::v1::Route;
use site_operator::crds::runtime::testing::{SharedCluster, TestCluster, eventually};
use site_operator::crds::web_example_com::v1::site::{STATUS_REPLICAS, STATUS_URL};
use site_operator::crds::{self, AnyResource, prelude::*};
use site_operator::site::{self, Content, v1, v1::Site, v1alpha1};
use site_operator::{hooks, reconcile};

static CLUSTER: SharedCluster = SharedCluster::new(|| {
    let mut crd = json!(site::crd());
    let root = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    let pod = "/properties/spec/properties/template/properties/spec/properties";
    for parent in [
        "/properties/spec",
        "/properties/spec/properties/content/properties/git",
        &format!("{pod}/containers/items"),
        &format!("{pod}/tolerations/items"),
        "/properties/status",
        "/properties/status/properties/conditions/items",
    ] {
        root.pointer_mut(parent).unwrap()["properties"]["novel"] = json!({"type": "string"});
    }
    let crds = [from_value(crd).unwrap(), Route::crd()];
    TestCluster::builder().crds(crds).webhook(hooks()).garbage_collection()
});

/// The sites of a fresh namespace, typed and as JSON.
async fn sites() -> (Api<Site>, Api<DynamicObject>) {
    let (client, namespace) = (CLUSTER.client().await, CLUSTER.fresh_namespace().await);
    let raw = Api::namespaced_with(client.clone(), &namespace, &ApiResource::erase::<Site>(&()));
    (Api::namespaced(client, &namespace), raw)
}

fn docs() -> Site {
    let content = Content::Git { url: "https://git.example.com/docs".into() };
    Site::new(
        "docs",
        v1::SiteSpec { host: "docs.example.com".into(), replicas: 2, content, template: None },
    )
}

#[test]
fn the_generated_code_is_current() {
    crds::assert_generated_from([site::crd()]);
}

#[test]
#[should_panic = "differs at spec.versions[1].served"]
fn a_changed_type_is_noticed() {
    let mut crd = site::crd();
    crd.spec.versions[1].served = false;
    crds::assert_generated_from([crd]);
}

#[tokio::test]
async fn validation_gives_the_servers_verdict() {
    let (api, _) = sites().await;
    let mut site = docs();
    site.spec.replicas = 21;
    let refusal = api.create(&PostParams::default(), &site).await.unwrap_err().to_string();
    assert!(refusal.contains(&site.validate().unwrap_err().at("spec.replicas").unwrap().message));
    assert_eq!(AnyResource::from(site.clone()).validate(), site.validate());

    let old = api.create(&PostParams::default(), &docs()).await.unwrap();
    let mut moved = old.clone();
    moved.spec.host = "www.example.com".into();
    assert!(moved.validate_strict().is_ok() && moved.validate_update(&old).is_err());
    assert!(api.replace("docs", &PostParams::default(), &moved).await.is_err());
}

#[tokio::test]
async fn a_site_gets_a_status_and_a_route_that_goes_with_it() {
    let ((api, _), client) = (sites().await, CLUSTER.client().await);
    let created = api.create(&PostParams::default(), &docs()).await.unwrap();
    assert!(!created.is_caught_up());
    let ready = reconcile(&created, client.clone()).await.unwrap();
    assert!(ready.is_caught_up() && ready.is_condition_true_and_current("Ready"));
    assert_eq!(
        reconcile(&ready, client.clone()).await.unwrap().resource_version(),
        ready.resource_version()
    );

    let patch = StatusPatch::new().set(STATUS_REPLICAS, 1).clear(STATUS_URL);
    let patched = api.patch_status_fields("docs", &PatchParams::default(), &patch).await.unwrap();
    assert_eq!((patched.current_replicas(), patched.status.unwrap().url), (1, None));
    assert_eq!(api.scale_to("docs", 5).await.unwrap().desired, Some(5));
    assert!(!api.get("docs").await.unwrap().is_condition_true_and_current("Ready"));

    let namespace = created.namespace().unwrap();
    let routes = Api::<Route>::namespaced(client.clone(), &namespace);
    assert_eq!(routes.get("docs").await.unwrap().spec.host, "docs.example.com");
    api.delete("docs", &DeleteParams::default()).await.unwrap();
    eventually("the route is gone", async || {
        routes.get_opt("docs").await.unwrap().is_none().then_some(())
    })
    .await;

    api.create(&PostParams::default(), &docs()).await.unwrap();
    let namespaces = Api::<Namespace>::all(client);
    namespaces.delete(&namespace, &DeleteParams::default()).await.unwrap();
    eventually("the namespace is gone", async || {
        namespaces.get_opt(&namespace).await.unwrap().is_none().then_some(())
    })
    .await;
    assert!(api.get_opt("docs").await.unwrap().is_none());
}

#[tokio::test]
async fn a_partial_object_takes_the_programs_own_types() {
    let ((api, _), params) = (sites().await, PatchParams::apply("test"));
    let mut wanted = Site::partial("docs");
    wanted.spec().host().set("docs.example.com");
    wanted.spec().replicas().set(3_u16);
    wanted.spec().content().set(Content::ConfigMap("pages".into()));
    wanted.validate().unwrap();
    let stored = api.apply(&params, &wanted).await.unwrap();
    assert_eq!(stored.extract("test").unwrap(), wanted);

    let mut report = Partial::of(&stored);
    report.status().replicas().set(3);
    report.status().set_condition(StatusCondition::new("Ready", true, "Up"));
    report.status().observe(&stored);
    let reported = api.apply_to_status(&params, &report).await.unwrap();
    assert!(reported.is_caught_up() && reported.condition("Ready").unwrap().reason == "Up");
}

#[tokio::test]
async fn a_trip_through_the_old_version_keeps_the_template() {
    let (api, _) = sites().await;
    let mut site = docs();
    site.spec.template = from_value(json!({"spec": {"containers": [{"name": "web"}]}})).unwrap();
    let old = v1alpha1::Site::try_from(site.clone()).unwrap();
    assert_eq!(Site::try_from(old).unwrap().spec.template, site.spec.template);

    let namespace = api.create(&PostParams::default(), &site).await.unwrap().namespace().unwrap();
    let old_api = Api::<v1alpha1::Site>::namespaced(CLUSTER.client().await, &namespace);
    let mut old = old_api.get("docs").await.unwrap();
    old.spec.size += 1;
    old_api.replace("docs", &PostParams::default(), &old).await.unwrap();
    old_api.update_status("docs", |status| status.replicas = 1).await.unwrap();
    let back = api.get("docs").await.unwrap();
    assert_eq!(
        (back.current_replicas(), back.spec.replicas, back.spec.template),
        (1, 3, site.spec.template)
    );
}

#[tokio::test]
async fn hooks_see_sites_and_pods() {
    let (api, _) = sites().await;
    let mut site = docs();
    site.spec.content = Content::Git { url: "git://git.example.com".into() };
    let refusal = api.create(&PostParams::default(), &site).await.unwrap_err().to_string();
    assert!(refusal.contains("spec.content.git.url: Invalid value"), "{refusal}");

    let pod = json!({"metadata": {"name": "web", "labels": {"site": "docs"}}, "spec": {"containers": [{"name": "web", "image": "web"}]}});
    let told = json!([{"name": "SITE", "value": "docs"}]);
    for (namespace, variables) in [(api.namespace().unwrap(), told), ("kube-system", Value::Null)] {
        let pods = Api::<Pod>::namespaced(CLUSTER.client().await, namespace);
        let stored =
            pods.create(&PostParams::default(), &from_value(pod.clone()).unwrap()).await.unwrap();
        assert_eq!(json!(stored)["spec"]["containers"][0]["env"], variables);
    }
}
