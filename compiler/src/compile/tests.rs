//! Where releases differ. The tests can run no server after 1.34, so what is expected of those
//! comes from their sources.

use std::borrow::Cow;

use crdsmith_engine::validate::Unknown;
use serde_json::{Value, json};

use super::*;
use crate::Release::*;
use crate::{Input, load, schema};

/// The causes for an object of a kind with one field, `it`, each as `Reason field: message`.
fn causes(release: Release, field: &Value, mut object: Value) -> Vec<String> {
    let root = json!({ "type": "object", "properties": { "it": field } });
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": { "name": "widgets.example.com" },
        "spec": {
            "group": "example.com",
            "names": { "kind": "Widget", "plural": "widgets" },
            "scope": "Cluster",
            "versions": [{ "name": "v1", "served": true, "storage": true, "schema": { "openAPIV3Schema": root } }],
        },
    });
    let (mut diagnostics, arena) = (Diagnostics::default(), Arena::default());
    let input = Input::Text { name: "crd.json".to_owned(), text: crd.to_string() };
    let crds = schema::check(
        load::load(&[input], &Default::default(), &mut diagnostics).crds,
        &mut diagnostics,
    );
    let version =
        Compiler::new(&arena, release, &mut diagnostics).version(&crds[0], &crds[0].versions[0]);

    (object["apiVersion"], object["kind"]) = (json!("example.com/v1"), json!("Widget"));
    object["metadata"]["name"] = json!("a");
    let refusal = version.validate(Cow::Owned(object), None, Unknown::Prune).err();
    let causes = refusal.into_iter().flat_map(|refusal| refusal.causes);
    causes.map(|it| format!("{:?} {}: {}", it.reason, it.field, it.message)).collect()
}

/// Asserts the causes in every release before `since`, and in every other. Each must hold its text.
#[track_caller]
fn changes_in(since: Release, field: Value, object: Value, before: &[&str], after: &[&str]) {
    for release in Release::ALL {
        let (found, wanted) =
            (causes(release, &field, object.clone()), if release < since { before } else { after });
        let agree = found.len() == wanted.len()
            && found.iter().zip(wanted).all(|(it, part)| it.contains(part));
        assert!(agree, "{release}: {found:#?}");
    }
}

fn with_rule(mut field: Value, rule: &str) -> Value {
    field["x-kubernetes-validations"] = json!([{ "rule": rule, "message": "no" }]);
    field
}

fn list(list_type: &str, items: Value) -> Value {
    json!({ "type": "array", "x-kubernetes-list-type": list_type, "items": items })
}

#[test]
fn each_function_runs_from_the_release_that_has_it() {
    let integers = || list("atomic", json!({ "type": "integer" }));
    for (since, rule) in [
        (V1_34, "self.sortBy(x, -x) == self.sort().reverse()"),
        (V1_34, "[self, self].flatten().distinct().slice(0, 1) == lists.range(1)"),
        (
            V1_37,
            "self.includes(2) && !self.includes('2') && 'a'.includes('a') && !'ab'.includes('a')",
        ),
    ] {
        changes_in(
            since,
            with_rule(integers(), rule),
            json!({ "it": [0, 2] }),
            &["has no function"],
            &[],
        );
    }
    let field = with_rule(integers(), "true || duration(1) == duration('1ns')");
    changes_in(V1_37, field, json!({ "it": [] }), &[], &["`duration` does not take `(int)`"]);
    let field = with_rule(json!({ "type": "string" }), "self.indexOf('', 9) == 2");
    changes_in(V1_37, field, json!({ "it": "ab" }), &["no"], &[]);
}

#[test]
fn name_formats_are_enforced_from_1_35() {
    let field = |format| json!({ "type": "string", "format": format });
    for (format, good, bad) in [
        ("k8s-short-name", "a-1".to_owned(), "a.b".to_owned()),
        ("k8s-short-name", "a".repeat(63), "a".repeat(64)),
        ("k8s-long-name", "a".repeat(253), "a".repeat(254)),
        ("k8s-long-name", "a.b".to_owned(), "A.b".to_owned()),
    ] {
        changes_in(V1_35, field(format), json!({ "it": good }), &[], &[]);
        changes_in(V1_35, field(format), json!({ "it": bad }), &[], &["TypeInvalid it"]);
    }
}

#[test]
fn a_false_rule_shows_the_value_from_1_35() {
    for (field, value, before, after) in [
        (json!({ "type": "string" }), json!("b"), r#"value: "string": no"#, r#"value: "b": no"#),
        (json!({ "type": "integer" }), json!(3), r#"value: "integer": no"#, "value: 3: no"),
        (json!({ "type": "object" }), json!({}), r#"value: "object": no"#, "it: Invalid value: no"),
    ] {
        changes_in(V1_35, with_rule(field, "false"), json!({ "it": value }), &[before], &[after]);
    }
    let failing = with_rule(json!({ "type": "integer" }), "1 / self == 1");
    let always = [r#"value: "integer": division by zero"#];
    changes_in(V1_35, failing, json!({ "it": 0 }), &always, &always);
}

#[test]
fn labels_are_reworded_in_1_35() {
    let object = json!({ "metadata": { "labels": { "a/b/c": "x".repeat(64) } } });
    let (before, after) =
        (["a qualified name must", "63 characters"], ["a valid label key must", "63 bytes"]);
    changes_in(V1_35, json!({ "type": "string" }), object, &before, &after);
}

#[test]
fn numbers_and_their_limits_must_fit_the_format_from_1_36() {
    let int32 = json!({ "type": "integer", "format": "int32" });
    let float = json!({ "type": "number", "format": "float" });
    changes_in(V1_36, int32.clone(), json!({ "it": i32::MIN }), &[], &[]);
    changes_in(V1_36, float.clone(), json!({ "it": 3e38 }), &[], &[]);
    for (field, value, cause) in [
        (
            int32,
            json!(1_i64 << 31),
            r#"Invalid <nil>: Invalid value: "": Checked value must be of type integer with format int32 in it"#,
        ),
        (float, json!(4e38), "Checked value must be of type number with format float in it"),
        (
            json!({ "type": "integer" }),
            json!(1_000_000_000_000.5),
            "integer (default format) in it",
        ),
        (
            json!({ "type": "integer", "format": "int32", "maximum": u32::MAX }),
            json!(1),
            "Maximum boundary value",
        ),
        (
            json!({ "type": "integer", "format": "uint8", "minimum": 0.5 }),
            json!(1),
            "Minimum boundary value must be of type integer (default format)",
        ),
        (json!({ "type": "integer", "multipleOf": 1.5 }), json!(3), "MultipleOf value"),
    ] {
        changes_in(V1_36, field, json!({ "it": value }), &[], &[cause]);
    }
    // The limit is then no longer cut to an integer.
    let field = json!({ "type": "integer", "minimum": 0.5 });
    changes_in(
        V1_36,
        field,
        json!({ "it": 0 }),
        &[],
        &["than or equal to 0.5", "Minimum boundary"],
    );
}

#[test]
fn a_format_on_another_type_is_dropped_from_1_36() {
    let field = json!({ "type": "boolean", "format": "date" });
    changes_in(V1_36, field, json!({ "it": "2024-01-01" }), &[], &["must be of type boolean"]);
}

#[test]
fn an_owners_empty_fields_are_required_from_1_37() {
    let owner = json!({ "apiVersion": "a/b/c", "kind": "Pod", "name": "a", "uid": "" });
    changes_in(
        V1_37,
        json!({ "type": "string" }),
        json!({ "metadata": { "ownerReferences": [owner] } }),
        &["version must not be empty", "Invalid metadata.ownerReferences.uid"],
        &["must be <group>/<version> or <version>", "Required metadata.ownerReferences[0].uid"],
    );
}

#[test]
fn lists_compare_and_join_by_value_from_1_37() {
    let date = || json!({ "type": "string", "format": "date" });
    let dates = || json!({ "it": ["2024-01-01"] });
    changes_in(V1_37, with_rule(list("set", date()), "self == self"), dates(), &["no"], &[]);
    changes_in(
        V1_37,
        with_rule(list("set", date()), "size(self + self) == 1"),
        dates(),
        &["no"],
        &[],
    );
    let field = with_rule(list("atomic", date()), "(self + self)[1] == self[0]");
    changes_in(V1_37, field, dates(), &["got time.Time"], &[]);

    let field = with_rule(list("set", json!({ "type": "integer" })), "self == [1, 1]");
    changes_in(V1_37, field, json!({ "it": [1, 2] }), &[], &["no"]);
    let field = with_rule(list("set", list("atomic", date())), "self == self");
    changes_in(
        V1_37,
        field,
        json!({ "it": [[]] }),
        &["unhashable type"],
        &["lists of scalar values"],
    );

    let mut keyed =
        list("map", json!({ "type": "object", "properties": { "a-b": { "type": "integer" } } }));
    keyed["x-kubernetes-list-map-keys"] = json!(["a-b"]);
    let field = with_rule(keyed, "(self + [self[0]])[1].a__dash__b == 2");
    changes_in(V1_37, field, json!({ "it": [{ "a-b": 1 }, { "a-b": 2 }] }), &["no"], &[]);
}
