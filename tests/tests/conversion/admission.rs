//! The admission webhooks' verdicts, without a server.

use crdsmith_runtime::convert::{Admission, Conversions, Format};
use crdsmith_tests::annotations::Carried;
use fastrand::Rng;
use k8s_openapi::ByteString;
use serde_json::{Value, from_slice, from_value, json};

use crate::random_trips::random;
use crate::support::{VERSIONS, caravan, remove};
use crate::{crds, ferries};

mod balancers {
    crdsmith_tests::include_fixture!("carrying");
}

mod pools {
    crdsmith_tests::include_fixture!("pool");
}

/// The object as one webhook lets it through, or the code of its refusal.
fn admit(
    conversions: Conversions,
    step: Admission,
    object: &Value,
    old: &Value,
) -> Result<Value, u64> {
    let review = json!({"request": {"uid": "7", "object": object, "oldObject": old}});
    let response = &conversions.admit(&review, step)["response"];
    if response["allowed"] != true {
        return Err(response["status"]["code"].as_u64().unwrap());
    }
    let mut object = object.clone();
    if let Some(patch) = response.get("patch") {
        let ByteString(patch) = from_value(patch.clone()).unwrap();
        object["metadata"]["annotations"] = from_slice::<Value>(&patch).unwrap()[0]["value"].take();
    }
    Ok(object)
}

fn is_ambiguous(conversions: Conversions, object: &Value, old: &Value) -> bool {
    let review = json!({"request": {"uid": "7", "object": object, "oldObject": old}});
    conversions.admit(&review, Admission::Guard).to_string().contains("was edited or replaced")
}

/// An update of a random object, in a version that is not the one that it was made in.
struct Update<'a> {
    conversions: Conversions,
    crd: &'a Value,
    home: &'static str,
    version: &'static str,
    rng: Rng,
}

impl<'a> Update<'a> {
    fn schema(&self, version: &str) -> &'a Value {
        let mut versions = self.crd["spec"]["versions"].as_array().unwrap().iter();
        let root = &versions.find(|entry| entry["name"] == version).unwrap()["schema"];
        &root["openAPIV3Schema"]["properties"]["spec"]
    }

    fn convert(&self, object: &Value, version: &str) -> Value {
        let api_version = format!("trips.example.com/{version}");
        self.conversions.convert_value(object.clone(), &api_version, Format::Two).unwrap()
    }

    /// An object as its author wrote it.
    fn original(&mut self) -> Value {
        let mut object = caravan(self.home, random(self.schema(self.home), &mut self.rng));
        object["kind"] = self.crd["spec"]["names"]["kind"].clone();
        object
    }

    /// A copy in which a few fields have new values, or items in another order.
    fn edited(&mut self, object: &Value) -> Value {
        let (fields, mut object) = (&self.schema(self.version)["properties"], object.clone());
        for _ in 0..3 {
            let (key, schema) = self.rng.choice(fields.as_object().unwrap()).unwrap();
            match &mut object["spec"][key] {
                Value::Array(items) if self.rng.bool() => self.rng.shuffle(items),
                field => *field = random(schema, &mut self.rng),
            }
        }
        object
    }

    /// What the author reads after a write that the guard has judged.
    fn outcome(&self, object: &Value, old: &Value) -> Result<Value, u64> {
        let admitted = admit(self.conversions, Admission::Guard, object, old)?;
        Ok(self.convert(&admitted, self.home)["spec"].take())
    }
}

fn for_each_update(mut test: impl FnMut(Update<'_>)) {
    for (conversions, crd) in [
        (crds::CONVERSIONS, json!(crds::trips_example_com::v1::Caravan::crd())),
        (ferries::crds::CONVERSIONS, json!(ferries::crds::trips_example_com::v1::Ferry::crd())),
    ] {
        for seed in 0..crdsmith_tests::cases(300) {
            println!("{} with seed {seed}", crd["spec"]["names"]["kind"]);
            let (mut rng, mut versions) = (Rng::with_seed(seed), VERSIONS);
            rng.shuffle(&mut versions);
            test(Update { conversions, crd: &crd, home: versions[0], version: versions[1], rng });
        }
    }
}

fn without_empty_objects(mut spec: Value) -> Value {
    spec.as_object_mut().unwrap().retain(|_, field| *field != json!({}));
    spec
}

fn with_annotations(object: &Value, annotations: &Value) -> Value {
    let mut object = object.clone();
    object["metadata"]["annotations"] = annotations.clone();
    if annotations.is_null() {
        remove(&mut object["metadata"], "annotations");
    }
    object
}

#[test]
fn an_honest_edit_keeps_what_a_trip_keeps_unless_it_is_ambiguous() {
    let mut refused = 0;
    for_each_update(|mut update| {
        let original = update.original();
        let old = update.convert(&original, update.version);
        let whole = update.convert(&old, update.home)["spec"].take();
        assert_eq!(update.outcome(&old, &old), Ok(whole));
        let edited = update.edited(&old);
        let kept = update.convert(&edited, update.home)["spec"].take();
        for annotations in [&old["metadata"]["annotations"], &Value::Null] {
            let outcome = update.outcome(&with_annotations(&edited, annotations), &old);
            if outcome.is_err() && is_ambiguous(update.conversions, &edited, &old) {
                refused += 1;
                continue;
            }
            // A stale tied field that the guard has dropped takes no emptied object along later.
            let [outcome, kept] =
                [outcome, Ok(kept.clone())].map(|it| it.map(without_empty_objects));
            assert_eq!(outcome, kept, "{old}\n{edited}");
        }
    });
    assert!(refused < 120, "{refused} of 1,200 were refused");
}

#[test]
fn no_edit_of_the_annotations_changes_what_is_stored() {
    let (mut passed, mut refused) = (0, 0);
    for_each_update(|mut update| {
        let [original, other] = [(); 2].map(|()| update.original());
        let old = update.convert(&original, update.version);
        let edited = update.edited(&old);
        if is_ambiguous(update.conversions, &edited, &old) {
            return;
        }
        let honest = admit(update.conversions, Admission::Guard, &edited, &old).unwrap();
        for format in Carried::ALL {
            let api_version = format!("trips.example.com/{}", update.version);
            let mut donor = format.convert(update.conversions, other.clone(), &api_version);
            let mixed =
                [&old, &donor].into_iter().flat_map(|it| it["metadata"]["annotations"].as_object());
            let mixed = mixed.flatten().filter(|_| update.rng.bool());
            let mixed = Value::from_iter(mixed.map(|(key, text)| (key, text.clone())));
            for annotations in [mixed, donor["metadata"]["annotations"].take()] {
                let sent = with_annotations(&edited, &annotations);
                match admit(update.conversions, Admission::Guard, &sent, &old) {
                    Ok(admitted) => {
                        let [got, wanted] = [&admitted, &honest].map(|it| {
                            let annotations = it["metadata"]["annotations"].as_object();
                            (annotations.cloned().unwrap_or_default(), &it["spec"])
                        });
                        assert_eq!(got, wanted);
                        passed += 1;
                    }
                    Err(code) => {
                        assert_eq!(code, 403);
                        refused += 1;
                    }
                }
            }
        }
    });
    assert!(passed > 200 && refused > 200, "{passed} passed and {refused} were refused");
}

fn balancer(spec: Value) -> Value {
    let metadata = json!({"name": "a"});
    json!({"apiVersion": "shared-v2.example.com/v2", "kind": "Balancer", "metadata": metadata, "spec": spec})
}

fn as_v1(balancer: &Value) -> Option<Value> {
    balancers::CONVERSIONS
        .convert_value(balancer.clone(), "shared-v2.example.com/v1", Format::Two)
        .ok()
}

fn servable(conversions: Conversions, object: &Value, old: &Value) -> Result<(), u64> {
    admit(conversions, Admission::Servable, object, old).map(drop)
}

/// `docs/performance.md` gives the number that this prints.
#[test]
fn annotations_hold_over_a_thousand_routes() {
    let route = |it| json!({"name": format!("r{it}"), "path": "/p", "port": 80, "secure": true});
    let with_routes = |count| balancer(json!({"routes": Value::from_iter((0..count).map(route))}));
    let most = Vec::from_iter(1..4096_usize).partition_point(|count| {
        servable(balancers::CONVERSIONS, &with_routes(*count), &Value::Null).is_ok()
    });
    println!("they hold {most}");
    assert!(most > 1000, "{most}");
}

#[test]
fn an_object_must_leave_a_kibibyte_free_unless_it_gets_no_worse() {
    let with_uid = |length| balancer(json!({"node": {"uid": "x".repeat(length)}}));
    let empty = as_v1(&with_uid(0)).unwrap();
    let annotations = empty["metadata"]["annotations"].as_object().unwrap();
    let used = annotations.iter().map(|(key, text)| key.len() + text.as_str().unwrap().len());
    let room = (256 << 10) - used.sum::<usize>();
    let leaving = |free: isize| with_uid(room.checked_add_signed(-free).unwrap());
    assert!(as_v1(&leaving(0)).is_some() && as_v1(&leaving(-1)).is_none());
    for (before, after, verdict) in [
        (None, 1024, Ok(())),
        (None, 1023, Err(400)),
        (None, -1, Err(400)),
        (Some(1024), 1023, Err(400)),
        (Some(500), 500, Ok(())),
        (Some(500), 501, Ok(())),
        (Some(500), 499, Err(400)),
        (Some(500), -1, Err(400)),
        (Some(-9), -1, Ok(())),
    ] {
        let old = before.map(leaving).unwrap_or_default();
        assert_eq!(
            servable(balancers::CONVERSIONS, &leaving(after), &old),
            verdict,
            "{before:?} to {after}"
        );
    }
}

#[test]
fn a_reserved_key_may_stay_but_none_may_be_added() {
    let with_keys = |keys: &[&str]| {
        let extra = Value::from_iter(keys.iter().map(|key| (*key, 1)));
        caravan("v2", json!({"extra": {"list": [extra]}}))
    };
    let (stored, forged) = ("x-crdsmith/note", "x-crdsmith/v3/aside/leader");
    let verdict = |keys, old: &Value| servable(crds::CONVERSIONS, &with_keys(keys), old);
    let (alone, both) = ([stored], [stored, forged]);
    assert_eq!(verdict(&["x-crdsmith"][..], &Value::Null), Ok(()));
    assert_eq!(verdict(&alone, &Value::Null), Err(403));
    assert_eq!(verdict(&alone, &with_keys(&[])), Err(403));
    assert_eq!(verdict(&alone, &with_keys(&alone)), Ok(()));
    assert_eq!(verdict(&both, &with_keys(&alone)), Err(403));
}

#[test]
fn anyone_may_restore_a_backup_that_is_valid_in_the_other_version() {
    let conversions = pools::CONVERSIONS;
    let pool = |version: &str, spec, status| {
        let api_version = format!("example.com/{version}");
        json!({"apiVersion": api_version, "kind": "Pool", "metadata": {"name": "a"}, "spec": spec, "status": status})
    };
    let convert = |object, version| {
        conversions.convert_value(object, &format!("example.com/{version}"), Format::Two).unwrap()
    };
    let restore = |backup: Value| admit(conversions, Admission::Guard, &backup, &Value::Null);

    let backup = convert(pool("v1", json!({"timeout": "10m"}), json!({"uptime": "60m"})), "v2");
    let restored = convert(restore(backup).unwrap(), "v1");
    assert_eq!(
        (&restored["spec"]["timeout"], &restored["status"]["uptime"]),
        (&json!("10m"), &json!("1h0m0s"))
    );

    let too_long = convert(pool("v1", json!({"timeout": "0000000010m"}), json!({})), "v2");
    assert_eq!(restore(too_long), Err(403));
    let with_a_field = convert(pool("v2", json!({"backends": [{"weight": 1}]}), json!({})), "v1");
    assert_eq!(convert(restore(with_a_field).unwrap(), "v2")["spec"]["backends"][0]["weight"], 1);
}

#[test]
fn a_copy_of_any_valid_object_can_be_created_in_any_version() {
    let mut copied = 0;
    for_each_update(|mut update| {
        let original = update.original();
        let validate = match original["kind"].as_str() {
            Some("Ferry") => ferries::crds::AnyResource::validate_value_strict,
            _ => crds::AnyResource::validate_value_strict,
        };
        if validate(&original, None).is_err() {
            return;
        }
        let copy = update.convert(&original, update.version);
        let whole = update.convert(&copy, update.home)["spec"].take();
        let review = json!({"request": {"uid": "7", "object": copy}});
        let answer = update.conversions.admit(&review, Admission::Guard);
        assert_eq!(update.outcome(&copy, &Value::Null), Ok(whole), "{original}\n{copy}\n{answer}");
        copied += 1;
    });
    assert!(copied > 100, "only {copied} were valid");
}

#[test]
fn a_new_object_may_carry_a_spelling_for_an_unserved_version_but_no_field() {
    let conversions = crate::format::kilns::CONVERSIONS;
    let create = |spec: Value| {
        let (api_version, metadata) = ("retired-v2.example.com/v1", json!({"name": "a"}));
        let old =
            json!({"apiVersion": api_version, "kind": "Kiln", "metadata": metadata, "spec": spec});
        let copy =
            conversions.convert_value(old, "retired-v2.example.com/v2", Format::Two).unwrap();
        admit(conversions, Admission::Guard, &copy, &Value::Null).map(|admitted| admitted == copy)
    };
    assert_eq!(create(json!({"timeout": "10m"})), Ok(true));
    assert_eq!(create(json!({"legacy": "x"})), Err(403));
}

/// The guard has passed the write by then, or the writer is a restorer.
#[test]
fn an_item_that_a_later_webhook_leaves_in_doubt_is_not_servable() {
    let rich = balancer(json!({"backends": [{"host": "a", "zone": "north"}]}));
    let old = as_v1(&rich).unwrap();
    let with = |key: &str, value: Value| {
        let mut edited = old.clone();
        edited["spec"]["backends"][0][key] = value;
        edited
    };
    let (weighted, renamed) = (with("weight", 1.into()), with("host", "b".into()));
    assert_eq!(servable(balancers::CONVERSIONS, &weighted, &old), Ok(()));
    assert_eq!(servable(balancers::CONVERSIONS, &renamed, &old), Err(403));
    assert_eq!(servable(balancers::CONVERSIONS, &renamed, &renamed), Ok(()));
}

fn kiln(version: &str, rules: Value) -> Value {
    let api_version = format!("guarded-v1.example.com/{version}");
    let spec = json!({"delay": "1s", "rules": rules});
    json!({"apiVersion": api_version, "kind": "Kiln", "metadata": {"name": "a"}, "spec": spec})
}

fn convert_kiln(kiln: &Value, version: &str, format: Carried) -> Value {
    let api_version = format!("guarded-v1.example.com/{version}");
    format.convert(crate::format::kilns::CONVERSIONS, kiln.clone(), &api_version)
}

/// Such objects are stored wherever no guard has run.
#[test]
fn stored_data_whose_item_is_in_doubt_outlasts_trips_and_writes() {
    for format in Carried::ALL {
        let mut rich = kiln("v2", json!([{"host": "a"}]));
        for (auth, path) in [("first", "/x"), ("second", "/y")] {
            rich["spec"]["rules"][0]["auth"] = auth.into();
            let mut stored = convert_kiln(&rich, "v1", format);
            stored["spec"]["rules"][0]["path"] = path.into();
            rich = convert_kiln(&stored, "v2", format);
            assert_eq!(rich["spec"]["rules"], json!([{"host": "a", "path": path}]));

            for old in [&stored, &rich] {
                let mut sent = with_annotations(old, &Value::Null);
                sent["spec"]["replicas"] = 2.into();
                let written =
                    admit(crate::format::kilns::CONVERSIONS, Admission::Guard, &sent, old);
                let kept = written.unwrap()["metadata"]["annotations"].to_string();
                for words in ["x-crdsmith/-/unplaced/v1/spec.rules[*]", "first", auth] {
                    assert!(kept.contains(words), "{words}: {kept}");
                }
            }
        }
    }
}

#[test]
fn without_admission_an_item_with_other_numbers_or_map_keys_gets_nothing() {
    for [mut item, other] in [
        [80, 443].map(|port| json!({"port": port})),
        ["master", "worker"].map(|role| json!({"host": "a", "labels": {role: ""}})),
        ["cpu", "gpu"].map(|limit| json!({"host": "a", "limits": {limit: 1}})),
    ] {
        item["auth"] = "A".into();
        let mut poor = convert_kiln(&kiln("v2", json!([item])), "v1", Carried::InFormat2);
        poor["spec"]["rules"] = json!([other]);
        assert_eq!(convert_kiln(&poor, "v2", Carried::InFormat2)["spec"]["rules"], json!([other]));
    }
}

#[test]
fn a_print_without_a_hash_of_map_keys_still_finds_its_item() {
    let item = |port| json!([{"host": "a", "port": port, "labels": {"master": ""}, "auth": "A"}]);
    let mut poor = convert_kiln(&kiln("v2", item(80)), "v1", Carried::InFormat2);
    let text = &mut poor["metadata"]["annotations"][crate::support::RECORD];
    let mut record: Value = text.as_str().unwrap().parse().unwrap();
    let print = &mut record["data"][".spec"][".rules"]["items"][0][0];
    let parts = Vec::from_iter(print.as_str().unwrap().split('.'));
    assert_eq!(parts.len(), 5);
    *print = parts[..4].join(".").into();
    *text = record.to_string().into();
    poor["spec"]["rules"][0]["port"] = 81.into();
    assert_eq!(convert_kiln(&poor, "v2", Carried::InFormat2)["spec"]["rules"], item(81));
}

#[test]
fn the_guard_takes_what_release_0_1_stored_or_served() {
    for [rich, one] in crate::format::pairs("format-1.json") {
        let convert = |object: &Value, like: &Value| crate::format::converted(object, like);
        let two = convert(&rich, &one);
        for (sent, stored) in [(&one, &one), (&one, &two), (&two, &one)] {
            let admitted = admit(crds::CONVERSIONS, Admission::Guard, sent, stored).unwrap();
            assert_eq!(convert(&admitted, &rich)["spec"], rich["spec"]);
        }
    }
}

/// `servable` is the only webhook that a restorer's write reaches.
#[test]
fn not_even_a_restorer_may_leave_an_item_of_the_status_in_doubt() {
    let mut rich = kiln("v2", json!([]));
    rich["status"] = json!({"nodes": [{"host": "a", "path": "/old", "auth": "lease"}]});
    let old = convert_kiln(&rich, "v1", Carried::InFormat2);
    for (field, value, is_allowed) in [("port", json!(1), true), ("path", json!("/new"), false)] {
        let mut object = old.clone();
        object["status"]["nodes"][0][field] = value;
        let request =
            json!({"uid": "7", "subResource": "status", "object": object, "oldObject": old});
        let review = json!({"request": request});
        let answer = crate::format::kilns::CONVERSIONS.admit(&review, Admission::Servable);
        assert_eq!(answer["response"]["allowed"], is_allowed, "{answer}");
    }
}
