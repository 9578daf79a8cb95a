//! A mutator neither hides a value from the schema nor loses an item's data.

use crdsmith_runtime::CustomObject;
use crdsmith_runtime::admission::{Hook, Hooks, Request};
use crdsmith_tests::annotations::Carried;
use kube::core::{Expression, Selector};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, from_value, json};

use super::Kiln;
use super::crds::{
    exact_v1_example_com as exact, guarded_v1_example_com as stored_v1,
    guarded_v2_example_com as stored_v2,
};
use crate::support::assert_refused;

with_either_storage! {
    crate::kilns::Kiln, "guarded":
    a_value_of_another_versions_type_is_refused_as_without_the_mutator,
    a_mutator_may_not_leave_an_item_in_doubt,
    a_mutator_may_not_lose_the_data_of_an_item_in_the_status,
    a_mutator_may_not_change_the_key_of_an_item_with_data,
}

/// The label for which a mutator of v2 fills in `spec.replicas`.
pub const FILL: &str = "fill";

/// The label for which a mutator of v1 changes the host of the first rule.
const RENAME: &str = "rename";

/// The label for which a mutator of v1 fills in the path of the first node and condition.
const PATH: &str = "path";

/// The label for which a mutator of v1 puts keys in lower case.
const LOWER: &str = "lower";

/// The label for which a mutator that sees only v2 sets `spec.tier`.
const TIER: &str = "tier";

fn fill_paths(kiln: &mut Value) {
    for first in ["/status/nodes/0", "/status/conditions/0"] {
        if let Some(item) = kiln.pointer_mut(first) {
            item["path"] = "/".into();
        }
    }
}

fn lower_keys(kiln: &mut Value) {
    let spec = kiln["spec"].to_string().replace("UPPER", "upper");
    kiln["spec"] = spec.parse().unwrap();
}

pub fn all() -> Hooks {
    let tier = |kiln: &mut Value| kiln["spec"]["tier"] = "forced".into();
    let fill = |kiln: &mut Value| kiln["spec"]["replicas"] = 1.into();
    let rename = |kiln: &mut Value| kiln["spec"]["rules"][0]["host"] = "renamed".into();
    Hooks::new()
        .with(mutator::<stored_v1::v2::Kiln>(FILL, fill))
        .with(mutator::<stored_v2::v2::Kiln>(FILL, fill))
        .with(mutator::<stored_v1::v1::Kiln>(RENAME, rename))
        .with(mutator::<stored_v2::v1::Kiln>(RENAME, rename))
        .with(mutator::<stored_v1::v1::Kiln>(PATH, fill_paths).status())
        .with(mutator::<stored_v2::v1::Kiln>(PATH, fill_paths).status())
        .with(mutator::<stored_v1::v1::Kiln>(LOWER, lower_keys))
        .with(mutator::<stored_v2::v1::Kiln>(LOWER, lower_keys))
        .with(mutator::<exact::v2::Kiln>(FILL, fill))
        .with(mutator::<exact::v2::Kiln>(TIER, tier).own_version_only())
}

fn mutator<K: CustomObject + Serialize + DeserializeOwned>(
    label: &str,
    edit: fn(&mut Value),
) -> Hook {
    let hook = Hook::mutating(async move |kiln: &mut K, _: &Request<K>| {
        let mut json = json!(kiln);
        edit(&mut json);
        *kiln = from_value(json)?;
        Ok(())
    });
    hook.object_selector(Selector::from(Expression::Exists(label.into())))
}

async fn a_value_of_another_versions_type_is_refused_as_without_the_mutator(kiln: Kiln) {
    let labelled = |spec| json!({"metadata": {"labels": {FILL: ""}}, "spec": spec});
    let refusal = kiln.create("v1", labelled(json!({"timeout": 30, "weight": 999}))).await;
    let Err(kube::Error::Api(status)) = refusal else { panic!("{refusal:?}") };
    let causes = status.details.unwrap().causes.into_iter();
    let mistyped = causes.filter(|it| it.reason == "FieldValueTypeInvalid").map(|it| it.field);
    assert_eq!(status.code, 422);
    assert_eq!(Vec::from_iter(mistyped), ["spec.timeout", "spec.weight"]);

    kiln.create("v1", labelled(json!({"weight": "9"}))).await.unwrap();
    kiln.set("v1", "metadata.labels", json!({"other": ""})).await.unwrap();
    assert_refused(kiln.set("v1", "spec.weight", 999.into()).await, 422, "must be of type string");
    assert_eq!(kiln.read("v2", "spec.weight").await, 9);
}

async fn a_mutator_may_not_leave_an_item_in_doubt(kiln: Kiln) {
    let rules = json!([{"host": "a", "auth": "A"}]);
    kiln.create("v2", json!({"spec": {"delay": "1s", "rules": rules}})).await.unwrap();
    for version in ["v1", "v2"] {
        let labelled = kiln.set(version, "metadata.labels", json!({RENAME: ""})).await;
        assert_refused(labelled, 500, "the hook would lose carried data");
    }
    assert_eq!(kiln.read("v2", "spec.rules").await, rules);
}

async fn a_mutator_may_not_lose_the_data_of_an_item_in_the_status(kiln: Kiln) {
    kiln.create("v1", json!({"metadata": {"labels": {PATH: ""}}, "spec": {}})).await.unwrap();
    let nodes = json!([{"host": "a", "auth": "A"}]);
    assert_refused(kiln.set("v2", "status.nodes", nodes.clone()).await, 500, "`status.nodes`");

    // A condition is known by its type.
    kiln.set("v2", "status.conditions", json!([{"type": "Ready", "auth": "A"}])).await.unwrap();
    let filled = json!([{"type": "Ready", "path": "/", "auth": "A"}]);
    assert_eq!(kiln.read("v2", "status.conditions").await, filled);

    // What a mutator does to the status in another write is discarded, and loses nothing.
    kiln.set("v2", "metadata.labels", Value::Null).await.unwrap();
    kiln.set("v2", "status.nodes", nodes.clone()).await.unwrap();
    for version in ["v1", "v2"] {
        kiln.set(version, "metadata.labels", json!({PATH: version})).await.unwrap();
        assert_eq!(kiln.read("v2", "status.nodes").await, nodes);
    }
}

async fn a_mutator_may_not_change_the_key_of_an_item_with_data(kiln: Kiln) {
    let labelled = json!({"metadata": {"labels": {LOWER: ""}}, "spec": {}});
    kiln.create("v1", labelled).await.unwrap();
    for (field, value) in [
        ("spec.keyed", json!([{"host": "UPPER", "auth": "A"}])),
        ("spec.named", json!([{"name": "UPPER", "auth": "A"}])),
        ("spec.zones", json!({"UPPER": {"auth": "A"}})),
    ] {
        assert_refused(kiln.set("v2", field, value).await, 500, &format!("an item of `{field}`"));
    }
    let keyed = |host| json!([{"host": host}, {"host": "b", "path": host, "auth": "B"}]);
    kiln.set("v2", "spec.keyed", keyed("UPPER")).await.unwrap();
    assert_eq!(kiln.read("v2", "spec.keyed").await, keyed("upper"));
}

#[tokio::test]
async fn a_create_carries_nothing_past_a_hook_for_one_version() {
    let Some(kiln) = Kiln::new("exact", "v1", "past-a-hook").await else { return };
    let spec = json!({"delay": "1s", "tier": "mine"});
    let wish = json!(kiln.object("v2", json!({"metadata": {"labels": {TIER: ""}}, "spec": spec})));
    for format in Carried::ALL {
        let api_version = format!("{}/v1", kiln.group);
        let forged = format.convert(super::crds::CONVERSIONS, wish.clone(), &api_version);
        assert_refused(kiln.create("v1", forged).await, 403, "sees only writes in v2");
    }
    kiln.create("v2", wish).await.unwrap();
    kiln.set("v1", "spec.replicas", 2.into()).await.unwrap();
    assert_eq!(kiln.read("v2", "spec.tier").await, "forced");
}
