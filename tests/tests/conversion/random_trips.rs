//! Random objects on random trips, with the server's pruning and defaulting and clients' edits.

use std::sync::LazyLock;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::crds::trips_example_com::v1::Caravan;
use crate::support::{VERSIONS, caravan, carried, convert};

const SEEDS: u64 = 1000;

fn schema(version: &str) -> &'static Value {
    static CRD: LazyLock<Value> = LazyLock::new(|| json!(Caravan::crd()));
    let mut versions = CRD["spec"]["versions"].as_array().unwrap().iter();
    let root = &versions.find(|entry| entry["name"] == version).unwrap()["schema"];
    &root["openAPIV3Schema"]["properties"]["spec"]
}

/// Values come from small sets, so that items repeat. Required fields may be missing, keys aside.
pub fn random(schema: &Value, rng: &mut Rng) -> Value {
    const TEXTS: [&str; 9] = ["", "a", "b", "7", "007", "5kg", "2t", "inn:080", "\"é\\\n\u{1}"];
    if schema["nullable"] == true && rng.bool() {
        return Value::Null;
    }
    if let Some(allowed) = schema["enum"].as_array() {
        return rng.choice(allowed).unwrap().clone();
    }
    match schema["type"].as_str().unwrap() {
        "string" => json!(rng.choice(TEXTS)),
        "integer" => json!(rng.u8(..4)),
        "boolean" => json!(rng.bool()),
        "array" => random_list(schema, rng),
        _ if schema["x-kubernetes-preserve-unknown-fields"] == true => {
            let values = json!([null, 1.5, "a", {}, [], [{"a": null}], {"a/b.c": {"": [1]}}]);
            let mut value = || rng.choice(values.as_array().unwrap()).unwrap().clone();
            json!({"known": value(), "other": value()})
        }
        _ if schema["additionalProperties"].is_object() => (0..rng.u8(..3))
            .map(|_| (rng.choice(TEXTS).unwrap(), random(&schema["additionalProperties"], rng)))
            .collect(),
        _ if schema["additionalProperties"] == true => json!({"rice": rng.u8(..4)}),
        _ => {
            let density = rng.f32();
            let fields = schema["properties"].as_object().unwrap().iter();
            let set = |(key, field)| (rng.f32() < density).then(|| (key, random(field, rng)));
            fields.filter_map(set).collect::<Value>()
        }
    }
}

fn random_list(schema: &Value, rng: &mut Rng) -> Value {
    let key = schema["x-kubernetes-list-map-keys"][0].as_str();
    let mut items = Vec::<Value>::new();
    for _ in 0..rng.u8(..4) {
        let mut item = random(&schema["items"], rng);
        if let Some(key) = key {
            item[key] = random(&schema["items"]["properties"][key], rng);
        }
        let repeats = |other: &Value| key.map_or(*other == item, |key| other[key] == item[key]);
        if schema["x-kubernetes-list-type"].is_null() || !items.iter().any(repeats) {
            items.push(item);
        }
    }
    items.into()
}

fn is_free_form(schema: &Value) -> bool {
    schema["x-kubernetes-preserve-unknown-fields"] == true || schema["additionalProperties"] == true
}

/// Panics on what the server would prune or could not store, and may fill in defaults.
pub fn admit(schema: &Value, value: &mut Value, fills_defaults: bool) {
    let fits = match (&*value, schema["type"].as_str().unwrap()) {
        (Value::Null, _) => schema["nullable"] == true,
        (Value::Number(number), "integer") => number.is_i64(),
        (Value::String(_), "string") | (Value::Bool(_), "boolean") => true,
        (Value::Array(_), "array") | (Value::Object(_), "object") => true,
        _ => false,
    };
    assert!(fits, "{value} is not of the type {}", schema["type"]);
    match value {
        Value::Array(items) => {
            items.iter_mut().for_each(|item| admit(&schema["items"], item, fills_defaults));
        }
        Value::Object(fields) if !is_free_form(schema) => {
            for (key, field) in schema["properties"].as_object().into_iter().flatten() {
                if let Some(default) = field.get("default").filter(|_| fills_defaults) {
                    fields.entry(key).or_insert(default.clone());
                }
            }
            for (key, value) in fields {
                let field = schema["properties"].get(key).or(schema.get("additionalProperties"));
                admit(field.unwrap_or_else(|| panic!("{key} is pruned")), value, fills_defaults);
            }
        }
        _ => {}
    }
}

fn send(object: &Value, version: &str, fills_defaults: bool) -> Value {
    let mut converted = convert(object, version);
    admit(schema(version), &mut converted["spec"], fills_defaults);
    for key in carried(&converted) {
        let (_, name) = key.split_once('/').unwrap();
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c));
        assert!(key.len() <= 63 && is_plain && !name.starts_with(['.', '-']), "{key}");
    }
    converted
}

pub fn for_each_object(test: impl Fn(&'static str, Value, &mut Rng)) {
    for seed in 0..crdsmith_tests::cases(SEEDS) {
        let mut rng = Rng::with_seed(seed);
        let home = rng.choice(VERSIONS).unwrap();
        println!("seed {seed}");
        test(home, caravan(home, random(schema(home), &mut rng)), &mut rng);
    }
}

/// Whether `whole` has all that `part` has.
pub fn includes(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(whole), Value::Object(part)) => {
            part.iter().all(|(key, part)| whole.get(key).is_some_and(|whole| includes(whole, part)))
        }
        (Value::Array(whole), Value::Array(part)) => {
            whole.len() == part.len() && whole.iter().zip(part).all(|(a, b)| includes(a, b))
        }
        _ => whole == part,
    }
}

#[test]
fn every_trip_returns_the_object_and_no_stop_depends_on_the_way_there() {
    for_each_object(|home, start, rng| {
        let mut object = start.clone();
        for _ in 0..4 {
            let version = rng.choice(VERSIONS).unwrap();
            object = send(&object, version, false);
            assert_eq!(object, convert(&start, version), "from {start}");
        }
        assert_eq!(send(&object, home, false), start);
    });
}

#[test]
fn defaults_on_the_way_displace_nothing() {
    for_each_object(|home, start, rng| {
        let mut object = start.clone();
        for _ in 0..3 {
            object = send(&object, rng.choice(VERSIONS).unwrap(), true);
        }
        let returned = send(&object, home, false);
        assert!(includes(&returned["spec"], &start["spec"]), "{start}\n{returned}");
    });
}

#[test]
fn an_edit_survives_and_leaves_other_fields_alone() {
    // The keys in all versions of each field that the edit may touch.
    const FIELDS: [&[&str]; 11] = [
        &["leader", "crew", "team"],
        &["weightKg", "weight"],
        &["address", "host", "port"],
        &["camels", "animals"],
        &["scout", "scouts"],
        &["pace"],
        &["days"],
        &["tolls"],
        &["stops"],
        &["goods"],
        &["extra"],
    ];
    for_each_object(|home, start, rng| {
        let (version, keys) = (rng.choice(VERSIONS).unwrap(), rng.choice(FIELDS).unwrap());
        let mut edited = send(&start, version, false);
        for key in keys {
            if let Some(field) = schema(version)["properties"].get(key) {
                edited["spec"][key] = random(field, rng);
            }
        }
        let returned = send(&send(&edited, rng.choice(VERSIONS).unwrap(), false), home, false);
        let seen_again = send(&returned, version, false);
        assert_eq!(seen_again["spec"], edited["spec"], "from {start}");

        let [before, after] = [start, returned].map(|mut object| {
            object["spec"].as_object_mut().unwrap().retain(|key, _| !keys.contains(&key.as_str()));
            object["spec"].take()
        });
        assert_eq!(after, before);
    });
}

#[test]
fn reordered_items_keep_their_data() {
    for_each_object(|home, mut start, rng| {
        admit(schema(home), &mut start["spec"], true);
        let mut edited = send(&start, rng.choice(VERSIONS).unwrap(), false);
        let lists = ["camels", "animals", "stops"];
        for key in lists {
            if let Some(Value::Array(items)) = edited["spec"].get_mut(key) {
                rng.shuffle(items);
            }
        }
        let returned = send(&edited, home, false);
        for key in lists {
            let [before, after] = [&start, &returned].map(|object| {
                let items = object["spec"][key].as_array().into_iter().flatten();
                let mut items: Vec<_> = items.cloned().collect();
                items.iter_mut().for_each(Value::sort_all_objects);
                items.sort_by_key(Value::to_string);
                items
            });
            assert_eq!(after, before);
        }
    });
}
