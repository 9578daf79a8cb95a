//! One kind for each test, which it takes from v1 towards v2.

use std::convert::Infallible;
use std::process::{Command, Output};
use std::sync::{LazyLock, OnceLock};

use crdsmith::{Input, Settings};
use crdsmith_tests::command::stderr;
use crdsmith_tests::scratch::{Scratch, succeed};
use crdsmith_tests::server::{Server, eventually};
use crdsmith_tests::{crdsmith, fixture};
use k8s_openapi::ByteString;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams, PostParams};
use kube::{Api, Client, Config, core::Request};
use serde_json::{Value, from_value, json};

use crate::support::{CRD_FLAGS, Manifests, Webhook};

pub mod crds {
    crdsmith_tests::include_fixture!("migrating");
}

pub const GROUP: &str = "heat.example.com";

pub fn fuel(litres: i64) -> Result<String, Infallible> {
    Ok(format!("{litres}l"))
}

pub fn litres(fuel: String) -> Result<Option<i64>, Infallible> {
    Ok(fuel.strip_suffix('l').and_then(|litres| litres.parse().ok()))
}

static WEBHOOK: LazyLock<Webhook> = LazyLock::new(|| Webhook::start(crds::CONVERSIONS));

/// The states of a CRD, in their order.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    V1Alone,
    V2Added,
    V2Stored,
    V1Unserved,
    V2Alone,
}

/// A user's repository, with `crds.yaml` and `crdsmith.toml` for one kind, and their cluster.
pub struct Project<'s> {
    pub server: &'s Server,
    pub client: Client,
    pub folder: Scratch,
    pub kind: &'static str,
    /// The CRD's name.
    pub name: String,
}

/// The server that these tests share. To drop a version lists every kind, and other tests of this
/// program make kinds that cannot be listed.
pub fn shared_server() -> Option<&'static Server> {
    static SERVER: OnceLock<Option<Server>> = OnceLock::new();
    SERVER.get_or_init(Server::start).as_ref()
}

impl<'s> Project<'s> {
    /// One with no files, and with nothing installed.
    pub async fn empty(server: &'s Server, kind: &'static str) -> Self {
        let name = format!("{}s.{GROUP}", kind.to_lowercase());
        Self { server, client: server.client().await, folder: Scratch::default(), kind, name }
    }

    /// The fixture's kind is installed with v1 alone.
    pub async fn new(kind: &'static str) -> Option<Self> {
        let project = Self::empty(shared_server()?, kind).await;
        project.edit(Stage::V1Alone);
        project.deploy();
        eventually("v1 is served", async || project.api("v1").list(&Default::default()).await.ok())
            .await;
        Some(project)
    }

    pub fn crd(&self, stage: Stage) -> Value {
        let text = std::fs::read_to_string(fixture("migrating/crds.yaml")).unwrap();
        let list: Value = serde_saphyr::from_str(&text).unwrap();
        let mut all = list["items"].as_array().unwrap().iter();
        let mut crd = all.find(|it| it["metadata"]["name"] == self.name.as_str()).unwrap().clone();
        let versions = crd["spec"]["versions"].as_array_mut().unwrap();
        let stores_v1 = matches!(stage, Stage::V1Alone | Stage::V2Added);
        versions[0]["served"] = (stage != Stage::V1Unserved).into();
        (versions[0]["storage"], versions[1]["storage"]) = (stores_v1.into(), (!stores_v1).into());
        match stage {
            Stage::V1Alone => versions.truncate(1),
            Stage::V2Alone => drop(versions.remove(0)),
            _ => {}
        }
        crd
    }

    /// Writes the CRD of a stage, and the rules if that has both versions.
    pub fn edit(&self, stage: Stage) {
        self.folder.write("crds.yaml", self.crd(stage).to_string());
        let text = std::fs::read_to_string(fixture("migrating.toml")).unwrap();
        let mut config: toml::Table = text.parse().unwrap();
        config["inputs"] = vec!["crds.yaml"].into();
        config["conversion"]["rule"][0]["kind"] = self.kind.into();
        if matches!(stage, Stage::V1Alone | Stage::V2Alone) {
            config.remove("conversion");
        }
        let webhook = format!("[webhook]\nname = {:?}\n", self.kind.to_lowercase());
        self.folder.write("crdsmith.toml", format!("{config}\n{webhook}"));
    }

    pub fn manifests(&self) -> Manifests {
        let mut settings = Settings::from_file(&self.folder.path("crdsmith.toml")).unwrap();
        settings.inputs = vec![Input::from(&self.folder.path("crds.yaml"))];
        WEBHOOK.manifests(&settings)
    }

    /// Generates, and applies what that gives.
    pub fn deploy(&self) {
        let Manifests { crds, admission } = self.manifests();
        self.server.apply(&crds, &CRD_FLAGS).unwrap();
        self.server.apply(&admission, &[]).unwrap();
    }

    pub fn advance(&self, stage: Stage) {
        self.edit(stage);
        self.deploy();
    }

    /// Takes v1 and the webhook out of the CRD, and waits until the server has noticed.
    pub async fn remove_v1(&self) {
        let patch = r#"{"spec":{"conversion":null}}"#;
        succeed(&mut self.server.kubectl(&[
            "patch",
            "crd",
            &self.name,
            "--type=merge",
            "-p",
            patch,
        ]));
        self.advance(Stage::V2Alone);
        // The server fails an apply to an object with an entry for v1 once it has forgotten v1.
        let entry = json!({"manager": "old", "operation": "Update", "apiVersion": format!("{GROUP}/v1"),
            "fieldsType": "FieldsV1", "fieldsV1": {"f:spec": {"f:note": {}}}});
        let probe = self.object(
            "v2",
            "probe",
            json!({"metadata": {"managedFields": [entry]}, "spec": {"note": "x"}}),
        );
        let dry_run = PostParams { dry_run: true, ..PostParams::default() };
        eventually("v1 is forgotten", async || {
            let made = self.api("v2").create(&dry_run, &probe).await.ok()?;
            (!json!(made.metadata.managed_fields).to_string().contains("/v1")).then_some(())
        })
        .await;
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = crdsmith!(self.folder, arguments);
        command.env("KUBECONFIG", self.server.kubeconfig());
        command
    }

    /// Runs `crdsmith migrate`, checks its exit code, and returns all that it printed.
    #[track_caller]
    pub fn migrate(&self, flags: &str, code: i32) -> String {
        let command = format!("migrate --crd {} {flags}", self.name);
        printed(&self.command(&command).output().unwrap(), code)
    }

    pub fn api(&self, version: &str) -> Api<DynamicObject> {
        let kind = ApiResource::from_gvk(&GroupVersionKind::gvk(GROUP, version, self.kind));
        let plural = self.name.split('.').next().unwrap().to_owned();
        Api::default_namespaced_with(self.client.clone(), &ApiResource { plural, ..kind })
    }

    pub fn object(&self, version: &str, name: &str, mut contents: Value) -> DynamicObject {
        contents["apiVersion"] = format!("{GROUP}/{version}").into();
        contents["kind"] = self.kind.into();
        contents["metadata"]["name"] = name.into();
        from_value(contents).unwrap()
    }

    /// Applies a spec without force, and returns the object's.
    pub async fn apply(
        &self,
        version: &str,
        name: &str,
        manager: &str,
        spec: Value,
    ) -> kube::Result<Value> {
        let patch = Patch::Apply(self.object(version, name, json!({"spec": spec})));
        let mut applied =
            self.api(version).patch(name, &PatchParams::apply(manager), &patch).await?;
        Ok(applied.data["spec"].take())
    }

    pub async fn update(
        &self,
        version: &str,
        name: &str,
        manager: &str,
        patch: Value,
    ) -> kube::Result<()> {
        let params =
            PatchParams { field_manager: Some(manager.to_owned()), ..PatchParams::default() };
        self.api(version).patch(name, &params, &Patch::Merge(patch)).await.map(drop)
    }

    pub async fn get(&self, name: &str) -> Value {
        json!(self.api("v2").get(name).await.unwrap())
    }

    /// Runs kubectl, which must succeed.
    #[track_caller]
    pub fn kubectl(&self, arguments: &str) {
        succeed(&mut self.server.kubectl(&Vec::from_iter(arguments.split(' '))));
    }

    pub fn stored_versions(&self) -> Value {
        let mut get = self.server.kubectl(&["get", "crd", &self.name, "-o", "json"]);
        serde_json::from_slice::<Value>(&succeed(&mut get).stdout).unwrap()["status"]["storedVersions"].take()
    }

    /// The objects as etcd has them.
    pub async fn stored(&self) -> Vec<Value> {
        let etcd = Client::try_from(Config::new(self.server.etcd_url().parse().unwrap())).unwrap();
        let prefix = format!("/registry/{GROUP}/{}", self.name.split('.').next().unwrap());
        let [key, end] = ["/", "0"].map(|last| ByteString(format!("{prefix}{last}").into()));
        let body = json!({"key": key, "range_end": end}).to_string().into();
        let request = Request::new("/v3/kv/range").create(&PostParams::default(), body).unwrap();
        let answer: Value = etcd.request(request).await.unwrap();
        let bytes = |pair: &Value| from_value::<ByteString>(pair["value"].clone()).unwrap().0;
        let pairs = answer["kvs"].as_array().unwrap().iter();
        pairs.map(|pair| serde_json::from_slice(&bytes(pair)).unwrap()).collect()
    }
}

#[track_caller]
pub fn printed(output: &Output, code: i32) -> String {
    let text = String::from_utf8_lossy(&output.stdout).into_owned() + &stderr(output);
    assert_eq!(output.status.code(), Some(code), "{text}");
    println!("{text}");
    text
}

/// What a manager owns in an object, which must be in one entry of v2.
#[track_caller]
pub fn owned(object: &Value, manager: &str) -> Value {
    let entries = object["metadata"]["managedFields"].as_array().unwrap().iter();
    let entries = Vec::from_iter(entries.filter(|entry| entry["manager"] == manager));
    assert_eq!(entries.len(), 1, "{manager} in {object}");
    assert_eq!(entries[0]["apiVersion"], format!("{GROUP}/v2"));
    entries[0]["fieldsV1"].clone()
}
