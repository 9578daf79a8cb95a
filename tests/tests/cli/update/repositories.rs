//! Sources in git repositories.

use std::fs;
use std::os::unix::fs::symlink;

use crdsmith_tests::command::{assert_says, small_crd};
use crdsmith_tests::crd::{crd, object};
use crdsmith_tests::scratch::succeed;
use serde_json::{Value, json};

use super::{Project, SAVED, SECRET, grown_widget};

#[test]
fn a_new_release_is_locked_generated_and_compared() {
    let project = Project::locked();
    assert_eq!(project.0.read(SAVED), small_crd("Widget"));
    let before = project.files();
    assert_says(&project.run("update"), &["Unchanged: up at v1.0.0", "Up to date"]);
    assert!(project.files() == before);

    let manifest = project.0.read("app/types/Cargo.toml").replace("0.1.0", "7.0.0");
    project.0.write("app/types/Cargo.toml", manifest);
    project.0.write("upstream/crds/widget.yaml", grown_widget());
    project.release("v1.1.0");
    project.release("v2.0.0-rc.1");
    assert_eq!(project.run("update --outdated -q"), "up: v1.0.0 is followed by v1.1.0\n");
    project.at("tag = 'v1.1.0'");
    project.0.write(
        "app/crdsmith.toml",
        format!("inputs = ['.']\n{}", project.0.read("app/crdsmith.toml")),
    );
    let said = project.run("update up");
    assert_says(
        &said,
        &[
            "Updated up from v1.0.0",
            "spec.colour: new string",
            "field `colour: Option<String>`",
            "a major release",
        ],
    );

    let commit = project.git("rev-parse v1.1.0^{commit}");
    assert_says(&project.0.read("app/crdsmith.lock"), &[&commit, "sha256:"]);
    for file in ["README.md", "src/lib.rs", "Cargo.toml"] {
        assert_says(
            &project.0.read(&format!("app/types/{file}")),
            &["../upstream", "v1.1.0", &commit[..12]],
        );
    }
    assert_says(&project.0.read("app/types/Cargo.toml"), &["7.0.0"]);
    project.run("generate --check");
}

#[test]
fn a_branch_moves_and_a_commit_stays_and_a_moved_tag_is_pointed_out() {
    let project = Project::locked();
    let first = project.git("rev-parse HEAD");
    project.0.write("upstream/crds/widget.yaml", grown_widget());
    project.release("v1.0.0");
    assert_says(&project.run("update"), &["has moved the tag"]);
    for (reference, text) in [
        (format!("rev = '{first}'"), small_crd("Widget")),
        ("branch = 'main'".into(), grown_widget()),
    ] {
        project.at(&reference);
        project.run("update");
        assert_eq!(project.0.read(SAVED), text);
    }
}

#[test]
fn only_crds_are_kept_and_a_file_that_upstream_drops_goes() {
    let project = Project::locked();
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "stringData": {"key": "hunter2"}});
    let list = json!({"kind": "List", "items": [secret, crd("Listed", object(json!({})))]});
    fs::remove_file(project.0.path("upstream/crds/widget.yaml")).unwrap();
    for (path, text) in [
        (
            "all.yaml",
            format!("{SECRET}---\n{}---\n{SECRET}---\n{}", small_crd("One"), small_crd("Two")),
        ),
        ("deep/list.json", list.to_string()),
        ("secret.yaml", SECRET.to_owned()),
        ("values.yaml", "{{ not: yaml".to_owned()),
        ("notes.md", small_crd("Noted")),
    ] {
        project.0.write(&format!("upstream/crds/{path}"), text);
    }
    project.release("v2");
    project.at("tag = 'v2'");
    assert_says(&project.run("update"), &["2 files", "3 kinds"]);
    assert!(
        !project.has_saved("hunter2")
            && !project.has_saved("Widget")
            && !project.has_saved("Noted")
    );
}

#[test]
fn only_the_wanted_contents_of_one_commit_are_fetched() {
    let project = Project::new();
    let mut random = fastrand::Rng::with_seed(1);
    let mut noise = || Vec::from_iter((0..200_000).map(|_| random.u8(..)));
    project.0.write("upstream/crds/gadget.yaml", noise());
    project.release("old");
    project.0.write("upstream/crds/gadget.yaml", small_crd("Gadget"));
    project.0.write("upstream/crds/other.yaml", noise());
    project.release("v2");
    project.source("git = '../upstream'\ntag = 'v2'\npaths = ['./crds/*dget.yaml']");
    succeed(project.command("update").env("GIT_TRACE_PACKFILE", project.0.path("packs")));
    assert!(fs::metadata(project.0.path("packs")).unwrap().len() < 10_000);
    assert!(project.has_saved("Gadget") && project.has_saved("Widget"));

    // A server that cannot leave contents out gives the same.
    let before = project.0.read("app/crdsmith.lock");
    project.0.write(".gitconfig", "");
    project.run("update");
    assert_eq!(project.0.read("app/crdsmith.lock"), before);
}

#[test]
fn no_link_is_followed_in_a_repository_or_among_the_saved_files() {
    let project = Project::new();
    let private = project.0.write("private/crd.yaml", small_crd("Private"));
    symlink(&private, project.0.path("upstream/crds/link.yaml")).unwrap();
    symlink("../private", project.0.path("upstream/linked")).unwrap();
    project.release("v1.0.0");
    assert_says(&project.run("update"), &["`crds/link.yaml` is a link"]);
    assert!(!project.has_saved("Private"));
    for path in ["linked", "linked/crd.yaml", "crds/link.yaml"] {
        project.source(&format!("git = '../upstream'\ntag = 'v1.0.0'\npaths = ['{path}']"));
        assert_says(&project.refused("update"), &["is not followed"]);
    }

    project.at("tag = 'v1.0.0'");
    let folder = project.0.path("app/crdsmith-sources/up/crds");
    fs::remove_dir_all(&folder).unwrap();
    symlink(project.0.path("private"), folder).unwrap();
    for command in ["update", "generate"] {
        assert_says(&project.refused(command), &["crdsmith-sources/up/crds"]);
    }
}

#[test]
fn a_path_in_a_repository_cannot_lead_out_of_the_sources_folder() {
    let project = Project::new();
    let git_with_input = |arguments: &str, input: String| {
        let mut git = std::process::Command::new("git");
        git.env("GIT_DIR", project.0.path("upstream/.git")).args(arguments.split(' '));
        let output = succeed(git.stdin(fs::File::open(project.0.write("input", input)).unwrap()));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };
    let file = project.git("rev-parse HEAD:crds/widget.yaml");
    let mut tree = git_with_input("mktree", format!("100644 blob {file}\tout.yaml\n"));
    for _ in 0..3 {
        tree = git_with_input("mktree", format!("040000 tree {tree}\t..\n"));
    }
    project.git(&format!("tag odd {}", project.git(&format!("commit-tree -m odd {tree}"))));
    for (path, message) in
        [(".", "has no CustomResourceDefinition"), (".*/.*/.*/out.yaml", "cannot be saved")]
    {
        project.source(&format!("git = '../upstream'\ntag = 'odd'\npaths = ['{path}']"));
        assert_says(&project.refused("update"), &[message]);
    }
}

#[test]
fn a_release_that_cannot_be_used_changes_nothing() {
    let project = Project::locked();
    project.at("tag = 'v2'");
    assert_says(&project.refused("update"), &["cannot fetch `up`", "refs/tags/v2"]);
    for (text, message) in [
        (small_crd("Widget").replace("  scope:", "   scope:"), "<up>/crds/widget.yaml:7"),
        (small_crd("Widget").replace("type: integer", "maximum: many"), "nothing has been changed"),
        (SECRET.to_owned(), "`crds` has no CustomResourceDefinition at tag v2"),
    ] {
        project.0.write("upstream/crds/widget.yaml", text);
        project.release("v2");
        assert_says(&project.refused("update"), &[message]);
    }
    project.source("git = '../upstream'\ntag = 'v1.0.0'\npaths = ['crd']");
    assert_says(&project.refused("update"), &["nothing at `crd`", "did you mean `crds`"]);

    project.0.write("upstream/crds/widget.yaml", grown_widget());
    project.release("v2");
    project.at("tag = 'v2'");
    project.0.write("app/types/src/lib.rs", "// Mine.");
    assert_says(&project.refused("update"), &["lib.rs"]);
    project.run("update --no-generate");
    assert_eq!(project.0.read(SAVED), grown_widget());
}

#[test]
fn the_users_own_repository_is_left_alone_within_a_git_hook() {
    let project = Project::new();
    let (own, before) = (project.0.path("upstream/.git"), project.git("count-objects -v"));
    let variables = [
        ("GIT_DIR", own.clone()),
        ("GIT_OBJECT_DIRECTORY", own.join("objects")),
        ("GIT_WORK_TREE", project.0.path("upstream")),
    ];
    succeed(project.command("update").envs(variables));
    assert_eq!(project.git("count-objects -v"), before);
    assert!(!own.join("shallow").exists());
    let report: Value = serde_json::from_str(&project.run("diff --json -q")).unwrap();
    assert_eq!(report["comparisons"], json!([]));
}

#[test]
fn the_output_may_be_the_configs_own_folder_and_a_licence_stays_with_its_crd() {
    let project = Project::new();
    project.0.write(
        "upstream/crds/widget.yaml",
        format!("# Licensed.\n---\n{SECRET}---\n{}", small_crd("Widget")),
    );
    project.release("v1.0.0");
    project
        .0
        .write("app/crdsmith.toml", project.0.read("app/crdsmith.toml").replace("'types'", "'.'"));
    project.run("update");
    assert_eq!(project.0.read(SAVED), format!("# Licensed.\n---\n{}", small_crd("Widget")));
    project.run("generate --check");
}

#[test]
fn a_kind_that_leaves_the_config_with_its_crd_is_not_called_a_minor_change() {
    let project = Project::new();
    project.0.write("upstream/crds/gadget.yaml", small_crd("Gadget"));
    project.release("v1.0.0");
    let source = project.0.read("app/crdsmith.toml");
    project.0.write("app/crdsmith.toml", format!("include = ['Widget', 'Gadget']\n{source}"));
    project.run("update");
    succeed(
        std::process::Command::new("cp")
            .args(["-R", "app", "released"])
            .current_dir(project.0.path("")),
    );

    fs::remove_file(project.0.path("upstream/crds/gadget.yaml")).unwrap();
    project.release("v2");
    project.0.write(
        "app/crdsmith.toml",
        format!("include = ['Widget']\n{}", source.replace("v1.0.0", "v2")),
    );
    assert_says(&project.run("update"), &["may still need a major release"]);
    let said = project.run("diff --rust --base ../released/crdsmith.toml --fail-on never");
    assert_says(&said, &["gadget::Gadget", "needs a major release"]);
}

#[test]
fn a_saved_file_can_be_left_out_by_its_path() {
    let project = Project::new();
    project.0.write("upstream/crds/testdata/gadget.yaml", small_crd("Gadget"));
    project.release("v1.0.0");
    project.0.write(
        "app/crdsmith.toml",
        format!("exclude-paths = ['**/testdata']\n{}", project.0.read("app/crdsmith.toml")),
    );
    assert_says(&project.run("update"), &["2 files", "1 kind"]);
    project.run("generate --check");
}
