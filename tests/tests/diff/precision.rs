//! What lets a team leave `diff` switched on: few false breaks, one finding for one change, and `[[allow]]`.

use crdsmith_tests::command::assert_says;
use crdsmith_tests::crd::{object, versioned};
use crdsmith_tests::{crdsmith, fixture, scratch::Scratch};
use serde_json::json;

use super::*;

fn of_fault(name: &str) -> Report {
    report(
        ["old", "new"].map(|side| fixture(&format!("faults/{name}/{side}.yaml")).into()).into(),
        "",
    )
}

#[test]
fn a_pattern_breaks_only_if_it_refuses_a_string_that_passed() {
    assert_eq!(summary(&of_fault("diff-equal-pattern")), "changed spec.u");
    assert_eq!(
        summary(&of_fault("diff-enum-to-pattern")),
        "loosened spec.fuel; tightened spec.fuel"
    );
    let text =
        |pattern: &str| with_spec(json!({"type": "string", "pattern": pattern, "maxLength": 9}));
    assert_eq!(summary(&revisions(&text("^[a-z]+$"), &text("^[a-z0-9]{1,9}$"))), "loosened spec");
    // Only one string is lost, which no guess would find.
    let narrower = revisions(&text("^[0-9]{3}$"), &text("^([^7]..|7[^3].|73[^1])$"));
    assert_eq!(
        narrower.differences().next().unwrap().witness.as_ref().unwrap().object["spec"],
        "731"
    );
}

#[test]
fn a_witness_is_refused_for_the_change_that_it_is_shown_under() {
    let report = of_fault("diff-witness-for-another-cause");
    let witnessed = report.differences().filter(|it| it.witness.is_some()).map(|it| it.keyword);
    assert_eq!(Vec::from_iter(witnessed), ["maxLength"]);
}

#[test]
fn one_change_to_a_shared_shape_is_one_difference_whose_places_are_allowed_one_by_one() {
    let with = |port: Value| {
        let shape = object(json!({"port": port}));
        with_spec(object(
            json!({"a": shape, "b": shape, "c": {"type": "array", "items": shape}, "size": port}),
        ))
    };
    let sides = [json!({"type": "integer"}), json!({"type": "integer", "minimum": 0})]
        .map(|it| input(&[with(it)]));
    let places = |config: &str| {
        let report = report(sides.to_vec(), config);
        let line = |it: &Difference| {
            format!("{} {:?} {:?}", it.path.as_ref().unwrap(), it.also_at, it.allowed)
        };
        Vec::from_iter(report.differences().map(line))
    };
    assert_eq!(
        places(""),
        [r#"spec.a.port ["spec.b.port", "spec.c[*].port"] None"#, "spec.size [] None"]
    );
    let allowed = places("[[allow]]\nkind = 'Widget'\npath = 'spec.b.port'\nreason = 'unused'");
    assert_eq!(
        allowed[..2],
        [r#"spec.a.port ["spec.c[*].port"] None"#, r#"spec.b.port [] Some("unused")"#]
    );
}

#[test]
fn a_new_optional_field_that_another_version_lacks_breaks_only_if_it_cannot_be_stored() {
    let revision = |has_field: [bool; 2]| {
        let schema = |has| {
            object(
                json!({"spec": object(if has { json!({"lid": {"type": "string"}}) } else { json!({}) })}),
            )
        };
        let mut crd = versioned("Widget", ["v1", "v2"].into_iter().zip(has_field.map(schema)));
        (0..2).for_each(|at| crd["spec"]["versions"][at]["storage"] = (at == 1).into());
        crd
    };
    let old = revision([false, false]);
    assert_eq!(
        summary(&revisions(&old, &revision([false, true]))),
        "added spec.lid; added spec.lid"
    );
    assert_eq!(
        summary(&revisions(&old, &revision([true, false]))),
        "added spec.lid; added spec.lid objects clients"
    );
}

#[test]
fn the_gate_can_fail_only_on_witnesses_and_print_its_entries() {
    let scratch = Scratch::default();
    let with = |rule: &str| {
        with_spec(json!({"type": "integer", "x-kubernetes-validations": [{"rule": rule}]}))
            .to_string()
    };
    // `diff` does no arithmetic, so it cannot tell that the second rule is looser.
    for (file, rule) in [("old", "self > 1"), ("looser", "self / 2 > -1"), ("tighter", "self > 2")]
    {
        scratch.write(&format!("{file}.json"), with(rule));
    }
    let run = |arguments: &str| {
        crdsmith!(scratch, &format!("diff old.json {arguments}")).output().unwrap()
    };
    let code = |arguments| run(arguments).status.code().unwrap();
    assert_eq!(
        ["looser.json", "looser.json --fail-on witnessed", "tighter.json --fail-on witnessed"]
            .map(code),
        [1, 0, 1]
    );
    scratch.write("crdsmith.toml", run("looser.json --print-allow").stdout);
    let output = run("looser.json");
    assert!(output.status.success());
    assert_says(&String::from_utf8(output.stdout).unwrap(), &["[allowed: ", "Allowed: 1."]);
    assert_says(
        &crdsmith_tests::command::stderr(&run("old.json")),
        &["matches no finding of `diff`"],
    );
}

#[test]
fn a_break_of_every_object_needs_no_witness_and_an_entry_accepts_only_its_own_change() {
    let scratch = crdsmith_tests::scratch::Scratch::default();
    let with = |longest: u8| with_spec(json!({"type": "string", "maxLength": longest})).to_string();
    let is_namespaced = with(63).contains("Namespaced");
    let [from, to] =
        if is_namespaced { ["Namespaced", "Cluster"] } else { ["Cluster", "Namespaced"] };
    scratch.write("moved.json", with(63).replace(from, to));
    [63, 40, 4].into_iter().for_each(|it| drop(scratch.write(&format!("{it}.json"), with(it))));
    let run = |rest: &str| crdsmith!(scratch, &format!("diff 63.json {rest}")).output().unwrap();
    assert_eq!(run("moved.json --fail-on witnessed").status.code(), Some(1));
    scratch.write("crdsmith.toml", run("4.json --print-allow").stdout);
    assert_eq!(["4.json", "40.json"].map(|file| run(file).status.code()), [Some(0), Some(1)]);
}

#[test]
fn witnesses_are_limited_in_size_and_every_break_is_still_found() {
    let nested = |ty: &str| {
        let lists = (0..5).fold(
            json!({"type": ty}),
            |items, _| json!({"type": "array", "minItems": 30, "items": items}),
        );
        with_spec(json!({"type": "object", "properties": {"a": lists}, "required": ["a"]}))
    };
    assert_eq!(
        summary(&revisions(&nested("string"), &nested("integer"))),
        "retyped spec.a[*][*][*][*][*] objects clients"
    );

    let names = Vec::from_iter((0..1_000).map(|it| format!("field{it}")));
    let wide = |ty: &str| {
        let fields = Value::from_iter(names.iter().map(|name| (name, json!({"type": ty}))));
        with_spec(json!({"type": "object", "properties": fields, "required": names}))
    };
    let report = revisions(&wide("string"), &wide("integer"));
    assert_eq!(report.differences().filter(|it| it.breaks.objects).count(), 1_000);
    assert!((100..400).contains(&report.differences().filter(|it| it.witness.is_some()).count()));
}

#[test]
fn an_enum_that_leaves_all_of_breaks_only_if_it_loses_a_value() {
    let listed = |values: Value| json!({"type": "string", "allOf": [{"enum": values}]});
    let to = |values: Value| {
        summary(&revisions(
            &with_spec(listed(json!(["a", "b"]))),
            &with_spec(json!({"type": "string", "enum": values})),
        ))
    };
    assert_eq!(to(json!(["a", "b"])), "tightened spec; loosened spec");
    assert_eq!(to(json!(["a"])), "tightened spec objects clients; loosened spec");
}

#[test]
fn unchanged_crds_get_one_line_though_a_field_is_undecided() {
    let version = |key: &str| object(json!({"spec": object(json!({key: {"type": "string"}}))}));
    let crd = versioned("Widget", [("v1", version("colour")), ("v2", version("color"))]);
    let report = revisions(&crd, &crd);
    assert!(!report.undecided.is_empty());
    assert_eq!(report.to_string(), "No differences.");
}
