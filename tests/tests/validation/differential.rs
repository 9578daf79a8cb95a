//! Sends random creates and updates to a real API server, and compares its answers with ours.
//!
//! `CRDSMITH_FUZZ=50` makes the run fifty times as long, and `CRDSMITH_SEED` chooses another.

use std::collections::{BTreeMap, BTreeSet};

use crdsmith_tests::server::Server;
use kube::Client;
use kube::api::{DeleteParams, GetParams, PostParams};
use kube::core::{Request, Status};
use serde_json::{Value, json};

use crate::crds::AnyResource;
use crate::random::Random;
use crate::{Causes, causes, causes_of};

/// A version that takes anything. Through it, an object that breaks the schema can be stored,
/// as if the CRD had been tightened since.
const LAX: &str = "lax";

const ROUNDS: u64 = 100;

type Answer = Result<Value, Box<Status>>;

/// The objects of one version on the server, as JSON.
pub struct Endpoint {
    client: Client,
    request: Request,
}

impl Endpoint {
    pub fn new(client: &Client, path: &str) -> Self {
        Self { client: client.clone(), request: Request::new(path) }
    }

    pub fn of(client: &Client, crd: &Value, version: &str) -> Self {
        let spec = &crd["spec"];
        let [group, plural] =
            [&spec["group"], &spec["names"]["plural"]].map(|it| it.as_str().unwrap());
        let namespace = if spec["scope"] == "Namespaced" { "namespaces/default/" } else { "" };
        Self::new(client, &format!("/apis/{group}/{version}/{namespace}{plural}"))
    }

    /// Creates an object, or replaces the one with `name`. `query` is added to the URL.
    pub async fn send(&self, name: Option<&str>, object: &Value, query: &str) -> Answer {
        let (params, body) = (PostParams::default(), object.to_string().into_bytes());
        let request = match name {
            Some(name) => self.request.replace(name, &params, body),
            None => self.request.create(&params, body),
        };
        let mut request = request.unwrap();
        *request.uri_mut() = format!("{}?{query}", request.uri().path()).parse().unwrap();
        self.client.request(request).await.map_err(|error| match error {
            kube::Error::Api(status) => status,
            other => panic!("{other}"),
        })
    }

    async fn get(&self, name: &str) -> Value {
        self.client.request(self.request.get(name, &GetParams::default()).unwrap()).await.unwrap()
    }

    async fn delete(&self, name: &str) {
        let request = self.request.delete(name, &DeleteParams::default()).unwrap();
        self.client.request_text(request).await.unwrap();
    }
}

#[derive(Default)]
struct Tally {
    counts: BTreeMap<&'static str, usize>,
    differences: Vec<String>,
}

impl Tally {
    fn count(&mut self, what: &'static str) {
        *self.counts.entry(what).or_default() += 1;
    }

    fn compare(&mut self, object: &Value, old: Option<&Value>, answer: Answer) {
        let mut ours = causes_of(AnyResource::validate_value(object, old));
        let mut theirs = match answer {
            Ok(_) => Causes::new(),
            Err(status) if status.code == 422 => causes(&json!(status.details)["causes"]),
            // The server could not even decode it, and so lists no causes.
            Err(status) if status.code == 400 && !ours.is_empty() => {
                return self.count("malformed");
            }
            Err(status) => Causes::from([[status.reason, String::new(), status.message]]),
        };
        self.count(match (old.is_some(), theirs.is_empty()) {
            (false, true) => "creates accepted",
            (false, false) => "creates refused",
            (true, true) => "updates accepted",
            (true, false) => "updates refused",
        });
        if old.is_some() && theirs.is_empty() && AnyResource::validate_value(object, None).is_err()
        {
            self.count("accepted only as updates");
        }
        if object["metadata"].get("generateName").is_some() {
            [ours, theirs] = [ours, theirs].map(without_random_names);
        }
        if ours != theirs {
            self.differences.push(format!(
                "new: {object}\nold: {}\nonly the server: {:?}\nonly we: {:?}\n",
                json!(old),
                Vec::from_iter(theirs.difference(&ours)),
                Vec::from_iter(ours.difference(&theirs)),
            ));
        }
    }

    fn compare_unknown_fields(&mut self, object: &Value, answer: Answer) {
        let message = answer.err().map(|status| status.message).unwrap_or_default();
        if message.contains("cannot be handled") && !message.contains("strict decoding error") {
            return;
        }
        // The server quotes these paths as Go does, which for a plain path is as JSON does.
        let is_plain =
            |path: &String| path.chars().all(|c| c.is_alphanumeric() || " ._-[]".contains(c));
        let theirs: BTreeSet<_> = (message.split("unknown field \"").skip(1))
            .map(|rest| rest[..rest.find('"').unwrap()].to_owned())
            .filter(is_plain)
            .collect();
        let ours: BTreeSet<_> = causes_of(AnyResource::validate_value_strict(object, None))
            .into_iter()
            .filter_map(|[_, field, message]| message.ends_with("unknown field").then_some(field))
            .filter(is_plain)
            .collect();
        self.count(if theirs.is_empty() { "strict, all known" } else { "strict, some unknown" });
        if ours != theirs {
            self.differences
                .push(format!("{object}\nunknown to the server: {theirs:?}\nto us: {ours:?}\n"));
        }
    }
}

fn without_random_names(causes: Causes) -> Causes {
    let blank = |[reason, field, message]: [String; 3]| {
        let message = if field == "metadata.name" { String::new() } else { message };
        [reason, field, message]
    };
    causes.into_iter().map(blank).collect()
}

fn with_lax_version(crd: &Value) -> Value {
    let mut crd = crd.clone();
    let versions = crd["spec"]["versions"].as_array_mut().unwrap();
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    versions.push(json!({"name": LAX, "served": true, "storage": false, "schema": {"openAPIV3Schema": schema}}));
    crd
}

async fn round(client: &Client, crd: &Value, random: &mut Random, tally: &mut Tally) {
    let version = &crd["spec"]["versions"][0];
    let strict = Endpoint::of(client, crd, version["name"].as_str().unwrap());
    let mut object = random.object(crd);
    tally.compare(&object, None, strict.send(None, &object, "dryRun=All").await);
    if random.rng.u8(..4) == 0 {
        let answer = strict.send(None, &object, "dryRun=All&fieldValidation=Strict").await;
        tally.compare_unknown_fields(&object, answer);
    }

    let lax = Endpoint::of(client, crd, LAX);
    object["apiVersion"] = format!("{}/{LAX}", crd["spec"]["group"].as_str().unwrap()).into();
    let name = random.pick(&["a", "b", "a-rather-long-name"]);
    object["metadata"] = json!({ "name": name });
    if let Err(status) = lax.send(None, &object, "").await {
        // Not even this way can an embedded resource that is malformed be stored.
        return assert!(status.message.contains("Invalid value"), "{status:?}");
    }
    let old = strict.get(name).await;
    for _ in 0..2 {
        let mut new = old.clone();
        for key in ["spec", "spec", "status"] {
            if let (Some(value), true) = (new.get_mut(key), random.rng.bool()) {
                random.change(&version["schema"]["openAPIV3Schema"]["properties"][key], value);
            }
        }
        for (key, value) in random.metadata().as_object().unwrap() {
            if key != "name" {
                new["metadata"][key] = value.clone();
            }
        }
        tally.compare(&new, Some(&old), strict.send(Some(name), &new, "dryRun=All").await);
    }
    lax.delete(name).await;
}

#[tokio::test]
async fn the_server_gives_random_objects_the_same_causes() {
    let Some(server) = Server::shared() else { return };
    let crds = crate::crds_with_checks();
    server
        .install(crds.iter().map(|crd| serde_json::from_value(with_lax_version(crd)).unwrap()))
        .await;
    let client = server.client().await;
    let (mut random, mut tally) = (Random { rng: crate::rng(), faults: 0 }, Tally::default());
    for _ in 0..ROUNDS * crate::scale() {
        for crd in &crds {
            round(&client, crd, &mut random, &mut tally).await;
        }
    }
    let Tally { counts, mut differences } = tally;
    println!("{counts:#?}");
    differences.sort_by_key(String::len);
    let shortest = &differences[..differences.len().min(40)];
    assert!(
        differences.is_empty(),
        "{} answers differ:\n{}",
        differences.len(),
        shortest.join("\n")
    );
    assert_eq!(counts.len(), 8, "some kind of answer never came up");
}
