//! `[[allow]]` entries.

use crdsmith_tests::command::assert_says;

use super::*;

fn entry(path: &str, more: &str) -> String {
    format!("[[allow]]\nkind = 'Widget'\npath = '{path}'\nreason = 'Flux <fills> it.'\n{more}\n")
}

fn judged(manifest: &str, config: &str) -> Run {
    let scratch = with_crd();
    scratch.write("app/in.yaml", manifest);
    scratch.write("crdsmith.toml", config);
    Run::new(&scratch, "app --crds crds.json")
}

#[test]
fn a_field_that_admission_supplies_passes_and_is_marked_in_each_format() {
    let scratch = with_fault("filled-by-admission");
    scratch.write("crdsmith.toml", entry("spec.vendor.site", "").replace("Widget", "Safe"));
    for (format, mark) in [
        ("text", "Required value  [allowed: Flux <fills> it.]"),
        ("json", r#""verdict":"invalid""#),
        ("json", r#""allowed":"Flux <fills> it.""#),
        ("junit", "[allowed: Flux &lt;fills&gt; it.]</system-out>"),
        ("sarif", r#""justification":"Flux <fills> it.""#),
    ] {
        let (code, text, messages) = run(&mut crdsmith!(
            scratch,
            &format!("validate objects.yaml --format {format} --crds crds.yaml")
        ));
        assert_eq!(code, 0);
        assert_says(&(text + &messages), &[mark, "1 invalid (1 allowed); 1 finding allowed"]);
    }
}

#[test]
fn an_entry_selects_by_each_of_its_keys_and_is_reported_if_it_matches_nothing() {
    let manifest = widget("dial", "{size: 11}").replace("  name:", "  namespace: prod\n  name:");
    for (path, more, is_allowed) in [
        (
            "spec.size",
            "object = 'prod/dial'\nfile = 'app'\nfinding = 'invalid'\ncommand = 'validate'",
            true,
        ),
        ("spec[*]", "object = 'dial'\nfile = '**/*.yaml'", true),
        ("spec", "", false),
        ("spec.size", "object = 'test/dial'", false),
        ("spec.size", "file = 'other'", false),
        ("spec.size", "finding = 'required'", false),
    ] {
        let run = judged(&manifest, &entry(path, more));
        let unused = if is_allowed { vec![] } else { vec!["crdsmith.toml 2"] };
        assert_eq!(run.code == 0, is_allowed, "{path} {more}");
        assert_eq!(run.warnings("file line"), unused, "{path} {more}");
    }
    let for_diff = judged(&manifest, &entry("spec.size", "command = 'diff'"));
    assert_eq!((for_diff.code, for_diff.warnings("line")), (1, vec![]));
}

#[test]
fn a_faulty_entry_is_an_error_at_its_line() {
    for (config, error) in [
        (entry("spec.ports[0]", ""), "3 `spec.ports[0]` is not a path"),
        (entry("spec", "").replace("Flux <fills> it.", " "), "4 this entry has no reason"),
        ("[[allow]]\nkind = 'Widget'\npath = 'spec'".to_owned(), "`reason`"),
    ] {
        let run = judged(&widget("a", "{}"), &config);
        assert_eq!(run.code, 2);
        assert_says(&run.errors("line message").concat(), &[error]);
    }
}

#[test]
fn an_allowed_finding_hides_no_other_not_even_that_of_a_rule() {
    let rules =
        json!([{"rule": "self.low <= 5", "message": "too high"}, {"rule": "self.site != ''"}]);
    let mut spec = object(
        json!({"site": {"type": "string"}, "low": {"type": "integer"}, "host": {"type": "string", "pattern": "^[a-z]+$"}}),
    );
    (spec["required"], spec["x-kubernetes-validations"]) = (json!(["site"]), rules);
    let scratch = Scratch::default();
    scratch.write("crds.json", crd("Widget", object(json!({"spec": spec}))).to_string());
    let config = [
        entry("spec.site", ""),
        entry("spec.host", ""),
        entry("sops", "").replace("'Widget'", "'*'"),
    ];
    scratch.write("crdsmith.toml", config.concat());
    let judge = |low: u8| {
        scratch.write(
            "in.yaml",
            widget("a", &format!("{{low: {low}, host: '${{HOST}}'}}")) + "sops: {version: 3}\n",
        );
        Run::new(&scratch, "in.yaml --crds crds.json")
    };
    assert_eq!((judge(5).code, judge(6).code), (0, 1));
    assert_says(&judge(6).causes("message allowed").join("\n"), &["too high null"]);
}

#[test]
fn the_printed_entries_accept_todays_findings_and_no_new_one() {
    let scratch = with_crd();
    let odd =
        r#"{size: 11, ports: [{}, {}], limits: {"a.b\"\u202e\n": x}, source: {}, shape: flat}"#;
    scratch.write(
        "in.yaml",
        [widget("a", odd), widget("b", "{}").replace("Widget", "Other")].join("---\n"),
    );
    let (code, entries, _) =
        run(&mut crdsmith!(scratch, "validate in.yaml --print-allow --crds crds.json"));
    scratch.write("crdsmith.toml", entries);
    let after = Run::new(&scratch, "in.yaml --crds crds.json");
    assert_eq!((code, after.code, after.warnings("message")), (0, 0, vec![]), "{}", after.json);
    scratch.write("in.yaml", widget("new", "{size: 11}"));
    assert_eq!(Run::new(&scratch, "in.yaml --crds crds.json").code, 1);
}

/// Allows the findings of the spec `today`. Returns the exit codes for that and then for `later`.
fn after_allowing(spec_schema: &Value, today: &str, later: &str, flags: &str) -> [i32; 2] {
    let scratch = Scratch::default();
    scratch.write("crds.json", crd("Widget", object(json!({"spec": spec_schema}))).to_string());
    scratch.write("in.yaml", widget("a", today));
    let print = format!("validate in.yaml --print-allow {flags} --crds crds.json");
    scratch.write("crdsmith.toml", run(&mut crdsmith!(scratch, &print)).1);
    [today, later].map(|spec| {
        scratch.write("in.yaml", widget("a", spec));
        Run::new(&scratch, &format!("in.yaml {flags} --crds crds.json")).code
    })
}

#[test]
fn a_printed_entry_accepts_no_other_rule_or_value_of_its_field() {
    let hosts = json!({"type": "array", "items": {"type": "string", "pattern": "^[a-z]+$"}});
    let (number, mode) = (json!({"type": "integer"}), json!({"type": "string", "enum": ["on"]}));
    let mut spec = object(json!({"a": number, "b": number, "hosts": hosts, "mode": mode}));
    spec["x-kubernetes-validations"] = json!([{"rule": "self.a < 5"}, {"rule": "self.b < 5"}]);
    for (today, later, flags) in [
        ("{a: 9, b: 1}", "{a: 9, b: 9}", ""),
        ("{a: 1, b: 1, hosts: ['${X}']}", "{a: 1, b: 1, hosts: ['${X}', 'BAD']}", ""),
        ("{a: 1, b: 1, hosts: null}", "{a: 1, b: 1, hosts: red}", "--server-side"),
        ("{a: 1, b: 1, mode: odd}", "{a: 1, mode: odd}", ""),
    ] {
        assert_eq!(after_allowing(&spec, today, later, flags), [0, 1], "{later}");
    }
    let mut item = object(json!({"c": number}));
    item["x-kubernetes-map-type"] = "atomic".into();
    item["x-kubernetes-validations"] = json!([{"rule": "self.c < 5"}]);
    let set = json!({"type": "array", "x-kubernetes-list-type": "set", "items": item});
    let spec = object(json!({"set": set}));
    assert_eq!(
        after_allowing(&spec, "{set: [{c: 1}]}", "{set: [{c: 9}]}", "--server-side"),
        [0, 1]
    );
}

#[test]
fn a_message_is_matched_whole_but_for_its_stars() {
    for (message, code) in [("*11*", 0), ("Invalid*: 11*10", 0), ("11", 1), ("*12*", 1), ("*", 0)] {
        let config = entry("spec.size", &format!("message = '{message}'")).replace("[[", "[[ ");
        assert_eq!(judged(&widget("a", "{size: 11}"), &config).code, code, "{message}");
    }
}

#[test]
fn a_file_outside_the_named_folder_is_not_accepted_however_it_is_reached() {
    let scratch = with_crd();
    scratch.write("prod/in.yaml", widget("a", "{size: 11}"));
    scratch.write("dev/in.yaml", widget("a", "{size: 11}"));
    scratch.write("crdsmith.toml", entry("spec.size", "file = 'dev'"));
    let code = |file: &str| Run::new(&scratch, &format!("{file} --crds crds.json")).code;
    assert_eq!(["dev/in.yaml", "dev/../prod/in.yaml"].map(code), [0, 1]);
}

#[test]
fn an_object_that_the_server_would_not_read_cannot_be_allowed() {
    let manifest = widget("a", "{size: 11}").replace("  name:", "  labels: {v: 1}\n  name:");
    assert_eq!(judged(&manifest, &entry("metadata.labels.v", "")).code, 1);
    let scratch = with_crd();
    scratch.write("in.yaml", manifest);
    let (code, entries, messages) =
        run(&mut crdsmith!(scratch, "validate in.yaml --print-allow --crds crds.json"));
    assert_eq!((code, entries.as_str()), (1, ""));
    assert_says(&messages, &["metadata.labels"]);
}

#[test]
fn an_allowed_finding_does_not_hide_the_warning_about_an_apply() {
    let run = judged(&widget("a", "{size: 11, ports: null}"), &entry("spec.size", ""));
    assert_eq!(run.code, 0);
    assert_says(&run.warnings("message").concat(), &["a server-side apply refuses this"]);
}

#[test]
fn no_output_has_a_piece_of_a_password_that_yaml_took_for_a_key() {
    let password = json!({"type": "string", "format": "password"});
    let spec = object(json!({"users": {"type": "object", "additionalProperties": password}}));
    let scratch = Scratch::default();
    scratch.write("crds.json", crd("Widget", object(json!({"spec": spec}))).to_string());
    scratch.write("in.yaml", widget("a", "{users: {bob: abc,hunter2}}"));
    for flags in ["", "--server-side", "--server-side --print-allow", "--server-side --format json"]
    {
        let (_, text, messages) =
            run(&mut crdsmith!(scratch, &format!("validate in.yaml {flags} --crds crds.json")));
        let all = text + &messages;
        assert!(all.contains("<redacted>") && !all.contains("hunter2"), "{all}");
    }
}
