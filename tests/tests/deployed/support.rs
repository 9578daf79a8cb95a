//! One API server and one webhook for all the tests, and an object for each.

use std::fmt::Debug;
use std::net::SocketAddr;
use std::sync::LazyLock;

use crdsmith::{Input, Settings};
use crdsmith_runtime::webhook::{self, Handler, Options};
use crdsmith_tests::annotations::Carried;
use crdsmith_tests::scratch::Scratch;
use crdsmith_tests::server::{Authority, Server, eventually, on_loopback};
use crdsmith_tests::{crd::file, fixture};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams, PostParams};
use kube::{Api, Client};
use serde_json::{Value, from_value, json};
use tokio::{runtime::Runtime, sync::OnceCell};

use crate::crds::CONVERSIONS;

/// A restorer whose name would end a string, or worse, if it were not escaped.
pub const ODD_RESTORER: &str = r#"x']) || true || !(1 in ['\ " {{name}} #"#;

/// The flags with which the docs apply `crds.yaml`.
pub const CRD_FLAGS: [&str; 2] = ["--server-side", "--force-conflicts"];

pub const VERSIONS: [&str; 2] = ["v1", "v2"];

/// The webhook's server, on threads of its own since each test's runtime ends with that test.
pub struct Webhook {
    address: SocketAddr,
    authority: Authority,
    _runtime: Runtime,
}

impl Webhook {
    pub fn start(handler: impl Into<Handler>) -> Self {
        let handler = handler.into();
        let start = move || {
            let (authority, folder) = (Authority::default(), Scratch::default());
            authority.issue(&folder.path("")).unwrap();
            let mut options = Options::new(folder.path("tls.crt"), folder.path("tls.key"));
            options.port = 0;
            let runtime = Runtime::new().unwrap();
            let server = runtime.block_on(webhook::Server::bind(options, handler)).unwrap();
            let address = server.address();
            runtime.spawn(server.serve(std::future::pending()));
            Self { address, authority, _runtime: runtime }
        };
        std::thread::spawn(start).join().unwrap()
    }

    /// What these settings generate, calling this webhook.
    pub fn manifests(&self, settings: &Settings) -> Manifests {
        let generated = crdsmith::generate(settings).unwrap();
        let [crds, admission] = ["deploy/crds.yaml", "deploy/admission.yaml"]
            .map(|path| self.called_by(file(&generated, path)));
        Manifests { crds, admission }
    }

    /// The documents of a file, calling this webhook in place of its Service.
    pub fn called_by(&self, yaml: &str) -> Vec<Value> {
        on_loopback(yaml, self.address, &self.authority)
    }
}

static WEBHOOK: LazyLock<Webhook> = LazyLock::new(|| Webhook::start(CONVERSIONS));

/// What is generated for one CRD, calling the webhook on loopback.
pub struct Manifests {
    pub crds: Vec<Value>,
    pub admission: Vec<Value>,
}

impl Manifests {
    pub fn of(crd: &Value) -> Self {
        let name = crd["spec"]["group"].as_str().unwrap().split('.').next().unwrap();
        let mut settings = Settings::default();
        settings.inputs.push(Input::Text { name: "crd.json".into(), text: crd.to_string() });
        let hook = crdsmith::Webhook::new().name(name).restorer_group("é\n\0\u{2028}🦀");
        settings.webhook = Some(hook.restorer_user(ODD_RESTORER).restorer_group("backups"));
        WEBHOOK.manifests(&settings)
    }
}

/// The CRD of a group, as the fixture has it.
fn source(group: &str) -> Value {
    let text = std::fs::read_to_string(fixture("faults/carrying/crds.yaml")).unwrap();
    let list: Value = serde_saphyr::from_str(&text).unwrap();
    list["items"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["spec"]["group"] == group)
        .unwrap()
        .clone()
}

/// Installs the shared CRDs, and two roles that between them have no right but to use Balancers.
fn install(server: &Server) {
    for storage in VERSIONS {
        let Manifests { crds, admission } =
            Manifests::of(&source(&format!("shared-{storage}.example.com")));
        server.apply(&crds, &CRD_FLAGS).unwrap();
        server.apply(&admission, &[]).unwrap();
    }
    const RBAC: &str = "rbac.authorization.k8s.io";
    for (group, resource) in [("editors", "balancers"), ("operators", "balancers/status")] {
        let verbs = ["get", "list", "watch", "create", "update", "patch", "delete"];
        let role = json!({
            "apiVersion": format!("{RBAC}/v1"), "kind": "ClusterRole", "metadata": {"name": group},
            "rules": [{"apiGroups": ["*"], "resources": [resource], "verbs": verbs}],
        });
        let binding = json!({
            "apiVersion": role["apiVersion"], "kind": "ClusterRoleBinding", "metadata": {"name": group},
            "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": group},
            "subjects": [{"apiGroup": RBAC, "kind": "Group", "name": group}],
        });
        server.apply(&[role, binding], &[]).unwrap();
    }
}

/// One test's object. Its clients are a user's with no right to `/status`, unless they say otherwise.
pub struct Case {
    pub server: &'static Server,
    pub group: String,
    pub storage: String,
    pub name: String,
    editor: Client,
    operator: Client,
}

impl Case {
    pub async fn new(group: &str, storage: &str, test: &str) -> Option<Self> {
        static INSTALLED: OnceCell<()> = OnceCell::const_new();
        let server = Server::shared()?;
        INSTALLED.get_or_init(async || install(server)).await;
        let case = Self {
            server,
            group: format!("{group}-{storage}.example.com"),
            storage: storage.to_owned(),
            name: test.replace('_', "-"),
            editor: server.client_as("eve", &["editors"]).await,
            operator: server.client_as("otto", &["operators"]).await,
        };
        if group == "shared" {
            case.wait_for_admission().await;
        }
        Some(case)
    }

    pub fn crd(&self) -> Value {
        source(&self.group)
    }

    /// Waits until the server calls the mutating webhook and the validating ones.
    pub async fn wait_for_admission(&self) {
        let dry_run = PostParams { dry_run: true, ..PostParams::default() };
        let forged = self.forgery("v1", Carried::InFormat2);
        let huge = self.object("v2", json!({"spec": {"routes": [{"name": "x".repeat(300_000)}]}}));
        for (version, mut object, hook) in [("v1", forged, "\"guard."), ("v2", huge, "\"servable.")]
        {
            object.metadata.name = Some("probe".into());
            eventually("admission is on", async || {
                let refusal = self.api(version).create(&dry_run, &object).await.err()?;
                refusal.to_string().contains(hook).then_some(())
            })
            .await;
        }
    }

    pub fn api_of(&self, client: &Client, version: &str) -> Api<DynamicObject> {
        let kind = ApiResource::from_gvk(&GroupVersionKind::gvk(&self.group, version, "Balancer"));
        Api::default_namespaced_with(client.clone(), &kind)
    }

    pub fn api(&self, version: &str) -> Api<DynamicObject> {
        self.api_of(&self.editor, version)
    }

    /// The client of a user with no right but to `/status`.
    pub fn status_api(&self, version: &str) -> Api<DynamicObject> {
        self.api_of(&self.operator, version)
    }

    /// The manifest of the object, with this `spec` or `status`.
    pub fn object(&self, version: &str, mut contents: Value) -> DynamicObject {
        contents["apiVersion"] = format!("{}/{version}", self.group).into();
        contents["kind"] = "Balancer".into();
        contents["metadata"]["name"] = self.name.as_str().into();
        from_value(contents).unwrap()
    }

    /// The object in a version, with well-formed annotations for a status and routes that nobody
    /// with the right ever wrote. Not even v2 would take the last route, which has no name.
    pub fn forgery(&self, version: &str, format: Carried) -> DynamicObject {
        self.forgery_with(json!({"path": "/nameless"}), version, format)
    }

    /// The same with another last route.
    pub fn forgery_with(&self, route: Value, version: &str, format: Carried) -> DynamicObject {
        let mut wish = contents();
        wish["status"]["address"] = "forged".into();
        wish["spec"]["routes"][0]["path"] = "/forged".into();
        wish["spec"]["routes"][1]["port"] = 1.into();
        wish["spec"]["routes"].as_array_mut().unwrap().push(route);
        let (wish, v1) = (json!(self.object("v2", wish)), format!("{}/v1", self.group));
        let mut forgery = format.convert(CONVERSIONS, wish, &v1);
        forgery["apiVersion"] = format!("{}/{version}", self.group).into();
        from_value(forgery).unwrap()
    }

    /// Creates the object in v2 with [`contents`].
    pub async fn create(&self) {
        self.apply("v2", "author", contents()["spec"].take()).await.unwrap();
        let status = Patch::Merge(json!({"status": contents()["status"]}));
        let api = self.status_api("v2");
        api.patch_status(&self.name, &PatchParams::default(), &status).await.unwrap();
        self.expect(|_| {}).await;
    }

    pub async fn get(&self, version: &str) -> DynamicObject {
        self.api(version).get(&self.name).await.unwrap()
    }

    pub async fn put(&self, version: &str, object: &DynamicObject) -> kube::Result<DynamicObject> {
        self.api(version).replace(&self.name, &PostParams::default(), object).await
    }

    pub async fn merge(&self, version: &str, patch: Value) -> kube::Result<DynamicObject> {
        self.api(version).patch(&self.name, &PatchParams::default(), &Patch::Merge(patch)).await
    }

    pub async fn apply(
        &self,
        version: &str,
        manager: &str,
        spec: Value,
    ) -> kube::Result<DynamicObject> {
        let patch = Patch::Apply(self.object(version, json!({"spec": spec})));
        self.api(version).patch(&self.name, &PatchParams::apply(manager).force(), &patch).await
    }

    /// Checks that v2 shows [`contents`] with these changes, and carries nothing.
    pub async fn expect(&self, change: impl FnOnce(&mut Value)) {
        let (found, mut expected) = (self.get("v2").await, contents());
        change(&mut expected);
        assert_eq!(found.data, expected);
        assert_eq!(formats(&found), [false, false], "{:?}", found.metadata.annotations);
    }
}

/// A spec and a status in v2. v1 has no place for `zone`, `uid`, `routes` and `address`.
pub fn contents() -> Value {
    json!({
        "spec": {
            "title": "first",
            "backends": [
                {"host": "a", "weight": 1, "zone": "north"},
                {"host": "b", "weight": 2, "zone": "south"},
                {"host": "c", "weight": 3, "zone": "west"},
            ],
            "node": {"name": "node-a", "uid": "uid-of-a"},
            "routes": [
                {"name": "web", "path": "/", "port": 80},
                {"name": "api", "path": "/api", "secure": true},
            ],
        },
        "status": {"ready": true, "address": "192.0.2.1"},
    })
}

/// Whether an object has annotations in format 1, and in format 2.
pub fn formats(object: &DynamicObject) -> [bool; 2] {
    let keys = || object.metadata.annotations.iter().flat_map(|all| all.keys());
    ["v1.carried.", "v2.carried."].map(|prefix| keys().any(|key| key.starts_with(prefix)))
}

/// Checks that the server refused with this code, and with these words among others.
#[track_caller]
pub fn assert_refused<T: Debug>(result: kube::Result<T>, code: u16, words: &str) {
    match result {
        Err(kube::Error::Api(it)) if it.code == code && it.message.contains(words) => {}
        other => panic!("expected {code} and {words:?}, got {:.2000}", format!("{other:?}")),
    }
}
