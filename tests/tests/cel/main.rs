//! CEL rules: against a real API server, and against random rules and objects.

mod evaluator;
mod generator;
mod server;

mod crds {
    crdsmith_tests::include_fixture!("cel");
}

mod crds_1_33 {
    crdsmith_tests::include_fixture!("cel-1.33");
}

use crds::cel_example_com::v1::{Language, Library};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use serde_json::{Value, json};

fn object(kind: &str, spec: Value) -> Value {
    json!({ "apiVersion": "cel.example.com/v1", "kind": kind, "metadata": { "name": "a" }, "spec": spec })
}

/// Each property of `spec`, with the values that its `example` lists.
fn examples(crd: &CustomResourceDefinition) -> Vec<(String, Vec<Value>)> {
    let schema = json!(crd.spec.versions[0].schema);
    let properties = &schema["openAPIV3Schema"]["properties"]["spec"]["properties"];
    let listed = |(key, schema): (&String, &Value)| {
        (key.clone(), schema["example"].as_array().expect("a list of examples").clone())
    };
    properties.as_object().expect("spec has properties").iter().map(listed).collect()
}

/// Every example of the language and the libraries: its kind, its property and its value.
fn all_examples() -> Vec<(String, String, Value)> {
    examples_of([Language::crd(), Library::crd()])
}

fn examples_of(
    crds: impl IntoIterator<Item = CustomResourceDefinition>,
) -> Vec<(String, String, Value)> {
    let mut all = Vec::new();
    for crd in crds {
        for (key, values) in examples(&crd) {
            let kind = &crd.spec.names.kind;
            all.extend(values.into_iter().map(|value| (kind.clone(), key.clone(), value)));
        }
    }
    all
}

/// Changes a value a little, and keeps its JSON type.
fn mutate(value: &mut Value, random: &mut fastrand::Rng) {
    const PIECES: &str = "0 1 9 00 255 a f e E i k m n v x Z T é . : / % - + _ @ ? # [ ] = :: %25";
    match value {
        Value::String(text) => {
            let at = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.ceil_char_boundary(at + random.usize(..3));
            let pieces: Vec<_> = PIECES.split(' ').chain([""; 8]).collect();
            text.replace_range(at..end, pieces[random.usize(..pieces.len())]);
        }
        Value::Number(number) if number.is_i64() => {
            let near = [0, 0, 0, 0, i64::MIN + 5, i64::MAX - 5][random.usize(..6)];
            *value = json!(near + random.i64(-5..=5));
        }
        Value::Number(_) => *value = json!((random.f64() - 0.5) * 10_f64.powi(random.i32(-9..25))),
        Value::Array(items) if !items.is_empty() => {
            let at = random.usize(..items.len());
            match random.u8(..4) {
                0 => items.reverse(),
                1 => drop(items.remove(at)),
                _ => mutate(&mut items[at], random),
            }
        }
        Value::Object(entries) if !entries.is_empty() => {
            let at = random.usize(..entries.len());
            entries.values_mut().skip(at).take(1).for_each(|value| mutate(value, random));
        }
        _ => {}
    }
}
