//! Applies random objects on a real API server, and compares its answers with those of `crdsmith validate`.

use std::collections::BTreeSet;

use crdsmith_tests::scratch::Scratch;
use crdsmith_tests::{crdsmith, server::Server};
use serde_json::{Value, json};

use crate::differential::{Endpoint, with_lax_version};
use crate::random::Random;

/// Does what templates and editors do to a manifest, and only an apply minds.
fn roughen(value: &mut Value, random: &mut Random) {
    match (random.rng.u8(..40), &mut *value) {
        (0, _) => *value = Value::Null,
        (1, Value::Array(items)) => items.extend(items.first().cloned()),
        (2, Value::Object(fields)) => drop(fields.insert("novel".into(), random.anything(1))),
        (_, Value::Array(items)) => items.iter_mut().for_each(|it| roughen(it, random)),
        (_, Value::Object(fields)) => fields.values_mut().for_each(|it| roughen(it, random)),
        _ => {}
    }
}

#[tokio::test]
async fn server_side_gives_the_verdict_of_an_apply_and_without_it_each_difference_is_a_warning() {
    let Some(server) = Server::shared() else { return };
    let crds = crate::crds_with_checks();
    server
        .install(crds.iter().map(|crd| serde_json::from_value(with_lax_version(crd)).unwrap()))
        .await;
    let (client, mut random) = (server.client().await, Random { rng: crate::rng(), faults: 0 });
    let (mut objects, mut refusals) = (Vec::new(), Vec::new());
    for crd in crds.iter().cycle().take(crdsmith_tests::cases(5_000).try_into().unwrap()) {
        let mut object = random.object(crd);
        let parts = object.as_object_mut().unwrap().iter_mut();
        parts.filter(|(_, it)| it.is_object()).for_each(|(_, it)| roughen(it, &mut random));
        object["metadata"]["name"] = "applied".into();
        let endpoint =
            Endpoint::of(&client, crd, crd["spec"]["versions"][0]["name"].as_str().unwrap());
        refusals.push(endpoint.try_apply("applied", &object).await.err().map(|it| it.message));
        objects.push(object.to_string());
    }

    let scratch = Scratch::default();
    scratch.write("crds.json", json!(crds).to_string());
    scratch.write("objects.json", objects.join("\n"));
    let report = |flag: &str| -> Value {
        let mut command = crdsmith!(
            scratch,
            &format!("validate objects.json --crds=crds.json --format json {flag}")
        );
        serde_json::from_slice(&command.output().unwrap().stdout).unwrap()
    };
    let (applied, created) = (report("--server-side"), report(""));
    assert_eq!(applied["errors"], json!([]));
    let warnings =
        created["warnings"].as_array().unwrap().iter().filter(|it| it["file"] == "objects.json");
    let warned = BTreeSet::from_iter(warnings.map(|it| it["line"].as_u64().unwrap() as usize - 1));

    let mut differences = Vec::new();
    for (index, (object, refusal)) in objects.iter().zip(&refusals).enumerate() {
        let ours = &applied["results"][index];
        let needs_warning = created["results"][index]["verdict"] == "valid" && refusal.is_some();
        if ours["verdict"] != if refusal.is_some() { "invalid" } else { "valid" }
            || needs_warning != warned.contains(&index)
        {
            differences
                .push(format!("{object}\nthe server: {refusal:?}\nwe: {}\n", ours["causes"]));
        }
    }
    differences.sort_by_key(String::len);
    let shortest = differences[..differences.len().min(30)].join("\n");
    assert!(differences.is_empty(), "{} answers differ:\n{shortest}", differences.len());
    let accepted = refusals.iter().filter(|it| it.is_none()).count();
    println!(
        "{} objects, {accepted} accepted, {} accepted only as a create",
        objects.len(),
        warned.len()
    );
    assert!(accepted * 10 > objects.len() && warned.len() * 50 > objects.len());
}
