//! The webhook's image builds from the context that the docs name, and from nothing else.
//!
//! There is no container engine here. So a test copies what an engine would, deletes the original,
//! and runs the Containerfile's own command as a check.

use std::fs;

use crdsmith_tests::command::{assert_says, fail};
use crdsmith_tests::scratch::{Scratch, cargo, succeed};

use crate::support::{generate, snapshot, with_crds};

#[test]
fn a_crate_that_stands_alone_builds_from_its_folder() {
    let scratch = with_crds();
    generate(&scratch, "plain.json --out image-alone --webhook");
    build(scratch, "image-alone", "Containerfile");
}

#[test]
fn a_member_builds_from_the_root_of_its_workspace() {
    let scratch = with_crds();
    scratch.write("root/Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['crates/*']\n");
    scratch.write("root/.dockerignore", ".git\ntarget\n");
    generate(&scratch, "plain.json --out root/crates/image-member --webhook");
    build(scratch, "root", "crates/image-member/Containerfile");
}

fn build(scratch: Scratch, context: &str, containerfile: &str) {
    let recipe = scratch.read(&format!("{context}/{containerfile}")).replace("\\\n", "");
    let instruction = |name| recipe.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    assert_eq!(instruction("COPY "), ". .");
    let toolchain = instruction("ARG BUILD_IMAGE=rust:").split('-').next().unwrap();
    assert_eq!(toolchain.split('.').count(), 3, "{toolchain} would move");
    let flags = instruction("RUN cargo build --release ").replace("--target-dir /target", "");
    let check = Vec::from_iter(["check"].into_iter().chain(flags.split_whitespace()));

    let folder = scratch.path(context);
    let mut unlocked = cargo(&folder, &check);
    fs::remove_file(folder.join("Cargo.lock")).unwrap();
    assert_says(&fail(&mut unlocked), &["--locked"]);
    succeed(&mut cargo(&folder, &["update", "--workspace"]));

    let ignored = scratch.read(&format!("{context}/.dockerignore"));
    let ignored = Vec::from_iter(ignored.lines().filter(|line| !line.starts_with('#')));
    assert!(ignored.iter().all(|it| !it.contains(['*', '?', '!'])), "only paths are understood");
    let source = Scratch::default();
    for (path, contents) in snapshot(&folder) {
        let path = path.strip_prefix(&folder).unwrap();
        if !ignored.iter().any(|it| path.starts_with(it)) {
            source.write(path.to_str().unwrap(), contents);
        }
    }
    drop(scratch);
    assert!(source.path("Cargo.lock").exists());
    succeed(&mut cargo(&source.path(""), &check));
}
