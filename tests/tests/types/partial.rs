//! Cursors, without a server.

use kube::ResourceExt;
use kube::api::ObjectMeta;
use serde_json::json;

use crate::live::live_example_com::v1::Station;
use crate::live::live_example_com::v1::station::spec::{Backup, ports::Protocol};
use crate::live::prelude::*;

#[test]
fn what_is_set_can_be_read_and_unsetting_it_leaves_no_trace() {
    let mut station = Station::partial("a");
    let mut spec = station.spec();
    spec.backup().set(Backup::new().with_hour(3));
    spec.backup().target().tls().set(true);
    spec.tags().insert("x");
    spec.tags().insert("x");
    spec.ports().item(53, Protocol::Udp).name().set("dns");
    assert!(!spec.zones().entry("eu").weight().is_set());
    assert_eq!((spec.backup().hour().get(), spec.tags().contains("x")), (Some(3), true));
    assert_eq!(spec.ports().keys(), [(53, Protocol::Udp)]);
    let ports = json!([{"port": 53, "protocol": "UDP", "name": "dns"}]);
    let backup = json!({"hour": 3, "target": {"tls": true}});
    assert_eq!(spec.as_json(), Some(&json!({"backup": backup, "tags": ["x"], "ports": ports})));

    spec.backup().hour().unset();
    spec.backup().target().tls().unset();
    spec.tags().remove("x");
    spec.ports().item(53, Protocol::Udp).unset();
    assert_eq!(station, Station::partial("a"));
}

#[test]
fn an_item_is_found_by_a_key_that_it_leaves_to_the_default() {
    let whole = json!({"metadata": {"name": "a", "resourceVersion": "3"}, "spec": {"ports": [{"port": 80}]}});
    let mut station = Partial::from(serde_json::from_value::<Station>(whole).unwrap());
    station.spec().ports().item(80, Protocol::Tcp).name().set("web");
    assert_eq!(station.as_json()["spec"], json!({"ports": [{"port": 80, "name": "web"}]}));
    assert_eq!(station.as_json()["metadata"], json!({"name": "a"}));
}

#[test]
fn a_value_that_json_lacks_is_an_error_and_not_a_null() {
    let mut station = Station::partial("a");
    station.spec().ratio().set(f64::NAN);
    assert!(station.validate().is_err() && serde_json::to_string(&station).is_err());
}

#[test]
fn the_name_outlasts_a_change_to_the_whole_metadata() {
    let mut station = Station::partial("a");
    station
        .metadata()
        .set(ObjectMeta { finalizers: Some(vec!["a/b".into()]), ..Default::default() });
    assert_eq!(station.as_json()["metadata"], json!({"name": "a", "finalizers": ["a/b"]}));
    station.metadata().resource_version().set("3");
    station.metadata().uid().set("u");
    station.validate().unwrap();
    station.metadata().unset();
    assert_eq!(station, Station::partial("a"));
}

#[test]
fn nothing_is_extracted_where_the_owners_are_not_known() {
    // A time that jiff cannot hold leaves the rest of the entry known.
    let (time, fields) = ("9999-12-31T23:59:59Z", json!({"f:spec": {"f:size": {}}}));
    let entry = json!({"manager": "me", "operation": "Apply", "time": time, "fieldsV1": fields});
    let metadata = json!({"name": "a", "resourceVersion": "3", "managedFields": [entry]});
    let mut station: Station =
        serde_json::from_value(json!({"metadata": metadata, "spec": {"size": 1}})).unwrap();
    assert_eq!(station.extract("me").unwrap().spec().size().get(), Some(1));
    station.managed_fields_mut().clear();
    assert!(station.extract("me").unwrap_err().to_string().contains("managedFields"));
}
