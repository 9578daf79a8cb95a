//! When a real API server calls a hook, and hooks on kinds that crdsmith has generated nothing for.

use std::{fs, time::Duration};

use crdsmith_runtime::admission::{
    FailurePolicy, Hook, Hooks, ReinvocationPolicy, Request, Service, Verdict,
};
use crdsmith_runtime::testing::{SharedCluster, TestCluster};
use crdsmith_tests::{command::assert_says, fixture, server::skip};
use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use kube::api::{ApiResource, DynamicObject, PostParams};
use kube::{Api, CustomResource, Resource};
use serde::{Deserialize, Serialize};
use serde_json::{Value, from_value, json};

#[derive(CustomResource, Clone, Debug, Deserialize, Serialize)]
#[kube(
    group = "second.example.com",
    version = "v1",
    kind = "Convoy",
    namespaced,
    schema = "disabled"
)]
struct ConvoySpec {
    trucks: Vec<Truck>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Truck {
    name: String,
    fuel: Option<String>,
}

static CLUSTER: SharedCluster = SharedCluster::new(|| {
    let crd = fs::read_to_string(fixture("faults/mutator-called-again/crds.yaml")).unwrap();
    TestCluster::builder().crds([serde_saphyr::from_str(&crd).unwrap()]).webhook(hooks())
});

fn hooks() -> Hooks {
    let named = |hook: Hook, name: &str| {
        hook.match_condition("name", format!("object.metadata.name == '{name}'"))
    };
    let fuel = || {
        Hook::mutating_resource(async |convoy: &mut Convoy, _: &Request<Convoy>| {
            convoy.spec.trucks.iter_mut().for_each(|it| _ = it.fuel.get_or_insert("diesel".into()));
            Ok(())
        })
    };
    let escort = async |convoy: &mut Convoy, _: &Request<Convoy>| {
        convoy.spec.trucks.push(Truck { name: "escort".into(), fuel: None });
        Ok(())
    };
    let hangs = || {
        let hangs = async |_: &ConfigMap, _: &Request<ConfigMap>| std::future::pending().await;
        Hook::validating(hangs).timeout(Duration::from_millis(50))
    };
    let fails = async |_: &ConfigMap, _: &Request<ConfigMap>| Err("not this one".into());
    let no_latest = async |pod: &Pod, request: &Request<Pod>| {
        let mut verdict = Verdict::new();
        if pod.spec.as_ref().unwrap().containers[0].image.as_deref() == Some("web:latest") {
            verdict.invalid(
                request.field("spec").field("containers").nth(0).field("image"),
                "needs a version",
            );
        }
        Ok(verdict)
    };
    Hooks::new()
        .with(named(fuel(), "once"))
        .with(named(fuel(), "again").reinvocation_policy(ReinvocationPolicy::IfNeeded))
        .with(Hook::mutating_resource(escort))
        .with(named(hangs(), "strict"))
        .with(named(hangs(), "lenient").failure_policy(FailurePolicy::Ignore))
        .with(
            named(Hook::validating(fails), "refused")
                .failure_policy(FailurePolicy::Ignore)
                .in_system_namespaces(),
        )
        .validate(no_latest)
}

async fn create<K: Resource<DynamicType = ()>>(
    namespace: &str,
    name: &str,
    mut object: Value,
) -> Result<Value, String> {
    object["metadata"]["name"] = name.into();
    (object["apiVersion"], object["kind"]) = (K::api_version(&()).into(), K::kind(&()).into());
    let api = Api::<DynamicObject>::namespaced_with(
        CLUSTER.client().await,
        namespace,
        &ApiResource::erase::<K>(&()),
    );
    let created = api.create(&PostParams::default(), &from_value(object).unwrap()).await;
    created.map(|it| it.data).map_err(|error| error.to_string())
}

fn has_cluster() -> bool {
    CLUSTER.get().map_err(skip).is_ok()
}

#[tokio::test]
async fn a_mutator_is_called_again_only_if_it_asks() {
    if !has_cluster() {
        return;
    }
    for (name, escort) in [
        ("once", json!({"name": "escort"})),
        ("again", json!({"name": "escort", "fuel": "diesel"})),
    ] {
        let stored =
            create::<Convoy>("default", name, json!({"spec": {"trucks": [{"name": "lead"}]}}))
                .await;
        assert_eq!(
            stored.unwrap()["spec"]["trucks"],
            json!([{"name": "lead", "fuel": "diesel"}, escort])
        );
    }
}

#[tokio::test]
async fn a_hook_that_hangs_refuses_the_write_unless_failures_are_ignored() {
    if !has_cluster() {
        return;
    }
    let create = async |namespace, name| create::<ConfigMap>(namespace, name, json!({})).await;
    assert_says(&create("default", "strict").await.unwrap_err(), &["took longer"]);
    create("default", "lenient").await.unwrap();
    create("kube-system", "strict").await.unwrap();
    assert_says(&create("kube-system", "refused").await.unwrap_err(), &["not this one"]);
}

#[tokio::test]
async fn a_pod_is_refused_in_the_servers_words() {
    if !has_cluster() {
        return;
    }
    let pod = json!({"spec": {"containers": [{"name": "web", "image": "web:latest"}]}});
    let refusal = create::<Pod>("default", "web", pod).await.unwrap_err();
    assert_says(
        &refusal,
        &[
            r#"Pod "web" is invalid: spec.containers[0].image: Invalid value: "web:latest": needs a version"#,
        ],
    );
}

#[test]
fn a_hook_on_a_built_in_kind_spares_the_namespaces_that_it_needs_to_start() {
    let configurations = hooks().configurations(&Service::new("operators", "hooks"));
    let on_pods = json!(configurations.validating.webhooks.unwrap().last());
    assert_eq!(on_pods["clientConfig"]["service"]["path"], "/validate/core/v1/pods");
    assert_eq!(on_pods["failurePolicy"], "Fail");
    assert_eq!(
        on_pods["namespaceSelector"]["matchExpressions"][0]["values"],
        json!(["kube-system", "operators"])
    );
    assert_eq!(configurations.mutating.webhooks.unwrap()[0].namespace_selector, None);
}
