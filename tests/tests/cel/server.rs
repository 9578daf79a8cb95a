//! Our causes must be the server's: the same reasons, fields and messages.

use std::collections::BTreeSet;

use crdsmith::Release;
use crdsmith_tests::server::{Server, eventually};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, PostParams};
use kube::{Api, Client};
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use crate::crds::cel_example_com::v1::{Cost, Language, Library, ListCost, Listing, Transition};
use crate::{all_examples, crds, crds_1_33, examples, examples_of, mutate, object};

/// Gathers every disagreement, so that one run shows them all.
struct Judge {
    release: Release,
    client: Client,
    disagreements: Vec<String>,
    rejections: usize,
}

impl Judge {
    async fn new(release: Release) -> Option<Self> {
        static INSTALLED: [OnceCell<()>; 2] = [const { OnceCell::const_new() }; _];
        let server = Server::shared_of(release)?;
        let crds =
            [Language::crd(), Library::crd(), with_lax_version(Transition::crd()), Cost::crd()];
        // A server runs the libraries of its own release only in a CRD that it already holds.
        let install = async || match release {
            Release::V1_33 => server.store_unchecked(&crds).await,
            _ => {
                server.install(crds).await;
                server.store_unchecked(&[ListCost::crd(), Listing::crd()]).await;
            }
        };
        INSTALLED[usize::from(release == Release::V1_33)].get_or_init(install).await;
        let client = server.client().await;
        let judge = Self { release, client, disagreements: Vec::new(), rejections: 0 };

        // The server takes stored CRDs up in order, and only then does it refuse an integer for `spec`.
        let last = if release == Release::V1_33 { "Cost" } else { "Listing" };
        let probe = serde_json::from_value(object(last, json!(1))).unwrap();
        let dry_run = PostParams { dry_run: true, ..PostParams::default() };
        eventually("the stored schemas are in force", async || {
            let error = judge.api(last, "v1").create(&dry_run, &probe).await.err()?;
            matches!(error, kube::Error::Api(status) if status.code == 422).then_some(())
        })
        .await;
        Some(judge)
    }

    fn ours(&self, new: &Value, old: Option<&Value>) -> Result<(), crds::ValidationErrors> {
        match self.release {
            Release::V1_33 => crds_1_33::AnyResource::validate_value(new, old),
            _ => crds::AnyResource::validate_value(new, old),
        }
    }

    fn api(&self, kind: &str, version: &str) -> Api<DynamicObject> {
        let kind = GroupVersionKind::gvk("cel.example.com", version, kind);
        Api::namespaced_with(self.client.clone(), "default", &ApiResource::from_gvk(&kind))
    }

    /// Stores a `Transition` without its rules, and reads it back.
    async fn store(&self, name: &str, mut object: Value) -> Value {
        object["apiVersion"] = json!("cel.example.com/lax");
        object["metadata"]["name"] = json!(name);
        let object = serde_json::from_value(object).unwrap();
        self.api("Transition", "lax").create(&PostParams::default(), &object).await.unwrap();
        json!(self.api("Transition", "v1").get(name).await.unwrap())
    }

    /// `wording` gives the part of a message that must agree.
    async fn compare(&mut self, new: &Value, old: Option<&Value>, wording: fn(&str) -> &str) {
        // 1.33.4 was built with a Go that takes any text between brackets for a host.
        let has_brackets = |text: &str| text.contains("//") && text.contains('[');
        let mut texts =
            new["spec"].as_object().into_iter().flatten().filter_map(|it| it.1.as_str());
        if self.release == Release::V1_33 && texts.any(has_brackets) {
            return;
        }
        let api = self.api(new["kind"].as_str().unwrap(), "v1");
        let sent: DynamicObject = serde_json::from_value(new.clone()).unwrap();
        let dry_run = PostParams { dry_run: true, ..PostParams::default() };
        let answer = match old {
            None => api.create(&dry_run, &sent).await,
            Some(_) => api.replace(sent.metadata.name.as_ref().unwrap(), &dry_run, &sent).await,
        };
        let theirs = match answer {
            Ok(_) => json!([]),
            Err(kube::Error::Api(status)) if status.code == 422 => {
                self.rejections += 1;
                json!(status.details.unwrap().causes)
            }
            Err(error) => panic!("{error}"),
        };
        let ours = self.ours(new, old).map_or_else(|e| json!(e), |()| json!([]));
        let line = |cause: &Value| {
            let message = wording(cause["message"].as_str().unwrap());
            format!("{} {} {message}", cause["reason"], cause["field"])
        };
        let [theirs, ours] = [theirs, ours]
            .map(|causes| BTreeSet::from_iter(causes.as_array().unwrap().iter().map(line)));
        let missed = theirs.difference(&ours).map(|cause| format!("\n  server: {cause}"));
        let added = ours.difference(&theirs).map(|cause| format!("\n  ours:   {cause}"));
        let differences: String = missed.chain(added).collect();
        if !differences.is_empty() {
            let was = old.map(|old| format!(", was {}", old["spec"])).unwrap_or_default();
            self.disagreements.push(format!("{:.300}{was}{differences}", new["spec"].to_string()));
        }
    }

    fn finish(self) {
        assert!(
            self.disagreements.is_empty(),
            "on {}:\n{}",
            self.release,
            self.disagreements.join("\n")
        );
        assert!(self.rejections > 0);
    }
}

/// Adds a version without rules, through which any old object can be stored.
fn with_lax_version(mut crd: CustomResourceDefinition) -> CustomResourceDefinition {
    let schema = json!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true });
    let version = json!({
        "name": "lax", "served": true, "storage": false, "schema": { "openAPIV3Schema": schema },
    });
    crd.spec.versions.push(serde_json::from_value(version).unwrap());
    crd
}

/// Leaves out Go's account of a malformed IPv6 address.
fn all_but_ipv6(message: &str) -> &str {
    match message.split_once("ParseAddr(\"") {
        Some((start, rest)) if rest.split('"').next().unwrap().contains(':') => start,
        _ => message,
    }
}

/// Also leaves out the other messages that docs/reference/cel.md says are worded otherwise.
fn all_but_go_parsers(message: &str) -> &str {
    let starts = ["error parsing regexp", "Invalid date", "Invalid duration"];
    let end = starts.iter().filter_map(|start| message.find(start)).min();
    all_but_ipv6(&message[..end.unwrap_or(message.len())])
}

/// Sums with such a quantity have more digits than we support.
fn has_large_exponent(quantity: &str) -> bool {
    let exponent = quantity.rsplit_once(['e', 'E']).and_then(|(_, text)| text.parse::<i64>().ok());
    exponent.is_some_and(|exponent| exponent > 30)
}

/// Makes two tests of each function: one for each release that there is a server of.
macro_rules! on_each_server {
    ($($name:ident),*) => {
        on_each_server!(v1_33, V1_33: $($name),*);
        on_each_server!(v1_34, V1_34: $($name),*);
    };
    ($module:ident, $release:ident: $($name:ident),*) => {
        mod $module {
            $(#[tokio::test]
            async fn $name() {
                let Some(mut judge) = super::Judge::new(super::Release::$release).await else { return };
                super::$name(&mut judge).await;
                judge.finish();
            })*
        }
    };
}

on_each_server!(
    every_function_and_operator,
    random_changes_to_the_examples,
    transitions_and_ratcheting,
    a_root_rule_sees_the_stored_status_in_an_update,
    each_rule_is_cut_off_at_the_same_cost,
    the_rules_of_one_object_share_a_budget
);

#[tokio::test]
async fn the_lists_extension_and_its_costs() {
    let Some(mut judge) = Judge::new(Release::V1_34).await else { return };
    let mut random = fastrand::Rng::with_seed(5);
    for (kind, key, mut value) in examples_of([Listing::crd()]) {
        for _ in 0..=crdsmith_tests::cases(3) {
            judge.compare(&object(&kind, json!({ &key: value })), None, all_but_go_parsers).await;
            mutate(&mut value, &mut random);
        }
    }
    find_cut_offs(&mut judge, &ListCost::crd()).await;
    judge.finish();
}

async fn every_function_and_operator(judge: &mut Judge) {
    for (kind, key, value) in all_examples() {
        judge.compare(&object(&kind, json!({ key: value })), None, all_but_ipv6).await;
    }
    let mut named_root = object("Language", json!({}));
    named_root["metadata"]["name"] = json!("root");
    judge.compare(&named_root, None, all_but_ipv6).await;
}

async fn random_changes_to_the_examples(judge: &mut Judge) {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..crdsmith_tests::cases(1) {
        for (kind, key, mut value) in all_examples() {
            for _ in 0..random.u8(1..3) {
                mutate(&mut value, &mut random);
            }
            if key == "quantities" && has_large_exponent(value.as_str().unwrap()) {
                continue;
            }
            judge.compare(&object(&kind, json!({ key: value })), None, all_but_go_parsers).await;
        }
    }
}

async fn transitions_and_ratcheting(judge: &mut Judge) {
    for (key, values) in examples(&Transition::crd()) {
        let specs: Vec<_> =
            values.iter().map(|value| json!({ &key: value })).chain([json!({})]).collect();
        for (index, spec) in specs.iter().enumerate() {
            let stored = object("Transition", spec.clone());
            judge.compare(&stored, None, all_but_ipv6).await;

            let name = format!("{}-{index}", key.to_lowercase());
            let old = judge.store(&name, stored).await;
            for spec in &specs {
                let mut new = old.clone();
                new["spec"] = spec.clone();
                judge.compare(&new, Some(&old), all_but_ipv6).await;
            }
        }
    }
}

async fn a_root_rule_sees_the_stored_status_in_an_update(judge: &mut Judge) {
    let mut stored = object("Transition", json!({ "number": 3 }));
    stored["status"] = json!({ "done": true });
    let old = judge.store("with-status", stored).await;
    for spec in [json!({}), json!({ "number": 4 })] {
        let mut new = old.clone();
        new["spec"] = spec;
        new.as_object_mut().unwrap().remove("status");
        judge.compare(&new, Some(&old), all_but_ipv6).await;
    }
}

async fn each_rule_is_cut_off_at_the_same_cost(judge: &mut Judge) {
    find_cut_offs(judge, &Cost::crd()).await;
}

/// Finds the longest `pad` that we allow each rule, and has the server try that and one step more.
async fn find_cut_offs(judge: &mut Judge, crd: &CustomResourceDefinition) {
    let schema = json!(crd.spec.versions[0].schema);
    let rules = &schema["openAPIV3Schema"]["properties"]["spec"]["x-kubernetes-validations"];
    for pick in 0..rules.as_array().unwrap().len() {
        let padded = |cost: usize| {
            let spec = json!({
                "pick": pick, "burn": vec![0; 999], "pad": "x".repeat(cost * 10), "n": 1,
                "s": "abcdefghijklmnopqrstuvwxyz", "l": [1, 2, 3], "m": { "k": 1 }, "o": { "a": 1 },
            });
            object(&crd.spec.names.kind, spec)
        };
        let costs: Vec<_> = (1..3000).collect();
        let most = costs.partition_point(|&cost| judge.ours(&padded(cost), None).is_ok());
        assert!((1..costs.len()).contains(&most), "rule {pick} is not near its limit");
        judge.compare(&padded(most), None, all_but_ipv6).await;
        judge.compare(&padded(most + 1), None, all_but_ipv6).await;
    }
}

async fn the_rules_of_one_object_share_a_budget(judge: &mut Judge) {
    // Each list costs two million; one of ones fails, and its message costs as much again.
    let (zeros, ones) = (|size| vec![0; size], |size| vec![1; size]);
    for many in [
        vec![zeros(999); 5],
        vec![zeros(999); 6],
        vec![ones(10), ones(999), zeros(1000)],
        [vec![zeros(999); 4], vec![ones(900)]].concat(),
    ] {
        judge.compare(&object("Cost", json!({ "many": many })), None, all_but_ipv6).await;
    }
}
