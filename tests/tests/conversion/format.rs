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

pub fn pairs(file: &str) -> Vec<[Value; 2]> {
    let text = fs::read(repository().join("tests/fixtures/conversion").join(file)).unwrap();
    let pairs: Vec<_> = serde_json::from_slice(&text).unwrap();
    assert!(!pairs.is_empty());
    pairs
}

/// The pair in format 2 whose objects have a name.
fn pair(name: &str) -> [Value; 2] {
    pairs("format-2.json").into_iter().find(|[it, _]| it["metadata"]["name"] == name).unwrap()
}

/// `object` in the version of `other`.
pub fn converted(object: &Value, other: &Value) -> Value {
    let conversions = match object["kind"].as_str() {
        Some("Ferry") => ferries::crds::CONVERSIONS,
        Some("Kiln") => kilns::CONVERSIONS,
        _ => crds::CONVERSIONS,
    };
    conversions
        .convert_value(object.clone(), other["apiVersion"].as_str().unwrap(), Format::Two)
        .unwrap()
}

#[test]
fn format_2_is_read_and_written_as_it_was_stored() {
    for [a, b] in &pairs("format-2.json") {
        for (from, to) in [(a, b), (b, a)] {
            assert_eq!(converted(from, to), *to);
        }
    }
}

#[test]
fn data_in_format_1_is_whole_when_it_is_read_and_after_it_is_rewritten() {
    for [rich, poor] in pairs("format-1.json") {
        assert_eq!(converted(&poor, &rich), rich);
        assert_eq!(converted(&converted(&rich, &poor), &rich), rich);
    }
}

/// Checks that an edit to a stored pair's carrying object is the same edit to the other.
#[track_caller]
fn assert_follows(name: &str, edit: impl Fn(&mut Vec<Value>)) {
    let mut pair = pair(name);
    pair.iter_mut().for_each(|it| edit(it["spec"]["stops"].as_array_mut().unwrap()));
    let [rich, poor] = pair;
    assert_eq!(converted(&poor, &rich), rich);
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
    assert_eq!(converted(&pair[1], &pair[0]), pair[0]);
    for list in ["/spec/keyed", "/spec/named", "/status/conditions"] {
        for object in &mut pair {
            let items = object.pointer_mut(list).unwrap().as_array_mut().unwrap();
            items.iter_mut().for_each(|item| item["path"] = "/edited".into());
            items.reverse();
        }
    }
    assert_eq!(converted(&pair[1], &pair[0]), pair[0]);
}

/// That release let a write to `/status` edit the strings of an item, and found the item by likeness.
#[test]
fn the_data_of_a_status_item_that_was_edited_under_release_0_2_is_kept() {
    let [mut rich, _] = pairs("release-0.2.json").remove(0);
    rich["status"] = json!({"nodes": [{"host": "a", "path": "/old", "auth": "lease"}]});
    let mut poor = converted(&rich, &json!({"apiVersion": "guarded-v1.example.com/v1"}));
    poor["status"]["nodes"][0]["path"] = "/new".into();
    // The guard refuses that edit, so today's record can only be that of a removed item.
    assert!(!converted(&poor, &rich).to_string().contains("lease"));

    let record = &mut poor["metadata"]["annotations"][RECORD];
    *record = record.as_str().unwrap().replace(r#""exactItems":true,"#, "").into();
    let opened = converted(&poor, &rich);
    assert_eq!(opened["status"]["nodes"], json!([{"host": "a", "path": "/new"}]));
    for object in [converted(&opened, &poor), opened] {
        let record = object["metadata"]["annotations"][RECORD].to_string();
        assert!(
            record.contains("unplaced/v1/status.nodes[*]") && record.contains("lease"),
            "{record}"
        );
    }
}

#[test]
fn strings_in_inner_lists_are_written_as_a_last_part_of_the_print() {
    let [rich, poor] = pairs("release-0.2.json").remove(0);
    let record = converted(&rich, &poor)["metadata"]["annotations"][RECORD].take();
    assert!(record.as_str().unwrap().contains("\"bghvl1h.b9ikf1g.vyc810.5s3atfn\""), "{record}");
}

#[test]
fn a_stored_tie_holds_until_a_sibling_is_edited() {
    let [rich, mut poor] = pair("tied");
    poor["spec"]["ticket"]["price"] = 9.into();
    poor["spec"]["dock"]["name"] = "other".into();
    let spec = &converted(&poor, &rich)["spec"];
    assert_eq!(spec["ticket"], json!({"seat": 1, "price": 9, "code": "A1"}));
    assert_eq!(spec["dock"], json!({"name": "other"}));
}

#[test]
fn each_stored_marker_removes_a_part_of_its_own() {
    let [rich, poor] = pair("keyed");
    let without = |markers: &[String]| {
        let mut poor = poor.clone();
        markers.iter().for_each(|key| remove(&mut poor["metadata"]["annotations"], key));
        converted(&poor, &rich)["spec"].take()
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
