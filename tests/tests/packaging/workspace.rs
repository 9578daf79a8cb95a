//! A crate that is generated in a workspace is a good member of it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crdsmith_tests::command::{assert_says, fail};
use crdsmith_tests::scratch::{cargo, succeed};
use crdsmith_tests::{crdsmith, repository};

use super::support::*;

const SERVES_BOTH: &str = r#"use left::runtime::{K8sConversion, Timestamp, ValidationErrors, kube::Resource};

fn kind<K: K8sConversion + Resource<DynamicType = ()>>() -> String {
    K::kind(&()).into_owned()
}

fn main() {
    let mut plain = left::example_com::v1::Plain::new("a", Default::default());
    let rich = right::example_com::v1::Rich::new("a", Default::default());
    let since: Option<Timestamp> = rich.spec.as_ref().and_then(|spec| spec.since.clone());
    plain.spec.as_mut().unwrap().since = since;
    let verdicts: [Result<(), ValidationErrors>; 2] = [plain.validate(), rich.validate()];
    let kinds = [kind::<left::example_com::v1::Plain>(), kind::<right::example_com::v1::Rich>()];
    println!("{kinds:?} {:?}", verdicts.map(|verdict| verdict.is_ok()));
}
"#;

#[test]
fn members_share_one_runtime_and_pass_the_workspaces_checks() {
    let scratch = with_crds();
    let root = scratch.path("");
    scratch.write("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['crates/*']\n");
    let dependencies = "left.path = '../left'\nright.path = '../right'\n".to_owned();
    program(&scratch, "crates/team", "team", &(dependencies + &k8s_openapi("latest")));
    // The crate that needs less comes last, and must take nothing from the other.
    generate(&scratch, "rich.json --out crates/right");
    generate(&scratch, "plain.json --out crates/left");

    scratch.write("rustfmt.toml", "hard_tabs = true\nmax_width = 60\n");
    cargo_cleanly(&root, "fmt --all --check");

    scratch.write("crates/team/src/main.rs", SERVES_BOTH);
    assert_eq!(cargo_cleanly(&root, "run -p team"), "[\"Plain\", \"Rich\"] [true, false]\n");
    cargo_cleanly(&root, "clippy --workspace --all-targets -- -D warnings");
    cargo_cleanly(&root, "doc --workspace --no-deps");
    // Only these forms make cargo test a library that has `test = false` and `doctest = false`.
    // The copy has no tests. The generated crates have only their kinds' examples.
    for (targets, empty) in [("--lib", 4), ("--doc", 2)] {
        let results = cargo_cleanly(&root, &format!("test --workspace {targets}"));
        assert_eq!(results.matches("running 0 tests").count(), empty, "{results}");
    }
}

#[test]
fn a_member_checks_and_documents_alone_with_the_workspaces_version() {
    let scratch = with_crds();
    let shared = k8s_openapi("earliest");
    let manifest =
        "[workspace]\nresolver = '3'\nmembers = ['types', 'user']\n[workspace.dependencies]\n";
    scratch.write("Cargo.toml", manifest.to_owned() + &shared);
    program(&scratch, "user", "user", "k8s-openapi.workspace = true");
    generate(&scratch, "plain.json --out types --name follower");
    assert!(!scratch.read("types/Cargo.toml").contains("resolver"));
    for command in ["check -p follower", "doc --no-deps -p follower", "check --workspace"] {
        cargo_cleanly(&scratch.path(""), command);
    }
}

#[test]
#[ignore = "a release check: it compiles the dependencies anew"]
fn a_member_and_the_shared_copy_can_be_packaged() {
    // Cargo verifies through a temporary registry, and never rebuilds what it has had from one.
    // So the packages' names change whenever the runtime does.
    let sources = ["runtime", "engine"].map(|folder| snapshot(&repository().join(folder)));
    let name = format!("boxed{:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(sources));

    let scratch = with_crds();
    scratch.write("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['boxed']\n");
    generate(&scratch, &format!("plain.json --out boxed --name {name}"));
    let copies = ["runtime", "engine"]
        .map(|copy| format!("-p{name}-crdsmith-{copy}-{}", RELEASE.replace('.', "-")));
    let output = succeed(cargo(&scratch.path(""), &["package", "-p", &name]).args(copies));
    let messages = String::from_utf8_lossy(&output.stderr);
    assert_eq!(messages.matches("Verifying boxed").count(), 3, "{messages}");
}

/// Whether output is in a workspace, and listed in it, is what cargo itself says.
#[test]
fn membership_is_decided_as_cargo_decides_it() {
    const ROOT_PACKAGE: &str = "[package]\nname = 'root'\nedition = '2024'\n";
    let uses = "[dependencies]\nb.path = 'a/b'\n";
    // The root's manifest, and whether a crate in `a/b` is in its workspace and is listed there.
    for (manifest, is_inside, is_listed) in [
        ("[workspace]\nmembers = ['a/b']".to_owned(), true, true),
        ("[workspace]\nmembers = ['./a/*/']".to_owned(), true, true),
        ("[workspace]\nmembers = ['?/[bc]']".to_owned(), true, true),
        ("[workspace]\nmembers = ['a/b']\nexclude = ['a']".to_owned(), true, true),
        ("[workspace]\nmembers = ['a/*']\nexclude = ['a/b']".to_owned(), false, false),
        ("[workspace]\nexclude = ['a']".to_owned(), false, false),
        ("[workspace]\nexclude = ['a/*']".to_owned(), true, false),
        (format!("{ROOT_PACKAGE}[workspace]"), true, false),
        (format!("{ROOT_PACKAGE}{uses}[workspace]"), true, true),
        (format!("{ROOT_PACKAGE}{uses}"), false, false),
    ] {
        let scratch = with_crds();
        scratch.write("Cargo.toml", &manifest);
        scratch.write("src/lib.rs", "");
        let messages = generate(&scratch, "plain.json --out a/b");
        assert_eq!(scratch.path(SHARED).exists(), is_inside, "{manifest}");
        assert_eq!(scratch.path("a/b/crdsmith-runtime").exists(), !is_inside, "{manifest}");
        let asks = messages.contains("add \"a/b\" to the workspace's `members` in Cargo.toml");
        assert_eq!(asks, is_inside && !is_listed, "{manifest}\n{messages}");

        let arguments = ["locate-project", "--workspace", "--message-format=plain"];
        let answer = cargo(&scratch.path("a/b"), &arguments).output().unwrap();
        let root = String::from_utf8_lossy(&answer.stdout);
        let metadata = cargo(&scratch.path("a/b"), &["metadata", "--no-deps"]).output().unwrap();
        assert_eq!(metadata.status.success(), !asks, "{manifest}");
        assert!(asks || root.trim().ends_with("a/b/Cargo.toml") != is_inside, "{manifest}");
    }
}

#[test]
fn a_crate_can_name_its_workspace_or_keep_out_of_one() {
    let scratch = with_crds();
    generate(&scratch, "plain.json --out beside");
    scratch.write("root/Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['../beside']\n");
    edit(&scratch, "beside/Cargo.toml", "[package]\n", "[package]\nworkspace = '../root'\n");
    generate(&scratch, "plain.json --out beside");
    assert!(cargo_cleanly(&scratch.path("root"), "tree -p beside").contains(SHARED));

    generate(&scratch, "plain.json --out root/apart");
    scratch.write("root/apart/Cargo.toml", scratch.read("root/apart/Cargo.toml") + "[workspace]\n");
    generate(&scratch, "plain.json --out root/apart");
    assert!(!cargo_cleanly(&scratch.path("root/apart"), "tree").contains(SHARED));
}

#[test]
fn a_broken_manifest_above_the_output_is_an_error() {
    let scratch = with_crds();
    scratch.write("Cargo.toml", "[workspace\n");
    let error = fail(&mut crdsmith!(scratch, "generate plain.json --out a"));
    assert_says(&error, &["Cargo.toml", "not valid TOML", "to find the workspace"]);
    assert!(!scratch.path("a").exists());
}
