//! What a manifest has and a stored object does not: placeholders, omitted defaults, spelling and patches.

use crdsmith_tests::command::assert_says;
use crdsmith_tests::crd::{object, versioned};
use crdsmith_tests::scratch::Scratch;
use serde_json::json;

use super::{ferry, parse, project, run};

/// A kind whose fields move, and whose defaults differ.
fn kilns() -> Scratch {
    let (count, text) = (json!({"type": "integer"}), json!({"type": "string"}));
    let or = |default: &str| json!({"type": "string", "default": default});
    let list = |item| json!({"type": "array", "items": object(item)});
    let root = |spec, phase| {
        let mut status = object(json!({"phase": text}));
        status["default"] = json!({"phase": phase});
        object(json!({"spec": object(spec), "status": status}))
    };
    let v1 = json!({
        "size": count, "mode": count, "zone": or("a"),
        "vents": list(json!({"name": text, "open": count})),
        "disks": list(json!({"policy": or("Retain")})),
    });
    let v2 = json!({
        "capacity": count, "file": object(json!({"mode": count})), "zone": or("a"),
        "ducts": list(json!({"id": text, "open": count})),
        "disks": list(json!({"onDelete": or("Delete")})),
    });
    let scratch = Scratch::default();
    let crd = versioned("Kiln", [("v1", root(v1, "New")), ("v2", root(v2, "Cold"))]);
    scratch.write("crd.json", crd.to_string());
    scratch.write(
        "crdsmith.toml",
        r#"
        inputs = ["crd.json"]
        [[conversion.rule]]
        kind = "Kiln"
        within = "spec"
        [conversion.rule.rename]
        size = "capacity"
        mode = "file.mode"
        vents = "ducts"
        "vents[*].name" = "ducts[*].id"
        "disks[*].policy" = "disks[*].onDelete"
        "#,
    );
    scratch
}

fn kiln(version: &str, spec: &str) -> String {
    ferry(version, spec).replace("trips.", "").replace("Ferry", "Kiln")
}

#[test]
fn a_value_of_another_type_moves_as_it_is_or_is_an_error() {
    let scratch = kilns();
    let old = "\n  size: ${SIZE}\n  mode: '7'\n  vents:\n  - name: 1\n    open: ${OPEN}";
    scratch.write("in.yaml", kiln("v1", old));
    assert_eq!(run(&scratch, "in.yaml --to v2").0, 1);
    let (code, out, messages) = run(&scratch, "in.yaml --to v2 --allow-invalid");
    assert_eq!(code, 0, "{messages}");
    let ducts = json!([{"id": 1, "open": "${OPEN}"}]);
    let spec = json!({"capacity": "${SIZE}", "file": {"mode": "7"}, "ducts": ducts});
    assert_eq!(parse(&out)["spec"], spec);

    let mut object = parse(&kiln("v1", ""));
    object["spec"] = json!({"size": 3.0});
    scratch.write("in.json", object.to_string());
    assert_eq!(parse(&run(&scratch, "in.json --to v2").1)["spec"], json!({"capacity": 3}));

    let (scratch, old) = (project(), ferry("v2", "\n  graceSeconds: ${GRACE}"));
    scratch.write("in.yaml", &old);
    let (code, out, messages) = run(&scratch, "in.yaml --to v1 --allow-invalid --drop-carried");
    assert_eq!((code, out), (1, old));
    assert_says(&messages, &["`spec.graceSeconds` is not an integer", "in.yaml:6:17"]);
}

#[test]
fn a_default_that_the_new_version_would_not_give_is_written_out() {
    let scratch = kilns();
    scratch.write("in.yaml", kiln("v1", " {disks: [{policy: Delete}, {}]}"));
    let (code, out, messages) = run(&scratch, "in.yaml --to v2");
    let new = kiln("v2", " {disks: [{onDelete: Delete}, {onDelete: Retain}]}");
    assert_eq!((code, parse(&out)), (0, parse(&new)));
    assert_says(&messages, &[r#"`spec.disks[1].onDelete` is written out as "Retain""#]);

    let rule = "[[conversion.rule]]\nkind = 'Kiln'\nfrom = 'spec.zone'\nto = 'spec.zone'";
    let config = scratch.read("crdsmith.toml") + rule + "\nfunctions = ['crate::a', 'crate::b']";
    scratch.write("crdsmith.toml", config);
    let (code, out, messages) = run(&scratch, "in.yaml --to v2");
    assert_eq!((code, parse(&out)), (0, parse(&new)), "{messages}");
    assert_says(&messages, &["the default of `spec.zone` in v1 cannot be converted here"]);
}

#[test]
fn a_moved_value_keeps_its_spelling_its_marker_and_the_order_around_it() {
    let scratch = kilns();
    scratch
        .write("in.yaml", kiln("v1", "\n  vents:\n  - name: a\n    open: 1\n  mode: 0644 # set"));
    let new = kiln("v2", "\n  ducts:\n  - id: a\n    open: 1\n  file:\n    mode: 0644 # set");
    assert_eq!(run(&scratch, "in.yaml --to v2").1, new);
}

#[test]
fn a_patch_that_would_act_otherwise_is_not_overwritten() {
    let scratch = project();
    scratch.write("apps/kustomization.yaml", "patches:\n- path: patch.yaml\n");
    let convert = |from, spec, to| {
        scratch.write("apps/patch.yaml", ferry(from, spec));
        let (code, _, messages) = run(&scratch, &format!("apps --to {to} --in-place"));
        (code, scratch.read("apps/patch.yaml"), messages)
    };
    for (from, spec, to, field) in [
        ("v1", " {menu: {tea: 2}}", "v2", "menu"),
        ("v2", " {menu: [{name: tea, price: 2}]}", "v1", "menu"),
        ("v1", " {menu: {tea: null}}", "v2", "menu"),
        ("v2", " {owner: null}", "v1", "ownerName"),
        ("v1", " {steam: null}", "v2", "steam.boiler"),
    ] {
        let (code, text, messages) = convert(from, spec, to);
        assert_eq!((code, text), (1, ferry(from, spec)), "{messages}");
        assert_says(&messages, &[&format!("would not do the same to `spec.{field}`")]);
    }
    let (code, text, messages) =
        convert("v1", " {ownerName: null, flag: null, tugs: [{id: 1}]}", "v2");
    assert_eq!((code, messages.contains("warning")), (0, false), "{messages}");
    let spec = json!({"owner": {"name": null}, "flag": null, "tugs": [{"id": 1}]});
    assert_eq!(parse(&text)["spec"], spec);
}

#[test]
fn each_item_of_a_long_list_keeps_its_layout_and_its_comment() {
    let list = |version: &str, size: &str, mode: &str| {
        let envelope = format!("apiVersion: example.com/{version}");
        let block = |n| {
            format!(
                "  - {envelope}\n    kind: Kiln\n    metadata: {{name: a{n}}}\n    spec:\n      {mode}: 0644 # {n}\n\n"
            )
        };
        let flow =
            format!("  - {{{envelope}, kind: Kiln, metadata: {{name: b}}, spec: {{{size}: 1}}}}\n");
        format!(
            "{envelope}\nitems:\n{}{flow}kind: KilnList\n",
            String::from_iter((0..2100).map(block))
        )
    };
    let scratch = kilns();
    scratch.write("in.yaml", list("v1", "size", "mode"));
    let (out, expected) =
        (run(&scratch, "in.yaml --to v2").1, list("v2", "capacity", "file:\n        mode"));
    assert_eq!(out.lines().zip(expected.lines()).find(|(a, b)| a != b), None);
    assert_eq!(out.len(), expected.len());
}

#[test]
fn comments_and_placeholders_follow_entries_into_a_keyed_list() {
    let scratch = project();
    let old = "\n  menu:\n    # Hot.\n    tea: ${TEA} # set\n    ale: 3";
    scratch.write("in.yaml", ferry("v1", old));
    let (code, out, messages) = run(&scratch, "in.yaml --to v2 --allow-invalid");
    let menu = json!([{"name": "ale", "price": 3}, {"name": "tea", "price": "${TEA}"}]);
    assert_eq!((code, &parse(&out)["spec"]["menu"]), (0, &menu), "{messages}");
    let lines = Vec::from_iter(out.lines().map(str::trim));
    assert!(lines.windows(2).any(|it| it == ["# Hot.", "- name: tea"]), "{out}");
    assert!(lines.iter().any(|it| it.contains("${TEA}") && it.ends_with("# set")), "{out}");
}

#[test]
fn a_placeholder_is_refused_where_a_table_may_replace_its_value() {
    let scratch = kilns();
    let rule = "[[conversion.rule]]\nkind = 'Kiln'\nfrom = 'spec.vents[*].open'\nto = 'spec.ducts[*].open'";
    scratch
        .write("crdsmith.toml", scratch.read("crdsmith.toml") + rule + "\nvalues = {5 = 6, 6 = 5}");
    scratch.write("in.yaml", kiln("v1", "\n  vents:\n  - open: ${OPEN}"));
    let (code, _, messages) = run(&scratch, "in.yaml --to v2 --allow-invalid");
    assert_eq!(code, 1);
    assert_says(
        &messages,
        &["`spec.vents[0].open` is not an integer, so the rules cannot convert it"],
    );
}

#[test]
fn equal_items_whose_values_change_keep_their_own_comments() {
    let scratch = project();
    let rule = "[[conversion.set.all]]\nfrom = 'waits[*]'\nto = 'waits[*]'\nchange = 'seconds'";
    scratch.write("crdsmith.toml", scratch.read("crdsmith.toml") + rule);
    scratch.write("in.yaml", ferry("v1", "\n  waits:\n  - 5s # first\n  - 5s # second"));
    let (_, out, messages) = run(&scratch, "in.yaml --to v2");
    assert!(out.contains("- 5 # first\n  - 5 # second\n"), "{out}{messages}");
}
