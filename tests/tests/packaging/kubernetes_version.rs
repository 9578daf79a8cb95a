//! A member turns on the Kubernetes version that its workspace uses, and no second one.

use crdsmith_tests::command::{assert_says, fail};
use crdsmith_tests::scratch::Scratch;
use crdsmith_tests::{crdsmith, repository};

use super::support::*;

/// A workspace of `app`, with this after its `[dependencies]`, and whatever else is in `crates/`.
fn workspace(root: &str, app: &str) -> Scratch {
    let scratch = with_crds();
    scratch.write(
        "Cargo.toml",
        format!("[workspace]\nresolver = '3'\nmembers = ['crates/*']\n{root}"),
    );
    program(&scratch, "crates/app", "app", app);
    scratch
}

#[track_caller]
fn assert_all_use(scratch: &Scratch, version: &str, members: &[&str]) {
    let selections = members.iter().map(|name| format!("--edges=normal -p {name}"));
    for selection in selections.chain(["--workspace --all-features".to_owned()]) {
        assert_eq!(kubernetes_versions(&scratch.path(""), &selection), [version], "{selection}");
    }
}

#[test]
fn it_is_found_wherever_a_workspace_states_it() {
    let picks = k8s_openapi("v1_34");
    let shared = "[workspace.dependencies]\nk8s-openapi = '0.29'";
    let renamed = "k8s = { package = 'k8s-openapi', version = '0.29' }\n[features]\n";
    for (root, app) in [
        (format!("[workspace.dependencies]\n{picks}"), String::new()),
        (shared.to_owned(), "k8s-openapi = { workspace = true, features = ['v1_34'] }".to_owned()),
        (String::new(), picks.clone()),
        (String::new(), format!("[dev-dependencies]\n{picks}")),
        (String::new(), format!("[target.'cfg(all())'.dependencies]\n{picks}")),
        (String::new(), format!("{renamed}default = ['mine']\nmine = ['k8s/v1_34']")),
    ] {
        let scratch = workspace(&root, &app);
        let messages = generate(&scratch, "plain.json --out crates/a --webhook --kind-features");
        assert!(!messages.contains("Note:"), "{messages}");
        assert_all_use(&scratch, "v1_34", &["a"]);
    }

    let scratch = workspace("", "");
    scratch.write(".cargo/config.toml", "[env]\nK8S_OPENAPI_ENABLED_VERSION = '1.35'");
    let runtime = repository().join("runtime");
    generate(&scratch, &format!("plain.json --out crates/a --runtime-path {}", runtime.display()));
    assert_all_use(&scratch, "v1_35", &["a"]);
}

#[test]
fn regenerating_one_crate_moves_them_all_to_a_version_chosen_later() {
    let scratch = workspace("", "");
    assert_says(&generate(&scratch, "plain.json --out crates/a"), &["`k8s-openapi/latest`"]);
    generate(&scratch, "plain.json --out crates/b");

    program(&scratch, "crates/app", "app", &k8s_openapi("v1_34"));
    fail(&mut crdsmith!(scratch, "generate plain.json --out crates/b --check"));
    generate(&scratch, "plain.json --out crates/b");
    assert_all_use(&scratch, "v1_34", &["a", "b"]);

    // With nobody choosing any more, there is no reason to move.
    program(&scratch, "crates/app", "app", "");
    generate(&scratch, "plain.json --out crates/a --check");
}

#[test]
fn a_program_elsewhere_can_decline_it() {
    let scratch = workspace("exclude = ['other']", &k8s_openapi("v1_34"));
    generate(&scratch, "plain.json --out crates/a");
    let dependency = "a = { path = '../crates/a', default-features = false }\n".to_owned();
    program(&scratch, "other", "other", &(dependency + &k8s_openapi("v1_36")));
    assert_eq!(kubernetes_versions(&scratch.path("other"), ""), ["v1_36"]);
}

#[test]
fn members_that_disagree_or_lag_behind_get_a_warning() {
    let scratch = workspace("", &k8s_openapi("v1_34"));
    program(&scratch, "crates/tool", "tool", &k8s_openapi("v1_36"));
    let messages = generate(&scratch, "plain.json --out crates/a");
    assert_says(&messages, &["tool/Cargo.toml", "`v1_36`", "`v1_34`", "default-features = false"]);

    let scratch = workspace("", "k8s-openapi = { version = '0.24', features = ['v1_28'] }");
    let messages = generate(&scratch, "plain.json --out crates/a --kube 5");
    assert_says(&messages, &["needs k8s-openapi 0.29", "app/Cargo.toml", "`k8s-openapi/latest`"]);
}

#[test]
fn kinds_that_gain_features_are_on_by_default_in_an_edited_manifest() {
    let scratch = workspace("", "");
    generate(&scratch, "plain.json --out crates/a");
    edit(&scratch, "crates/a/Cargo.toml", "0.1.0", "3.0.0");
    generate(&scratch, "plain.json --out crates/a --kind-features");
    let features = cargo_cleanly(&scratch.path(""), "tree -p a --depth=0 --format={f}");
    assert_says(&features, &["example-com-plain", "kubernetes-version"]);
}
