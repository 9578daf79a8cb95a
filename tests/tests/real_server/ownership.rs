//! Three managers apply random parts of one object, which has every sort of list and map.

use std::collections::BTreeSet;

use fastrand::Rng;
use kube::Api;
use kube::api::PatchParams;
use serde_json::{Value, json};

use crate::create;
use crate::live::live_example_com::v1::Station;
use crate::live::live_example_com::v1::station::spec::ports::Protocol;
use crate::live::prelude::*;

const MANAGERS: [&str; 3] = ["ann", "bo", "cy"];

/// A place to set or unset, by its index below `PLACES`, and the keys on the way to it.
#[derive(Clone, Copy, Debug)]
struct Pick {
    place: u8,
    key: &'static str,
    port: i64,
}

const PLACES: u8 = 22;
/// The places from here on are in the status.
const FIRST_IN_STATUS: u8 = 17;

/// Sets the place to a value made from `seed`, or unsets it given none. Returns the name of the
/// place's own member in `managedFields`.
fn edit(it: &mut Partial<Station>, Pick { place, key, port }: Pick, seed: Option<i64>) -> String {
    macro_rules! put {
        ($cursor:expr, $name:expr, $value:expr) => {{
            match seed.map($value) {
                Some(value) => $cursor.set(value),
                None => $cursor.unset(),
            }
            format!("f:{}", $name)
        }};
    }
    macro_rules! member {
        ($set:expr, $member:expr) => {{
            if seed.is_some() {
                $set.insert($member)
            } else {
                $set.remove($member)
            }
            format!("v:{:?}", $member)
        }};
    }
    let (text, number, flag) = (|n: i64| format!("t{n}"), |n: i64| n, |n: i64| n > 0);
    let protocol = || if port == 53 { Protocol::Udp } else { Protocol::Tcp };
    match place {
        0 => put!(it.spec().title(), "title", text),
        1 => put!(it.spec().set_(), "set", flag),
        2 => put!(it.spec().note(), "note", |n| (n > 0).then(|| text(n))),
        3 => put!(it.spec().args(), "args", |n| vec![text(n); n as usize]),
        4 => member!(it.spec().tags(), key),
        5 => put!(it.spec().limits().entry(key), key, number),
        6 => put!(it.spec().selector(), "selector", |n| [(text(n), text(n))]),
        7 => put!(it.spec().owner(), "owner", |n| {
            crate::live::live_example_com::v1::station::spec::Owner::new(text(n))
        }),
        8 => put!(it.spec().backup().hour(), "hour", number),
        9 => put!(it.spec().backup().target().url(), "url", text),
        10 => put!(it.spec().zones().entry(key).weight(), "weight", number),
        11 => put!(it.spec().extra().entry("deep").entry(key), key, |n| json!([n])),
        12 => put!(it.spec().ports().item(port, protocol()).name(), "name", text),
        13 => member!(it.spec().ports().item(port, protocol()).hosts(), key),
        14 => put!(it.spec().ports().item(port, protocol()).options().entry(key), key, number),
        15 => put!(it.metadata().labels().entry(key), key, text),
        16 => member!(it.metadata().finalizers(), format!("example.com/{key}")),
        17 => put!(it.status().phase(), "phase", text),
        18 => member!(it.status().tags(), key),
        19 => put!(it.status().totals().entry(key), key, number),
        20 => put!(it.status().backup().target().tls(), "tls", flag),
        _ => put!(it.status().ports().item(port, protocol()).options().entry(key), key, number),
    }
}

struct Side<'a> {
    api: &'a Api<Station>,
    manager: &'a str,
    is_status: bool,
}

impl Side<'_> {
    fn extract(&self, live: &Station) -> Partial<Station> {
        if self.is_status { live.extract_status(self.manager) } else { live.extract(self.manager) }
            .unwrap()
    }

    async fn apply(&self, partial: &Partial<Station>, force: bool) -> Station {
        let params = PatchParams { force, ..PatchParams::apply(self.manager) };
        let answer = match self.is_status {
            true => self.api.apply_to_status(&params, partial).await,
            false => self.api.apply(&params, partial).await,
        };
        answer.unwrap_or_else(|error| panic!("{partial:?}: {error}"))
    }

    /// The paths of the leaves that the manager has applied.
    fn leaves(&self, live: &Station) -> BTreeSet<Vec<String>> {
        fn walk(fields: &Value, path: Vec<String>, leaves: &mut BTreeSet<Vec<String>>) {
            let members = fields.as_object().unwrap();
            if members.is_empty() {
                leaves.insert(path.clone());
            }
            for (name, inner) in members.iter().filter(|(name, _)| *name != ".") {
                walk(inner, [&path[..], std::slice::from_ref(name)].concat(), leaves);
            }
        }
        let mut leaves = BTreeSet::new();
        for entry in live.metadata.managed_fields.iter().flatten() {
            let is_own = entry.manager.as_deref() == Some(self.manager)
                && entry.operation.as_deref() == Some("Apply");
            if is_own && entry.subresource.is_some() == self.is_status {
                walk(&entry.fields_v1.as_ref().unwrap().0, Vec::new(), &mut leaves);
            }
        }
        leaves
    }
}

#[tokio::test]
async fn extract_then_apply_changes_nothing_and_unsetting_gives_up_one_field() {
    let mut given_up = 0;
    for seed in 0..crdsmith_tests::cases(12) {
        let (name, rng) = (format!("shared-{seed}"), &mut Rng::with_seed(seed));
        // The creator's empty lists and maps are what the server's apply stumbles over.
        let spec = json!({"tags": [], "limits": {}, "ports": [{"port": 80, "hosts": []}]});
        let Some(api) = &create(&name, if rng.bool() { spec } else { json!({}) }).await else {
            return;
        };
        let (mut live, mut picked) = (api.get(&name).await.unwrap(), Vec::new());
        let sides =
            MANAGERS.map(|manager| [false, true].map(|is_status| Side { api, manager, is_status }));
        for side in sides.as_flattened() {
            let mut partial = Station::partial(&name);
            for _ in 0..rng.u8(..8) {
                let place = rng.u8(if side.is_status {
                    FIRST_IN_STATUS..PLACES
                } else {
                    0..FIRST_IN_STATUS
                });
                let pick = Pick {
                    place,
                    key: rng.choice(["a", "b.c"]).unwrap(),
                    port: rng.choice([53, 80]).unwrap(),
                };
                edit(&mut partial, pick, Some(rng.i64(0..2)));
                picked.push((side, pick));
            }
            live = side.apply(&partial, true).await;
        }
        rng.shuffle(&mut picked);
        for (side, pick) in picked {
            let mut mine = side.extract(&live);
            assert_eq!(side.apply(&mine, false).await, live, "seed {seed}: {mine:?}");

            let (before, member) = (side.leaves(&live), edit(&mut mine, pick, None));
            let is_owned = mine != side.extract(&live);
            live = side.apply(&mine, false).await;
            let after = side.leaves(&live);
            let lost = Vec::from_iter(before.difference(&after).map(|path| path.last().unwrap()));
            assert_eq!(lost, Vec::from_iter(is_owned.then_some(&member)), "seed {seed}: {pick:?}");
            // An entry of a map stays owned when all inside it has gone.
            let is_parent = |path: &Vec<String>| before.iter().any(|old| old.starts_with(path));
            assert!(after.iter().all(is_parent), "seed {seed}: {pick:?}");
            given_up += lost.len();
        }
    }
    assert!(given_up > 100, "{given_up}");
}
