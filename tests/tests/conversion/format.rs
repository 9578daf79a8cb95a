//! The annotations in `format-1.json`, `format-2.json` and `release-0.2.json` are in users' clusters.
//! Never update those files to pass. Each is a list of pairs: an object, and the same in a version
//! that must carry data.

use std::collections::HashSet;
use std::fs;

use crdsmith_runtime::convert::Format;
use crdsmith_tests::repository;
use serde_json::{Value, json};

use crate::random_trips::includes;
use crate::support::{RECORD, carried, remove};
use crate::{crds, ferries};

pub mod kilns {
    crdsmith_tests::include_fixture!("guarded");
}

fn pairs(file: &str) -> Vec<[Value; 2]> {
    let text = fs::read(repository().join("tests/fixtures/conversion").join(file)).unwrap();
    serde_json::from_slice(&text).unwrap()
}

/// The pair in format 2 whose objects have a name.
fn pair(name: &str) -> [Value; 2] {
    pairs("format-2.json").into_iter().find(|[it, _]| it["metadata"]["name"] == name).unwrap()
}

/// `object` in the version of `other`.
fn converted(object: &Value, other: &Value, format: Format) -> Value {
    let conversions = match object["kind"].as_str() {
        Some("Ferry") => ferries::crds::CONVERSIONS,
        Some("Kiln") => kilns::CONVERSIONS,
        _ => crds::CONVERSIONS,
    };
    conversions
        .convert_value(object.clone(), other["apiVersion"].as_str().unwrap(), format)
        .unwrap()
}

#[test]
fn each_format_is_read_and_written_as_it_was_stored() {
    for (file, format) in [("format-1.json", Format::One), ("format-2.json", Format::Two)] {
        let pairs = pairs(file);
        assert!(!pairs.is_empty());
        for [a, b] in &pairs {
            for (from, to) in [(a, b), (b, a)] {
                let written = converted(from, to, format);
                assert!(written == *to, "{file} differs from {written}");
            }
        }
    }
}

#[test]
fn data_in_format_1_is_whole_after_it_is_rewritten_in_format_2() {
    for [rich, poor] in pairs("format-1.json") {
        let rewritten = converted(&converted(&poor, &rich, Format::Two), &poor, Format::Two);
        assert_eq!(converted(&rewritten, &rich, Format::Two), rich);
    }
}

/// Checks that an edit to a stored pair's carrying object is the same edit to the other.
#[track_caller]
fn assert_follows(name: &str, edit: impl Fn(&mut Vec<Value>)) {
    let mut pair = pair(name);
    pair.iter_mut().for_each(|it| edit(it["spec"]["stops"].as_array_mut().unwrap()));
    let [rich, poor] = pair;
    assert_eq!(converted(&poor, &rich, Format::Two), rich);
}

#[test]
fn stored_prints_find_their_items_after_edits() {
    for name in ["unkeyed", "long"] {
        assert_follows(name, |stops| stops[2]["nights"] = 9.into());
        assert_follows(name, |stops| drop(stops.remove(1)));
        assert_follows(name, |stops| stops.push(json!({"town": "new"})));
    }
    assert_follows("unkeyed", |stops| {
        stops[1]["nights"] = 9.into();
        stops.rotate_left(2);
        stops.insert(0, json!({"town": "new"}));
    });
}

/// That release knew nothing of `keys`, and its prints have no hash of the strings in inner lists.
#[test]
fn what_release_0_2_wrote_opens_whole_and_follows_keys_and_names() {
    let mut pair = pairs("release-0.2.json").remove(0);
    assert_eq!(converted(&pair[1], &pair[0], Format::Two), pair[0]);
    for list in ["/spec/keyed", "/spec/named", "/status/conditions"] {
        for object in &mut pair {
            let items = object.pointer_mut(list).unwrap().as_array_mut().unwrap();
            items.iter_mut().for_each(|item| item["path"] = "/edited".into());
            items.reverse();
        }
    }
    assert_eq!(converted(&pair[1], &pair[0], Format::Two), pair[0]);
}

#[test]
fn strings_in_inner_lists_are_written_as_a_last_part_of_the_print() {
    let [rich, poor] = pairs("release-0.2.json").remove(0);
    let record = converted(&rich, &poor, Format::Two)["metadata"]["annotations"][RECORD].take();
    assert!(record.as_str().unwrap().contains("\"bghvl1h.b9ikf1g.vyc810.5s3atfn\""), "{record}");
}

#[test]
fn a_stored_tie_holds_until_a_sibling_is_edited() {
    let [rich, mut poor] = pair("tied");
    poor["spec"]["ticket"]["price"] = 9.into();
    poor["spec"]["dock"]["name"] = "other".into();
    let spec = &converted(&poor, &rich, Format::Two)["spec"];
    assert_eq!(spec["ticket"], json!({"seat": 1, "price": 9, "code": "A1"}));
    assert_eq!(spec["dock"], json!({"name": "other"}));
}

#[test]
fn each_stored_marker_removes_a_part_of_its_own() {
    let [rich, poor] = pair("keyed");
    let without = |markers: &[String]| {
        let mut poor = poor.clone();
        markers.iter().for_each(|key| remove(&mut poor["metadata"]["annotations"], key));
        converted(&poor, &rich, Format::Two)["spec"].take()
    };
    let markers = carried(&poor);
    let bare = json!({"insurance": "basic", "animals": [{"name": "Bo"}, {"name": "Cy"}]});
    assert_eq!(without(&markers), bare);

    let specs = HashSet::<_>::from_iter(markers.chunks(1).map(without));
    assert!(specs.len() == markers.len() && !specs.contains(&rich["spec"]));
    assert!(specs.iter().all(|spec| includes(spec, &bare)));
    for (pointer, left) in [
        ("/animals/0/bells", json!(["brass"])),
        ("/animals/1", json!({"name": "Cy"})),
        ("/guards", json!([{"id": 1}])),
        ("/guards/0", json!({"id": 2})),
    ] {
        let mut wanted = rich["spec"].clone();
        *wanted.pointer_mut(pointer).unwrap() = left;
        assert!(specs.contains(&wanted), "{pointer}");
    }
}
