//! No object makes the interpreter panic, or answer differently from one run to the next.

use fastrand::Rng;
use serde_json::json;

use crate::crds::AnyResource;
use crate::{all_examples, mutate, object};

#[test]
fn random_objects_get_the_same_verdict_twice() {
    let (examples, mut random) = (all_examples(), Rng::with_seed(6));
    for _ in 0..crdsmith_tests::cases(2000) {
        let (kind, key, own) = &examples[random.usize(..examples.len())];
        let other = &examples[random.usize(..examples.len())].2;
        let mut value = if random.bool() { own.clone() } else { other.clone() };
        (0..random.u8(..6)).for_each(|_| mutate(&mut value, &mut random));
        let object = object(kind, json!({ key: value }));
        // Ratcheting lets an unchanged value of the wrong type reach the rules.
        let old = random.bool().then_some(&object);
        let verdict = || AnyResource::validate_value(&object, old).map_err(|e| e.to_string());
        assert_eq!(verdict(), verdict());
    }
}
