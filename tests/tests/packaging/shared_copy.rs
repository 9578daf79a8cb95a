//! Regenerating one crate of a workspace never breaks another, and harms nothing of the user's.

use std::fs;

use crdsmith_tests::command::{assert_says, fail};
use crdsmith_tests::crdsmith;
use crdsmith_tests::scratch::Scratch;

use super::support::*;

/// A workspace of the generated crates `crates/a` and `crates/b`.
fn two_crates() -> Scratch {
    let scratch = with_crds();
    scratch.write("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['crates/*']\n");
    generate(&scratch, "rich.json --out crates/a");
    generate(&scratch, "plain.json --out crates/b");
    scratch
}

#[test]
fn no_crate_changes_the_copy_for_the_others() {
    let scratch = two_crates();
    let copy = || snapshot(&scratch.path(SHARED));
    let before = copy();
    generate(&scratch, "rich.json --out crates/a --check");

    fs::remove_dir_all(scratch.path(SHARED)).unwrap();
    generate(&scratch, "plain.json --out crates/b");
    assert_eq!(copy(), before, "a lost copy comes back under its name");

    fs::remove_dir_all(scratch.path("crates/a")).unwrap();
    generate(&scratch, "rich.json --out crates/b --name renamed --webhook");
    assert_eq!(copy(), before, "it outlives the crate that it is named after");

    generate(&scratch, "rich.json --out crates/b --runtime-path elsewhere");
    assert_eq!(copy(), before, "it stays when a crate stops using it");
}

#[test]
fn the_copies_of_two_releases_stand_side_by_side() {
    let scratch = two_crates();
    // Makes the copy and both crates what another patch release would have written.
    let other = format!("{}.99", RELEASE.rsplit_once('.').unwrap().0);
    let folder = format!("crdsmith-runtime-{other}");
    fs::rename(scratch.path(SHARED), scratch.path(&folder)).unwrap();
    for package in ["crates/a", "crates/b", &folder, &format!("{folder}/engine")] {
        let manifest = format!("{package}/Cargo.toml");
        edit(&scratch, &manifest, RELEASE, &other);
        edit(&scratch, &manifest, &RELEASE.replace('.', "-"), &other.replace('.', "-"));
    }
    let untouched = || [&folder, "crates/a"].map(|it| snapshot(&scratch.path(it)));
    let before = untouched();

    assert!(!generate(&scratch, "plain.json --out crates/b").contains("warning"));
    assert_eq!(untouched(), before);
    let tree = |name| cargo_cleanly(&scratch.path(""), &format!("tree -p {name}"));
    assert!(tree("a").contains(&folder) && tree("b").contains(SHARED));

    let messages = generate(&scratch, "rich.json --out crates/a");
    assert_says(&messages, &[&folder, "no member of the workspace uses"]);
}

#[test]
fn two_workspaces_copies_meet_in_one_program() {
    let scratch = with_crds();
    for name in ["north", "south"] {
        let manifest = "[workspace]\nresolver = '3'\nmembers = ['crds']\n";
        scratch.write(&format!("{name}/Cargo.toml"), manifest);
        generate(&scratch, &format!("plain.json --out {name}/crds --name {name}"));
    }
    program(&scratch, "app", "app", "north.path = '../north/crds'\nsouth.path = '../south/crds'");
    assert_eq!(
        cargo_cleanly(&scratch.path("app"), "tree").matches("-crdsmith-runtime-").count(),
        2
    );
}

#[test]
fn check_covers_the_copy() {
    let scratch = two_crates();
    let licence = format!("{SHARED}/engine/LICENSE");
    fs::remove_file(scratch.path(&licence)).unwrap();
    let output = crdsmith!(scratch, "generate plain.json --out crates/b --check").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(String::from_utf8_lossy(&output.stdout), format!("create {licence}\n"));
    assert!(!scratch.path(&licence).exists());
}

#[test]
fn an_edit_or_a_strangers_file_in_the_copy_stops_the_whole_run() {
    let scratch = two_crates();
    let source = format!("{SHARED}/src/lib.rs");
    scratch.write(&source, "// My fix.\n");
    let notes = scratch.write(&format!("{SHARED}/NOTES"), "Mine.\n");
    let before = snapshot(&scratch.path(""));
    let run = || fail(&mut crdsmith!(scratch, "generate rich.json --out crates/b"));
    assert_says(&run(), &[&source, "has been edited", "delete it"]);
    assert_eq!(snapshot(&scratch.path("")), before);

    fs::remove_file(scratch.path(&source)).unwrap();
    generate(&scratch, "plain.json --out crates/b");
    assert!(notes.exists());

    fs::remove_dir_all(scratch.path(SHARED)).unwrap();
    scratch.write(&format!("{SHARED}/Cargo.toml"), "[package]\nname = 'mine'\n");
    let before = snapshot(&scratch.path(""));
    assert_says(&run(), &[&format!("{SHARED}/Cargo.toml"), "did not write this file"]);
    assert_eq!(snapshot(&scratch.path("")), before);
}

#[test]
fn a_refused_output_leaves_no_copy_behind() {
    let scratch = with_crds();
    scratch.write("Cargo.toml", "[workspace]\n");
    scratch.write("a/src/lib.rs", "// Mine.\n");
    fail(&mut crdsmith!(scratch, "generate plain.json --out a"));
    let within = format!("generate plain.json --out {SHARED}/a");
    assert_says(&fail(&mut crdsmith!(scratch, &within)), &["choose another output folder"]);
    assert!(!scratch.path(SHARED).exists());
}
