//! A cluster with mutators, in which a test can change the list and map types of `Shelf`.

use std::sync::OnceLock;

use crdsmith_runtime::admission::{self, Hook, Hooks, Request};
use crdsmith_runtime::testing::{Error, Release, TestCluster};
use crdsmith_tests::server::{eventually, skip};
use kube::api::{PatchParams, PostParams};
use kube::{Api, ResourceExt};
use serde_json::{Value, json};
use tokio::sync::{Mutex, MutexGuard};

use crate::applying::prelude::*;
use crate::applying::second_example_com::v1::{Lantern, Shelf, Sluice, Ticket};

/// The fields of the spec whose types can be changed.
pub const CONTAINERS: [&str; 6] = ["ports", "zones", "tags", "link", "routes", "selector"];

pub fn cluster() -> Option<&'static TestCluster> {
    static CLUSTER: OnceLock<Result<TestCluster, Error>> = OnceLock::new();
    let start = || {
        let hooks = Hooks::new().mutate(seal_ticket).with(Hook::mutating(seal_shelf).status());
        let crds = [Lantern::crd(), Shelf::crd(), Sluice::crd(), Ticket::crd()];
        TestCluster::builder().kubernetes(Release::default()).crds(crds).webhook(hooks).start()
    };
    CLUSTER.get_or_init(start).as_ref().inspect_err(|error| skip(error)).ok()
}

async fn seal_ticket(ticket: &mut Ticket, _: &Request<Ticket>) -> admission::Result {
    ticket.spec.sealed = ticket.spec.plain.take().or(ticket.spec.sealed.take());
    Ok(())
}

async fn seal_shelf(shelf: &mut Shelf, request: &Request<Shelf>) -> admission::Result {
    if request.old.is_none() && shelf.labels().contains_key("mark") {
        shelf.labels_mut().insert("marked".into(), "yes".into());
        shelf.finalizers_mut().push("example.com/marked".into());
    }
    let mut object = json!(shelf);
    for path in ["/spec/vault", "/status"] {
        let Some(Value::Object(vault)) = object.pointer_mut(path) else { continue };
        vault.remove("plain").map(|secret| vault.insert("sealed".into(), secret));
        let ports = vault.get_mut("ports").and_then(Value::as_array_mut).into_iter().flatten();
        ports.filter(|port| port["name"] == "old").for_each(|port| port["name"] = "new".into());
    }
    *shelf = serde_json::from_value(object).unwrap();
    Ok(())
}

/// The right to change `Shelf`'s CRD, which one test has at a time.
pub struct Shelves {
    pub api: Api<Shelf>,
    cluster: &'static TestCluster,
    revision: MutexGuard<'static, i64>,
}

impl Shelves {
    /// Starts from the CRD that the types were generated from.
    pub async fn take() -> Option<Self> {
        static REVISION: Mutex<i64> = Mutex::const_new(0);
        let cluster = cluster()?;
        let api = Api::default_namespaced(cluster.client().await);
        let mut shelves = Self { api, cluster, revision: REVISION.lock().await };
        shelves.install(|_| {}).await;
        Some(shelves)
    }

    /// Installs the CRD with these of the [`CONTAINERS`] atomic, and the others merged.
    pub async fn make_atomic(&mut self, atomic: &[&str]) {
        self.install(|spec| {
            for key in CONTAINERS {
                let field = spec[key].as_object_mut().unwrap();
                field.retain(|keyword, _| !keyword.starts_with("x-kubernetes"));
                match (key, atomic.contains(&key)) {
                    ("tags" | "link" | "selector", true) => {
                        spec[key]["x-kubernetes-map-type"] = "atomic".into();
                    }
                    ("zones", false) => spec[key]["x-kubernetes-list-type"] = "set".into(),
                    ("ports" | "routes", false) => {
                        spec[key]["x-kubernetes-list-type"] = "map".into();
                        spec[key]["x-kubernetes-list-map-keys"] = json!(["name"]);
                    }
                    _ => {}
                }
            }
        })
        .await;
    }

    /// Installs the CRD with a change to the properties of its spec, and waits until that is in force.
    pub async fn install(&mut self, change: impl FnOnce(&mut Value)) {
        *self.revision += 1;
        let mut crd = json!(Shelf::crd());
        let schema = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        let spec = &mut schema["properties"]["spec"]["properties"];
        spec["revision"]["maximum"] = (*self.revision).into();
        change(spec);
        self.cluster.install([serde_json::from_value(crd).unwrap()]).await;
        let probe = shelf("probe", json!({"revision": *self.revision}));
        let dry_run = PostParams { dry_run: true, field_manager: None };
        let is_accepted = async || self.api.create(&dry_run, &probe).await.ok();
        eventually("the schema is in force", is_accepted).await;
    }

    /// Applies a spec, which must succeed.
    pub async fn apply(&self, manager: &str, name: &str, spec: Value) -> Shelf {
        let partial = Partial::from(shelf(name, spec));
        self.api.apply(&PatchParams::apply(manager), &partial).await.unwrap()
    }

    /// Extracts and applies again with `force()`, and holds that this changes no value.
    pub async fn apply_extract(&self, manager: &str, seen: &Shelf) -> Shelf {
        let mine = seen.extract(manager).unwrap();
        let after = self.api.apply(&PatchParams::apply(manager).force(), &mine).await.unwrap();
        assert_eq!(spec_of(&after), spec_of(seen), "{mine:?}");
        after
    }
}

pub fn shelf(name: &str, spec: Value) -> Shelf {
    serde_json::from_value(json!({"metadata": {"name": name}, "spec": spec})).unwrap()
}

pub fn spec_of(object: &impl serde::Serialize) -> Value {
    json!(object)["spec"].take()
}

/// The client's own error for a write that must fail.
#[track_caller]
pub fn write_error<T: std::fmt::Debug>(result: kube::Result<T>) -> WriteError {
    match result {
        Err(kube::Error::Service(error)) => *error.downcast().unwrap(),
        other => panic!("expected a WriteError, got {other:?}"),
    }
}
