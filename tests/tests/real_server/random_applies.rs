//! Three managers apply and extract at random, beside a mutator, while the CRD's list and map types change.

use fastrand::Rng;
use kube::api::PatchParams;
use serde_json::{Value, json};

use crate::applying::prelude::*;
use crate::applying::second_example_com::v1::Shelf;
use crate::changing::{CONTAINERS, Shelves, shelf, spec_of};

const MANAGERS: [&str; 3] = ["ann", "bo", "cy"];

/// Up to two of three keys, so that managers often meet and containers are often empty.
fn keys(rng: &mut Rng) -> Vec<&'static str> {
    let mut keys = vec!["a", "b", "c"];
    rng.shuffle(&mut keys);
    keys.truncate(rng.usize(..3));
    keys
}

fn ports(rng: &mut Rng) -> Value {
    let names = keys(rng);
    let port = |name| match rng.u8(..3) {
        0 => json!({"name": name}),
        port => json!({"name": name, "port": port}),
    };
    names.into_iter().map(port).collect()
}

/// An object with some of these fields.
fn some_of<const N: usize>(rng: &mut Rng, fields: [(&str, Value); N]) -> Value {
    let chosen = fields.into_iter().filter(|_| rng.u8(..3) == 0);
    Value::Object(chosen.map(|(key, value)| (key.to_owned(), value)).collect())
}

fn random_spec(rng: &mut Rng) -> Value {
    let map =
        |rng: &mut Rng| Value::Object(keys(rng).iter().map(|&k| (k.into(), k.into())).collect());
    let vault = [("plain", json!(format!("s{}", rng.u8(..2)))), ("ports", ports(rng))];
    let fields = [
        ("title", json!(format!("t{}", rng.u8(..2)))),
        ("ports", ports(rng)),
        ("routes", ports(rng)),
        ("zones", json!(keys(rng))),
        ("tags", map(rng)),
        ("selector", map(rng)),
        ("link", some_of(rng, [("name", json!("n")), ("kind", json!("Rack"))])),
        ("vault", some_of(rng, vault)),
        ("maybe", some_of(rng, [("flag", json!(true))])),
    ];
    some_of(rng, fields)
}

/// Whether `stored` has all of `applied`, where the mutator has moved it or not.
fn contains(stored: &Value, applied: &Value) -> bool {
    match (stored, applied) {
        (Value::Object(stored), Value::Object(applied)) => applied.iter().all(|(key, part)| {
            let key = if key == "plain" { "sealed" } else { key };
            stored.get(key).is_some_and(|field| contains(field, part))
        }),
        (Value::Array(stored), Value::Array(applied)) => {
            applied.iter().all(|part| stored.iter().any(|item| contains(item, part)))
        }
        _ => stored == applied,
    }
}

/// An object's spec less one zone, and less the list of zones if that leaves it empty.
fn without(object: &Shelf, zone: Option<&str>) -> Value {
    let mut spec = object.spec.clone().unwrap_or_default();
    if zone.is_some() {
        spec.zones.iter_mut().for_each(|zones| zones.retain(|it| Some(it.as_str()) != zone));
        spec.zones.take_if(|zones| zones.is_empty());
    }
    json!(spec)
}

#[tokio::test]
async fn an_extract_changes_nothing_and_an_apply_stores_what_it_was_given() {
    let Some(mut shelves) = Shelves::take().await else { return };
    let (mut extracted, mut applied) = (0, 0);
    for seed in 0..crdsmith_tests::cases(2) {
        let rng = &mut Rng::with_seed(seed);
        let mut objects = Vec::<Shelf>::new();
        for index in 0..8 {
            objects.push(shelves.apply("ann", &format!("random-{seed}-{index}"), json!({})).await);
        }
        for _ in 0..4 {
            let atomic = Vec::from_iter(CONTAINERS.into_iter().filter(|_| rng.bool()));
            shelves.make_atomic(&atomic).await;
            for _ in 0..60 {
                let live = &mut objects[rng.usize(..8)];
                let name = live.metadata.name.clone().unwrap();
                let manager = rng.choice(MANAGERS).unwrap();
                let params = PatchParams { force: rng.bool(), ..PatchParams::apply(manager) };
                let is_extract = rng.bool();
                let mut partial = match is_extract {
                    true => live.extract(manager).unwrap(),
                    false => Partial::from(shelf(&name, random_spec(rng))),
                };
                // Half the extracts give up one zone, and must change nothing else.
                let dropped = rng.choice(["a", "b", "c"]).filter(|_| is_extract && rng.bool());
                dropped.inspect(|zone| partial.spec().zones().remove(*zone));
                let context = format!("{manager}, atomic {atomic:?}: {partial:?}\n{}", json!(live));
                let answer = shelves.api.apply(&params, &partial).await;
                let after = shelves.api.get(&name).await.unwrap();
                let spec = partial.as_json().get("spec");
                match answer {
                    Ok(answer) => {
                        assert_eq!(answer, after, "{context}");
                        let is_held = spec.is_none_or(|spec| contains(&spec_of(&after), spec));
                        assert!(is_held, "{context}\n{}", spec_of(&after));
                        *if is_extract { &mut extracted } else { &mut applied } += 1;
                    }
                    Err(error) => {
                        let is_conflict = !error.field_conflicts().is_empty();
                        let is_refused = matches!(
                            WriteError::of(&error),
                            Some(WriteError::EmptyListLosesParent { .. })
                        );
                        let is_atomic = matches!(
                            WriteError::of(&error),
                            Some(WriteError::AtomicInCluster { .. })
                        );
                        let is_fair = match (is_extract, dropped) {
                            (true, None) => false,
                            (true, Some(_)) => is_conflict || is_atomic,
                            (false, _) => is_conflict || is_refused,
                        };
                        assert!(is_fair, "{context}\n{error}");
                        assert_eq!(spec_of(&after), spec_of(live), "{context}\n{error}");
                    }
                }
                if is_extract {
                    assert_eq!(without(&after, dropped), without(live, dropped), "{context}");
                }
                *live = after;
            }
        }
    }
    assert!(extracted > 150 && applied > 150, "{extracted} extracts, {applied} applies");
}
