//! `crdsmith::diff`: what it finds, and whom it says that this breaks.

mod command;
mod context;
mod conversion;
mod differential;
mod edited_rules;
mod fields;
mod gate;
mod logic;
mod precision;
mod random;
mod revisions;
mod suggestions;
mod witnesses;

use crdsmith::diff::{Baseline, Difference, Report, diff};
use crdsmith::{Input, Settings};
use crdsmith_tests::crd::{crd, object};
use serde_json::{Value, json};

const RULES: &str = "x-kubernetes-validations";

fn with_spec(spec: Value) -> Value {
    crd("Widget", object(json!({ "spec": spec })))
}

/// A schema with more keywords.
fn with(mut schema: Value, more: Value) -> Value {
    schema.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    schema
}

fn input(crds: &[Value]) -> Input {
    Input::Text { name: "crds.json".into(), text: Value::from(crds).to_string() }
}

fn report(inputs: Vec<Input>, config: &str) -> Report {
    let mut settings = Settings::from_toml("crdsmith.toml", config).unwrap();
    settings.inputs = inputs;
    diff(&settings, &Baseline::Inferred).unwrap()
}

fn revisions(old: &Value, new: &Value) -> Report {
    report([old, new].map(|crd| input(std::slice::from_ref(crd))).into(), "")
}

/// Each difference as its sort, its field or else its keyword, and whom it breaks.
fn summary(report: &Report) -> String {
    let line = |Difference { change, path, keyword, breaks, .. }: &Difference| {
        let whom = [(breaks.objects, " objects"), (breaks.clients, " clients")];
        let whom: String = whom.into_iter().filter_map(|(is, word)| is.then_some(word)).collect();
        format!("{change} {}{whom}", path.as_deref().unwrap_or(keyword))
    };
    Vec::from_iter(report.differences().map(line)).join("; ")
}

/// Suggestions, with each guess turned on as the manual says.
fn accepted(rules: &str) -> String {
    rules.lines().flat_map(|line| [line.strip_prefix('#').unwrap_or(line), "\n"]).collect()
}
