//! The build script and the macro, in crates outside the workspace and in edition 2021.

mod build_script;
mod own_kind;
mod proc_macro;
mod runtime_check;

use std::process::Command;

use crdsmith_tests::repository;
use crdsmith_tests::scratch::{self, Scratch};

/// A program that depends on the runtime and on `extra`, in which `ROOT` is the repository.
fn package(name: &str, extra: &str) -> Scratch {
    let manifest = format!(
        "[package]\nname = '{name}'\nedition = '2021'\n\n[dependencies]\n\
         crdsmith-runtime = {{ path = 'ROOT/runtime' }}\n\
         k8s-openapi = {{ version = '0.29', features = ['latest'] }}\n{extra}\n"
    );
    let scratch = Scratch::default();
    scratch.write("Cargo.toml", manifest.replace("ROOT", repository().to_str().unwrap()));
    scratch
}

fn cargo(package: &Scratch, arguments: &[&str]) -> Command {
    let mut command = scratch::cargo(&package.path(""), arguments);
    command.env("CARGO_TERM_COLOR", "never");
    command
}
