//! Differences in a CRD's own settings, and the choice of what to compare.

use crdsmith_tests::crd::{crd, object, versioned};
use serde_json::{Value, json};

use super::{input, report, revisions, summary};

fn sized(ty: &str) -> Value {
    object(json!({ "size": { "type": ty } }))
}

fn widget() -> Value {
    versioned("Widget", [("v1", sized("integer")), ("v1beta1", sized("string"))])
}

#[test]
fn each_setting_of_a_crd_is_compared() {
    let scale =
        json!({"scale": {"specReplicasPath": ".spec.size", "statusReplicasPath": ".status.size"}});
    let webhook = json!({"strategy": "Webhook"});
    let scope = "changed scope objects clients";
    let gaps = "retyped size objects clients; retyped size objects clients";
    let list_kind = "changed names.listKind clients";
    for (parent, key, value, forward, back) in [
        ("", "scope", json!("Cluster"), scope, scope),
        ("/names", "listKind", json!("Widgets"), list_kind, list_kind),
        (
            "/names",
            "shortNames",
            json!(["w"]),
            "added names.shortNames",
            "removed names.shortNames clients",
        ),
        (
            "",
            "conversion",
            webhook,
            "changed conversion.strategy",
            &format!("changed conversion.strategy objects clients; {gaps}"),
        ),
        (
            "/versions/1",
            "served",
            json!(false),
            "changed served clients",
            "changed served; retyped size objects clients",
        ),
        ("/versions/1", "deprecated", json!(true), "changed deprecated", "changed deprecated"),
        (
            "/versions/0",
            "subresources",
            json!({"status": {}}),
            "added subresources.status clients",
            "removed subresources.status clients",
        ),
        (
            "/versions/0",
            "subresources",
            scale,
            "added subresources.scale",
            "removed subresources.scale clients",
        ),
        (
            "/versions/0",
            "selectableFields",
            json!([{"jsonPath": ".size"}]),
            "added selectableFields",
            "removed selectableFields clients",
        ),
    ] {
        let mut edited = widget();
        edited.pointer_mut(&format!("/spec{parent}")).unwrap()[key] = value;
        assert_eq!(summary(&revisions(&widget(), &edited)), forward);
        assert_eq!(summary(&revisions(&edited, &widget())), back);
    }
}

#[test]
fn a_version_can_go_once_it_is_neither_served_nor_stored() {
    let only = |version, ty| versioned("Widget", [(version, sized(ty))]);
    let twins = versioned("Widget", ["v1", "v2"].map(|name| (name, sized("integer"))));
    assert_eq!(summary(&revisions(&only("v1", "integer"), &twins)), "added versions");
    assert_eq!(summary(&revisions(&widget(), &only("v1", "integer"))), "removed versions clients");
    let mut retired = widget();
    retired["spec"]["versions"][1]["served"] = false.into();
    assert_eq!(summary(&revisions(&retired, &only("v1", "integer"))), "removed versions");
    assert_eq!(
        summary(&revisions(&only("v1", "integer"), &only("v2", "number"))),
        "removed versions objects clients; added versions; changed storage; retyped size clients"
    );
}

#[test]
fn a_version_that_was_not_served_has_no_clients_to_break() {
    let found = |is_served: bool| {
        let mut old = widget();
        old["spec"]["versions"][1]["served"] = is_served.into();
        let mut new = old.clone();
        new["spec"]["versions"][1]["subresources"] = json!({"status": {}});
        summary(&revisions(&old, &new))
    };
    assert_eq!(found(true), "added subresources.status clients");
    assert_eq!(found(false), "added subresources.status");
}

#[test]
fn moving_storage_to_a_different_schema_needs_a_webhook() {
    let old = versioned("Widget", [("v1beta1", sized("string"))]);
    let inputs = || vec![input(std::slice::from_ref(&old)), input(&[widget()])];
    assert_eq!(
        summary(&report(inputs(), "")),
        "added versions; changed storage objects clients; \
        retyped size objects clients; retyped size objects clients"
    );
    assert_eq!(
        summary(&report(inputs(), "[webhook]")),
        "added versions; changed conversion.strategy; changed storage; \
        retyped size objects clients; retyped size objects clients"
    );
    let rule =
        "[[conversion.rule]]\nkind = 'Widget'\nfrom = 'size'\nto = 'size'\nchange = 'scalar'";
    assert_eq!(
        summary(&report(inputs(), &format!("[webhook]\n{rule}"))),
        "added versions; changed conversion.strategy; changed storage"
    );
}

#[test]
fn kinds_are_paired_and_can_be_left_out() {
    let [gadget, gizmo] = ["Gadget", "Gizmo"].map(|kind| crd(kind, sized("string")));
    let inputs = || vec![input(&[widget(), gadget.clone()]), input(&[gizmo.clone(), widget()])];
    assert_eq!(summary(&report(inputs(), "")), "removed kind objects clients; added kind");
    assert_eq!(summary(&report(inputs(), "exclude = ['Gadget']")), "added kind");
}

#[test]
fn without_a_shared_kind_versions_are_compared_oldest_first() {
    let names = ["v1", "v2alpha1", "v1alpha1", "v10", "v1beta2", "v2"];
    let many = versioned("Widget", names.map(|name| (name, sized("string"))));
    let report = report(vec![input(&[many]), input(&[crd("Gadget", sized("string"))])], "");
    let steps = report.comparisons.iter().map(|it| it.to.as_deref().unwrap());
    assert_eq!(Vec::from_iter(steps), ["v1beta2", "v1", "v2alpha1", "v2", "v10"]);
    assert_eq!(report.to_string(), "No differences.");
}

#[test]
fn text_from_a_crd_cannot_forge_a_line_or_steer_the_terminal() {
    let odd = object(json!({ "a\nNo differences.\u{1b}[2J": { "type": "string" } }));
    let text = revisions(&crd("Widget", odd), &crd("Widget", object(json!({})))).to_string();
    assert!(!text.contains('\u{1b}') && !text.contains("\nNo differences"), "{text}");
}

#[test]
fn a_new_scale_subresource_refuses_a_negative_count() {
    let found = |count: Value| {
        let old = crd("Widget", object(json!({"spec": object(json!({"count": count}))})));
        let mut new = old.clone();
        new["spec"]["versions"][0]["subresources"] = json!({"scale": {"specReplicasPath": ".spec.count", "statusReplicasPath": ".status.count"}});
        let report = revisions(&old, &new);
        let witness = report.differences().find_map(|it| it.witness.as_ref());
        (summary(&report), witness.map(|it| it.object["spec"]["count"].clone()))
    };
    assert_eq!(
        found(json!({"type": "integer"})),
        ("added subresources.scale; tightened spec.count objects clients".into(), Some(json!(-1)))
    );
    assert_eq!(
        found(json!({"type": "integer", "format": "int32", "minimum": 0})),
        ("added subresources.scale".into(), None)
    );
}
