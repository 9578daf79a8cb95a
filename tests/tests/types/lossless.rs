//! Reading and writing.

use kube::{CustomResourceExt, Resource};
use serde_json::{Value, json};

use crate::workload::AnyResource;
use crate::workload::apps_example_com::v1::{Workload, WorkloadSpec, workload::spec::Tier};
use crate::workload::runtime::Nullable;

fn object(spec: Value) -> Value {
    json!({ "apiVersion": "apps.example.com/v1", "kind": "Workload", "metadata": { "name": "a" }, "spec": spec })
}

fn read(object: &Value) -> Result<Workload, String> {
    serde_json::from_str(&object.to_string()).map_err(|error| error.to_string())
}

#[test]
fn what_the_server_can_hold_is_written_back_as_it_came() {
    let mut null_status = object(json!({ "tier": "Web" }));
    null_status["status"] = Value::Null;
    null_status["newer"] = json!([{ "a": null }]);
    for object in [
        null_status,
        object(json!({ "tier": "Newer", "newer": { "a": [1, 2.0, u64::MAX] }, "owner": null })),
        object(json!({ "tier": "Web", "weight": 9_007_199_254_740_993_i64, "revision": i64::MIN })),
        object(json!({ "tier": "Web", "weight": 4.0, "revision": 1_000_000_000_000.5 })),
        object(
            json!({ "tier": "Web", "template": { "metadata": { "creationTimestamp": "2024-01-02t03:04:05.60+01:00" } } }),
        ),
    ] {
        assert_eq!(json!(read(&object).unwrap()), object);
        assert_eq!(json!(serde_json::from_value::<AnyResource>(object.clone()).unwrap()), object);
    }
}

#[test]
fn an_embedded_resource_keeps_all_the_metadata_that_the_server_stores() {
    let time = "2019-12-31T23:00:00Z";
    let metadata = json!({
        "annotations": { "a": "" },
        "creationTimestamp": time,
        "deletionGracePeriodSeconds": 0,
        "deletionTimestamp": time,
        "finalizers": ["a.io/b"],
        "generateName": "a-",
        "generation": i64::MAX,
        "labels": { "a": "" },
        "managedFields": [{ "fieldsType": "FieldsV1", "fieldsV1": { "f:a": {} }, "time": time }],
        "name": "a",
        "namespace": "b",
        "ownerReferences": [{ "apiVersion": "v1", "kind": "A", "name": "b", "uid": "" }],
        "resourceVersion": "1",
        "selfLink": "/a",
        "uid": "c",
    });
    for metadata in [metadata, json!({})] {
        let child = json!({ "apiVersion": "v1", "kind": "A", "metadata": metadata, "data": [1] });
        let object = object(json!({ "tier": "Web", "child": child }));
        assert_eq!(json!(read(&object).unwrap()), object);
    }
}

#[test]
fn a_typed_value_wins_over_an_unknown_field_of_its_name() {
    let mut workload =
        read(&object(json!({ "tier": "Web", "revision": 1_000_000_000_000.5 }))).unwrap();
    workload.spec.revision = Some(2);
    workload.spec.unknown_fields.insert("tier".into(), "Other".into());
    assert_eq!(serde_json::to_string(&workload.spec).unwrap(), r#"{"revision":2,"tier":"Web"}"#);
}

#[test]
fn clearing_a_field_also_clears_the_fraction_kept_for_it() {
    let mut workload =
        read(&object(json!({ "tier": "Web", "revision": 1_000_000_000_000.5 }))).unwrap();
    workload.spec.revision = None;
    assert_eq!(json!(workload.spec), json!({ "tier": "Web" }));
}

#[test]
fn fractions_in_lists_and_maps_of_integers_last_until_the_field_changes() {
    let shards = json!({ "a/b": [1, 3.0000000000000004], "c": [1_000_000_000_000.5] });
    let stored = object(json!({ "tier": "Web", "shards": shards }));
    let mut workload = read(&stored).unwrap();
    assert_eq!(json!(workload), stored);
    workload.spec.shards.as_mut().unwrap().remove("c");
    assert_eq!(json!(workload.spec)["shards"], json!({ "a/b": shards["a/b"] }));
    workload.spec.shards.as_mut().unwrap().get_mut("a/b").unwrap()[0] = 2;
    assert_eq!(json!(workload.spec)["shards"], json!({ "a/b": [2, 3] }));
}

#[test]
fn errors_name_the_path() {
    let containers =
        |items| object(json!({ "tier": "Web", "template": { "spec": { "containers": items } } }));
    let mut other_version = object(json!({ "tier": "Web" }));
    other_version["apiVersion"] = "apps.example.com/v2".into();
    for (object, message) in [
        (object(json!({})), "spec.tier: missing required field"),
        (
            containers(json!([{ "name": "a" }, {}])),
            "spec.template.spec.containers[1].name: missing required field",
        ),
        (containers(json!({})), "spec.template.spec.containers: expected a list, found an object"),
        (
            object(json!({ "tier": "Web", "revision": 1.5 })),
            "spec.revision: expected an integer, found a number that is no 64-bit integer",
        ),
        (
            other_version,
            r#"apiVersion: expected "apps.example.com/v1", found "apps.example.com/v2""#,
        ),
    ] {
        let error = read(&object).unwrap_err();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn a_number_that_json_lacks_is_not_written_as_null() {
    let spec = WorkloadSpec { weight: Some(f64::NAN.into()), ..WorkloadSpec::new(Tier::Web) };
    assert!(serde_json::to_string(&spec).is_err());
}

#[test]
fn objects_are_easy_to_write_by_hand() {
    let spec =
        WorkloadSpec { owner: Nullable::Null, ..WorkloadSpec::new("batch-job".parse().unwrap()) };
    assert_eq!((&spec.tier, spec.tier.to_string()), (&Tier::BatchJob, "batch-job".to_owned()));
    assert_eq!(
        json!(Workload::new("a", spec)),
        object(json!({ "tier": "batch-job", "owner": null }))
    );
    assert_eq!(
        Workload::url_path(&(), Some("ns")),
        "/apis/apps.example.com/v1/namespaces/ns/workloads"
    );
    assert_eq!(
        (Workload::crd_name(), Workload::shortnames()),
        ("workloads.apps.example.com", &["wl"][..])
    );
    assert_eq!(Workload::crd().spec.names.short_names.unwrap(), ["wl"]);
}
