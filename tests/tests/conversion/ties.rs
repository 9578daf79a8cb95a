//! Carried fields that go stale with their siblings.

use serde_json::{Value, json};

use crate::ferries::{convert, edited, ferry};
use crate::support::{RECORD, carried, remove};

#[test]
fn a_uid_goes_when_the_reference_names_another_object() {
    let spec = json!({"dock": {"name": "a", "namespace": "x", "apiVersion": "g/v1", "uid": "1"}});
    assert_eq!(edited("v2", &spec, "v1", |_| {}), spec);
    for (key, value, stays) in [
        ("name", "b", false),
        ("namespace", "y", false),
        ("apiVersion", "h/v1", false),
        ("apiVersion", "g/v2", true),
    ] {
        let dock = &edited("v2", &spec, "v1", |spec| spec["dock"][key] = json!(value))["dock"];
        assert_eq!((&dock[key], dock.get("uid").is_some()), (&json!(value), stays), "{dock}");
    }
    let moved = edited("v2", &spec, "v1", |spec| remove(&mut spec["dock"], "namespace"));
    assert_eq!(moved["dock"], json!({"name": "a", "apiVersion": "g/v1"}));
}

#[test]
fn setting_a_sibling_is_an_edit_unless_the_server_or_a_go_client_would_do_it() {
    let spec = json!({"dock": {"name": "a", "uid": "1"}});
    for (namespace, stays) in [("harbour", true), ("", true), ("elsewhere", false)] {
        let spec = edited("v2", &spec, "v1", |spec| spec["dock"]["namespace"] = json!(namespace));
        assert_eq!(spec["dock"].get("uid").is_some(), stays, "{spec}");
    }
}

#[test]
fn a_sibling_may_have_moved_out_of_the_reference() {
    let spec = json!({"owner": {"name": "a", "namespace": "x", "kind": "K", "apiGroup": "g"}});
    assert_eq!(edited("v3", &spec, "v1", |_| {}), spec);
    let renamed = edited("v3", &spec, "v1", |spec| spec["ownerName"] = json!("b"));
    assert_eq!(renamed, json!({"owner": {"name": "b"}}));
    assert_eq!(edited("v3", &spec, "v1", |spec| remove(spec, "ownerName")), json!({}));
}

#[test]
fn each_reference_in_a_list_or_map_has_its_own_tie() {
    let spec = json!({
        "tugs": [{"id": 1, "name": "a", "uid": "1"}, {"id": 2, "name": "b", "uid": "2"}],
        "buoys": {"red": {"name": "a", "uid": "1"}, "green": {"name": "b", "uid": "2"}},
    });
    let spec = edited("v2", &spec, "v1", |spec| {
        spec["tugs"] = json!([{"id": 2, "name": "b"}, {"id": 1, "name": "c"}]);
        spec["buoys"]["red"]["name"] = json!("c");
    });
    let expected = json!({
        "tugs": [{"id": 2, "name": "b", "uid": "2"}, {"id": 1, "name": "c"}],
        "buoys": {"red": {"name": "c"}, "green": {"name": "b", "uid": "2"}},
    });
    assert_eq!(spec, expected);
}

#[test]
fn a_rule_adds_a_tie_or_turns_one_off() {
    let spec = json!({"ticket": {"seat": 1, "code": "c"}, "flag": {"name": "a", "uid": "1"}});
    let after = |object: &str, key: &str, value: Value| {
        edited("v2", &spec, "v1", |spec| spec[object][key] = value)[object].take()
    };
    assert_eq!(after("ticket", "seat", json!(2)), json!({"seat": 2}));
    assert_eq!(after("ticket", "price", json!(2)), json!({"seat": 1, "price": 2, "code": "c"}));
    assert_eq!(after("flag", "name", json!("b")), json!({"name": "b", "uid": "1"}));
}

#[test]
fn a_third_version_that_has_the_field_checks_the_tie_and_ends_it() {
    let start = ferry("v1", json!({"pilot": {"name": "a", "uid": "1"}}));
    let mut far = convert(&start, "v3");
    assert_eq!(far, ferry("v3", json!({"pilot": {"login": "a", "uid": "1"}})));
    far["spec"]["pilot"] = json!({"login": "b", "uid": "2"});
    assert_eq!(convert(&far, "v1")["spec"], json!({"pilot": {"name": "b", "uid": "2"}}));

    let mut between = convert(&start, "v2");
    between["spec"]["pilot"]["name"] = json!("b");
    assert_eq!(convert(&between, "v3"), ferry("v3", json!({"pilot": {"login": "b"}})));
}

#[test]
fn a_tie_outlasts_a_version_that_lacks_the_whole_reference() {
    let spec = json!({"pier": {"name": "a", "uid": "1"}});
    let renamed = edited("v1", &spec, "v3", |spec| spec["pier"]["name"] = json!("b"));
    assert_eq!(renamed, json!({"pier": {"name": "b"}}));
}

/// Server-side apply keeps the annotations of the whole object whose keys a part of it has too.
/// Keeping none of a tie's leaves the data as release 0.1 carried it.
#[test]
fn a_sibling_without_a_note_counts_as_unchanged() {
    let whole = ferry("v2", json!({"dock": {"name": "a", "namespace": "x", "uid": "1"}}));
    for part in [json!({"name": "a", "uid": "1"}), json!({"uid": "1"})] {
        let shared = carried(&convert(&ferry("v2", json!({"dock": part})), "v1"));
        let mut old = convert(&whole, "v1");
        let annotations = old["metadata"]["annotations"].as_object_mut().unwrap();
        annotations.retain(|key, _| key == RECORD || shared.contains(key));
        assert_eq!(convert(&old, "v2"), whole);
        old["spec"]["dock"] = part.clone();
        remove(&mut old["spec"]["dock"], "uid");
        assert_eq!(convert(&old, "v2")["spec"]["dock"], part);
    }
}
