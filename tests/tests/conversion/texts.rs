//! Prefixes and suffixes, and strings that are split or joined.

use crdsmith::Settings;
use crdsmith::diff::{Baseline, diff};
use crdsmith_tests::crd::{generate, object, versioned};
use crdsmith_tests::fixture;
use crdsmith_tests::scratch::Scratch;
use fastrand::Rng;
use serde_json::{Value, json};

mod crds {
    crdsmith_tests::include_fixture!("relay");
}

fn relay(version: &str, spec: Value) -> Value {
    let api_version = format!("trips.example.com/{version}");
    json!({"apiVersion": api_version, "kind": "Relay", "metadata": {"name": "a"}, "spec": spec})
}

fn convert(object: &Value, version: &str) -> Value {
    crds::AnyResource::convert_value(object.clone(), &format!("trips.example.com/{version}"))
        .unwrap()
}

#[test]
fn each_spec_becomes_the_other_with_nothing_carried() {
    for (old, new) in [
        (json!({"diskGB": 20}), json!({"disk": "20Gi"})),
        (json!({"tiers": ["old.example.com/a"]}), json!({"tiers": ["tier-a"]})),
        (json!({"address": "db:5432"}), json!({"peer": {"host": "db", "port": 5432}})),
        (json!({"address": "db"}), json!({"peer": {"host": "db"}})),
        (json!({"address": ":80"}), json!({"peer": {"port": 80}})),
        (json!({"ports": "80,443"}), json!({"ports": [80, 443]})),
        (json!({"ports": ""}), json!({"ports": []})),
        (json!({"realm": "r", "user": r"a\b"}), json!({"login": r"r\a\b"})),
        (json!({"classRef": {"apiVersion": "x.io/v1"}}), json!({"classRef": {"group": "x.io"}})),
        (json!({"classRef": {"apiVersion": "v1"}}), json!({"classRef": {"group": ""}})),
    ] {
        let (old, new) = (relay("v1", old), relay("v2", new));
        assert_eq!((&convert(&new, "v1"), &convert(&old, "v2")), (&old, &new));
    }
}

#[test]
fn a_value_of_another_form_is_carried_and_never_guessed_at() {
    for (spec, shown) in [
        (json!({"address": "[::1]:80"}), json!({})),
        (json!({"ports": "80,http"}), json!({})),
        (json!({"tiers": ["b", "old.example.com/a"]}), json!({"tiers": ["tier-a"]})),
        (json!({"classRef": {"apiVersion": "v3"}}), json!({"classRef": {}})),
        (json!({"realm": r"a\b", "user": "c"}), json!({})),
        (json!({"classRef": {"apiVersion": "x.io/v3"}}), json!({"classRef": {"group": "x.io"}})),
    ] {
        let old = relay("v1", spec);
        let new = convert(&old, "v2");
        assert_eq!((&new["spec"], &convert(&new, "v1")), (&shown, &old));
    }
    let mut old = convert(&relay("v2", json!({"disk": "1Ti"})), "v1");
    assert_eq!((&old["spec"], &convert(&old, "v2")["spec"]), (&json!({}), &json!({"disk": "1Ti"})));
    old["spec"]["diskGB"] = 5.into();
    assert_eq!(convert(&old, "v2"), relay("v2", json!({"disk": "5Gi"})));
}

#[test]
fn a_part_that_holds_the_separator_is_not_joined() {
    for (spec, shown) in [
        (json!({"peer": {"host": "::1", "port": 80}}), json!({})),
        (json!({"peer": {"host": "a:80"}}), json!({})),
        (json!({"classRef": {"group": "a/b"}}), json!({"classRef": {}})),
    ] {
        let new = relay("v2", spec);
        let old = convert(&new, "v1");
        assert_eq!((&old["spec"], &convert(&old, "v2")), (&shown, &new));
    }
}

#[test]
fn any_text_survives_a_trip() {
    let pieces = [":", ",", "/", "\\", "Gi", "tier-", "old.example.com/", "0", "7", "-", "é", "v1"];
    for seed in 0..crdsmith_tests::cases(2000) {
        let mut rng = Rng::with_seed(seed);
        let mut text = || String::from_iter((0..rng.u8(..4)).map(|_| rng.choice(pieces).unwrap()));
        let old = json!({"tiers": [text(), text()], "address": text(), "ports": text(),
            "realm": text(), "user": text(), "classRef": {"apiVersion": text()}});
        let new = json!({"disk": text(), "tiers": [text(), text()], "peer": {"host": text()},
            "login": text(), "classRef": {"group": text()}});
        for (object, [own, other]) in [(old, ["v1", "v2"]), (new, ["v2", "v1"])] {
            let object = relay(own, object);
            assert_eq!(convert(&convert(&object, other), own), object, "seed {seed}");
        }
    }
}

#[test]
fn a_rule_that_cannot_work_is_refused() {
    let crd = std::fs::read_to_string(fixture("conversion/relay.yaml")).unwrap();
    for (keys, problem) in [
        ("from = 'diskGB'; to = 'disk'; remove-suffix = 'Gi'", "only a string has a prefix"),
        ("from = 'tiers'; to = 'tiers'; add-prefix = 'a'", "`spec.tiers` is a list"),
        ("from = 'diskGB'; to = 'disk'; add-suffix = ''", "this text is empty"),
        ("from = 'address'; to = 'peer.host'; split = ':'", "holds only the first part"),
        (
            "from = 'address'; to = ['peer.host', 'peer.port']; join = ':'",
            "takes one field in `to`",
        ),
        ("from = 'address'; to = ['peer', 'login']; split = ':'", "`spec.peer` is an object"),
        ("from = 'ports'; to = 'ports'; split = ','; rest = 'a'", "a list holds every part"),
        ("from = 'user'; to = 'login'; rest = 'a'", "only for a rule with `split` or `join`"),
        ("from = 'user'; to = 'login'; split = '/'; add-prefix = 'a'", "cannot have both"),
        ("from = ['realm', 'user']; join = '/'", "needs both `from` and `to`"),
    ] {
        let keys = keys.replace("; ", "\n");
        let config = format!("[[conversion.rule]]\nkind = 'Relay'\nwithin = 'spec'\n{keys}");
        let error = generate(&[&crd], &config).expect_err(&keys).to_string();
        assert!(error.contains(problem), "{error}");
    }
}

#[test]
fn an_api_version_that_becomes_a_group_gets_a_split_suggested() {
    let mut settings = Settings::from_file(&fixture("relay.toml")).unwrap();
    settings.conversion.sets.values_mut().for_each(|rules| drop(rules.pop()));
    let rules = diff(&settings, &Baseline::Versions).unwrap().rules;
    assert!(
        rules.contains("# to = \"spec.classRef.group\"\n# split = \"/\"\n# rest = \"v1\""),
        "{rules}"
    );
}

#[test]
fn a_rule_that_gives_an_invalid_value_is_reported() {
    let text = json!({"type": "string"});
    let tiers = |values: [&str; 2]| json!({"type": "string", "enum": values});
    let size = json!({"type": "string", "pattern": "^[0-9]+Gi$"});
    let peer = json!({"type": "object", "required": ["port"],
        "properties": {"host": text, "port": {"type": "integer"}}});
    let split = "to = ['spec.b.host', 'spec.b.port']; split = ':'";
    for (old, new, keys, problem) in [
        (tiers(["a", "b"]), tiers(["x-a", "x-b"]), "to = 'spec.b'; add-prefix = 'x-'", None),
        (
            tiers(["a", "b"]),
            tiers(["x-a", "y-b"]),
            "to = 'spec.b'; add-prefix = 'x-'",
            Some(r#"the schema refuses `"x-b"`"#),
        ),
        (json!({"type": "integer"}), size.clone(), "to = 'spec.b'; add-suffix = 'Gi'", None),
        (
            json!({"type": "integer"}),
            size,
            "to = 'spec.b'; add-suffix = 'GB'",
            Some(r#"the schema refuses `"0GB"`"#),
        ),
        (tiers(["a:1", "b:2"]), peer.clone(), split, Some(r#"the schema refuses `"unknown:0"`"#)),
        (text, peer, split, Some("the required `spec.b.port` is unset")),
    ] {
        let schema = |key: &str, field| object(json!({"spec": object(json!({key: field}))}));
        let crd = versioned("Relay", [("v1", schema("a", old)), ("v2", schema("b", new))]);
        let keys = keys.replace("; ", "\n");
        let config = format!("[[conversion.rule]]\nkind = 'Relay'\nfrom = 'spec.a'\n{keys}");
        let generated = generate(&[&crd], &config).unwrap();
        let warnings = String::from_iter(generated.warnings().iter().map(|it| it.to_string()));

        let scratch = Scratch::default();
        scratch.write("crd.json", crd.to_string());
        scratch.write("crdsmith.toml", format!("inputs = ['crd.json']\n{config}"));
        let settings = Settings::from_file(&scratch.path("crdsmith.toml")).unwrap();
        let report = diff(&settings, &Baseline::Versions).unwrap().to_string();
        for output in [warnings, report] {
            assert_eq!(output.contains("is not valid once"), problem.is_some(), "{output}");
            assert!(output.contains(problem.unwrap_or_default()), "{output}");
        }
    }
}
