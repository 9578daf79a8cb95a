//! Stored objects that do not fit, and manifests that only look as if they did not.

use std::fs;

use crdsmith_tests::fixture;
use crdsmith_tests::scratch::Scratch;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::live::AnyResource;
use crate::live::live_example_com::v1::{Depot, depot::spec::Cell};

fn stored(kind: &str, spec: Value, status: Value) -> Value {
    let metadata = json!({"name": "old", "resourceVersion": "1"});
    json!({"apiVersion": "live.example.com/v1", "kind": kind, "metadata": metadata, "spec": spec, "status": status})
}

fn depot(spec: Value) -> Depot {
    let status = json!({"url": "u", "ready": true, "peers": []});
    serde_json::from_value(stored("Depot", spec, status)).unwrap()
}

fn paths(depot: &Depot) -> Vec<String> {
    depot.misfits().iter().map(|misfit| misfit.path().to_owned()).collect()
}

fn healthy() -> [Value; 2] {
    let depot = json!({
        "host": "h", "user": "u", "login": {"secret": "s", "port": 1}, "retry": {"count": 1},
        "matrix": [{"a": [1, null], "b": []}, {}],
        "cells": [{"id": 1, "value": null}, {"id": 2, "value": "v"}],
        "child": {"apiVersion": "v1", "kind": "A", "metadata": {"labels": {"a": "b"}}},
    });
    let station = json!({
        "mode": "Fast", "ratio": 0.5, "note": null, "since": "2024-01-01T00:00:00Z", "memory": "1Gi",
        "args": ["a", "b"], "limits": {"a": 1, "b": 2}, "zones": {"a": {"up": true}}, "extra": {"a": 1},
        "backup": {"target": {"url": "u"}}, "ports": [{"port": 1, "hosts": ["a"]}, {"port": 2}],
    });
    [
        stored("Depot", depot, json!({"url": "u", "ready": true, "peers": ["a"]})),
        stored("Station", station, json!({"totals": {"a": 1}})),
    ]
}

fn any_json(rng: &mut Rng, depth: u8) -> Value {
    const KEYS: [&str; 6] = ["a", "id", "port", "secret", "value", "weight"];
    match rng.u8(..if depth == 0 { 1 } else { 3 }) {
        0 => {
            let scalars =
                json!([null, true, 0, -7, u64::MAX, 1.0, 0.5, 3.0000000000000004, 1e300, "", "a"]);
            rng.choice(scalars.as_array().unwrap()).unwrap().clone()
        }
        1 => (0..rng.u8(..4)).map(|_| any_json(rng, depth - 1)).collect(),
        _ => (0..rng.u8(..4))
            .map(|_| (rng.choice(KEYS).unwrap(), any_json(rng, depth - 1)))
            .collect(),
    }
}

/// Replaces a random value at or below this one, or removes one below it.
fn damage(value: &mut Value, rng: &mut Rng) {
    let goes_on = rng.u8(..5) > 0;
    match value {
        Value::Array(items) if goes_on && !items.is_empty() => {
            let index = rng.usize(..items.len());
            damage(&mut items[index], rng);
        }
        Value::Object(fields) if goes_on && !fields.is_empty() => {
            let key = fields.keys().nth(rng.usize(..fields.len())).unwrap().clone();
            match rng.u8(..8) {
                0 => drop(fields.remove(&key)),
                _ => damage(&mut fields[&key], rng),
            }
        }
        _ => *value = any_json(rng, 3),
    }
}

#[test]
fn any_json_at_any_place_of_a_stored_object_comes_back() {
    let mut misfits = 0;
    for seed in 0..crdsmith_tests::cases(10_000) {
        let rng = &mut Rng::with_seed(seed);
        let mut object = rng.choice(healthy()).unwrap();
        for _ in 0..rng.u8(1..4) {
            damage(&mut object[if rng.u8(..4) == 0 { "status" } else { "spec" }], rng);
        }
        let typed: AnyResource = serde_json::from_str(&object.to_string()).unwrap();
        assert_eq!(json!(typed.clone()), object, "seed {seed}");
        for misfit in typed.misfits() {
            let pointer = format!("/{}", misfit.path().replace(['.', '['], "/").replace(']', ""));
            assert_eq!(
                object.pointer(&pointer).is_none(),
                misfit.is_missing(),
                "seed {seed}: {misfit}"
            );
            misfits += 1;
        }
    }
    assert!(misfits > 10_000, "{misfits}");
    for object in healthy() {
        assert_eq!(serde_json::from_value::<AnyResource>(object).unwrap().misfits(), []);
    }
}

#[test]
fn a_misfit_lasts_until_its_own_field_changes_and_no_placeholder_is_written() {
    let mut depot = depot(json!({"host": 7, "replicas": "two", "cells": [5, {"id": 1}]}));
    let all = [
        "spec.cells[0]",
        "spec.cells[1].value",
        "spec.host",
        "spec.login",
        "spec.replicas",
        "spec.user",
    ];
    assert_eq!(paths(&depot), all);
    assert_eq!((&*depot.spec.host, depot.spec.replicas), ("", None));
    assert!(depot.spec.unknown_fields.is_empty());
    let errors = depot.validate().unwrap_err();
    assert!(all.iter().all(|path| errors.at(path).is_some()), "{errors}");

    depot.spec.user = "u".into();
    depot.spec.login.realm = Some("r".into());
    depot.spec.cells.as_mut().unwrap().push(Cell::new(2, None));
    depot.spec.unknown_fields.discard_misfit("replicas");
    let cells = json!([{"id": 1}, {"id": 2, "value": null}]);
    assert_eq!(
        json!(depot.spec),
        json!({"host": 7, "user": "u", "login": {"realm": "r"}, "cells": cells})
    );
    assert_eq!(
        paths(&depot),
        ["spec.cells[0].value", "spec.host", "spec.login.port", "spec.login.secret"]
    );
}

#[test]
fn an_entry_of_a_map_outlasts_changes_to_the_others() {
    let object = stored("Station", json!({"limits": {"cpu": 0.5, "disk": 9}}), json!({}));
    let mut station: crate::live::live_example_com::v1::Station =
        serde_json::from_value(object).unwrap();
    let mut edited = |edit: fn(&mut std::collections::BTreeMap<String, i64>)| {
        edit(station.spec.as_mut().unwrap().limits.as_mut().unwrap());
        json!(station.spec)["limits"].take()
    };
    assert_eq!(edited(|it| _ = it.insert("disk".into(), 8)), json!({"cpu": 0.5, "disk": 8}));
    assert_eq!(edited(|it| _ = it.insert("cpu".into(), 1)), json!({"cpu": 1, "disk": 8}));
    assert_eq!(edited(|it| it.clear()), json!({}));
}

#[test]
fn metadata_that_k8s_openapi_cannot_hold_comes_back() {
    let [mut object, _] = healthy();
    let entry = json!({"time": "9999-12-31T23:59:59Z", "fieldsV1": {"f:spec": {}}});
    object["metadata"]["managedFields"] = json!([entry]);
    object["metadata"]["newer"] = json!(1);
    let depot: Depot = serde_json::from_value(object.clone()).unwrap();
    assert_eq!(
        (json!(depot), paths(&depot)),
        (object, vec!["metadata.managedFields[0].time".to_owned()])
    );
}

#[test]
fn reading_logs_the_name_and_the_paths_but_no_value() {
    let scratch = Scratch::default();
    let log = fs::File::create(scratch.path("log")).unwrap();
    // Otherwise another test, which has no subscriber, may reach the warning first and turn it off.
    tracing_subscriber::fmt().with_writer(std::io::sink).init();
    let subscriber = tracing_subscriber::fmt().with_writer(log).finish();
    tracing::subscriber::with_default(subscriber, || {
        depot(healthy()[0]["spec"].clone());
        depot(json!({"replicas": "hunter2"})).apply_defaults();
    });
    let log = scratch.read("log");
    assert_eq!(log.lines().count(), 1, "{log}");
    assert!(log.contains("WARN") && log.contains("old") && log.contains("spec.replicas"), "{log}");
    assert!(!log.contains("hunter2"), "{log}");
}

#[test]
fn a_manifest_reads_if_the_server_accepts_it() {
    for fault in ["null-map-value", "go-zero-status", "required-in-newer-version"] {
        let cases = fs::read_to_string(fixture(&format!("faults/{fault}/cases.jsonl"))).unwrap();
        let cases = cases.lines().map(|line| line.parse::<Value>().unwrap());
        let accepted =
            Vec::from_iter(cases.filter(|case| case["accepted"] == true && case["old"].is_null()));
        assert!(!accepted.is_empty(), "{fault}");
        for case in accepted {
            let typed: AnyResource = serde_json::from_value(case["object"].clone()).unwrap();
            typed.validate().unwrap();
        }
    }
    let [mut manifest, _] = healthy();
    manifest["metadata"] = json!({"name": "new"});
    manifest["spec"]["cells"][1] = Value::Null;
    let error = serde_json::from_value::<Depot>(manifest).unwrap_err();
    assert_eq!(error.to_string(), "spec.cells[1]: expected an object, found null");
}
