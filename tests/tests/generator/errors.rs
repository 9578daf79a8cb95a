//! Errors and warnings about CRDs.

use std::fs;

use crdsmith::Severity;
use crdsmith_tests::crd::{crd, file, generate, object};
use crdsmith_tests::fixture;
use serde_json::{Value, json};

fn database_cluster() -> String {
    fs::read_to_string(fixture("cases/database-cluster/crds.yaml")).unwrap()
}

#[test]
fn one_run_reports_every_error_with_its_place_and_a_remedy() {
    let clean = database_cluster();
    let no_scope = clean.replace("  scope: Namespaced\n", "");
    let no_names = clean.replace("  names:", "  nomes:");
    let wrong_bound = clean.replace("maximum: 9", "maximum: nine");
    let other_bound = clean.replace("maximum: 9", "maximum: 8");
    let bad_yaml = "kind: CustomResourceDefinition\n---\na: [1\n";
    let texts = [&no_scope, &no_names, &wrong_bound, &other_bound, &clean, bad_yaml];
    let errors = generate(&texts, "").unwrap_err();

    let find = |words: &str| {
        let found = errors.iter().find(|error| error.message.contains(words));
        let error = found.unwrap_or_else(|| panic!("no {words:?} in {errors}"));
        assert_eq!(error.severity, Severity::Error);
        assert!(error.help.is_some(), "{error}");
        (error.place.file.as_deref().unwrap(), error.place.line.unwrap(), error)
    };
    assert!(matches!(find("`spec.scope` is missing"), ("0.yaml", 5, _)));
    assert!(matches!(find("`spec.names` is missing"), ("1.yaml", 5, _)));
    assert_eq!(find("`spec.names` is missing").2.place.subject().unwrap(), "spec.names");
    assert!(matches!(find("YAML"), ("5.yaml", 3.., _)));
    let (name, line, error) = find("expected a number");
    assert_eq!(
        (name, wrong_bound.lines().nth(line - 1).unwrap().trim()),
        ("2.yaml", "maximum: nine")
    );
    assert_eq!(
        error.place.subject().unwrap(),
        "DatabaseCluster v1alpha1 at spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.replicas.maximum"
    );
    let conflict = find("disagree").2.to_string();
    for part in ["3.yaml:", "4.yaml:", "replicas.maximum"] {
        assert!(conflict.contains(part), "{conflict}");
    }
}

#[test]
fn slips_are_warnings_and_the_crd_is_repaired() {
    let mut slipped =
        crd("Widget", object(json!({ "spec": object(json!({ "a": { "type": "int" } })) })));
    slipped["metadata"]["name"] = "widget".into();
    slipped["spec"]["versions"][0]["storage"] = false.into();
    slipped["spec"]["versions"][0]["subresources"] = json!({ "scale": { "specReplicasPath": ".spec.a", "statusReplicasPath": ".status.count" } });
    let generated = generate(&[slipped], "").unwrap();

    let warnings = generated.warnings().to_string();
    for part in ["`metadata.name`", "storage: true", "`.status.count`", "did you mean `integer`?"] {
        assert!(warnings.contains(part), "{warnings}");
    }
    let repaired: Value =
        serde_json::from_str(file(&generated, "src/example_com/widget.crd.json")).unwrap();
    assert_eq!(repaired["metadata"]["name"], "widgets.example.com");
    assert_eq!(repaired["spec"]["versions"][0]["storage"], true);
}

#[test]
fn names_that_could_leave_the_output_folder_are_refused() {
    for pointer in
        ["/spec/group", "/spec/names/kind", "/spec/names/plural", "/spec/versions/0/name"]
    {
        for name in ["../up", "/etc", "..", "a\\b", "a\"b"] {
            let mut hostile = crd("Widget", object(json!({})));
            *hostile.pointer_mut(pointer).unwrap() = name.into();
            let errors = generate(&[hostile], "").unwrap_err().to_string();
            assert!(errors.contains("is not a valid"), "{errors}");
        }
    }
}

/// Every value of a CRD is replaced in turn by values of the wrong type.
#[test]
fn a_damaged_crd_is_an_error_or_gives_a_readable_definition() {
    fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
        match value {
            Value::Object(entries) => {
                entries.iter().for_each(|(key, value)| pointers(value, format!("{at}/{key}"), all))
            }
            Value::Array(items) => items
                .iter()
                .enumerate()
                .for_each(|(index, value)| pointers(value, format!("{at}/{index}"), all)),
            _ => {}
        }
        all.push(at);
    }
    let field = json!({ "type": "array", "maxItems": 1, "items": { "enum": ["a"], "anyOf": [{ "minimum": 1 }] } });
    let mut clean = crd("Widget", object(json!({ "spec": field })));
    clean["spec"]["versions"][0]["additionalPrinterColumns"] =
        json!([{ "name": "A", "priority": 1 }]);
    clean["spec"]["versions"][0]["subresources"] = json!({ "status": {} });
    let mut all = Vec::new();
    pointers(&clean, String::new(), &mut all);
    let mut generated_count = 0;
    for pointer in all {
        for wrong in [json!(null), json!(1.5), json!("?"), json!([[]]), json!({ "a": null })] {
            let mut damaged = clean.clone();
            *damaged.pointer_mut(&pointer).unwrap() = wrong;
            let Ok(generated) = generate(&[&damaged], "runtime = 'crate'") else { continue };
            let (_, json) =
                generated.files().find(|(path, _)| path.ends_with(".crd.json")).unwrap();
            crdsmith_runtime::private::resource::definition(json);
            generated_count += 1;
        }
    }
    assert!(generated_count > 10);
}
