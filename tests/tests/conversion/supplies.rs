//! Fields that are supplied from another, or that both versions have.

use crdsmith_tests::crd::{generate, object, versioned};
use serde_json::{Value, json};

use crate::ferries::crds::AnyResource;
use crate::ferries::{assert_equal_specs, convert, edited, ferry};
use crate::support::remove;

#[test]
fn a_field_is_not_carried_while_it_equals_its_source() {
    assert_equal_specs(
        json!({"home": {"name": "a"}, "port": "Dover", "crew": [{"id": 1, "name": "Al"}, {"id": 2}]}),
        json!({
            "home": {"name": "a", "namespace": "sound"},
            "port": "Dover",
            "crew": [{"id": 1, "name": "Al", "login": "Al", "port": "Dover"}, {"id": 2, "port": "Dover"}],
        }),
    );
}

#[test]
fn only_a_field_that_equalled_its_source_follows_it() {
    let spec = |port: &str| json!({"port": port, "crew": [{"id": 1, "port": port}, {"id": 2, "port": "Hull"}, {"id": 3}]});
    assert_eq!(edited("v2", &spec("Dover"), "v1", |it| it["port"] = json!("Deal")), spec("Deal"));
}

#[test]
fn a_field_whose_tie_breaks_is_supplied_afresh() {
    let spec = json!({"home": {"name": "a", "namespace": "far"}});
    assert_eq!(edited("v2", &spec, "v1", |_| {}), spec);
    let renamed = edited("v2", &spec, "v1", |spec| spec["home"]["name"] = json!("b"));
    assert_eq!(renamed["home"], json!({"name": "b", "namespace": "sound"}));
}

#[test]
fn nothing_is_supplied_or_lost_without_the_source() {
    for (version, other, home) in [("v1", "v2", json!({})), ("v2", "v1", json!({"namespace": "x"}))]
    {
        let mut partial = ferry(version, json!({"home": home}));
        remove(&mut partial, "metadata");
        let converted = convert(&partial, other);
        assert_eq!(converted["spec"], json!({"home": {}}));
        assert_eq!(convert(&converted, version), partial);
    }
}

#[test]
fn a_shared_field_is_supplied_only_where_it_is_unset_and_is_never_hidden() {
    for class in ["deck", "first"] {
        assert_equal_specs(json!({"fare": {"class": class}}), json!({"fare": {"class": class}}));
    }
    let unset = json!({"fare": {}});
    assert_eq!(edited("v1", &unset, "v3", |spec| assert_eq!(spec["fare"]["class"], "deck")), unset);
    assert_eq!(edited("v2", &unset, "v1", |spec| assert_eq!(*spec, unset)), unset);
    let chosen = edited("v1", &unset, "v2", |spec| spec["fare"]["class"] = json!("first"));
    assert_eq!(chosen, json!({"fare": {"class": "first"}}));
}

#[test]
fn copies_of_a_source_cannot_outgrow_what_the_server_takes() {
    let with_crew = |count| {
        let crew = Value::from_iter((0..count).map(|id| json!({"id": id})));
        let old = ferry("v1", json!({"port": "x".repeat(1 << 19), "crew": crew}));
        AnyResource::convert_value(old, "trips.example.com/v2")
    };
    assert!(with_crew(5).is_ok());
    let error = with_crew(50_000).map(drop).unwrap_err().to_string();
    assert!(error.contains("supplying `spec.crew[*].port` would take the object past"), "{error}");
}

#[test]
fn a_supplied_scalar_does_not_make_its_version_richer_than_the_storage_version() {
    let text = json!({"type": "string"});
    let stored = json!({"name": text});
    let other = json!({"name": text, "login": text, "labels": object(json!({"team": text}))});
    let [stored, other] = [stored, other].map(|spec| object(json!({"spec": object(spec)})));
    let crd = [versioned("Widget", [("v2", stored), ("v1", other)])];
    let warnings = |labels: &str| {
        let config = format!(
            "[webhook]\n[conversion]\nrule = [
                {{ kind = 'Widget', from = 'spec.login', supply-from = 'spec.name' }},
                {{ kind = 'Widget', from = 'spec.labels', {labels} }}]"
        );
        generate(&crd, &config).unwrap().warnings().to_string()
    };
    assert_eq!(warnings("drop = true"), "");
    let warning = warnings("supply = {}");
    assert!(warning.contains("`spec.labels`") && !warning.contains("login"), "{warning}");
}
