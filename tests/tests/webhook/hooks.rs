//! Typed hooks for a kind with three versions, as a real API server calls them and kubectl shows them.

use std::collections::BTreeMap;
use std::time::Duration;

use crdsmith_tests::command::{assert_says, stderr};
use crdsmith_tests::{scratch::Scratch, server::skip};
use database_cluster::infra_example_com::{v1, v1alpha1};
use database_cluster::runtime::admission::{
    Hook, Hooks, Operation, Request, Result, Service, Verdict, fill,
};
use database_cluster::runtime::testing::{SharedCluster, TestCluster, allow};
use database_cluster::{AnyResource, CONVERSIONS};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{DeleteParams, Patch, PatchParams, PostParams};
use kube::core::{Expression, Selector};
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, json};

use crate::support::object;

type Database = v1::DatabaseCluster;

const VERSIONS: [&str; 3] = ["v1alpha1", "v1beta1", "v1"];

static CLUSTER: SharedCluster =
    SharedCluster::new(|| TestCluster::builder().crds(AnyResource::crds()).webhook_with(hooks));

fn hooks(client: Client) -> Hooks {
    let labelled = |key: &str| Selector::from(Expression::Exists(key.into()));
    let look_up = async move |db: &Database, _: &Request<Database>| {
        let maps = Api::<ConfigMap>::namespaced(client.clone(), &db.namespace().unwrap());
        Ok(maps.get("quota").await.map(|_| Verdict::new())?)
    };
    let never_returns = async |_: &Database, _: &Request<Database>| std::future::pending().await;
    let everything = [Operation::Create, Operation::Update, Operation::Delete];
    Hooks::new()
        .convert(CONVERSIONS)
        .mutate(default)
        .validate(check)
        .with(
            Hook::validating(echo)
                .operations(everything)
                .status()
                .object_selector(labelled("echo")),
        )
        .with(Hook::validating(look_up).object_selector(labelled("look-up")))
        .with(
            Hook::validating(never_returns)
                .timeout(Duration::from_millis(50))
                .object_selector(labelled("slow")),
        )
        .with(Hook::mutating(clear_annotations).object_selector(labelled("clear")))
        .with(Hook::mutating(mark_as_old).own_version_only())
        .mutate(async |db: &mut Database, _: &Request<Database>| {
            assert!(!db.labels().contains_key("panic"), "asked to by {}", db.name_any());
            Ok(())
        })
}

fn spec(db: &Database) -> &v1::DatabaseClusterSpec {
    db.spec.as_ref().unwrap()
}

/// Fills in a required field and one that only v1 has, and changes one that every version has.
async fn default(db: &mut Database, _: &Request<Database>) -> Result {
    db.spec.as_mut().ok_or("no spec")?.placement.region.make_ascii_lowercase();
    Ok(fill(db, |it| {
        it.spec().replicas().set(3);
        it.spec().backup().retention_days().set(7);
    })?)
}

async fn check(db: &Database, request: &Request<Database>) -> Result<Verdict> {
    let mut verdict = Verdict::new();
    if spec(db).placement.region == "moon" {
        verdict.invalid(request.path().spec().placement().region(), "has no data centre");
    }
    if spec(db).storage.as_ref().is_some_and(|it| it.size.as_deref() == Some("900Gi")) {
        verdict.invalid(request.path().spec().storage().size(), "is too much");
    }
    if spec(db).replicas == 2 {
        verdict.warn("two have\nno quorum");
    }
    Ok(verdict)
}

/// Refuses with what it was told, unless the object says `echo: later` and is being created.
async fn echo(db: &Database, request: &Request<Database>) -> Result<Verdict> {
    let Request { operation, old, user, dry_run, is_status, .. } = request;
    let (old, user) = (old.as_ref().map(|it| spec(it).replicas), user.username.as_deref().unwrap());
    let mut verdict = Verdict::new();
    if db.labels()["echo"] != "later" || old.is_some() {
        let new = spec(db).replicas;
        let told =
            format!("{operation:?} {old:?}->{new} by {user} dry={dry_run} status={is_status}");
        verdict.forbidden(request.path(), told);
    }
    Ok(verdict)
}

async fn clear_annotations(
    db: &mut v1alpha1::DatabaseCluster,
    _: &Request<v1alpha1::DatabaseCluster>,
) -> Result {
    db.metadata.annotations = Some(BTreeMap::from([("only".into(), "this".into())]));
    Ok(())
}

async fn mark_as_old(
    db: &mut v1alpha1::DatabaseCluster,
    _: &Request<v1alpha1::DatabaseCluster>,
) -> Result {
    db.labels_mut().insert("old-client".into(), "yes".into());
    Ok(())
}

/// A namespace of one test's own.
struct Namespace(String);

impl Namespace {
    async fn new() -> Option<Self> {
        Some(Self(CLUSTER.get().inspect_err(|error| skip(error)).ok()?.fresh_namespace().await))
    }

    async fn api(&self) -> Api<Database> {
        Api::namespaced(CLUSTER.client().await, &self.0)
    }

    /// What kubectl wrote to standard error, as a success or a failure.
    fn kubectl(&self, verb: &[&str], object: &Value) -> std::result::Result<String, String> {
        let scratch = Scratch::default();
        let mut kubectl = CLUSTER.kubectl(verb);
        kubectl.args(["--namespace", &self.0, "--validate=false", "--filename"]);
        let output = kubectl.arg(scratch.write("it.json", object.to_string())).output().unwrap();
        if output.status.success() { Ok(stderr(&output)) } else { Err(stderr(&output)) }
    }
}

/// An object named after its version, which lacks the required `replicas`.
fn manifest(version: &str, region: &str) -> Value {
    let spec = match version {
        "v1" => {
            json!({"engine": "MySQL", "placement": {"region": region}, "deletionPolicy": "Retain"})
        }
        _ => json!({"engine": "mysql", "region": region}),
    };
    object(version, version, spec)
}

fn labelled(key: &str, value: &str) -> Database {
    let mut json = manifest("v1", "eu");
    json["spec"]["replicas"] = 1.into();
    json["metadata"]["labels"] = json!({key: value});
    serde_json::from_value(json).unwrap()
}

#[track_caller]
fn refusal<T: std::fmt::Debug>(result: kube::Result<T>) -> kube::core::Status {
    let Err(kube::Error::Api(status)) = result else { panic!("not refused: {result:?}") };
    *status
}

#[tokio::test]
async fn a_mutators_change_is_stored_for_creates_and_updates_in_each_version() {
    let Some(namespace) = Namespace::new().await else { return };
    let writes: [(&[&str], _); 3] = [
        (&["create"], "EU"),
        (&["replace"], "US"),
        (&["apply", "--server-side", "--force-conflicts"], "ASIA"),
    ];
    for version in VERSIONS {
        for (verb, region) in writes {
            namespace.kubectl(verb, &manifest(version, region)).unwrap();
            let stored = namespace.api().await.get(version).await.unwrap();
            assert_eq!(stored.labels().contains_key("old-client"), version == "v1alpha1");
            assert_eq!(spec(&stored).placement.region, region.to_lowercase(), "{version} {verb:?}");
            assert_eq!(spec(&stored).replicas, 3);
            assert_eq!(spec(&stored).backup.as_ref().unwrap().retention_days, Some(7));
        }
    }
}

#[tokio::test]
async fn a_refusal_reaches_kubectl_with_the_field_as_each_version_names_it() {
    let Some(namespace) = Namespace::new().await else { return };
    for version in VERSIONS {
        let region = if version == "v1" { "spec.placement.region" } else { "spec.region" };
        let mut bad = manifest(version, "moon");
        let size = if version == "v1alpha1" {
            bad["spec"]["storageGB"] = 900.into();
            "spec.storageGB: Invalid value: 900: is too much"
        } else {
            bad["spec"]["storage"] = json!({"size": "900Gi"});
            r#"spec.storage.size: Invalid value: "900Gi": is too much"#
        };
        let heading = format!(r#"The DatabaseCluster "{version}" is invalid:"#);
        let region = format!(r#"* {region}: Invalid value: "moon": has no data centre"#);
        assert_says(&namespace.kubectl(&["create"], &bad).unwrap_err(), &[&heading, &region, size]);

        let mut pair = manifest(version, "eu");
        pair["spec"]["replicas"] = 2.into();
        assert_says(
            &namespace.kubectl(&["create"], &pair).unwrap(),
            &["Warning: two have no quorum"],
        );
        assert_says(
            &namespace.kubectl(&["replace"], &bad).unwrap_err(),
            &[&heading, &region, size],
        );
        assert_eq!(
            namespace.api().await.get(version).await.unwrap().spec.unwrap().placement.region,
            "eu"
        );
    }
}

#[tokio::test]
async fn a_default_does_not_hide_a_value_of_the_wrong_type() {
    let Some(namespace) = Namespace::new().await else { return };
    let mut typo = manifest("v1", "eu");
    typo["spec"]["replicas"] = "five".into();
    assert_says(
        &namespace.kubectl(&["create"], &typo).unwrap_err(),
        &["is invalid", "spec.replicas"],
    );
}

#[tokio::test]
async fn a_trip_to_a_mutators_version_does_not_hide_a_value_of_the_wrong_type() {
    let Some(namespace) = Namespace::new().await else { return };
    let good = manifest("v1alpha1", "eu");
    for verb in ["create", "replace"] {
        for (key, value) in
            [("region", json!(3)), ("storageGB", json!("40")), ("engine", json!([]))]
        {
            let mut typo = good.clone();
            typo["spec"][key] = value;
            let field = format!("spec.{key}: Invalid value");
            let refusal = namespace.kubectl(&[verb], &typo).expect_err(&format!("{verb} {key}"));
            assert_says(&refusal, &[&field, "must be of type"]);
        }
        namespace.kubectl(&[verb], &good).unwrap();
    }
}

#[tokio::test]
async fn a_null_that_an_apply_brings_gets_the_default() {
    let Some(namespace) = Namespace::new().await else { return };
    // Unlike other writes, an apply has its nulls until after the mutators.
    let mut templated = manifest("v1", "eu");
    templated["spec"]["replicas"] = Value::Null;
    templated["spec"]["backup"] = json!({"retentionDays": null});
    namespace.kubectl(&["apply", "--server-side"], &templated).unwrap();
    let stored = namespace.api().await.get("v1").await.unwrap();
    assert_eq!(spec(&stored).replicas, 3);
    assert_eq!(spec(&stored).backup.as_ref().unwrap().retention_days, Some(7));
}

#[tokio::test]
async fn the_server_takes_the_configurations_for_a_service() {
    let Some(namespace) = Namespace::new().await else { return };
    let service = Service::new("databases", "database-cluster-webhook");
    let guards = service.guards(AnyResource::crds());
    for list in [&hooks(CLUSTER.client().await).configurations(&service), &guards] {
        let list = serde_json::from_str(&list.to_string()).unwrap();
        namespace.kubectl(&["apply", "--dry-run=server"], &list).unwrap();
    }
    // The generated `deploy/admission.yaml` has the guards for its own Service, and for no other.
    let converting = Hooks::new().convert(CONVERSIONS);
    assert_eq!(converting.configurations(&service).guards, None);
    let elsewhere = converting.configurations(&Service::new("databases", "another")).guards;
    let guarded = |it| json!(it)["webhooks"][0]["rules"][0]["resources"][0].clone();
    assert_eq!(guarded(guards.mutating), "databaseclusters");
    let others = Service::new("databases", "another").guards(AnyResource::crds());
    assert_eq!(elsewhere.as_deref(), Some(&others));
    assert_eq!(guarded(others.mutating), Value::Null);
}

#[test]
fn a_second_webhook_is_an_error_and_does_not_replace_the_first() {
    let both = TestCluster::builder().webhook(Hooks::new().validate(check)).webhook(CONVERSIONS);
    assert_says(&both.start().unwrap_err().to_string(), &["hooks.convert(CONVERSIONS)"]);
}

#[tokio::test]
async fn a_hook_is_told_the_operation_the_old_object_the_user_and_the_flags() {
    let Some(namespace) = Namespace::new().await else { return };
    let creator = CLUSTER.limited_client([allow::<Database>(&["create"])]).await;
    let limited = Api::<Database>::namespaced(creator, &namespace.0);
    let dry_run = PostParams { dry_run: true, ..PostParams::default() };
    let status = refusal(limited.create(&dry_run, &labelled("echo", "now")).await);
    assert_eq!((status.code, &*status.reason), (422, "Invalid"));
    assert_says(&status.message, &["Create None->1 by limited-user-", "dry=true status=false"]);
    assert_eq!(refusal(limited.list(&Default::default()).await).code, 403);

    let (api, params) = (namespace.api().await, PatchParams::default());
    api.create(&PostParams::default(), &labelled("echo", "later")).await.unwrap();
    let patch = Patch::Merge(json!({"spec": {"replicas": 5}, "status": {"replicas": 1}}));
    for (status, told) in [
        (
            refusal(api.patch("v1", &params, &patch).await),
            "Update Some(1)->5 by admin dry=false status=false",
        ),
        (refusal(api.patch_status("v1", &params, &patch).await), "status=true"),
        (refusal(api.delete("v1", &DeleteParams::default()).await), "Delete Some(1)->1"),
    ] {
        assert_says(&status.message, &[told]);
    }
}

#[tokio::test]
async fn an_error_a_timeout_and_a_panic_are_refusals() {
    let Some(namespace) = Namespace::new().await else { return };
    let (api, params) = (namespace.api().await, PostParams::default());
    for (label, says) in [
        ("look-up", r#"configmaps "quota" not found"#),
        ("slow", "the hook took longer than 50ms"),
        // Only a test cluster quotes it.
        ("panic", "the hook panicked: asked to by v1"),
    ] {
        let status = refusal(api.create(&params, &labelled(label, "yes")).await);
        assert_eq!(status.code, 500);
        assert_says(&status.message, &["denied the request"]);
        assert!(status.message.ends_with(says), "{}", status.message);
    }
    let quota = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "quota"}});
    namespace.kubectl(&["create"], &quota).unwrap();
    api.create(&params, &labelled("look-up", "yes")).await.unwrap();
}

#[tokio::test]
async fn neither_an_old_versions_mutator_nor_a_client_can_touch_carried_data() {
    let Some(namespace) = Namespace::new().await else { return };
    let mut rich = labelled("clear", "yes");
    rich.spec.as_mut().unwrap().version = Some("16".into());
    let stored = namespace.api().await.create(&PostParams::default(), &rich).await.unwrap();
    assert_eq!(stored.annotations()["only"], "this");
    assert_eq!(spec(&stored).version.as_deref(), Some("16"));

    let old = Api::<v1alpha1::DatabaseCluster>::namespaced(CLUSTER.client().await, &namespace.0);
    let mut forged = manifest("v1alpha1", "eu");
    let honest = json!(old.get("v1").await.unwrap().annotations()).to_string();
    forged["metadata"]["annotations"] = honest.replace(r#"\"16\""#, "16").parse().unwrap();
    assert_says(&namespace.kubectl(&["create"], &forged).unwrap_err(), &["Forbidden", "\"guard."]);
}
