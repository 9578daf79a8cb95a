//! What the tests of the whole product share.

pub mod annotations;
pub mod command;
pub mod crd;
pub mod example;
pub mod manual;
pub mod scratch;
pub mod server;

use std::path::{Path, PathBuf};

/// Expands to the code generated from `fixtures/<name>.toml`.
#[macro_export]
macro_rules! include_fixture {
    ($name:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $name, "/crds.rs"));
    };
}

/// How many cases a random test tries: its usual number, times `CRDSMITH_FUZZ` if that is set.
pub fn cases(usual: u64) -> u64 {
    let factor = std::env::var("CRDSMITH_FUZZ");
    usual * factor.map_or(1, |text| text.parse().expect("CRDSMITH_FUZZ is a whole number"))
}

/// The root of the repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this crate is in the workspace")
}

/// A file or folder in `tests/fixtures`.
pub fn fixture(path: &str) -> PathBuf {
    repository().join("tests/fixtures").join(path)
}
