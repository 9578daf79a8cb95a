//! Suggested rules: which are live, which are guesses, and that they hold together.

use std::fs;

use crdsmith::{Input, Settings};
use crdsmith_tests::crd::{object, versioned};
use crdsmith_tests::{fixture, repository};
use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::{accepted, input, report};

/// Returns the number of fields that were undecided.
#[track_caller]
fn paste_and_generate(input: Input) -> usize {
    let before = report(vec![input.clone()], "");
    let generate = |rules: &str| {
        let mut settings = Settings::from_toml("crdsmith.toml", &format!("[webhook]\n{rules}"))?;
        settings.inputs.push(input.clone());
        crdsmith::generate(&settings).map(drop)
    };
    if before.undecided.is_empty() {
        assert_eq!(before.rules, "");
        return 0;
    }
    assert!(generate("").is_err());
    // The rules that are certain hold without any guess.
    assert!(!report(vec![input.clone()], &before.rules).rules.contains("Certain"));

    let rules = accepted(&before.rules);
    let after = report(vec![input.clone()], &rules);
    if !rules.contains("No suggestion") {
        assert_eq!((after.undecided.len(), after.rules.as_str()), (0, ""), "{rules}");
        generate(&rules).unwrap_or_else(|problems| panic!("{problems}\n{rules}\n{input:?}"));
    }
    before.undecided.len()
}

#[test]
fn for_the_example_and_the_fixtures() {
    let example = repository().join("generated-examples/database-cluster/crds.yaml");
    assert!(paste_and_generate(example.into()) > 0);
    for case in fs::read_dir(fixture("cases")).unwrap() {
        let crds = case.unwrap().path().join("crds.yaml");
        if crds.exists() {
            paste_and_generate(crds.into());
        }
    }
}

#[test]
fn for_differences_inside_an_object_that_moved() {
    let holder = |name: &str, ty: &str| {
        object(
            json!({ "spec": object(json!({ name: object(json!({ "size": { "type": ty } })) })) }),
        )
    };
    let crd =
        versioned("Widget", [("v2", holder("disks", "string")), ("v1", holder("disk", "integer"))]);
    assert!(paste_and_generate(input(&[crd])) > 0);
}

fn random_schema(rng: &mut Rng, depth: u8) -> Value {
    match rng.u8(..if depth == 0 { 3 } else { 7 }) {
        0 => json!({ "type": "string" }),
        1 => json!({ "type": "integer" }),
        2 => json!({ "type": "boolean" }),
        3 => json!({ "type": "array", "items": random_schema(rng, depth - 1) }),
        4 => json!({ "type": "object", "additionalProperties": random_schema(rng, depth - 1) }),
        _ => random_object(rng, depth - 1),
    }
}

fn random_object(rng: &mut Rng, depth: u8) -> Value {
    let names = ["size", "sizes", "host", "a.b", "q\"'\\"];
    let mut field = |name: &str| rng.bool().then(|| (name.to_owned(), random_schema(rng, depth)));
    object(names.into_iter().filter_map(&mut field).collect::<Map<_, _>>().into())
}

#[test]
fn for_random_versions() {
    let mut rng = Rng::with_seed(5);
    let mut undecided = 0;
    for _ in 0..crdsmith_tests::cases(40) {
        let version = |name| (name, object(json!({ "spec": random_object(&mut rng, 2) })));
        let crd = versioned("Widget", ["v1", "v2", "v3"].map(version));
        undecided += paste_and_generate(input(&[crd]));
    }
    assert!(undecided > 100);
}

/// Each suggestion for two versions of a `spec`, as its sort and the keys after `versions`.
fn suggested(old: Value, new: Value) -> Vec<String> {
    let [old, new] = [old, new].map(|spec| object(json!({ "spec": spec })));
    let rules = report(vec![input(&[versioned("Widget", [("v2", new), ("v1", old)])])], "").rules;
    let brief = |text: &str| {
        let (sort, _) = text.trim().trim_start_matches("## ").split_once(':').unwrap();
        let keys = text.trim().lines().skip(4);
        assert!(keys.clone().all(|line| line.starts_with('#') == (sort != "Certain")), "{text}");
        let keys = keys.map(|line| line.split_once(" = ").unwrap().1.replace(['"'], ""));
        format!("{sort}: {}", Vec::from_iter(keys).join(" "))
    };
    rules.split_terminator("\n\n").map(brief).collect()
}

fn text(description: &str) -> Value {
    json!({ "type": "string", "description": description })
}

#[test]
fn a_rule_is_live_only_if_nothing_else_can_be_meant() {
    let (region, plain) = (text("Where the cluster runs."), json!({"type": "string"}));
    let placed = |field: &Value| json!({"placement": object(json!({"region": field}))});
    let list = json!({"type": "array", "items": plain});
    let (mut twice, mut twice_placed) = (json!({"region": region}), placed(&region));
    for fields in [&mut twice, &mut twice_placed] {
        fields["backup"] = object(json!({"region": region}));
    }
    for (old, new, expected) in [
        (json!({"region": region}), placed(&region), "Certain: spec.region spec.placement.region"),
        (json!({"hostID": plain}), json!({"hostId": plain}), "Certain: spec.hostID spec.hostId"),
        (json!({"host": plain}), json!({"host": list}), "Certain: spec.host spec.host list"),
        (json!({"region": plain}), placed(&plain), "A guess: spec.region spec.placement.region"),
        (twice, twice_placed, "A guess: spec.region spec.placement.region"),
        (json!({"host": plain}), json!({"address": plain}), "A guess: spec.host spec.address"),
        (
            json!({"wait": plain}),
            json!({"wait": {"type": "integer"}}),
            "A guess: spec.wait spec.wait scalar",
        ),
        (
            json!({"wait": plain}),
            json!({"waitSeconds": {"type": "integer"}}),
            "A guess: spec.wait spec.waitSeconds seconds",
        ),
        (
            json!({"host": plain}),
            json!({"host": object(json!({}))}),
            "A guess: spec.host spec.host [widget_host_to_v2, widget_host_to_v1]",
        ),
    ] {
        assert_eq!(suggested(object(old), object(new)), [expected]);
    }
}

#[test]
fn descriptions_and_shapes_pair_fields_whose_names_do_not() {
    let (key, door) = (text("The secret that unlocks the disk."), text("Who may open the door."));
    let choice = |values| json!({"type": "string", "enum": values});
    let (age, speed) = (choice(["Oldest", "Newest"]), choice(["Fast", "Slow"]));
    let retired = |key| text(&format!("Deprecated: use `{key}`."));
    let plain = json!({"type": "string"});
    for (old, new) in [
        (json!({"a": key, "b": door}), json!({"x": door, "y": key})),
        (json!({"a": age, "b": speed}), json!({"x": speed, "y": age})),
        (json!({"a": retired("y"), "b": retired("x")}), json!({"x": plain, "y": plain})),
    ] {
        let found = suggested(object(old), object(new));
        assert_eq!(found, ["A guess: spec.a spec.y", "A guess: spec.b spec.x"]);
    }
    let [old, new] = ["minSize", "maxSize"].map(|key| object(json!({ key: plain })));
    assert_eq!(suggested(old, new), ["A guess: spec.minSize true", "A guess: spec.maxSize true"]);
}

#[test]
fn a_field_that_stays_in_place_may_have_given_way_to_another() {
    let (lax, strict) =
        (text("Counts machines whose node booted."), text("Replicas with a true condition."));
    let old = json!({"ready": lax, "next": object(json!({"ready": strict}))});
    let new = json!({"ready": strict, "legacy": object(json!({"ready": lax}))});
    assert_eq!(
        suggested(object(old), object(new)),
        ["A guess: spec.next.ready spec.ready", "A guess: spec.ready spec.legacy.ready"]
    );
}

#[test]
fn neither_a_required_field_nor_the_status_is_carried() {
    let mut old = object(json!({"class": {"type": "string"}}));
    old["required"] = json!(["class"]);
    let new = object(json!({"paused": {"type": "boolean"}}));
    assert_eq!(suggested(old, new), ["A guess: spec.paused true", "No suggestion: "]);

    let status = object(json!({"phase": {"type": "string"}}));
    let nested = object(json!({"spec": object(json!({"status": {"type": "boolean"}}))}));
    let old = object(json!({"spec": object(json!({})), "status": status}));
    let rules =
        report(vec![input(&[versioned("Widget", [("v2", nested), ("v1", old)])])], "").rules;
    assert!(rules.contains("`status` of Widget v1 is too much to carry"), "{rules}");
    assert!(!rules.contains("from = \"status\""), "{rules}");
}
