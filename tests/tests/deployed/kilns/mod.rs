//! A program of a user's own that converts and has hooks, registered by nothing but its
//! `configurations`. Kilns have rules, and lists with each sort of identity.

mod creating;
mod lists;
mod mutators;
mod random_edits;
mod restoring;
mod stale;

use std::sync::LazyLock;

use crdsmith::Settings;
use crdsmith_runtime::admission::{Hooks, Service};
use crdsmith_tests::fixture;
use crdsmith_tests::server::{Server, eventually};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams, PostParams};
use kube::{Api, Client};
use serde_json::{Value, from_value, json};
use tokio::sync::OnceCell;

use crate::support::{CRD_FLAGS, Webhook};

mod crds {
    crdsmith_tests::include_fixture!("guarded");
}

fn hooks() -> Hooks {
    mutators::all().convert(crds::CONVERSIONS)
}

static WEBHOOK: LazyLock<Webhook> = LazyLock::new(|| Webhook::start(hooks()));

fn install(server: &Server) {
    let mut settings = Settings::from_file(&fixture("guarded.toml")).unwrap();
    settings.webhook = Some(crdsmith::Webhook::new());
    server.apply(&WEBHOOK.manifests(&settings).crds, &CRD_FLAGS).unwrap();

    let list = hooks().configurations(&Service::new("kilns", "operator")).to_string();
    for item in list.parse::<Value>().unwrap()["items"].as_array().unwrap() {
        server.apply(&WEBHOOK.called_by(&item.to_string()), &[]).unwrap();
    }
}

/// One test's object, and a user who may do anything but is no restorer.
pub struct Kiln {
    pub server: &'static Server,
    pub group: String,
    pub storage: String,
    pub name: String,
    client: Client,
}

impl Kiln {
    pub async fn new(group: &str, storage: &str, test: &str) -> Option<Self> {
        static INSTALLED: OnceCell<()> = OnceCell::const_new();
        let server = Server::shared()?;
        INSTALLED.get_or_init(async || install(server)).await;
        let kiln = Self {
            server,
            group: format!("{group}-{storage}.example.com"),
            storage: storage.to_owned(),
            name: test.replace('_', "-"),
            client: server.client().await,
        };
        let dry_run = PostParams { dry_run: true, ..PostParams::default() };
        let labelled =
            kiln.object("v1", json!({"metadata": {"labels": {mutators::FILL: ""}}, "spec": {}}));
        eventually("the mutators are called", async || {
            let created = kiln.api("v1").create(&dry_run, &labelled).await.ok()?;
            created.data["spec"]["replicas"].as_i64()
        })
        .await;
        // The guard refuses the first of these annotations, and `servable` the second.
        for key in ["v2.carried.crdsmith/data", "x-crdsmith/probe"] {
            let probe = kiln.object("v1", json!({"metadata": {"annotations": {key: ""}}}));
            let refusal = async || kiln.api("v1").create(&dry_run, &probe).await.err();
            eventually("the guards are called", refusal).await;
        }
        Some(kiln)
    }

    pub fn api(&self, version: &str) -> Api<DynamicObject> {
        let kind = ApiResource::from_gvk(&GroupVersionKind::gvk(&self.group, version, "Kiln"));
        Api::default_namespaced_with(self.client.clone(), &kind)
    }

    pub fn object(&self, version: &str, mut contents: Value) -> DynamicObject {
        contents["apiVersion"] = format!("{}/{version}", self.group).into();
        contents["kind"] = "Kiln".into();
        contents["metadata"]["name"] = self.name.as_str().into();
        from_value(contents).unwrap()
    }

    pub async fn create(&self, version: &str, contents: Value) -> kube::Result<DynamicObject> {
        self.api(version).create(&PostParams::default(), &self.object(version, contents)).await
    }

    pub async fn get(&self, version: &str) -> Value {
        json!(self.api(version).get(&self.name).await.unwrap())
    }

    /// Sets a field such as `spec.rules`, at the endpoint that writes it.
    pub async fn set(
        &self,
        version: &str,
        field: &str,
        value: Value,
    ) -> kube::Result<DynamicObject> {
        let (part, key) = field.split_once('.').unwrap();
        let (patch, params) = (Patch::Merge(json!({part: {key: value}})), PatchParams::default());
        match part {
            "status" => self.api(version).patch_status(&self.name, &params, &patch).await,
            _ => self.api(version).patch(&self.name, &params, &patch).await,
        }
    }

    /// A field such as `spec.rules`.
    pub async fn read(&self, version: &str, field: &str) -> Value {
        let (part, key) = field.split_once('.').unwrap();
        self.get(version).await[part][key].take()
    }
}

#[test]
fn only_the_kinds_that_a_program_converts_are_guarded() {
    let guarded = |service: Service| {
        let guards = hooks().configurations(&service).guards.unwrap();
        let rules = guards.mutating.webhooks.unwrap().remove(0).rules.unwrap();
        Vec::from_iter(rules.into_iter().flat_map(|rule| rule.api_groups.unwrap()))
    };
    assert_eq!(guarded(Service::new("elsewhere", "other")), ["retired-v2.example.com"]);
    // No CRD names this Service, so it is for those that name none.
    assert_eq!(
        guarded(Service::new("kilns", "operator")),
        ["exact-v1.example.com", "guarded-v1.example.com", "guarded-v2.example.com"]
    );
}

/// The items of a list as v1 shows them.
pub fn without_auth(items: &Value) -> Value {
    let mut items = items.clone();
    for item in items.as_array_mut().unwrap() {
        item.as_object_mut().unwrap().remove("auth");
    }
    items
}
