//! A write that would need a guess at which item is which is refused.

use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};

use super::{Kiln, without_auth};
use crate::support::assert_refused;

with_either_storage! {
    crate::kilns::Kiln, "guarded":
    an_item_that_may_have_been_edited_or_replaced_is_refused,
    equal_items_with_different_data_may_not_be_reordered,
    a_string_in_an_inner_list_counts,
    numbers_and_map_keys_do_not_pass_data_to_a_new_item,
    a_duplicate_key_is_named,
    keys_or_a_name_let_the_other_strings_change,
    declared_keys_hold_when_both_versions_apply,
}

fn rule(host: &str) -> Value {
    json!({"host": host, "port": 80, "path": "/", "auth": host.to_uppercase()})
}

async fn an_item_that_may_have_been_edited_or_replaced_is_refused(kiln: Kiln) {
    kiln.create("v1", json!({"spec": {}})).await.unwrap();
    for list in ["spec.rules", "status.nodes"] {
        let rules = json!([rule("a"), rule("b")]);
        kiln.set("v2", list, rules.clone()).await.unwrap();
        let write = async |hosts: &[&str]| {
            kiln.set("v1", list, without_auth(&hosts.iter().map(|it| rule(it)).collect())).await
        };
        for hosts in [&["a", "b2", "d"][..], &["a", "c"]] {
            assert_refused(write(hosts).await, 403, &format!("an item of `{list}` holds fields"));
            assert_eq!(kiln.read("v2", list).await, rules);
        }
        // The refusal advises these two writes.
        write(&["a"]).await.unwrap();
        write(&["a", "c"]).await.unwrap();
        let added = json!({"host": "c", "port": 80, "path": "/"});
        assert_eq!(kiln.read("v2", list).await, json!([rule("a"), added]));
    }
}

async fn equal_items_with_different_data_may_not_be_reordered(kiln: Kiln) {
    let rules = json!([{"host": "a", "auth": "A"}, {"host": "b"}, {"host": "a", "auth": "B"}]);
    kiln.create("v2", json!({"spec": {"delay": "1s", "rules": rules}})).await.unwrap();
    let [a, b] = ["a", "b"].map(|host| json!({"host": host}));
    for ambiguous in [json!([b, a, a]), json!([a, b]), json!([a, b, a, a])] {
        assert_refused(
            kiln.set("v1", "spec.rules", ambiguous).await,
            403,
            "an item of `spec.rules`",
        );
    }
    kiln.set("v1", "spec.rules", json!([a, a])).await.unwrap();
    assert_eq!(kiln.read("v2", "spec.rules").await, json!([rules[0], rules[2]]));
}

async fn a_string_in_an_inner_list_counts(kiln: Kiln) {
    kiln.create("v1", json!({"spec": {}})).await.unwrap();
    for list in ["spec.rules", "status.nodes"] {
        kiln.set("v2", list, json!([{"aliases": ["a", "b"], "auth": "A"}])).await.unwrap();
        let other = kiln.set("v1", list, json!([{"aliases": ["a", "c"]}])).await;
        assert_refused(other, 403, "was edited or replaced");
        kiln.set("v1", list, json!([{"aliases": ["b", "a"], "port": 1}])).await.unwrap();
        assert_eq!(kiln.read("v2", list).await[0]["auth"], "A");
    }
}

async fn numbers_and_map_keys_do_not_pass_data_to_a_new_item(kiln: Kiln) {
    kiln.create("v1", json!({"spec": {}})).await.unwrap();
    for list in ["spec.rules", "status.nodes"] {
        for [mut item, other] in [
            [json!({"port": 80}), json!({"port": 443})],
            ["master", "worker"].map(|role| json!({"labels": {role: ""}})),
            ["master", "worker"].map(|role| json!({"host": "a", "labels": {role: ""}})),
            ["cpu", "gpu"].map(|limit| json!({"host": "a", "limits": {limit: 1}})),
        ] {
            item["auth"] = "A".into();
            kiln.set("v2", list, json!([item])).await.unwrap();
            assert_refused(kiln.set("v1", list, json!([other])).await, 403, "edited or replaced");
            let both = json!([other, item]);
            kiln.set("v1", list, without_auth(&both)).await.unwrap();
            assert_eq!(kiln.read("v2", list).await, both);
        }
    }
}

async fn a_duplicate_key_is_named(kiln: Kiln) {
    let spec = json!({"delay": "1s", "keyed": [rule("a")]});
    kiln.create("v2", json!({"spec": spec})).await.unwrap();
    let twice = json!([{"host": "a", "path": "/x"}, {"host": "a", "path": "/y"}]);
    let refusal = kiln.set("v1", "spec.keyed", twice).await.unwrap_err().to_string();
    assert!(refusal.contains(r#"has the key {"host":"a"}"#), "{refusal}");
    assert!(!refusal.contains("`keys`"), "{refusal}");
}

async fn keys_or_a_name_let_the_other_strings_change(kiln: Kiln) {
    kiln.create("v1", json!({"spec": {}})).await.unwrap();
    for (list, key) in
        [("spec.keyed", "host"), ("spec.named", "name"), ("status.conditions", "type")]
    {
        let before =
            json!([{key: "a", "path": "/", "auth": "A"}, {key: "b", "path": "/", "auth": "B"}]);
        kiln.set("v2", list, before).await.unwrap();
        let after = json!([{key: "c", "path": "/"}, {key: "a", "path": "/new", "auth": "A"}]);
        kiln.set("v1", list, without_auth(&after)).await.unwrap();
        assert_eq!(kiln.read("v2", list).await, after);
    }
}

/// To the server the list is still atomic, though its items' carried fields have markers.
async fn declared_keys_hold_when_both_versions_apply(kiln: Kiln) {
    let apply = async |version: &str, spec: Value| {
        let patch = Patch::Apply(kiln.object(version, json!({"spec": spec})));
        let params = PatchParams::apply(version).force();
        kiln.api(version).patch(&kiln.name, &params, &patch).await.unwrap();
    };
    let mut keyed = json!([rule("a"), rule("b")]);
    apply("v2", json!({"delay": "1s", "keyed": keyed})).await;
    apply("v1", json!({"replicas": 1})).await;
    keyed[0].as_object_mut().unwrap().remove("auth");
    apply("v2", json!({"delay": "1s", "keyed": keyed})).await;
    assert_eq!(kiln.read("v2", "spec.keyed").await, keyed);
    for path in ["/once", "/twice"] {
        keyed[1]["path"] = path.into();
        apply("v1", json!({"keyed": without_auth(&keyed)})).await;
        assert_eq!(kiln.read("v2", "spec.keyed").await, keyed);
    }
}
