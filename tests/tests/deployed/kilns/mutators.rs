//! A mutator neither hides a value from the schema nor loses an item's data.

use crdsmith_runtime::CustomObject;
use crdsmith_runtime::admission::{Hook, Hooks, Request};
use kube::core::{Expression, Selector};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, from_value, json};

use super::Kiln;
use super::crds::{guarded_v1_example_com as stored_v1, guarded_v2_example_com as stored_v2};
use crate::support::assert_refused;

with_either_storage! {
    crate::kilns::Kiln, "guarded":
    a_value_of_another_versions_type_is_refused_as_without_the_mutator,
    a_mutator_may_not_leave_an_item_in_doubt,
}

/// The label for which a mutator of v2 fills in `spec.replicas`.
pub const FILL: &str = "fill";

/// The label for which a mutator of v1 changes the host of the first rule.
const RENAME: &str = "rename";

pub fn all() -> Hooks {
    let fill = |kiln: &mut Value| kiln["spec"]["replicas"] = 1.into();
    let rename = |kiln: &mut Value| kiln["spec"]["rules"][0]["host"] = "renamed".into();
    Hooks::new()
        .with(mutator::<stored_v1::v2::Kiln>(FILL, fill))
        .with(mutator::<stored_v2::v2::Kiln>(FILL, fill))
        .with(mutator::<stored_v1::v1::Kiln>(RENAME, rename))
        .with(mutator::<stored_v2::v1::Kiln>(RENAME, rename))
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
