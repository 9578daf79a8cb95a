//! Sends random creates, updates and statuses to real API servers, and compares their answers with ours.
//!
//! `CRDSMITH_FUZZ=50` makes the run fifty times as long, and `CRDSMITH_SEED` chooses another.

use std::collections::{BTreeMap, BTreeSet};

use crdsmith::Release;
use crdsmith_tests::server::Server;
use kube::Client;
use kube::api::{DeleteParams, GetParams, Patch, PatchParams, PostParams};
use kube::core::{Request, Status};
use serde_json::{Value, json};

use crate::random::Random;
use crate::{Causes, causes, causes_of, crds, crds_1_33};

/// A version that takes anything. Through it, an object that breaks the schema can be stored,
/// as if the CRD had been tightened since.
const LAX: &str = "lax";

/// A request, with the stored object that it replaces.
#[derive(Clone, Copy, Debug)]
enum Write<'a> {
    Create,
    Update(&'a Value),
    Status(&'a Value),
}

/// Our causes for a request, in its strict form or not.
type Judge = fn(&Value, Write<'_>, bool) -> Causes;

/// The [`Judge`] that a module of generated code makes.
macro_rules! judge {
    ($crds:ident) => {
        |object, write, is_strict| {
            use $crds::AnyResource as Any;
            causes_of(match (write, is_strict) {
                (Write::Create, false) => Any::validate_value(object, None),
                (Write::Create, true) => Any::validate_value_strict(object, None),
                (Write::Update(old), false) => Any::validate_value(object, Some(old)),
                (Write::Update(old), true) => Any::validate_value_strict(object, Some(old)),
                (Write::Status(old), false) => Any::validate_status_value(object, old),
                (Write::Status(old), true) => Any::validate_status_value_strict(object, old),
            })
        }
    };
}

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

    /// Creates an object, or replaces the one with `name`, which may end in `/status`. `query` is added to the URL.
    pub async fn send(&self, name: Option<&str>, object: &Value, query: &str) -> Answer {
        let (params, body) = (PostParams::default(), object.to_string().into_bytes());
        let request = match name {
            Some(path) if let Some((name, subresource)) = path.split_once('/') => {
                self.request.replace_subresource(subresource, name, &params, body)
            }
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

    /// Applies an object on the server side, as a dry run.
    pub async fn try_apply(&self, name: &str, object: &Value) -> Answer {
        let request =
            self.request.patch(name, &PatchParams::apply("test").dry_run(), &Patch::Apply(object));
        self.client.request(request.unwrap()).await.map_err(|error| match error {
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

struct Tally {
    release: Release,
    judge: Judge,
    counts: BTreeMap<&'static str, usize>,
    differences: Vec<String>,
}

impl Tally {
    fn count(&mut self, what: &'static str) {
        *self.counts.entry(what).or_default() += 1;
    }

    fn compare(&mut self, object: &Value, write: Write<'_>, answer: Answer) {
        let mut ours = (self.judge)(object, write, false);
        let mut theirs = match answer {
            Ok(_) => Causes::new(),
            Err(status) if status.code == 422 => causes(&json!(status.details)["causes"]),
            // The server could not even decode it, and so lists no causes.
            Err(status) if status.code == 400 && !ours.is_empty() => {
                return self.count("malformed");
            }
            Err(status) => Causes::from([[status.reason, String::new(), status.message]]),
        };
        self.count(match (write, theirs.is_empty()) {
            (Write::Create, true) => "creates accepted",
            (Write::Create, false) => "creates refused",
            (Write::Update(_), true) => "updates accepted",
            (Write::Update(_), false) => "updates refused",
            (Write::Status(_), true) => "statuses accepted",
            (Write::Status(_), false) => "statuses refused",
        });
        if matches!(write, Write::Update(_))
            && theirs.is_empty()
            && !(self.judge)(object, Write::Create, false).is_empty()
        {
            self.count("accepted only as updates");
        }
        if object["metadata"].get("generateName").is_some() {
            [ours, theirs] = [ours, theirs].map(without_random_names);
        }
        if self.release == Release::V1_33 {
            [ours, theirs] = [ours, theirs].map(without_bracketed_uris);
            [ours, theirs] = [ours, theirs].map(without_owners);
        }
        if ours != theirs {
            let old = match write {
                Write::Create => String::new(),
                Write::Update(old) => format!("update of {old}\n"),
                Write::Status(old) => format!("status of {old}\n"),
            };
            self.differences.push(format!(
                "new: {object}\n{old}only the server: {:?}\nonly we: {:?}\n",
                Vec::from_iter(theirs.difference(&ours)),
                Vec::from_iter(ours.difference(&theirs)),
            ));
        }
    }

    fn compare_unknown_fields(&mut self, object: &Value, write: Write<'_>, answer: Answer) {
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
        let ours: BTreeSet<_> = (self.judge)(object, write, true)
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

/// 1.33.4 was built with a Go that takes any text between brackets for a host.
fn without_bracketed_uris(mut causes: Causes) -> Causes {
    causes.retain(|[.., message]| {
        !message.split_once("type uri: ").is_some_and(|it| it.1.contains('['))
    });
    causes
}

/// 1.33 shows owners in Go's syntax, with the addresses of their pointers.
fn without_owners(causes: Causes) -> Causes {
    let blank = |[reason, field, message]: [String; 3]| {
        let shown = message.rfind(['}', ']']).filter(|_| field.ends_with("ownerReferences"));
        [reason, field, message[shown.map_or(0, |end| end + 1)..].to_owned()]
    };
    causes.into_iter().map(blank).collect()
}

pub fn with_lax_version(crd: &Value) -> Value {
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
    tally.compare(&object, Write::Create, strict.send(None, &object, "dryRun=All").await);
    if random.rng.u8(..4) == 0 {
        let answer = strict.send(None, &object, "dryRun=All&fieldValidation=Strict").await;
        tally.compare_unknown_fields(&object, Write::Create, answer);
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
        let mut writes = vec![(name.to_owned(), Write::Update(&old))];
        if version["subresources"]["status"].is_object() {
            let schema = &version["schema"]["openAPIV3Schema"]["properties"]["status"];
            match random.rng.u8(..6) {
                0 => drop(new.as_object_mut().unwrap().remove("status")),
                1 | 2 => new["status"] = random.value(schema),
                _ => {}
            }
            writes.push((format!("{name}/status"), Write::Status(&old)));
        }
        for (path, write) in writes {
            tally.compare(&new, write, strict.send(Some(&path), &new, "dryRun=All").await);
            if random.rng.u8(..8) == 0 {
                let answer = strict.send(Some(&path), &new, "dryRun=All&fieldValidation=Strict");
                tally.compare_unknown_fields(&new, write, answer.await);
            }
        }
    }
    lax.delete(name).await;
}

#[tokio::test]
async fn the_server_gives_random_objects_the_same_causes() {
    compare_with(Release::default(), judge!(crds), 100).await;
}

#[tokio::test]
async fn so_does_the_server_of_1_33() {
    compare_with(Release::V1_33, judge!(crds_1_33), 40).await;
}

async fn compare_with(release: Release, judge: Judge, rounds: u64) {
    let Some(server) = Server::shared_of(release) else { return };
    let crds = crate::crds_with_checks();
    server
        .install(crds.iter().map(|crd| serde_json::from_value(with_lax_version(crd)).unwrap()))
        .await;
    let client = server.client().await;
    let mut random = Random { rng: crate::rng(), faults: 0 };
    let mut tally = Tally { release, judge, counts: BTreeMap::new(), differences: Vec::new() };
    for _ in 0..crdsmith_tests::cases(rounds) {
        for crd in &crds {
            round(&client, crd, &mut random, &mut tally).await;
        }
    }
    let Tally { counts, mut differences, .. } = tally;
    println!("{counts:#?}");
    differences.sort_by_key(String::len);
    let shortest = &differences[..differences.len().min(40)];
    assert!(
        differences.is_empty(),
        "{} answers differ:\n{}",
        differences.len(),
        shortest.join("\n")
    );
    assert_eq!(counts.len(), 10, "some kind of answer never came up");
}
