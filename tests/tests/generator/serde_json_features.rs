//! Any dependency of a program can change how serde_json presents numbers and orders keys.

use crdsmith_tests::fixture;
use crdsmith_tests::scratch::{Scratch, cargo, succeed};

const PROGRAM: &str = r##"
use features::{live_example_com::v1::Station, prelude::*};
use k8s_openapi::api::core::v1::ResourceRequirements;
use serde_json::{Value, json};

fn main() {
    let object = |spec: &str, more: &str| format!(r#"{{"metadata":{{"name":"a"{more}}},"spec":{spec}}}"#);
    let read = |spec, more| serde_json::from_str::<Station>(&object(spec, more));
    let spec = r#"{"ratio":0.25,"size":4.0,"extra":{"b":1.5,"a":[2e3]},"limits":{"a":18446744073709551616}}"#;
    let stored = read(spec, r#","resourceVersion":"1""#).unwrap();
    let typed = stored.spec.as_ref().unwrap();
    assert_eq!((typed.ratio, typed.size), (Some(0.25.into()), Some(4)));
    assert_eq!(json!(typed), spec.parse::<Value>().unwrap());
    assert_eq!(serde_json::from_value::<Station>(json!(stored)).unwrap(), stored);
    assert_eq!(stored.misfits()[0].path(), "spec.limits.a");
    assert!(stored.validate().unwrap_err().at("spec.limits.a").is_some());

    for spec in [r#"{"backup":0.5}"#, r#"{"limits":0.5}"#, r#"{"extra":0.5}"#] {
        assert!(read(spec, "").unwrap_err().to_string().contains("expected an object"), "{spec}");
    }
    let twice = read(r#"{"ports":[{"port":1,"protocol":"UDP"},{"protocol":"UDP","port":1}]}"#, "");
    assert!(twice.unwrap().validate().unwrap_err().at("spec.ports[1]").is_some());

    let resources: ResourceRequirements = json!({"limits": {"cpu": 0.5}}).to_k8s().unwrap();
    assert_eq!(resources.limits.unwrap()["cpu"].0, "0.5");
}
"##;

#[test]
fn arbitrary_precision_and_preserve_order_change_nothing() {
    let (scratch, mut settings) = (Scratch::default(), crdsmith::Settings::default());
    settings.name = Some("features".into());
    settings.inputs.push(fixture("live/station.yaml").into());
    crdsmith::generate(&settings).unwrap().write(&scratch.path("")).unwrap();
    scratch.write("examples/check.rs", PROGRAM);
    let features = "serde_json/arbitrary_precision,serde_json/preserve_order";
    succeed(&mut cargo(
        &scratch.path(""),
        &["run", "--quiet", "--example=check", "--features", features],
    ));
}
