//! What the other commands make of the lock and its files.

use std::fs;

use crdsmith_tests::command::{assert_says, fail, small_crd};

use super::{Project, SAVED, grown_widget};

const COMMANDS: [&str; 5] =
    ["generate", "lint", "diff", "validate widget.yaml", "diff --rust --base crdsmith-sources"];

fn with_object(project: Project, size: &str) -> Project {
    project.0.write("app/widget.yaml", format!("apiVersion: example.com/v1\nkind: Widget\nmetadata: {{name: a}}\nspec: {{size: {size}}}"));
    project
}

#[test]
fn every_command_reads_the_saved_files_however_git_checks_them_out() {
    let project = with_object(Project::locked(), "1");
    fs::remove_dir_all(project.0.path("upstream")).unwrap();
    for file in [SAVED, "app/crdsmith.lock"] {
        project.0.write(file, format!("\u{feff}{}", project.0.read(file).replace('\n', "\r\n")));
    }
    project.run("generate --check");
    COMMANDS.iter().for_each(|command| drop(project.run(command)));
    assert_says(&project.run("convert widget.yaml --to v1"), &["size: 1"]);
    assert_says(
        &fail(&mut with_object(project, "big").command("validate widget.yaml")),
        &["1 invalid"],
    );
}

#[test]
fn what_differs_from_the_lock_stops_every_command_until_an_update() {
    type Damage = fn(&Project);
    let cases: [(Damage, &str); 4] = [
        (|it| drop(it.0.write(SAVED, grown_widget())), "differs from the lock"),
        (|it| fs::remove_file(it.0.path(SAVED)).unwrap(), "is in the lock, but missing"),
        (|it| fs::remove_file(it.0.path("app/crdsmith.lock")).unwrap(), "is not in crdsmith.lock"),
        (|it| it.at("branch = 'main'"), "has changed since v1.0.0"),
    ];
    let project = with_object(Project::locked(), "1");
    for (damage, message) in cases {
        damage(&project);
        for command in COMMANDS {
            assert_says(&project.refused(command), &[message, "run `crdsmith update up`"]);
        }
        project.run("update up");
        project.run("generate --check");
    }
}

#[test]
fn a_file_of_the_users_among_the_saved_ones_is_neither_ignored_nor_deleted() {
    let project = Project::locked();
    project.0.write("app/crdsmith-sources/up/mine.yaml", small_crd("Mine"));
    for command in ["generate", "update"] {
        assert_says(&project.refused(command), &["mine.yaml", "not in the lock"]);
    }
}

#[test]
fn a_damaged_or_newer_lock_is_refused() {
    let project = Project::locked();
    let good = project.0.read("app/crdsmith.lock");
    for (old, new, message) in [
        ("[[source]]", "<<<<<<< HEAD\n[[source]]", "crdsmith.lock:4"),
        ("crds/widget.yaml", "../../crdsmith.toml", "outside its folder"),
        ("name = \"up\"", "name = \"..\"", "cannot be the name"),
        ("version = 1", "version = 2\nmore = true", "a newer release"),
    ] {
        project.0.write("app/crdsmith.lock", good.replace(old, new));
        for command in ["generate", "update"] {
            assert_says(&project.refused(command), &[message]);
        }
    }
}

/// Users commit their locks, so this text must stay readable.
#[test]
fn format_1_is_read() {
    let project = Project::new();
    project.0.write(SAVED, small_crd("Widget"));
    project.0.write(
        "app/crdsmith.lock",
        "version = 1\n[[source]]\nname = 'up'\ngit = '../upstream'\ntag = 'v1.0.0'\npaths = ['crds']\n\
         commit = '0123456789abcdef0123456789abcdef01234567'\n[source.files]\n\
         'crds/widget.yaml' = 'sha256:5f66f147c465f3f9a929ca435b083a13a399dd8c4935ae8c8343d8bb7c12d1be'\n",
    );
    assert_says(&project.run("generate"), &["Generated 1 kind"]);
}

#[test]
fn sources_and_configs_are_updated_apart() {
    let project = Project::new();
    project.0.write("upstream/more/gadget.yaml", small_crd("Gadget"));
    project.release("v2");
    let first = project.0.read("app/crdsmith.toml").replace("tag = 'v1.0.0'", "branch = 'main'");
    let second =
        "[[source]]\nname = 'more'\ngit = '../upstream'\nbranch = 'main'\npaths = ['more']";
    project.0.write("app/crdsmith.toml", format!("{first}{second}"));
    project.0.write("app/beta.toml", second);
    assert_says(&project.refused("update more"), &["`up` is not in crdsmith.lock"]);
    project.run("update");
    assert_says(
        &project.refused("lint --config beta.toml"),
        &["crdsmith update --config beta.toml more"],
    );
    project.run("update --config beta.toml");

    project.0.write("upstream/crds/widget.yaml", grown_widget());
    project.release("v3");
    project.run("update more");
    assert_eq!(project.0.read(SAVED), small_crd("Widget"));
    project.0.write("app/crdsmith.toml", first);
    assert_says(&project.refused("generate"), &["no longer has the source `more`"]);
    assert_says(&project.run("update"), &["Removed more", "example_com::v1::gadget::Gadget"]);
    assert!(!project.0.path("app/crdsmith-sources/more").exists());
    project.run("lint --config beta.toml");
}
