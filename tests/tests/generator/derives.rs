//! The traits in `derives` either compile or are refused.

use crdsmith_tests::crd::{crd, generate, generate_without_copy, object};
use crdsmith_tests::scratch::{Scratch, cargo, succeed};
use serde_json::{Value, json};

fn widget(field: Value) -> [Value; 1] {
    let inner = json!({"type": "object", "required": ["at"], "properties": {"at": field}});
    [crd("Widget", object(json!({"spec": object(json!({"inner": inner}))})))]
}

#[test]
fn one_that_cannot_be_derived_names_the_field_and_the_setting() {
    let time = json!({"type": "string", "format": "date-time"});
    let embedded = json!({"type": "object", "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true});
    for (derive, field, path) in [
        ("Ord", time, "`spec.inner.at`"),
        (
            "std::cmp::PartialOrd",
            json!({"x-kubernetes-preserve-unknown-fields": true}),
            "`spec.inner.at`",
        ),
        ("Hash", embedded, "`spec.inner.at.metadata`"),
    ] {
        let error =
            generate(&widget(field), &format!("\nderives = ['{derive}']")).unwrap_err().to_string();
        assert!(error.contains("crdsmith.toml:2") && error.contains(path), "{error}");
    }
}

/// `spec.outer` requires `inner`, which requires a field of this schema.
fn requiring(field: Value) -> [Value; 1] {
    let inner = json!({"type": "object", "required": ["at"], "properties": {"at": field}});
    let outer = json!({"type": "object", "required": ["inner"], "properties": {"inner": inner}});
    let fields = json!({"name": {"type": "string"}, "outer": outer});
    let spec = json!({"type": "object", "required": ["name"], "properties": fields});
    [crd("Widget", object(json!({"spec": spec})))]
}

fn default_at(path: &str) -> String {
    format!("[[override]]\nkind = 'Widget'\npath = '{path}'\nderives = ['Default']")
}

#[test]
fn default_passes_over_the_structs_that_cannot_have_it() {
    let crds = requiring(json!({"type": "string", "format": "date-time"}));
    for config in ["derives = ['Default']", &default_at("spec")] {
        let scratch = Scratch::default();
        let output = generate_without_copy(&crds, &format!("name = 'defaults'\n{config}")).unwrap();
        output.write(&scratch.path("")).unwrap();
        scratch.write(
            "src/handwritten.rs",
            "fn _spec() -> crate::example_com::v1::WidgetSpec {\n    Default::default()\n}\n",
        );
        succeed(&mut cargo(&scratch.path(""), &["check", "--quiet"]));
    }
}

#[test]
fn default_is_refused_for_such_a_struct_that_an_override_names() {
    let crds = requiring(json!({"type": "string", "enum": ["a"]}));
    for everywhere in ["", "derives = ['Default']"] {
        let config = format!("{everywhere}\n{}", default_at("spec.outer"));
        let error = generate(&crds, &config).unwrap_err().to_string();
        for part in ["crdsmith.toml:5", "`spec.outer` of Widget", "requires `inner.at`"] {
            assert!(error.contains(part), "{error}");
        }
    }
}

#[test]
fn the_others_compile_on_every_type_below_the_root() {
    let fields = json!({
        "ratio": {"type": "number"},
        "value": {"type": "object", "properties": {"text": {"type": "string"}}},
        "port": {"x-kubernetes-int-or-string": true},
        "note": {"type": "string", "nullable": true},
        "mode": {"type": "string", "enum": ["a"]},
        "labels": {"type": "object", "additionalProperties": {"type": "array", "items": {"type": "boolean"}}},
    });
    let scratch = Scratch::default();
    let config = "name = 'derived'\nderives = ['Debug', 'Default', 'Hash', 'Ord']";
    generate_without_copy(&widget(object(fields)), config)
        .unwrap()
        .write(&scratch.path(""))
        .unwrap();
    scratch.write(
        "src/handwritten.rs",
        "fn _is<T: Default + Ord + std::hash::Hash>() {\n    _is::<crate::example_com::v1::WidgetSpec>();\n}\n",
    );
    succeed(&mut cargo(&scratch.path(""), &["check", "--quiet"]));
}

/// The crate's own test. utoipa reads serde's attributes, and knows none of the runtime's types.
const UTOIPA_TEST: &str = r##"
use utoipa::{PartialSchema, ToSchema};
use utoipa_derived::example_com::v1::{pool::spec::{Limits, limits::PoolMode}, widget::WidgetSpec};
use utoipa_derived::runtime::serde_json::{from_value, json};

#[test]
fn the_schema_has_the_json_names_and_reading_stays_lossless() {
    let limits = json!(Limits::schema());
    assert_eq!(Vec::from_iter(limits["properties"].as_object().unwrap().keys()), ["maxSize", "poolMode"]);
    let values = ["session", "transaction"].map(|value| json!([value]));
    let modes = json!(PoolMode::schema());
    assert!(modes["oneOf"].as_array().unwrap().iter().map(|it| &it["enum"]).eq(&values), "{modes}");
    assert_eq!(Limits::name(), "example_com.v1.pool.spec.Limits");
    let widget = json!(WidgetSpec::schema());
    assert_eq!(widget["properties"]["startTimes"]["items"]["type"], "string");
    assert!(widget["properties"]["value"].to_string().contains("widget.spec.Value"), "{widget}");

    let stored = json!({"maxSize": 1, "poolMode": "newer", "newer": true});
    assert_eq!(json!(from_value::<Limits>(stored.clone()).unwrap()), stored);
}
"##;

#[test]
fn a_derive_of_another_crate_compiles_and_sees_the_json_names() {
    let times = json!({"type": "array", "items": {"type": "string", "format": "date-time"}});
    let spec = object(json!({
        "startTimes": times,
        "type": {"type": "string", "nullable": true},
        "inner": {"type": "object", "nullable": true, "properties": {"ratio": {"type": "number"}}},
        "value": {"type": "object", "properties": {"text": {"type": "string"}}},
        "port": {"x-kubernetes-int-or-string": true},
        "extra": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
    }));
    let pool =
        std::fs::read_to_string(crdsmith_tests::fixture("faults/third-party-derive/crd.yaml"));
    let crds = [
        serde_saphyr::from_str(&pool.unwrap()).unwrap(),
        crd("Widget", object(json!({"spec": spec}))),
    ];
    let config = "name = 'utoipa-derived'\nderives = ['utoipa::ToSchema']";
    let (scratch, generated) = (Scratch::default(), generate_without_copy(&crds, config).unwrap());
    assert_eq!(generated.warnings().to_string(), "");
    generated.write(&scratch.path("")).unwrap();
    let manifest =
        scratch.read("Cargo.toml").replace("[dependencies]", "[dependencies]\nutoipa = '5'");
    scratch.write("Cargo.toml", manifest);
    scratch.write("tests/schema.rs", UTOIPA_TEST);
    succeed(&mut cargo(&scratch.path(""), &["test", "--test=schema"]));
}

#[test]
fn any_other_derive_gets_a_warning_that_says_what_to_set() {
    let crds = widget(json!({"type": "string", "format": "date-time"}));
    let warnings = generate(&crds, "derives = ['other::Trait']").unwrap().warnings().to_string();
    assert_eq!(warnings.matches("`other::Trait` may need").count(), 1, "{warnings}");
    assert!(warnings.contains("`unknown-fields-attributes`"), "{warnings}");

    let with_enum = widget(json!({"type": "string", "enum": ["a"]}));
    let warnings =
        generate(&with_enum, "derives = ['other::ToSchema']").unwrap().warnings().to_string();
    assert!(warnings.contains("`unlisted-attributes`"), "{warnings}");

    let config = "derives = ['other::Trait']\nunknown-fields-attributes = ['#[other(skip)]']";
    let generated = generate(&crds, config).unwrap();
    assert_eq!(generated.warnings().to_string(), "");
    let code = crdsmith_tests::crd::file(&generated, "src/example_com/v1/widget.rs");
    assert!(code.contains("#[other(skip)]\n    pub unknown_fields"), "{code}");
}
