//! `crdsmith diff --rust`, and the setting `non-exhaustive`.

use crdsmith_tests::command::{assert_says, fail, stderr};
use crdsmith_tests::crd::{crd, generate_without_copy, object, versioned};
use crdsmith_tests::scratch::{Scratch, cargo, succeed};
use crdsmith_tests::{crdsmith, fixture};
use serde_json::{Value, json};

use super::random_crds;

/// The step of semver, and then each change as its sort and its message.
fn changes(old: &Value, new: &Value, config: &str) -> Vec<String> {
    let scratch = Scratch::default();
    for (path, text) in
        [("old.json", old.to_string()), ("new.json", new.to_string()), ("c.toml", config.into())]
    {
        scratch.write(path, text);
    }
    let output = crdsmith!(scratch, "diff new.json --base old.json --rust --json --config c.toml")
        .output()
        .unwrap();
    let report: Value =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    assert_eq!(output.status.code(), Some(i32::from(report["semver"] == "major")));
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let changes = report["changes"].as_array().unwrap().iter();
    let changes = changes.map(|it| format!("{} {}", text(&it["change"]), text(&it["message"])));
    [text(&report["semver"])].into_iter().chain(changes).collect()
}

fn kiln(fields: Value, keywords: Value) -> Value {
    let mut spec = object(fields);
    spec.as_object_mut().unwrap().extend(keywords.as_object().cloned().unwrap_or_default());
    crd("Kiln", object(json!({ "spec": spec })))
}

fn with_field(schema: Value) -> Value {
    kiln(json!({ "a": schema }), json!({}))
}

#[test]
fn a_new_variant_and_a_split_type_break_unless_the_crate_is_non_exhaustive() {
    let scratch = Scratch::default();
    let run = |flags: &str| {
        let revisions =
            ["old", "new"].map(|name| fixture(&format!("faults/rust-api-break/{name}.yaml")));
        crdsmith!(scratch, flags).args(revisions).output().unwrap()
    };
    assert_says(&stderr(&run("diff")), &["may no longer compile", "--rust"]);
    let output = run("diff --rust");
    assert_eq!(output.status.code(), Some(1));
    assert_says(
        &String::from_utf8_lossy(&output.stdout),
        &[
            "variant `",
            "::spec::Mode",
            "is now 2 types",
            "::spec::Inlet",
            "::spec::Outlet",
            "a major release",
        ],
    );

    scratch.write("crdsmith.toml", "non-exhaustive = true");
    assert_says(&stderr(&run("diff --rust")), &["add `--config crdsmith.toml`"]);
    let output = run("diff --rust --config crdsmith.toml");
    assert!(output.status.success());
    assert_says(&String::from_utf8_lossy(&output.stdout), &["a minor release"]);
    assert_says(&fail(&mut crdsmith!(scratch, "diff a.yaml --rust")), &["--base"]);
}

#[test]
fn each_sort_of_change_is_named_once() {
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
    let (plain, pair) =
        (with_field(text.clone()), |keywords| kiln(json!({"a": text, "b": number}), keywords));
    let union = json!({"maxProperties": 1});
    let cases: [(&Value, Value, &[&str]); 9] = [
        (
            &plain,
            with_field(json!({"type": "string", "maxLength": 3, "description": "A."})),
            &["patch"],
        ),
        (
            &plain,
            with_field(number.clone()),
            &["major", "changed field `a: Option<String>` is now `a: Option<i64>`"],
        ),
        (&pair(json!({})), plain.clone(), &["major", "removed field `b: Option<i64>`"]),
        (
            &with_field(json!({"type": "string", "default": "x"})),
            plain.clone(),
            &["major", "removed function `a_or_default(&self) -> &str`"],
        ),
        (
            &plain,
            kiln(json!({"a": text}), json!({"required": ["a"]})),
            &[
                "major",
                "removed trait `Default`",
                "changed field `a: Option<String>` is now `a: String`",
                "changed function `new() -> Self` is now `new(impl Into<String>) -> Self`",
                "added function `builder().a(_).build()`",
            ],
        ),
        (
            &pair(json!({})),
            pair(union.clone()),
            &[
                "minor",
                "added function `a(impl Into<String>) -> Self`",
                "added function `b(i64) -> Self`",
                "added function `choice(&self) -> Option<Choice<'_>>`",
            ],
        ),
        (
            &with_field(json!({"type": "array", "items": text})),
            with_field(json!({"type": "array", "items": text, "x-kubernetes-list-type": "set"})),
            &["major", "changed cursor `a: Whole<Vec<String>>` is now `a: Set<String>`"],
        ),
        (
            &versioned("Kiln", [("v1", object(json!({})))]),
            versioned("Kiln", [("v2", object(json!({})))]),
            &[
                "major",
                "removed a version of a kind, with all its types",
                "added a version of a kind, with all its types",
            ],
        ),
        (
            &kiln(json!({"a": object(json!({})), "b": object(json!({"c": text}))}), json!({})),
            kiln(json!({"a": object(json!({})), "b": object(json!({}))}), json!({})),
            &[
                "major",
                "removed field `c: Option<String>`",
                "merged 2 types are now the one at `example_com::v1::kiln::spec::A`",
            ],
        ),
    ];
    for (old, new, expected) in cases {
        assert_eq!(changes(old, &new, ""), expected);
    }

    let mut with_status = plain.clone();
    with_status["spec"]["versions"][0]["subresources"] = json!({"status": {}});
    assert!(
        changes(&with_status, &plain, "").contains(&"removed trait `StatusSubresource`".to_owned())
    );
    let three = kiln(json!({"a": text, "b": number, "c": text}), union.clone());
    assert!(changes(&pair(union), &three, "").contains(&"grown variant `C`".to_owned()));
}

#[test]
fn settings_may_name_what_only_the_newer_revision_has() {
    let (old, new) = (kiln(json!({}), json!({})), with_field(json!({"type": "string"})));
    let config = "override = [{ kind = 'Kiln', path = 'spec.a', field-name = 'first' }]";
    assert_eq!(changes(&old, &new, config), ["major", "grown field `first: Option<String>`"]);
}

/// Adds an optional field to some objects of a CRD's schemas, and a value to some enums.
fn grow(schema: &mut Value, random: &mut fastrand::Rng) {
    for key in ["items", "additionalProperties"] {
        schema.get_mut(key).into_iter().for_each(|inner| grow(inner, random));
    }
    let is_embedded = schema["x-kubernetes-embedded-resource"] == true;
    if let Some(fields) = schema.get_mut("properties").and_then(Value::as_object_mut) {
        fields.values_mut().for_each(|field| grow(field, random));
        if !fields.is_empty() && !is_embedded && random.bool() {
            fields.insert("zzNew".into(), json!({"type": "string"}));
        }
    }
    if let Some(values) = schema.get_mut("enum").and_then(Value::as_array_mut)
        && values.iter().any(Value::is_string)
    {
        values.push("zzNew".into());
    }
}

#[test]
fn random_additions_break_only_an_exhaustive_crate_and_their_removal_breaks_any() {
    for seed in 0..4 {
        let (old, mut random) =
            (Value::from(random_crds::crds(seed)), fastrand::Rng::with_seed(seed));
        let mut new = old.clone();
        for crd in new.as_array_mut().unwrap() {
            for version in crd["spec"]["versions"].as_array_mut().unwrap() {
                grow(&mut version["schema"]["openAPIV3Schema"], &mut random);
            }
        }
        assert_eq!(changes(&old, &old, "kopium-names = true"), ["patch"]);
        assert_eq!(changes(&old, &new, "")[0], "major");
        let additions = changes(&old, &new, "non-exhaustive = true");
        assert_eq!(additions[0], "minor", "{additions:?}");
        assert_eq!(changes(&new, &old, "non-exhaustive = true")[0], "major");
    }
}

#[test]
fn a_program_on_a_non_exhaustive_crate_compiles_before_and_after_additions() {
    const PROGRAM: &str = "
        use published::example_com::v1::{KilnSpec, kiln::spec::{A, B, a::Choice}};
        trait Mine {}
        impl Mine for A {}
        impl Mine for B {}
        #[deny(unreachable_patterns)]
        fn main() {
            let KilnSpec { a, .. } = KilnSpec::new().with_a(A::gas(1));
            match a.unwrap().choice() { Some(Choice::Gas(_) | Choice::Wood(_)) | None => {}, Some(_) => {} }
        }";
    let scratch = Scratch::default();
    let fuel = |keys: &[&str]| {
        let fields = Value::from_iter(keys.iter().map(|key| (*key, json!({"type": "integer"}))));
        json!({"type": "object", "properties": fields, "maxProperties": 1})
    };
    for keys in [&["gas", "wood"][..], &["gas", "oil", "wood"]] {
        let crd = kiln(json!({"a": fuel(keys), "b": fuel(&["gas", "wood"])}), json!({}));
        let generated =
            generate_without_copy(&[crd], "name = 'published'\nnon-exhaustive = true").unwrap();
        generated.write(&scratch.path("published")).unwrap();
        scratch.write("published/examples/user.rs", PROGRAM);
        succeed(&mut cargo(&scratch.path("published"), &["check", "--quiet", "--examples"]));
    }
}
