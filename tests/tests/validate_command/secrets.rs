//! No command prints a value of a Secret, or of a field with `format: password`, in a message.

use crdsmith_tests::command::assert_says;
use crdsmith_tests::crd::{crd, object, versioned};
use crdsmith_tests::crdsmith;
use crdsmith_tests::scratch::Scratch;
use serde_json::{Value, json};

use super::{Run, json_widget, run, widget, with_crd};

const SECRET: &str = "hunter2";
const FORMATS: [&str; 4] = ["text", "json", "junit", "sarif"];

/// Runs a command that must fail without printing the secret in any case, and returns its output.
#[track_caller]
fn fail_discreetly(scratch: &Scratch, arguments: &str) -> String {
    let (code, results, messages) = run(&mut crdsmith!(scratch, arguments));
    let all = results + &messages;
    assert_ne!(code, 0, "{arguments}: {all}");
    assert!(!all.to_lowercase().contains(SECRET), "{arguments}: {all}");
    all
}

#[test]
fn a_broken_secret_is_placed_and_not_quoted() {
    let head = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n";
    let json = r#"{"apiVersion": "v1", "kind": "Secret", "data": {"pw": "hunter2"}}"#;
    for (text, line) in [
        (format!("{head}stringData:\n  pw: hunter2: value\n"), 5),
        (format!("{head}data:\n  pw: *hunter2\n"), 5),
        (format!("{head}data:\n  pw: @hunter2\n"), 5),
        (format!("{head}data:\n  pw: !!binary hunter2\n"), 5),
        (format!("{head}data:\n  pw: |\n    a\n   hunter2: b\n"), 7),
        (format!("{head}data:\n  pw: hunter2 {{{{ .Values.a }}}}: b\n"), 5),
        ("data:\n  pw: hunter2: value\nkind: &kind 'Secret'\n".to_owned(), 2),
        ("knid: Secret\ndata: {pw: \"hunter2\" a}\n".to_owned(), 2),
        ("{apiVersion: v1, kind: Secret, data: {pw: [hunter2}}\n".to_owned(), 1),
        ("apiVersion: v1\nkind: Secert\ndata:\n  pw: hunter2: a\n".to_owned(), 4),
        ("apiVersion: example.com/v1\nkind: Widgte\nspec:\n  pw: hunter2: a\n".to_owned(), 4),
        ("apiVersion: v1\nkind: # ConfigMap\n  Secret\ndata:\n  pw: hunter2: a\n".to_owned(), 5),
        ("ref:\n  kind: ConfigMap\ndata:\n  pw: hunter2: a\n".to_owned(), 4),
        ("{ref: {a: b, kind: ConfigMap}, data: {pw: [hunter2}}\n".to_owned(), 1),
        (json.replace("\"}", "\" 1}"), 1),
        (format!("{json} {{\"kind\": \"Widget\" 1}}"), 1),
        (format!("apiVersion: v1\nkind: List\nitems:\n- {json} a\n"), 4),
        ("apiVersion: v1\nkind: SecretList\nitems:\n- data:\n    pw: hunter2: a\n".to_owned(), 5),
    ] {
        let scratch = Scratch::default();
        let versions = ["v1", "v2"].map(|name| (name, object(json!({}))));
        scratch.write("crds.json", versioned("Widget", versions).to_string());
        scratch.write("in.yaml", &text);
        let validate = FORMATS.map(|it| format!("validate in.yaml --crds crds.json --format {it}"));
        for arguments in validate.iter().map(String::as_str).chain([
            "validate crds.json --old in.yaml",
            "lint in.yaml",
            "diff crds.json in.yaml --format json",
            "generate in.yaml --out out",
            "convert in.yaml --to v2 --crds crds.json --in-place",
        ]) {
            let said = fail_discreetly(&scratch, arguments);
            assert_says(&said, &[&format!("in.yaml:{line}:")]);
            assert!(!said.contains('@'), "{said}");
        }
    }
}

#[test]
fn a_secret_is_not_quoted_for_the_object_beside_it() {
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "data": {"pw": SECRET}});
    let invalid = json_widget("a", json!({"size": 11}));
    let list = json!({"apiVersion": "v1", "kind": "List", "items": [secret, invalid]});
    for text in [list.to_string(), format!("{secret}{invalid}"), format!("{invalid} {secret}")] {
        let scratch = with_crd();
        scratch.write("in.json", text);
        let said = fail_discreetly(&scratch, "validate in.json --crds crds.json");
        assert_says(&said, &["spec.size: Invalid value: 11", "in.json:1:"]);
    }
}

/// A widget whose `spec` has `size`, and `pin` with this schema.
fn with_pin(pin: Value, spec_keywords: Value) -> Scratch {
    let mut spec = object(json!({"size": {"type": "integer", "maximum": 10}, "pin": pin}));
    spec.as_object_mut().unwrap().extend(spec_keywords.as_object().unwrap().clone());
    let scratch = Scratch::default();
    scratch.write("crds.json", crd("Widget", object(json!({"spec": spec}))).to_string());
    scratch
}

fn password(mut keywords: Value) -> Value {
    (keywords["type"], keywords["format"]) = (json!("string"), json!("password"));
    keywords
}

fn rule(rule: Value) -> Value {
    json!({"x-kubernetes-validations": [rule]})
}

#[test]
fn whatever_refuses_a_password_does_not_show_it() {
    let (none, plain) = (|| json!({}), || password(json!({"maxLength": 64})));
    let list = |ty, items| json!({"type": "array", "x-kubernetes-list-type": ty, "items": items});
    let mut keyed = list("map", object(json!({"key": plain()})));
    keyed["items"]["required"] = json!(["key"]);
    keyed["x-kubernetes-list-map-keys"] = json!(["key"]);
    let map = json!({"type": "object", "additionalProperties": password(json!({"minLength": 16}))});
    let shout = json!({"rule": "false", "messageExpression": "self.pin.upperAscii()", "message": "is weak"});
    for (pin, spec, value, phrase) in [
        (
            password(json!({"minLength": 16})),
            none(),
            "hunter2",
            "spec.pin in body should be at least 16",
        ),
        (password(json!({"maxLength": 2})), none(), "hunter2", "Too long"),
        (password(json!({"pattern": "^a"})), none(), "hunter2", "should match"),
        (password(json!({"enum": ["a"]})), none(), "hunter2", "Unsupported value"),
        (password(json!({"anyOf": [{"format": "uuid"}]})), none(), "hunter2", "of type uuid"),
        (password(json!({"enum": ["a"]})), none(), "[hunter2]", "Unsupported value"),
        (plain(), json!({"enum": [{"pin": "a"}]}), "hunter2", "Unsupported value"),
        (
            plain(),
            json!({"allOf": [{"properties": {"pin": {"minLength": 16}}}]}),
            "hunter2",
            "at least 16",
        ),
        (map, none(), "{a: hunter2}", "spec.pin.a in body"),
        (list("set", plain()), none(), "[hunter2, hunter2]", "Duplicate value"),
        (keyed, none(), "[{key: hunter2}, {key: hunter2}]", "Duplicate value"),
        (password(rule(json!({"rule": "self == 'a'"}))), none(), "hunter2", "failed rule"),
        (plain(), rule(shout), "hunter2", "is weak"),
        (plain(), rule(json!({"rule": "{'a': true}[self.pin]"})), "hunter2", "evaluating rule"),
        (plain(), none(), "a\n  pni: hunter2", "unknown field"),
        (plain(), none(), "hunter2: a", "invalid YAML"),
    ] {
        let scratch = with_pin(pin, spec);
        scratch.write("in.yaml", widget("a", &format!("\n  pin: {value}")));
        for (format, release) in FORMATS.into_iter().flat_map(|it| [(it, "1.33"), (it, "1.37")]) {
            let flags = format!("--crds crds.json --format {format} --kubernetes {release}");
            let said = fail_discreetly(&scratch, &format!("validate in.yaml {flags}"));
            assert_says(&said, &[phrase, "in.yaml"]);
        }
    }
}

#[test]
fn the_rest_of_an_object_with_a_password_is_still_shown() {
    let sized =
        json!({"rule": "self.size < 5", "messageExpression": "'is %d'.format([self.size])"});
    let scratch = with_pin(password(json!({"minLength": 16})), rule(sized));
    scratch.write("in.yaml", widget("a", "\n  size: 11\n  pin: hunter2"));
    let said = fail_discreetly(&scratch, "validate in.yaml --crds crds.json");
    assert_says(&said, &["6 |   size: 11", ": is 11", "spec.pin: Invalid value: \"<redacted>\""]);
    let causes = Run::new(&scratch, "in.yaml --crds crds.json").causes("field line column");
    assert_eq!(causes, ["spec 5 1", "spec.size 6 9", "spec.pin 7 8"]);

    scratch.write("in.yaml", widget("a", "{size: 11, pin: hunter2}"));
    assert_says(&fail_discreetly(&scratch, "validate in.yaml --crds crds.json"), &["in.yaml:5:14"]);
}

#[test]
fn convert_reports_on_a_password_without_showing_it() {
    let scratch = Scratch::default();
    let version = |pin| object(json!({"spec": object(json!({"pin": pin}))}));
    let install = |new| {
        let versions = [("v1", version(password(json!({})))), ("v2", version(new))];
        scratch.write("crds.json", versioned("Widget", versions).to_string());
    };
    install(password(json!({"minLength": 16})));
    scratch.write("in.yaml", widget("a", "{pin: hunter2}"));
    let said = fail_discreetly(&scratch, "convert in.yaml --to v2 --crds crds.json -i");
    assert_says(&said, &["at least 16"]);

    install(json!({"type": "integer"}));
    let rule = "kind = 'Widget'\nfrom = 'spec.pin'\nto = 'spec.pin'\nchange = 'scalar'";
    scratch.write("crdsmith.toml", format!("inputs = ['crds.json']\n[[conversion.rule]]\n{rule}"));
    scratch.write("in.yaml", widget("a", "{pin: '004711'}"));
    let (_, _, messages) = run(&mut crdsmith!(scratch, "convert in.yaml --to v2 -i"));
    assert_says(&messages, &["cannot tell <redacted> from <redacted> in `spec.pin`"]);
    assert!(!messages.contains("4711"), "{messages}");
}

#[test]
fn only_a_kind_that_is_known_to_be_safe_is_quoted() {
    let scratch = with_pin(password(json!({})), json!({}));
    for (api_version, kind) in [("v1", "Secrets"), ("example.com/v1", "Widgte")] {
        let object = json!({"apiVersion": api_version, "kind": kind, "spec": {"pin": SECRET}});
        scratch.write("in.json", object.to_string());
        assert_says(&fail_discreetly(&scratch, "validate in.json --crds crds.json"), &[kind]);
    }
    let scratch = with_crd();
    for text in [
        widget("a", "\n  shown: a: b"),
        "---\n# A comment.\nkind: 'ConfigMap'\nshown: a: b\n".to_owned(),
        r#"{"a": {"b": "},"}, "kind": "Widget", "shown": [}"#.to_owned(),
    ] {
        scratch.write("in.yaml", text);
        assert_says(&fail_discreetly(&scratch, "validate in.yaml --crds crds.json"), &["shown"]);
    }
}

#[test]
fn a_password_that_a_slip_makes_a_key_is_not_named() {
    let scratch = Scratch::default();
    let fields = json!({"size": {"type": "integer"}, "token": password(json!({}))});
    let versions = ["v1", "v2"].map(|name| (name, object(json!({"spec": object(fields.clone())}))));
    scratch.write("crds.json", versioned("Widget", versions).to_string());
    let validate = FORMATS.map(|it| format!("validate in.yaml --crds crds.json --format {it}"));
    let convert = "convert in.yaml --to v2 --crds crds.json --in-place";
    for spec in [
        "{token:hunter2}",
        "{tokn:hunter2}",
        "{token:hunter2: a}",
        "{token:hunter2, token:hunter2}",
        "\n  token: {hunter2}",
        "\n  token: {hunter2: a}",
        "\n  token: [{hunter2}]",
        "{token: abc,hunter2}",
        "{token: abc,hunter2.a.b}",
    ] {
        scratch.write("in.yaml", widget("a", spec));
        for arguments in validate.iter().map(String::as_str).chain([convert]) {
            assert_says(&fail_discreetly(&scratch, arguments), &["in.yaml", "redacted"]);
        }
    }
    for (key, meant) in [("sise", "`size`"), ("tokn", "`token`"), ("tokens", "`token`")] {
        scratch.write("in.yaml", widget("a", &format!("{{{key}: hunter2}}")));
        assert_says(&fail_discreetly(&scratch, &validate[0]), &[&format!("spec.{key}:"), meant]);
        assert_says(&fail_discreetly(&scratch, convert), &[&format!("spec.{key}")]);
    }
}
