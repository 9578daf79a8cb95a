//! A module goes into the user's own package, whose manifest crdsmith advises on and never edits.

use crdsmith_tests::command::assert_says;
use crdsmith_tests::scratch::{Scratch, USUAL_FEATURES};

use super::support::*;

fn module(scratch: &Scratch, crd: &str, flags: &str) -> String {
    generate(scratch, &format!("{crd}.json --out app/src/{crd} --layout module {flags}"))
}

#[test]
fn following_the_advice_gives_a_package_that_builds_in_edition_2021() {
    let scratch = with_crds();
    program(&scratch, "app", "host", "");
    let manifest = scratch.read("app/Cargo.toml");
    let messages = module(&scratch, "plain", "");
    assert_says(&messages, &["declare `mod plain;`", "in app/Cargo.toml:", "\nk8s-openapi = "]);
    assert_eq!(scratch.read("app/Cargo.toml"), manifest);

    let follow = |messages: &str| {
        let line = runtime_line(messages).unwrap();
        program(&scratch, "app", "host", &(k8s_openapi("latest") + line + USUAL_FEATURES));
    };
    follow(&messages);
    assert_eq!(module(&scratch, "plain", ""), "Up to date: 1 kind (1 version) in app/src/plain\n");
    follow(&module(&scratch, "rich", ""));
    for crd in ["plain", "rich"] {
        assert_eq!(runtime_line(&module(&scratch, crd, "--check")), None);
    }
    let main = "mod plain;\nmod rich;\nfn main() {\n    \
        let _: Option<plain::ValidationErrors> = None::<rich::ValidationErrors>;\n}\n";
    scratch.write("app/src/main.rs", main);
    cargo_cleanly(&scratch.path("app"), "check");
}

#[test]
fn in_a_workspace_it_shares_the_crates_copy_and_leaves_the_version_to_its_package() {
    let scratch = with_crds();
    scratch.write("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['app']\n");
    program(&scratch, "app", "app", "");
    let line = runtime_line(&module(&scratch, "plain", "")).unwrap().to_owned();
    assert_says(&line, &[&format!("path = \"../{SHARED}\"")]);
    program(&scratch, "app", "app", &(k8s_openapi("v1_34") + &line));
    assert_eq!(kubernetes_versions(&scratch.path(""), "--workspace"), ["v1_34"]);

    generate(&scratch, "plain.json --out types");
    assert_says(&scratch.read("types/Cargo.toml"), &[&line]);
    assert_eq!(runtime_line(&module(&scratch, "plain", "--check")), None);
}

#[test]
fn it_asks_only_for_what_the_package_lacks() {
    let scratch = with_crds();
    let shared = "[workspace.dependencies]\ncrdsmith-runtime = { path = 'rt', features = ['cel'], default-features = false }";
    scratch.write("Cargo.toml", format!("[workspace]\nmembers = ['app']\n{shared}"));
    let advised = |entry: &str| {
        program(
            &scratch,
            "app",
            "app",
            &format!("k8s-openapi = '0.29'\ncrdsmith-runtime = {entry}"),
        );
        runtime_line(&module(&scratch, "rich", "--runtime-path rt")).map(str::to_owned)
    };
    assert_eq!(advised("{ path = '../rt' }"), None);
    assert_eq!(advised("{ workspace = true, features = ['client', 'regex'] }"), None);
    assert!(advised("{ workspace = true, features = ['client'] }").is_some());
    assert!(advised("{ path = '../rt', version = '0.1.0' }").is_some());

    // A feature of release 0.1 goes, and one that another module may need stays.
    let line = advised("{ path = '../rt', default-features = false, features = ['exec', 'time'] }");
    assert_says(&line.unwrap(), &["path = \"../rt\"", r#"["cel", "client", "exec", "regex"]"#]);
}

#[test]
fn with_no_package_around_it_the_copy_is_its_own() {
    let scratch = with_crds();
    let messages = module(&scratch, "plain", "");
    assert_says(&messages, &["path = \"crdsmith-runtime\"", "No package holds app/src/plain"]);
    assert!(scratch.path("app/src/plain/crdsmith-runtime/Cargo.toml").exists());
}

/// As "Two channels of one API" in the guide to publishing has it.
#[test]
fn two_channels_of_one_api_share_a_library() {
    let scratch = with_crds();
    scratch.write("later.json", scratch.read("plain.json").replace("since", "until"));
    let package = "[package]\nname = 'two-channels'\nversion = '0.1.0'\nedition = '2024'\n";
    scratch.write("types/Cargo.toml", format!("{package}[dependencies]\n"));
    scratch.write(
        "types/src/lib.rs",
        "pub mod standard;\n#[cfg(feature = \"experimental\")]\npub mod experimental;\n",
    );
    for (channel, input) in [("standard", "plain.json"), ("experimental", "later.json")] {
        let config =
            format!("inputs = ['{input}']\nlayout = 'module'\nout = 'types/src/{channel}'");
        scratch.write(&format!("{channel}.toml"), config);
        let messages = generate(&scratch, &format!("--config {channel}.toml"));
        if let Some(line) = runtime_line(&messages) {
            edit(
                &scratch,
                "types/Cargo.toml",
                "[dependencies]\n",
                &format!("[dependencies]\n{line}\n"),
            );
        }
    }
    let features =
        "[features]\ndefault = ['crdsmith-runtime/kubernetes-version']\nexperimental = []\n";
    scratch.write("types/Cargo.toml", scratch.read("types/Cargo.toml") + features);
    cargo_cleanly(&scratch.path("types"), "check --features experimental");
}
