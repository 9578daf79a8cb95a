//! Validation and defaults: against recorded answers, against a real API server, and as an API.

mod api;
mod applies;
mod differential;
mod endpoints;
mod patterns;
mod random;
mod recorded;
mod robustness;

mod crds {
    crdsmith_tests::include_fixture!("validation");
}

mod crds_1_33 {
    crdsmith_tests::include_fixture!("validation-1.33");
}

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs};

use serde_json::{Value, json};

/// Each cause's reason, field and message. The server's order varies, so they are a set.
type Causes = BTreeSet<[String; 3]>;

fn causes(list: &Value) -> Causes {
    let texts = |cause: &Value| {
        ["reason", "field", "message"].map(|key| cause[key].as_str().unwrap_or("").to_owned())
    };
    list.as_array().into_iter().flatten().map(texts).collect()
}

fn causes_of(verdict: Result<(), crds::ValidationErrors>) -> Causes {
    causes(&json!(verdict.err()))
}

fn fields(verdict: Result<(), crds::ValidationErrors>) -> Vec<String> {
    verdict.err().into_iter().flatten().map(|cause| cause.field).collect()
}

fn read_crds(file: &Path) -> Vec<Value> {
    serde_saphyr::from_str_multiple(&fs::read_to_string(file).unwrap()).unwrap()
}

/// The CRDs that were written for random objects, and the recorded cases that have most checks.
fn crds_with_checks() -> Vec<Value> {
    let files = [
        "validation/formats.yaml",
        "validation/roots.yaml",
        "validation/scalars.yaml",
        "validation/status.yaml",
        "validation/structures.yaml",
        "cases/schema-rules/crds.yaml",
    ];
    files.iter().flat_map(|file| read_crds(&crdsmith_tests::fixture(file))).collect()
}

fn rng() -> fastrand::Rng {
    let seed = env::var("CRDSMITH_SEED").map_or(1, |text| text.parse().expect("a whole number"));
    fastrand::Rng::with_seed(seed)
}
