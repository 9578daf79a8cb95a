//! Lists and maps: their order, their layout, their comments, and placeholders that stand for them.

use crdsmith_tests::command::assert_says;
use crdsmith_tests::crd::{object, versioned};
use crdsmith_tests::scratch::Scratch;
use serde_json::{Value, json};

use super::{parse, run};

const CONFIG: &str = r#"
inputs = ["crd.json"]
[conversion]
rule = [
  { kind = "Jar", from = "spec.env", to = "spec.env", change = "keyed-list", value-field = "value" },
  { kind = "Jar", from = "spec.ports", to = "spec.ports", change = "keyed-list" },
  { kind = "Jar", from = "spec.ports[*].note", drop = true },
  { kind = "Jar", from = "spec.steps[*].v", to = "spec.steps[*].w" },
  { kind = "Jar", from = "spec.tags", to = "spec.lid.tags" },
  { kind = "Jar", from = "spec.text", to = "spec.lid.text" },
  { kind = "Jar", from = "spec.swap.a", to = "spec.swap.b" },
  { kind = "Jar", from = "spec.swap.b", to = "spec.swap.a" },
  { kind = "Jar", from = "spec.seals[*].old", drop = true },
  { kind = "Jar", to = "spec.homes[*].zone", supply = "a" },
]
"#;

fn jars() -> Scratch {
    let text = json!({"type": "string"});
    let fields = |keys: &[&str]| object(keys.iter().map(|key| (*key, text.clone())).collect());
    let list = |keys: &[&str]| json!({"type": "array", "items": fields(keys)});
    let map = |value: &Value| json!({"type": "object", "additionalProperties": value});
    let v1 = json!({
        "env": list(&["name", "value"]), "ports": list(&["name", "port", "note"]),
        "steps": list(&["name", "v"]), "tags": list(&["name", "v"]), "text": text,
        "swap": fields(&["a", "b"]), "seals": list(&["name", "old"]), "homes": list(&["name"]),
        "odd": object(json!({"x": text})),
    });
    let v2 = json!({
        "env": map(&text), "ports": map(&fields(&["port"])), "steps": list(&["name", "w"]),
        "lid": object(json!({"tags": list(&["name", "v"]), "text": text})),
        "swap": fields(&["a", "b"]), "seals": list(&["name"]), "homes": list(&["name", "zone"]),
        "odd": object(json!({"x": {"type": "boolean"}})),
    });
    let versions = [("v1", v1), ("v2", v2)];
    let versions = versions.map(|(name, spec)| (name, object(json!({"spec": object(spec)}))));
    let scratch = Scratch::default();
    scratch.write("crd.json", versioned("Jar", versions).to_string());
    scratch.write("crdsmith.toml", CONFIG);
    scratch
}

fn jar(version: &str, spec: &str) -> String {
    format!("apiVersion: example.com/{version}\nkind: Jar\nmetadata: {{name: j}}\nspec:{spec}\n")
}

fn convert(scratch: &Scratch, spec: &str, flags: &str) -> (i32, String, String) {
    scratch.write("in.yaml", jar("v1", spec));
    run(scratch, &format!("in.yaml --to v2 {flags}"))
}

#[track_caller]
fn assert_converts(scratch: &Scratch, old: &str, new: &str) {
    let (code, out, messages) = convert(scratch, old, "--allow-invalid");
    assert_eq!((code, out), (0, jar("v2", new)), "{messages}");
}

#[test]
fn a_placeholder_moves_only_if_the_rules_leave_all_that_it_may_hold() {
    let scratch = jars();
    for (spec, field) in [
        ("steps: ${X}", "steps"),
        ("steps: ['${X}']", "steps[0]"),
        ("swap: ${X}", "swap"),
        ("seals: ${X}", "seals"),
        ("homes: ${X}", "homes"),
        ("odd: ${X}", "odd"),
        ("env: ${X}", "env"),
    ] {
        let spec = format!("\n  tags: ${{T}}\n  {spec}");
        let (code, out, messages) = convert(&scratch, &spec, "--allow-invalid");
        assert_eq!((code, out), (1, jar("v1", &spec)), "{messages}");
        assert_says(&messages, &[&format!("`spec.{field}` is not a")]);
        assert!(!messages.contains("`spec.tags`"), "{messages}");
    }
    assert_converts(&scratch, "\n  tags: ${T}", "\n  lid:\n    tags: ${T}");
    assert_converts(&scratch, "\n  tags:\n  - ${T}", "\n  lid:\n    tags:\n    - ${T}");
}

#[test]
fn the_order_of_a_list_is_lost_only_by_consent() {
    let scratch = jars();
    let env = " {env: [{name: B, value: b}, {name: A, value: $(B)}]}";
    let ports = " {ports: [{name: b, note: x}, {name: a, note: z}]}";
    for (spec, field) in [(ports, "ports"), (env, "env")] {
        let (code, _, messages) = convert(&scratch, spec, "--in-place");
        assert_eq!((code, scratch.read("in.yaml")), (1, jar("v1", spec)), "{messages}");
        assert_says(&messages, &[&format!("v2 has no place for the order of `spec.{field}`")]);
    }
    scratch.write("out.yaml", convert(&scratch, env, "").1);
    assert_eq!(parse(&run(&scratch, "out.yaml --to v1").1), parse(&jar("v1", env)));

    let map = jar("v2", " {env: {A: $(B), B: b}}");
    let (code, out, messages) = convert(&scratch, env, "--drop-carried");
    assert_eq!((code, &out), (0, &map));
    assert_says(&messages, &["the order of `spec.env`, so it is left out"]);
    scratch.write("crdsmith.toml", CONFIG.replace("value-field", "lossy = true, value-field"));
    let (code, out, messages) = convert(&scratch, env, "");
    assert_eq!((code, out), (0, map));
    assert_says(&messages, &["a rule drops the order of `spec.env`"]);
}

#[test]
fn a_json_patch_may_not_lose_the_order_of_its_list() {
    for (first, second, expected) in [("A", "B", 0), ("B", "A", 1)] {
        let scratch = jars();
        let steps = "resources: [jar.yaml]\npatches: [{path: p.yaml, target: {kind: Jar}}]";
        scratch.write("app/kustomization.yaml", steps);
        scratch.write("app/jar.yaml", jar("v1", " {env: []}"));
        let list = format!("[{{name: {first}, value: a}}, {{name: {second}, value: b}}]");
        scratch.write("app/p.yaml", format!("- {{op: replace, path: /spec/env, value: {list}}}"));
        let (code, _, messages) = run(&scratch, "app --to v2 -i");
        assert_eq!(code, expected, "{messages}");
    }
}

#[test]
fn of_two_comments_that_come_to_one_line_the_values_stays() {
    let scratch = jars();
    for (old, new) in [
        ("env:\n  - name: B # name\n    value: b # mark", "env:\n    # name\n    B: b # mark"),
        ("env:\n  - value: B # mark\n    name: B # name", "env:\n    # name\n    B: B # mark"),
        (
            "env:\n  # Above.\n  - name: B # name\n    value: b # mark",
            "env:\n    # Above.\n    # name\n    B: b # mark",
        ),
        (
            "ports:\n  - name: a # name\n    port: p # mark",
            "ports:\n    a: # name\n      port: p # mark",
        ),
        ("seals:\n  - name: a # mark\n    old: o # gone", "seals:\n  # gone\n  - name: a # mark"),
    ] {
        assert_converts(&scratch, &format!("\n  {old}"), &format!("\n  {new}"));
    }
}

#[test]
fn moved_and_edited_values_keep_their_layout() {
    let scratch = jars();
    for (old, new) in [
        (
            "\n  text: |\n    a\n\n      b \n\n  swap: {}",
            "\n  swap: {}\n  lid:\n    text: |\n      a\n\n        b ",
        ),
        (
            "\n  tags:\n  - {name: 'a'}\n  - name: b\n    v:   c\n  swap: {}",
            "\n  swap: {}\n  lid:\n    tags:\n      - {name: 'a'}\n      - name: b\n        v:   c",
        ),
        (
            " { text: 'a', steps: [ {\"v\":\"x\"} ] }",
            " { steps: [ {\"w\":\"x\"} ], lid: {text: 'a'} }",
        ),
        ("\n  seals:\n  - old: o\n    name:   a\n  - old: o", "\n  seals:\n  - name:   a\n  - {}"),
        (
            "\n  homes:\n  - {}\n  - name:\n\n  swap:  {}",
            "\n  homes:\n  - {zone: a}\n  - name:\n    zone: a\n\n  swap:  {}",
        ),
        (
            "\n  swap: {}\n\n  text: a\n  seals: []",
            "\n  swap: {}\n\n  seals: []\n  lid:\n    text: a",
        ),
    ] {
        assert_converts(&scratch, old, new);
    }
}

#[test]
fn long_lists_keep_every_item_and_comment() {
    let lines = |line: fn(usize) -> String| String::from_iter((1000..4000).map(line));
    let old = [
        lines(|n| format!("\n  - name: k{n}\n    value: 'v' # {n}")),
        lines(|n| format!("\n  - v:   x # {n}")),
    ];
    let new =
        [lines(|n| format!("\n    k{n}: 'v' # {n}")), lines(|n| format!("\n  - w:   x # {n}"))];
    let [old, new] = [old, new].map(|[env, steps]| format!("\n  env:{env}\n  steps:{steps}"));
    let (code, out, messages) = convert(&jars(), &old, "");
    assert!(code == 0 && out == jar("v2", &new), "{messages}");
}
