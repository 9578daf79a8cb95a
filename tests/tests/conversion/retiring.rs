//! The carried data that goes with a version, and that which other versions still need.

use crdsmith_runtime::CustomObject;
use crdsmith_tests::annotations::Carried;
use serde_json::{Value, json};

use crate::crds::trips_example_com::v1::Caravan;
use crate::random_trips::for_each_object;
use crate::support::{caravan, convert};

/// The object without what only one version needs, and the paths of the values that went.
fn without(version: &str, object: &Value) -> (Value, Vec<String>) {
    let trimmed =
        Caravan::conversions().unwrap().trim_carried(object, &|name| name != version).unwrap();
    let Some(trimmed) = trimmed else { return (object.clone(), Vec::new()) };
    assert_eq!(trimmed.unplaced, []);
    let mut object = object.clone();
    object["metadata"]["annotations"] = trimmed.annotations.into();
    (object, trimmed.values.into_iter().map(|(path, _)| path).collect())
}

#[test]
fn only_what_no_other_version_has_goes() {
    let old = caravan("v1", json!({"motto": "also in v3", "permit": "only in v1", "days": "007"}));
    for format in Carried::ALL {
        let stored = format.convert(crate::crds::CONVERSIONS, old.clone(), "trips.example.com/v2");
        let (left, gone) = without("v1", &stored);
        // `007` goes too, but it is only another spelling of the 7 that stays.
        assert_eq!(gone, ["spec.permit"]);
        assert_eq!(convert(&left, "v1")["spec"], json!({"motto": "also in v3", "days": "7"}));
        assert_eq!(without("v1", &left), (left.clone(), Vec::new()));
    }
}

#[test]
fn no_remaining_version_sees_a_change() {
    for_each_object(|_, object, rng| {
        let orders =
            [["v2", "v1", "v3"], ["v2", "v3", "v1"], ["v3", "v2", "v1"], ["v3", "v1", "v2"]];
        let [storage, dropped, other] = rng.choice(orders).unwrap();
        let stored = convert(&object, storage);
        let (left, _) = without(dropped, &stored);
        assert_eq!(
            convert(&left, other)["spec"],
            convert(&stored, other)["spec"],
            "{dropped} from {stored}"
        );
    });
}

#[test]
fn an_original_is_a_loss_only_if_it_says_more_than_the_value_that_stays() {
    let stored = |days: &str| convert(&caravan("v1", json!({"days": days})), "v2");
    assert_eq!(without("v1", &stored("+7")).1, [""; 0]);
    assert_eq!(without("v1", &stored("many")).1, ["spec.days"]);
}
