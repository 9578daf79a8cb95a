//! Takes the name of an operation, and how many items an object's lists have. Prints the seconds
//! needed to read that object, the seconds to do the operation on it, and the bytes of its JSON.

mod timing;

use database_cluster::infra_example_com::{v1, v1beta1};
use generated::apps_example_com::v1::Workload;
use generated::prelude::*;
use k8s_openapi::api::core::v1::PodTemplateSpec;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use std::hint::black_box;
use std::time::Instant;

/// How many objects one pass works on, so that it is long enough for the clock.
const BATCH: u32 = 100;

/// A `v1beta1` DatabaseCluster as the server has it after one apply.
fn database(items: usize) -> Value {
    let names = Vec::from_iter((0..items).map(|index| format!("user-{index}")));
    let users = Vec::from_iter(names.iter().map(|name| json!({"name": name, "role": "reader"})));
    let owned_users = Map::from_iter(names.iter().map(|name| {
        (format!("k:{}", json!({"name": name})), json!({".": {}, "f:name": {}, "f:role": {}}))
    }));
    let owned = json!({"f:engine": {}, "f:region": {}, "f:replicas": {}, "f:users": owned_users});
    json!({
        "apiVersion": "infra.example.com/v1beta1",
        "kind": "DatabaseCluster",
        "metadata": {
            "name": "orders",
            "namespace": "shop",
            "resourceVersion": "7",
            "uid": "0b4c2a1e-6f0d-4c58-9a53-3d1f8e7b2c90",
            "managedFields": [{
                "apiVersion": "infra.example.com/v1beta1",
                "fieldsType": "FieldsV1",
                "fieldsV1": {"f:spec": owned},
                "manager": "me",
                "operation": "Apply",
                "time": "2031-03-04T05:06:07Z",
            }],
        },
        "spec": {"engine": "postgres", "region": "eu-west", "replicas": 3, "users": users},
        "status": {"endpoint": "orders.shop:5432", "phase": "Ready", "replicas": 3},
    })
}

/// The same as a person writes it, which is when defaults are missing.
fn manifest(items: usize) -> Value {
    let mut object = database(items);
    object["metadata"] = json!({"name": "orders", "namespace": "shop"});
    object.as_object_mut().expect("an object").remove("status");
    object
}

fn workload(items: usize) -> Value {
    let containers = Vec::from_iter((0..items).map(|index| {
        json!({"name": format!("worker-{index}"), "image": "example.com/shop/worker:1.4.2"})
    }));
    json!({
        "apiVersion": "apps.example.com/v1",
        "kind": "Workload",
        "metadata": {"name": "orders", "namespace": "shop"},
        "spec": {"tier": "Web", "template": {"spec": {"containers": containers, "priority": 1}}},
    })
}

/// Times reading an object and `operate` in the same way: neither includes dropping the result.
fn time<K: DeserializeOwned, R>(object: Value, operate: impl Fn(K) -> R) -> [f64; 3] {
    let text = object.to_string();
    let mut best = [f64::MAX; 2];
    timing::fastest(&mut || {
        let start = Instant::now();
        let read = |_| serde_json::from_str(black_box(&text)).expect("the object fits");
        let objects: Vec<K> = black_box((0..BATCH).map(read).collect());
        let reading = start.elapsed();
        let _results: Vec<R> = black_box(objects.into_iter().map(&operate).collect());
        for (best, time) in best.iter_mut().zip([reading, start.elapsed() - reading]) {
            *best = best.min(time.as_secs_f64() / f64::from(BATCH));
        }
    });
    [best[0], best[1], text.len() as f64]
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let items = arguments[2].parse().expect("a count");
    let figures = match arguments[1].as_str() {
        "apply_defaults" => time(manifest(items), |mut object: v1beta1::DatabaseCluster| {
            object.apply_defaults();
            assert!(object.spec.as_ref().is_some_and(|spec| spec.storage.is_some()));
            object
        }),
        "TryFrom" => time(database(items), |object: v1beta1::DatabaseCluster| {
            v1::DatabaseCluster::try_from(object).expect("the rules cover it")
        }),
        "extract" => time(database(items), |object: v1beta1::DatabaseCluster| {
            (object.extract("me").expect("it has its managers"), object)
        }),
        _ => time(workload(items), |object: Workload| {
            let converted = object.spec.template.as_ref().map(|it| it.to_k8s::<PodTemplateSpec>());
            (converted.expect("it has a template").expect("that is standard"), object)
        }),
    };
    println!("{}", json!(figures));
}
