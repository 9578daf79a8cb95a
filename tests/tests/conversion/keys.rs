//! The `keys` rule: its checks, the warning where it is missing, and what `diff` suggests.

use crdsmith::diff::{Baseline, diff};
use crdsmith::{Input, Settings};
use crdsmith_tests::crd::{file, generate, object, versioned};
use serde_json::{Value, json};

/// A kind with one list, whose items have `auth` only in v2.
fn kiln(key: &str, fields: &[&str], adjust: impl Fn(&mut Value)) -> Value {
    let version = |own: &[&str]| {
        let strings = fields.iter().chain(own).map(|key| (*key, json!({"type": "string"})));
        let mut item = object(strings.collect());
        item["properties"]["tls"] = object(json!({"on": {"type": "boolean"}}));
        let mut list = json!({"type": "array", "items": item});
        adjust(&mut list);
        object(json!({"spec": object(json!({key: list}))}))
    };
    versioned("Kiln", [("v2", version(&["auth"])), ("v1", version(&[]))])
}

fn rules() -> Value {
    kiln("rules", &["path", "host"], |_| {})
}

fn rule(keys: &str) -> String {
    format!("[[conversion.rule]]\nkind = 'Kiln'\n{}\n", keys.replace("; ", "\n"))
}

/// The rule in each warning of a list without keys.
fn advised(crd: &Value, config: &str) -> Vec<String> {
    let generated = generate(&[crd], config).unwrap();
    let warnings = generated.warnings().iter().filter(|it| it.message.contains("have no keys"));
    warnings.map(|it| it.help.as_ref().unwrap().split_once('\n').unwrap().1.to_owned()).collect()
}

fn mapped(list: &mut Value) {
    list["items"]["required"] = json!(["host"]);
    list["x-kubernetes-list-type"] = "map".into();
    list["x-kubernetes-list-map-keys"] = json!(["host"]);
}

#[test]
fn a_list_that_carries_data_and_has_no_identity_is_warned_of() {
    let [advice] = &*advised(&rules(), "") else { panic!("expected one warning") };
    assert!(advice.ends_with("from = \"spec.rules\"\nkeys = [\"host\"]"), "{advice}");
    for config in [
        advice.clone(),
        rule("to = 'spec.rules'; keys = ['host', 'path']"),
        rule("from = 'spec.rules'; keys = []"),
        rule("to = 'spec.rules[*].auth'; drop = true"),
    ] {
        assert_eq!(advised(&rules(), &config), [""; 0], "{config}");
    }
    for (crd, warnings) in [
        (kiln("rules", &["name"], |_| {}), 0),
        (kiln("conditions", &["type"], |_| {}), 0),
        (kiln("rules", &["type"], |_| {}), 1),
        (kiln("rules", &["host"], mapped), 0),
    ] {
        assert_eq!(advised(&crd, "").len(), warnings, "{crd}");
    }
}

#[test]
fn required_integers_are_suggested_as_keys() {
    let crd = kiln("rules", &["note"], |list| {
        list["items"]["properties"]["port"] = json!({"type": "integer"});
        list["items"]["required"] = json!(["port"]);
    });
    assert!(advised(&crd, "")[0].ends_with("keys = [\"port\"]"));
}

#[test]
fn a_status_list_that_the_storage_version_cannot_hold_is_warned_of() {
    let warnings = |storage: &str, config: &str| {
        let mut crd = kiln("nodes", &["name"], |_| {});
        for version in crd["spec"]["versions"].as_array_mut().unwrap() {
            version["storage"] = (version["name"] == storage).into();
            version["subresources"] = json!({"status": {}});
            let fields = &mut version["schema"]["openAPIV3Schema"]["properties"];
            fields["status"] = fields["spec"].clone();
        }
        let generated = generate(&[crd], config).unwrap();
        let messages = generated.warnings().iter().map(|it| it.message.clone());
        Vec::from_iter(messages.filter(|it| it.contains("adds it back")))
    };
    let config = rule("to = 'spec.nodes[*].auth'; carry = true");
    let [warning] = &*warnings("v1", &config) else { panic!("expected one warning") };
    assert!(warning.contains("`status.nodes`") && warning.contains("`status.nodes[*].auth`"));
    assert_eq!([warnings("v2", &config).len(), warnings("v1", "").len()], [0, 0]);
}

#[test]
fn diff_guesses_the_keys() {
    let suggested = |config: &str| {
        let mut settings = Settings::from_toml("crdsmith.toml", config).unwrap();
        settings.inputs.push(Input::Text { name: "crd.json".into(), text: rules().to_string() });
        diff(&settings, &Baseline::Versions).unwrap()
    };
    let report = suggested("");
    assert!(report.to_string().contains("\n# keys = [\"host\"]\n"), "{report}");
    assert_eq!(suggested(&report.rules.replace("\n#", "\n")).rules, "");
}

#[test]
fn keys_follow_renames() {
    let version = |list: &str, fields: Value| {
        let list = json!({list: {"type": "array", "items": object(fields)}});
        object(json!({"spec": object(list)}))
    };
    let text = json!({"type": "string"});
    let old = version("rules", json!({"host": text}));
    let new = version("routes", json!({"domain": text, "auth": text}));
    let config = [
        "from = 'spec.rules'; to = 'spec.routes'",
        "from = 'spec.rules[*].host'; to = 'spec.routes[*].domain'",
        "to = 'spec.routes'; keys = ['domain']",
    ];
    let (crd, config) = (versioned("Kiln", [("v2", new), ("v1", old)]), config.map(rule).concat());
    let generated = generate(&[&crd], &config).unwrap();
    assert!(file(&generated, "src/tables/conversion.rs").contains(r#"keys: Some(&["host"])"#));
    assert_eq!(advised(&crd, &config), [""; 0]);
}

#[test]
fn the_rule_is_checked() {
    let twice = "from = 'spec.rules'; keys = []; [[conversion.rule]]; kind = 'Kiln'";
    for (keys, expected) in [
        ("from = 'spec.rules'; keys = ['hots']", "have no `hots`\n  help: did you mean `host`?"),
        ("from = 'spec.rules'; keys = ['tls']", "`tls` is an object"),
        ("from = 'spec.rules'; keys = ['host', 'host']", "`host` is named twice"),
        ("to = 'spec.rules'; keys = ['auth']", "`spec.rules` in v1 lack one of the keys"),
        ("from = 'spec.rules[*]'; keys = ['host']", "is not a list of objects"),
        ("from = 'spec.rules'; to = 'spec.rules'; keys = ['host']", "one list of one version"),
        ("keys = ['host']", "one list of one version"),
        ("from = 'spec.rules'; keys = ['host']; carry = true", "both `keys` and `carry`"),
        (&format!("{twice}; from = 'spec.rules'; keys = []"), "is given keys twice"),
    ] {
        let error = generate(&[rules()], &rule(keys)).expect_err(keys).to_string();
        assert!(error.contains("crdsmith.toml:") && error.contains(expected), "{keys}\n{error}");
    }
    let config = rule("from = 'spec.rules'; keys = ['host']");
    let error = generate(&[kiln("rules", &["host"], mapped)], &config).unwrap_err().to_string();
    assert!(error.contains("has list-map keys in the CRD"), "{error}");
}
