//! Writes that the server refuses, or takes with harm. None may count as done.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crdsmith_tests::command::assert_says;
use crdsmith_tests::server::Server;
use k8s_openapi::ByteString;
use serde_json::{Value, json};

use super::plain::{sized, unserved, version};
use super::support::{GROUP, Project, owned, shared_server};
use crate::defaulter;

#[tokio::test]
async fn an_object_whose_namespace_is_gone_is_refused_until_it_can_be_written() {
    let Some(server) = shared_server() else { return };
    let project = Project::plain(server, "Raft", sized("v1")).await;
    server.create_namespace("sunk").await;
    project.apply("v1", "kept", "author", json!({"size": 1})).await.unwrap();
    let contents = json!({"metadata": {"namespace": "sunk"}, "spec": {"size": 2}});
    server.apply(&[json!(project.object("v1", "stranded", contents))], &["--server-side"]).unwrap();
    project.kubectl("delete namespace sunk --wait=false");
    let finalized = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "sunk"}});
    let file = project.folder.write("namespace.json", finalized.to_string());
    project
        .kubectl(&format!("replace --raw /api/v1/namespaces/sunk/finalize -f {}", file.display()));

    for (old, flags) in [(sized("v1"), ""), (unserved(sized("v1")), "--drop v1")] {
        project.install(&[sized("v2"), old]);
        let said = project.migrate(flags, 1);
        assert_says(&said, &["cannot migrate sunk/stranded", "namespaces \"sunk\" not found"]);
        assert!(!said.contains("Remove v1"), "{said}");
        assert_eq!(project.stored_versions(), json!(["v1", "v2"]));
    }

    server.create_namespace("sunk").await;
    assert_says(&project.migrate("--drop v1", 0), &["Remove v1"]);
    assert!(project.stored().await.iter().all(|it| it["apiVersion"] == format!("{GROUP}/v2")));
}

/// Each object is named for the code with which a webhook denies an update of it in `denied`.
async fn denials_are_refusals(kind: &'static str, denied: &str) {
    const CODES: [u16; 5] = [401, 403, 404, 409, 503];
    let Some(server) = shared_server() else { return };
    let project = Project::plain(server, kind, sized("v1")).await;
    for code in CODES {
        project.apply("v1", &code.to_string(), "author", json!({"size": 1})).await.unwrap();
    }
    project.install(&[sized("v2"), sized("v1")]);
    // An operator's webhook often passes on the error of a lookup of its own.
    let deny = |request: &Value| {
        let code: u16 = request["name"].as_str()?.parse().ok()?;
        let status = json!({"code": code, "message": "User \"operator\" cannot get the lid"});
        Some(json!({"allowed": false, "status": status}))
    };
    project.admit("Validating", denied, "404", deny).await;
    let before = project.stored().await;
    for flags in ["", "--drop v1"] {
        assert_says(&project.migrate(flags, 1), &["refused 5 objects", "cannot get the lid"]);
        assert_eq!(project.stored_versions(), json!(["v1", "v2"]));
        assert_eq!(project.stored().await, before);
    }
}

#[tokio::test]
async fn a_denied_write_is_refused_whatever_its_code() {
    denials_are_refusals("Jar", "v2").await;
}

#[tokio::test]
async fn an_object_is_not_written_if_the_check_for_losses_is_denied() {
    denials_are_refusals("Jug", "v1").await;
}

#[tokio::test]
async fn entries_that_a_mutating_webhook_puts_back_do_not_count_as_moved() {
    let Some(server) = shared_server() else { return };
    let project = Project::plain(server, "Urn", sized("v1")).await;
    project.apply("v1", "one", "author", json!({"size": 1})).await.unwrap();
    project.install(&[sized("v2"), unserved(sized("v1"))]);
    let undo = |request: &Value| {
        let entries = &request["oldObject"]["metadata"]["managedFields"];
        let patch = json!([{"op": "add", "path": "/metadata/managedFields", "value": entries}]);
        let patch = ByteString(patch.to_string().into());
        Some(json!({"allowed": true, "patchType": "JSONPatch", "patch": patch}))
    };
    project.admit("Mutating", "v2", "one", undo).await;
    assert_says(&project.migrate("--drop v1", 1), &["undoes the change to its `managedFields`"]);
}

#[tokio::test]
async fn an_object_at_etcds_limit_is_left_as_it_was() {
    let Some(server) = shared_server() else { return };
    let with_text = |name| version(name, json!({"text": {"type": "string"}}));
    let project = Project::plain(server, "Log", with_text("v1")).await;
    // The server writes `<` in six bytes.
    let spec = |length| json!({"text": "<".repeat(100_000) + &"x".repeat(length)});
    let (mut fits, mut too_large) = (971_000, 973_000);
    while too_large - fits > 1 {
        let length = (fits + too_large) / 2;
        let is_stored = project.apply("v1", "big", "author", spec(length)).await.is_ok();
        *if is_stored { &mut fits } else { &mut too_large } = length;
    }
    project.apply("v1", "big", "author", spec(fits - 4)).await.unwrap();
    project.apply("v1", "large", "author", spec(fits - 8000)).await.unwrap();
    let before = project.stored().await.remove(0);

    project.install(&[with_text("v2alpha1"), with_text("v1")]);
    for (flags, reason) in
        [("--drop v1", "etcd's limit"), ("--drop v1", "etcd's limit"), ("", "too large")]
    {
        assert_says(&project.migrate(flags, 1), &["cannot migrate default/big:", reason]);
        let stored = project.stored().await;
        assert!(stored[0] == before, "{}", stored[0]["metadata"]);
        assert_eq!(
            stored[1]["metadata"]["managedFields"][0]["apiVersion"],
            format!("{GROUP}/v2alpha1")
        );
    }
}

#[tokio::test]
async fn the_run_stops_when_a_webhook_dies_and_goes_on_when_it_is_back() {
    const OBJECTS: usize = 40;
    // A kind that cannot be listed would keep other tests from dropping a version.
    let Some(server) = Server::start() else { return };
    let project = Project::plain(&server, "Lamp", sized("v1")).await;
    for index in 0..OBJECTS {
        project.apply("v1", &format!("lamp-{index}"), "author", json!({"size": 1})).await.unwrap();
    }
    // The conversion webhook answers while fewer than this many objects have been written.
    let (limit, written) = (Arc::new(AtomicUsize::new(20)), Arc::new(AtomicUsize::new(0)));
    let counts = (Arc::clone(&limit), Arc::clone(&written));
    let client_config = defaulter::serve(move |request| {
        let mut objects = request["objects"].as_array()?.clone();
        objects.iter_mut().for_each(|it| it["apiVersion"] = request["desiredAPIVersion"].clone());
        (counts.1.load(Relaxed) < counts.0.load(Relaxed))
            .then(|| json!({"result": {"status": "Success"}, "convertedObjects": objects}))
    });
    let webhook = json!({"conversionReviewVersions": ["v1"], "clientConfig": client_config});
    let patch = json!({"spec": {"conversion": {"strategy": "Webhook", "webhook": webhook}}});
    project.kubectl(&format!("patch crd {} --type=merge -p {patch}", project.name));
    project.install(&[sized("v2"), sized("v1")]);
    let count = move |request: &Value| {
        written.fetch_add(usize::from(request["dryRun"] != true), Relaxed);
        Some(json!({"allowed": true}))
    };
    project.admit("Validating", "v2", "lamp-0", count).await;

    let stops = |flags, words: &str| {
        let said = project.migrate(flags, 2);
        assert_says(&said, &["a webhook fails", words]);
        assert!(!said.contains("refuse"), "{said}");
        assert_eq!(project.stored_versions(), json!(["v1", "v2"]));
    };
    stops("", "conversion webhook for heat.example.com/");
    let stored = project.stored().await;
    let moved = stored.iter().filter(|it| it["apiVersion"] == format!("{GROUP}/v2")).count();
    assert!((1..OBJECTS).contains(&moved), "{moved}");

    limit.store(usize::MAX, Relaxed);
    project.admit("Validating", "v2", "lamp-0", |_| None).await;
    stops("--drop v1", "failed calling webhook \"check.lamps");

    project.admit("Validating", "v2", "lamp-0", |_| Some(json!({"allowed": true}))).await;
    let said = project.migrate("--drop v1", 0);
    // The server's `Date` has been read, or else this run would have waited as the first did.
    assert!(!said.contains("Waiting"), "{said}");
    for object in project.stored().await {
        assert_eq!(owned(&object, "author"), json!({"f:spec": {"f:size": {}}}));
    }
}
