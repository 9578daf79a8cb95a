//! Replays the server's answers in `fixtures/cases` and `fixtures/faults`.

use std::fs;
use std::path::PathBuf;

use crdsmith_tests::fixture;
use serde_json::{Value, json};

use crate::crds::AnyResource;
use crate::{causes, causes_of};

/// These were recorded without the status subresource, which the CRDs here have. So a refusal of
/// a status does not hold.
fn cases() -> Vec<(String, Value)> {
    let mut cases =
        cases_in(fs::read_dir(fixture("cases")).unwrap().map(|entry| entry.unwrap().path()));
    cases.retain(|(_, case)| {
        !causes(&case["causes"]).iter().any(|[_, field, _]| field.starts_with("status."))
    });
    cases
}

/// Each case, after its folder and line.
fn cases_in(folders: impl IntoIterator<Item = PathBuf>) -> Vec<(String, Value)> {
    let mut cases = Vec::new();
    for folder in folders {
        let text = fs::read_to_string(folder.join("cases.jsonl")).unwrap();
        for (index, line) in text.lines().enumerate() {
            let place = format!("{}:{}", folder.file_name().unwrap().display(), index + 1);
            cases.push((place, serde_json::from_str(line).unwrap()));
        }
    }
    cases
}

#[test]
fn causes_and_messages_are_the_servers() {
    let (mut cases, mut faults) = (cases(), Vec::new());
    cases.extend(cases_in(["faults/status-endpoints", "faults/go-zero-status"].map(fixture)));
    for (place, case) in &cases {
        let ours = causes_of(match case.get("subresource") {
            Some(_) => AnyResource::validate_status_value(&case["object"], &case["old"]),
            None => AnyResource::validate_value(&case["object"], case.get("old")),
        });
        let theirs = causes(&case["causes"]);
        if ours != theirs || ours.is_empty() != case["accepted"] {
            faults.push(format!("{place}\n  server: {theirs:?}\n  ours:   {ours:?}"));
        }
    }
    assert!(cases.len() > 300, "the cases were not found");
    assert!(faults.is_empty(), "{} cases differ:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn typed_objects_get_the_same_verdict() {
    let read = |object: &Value| serde_json::from_value::<AnyResource>(object.clone());
    let mut compared = 0;
    for (place, case) in cases() {
        let verdict = match (read(&case["object"]), case.get("old").map(read)) {
            (Ok(object), None) => object.validate(),
            (Ok(object), Some(Ok(old))) => object.validate_update(&old),
            _ => continue,
        };
        assert_eq!(verdict.is_ok(), case["accepted"], "{place}: {verdict:?}");
        compared += 1;
    }
    assert!(compared > 300);
}

/// Whether `whole` holds everything that `part` does.
fn holds(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(whole), Value::Object(part)) => {
            part.iter().all(|(key, part)| whole.get(key).is_some_and(|whole| holds(whole, part)))
        }
        (Value::Array(whole), Value::Array(part)) => {
            whole.len() == part.len() && whole.iter().zip(part).all(|(a, b)| holds(a, b))
        }
        (Value::Number(whole), Value::Number(part)) => whole.as_f64() == part.as_f64(),
        _ => whole == part,
    }
}

#[test]
fn defaults_are_the_servers() {
    let mut defaulted = 0;
    for (place, case) in cases().into_iter().filter(|(_, case)| case["accepted"] == true) {
        let (sent, stored) = (&case["object"], case.get("stored").unwrap_or(&case["object"]));
        // `apply_defaults` does not prune, so an object that the server pruned is no guide.
        if holds(stored, sent) {
            let mut typed: AnyResource = serde_json::from_value(sent.clone()).unwrap();
            typed.apply_defaults();
            let ours = json!(typed);
            assert!(holds(&ours, stored) && holds(stored, &ours), "{place}: {ours} != {stored}");
            defaulted += usize::from(sent != stored);
        }
    }
    assert!(defaulted > 10);
}
