//! Patterns mean what they mean to Go.

use std::collections::BTreeMap;

use crdsmith_engine::pattern::{compile, translate};
use crdsmith_tests::server::Server;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::differential::Endpoint;

const TOKENS: &str = r"a b k K é 1 _ - , : . . ^ $ | * + ? ? ( ( ) ) (?: (?i) (?s) (?m) (?-i: (?ii) (?) (?P<n> (?<n> (?= [ [ [^ ] ] ] { } {2} {1,} {,2} {01} {2,1} {0} {40} {1001} && -- ~~ # \d \D \w \W \s \S \b \B \A \z \Z \Q \E \< \_ \- \] \\ \. \0 \12 \1 \x41 \x{e9} \x{d800} \x4 \n \v \e \pL \PL \pN \p{Lu} \p{^Greek} \p{Any} \pC [:alpha:] [:^space:] [:word:] [:foo:] a-z \";
const CHARACTERS: &str = "aabkKA\u{212a}é\u{3b1}1\u{663}_-,:.^[]{}&~#<\\ \n\u{b}\u{a0}\0";

pub fn random_pattern(rng: &mut Rng) -> String {
    let tokens = Vec::from_iter(TOKENS.split(' '));
    let mut some =
        |most| String::from_iter((0..rng.u8(1..most)).map(|_| tokens[rng.usize(..tokens.len())]));
    let (body, class) = (some(5), some(4));
    match rng.u8(..4) {
        0 => format!("^[{class}]+$"),
        1 => format!("^({class}){body}$"),
        _ => body,
    }
}

pub fn random_text(rng: &mut Rng) -> String {
    let characters = Vec::from_iter(CHARACTERS.chars());
    (0..rng.u8(..4)).map(|_| characters[rng.usize(..characters.len())]).collect()
}

#[test]
fn syntax_that_the_regex_crate_reads_otherwise() {
    let cases = [
        (r"^\d$", "1", "\u{663}"),
        (r"^\w$", "_", "é"),
        (r"^\s$", "\t", "\u{b}"),
        (r"a\b", "aé", "ab"),
        (r"^[\d-_]$", "-", "A"),
        (r"^[a&&b[]+$", "a&[", "c"),
        (r"^[]~~]$", "]", "a"),
        (r"^a{,2}{$", "a{,2}{", "aa{"),
        (r"^\Q.*\E\<\101$", ".*<A", "a<A"),
        (r"^\p{^Greek}$", "a", "\u{3b1}"),
        (r"^(?P<1>a)(?i)+b$", "aaB", "aAb"),
        (r"^\pL{1,1000}$", "é", "1"),
    ];
    for (pattern, hit, miss) in cases {
        let regex = compile(&translate(pattern).unwrap()).unwrap();
        assert!(regex.is_match(hit) && !regex.is_match(miss), "{pattern} became {regex}");
    }
}

#[test]
fn whatever_translates_also_compiles() {
    let (mut rng, mut translated) = (crate::rng(), 0);
    for _ in 0..crdsmith_tests::cases(2000) {
        let pattern = random_pattern(&mut rng);
        if let Ok(translation) = translate(&pattern) {
            // Only `regex` knows which Unicode classes there are.
            assert!(
                compile(&translation).is_ok() || pattern.contains(r"\p") || pattern.contains(r"\P"),
                "{pattern}"
            );
            translated += 1;
        }
    }
    assert!(translated > 500);
}

/// A CRD with a string under `spec` for each pattern.
pub fn crd(patterns: &BTreeMap<String, String>) -> Value {
    let properties: Value = (patterns.iter())
        .map(|(key, pattern)| (key, json!({"type": "string", "pattern": pattern})))
        .collect();
    let schema = json!({"type": "object", "properties": {"spec": {"type": "object", "properties": properties}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "patterns.checks.example.com"},
        "spec": {
            "group": "checks.example.com",
            "names": {"kind": "Pattern", "plural": "patterns"},
            "scope": "Cluster",
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
        },
    })
}

/// The fields that the server finds fault with, as one text.
async fn faulty_fields(endpoint: &Endpoint, object: &Value) -> String {
    let details = endpoint.send(None, object, "dryRun=All").await.unwrap_err().details.unwrap();
    details.causes.iter().map(|cause| format!("{} ", cause.field)).collect()
}

#[tokio::test]
async fn the_server_refuses_and_matches_the_same_random_patterns() {
    let Some(server) = Server::shared() else { return };
    let (client, mut rng) = (server.client().await, crate::rng());
    let count = crdsmith_tests::cases(300).min(3000);
    let mut patterns: BTreeMap<_, _> =
        (0..count).map(|id| (format!("p{id}"), random_pattern(&mut rng))).collect();

    let definitions =
        Endpoint::new(&client, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions");
    let refused = faulty_fields(&definitions, &crd(&patterns)).await;
    let mut regexes = BTreeMap::new();
    patterns.retain(|key, pattern| {
        let regex = translate(pattern).ok().and_then(|translation| compile(&translation).ok());
        assert_eq!(regex.is_none(), refused.contains(&format!("[{key}]")), "is {pattern} invalid?");
        regex.map(|regex| regexes.insert(key.clone(), regex)).is_some()
    });

    let crd = crd(&patterns);
    server.install([serde_json::from_value(crd.clone()).unwrap()]).await;
    let objects = Endpoint::of(&client, &crd, "v1");
    for _ in 0..40 {
        let spec: Value = patterns.keys().map(|key| (key, random_text(&mut rng))).collect();
        let object = json!({"apiVersion": "checks.example.com/v1", "kind": "Pattern", "metadata": {"name": "a"}, "spec": spec});
        let missed = faulty_fields(&objects, &object).await;
        for (key, regex) in &regexes {
            let (text, is_missed) =
                (spec[key].as_str().unwrap(), missed.contains(&format!(".{key} ")));
            assert_eq!(regex.is_match(text), !is_missed, "does {} match {text:?}?", patterns[key]);
        }
    }
}
