//! Through a real API server, what only v1 can hold survives whatever an older client does.

use futures::{StreamExt, stream};
use kube::api::{DynamicObject, ListParams, Patch, PatchParams, PostParams};
use kube::{Api, ResourceExt};
use serde_json::{Value, from_value, json};

use crate::support::{Cluster, object};

const OLDER: [&str; 2] = ["v1alpha1", "v1beta1"];

#[tokio::test]
async fn with_v1_as_storage() {
    run("v1").await;
}

#[tokio::test]
async fn with_v1beta1_as_storage() {
    run("v1beta1").await;
}

#[tokio::test]
async fn with_v1alpha1_as_storage() {
    run("v1alpha1").await;
}

async fn run(storage: &str) {
    let Some(cluster) = Cluster::start(storage).await else { return };
    for version in OLDER {
        get_and_put(&Case::new(&cluster, "put", version).await).await;
        merge_patch(&Case::new(&cluster, "merge", version).await).await;
        apply(&Case::new(&cluster, "apply", version).await).await;
        status(&Case::new(&cluster, "status", version).await).await;
        scale(&Case::new(&cluster, "scale", version).await).await;
        omit_carried_fields(&Case::new(&cluster, "omit", version).await).await;
    }
    reorder(&Case::new(&cluster, "reorder", "v1beta1").await).await;
    long_list(&cluster).await;

    let log = cluster.program.log();
    assert!(log.iter().filter(|line| line["message"] == "converted").count() >= 1000);
    assert!(log.iter().any(|line| line["message"] == "write admitted" && line["step"] == "Guard"));
    assert_eq!(log.iter().find(|line| line["level"] == "ERROR"), None);
}

/// A spec and a status in v1, with much that older versions have no place for.
fn contents() -> Value {
    json!({
        "spec": {
            "engine": "PostgreSQL",
            "version": "17",
            "replicas": 3,
            "deletionPolicy": "Delete",
            "placement": {"region": "north", "zones": ["a", "b"]},
            "storage": {"size": "50Gi", "className": "fast"},
            "backup": {"schedule": "@daily", "retentionDays": 7},
            "users": [
                {"name": "app", "role": "writer", "connectionLimit": 100},
                {"name": "audit", "role": "reader", "connectionLimit": 5},
                {"name": "root", "role": "admin"},
            ],
            "maintenanceWindows": [
                {"day": "Saturday", "hour": 2, "durationMinutes": 30},
                {"day": "Sunday", "hour": 4, "durationMinutes": 90},
            ],
        },
        "status": {
            "phase": "Ready",
            "replicas": 3,
            "readyReplicas": 2,
            "endpoints": ["primary:5432", "standby:5432"],
            "lastBackup": "yesterday",
        },
    })
}

/// One object, which a v1 client has made and an older client now works on.
struct Case {
    name: String,
    version: &'static str,
    old: Api<DynamicObject>,
    new: Api<DynamicObject>,
}

impl Case {
    async fn new(cluster: &Cluster, name: &str, version: &'static str) -> Self {
        let (name, old, new) =
            (format!("{name}-{version}"), cluster.api(version), cluster.api("v1"));
        let case = Self { name, version, old, new };
        case.apply_in_v1(contents()["spec"].take()).await;
        let status = Patch::Merge(json!({"status": contents()["status"]}));
        case.new.patch_status(&case.name, &PatchParams::default(), &status).await.unwrap();
        case.expect(|_| {}).await;
        case
    }

    async fn apply_in_v1(&self, spec: Value) {
        let patch = Patch::Apply(object("v1", &self.name, spec));
        self.new.patch(&self.name, &PatchParams::apply("new-client"), &patch).await.unwrap();
    }

    async fn apply_in_old(&self, spec: Value) {
        let patch = Patch::Apply(object(self.version, &self.name, spec));
        self.old
            .patch(&self.name, &PatchParams::apply("old-client").force(), &patch)
            .await
            .unwrap();
    }

    /// Checks that v1 shows the first contents with these changes, and no annotations.
    async fn expect(&self, change: impl FnOnce(&mut Value)) {
        let (found, mut expected) = (self.new.get(&self.name).await.unwrap(), contents());
        change(&mut expected);
        assert_eq!(found.data, expected, "{}", self.name);
        assert!(found.annotations().is_empty(), "{}: {:?}", self.name, found.annotations());
    }
}

async fn get_and_put(case: &Case) {
    let (name, params) = (&case.name, PostParams::default());
    let mut object = case.old.get(name).await.unwrap();
    assert_eq!(object.data["spec"]["engine"], "postgres");
    assert_eq!(object.data["spec"].get("backup"), None);
    object = case.old.replace(name, &params, &object).await.unwrap();
    let again = case.old.replace(name, &params, &object).await.unwrap();
    assert_eq!(again.resource_version(), object.resource_version(), "nothing changed");

    object.data["spec"]["region"] = "south".into();
    case.old.replace(name, &params, &object).await.unwrap();
    case.expect(|it| it["spec"]["placement"]["region"] = "south".into()).await;
}

async fn merge_patch(case: &Case) {
    let patch = Patch::Merge(json!({"spec": {"engine": "mysql"}}));
    case.old.patch(&case.name, &PatchParams::default(), &patch).await.unwrap();
    case.expect(|it| it["spec"]["engine"] = "MySQL".into()).await;
}

async fn apply(case: &Case) {
    case.apply_in_old(json!({"replicas": 5})).await;
    case.expect(|it| it["spec"]["replicas"] = 5.into()).await;
    case.apply_in_old(json!({"replicas": 6, "region": "south"})).await;
    case.expect(|it| {
        it["spec"]["replicas"] = 6.into();
        it["spec"]["placement"]["region"] = "south".into();
    })
    .await;
}

async fn status(case: &Case) {
    let mut object = case.old.get_status(&case.name).await.unwrap();
    object.data["status"]["phase"] = "Put".into();
    case.old.replace_status(&case.name, &PostParams::default(), &object).await.unwrap();
    case.expect(|it| it["status"]["phase"] = "Put".into()).await;

    let patch = Patch::Merge(json!({"status": {"phase": "Merged"}}));
    case.old.patch_status(&case.name, &PatchParams::default(), &patch).await.unwrap();
    case.expect(|it| it["status"]["phase"] = "Merged".into()).await;

    let patch = json!({
        "apiVersion": object.types.unwrap().api_version,
        "kind": "DatabaseCluster",
        "status": {"phase": "Applied"},
    });
    let params = PatchParams::apply("old-operator").force();
    case.old.patch_status(&case.name, &params, &Patch::Apply(patch)).await.unwrap();
    case.expect(|it| it["status"]["phase"] = "Applied".into()).await;
}

async fn scale(case: &Case) {
    let patch = Patch::Merge(json!({"spec": {"replicas": 7}}));
    let mut scale =
        case.old.patch_scale(&case.name, &PatchParams::default(), &patch).await.unwrap();
    case.expect(|it| it["spec"]["replicas"] = 7.into()).await;

    scale.spec.as_mut().unwrap().replicas = Some(1);
    case.old.replace_scale(&case.name, &PostParams::default(), &scale).await.unwrap();
    case.expect(|it| it["spec"]["replicas"] = 1.into()).await;
}

/// Once an old client manages a field, the server works out every apply in its version too.
async fn omit_carried_fields(case: &Case) {
    case.apply_in_old(json!({"replicas": 3})).await;
    let mut spec = contents()["spec"].take();
    for (parent, key) in [
        ("/backup", "schedule"),
        ("/users/0", "connectionLimit"),
        ("/placement", "zones"),
        ("/storage", "className"),
        ("", "backup"),
        ("", "users"),
    ] {
        spec.pointer_mut(parent).unwrap().as_object_mut().unwrap().remove(key).unwrap();
        case.apply_in_v1(spec.clone()).await;
        case.expect(|it| it["spec"] = spec.clone()).await;
    }
}

/// Users are matched by their key, and maintenance windows by their content.
async fn reorder(case: &Case) {
    let rearrange = |contents: &mut Value| {
        let users = contents["spec"]["users"].as_array_mut().unwrap();
        users.reverse();
        users.remove(0);
        users.insert(1, json!({"name": "guest"}));
        let windows = contents["spec"]["maintenanceWindows"].as_array_mut().unwrap();
        windows.reverse();
        windows.insert(0, json!({"day": "Friday"}));
    };
    let mut object = case.old.get(&case.name).await.unwrap();
    rearrange(&mut object.data);
    case.old.replace(&case.name, &PostParams::default(), &object).await.unwrap();
    case.expect(rearrange).await;
}

async fn long_list(cluster: &Cluster) {
    let spec = |index: usize| {
        json!({
            "engine": "MySQL",
            "replicas": 1,
            "deletionPolicy": "Retain",
            "placement": {"region": "north"},
            "storage": {"size": "20Gi"},
            "backup": {"retentionDays": index + 1},
        })
    };
    let new = cluster.api("v1");
    let create = async |index| {
        let mut object = object("v1", &format!("many-{index:04}"), spec(index));
        object["metadata"]["labels"] = json!({"many": "yes"});
        new.create(&PostParams::default(), &from_value(object).unwrap()).await.unwrap();
    };
    stream::iter(0..1000).for_each_concurrent(8, create).await;

    let many = ListParams::default().labels("many=yes");
    for version in OLDER {
        let list = cluster.api(version).list(&many).await.unwrap();
        assert_eq!(list.items.len(), 1000);
        assert!(list.iter().all(|object| object.data["spec"]["region"] == "north"));
    }
    let specs = new.list(&many).await.unwrap().into_iter().map(|mut it| it.data["spec"].take());
    assert!(specs.eq((0..1000).map(spec)));
}
