//! Random trips by the rules of the ferry: ties, supplies and the built-in changes.

use std::sync::LazyLock;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::ferries::crds::trips_example_com::v1::Ferry;
use crate::ferries::{convert, ferry};
use crate::random_trips::{admit, includes, random};
use crate::support::VERSIONS;

const SEEDS: u64 = 500;

/// The schema of the spec, less what the rules may lose, and with values that reach their edges.
fn schema(version: &str) -> &'static Value {
    static SPECS: LazyLock<Value> = LazyLock::new(|| {
        let crd = json!(Ferry::crd());
        let spec = |entry: &Value| {
            let root = &entry["schema"]["openAPIV3Schema"];
            (entry["name"].as_str().unwrap().to_owned(), root["properties"]["spec"].clone())
        };
        let mut specs: Value =
            crd["spec"]["versions"].as_array().unwrap().iter().map(spec).collect();
        let durations = json!(["0s", "10m", "10m0s", "1.5s", "-1h", "1d", ""]);
        let old = &mut specs["v1"]["properties"];
        old["crossing"]["enum"] = durations.clone();
        old["waits"]["items"]["enum"] = durations;
        old["grace"]["enum"] = json!(["1s", "1m0s", "never"]);
        old.as_object_mut().unwrap().remove("sails");
        old["steam"]["properties"].as_object_mut().unwrap().remove("coal");
        for version in ["v2", "v3"] {
            let new = &mut specs[version]["properties"];
            new["metres"]["enum"] = json!([0, 7, 20, 37]);
            new["home"]["properties"]["namespace"]["enum"] = json!(["sound", "far"]);
            new["fare"]["properties"]["class"]["enum"] = json!(["deck", "first"]);
        }
        specs
    });
    &SPECS[version]
}

fn send(object: &Value, version: &str, fills_defaults: bool) -> Value {
    let mut converted = convert(object, version);
    admit(schema(version), &mut converted["spec"], fills_defaults);
    converted
}

pub fn for_each_object(test: impl Fn(&'static str, Value, &mut Rng)) {
    for seed in 0..crdsmith_tests::cases(SEEDS) {
        let mut rng = Rng::with_seed(seed);
        let home = rng.choice(VERSIONS).unwrap();
        println!("seed {seed}");
        test(home, ferry(home, random(schema(home), &mut rng)), &mut rng);
    }
}

#[test]
fn every_trip_returns_the_object_and_no_spec_depends_on_the_way_there() {
    for_each_object(|home, start, rng| {
        let mut object = start.clone();
        for _ in 0..4 {
            let version = rng.choice(VERSIONS).unwrap();
            object = send(&object, version, false);
            // The annotations may differ: a tie is noted by the last version that had the field.
            assert_eq!(object["spec"], convert(&start, version)["spec"], "from {start}");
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
    const FIELDS: [&[&str]; 13] = [
        &["pilot"],
        &["dock"],
        &["ownerName", "owner"],
        &["tugs"],
        &["buoys"],
        &["crossing", "crossingSeconds"],
        &["waits"],
        &["menu"],
        &["cabins"],
        &["fare"],
        &["home"],
        &["port", "crew"],
        &["length", "unit", "metres", "shownIn"],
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
