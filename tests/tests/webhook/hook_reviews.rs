//! Typed hooks as a program serves them: the patches, paths, faults and logs behind each answer.

use std::process::Command;
use std::{env, thread, time::Duration};

use crdsmith_tests::command::{assert_says, stderr};
use crdsmith_tests::scratch::{Scratch, succeed};
use database_cluster::infra_example_com::v1::{DatabaseCluster as Database, DatabaseClusterSpec};
use database_cluster::runtime::admission::{Hook, Hooks, Request, Service, Verdict, fill};
use database_cluster::runtime::convert::Conversions;
use database_cluster::runtime::webhook::{Handler, Options, Server};
use database_cluster::{CONVERSIONS, infra_example_com::v1alpha1};
use k8s_openapi::ByteString;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::support::{Authority, Connection, GROUP, object, review};

const SECRET: &str = "hunter2";

/// A server in this process, which is called at the paths that its configurations name.
struct Served {
    connection: Connection,
    paths: Vec<String>,
    runtime: Option<Runtime>,
}

impl Served {
    fn new(hooks: Hooks) -> Self {
        let manifest = hooks.configurations(&Service::new("a", "b")).to_string();
        let manifest: Value = serde_json::from_str(&manifest).unwrap();
        let lists = manifest["items"].as_array().unwrap().iter();
        let paths = lists.flat_map(|it| it["webhooks"].as_array().unwrap());
        let paths = paths.map(|it| it["clientConfig"]["service"]["path"].as_str().unwrap().into());
        Self::at(paths.collect(), hooks.into())
    }

    fn at(paths: Vec<String>, handler: Handler) -> Self {
        let (authority, folder) = (Authority::default(), Scratch::default());
        authority.issue(&folder.path("")).unwrap();
        let mut options = Options::new(folder.path("tls.crt"), folder.path("tls.key"));
        options.port = 0;
        let runtime = Runtime::new().unwrap();
        let server = runtime.block_on(Server::bind(options, handler)).unwrap();
        let address = server.address();
        runtime.spawn(server.serve(std::future::pending()));
        let connection = Connection::open(address, &authority).unwrap();
        Self { connection, paths, runtime: Some(runtime) }
    }

    fn post(&mut self, hook: usize, body: &str) -> (u16, String) {
        self.connection.request(&format!("POST {}", self.paths[hook]), body)
    }

    /// The response to a creation by a client of v1.
    fn create(&mut self, hook: usize, object: &Value) -> Value {
        let (status, body) = self.post(hook, &creation(object));
        assert_eq!(status, 200, "{body}");
        let response = serde_json::from_str::<Value>(&body).unwrap()["response"].take();
        assert_eq!(response["uid"], "7");
        response
    }
}

fn creation(object: &Value) -> String {
    let mut request = json!({"uid": "7", "operation": "CREATE", "userInfo": {}, "object": object});
    request["requestKind"] = json!({"group": GROUP, "version": "v1"});
    json!({"request": request}).to_string()
}

impl Drop for Served {
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_background();
    }
}

/// The patch that a mutator gives for an object, if it gives one.
fn patch_of(change: fn(&mut Database), object: &Value) -> Option<Value> {
    let hooks = Hooks::new().mutate(async move |db: &mut Database, _: &Request<Database>| {
        change(db);
        Ok(())
    });
    let response = Served::new(hooks).create(0, object);
    assert_eq!(response["allowed"], true, "{response}");
    let ByteString(patch) = serde_json::from_value(response.get("patch")?.clone()).unwrap();
    Some(serde_json::from_slice(&patch).unwrap())
}

fn spec(db: &mut Database) -> &mut DatabaseClusterSpec {
    db.spec.as_mut().unwrap()
}

/// It has no name yet, lacks required fields, and has what its type does not know or cannot hold.
fn odd_object() -> Value {
    let users = json!([{"name": "a", "novel": [1]}, {"role": "owner"}]);
    let spec = json!({"engine": "Novel", "version": 16, "users": users, "novel": {"a/b": null}});
    let mut object = object("v1", "", spec);
    object["metadata"] = json!({"generateName": "db-", "creationTimestamp": null, "novel": 1});
    object
}

#[test]
fn an_object_that_is_left_alone_gives_no_patch() {
    assert_eq!(patch_of(|_| {}, &odd_object()), None);
    let set_already =
        |db: &mut _| fill::<Database>(db, |it| it.spec().users().nth(0).name().set("b")).unwrap();
    assert_eq!(patch_of(set_already, &odd_object()), None);
}

#[test]
fn a_patch_holds_the_change_and_nothing_else() {
    let add = |path: &str, value: Value| Some(json!([{"op": "add", "path": path, "value": value}]));
    let patch = |change| patch_of(change, &odd_object());
    assert_eq!(patch(|db| spec(db).replicas = 3), add("/spec/replicas", json!(3)));
    assert_eq!(
        patch(|db| spec(db).placement.region = "eu".into()),
        add("/spec/placement", json!({"region": "eu"}))
    );
    assert_eq!(
        patch(|db| spec(db).users.as_mut().unwrap()[1].name = "b".into()),
        add("/spec/users/1/name", json!("b"))
    );
    // A missing integer reads as zero, so only `fill` can supply that.
    assert_eq!(
        patch(|db| fill(db, |it| it.spec().replicas().set(0)).unwrap()),
        add("/spec/replicas", json!(0))
    );
    assert_eq!(
        patch(
            |db| fill(db, |it| it.spec().users().nth(2).name().set("c")).map_or((), |()| panic!())
        ),
        None
    );
}

#[test]
fn a_null_field_may_be_filled_but_a_null_item_may_not_be_hidden() {
    let emptied = object("v1", "db", json!({"placement": null}));
    assert_eq!(
        patch_of(|db| spec(db).placement.region = "eu".into(), &emptied),
        Some(json!([{"op": "replace", "path": "/spec/placement", "value": {"region": "eu"}}]))
    );
    let add_zone = async |db: &mut Database, _: &Request<Database>| {
        spec(db).placement.zones.get_or_insert_default().push("b".into());
        Ok(())
    };
    let holed = object("v1", "db", json!({"placement": {"zones": ["a", null]}}));
    let response = Served::new(Hooks::new().mutate(add_zone)).create(0, &holed);
    assert_eq!(response["status"]["details"]["causes"][0]["field"], "spec.placement.zones[1]");
}

#[test]
fn an_old_versions_hook_names_the_field_and_not_the_object_around_it() {
    type Old = v1alpha1::DatabaseCluster;
    let refuse = async |_: &Old, request: &Request<Old>| {
        let mut verdict = Verdict::new();
        verdict.invalid(request.path().spec().region(), "far");
        verdict.invalid(request.path().spec().storage_gb(), "large");
        Ok(verdict)
    };
    let spec = json!({"engine": "mysql", "region": "eu", "replicas": 1, "storageGB": 9});
    let mut served = Served::new(Hooks::new().validate(refuse));
    let response = served.create(0, &object("v1alpha1", "db", spec));
    let says = [
        r#"spec.placement.region: Invalid value: "eu": far"#,
        r#"spec.storage.size: Invalid value: "9Gi": large"#,
    ];
    assert_says(response["status"]["message"].as_str().unwrap(), &says);

    let absent = served.create(0, &object("v1alpha1", "db", json!({})));
    let says = ["spec.placement.region: Invalid value: null", "spec.storage.size: Invalid"];
    assert_says(absent["status"]["message"].as_str().unwrap(), &says);
}

#[test]
fn the_deepest_object_needs_no_large_stacks_of_the_programs_runtime() {
    let scale = async |db: &mut Database, _: &Request<Database>| {
        Ok(fill(db, |it| it.spec().replicas().set(3))?)
    };
    let mut served = Served::new(Hooks::new().mutate(scale).convert(CONVERSIONS));
    let deep = object("v1", "deep", json!({"deep": "here"}));
    let nested = "[".repeat(9_998) + &"]".repeat(9_998);
    for (path, body, says) in [
        ("/convert", review(vec![deep.clone()], "v1beta1"), r#""status":"Success""#),
        (&served.paths[0].clone(), creation(&deep), "JSONPatch"),
    ] {
        let body = body.replace("\"here\"", &nested);
        let (status, answer) = served.connection.request(&format!("POST {path}"), &body);
        assert!(status == 200 && answer.contains(says), "{path}: {answer:.300}");
    }
}

#[test]
fn a_path_is_spelt_as_the_server_would() {
    let users = json!([{"name": "a"}, {"name": "b", "connectionLimit": 5}]);
    let placement = json!({"region": "eu", "zones": ["x", "y"]});
    let mut json = object(
        "v1",
        "db",
        json!({"users": users, "placement": placement, "maintenanceWindows": [{"day": "Mon"}]}),
    );
    json["metadata"] = json!({"resourceVersion": "1", "labels": {"a.b/c": SECRET}});
    let db: Database = serde_json::from_value(json).unwrap();

    let (request, mut verdict) = (Request::<Database>::create(), Verdict::new());
    verdict.invalid(request.path().spec().users().item("b").connection_limit(), "low");
    verdict.required(request.path().spec().users().item("c").role(), "no such user");
    verdict.required(request.path().spec().maintenance_windows().nth(0).hour(), "");
    verdict.invalid(request.path().spec().placement().zones().nth_value(1), "full");
    verdict.forbidden(request.path().metadata().labels().entry("a.b/c"), "reserved");
    verdict.invalid(request.path().spec(), "as a whole");
    let causes = Vec::from_iter(verdict.causes(&db).iter().map(ToString::to_string));
    let expected = [
        "spec.users[1].connectionLimit: Invalid value: 5: low",
        "spec.users: Required value: no such user",
        "spec.maintenanceWindows[0].hour: Required value",
        r#"spec.placement.zones[1]: Invalid value: "y": full"#,
        "metadata.labels[a.b/c]: Forbidden: reserved",
        r#"spec: Invalid value: "object": as a whole"#,
    ];
    assert_eq!(causes, expected);
}

#[test]
#[ignore = "another test here runs it as a child process, to read its log"]
fn goes_wrong_in_every_way() {
    tracing_subscriber::fmt().with_writer(std::io::stderr).init();
    let name = |db: &Database| db.metadata.name.clone().unwrap();
    let blocks = async |_: &Database, _: &Request<Database>| {
        thread::sleep(Duration::from_secs(60));
        Ok(Verdict::new())
    };
    let hooks = Hooks::new()
        .validate(async move |db: &Database, _: &Request<Database>| panic!("{}", name(db)))
        .validate(async move |db: &Database, _: &Request<Database>| Err(name(db).into()))
        .with(Hook::validating(blocks).timeout(Duration::from_millis(50)))
        .validate(async |db: &Database, _: &Request<Database>| {
            Ok(db.validate().map(|()| Verdict::new())?)
        });
    let mut served = Served::new(hooks);
    // It looks stored and does not fit its type, of which reading would warn by name.
    let mut secret = object("v1", SECRET, json!({"replicas": SECRET}));
    secret["metadata"]["resourceVersion"] = "1".into();
    for (hook, object, code, says) in [
        (0, &secret, 500, "the hook panicked; its program's log says where"),
        (1, &secret, 500, "the hook failed: hunter2"),
        (2, &secret, 500, "the hook took longer than 50ms"),
        (3, &secret, 422, "spec.replicas: Invalid value"),
        (
            0,
            &object("v1beta1", SECRET, json!({})),
            400,
            "`object` is no DatabaseCluster of infra.example.com/v1",
        ),
        (0, &json!(SECRET), 400, "cannot read the request"),
    ] {
        let response = served.create(hook, object);
        assert_eq!(
            (&response["allowed"], &response["status"]["code"]),
            (&json!(false), &json!(code))
        );
        assert_says(response["status"]["message"].as_str().unwrap(), &[says]);
    }
    let (status, body) = served.post(0, &json!({"request": SECRET}).to_string());
    assert!(status == 400 && body.starts_with("the body is not a review"), "{body}");
    let (status, body) = served.connection.request("POST /convert", "{}");
    assert!(status == 501 && body.contains(".convert(CONVERSIONS)"), "{body}");

    let panics = Conversions::new(|object| panic!("{object}"));
    let mut converter = Served::at(vec!["/convert".into()], panics.into());
    assert_eq!(converter.post(0, &review(vec![secret], "v1beta1")).0, 500);
}

#[test]
fn each_fault_is_a_refusal_and_the_log_holds_nothing_of_the_object() {
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["hook_reviews::goes_wrong_in_every_way", "--exact", "--ignored", "--nocapture"]);
    let log = stderr(&succeed(&mut child));
    assert_says(
        &log,
        &["panicked", "hook_reviews.rs:", "timed out", "unreadable", "validate-2.databaseclusters"],
    );
    assert!(!log.contains(SECRET), "{log}");
}
