//! The standard traits in `derives` either compile or are refused.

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
        ("Ord", time.clone(), "`spec.inner.at`"),
        (
            "std::cmp::PartialOrd",
            json!({"x-kubernetes-preserve-unknown-fields": true}),
            "`spec.inner.at`",
        ),
        ("Default", time, "`spec.inner.at`"),
        ("Default", json!({"type": "string", "enum": ["a"]}), "`spec.inner.at`"),
        ("Hash", embedded, "`spec.inner.at.metadata`"),
    ] {
        let error =
            generate(&widget(field), &format!("\nderives = ['{derive}']")).unwrap_err().to_string();
        assert!(error.contains("crdsmith.toml:2") && error.contains(path), "{error}");
    }
}

#[test]
fn the_others_compile_on_every_type_below_the_root() {
    let fields = json!({
        "ratio": {"type": "number"},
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
