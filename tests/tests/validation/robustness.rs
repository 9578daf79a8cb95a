//! No pattern or object makes the generator or the validator panic or hang.

use std::collections::BTreeMap;

use crdsmith::{Layout, Settings};
use crdsmith_tests::scratch::Scratch;
use serde_json::{Value, json};

use crate::crds::AnyResource;
use crate::random::Random;
use crate::{causes_of, patterns};

fn generate(patterns: &BTreeMap<String, String>) -> crdsmith::Generated {
    let scratch = Scratch::default();
    let mut settings = Settings::default();
    let text = serde_json::to_string_pretty(&patterns::crd(patterns)).unwrap();
    settings.inputs.push(scratch.write("crd.json", text).into());
    settings.layout = Layout::Inline;
    crdsmith::generate(&settings).unwrap()
}

#[test]
fn a_pattern_that_go_refuses_is_reported_with_its_place() {
    let generated = generate(&BTreeMap::from([("a".to_owned(), "^(?!x)".to_owned())]));
    let warning = generated.warnings().iter().next().unwrap();
    assert!(warning.message.ends_with("invalid or unsupported Perl syntax: `(?!`"), "{warning}");
    assert!(warning.place.path.as_ref().unwrap().ends_with("spec.properties.a.pattern"));
    assert!(warning.place.source_line.as_ref().unwrap().contains("^(?!x)"));
}

#[test]
fn an_unusable_pattern_refuses_every_string() {
    let object = json!({"apiVersion": "checks.example.com/v1", "kind": "Refused", "metadata": {"name": "a"},
        "spec": {"lookahead": "y", "unique": [1, 1]}});
    let errors = AnyResource::validate_value(&object, None).unwrap_err();
    assert!(errors.at("spec.lookahead").unwrap().message.contains("but pattern is invalid"));
    assert!(errors.at("spec.unique").unwrap().message.ends_with("shouldn't contain duplicates"));
}

#[test]
fn any_pattern_generates() {
    let mut random = Random { rng: crate::rng(), faults: 0 };
    let mut patterns = vec![
        "(".repeat(100_000),
        format!("{}a{}", "(".repeat(20_000), ")*".repeat(20_000)),
        format!("a{}", "*(?i)".repeat(5_000)),
        "[:".repeat(100_000),
        "((a{1000}){1000}){1000}".to_owned(),
        "a{99999999999999999999}".to_owned(),
        r"\x{ffffffffffff}".to_owned(),
    ];
    let hostile = patterns.len();
    for _ in 0..crdsmith_tests::cases(500) {
        let pattern = patterns::random_pattern(&mut random.rng);
        patterns.push(random.misspelt(&pattern));
    }
    let keyed = patterns.into_iter().enumerate().map(|(id, pattern)| (format!("p{id}"), pattern));
    let warnings = generate(&keyed.collect()).warnings().to_string();
    assert!((0..hostile).all(|id| warnings.contains(&format!("properties.p{id}.pattern"))));
}

#[test]
fn any_object_gets_one_verdict_whether_typed_or_not() {
    let (crds, mut random) = (crate::crds_with_checks(), Random { rng: crate::rng(), faults: 0 });
    let mut typed_count = 0;
    for _ in 0..crdsmith_tests::cases(500) {
        for crd in &crds {
            let (mut object, old) = (random.object(crd), random.object(crd));
            if random.rng.bool() {
                random.change(&Value::Null, &mut object);
            }
            let lenient = causes_of(AnyResource::validate_value(&object, Some(&old)));
            let strict = causes_of(AnyResource::validate_value_strict(&object, Some(&old)));
            assert!(strict.is_superset(&lenient), "{object}");
            assert!(AnyResource::validate_value(&object, Some(&random.anything(2))).is_err());

            let Ok(mut typed) = serde_json::from_value::<AnyResource>(object) else { continue };
            let verdict = typed.validate();
            assert_eq!(verdict, AnyResource::validate_value(&json!(typed), None));
            typed.apply_defaults();
            assert_eq!(
                verdict,
                typed.validate(),
                "defaults changed the verdict on {}",
                json!(typed)
            );
            typed_count += 1;
        }
    }
    assert!(typed_count > 500);
}

#[test]
fn long_lists_are_paired_and_searched_without_comparing_every_pair() {
    let items = Vec::from_iter((0..30_000).map(|id| json!({"name": id.to_string(), "size": 3})));
    let with = |items: Vec<Value>| {
        json!({"apiVersion": "checks.example.com/v1", "kind": "Collection", "metadata": {"name": "a"},
            "spec": {"groups": {"a": items}}})
    };
    let (old, mut new) = (with(items.clone()), items);
    new.reverse();
    new.push(json!({"name": "7", "size": 1}));
    let errors = AnyResource::validate_value(&with(new), Some(&old)).unwrap_err();
    assert_eq!(errors.causes().len(), 1);
    assert_eq!(errors.causes()[0].field, "spec.groups[a][30000]");
}

#[test]
fn many_controllers_do_not_each_quote_all_the_others() {
    let owner = |id| json!({"apiVersion": "v1", "kind": "Pod", "name": format!("p{id}"), "uid": "u", "controller": true});
    let object = json!({"apiVersion": "checks.example.com/v1", "kind": "Scalar",
        "metadata": {"name": "a", "ownerReferences": Vec::from_iter((0..2_000).map(owner))}});
    assert_eq!(AnyResource::validate_value(&object, None).unwrap_err().causes().len(), 8);
}
