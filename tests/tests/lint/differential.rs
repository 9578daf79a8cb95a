//! CRDs damaged at random: lint refuses exactly those that a real server does.

use crdsmith_tests::crd::{crd, object};
use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::{Judge, assert_none};

/// The JSON pointer of each object in a CRD, and whether it is a schema.
fn objects(value: &Value, at: &str, is_schema: bool, all: &mut Vec<(String, bool)>) {
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        objects(item, &format!("{at}/{index}"), is_schema, all);
    }
    let Some(entries) = value.as_object() else { return };
    all.push((at.to_owned(), is_schema));
    for (key, inner) in entries {
        let at = format!("{at}/{key}");
        match key.as_str() {
            "properties" => (inner.as_object().into_iter().flatten())
                .for_each(|(key, inner)| objects(inner, &format!("{at}/{key}"), true, all)),
            "openAPIV3Schema"
            | "items"
            | "additionalProperties"
            | "allOf"
            | "anyOf"
            | "oneOf"
            | "not" => objects(inner, &at, true, all),
            "default" | "labels" | "annotations" => {}
            _ => objects(inner, &at, false, all),
        }
    }
}

fn pick<'a>(list: &'a Value, random: &mut Rng) -> &'a Value {
    random.choice(list.as_array().unwrap()).unwrap()
}

/// Sets or removes one key of one object, and says which.
fn damage(crd: &mut Value, menu: &Value, random: &mut Rng) -> String {
    let mut all = Vec::new();
    objects(crd, "", false, &mut all);
    let (key, value) = match random.u8(..10) {
        // The server and the loader each need `apiVersion` and `kind` to know what they were given.
        0 | 1 => {
            let (at, _) = random.choice(&all[1..]).unwrap();
            let entries: &mut Map<_, _> = crd.pointer_mut(at).unwrap().as_object_mut().unwrap();
            let key = random.choice(entries.keys()).cloned().unwrap_or_default();
            entries.remove(&key);
            return format!("{at}/{key} removed");
        }
        2..5 => {
            let entry = pick(&menu["elsewhere"], random);
            let has_sibling =
                |at: &str| crd.pointer(at).unwrap().get(entry[0].as_str().unwrap()).is_some();
            all.retain(|(at, is_schema)| !is_schema && has_sibling(at));
            (entry[1].as_str().unwrap(), pick(&entry[2], random))
        }
        _ => {
            all.retain(|(_, is_schema)| *is_schema);
            // A keyword is as likely as it has values.
            let keywords = menu["schema"].as_object().unwrap().iter();
            let choices = keywords.flat_map(|(key, values)| {
                values.as_array().unwrap().iter().map(move |it| (key.as_str(), it))
            });
            random.choice(Vec::from_iter(choices)).unwrap()
        }
    };
    let Some((at, _)) = random.choice(&all) else { return String::new() };
    crd.pointer_mut(at).unwrap()[key] = value.clone();
    format!("{at}/{key} = {value}")
}

#[tokio::test]
async fn a_damaged_crd_has_the_servers_verdict() {
    let Some(judge) = Judge::new().await else { return };
    let [sound, menu]: [Value; 2] = [
        include_str!("../../fixtures/lint/sound.yaml"),
        include_str!("../../fixtures/lint/damage.yaml"),
    ]
    .map(|text| serde_saphyr::from_str(text).unwrap());
    assert_eq!(judge.agreed_verdict(&sound).await, Ok(true));
    // Damage that a short run is unlikely to do.
    for (at, key, value, is_accepted) in [
        ("", "definitions", json!({}), false),
        ("/properties/metadata", "items", json!([]), true),
        ("/properties/spec/properties/parts", "x-kubernetes-int-or-string", json!(true), false),
        ("/properties/spec/properties/port/anyOf/1", "items", json!([]), true),
        (
            "/properties/spec/properties/port/anyOf/1",
            "x-kubernetes-list-map-keys",
            json!([]),
            false,
        ),
        ("/properties/spec/properties/port/anyOf/1", "$ref", json!(""), false),
    ] {
        let mut crd = sound.clone();
        crd.pointer_mut(&format!("/spec/versions/0/schema/openAPIV3Schema{at}")).unwrap()[key] =
            value;
        assert_eq!(judge.agreed_verdict(&crd).await, Ok(is_accepted), "{at}/{key}");
    }

    let (mut random, mut wrong, mut verdicts) = (Rng::with_seed(14), Vec::new(), [0; 2]);
    let mut crd = sound.clone();
    let mut steps = Vec::new();
    for _ in 0..crdsmith_tests::cases(400) {
        // Damage that is accepted stays for a while, so that the next meets new surroundings.
        if steps.len() > random.usize(..12) {
            (crd, steps) = (sound.clone(), Vec::new());
        }
        let mut damaged = crd.clone();
        let done = Vec::from_iter(
            (0..[1, 1, 1, 2][random.usize(..4)]).map(|_| damage(&mut damaged, &menu, &mut random)),
        );
        match judge.agreed_verdict(&damaged).await {
            Ok(true) => {
                verdicts[1] += 1;
                steps.extend(done);
                crd = damaged;
            }
            Ok(false) => verdicts[0] += 1,
            Err(why) => wrong.push(format!("{}\n  {why}", [&steps[..], &done].concat().join("\n"))),
        }
    }
    wrong.sort_by_key(String::len);
    assert_none(&wrong);
    println!("refused and accepted: {verdicts:?}");
    assert!(verdicts.iter().all(|count| *count > 100), "{verdicts:?}");
}

#[tokio::test]
async fn groups_and_sizes_have_the_servers_verdict() {
    let Some(judge) = Judge::new().await else { return };
    let long = |length: usize| format!("{}.b", "a".repeat(length - 2));
    for (group, approval, is_accepted) in [
        ("a.k8s.io", "https://127.0.0.1/1", true),
        ("kubernetes.io", "unapproved, for now", true),
        ("x-k8s.io", "", true),
        ("k8s.io", "approved", false),
        ("a.kubernetes.io", "/pull/1", false),
        ("a..b", "", false),
        (&long(245), "", true),
        (&long(246), "", false),
    ] {
        let mut crd = crd("Widget", object(json!({})));
        crd["spec"]["group"] = group.into();
        let annotations = json!({ "api-approved.kubernetes.io": approval });
        crd["metadata"] = json!({ "name": format!("widgets.{group}"), "annotations": annotations });
        assert_eq!(judge.agreed_verdict(&crd).await, Ok(is_accepted), "{group}");
    }
    for (bytes, is_accepted) in [(3_100_000, true), (3_150_000, false)] {
        let crd = crd("Widget", json!({ "type": "object", "description": "a".repeat(bytes) }));
        assert_eq!(judge.agreed_verdict(&crd).await, Ok(is_accepted));
    }
}
