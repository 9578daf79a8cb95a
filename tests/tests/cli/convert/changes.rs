//! What is said where a rule changes values, or has nothing left to convert.

use crdsmith_tests::command::{assert_says, fail};
use crdsmith_tests::crd::{object, versioned};
use crdsmith_tests::crdsmith;
use crdsmith_tests::scratch::Scratch;
use serde_json::json;

use super::run;

const CONFIG: &str = r#"
inputs = ["crd.json"]
[conversion]
undecided = "carry"
versions = ["v1", "v2"]
rule = [
  { kind = "Relay", from = ["spec.host", "spec.port"], to = "spec.endpoint", join = ":" },
  { kind = "Relay", from = "spec.address", to = ["spec.ip", "spec.socket"], split = ":" },
  { kind = "Relay", from = "spec.tier", to = "spec.tier", remove-prefix = "old/" },
  { kind = "Relay", from = "spec.size", to = "spec.disk.size", add-suffix = "Gi" },
  { kind = "Relay", versions = ["v2", "v3"], from = "spec.disk.size", to = "spec.disk.bytes" },
]
"#;

fn relays() -> Scratch {
    let (count, text) = (json!({"type": "integer"}), json!({"type": "string"}));
    let v1 = json!({"host": text, "port": count, "address": text, "tier": text, "size": count});
    let disk = |key: &str| object(json!({key: text}));
    let v2 =
        json!({"endpoint": text, "ip": text, "socket": count, "tier": text, "disk": disk("size")});
    let v3 = json!({"disk": disk("bytes")});
    let versions = [("v1", v1), ("v2", v2), ("v3", v3)];
    let versions = versions.map(|(name, spec)| (name, object(json!({"spec": object(spec)}))));
    let scratch = Scratch::default();
    scratch.write("crd.json", versioned("Relay", versions).to_string());
    scratch.write("crdsmith.toml", CONFIG);
    scratch
}

fn relay(version: &str, spec: &str) -> String {
    format!(
        "apiVersion: example.com/{version}\nkind: Relay\nmetadata: {{name: edge}}\nspec: {spec}\n"
    )
}

#[test]
fn a_value_that_its_rule_cannot_convert_is_told_from_a_field_with_no_place() {
    let scratch = relays();
    for (from, spec, to, phrase) in [
        ("v1", "{tier: gold}", "v2", "the rule for `spec.tier` cannot convert this value"),
        ("v1", "{address: 'a:b'}", "v2", "the rule for `spec.address` cannot convert this value"),
        ("v1", "{host: 'a:b', port: 5}", "v2", "converts `spec.port` together with other fields"),
        ("v2", "{disk: {size: 1Ti}}", "v1", "cannot convert this value to v1"),
        ("v3", "{disk: {bytes: 1Ti}}", "v1", "cannot convert this value to v1"),
        ("v1", "{tier: old/gold}", "v3", "v3 has no place for `spec.tier`"),
        ("v2", "{tier: gold}", "v3", "v3 has no place for `spec.tier`"),
    ] {
        scratch.write("in.yaml", relay(from, spec));
        let (code, _, messages) = run(&scratch, &format!("in.yaml --to {to}"));
        assert_says(&messages, &[phrase, "refuses an update that changes such annotations"]);
        assert_eq!((code, messages.contains("no place")), (1, to == "v3"), "{messages}");
    }
}

#[test]
fn a_patch_of_a_joined_or_split_field_is_refused_for_that_reason() {
    let operation = "- {op: replace, path: /spec/address, value: 'b:2'}";
    for (patch, phrase) in [
        (relay("v1", "{port: 5}"), "`spec.endpoint`"),
        (relay("v1", "{host: b}"), "`spec.endpoint`"),
        (relay("v1", "{address: null}"), "would not do the same"),
        (operation.to_owned(), "such as Relay edge"),
    ] {
        let scratch = relays();
        let steps = "resources: [relay.yaml]\npatches: [{path: p.yaml, target: {kind: Relay}}]";
        scratch.write("app/kustomization.yaml", steps);
        scratch.write("app/relay.yaml", relay("v1", "{host: a, port: 1, address: 'a:1'}"));
        scratch.write("app/p.yaml", patch);
        let (code, _, messages) = run(&scratch, "app --to v2 -i");
        assert_says(&messages, &[phrase, "a rule converts this field together with others"]);
        assert!(!messages.contains("merges a map") && !messages.contains("no place"), "{messages}");
        assert_eq!(code, 1);
    }
}

#[test]
fn a_rule_for_a_kind_with_one_version_is_to_be_deleted() {
    let scratch = Scratch::default();
    scratch.write("crd.json", versioned("Relay", [("v2", object(json!({})))]).to_string());
    for (keys, help) in [
        ("kind = 'Relay'", "delete the rule"),
        ("kind = 'Relay'\nversions = ['v1', 'v2']", "delete the rule"),
        ("kind = ['Relay', 'Hub']", "delete `Relay` from the rule's `kind`"),
    ] {
        let rule = format!("[[conversion.rule]]\n{keys}\nfrom = 'spec.a'\nto = 'spec.b'");
        scratch.write("crdsmith.toml", format!("inputs = ['crd.json']\n{rule}"));
        let messages = fail(&mut crdsmith!(scratch, "generate --out out"));
        assert_says(&messages, &["Relay has only the version `v2`", help]);
        assert!(!messages.contains("add `versions"), "{messages}");
    }
}
