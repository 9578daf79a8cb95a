//! Random changes to CRDs, with the real server as the judge of what they break.
//!
//! Each seed is one batch of changes.

use crdsmith::Settings;
use crdsmith::diff::{Effect, Report};
use crdsmith_tests::crd::{object, versioned};
use crdsmith_tests::server::Server;
use fastrand::Rng;
use futures::{StreamExt, stream};
use kube::Client;
use kube::api::PostParams;
use kube::core::Request;
use serde_json::{Value, json};

use super::{input, random, revisions};

/// In each batch. Only a change that is called safe can prove `diff` wrong by a refusal.
const SAFE_CHANGES: usize = 32;
const BREAKING_CHANGES: usize = 16;
const OBJECTS: usize = 24;

struct Case {
    /// The two revisions. On the server they are two kinds, so that both are there at once.
    crds: [Value; 2],
    /// The older revision's schema of `spec`, in every version.
    spec: Value,
    report: Report,
    specs: Vec<Value>,
}

impl Case {
    fn breaks_objects(&self) -> bool {
        self.report.differences().any(|it| it.breaks.objects)
    }
}

/// There is none if the server would refuse either revision.
fn case(name: &str, rng: &mut Rng) -> Option<Case> {
    let spec = random::object(rng, 2);
    let mut changed = spec.clone();
    for _ in 0..rng.u8(1..3) {
        random::change(&mut changed, rng);
    }
    // Objects are written as v1. With two versions, the change is to only one, and v2 is stored.
    let (before, after) = match rng.u8(..10) {
        0 => (vec![("v2", &spec), ("v1", &spec)], vec![("v2", &changed), ("v1", &spec)]),
        1 => (vec![("v1", &spec)], vec![("v2", &changed), ("v1", &spec)]),
        _ => (vec![("v1", &spec)], vec![("v1", &changed)]),
    };
    let crd = |kind: &str, versions: &[(&str, &Value)]| {
        versioned(kind, versions.iter().map(|(name, spec)| (*name, object(json!({"spec": spec})))))
    };
    let crds = [crd(&format!("Old{name}"), &before), crd(&format!("New{name}"), &after)];
    let mut settings = Settings::default();
    settings.inputs.push(input(&crds));
    let lint = crdsmith::lint::lint(&settings);
    if spec == changed || lint.refused > 0 || lint.input_errors.has_errors() {
        return None;
    }
    let report = revisions(&crd("Widget", &before), &crd("Widget", &after));
    let specs = (0..OBJECTS).map(|_| random::value(&spec, rng)).collect();
    Some(Case { crds, spec, report, specs })
}

fn batch(seed: u64) -> Vec<Case> {
    let (mut rng, mut cases) = (Rng::with_seed(seed), Vec::new());
    let mut wanted = [SAFE_CHANGES, BREAKING_CHANGES];
    while wanted != [0, 0] {
        let Some(case) = case(&format!("{seed}x{}", cases.len()), &mut rng) else { continue };
        let left = &mut wanted[usize::from(case.breaks_objects())];
        if *left > 0 {
            *left -= 1;
            cases.push(case);
        }
    }
    cases
}

/// Creates an object from the fields of `content`, and gives it back unless it is invalid.
async fn create(client: &Client, crd: &Value, content: &Value) -> Option<Value> {
    let names = &crd["spec"]["names"];
    let mut object = content.clone();
    object["apiVersion"] = "example.com/v1".into();
    object["kind"] = names["kind"].clone();
    object["metadata"] = json!({"generateName": "a-"});
    let url = format!("/apis/example.com/v1/namespaces/default/{}", names["plural"].as_str()?);
    let request = Request::new(url).create(&PostParams::default(), object.to_string().into());
    match client.request::<Value>(request.unwrap()).await {
        Ok(stored) => Some(stored.get("spec").map_or(json!({}), |spec| json!({"spec": spec}))),
        Err(kube::Error::Api(status)) if status.code == 422 => None,
        Err(error) => panic!("{error}: {object} for {crd}"),
    }
}

/// Whether a value is as it was, apart from the defaults of fields that `schema` did not have.
fn is_kept(before: &Value, after: &Value, schema: &Value) -> bool {
    match (before, after) {
        (Value::Object(before), Value::Object(after)) => {
            let inner =
                |key: &str| schema["properties"].get(key).or(schema.get("additionalProperties"));
            before.keys().all(|key| after.contains_key(key))
                && after.iter().all(|(key, value)| match before.get(key) {
                    Some(old) => is_kept(old, value, inner(key).unwrap_or(&Value::Null)),
                    None => inner(key).is_none(),
                })
        }
        (Value::Array(before), Value::Array(after)) => {
            before.len() == after.len()
                && before.iter().zip(after).all(|(a, b)| is_kept(a, b, &schema["items"]))
        }
        _ => before == after,
    }
}

fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Object(fields) => fields
            .iter()
            .filter(|(_, it)| !it.is_null())
            .map(|(key, it)| (key, without_nulls(it)))
            .collect(),
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        other => other.clone(),
    }
}

#[derive(Debug, Default)]
struct Tally {
    changes: usize,
    /// Objects that the older revision took.
    valid: usize,
    /// Those of them that the newer one refused or altered.
    harmed: usize,
    witnesses: usize,
    wrong: Vec<String>,
}

async fn judge(case: &Case, client: &Client) -> Tally {
    let (mut tally, [old, new]) = (Tally { changes: 1, ..Tally::default() }, &case.crds);
    let mut wrong = |what: String| {
        let [old, new] = [old, new].map(|crd| &crd["spec"]["versions"]);
        tally.wrong.push(format!("{what}\n{old}\n{new}\n{}\n", case.report));
    };
    let root = object(json!({"spec": case.spec}));
    for spec in &case.specs {
        let Some(stored) = create(client, old, &json!({"spec": spec})).await else { continue };
        let after = create(client, new, &stored).await;
        // A null that is only dropped is a difference, but it counts as breaking clients.
        let says_nulls_go =
            case.report.differences().any(|it| it.keyword == "nullable" && it.new == false);
        let only_loses_nulls =
            |after| says_nulls_go && is_kept(&without_nulls(&stored), &without_nulls(after), &root);
        let is_harmed = !after
            .as_ref()
            .is_some_and(|after| is_kept(&stored, after, &root) || only_loses_nulls(after));
        // `3.0` is stored as `3`, which the same schema may refuse.
        if is_harmed && create(client, old, &stored).await.is_none() {
            continue;
        }
        tally.valid += 1;
        tally.harmed += usize::from(is_harmed);
        if is_harmed && !case.breaks_objects() {
            wrong(format!("a break was missed: {stored} becomes {after:?}"));
            break;
        }
    }
    // With two versions, a witness may be for a way that objects written as v1 do not take.
    let witnesses = case.report.differences().filter_map(|it| it.witness.as_ref());
    for witness in witnesses.filter(|_| new["spec"]["versions"][1].is_null()) {
        let before = create(client, old, &witness.object).await;
        let after = create(client, new, &witness.object).await;
        let is_true = match witness.effect {
            Effect::Refused => after.is_none(),
            _ => after != before,
        };
        tally.witnesses += 1;
        if before.is_none() || !is_true {
            wrong(format!("a witness is false: {witness:?} gives {before:?} and {after:?}"));
        }
    }
    tally
}

#[tokio::test]
async fn whatever_the_server_then_refuses_or_alters_was_said_to_break() {
    let mut all = Tally::default();
    for seed in 0..crdsmith_tests::cases(1) {
        // A server slows down with each CRD, so later batches have their own.
        let own = (seed > 0).then(Server::start).flatten();
        let Some(server) = own.as_ref().or_else(|| Server::shared()) else { return };
        let cases = batch(seed);
        let crds = cases.iter().flat_map(|case| &case.crds);
        server.install(crds.map(|crd| serde_json::from_value(crd.clone()).unwrap())).await;

        let client = server.client().await;
        let mut tallies = stream::iter(&cases).map(|it| judge(it, &client)).buffered(16);
        while let Some(tally) = tallies.next().await {
            all.changes += tally.changes;
            all.valid += tally.valid;
            all.harmed += tally.harmed;
            all.witnesses += tally.witnesses;
            all.wrong.extend(tally.wrong);
        }
    }
    let wrong = std::mem::take(&mut all.wrong);
    println!("{all:?}");
    assert!(wrong.is_empty(), "{} wrong answers:\n{}", wrong.len(), wrong.join("\n"));
    assert!(all.valid > 5 * all.changes && all.harmed > 0 && all.witnesses > 0, "{all:?}");
}
