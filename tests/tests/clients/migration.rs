//! A migration's requests, against a server that fails in ways that a real one cannot be made to.

use std::io::{BufRead, BufReader, Write};
use std::{sync::Mutex, time::Duration};

use crdsmith_runtime::migrate::{Error, Event, Migration, Obstacle};
use serde_json::{Value, json};

use crate::crds::infra_example_com::v1alpha1::DatabaseCluster;
use crate::loopback::{Log, Seen, connect, serve};

/// One that is stored in `v1alpha1` alone, and whose objects have entries of a version that is gone.
fn crd() -> Value {
    json!({
        "metadata": {"managedFields": [{"time": "2020-01-01T00:00:00Z"}]},
        "spec": {
            "group": "infra.example.com",
            "names": {"kind": "DatabaseCluster", "plural": "databaseclusters"},
            "versions": [{"name": "v1alpha1", "served": true, "storage": true}],
        },
        "status": {"storedVersions": ["v1alpha1"]},
    })
}

fn object(name: &str) -> Value {
    let entry = json!({"manager": "me", "apiVersion": "infra.example.com/v0", "fieldsV1": {"f:spec": {"f:region": {}}}});
    let metadata = json!({"name": name, "resourceVersion": "1", "managedFields": [entry]});
    json!({"apiVersion": "infra.example.com/v1alpha1", "metadata": metadata, "spec": {"region": "north"}})
}

fn migrated(name: &str) -> Value {
    object(name).to_string().replace("/v0", "/v1alpha1").parse().unwrap()
}

/// The objects `a` and `b` are on two pages, and the token between them has expired.
fn migration(patch: impl Fn(&Seen) -> (u16, Value) + Send + 'static) -> (Migration<'static>, Log) {
    let (api, log) = serve::<DatabaseCluster>(move |seen| {
        let page = |name, token| json!({"items": [object(name)], "metadata": {"continue": token}});
        let (code, body) = match seen.line.as_str() {
            line if line.starts_with("PATCH") => patch(seen),
            line if line.contains("customresourcedefinitions") => (200, crd()),
            line if line.ends_with("/a") => (200, json!({"metadata": {"resourceVersion": "2"}})),
            line if line.ends_with("continue=") => (200, page("a", "old")),
            line if line.ends_with("continue=old") => {
                (410, json!({"metadata": {"continue": "new"}}))
            }
            _ => (200, page("b", "")),
        };
        (code, body.to_string())
    });
    (Migration::of::<DatabaseCluster>(api.into_client()), log)
}

fn writes(log: &Log) -> Vec<Seen> {
    let is_write = |seen: &Seen| seen.line.starts_with("PATCH") && !seen.line.contains("dryRun");
    log.take().into_iter().filter(is_write).collect()
}

#[tokio::test]
async fn a_list_goes_on_past_an_expired_token_and_a_request_is_retried_ten_times() {
    let (migration, log) = migration(|seen| match seen.line.contains("/b?") {
        true => (500, json!({"message": "busy"})),
        false => (200, migrated("a")),
    });
    let report = migration.run().await.unwrap();
    assert_eq!(report.written(), 1);
    assert_eq!(report.refused()[0].obstacle, Obstacle::Server("busy".into()));
    assert_eq!(log.take().iter().filter(|seen| seen.line.contains("/b?")).count(), 11);
}

#[tokio::test]
async fn entries_that_the_server_erases_are_written_again() {
    let has_erased = Mutex::new(false);
    let (migration, log) = migration(move |seen| {
        let erases = !seen.line.contains("dryRun")
            && !std::mem::replace(&mut *has_erased.lock().unwrap(), true);
        (200, if erases { json!({"metadata": {"resourceVersion": "2"}}) } else { migrated("a") })
    });
    assert_eq!(migration.run().await.unwrap().refused(), []);
    let bodies =
        Vec::from_iter(writes(&log).iter().map(|seen| seen.body.parse::<Value>().unwrap()));
    let again = bodies.iter().find(|body| body["metadata"]["resourceVersion"] == "2").unwrap();
    assert_eq!(again["metadata"]["managedFields"][0]["apiVersion"], "infra.example.com/v1alpha1");
    assert_eq!(bodies.len(), 3);
}

#[tokio::test]
async fn a_missing_right_stops_the_run() {
    let denial = json!({"message": "User \"eve\" cannot patch resource \"databaseclusters\""});
    let (migration, log) = migration(move |_| (403, denial.clone()));
    assert!(matches!(migration.run().await, Err(Error::Request(_))));
    assert!(log.take().iter().all(|seen| !seen.line.contains("/b?")));
}

#[tokio::test]
async fn entries_that_cannot_be_written_again_stop_the_run_and_are_in_the_error() {
    let (migration, log) = migration(|seen| match seen.line.contains("dryRun") {
        true => (200, migrated("a")),
        false => (200, json!({"metadata": {"resourceVersion": "2"}})),
    });
    let Err(Error::OwnersLost { object, entries }) = migration.run().await else { panic!() };
    assert_eq!((object.as_str(), &entries), ("a", &migrated("a")["metadata"]["managedFields"]));
    assert!(log.take().iter().all(|seen| !seen.line.contains("/b?")));
}

/// The CRD changed at the start of 2020 by the clock of a server that is years behind ours.
#[tokio::test]
async fn the_wait_for_other_servers_is_by_the_servers_clock() {
    let dated = |seconds| format!("date: Wed, 01 Jan 2020 00:00:0{seconds} GMT\r\n");
    for (header, expected) in [(dated(2), Some(4)), (dated(9), None), (String::new(), Some(6))] {
        let api = connect::<DatabaseCluster>(move |mut stream| {
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            let is_crd = head[0].contains("customresourcedefinitions");
            let body = if is_crd { crd() } else { json!({"items": []}) }.to_string();
            let headers = format!("{header}connection: close\r\ncontent-length: {}", body.len());
            write!(stream, "HTTP/1.1 200 OK\r\n{headers}\r\n\r\n{body}").unwrap();
        });
        let (tell, mut told) = tokio::sync::mpsc::unbounded_channel();
        let migration =
            Migration::of::<DatabaseCluster>(api.into_client()).on_event(move |event| {
                if let Event::Waiting(time) = event {
                    tell.send(time).unwrap();
                }
            });
        let waited = tokio::select! {
            Some(time) = told.recv() => Some(time),
            plan = migration.drop_version("v0").plan() => plan.map(|_| None).unwrap(),
        };
        assert_eq!(waited, expected.map(Duration::from_secs));
    }
}
