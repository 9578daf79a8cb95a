//! The annotations in `format-1.json` are in users' clusters. Never update that file to pass.

use serde_json::Value;

use crate::support::convert;

#[test]
fn format_1_is_read_as_it_was_stored() {
    let text = include_str!("../../fixtures/conversion/format-1.json");
    let pairs: Vec<[Value; 2]> = serde_json::from_str(text).unwrap();
    assert!(!pairs.is_empty());
    for [a, b] in &pairs {
        for (from, to) in [(a, b), (b, a)] {
            let (_, version) = to["apiVersion"].as_str().unwrap().split_once('/').unwrap();
            assert_eq!(convert(from, version)["spec"], to["spec"]);
        }
    }
}
