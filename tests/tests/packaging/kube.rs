//! Which release of kube an output is for. `older_kube` builds and runs the older ones.

use std::fs;

use crdsmith::{Kube, Layout, Settings};
use crdsmith_tests::command::{assert_says, fail};
use crdsmith_tests::scratch::{Scratch, USUAL_FEATURES, cargo, succeed};
use crdsmith_tests::{crdsmith, repository};

use super::support::*;

/// Checks that the lock file of a package or workspace gets this release alone.
#[track_caller]
fn assert_locks_only(scratch: &Scratch, folder: &str, kube: Kube) {
    succeed(&mut cargo(&scratch.path(folder), &["update", "--workspace"]));
    let lock: toml::Table =
        fs::read_to_string(scratch.path(folder).join("Cargo.lock")).unwrap().parse().unwrap();
    for (name, series) in [("kube", kube.to_string()), ("k8s-openapi", kube.k8s_openapi().into())] {
        let packages = lock["package"].as_array().unwrap().iter();
        let named = packages.filter(|it| it["name"].as_str() == Some(name));
        let versions = Vec::from_iter(named.map(|it| it["version"].as_str().unwrap()));
        assert!(matches!(versions[..], [only] if only.starts_with(&series)), "{name} {versions:?}");
    }
}

fn workspace(members: &[(&str, &str)]) -> Scratch {
    let scratch = with_crds();
    scratch.write("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['crates/*']\n");
    for (name, dependencies) in members {
        program(&scratch, &format!("crates/{name}"), name, dependencies);
    }
    scratch
}

const USES_TYPES: &str = "types = { path = '../types' }\n";

#[test]
fn a_module_follows_its_package_with_a_copy_and_with_the_real_runtime() {
    let real = format!("--runtime-path {}", repository().join("runtime").display());
    for &kube in Kube::ALL {
        for flags in ["", &real] {
            let scratch = with_crds();
            program(&scratch, "app", "app", &on_kube(kube));
            let command = format!("rich.json --out app/src/crds --layout module {flags}");
            let messages = generate(&scratch, &command);
            program(&scratch, "app", "app", &(on_kube(kube) + runtime_line(&messages).unwrap()));
            assert_eq!(runtime_line(&generate(&scratch, &format!("{command} --check"))), None);
            assert_locks_only(&scratch, "app", kube);
        }
    }
}

#[test]
fn a_crate_follows_its_workspace_through_an_upgrade_and_keeps_its_edits() {
    let scratch = workspace(&[("app", &(on_kube(Kube::V3) + USES_TYPES))]);
    let command = "rich.json --out crates/types";
    generate(&scratch, command);
    assert_locks_only(&scratch, "", Kube::V3);

    edit(&scratch, "crates/types/Cargo.toml", "version = \"3\"", "version = \"3.1\"");
    generate(&scratch, &format!("{command} --check"));
    program(&scratch, "crates/app", "app", &(on_kube(Kube::V4) + USES_TYPES));
    fail(&mut crdsmith!(scratch, &format!("generate {command} --check")));
    assert_says(&generate(&scratch, command), &[&format!("{SHARED}-kube3"), "delete the folder"]);
    assert_locks_only(&scratch, "", Kube::V4);
}

#[test]
fn a_crate_alone_takes_the_flag_and_then_stays_with_it() {
    let scratch = with_crds();
    assert_says(&generate(&scratch, "plain.json --out types"), &["for kube 5", "--kube"]);
    generate(&scratch, "plain.json --out types --kube 3");
    generate(&scratch, "plain.json --out types --check");
    assert_locks_only(&scratch, "types", Kube::V3);
    assert_says(
        &fail(&mut crdsmith!(scratch, "generate plain.json --out a --kube 2")),
        &["3 to 5"],
    );
}

#[test]
fn a_crate_follows_the_package_whose_folder_it_is_in() {
    for (dependencies, kube) in [
        ("[dependencies.kube]\nversion = '4.1'", "4"),
        ("client = { package = 'kube-client', version = '=3.0.1' }", "3"),
        ("k8s-openapi = '0.27.1'", "3"),
        ("kube = '>=3.1, <5'", "4"),
        ("kube = '>=3, <6'\nk8s-openapi = '0.27'", "3"),
        ("[dev-dependencies]\nkube = '3'", "3"),
        ("kube = { git = 'https://example.com/kube' }\nk8s-openapi = '0.28'", "4"),
    ] {
        let scratch = with_crds();
        program(&scratch, "app", "app", dependencies);
        generate(&scratch, "plain.json --out app/types");
        let wanted = format!("kube = {{ version = \"{kube}\"");
        assert_says(&scratch.read("app/types/Cargo.toml"), &[&wanted]);
    }
}

#[test]
fn a_range_follows_the_lock_file_and_an_excluded_crate_its_workspace() {
    let scratch = with_crds();
    scratch.write("Cargo.toml", "[workspace]\nmembers = ['app']\nexclude = ['types']\n");
    scratch.write("Cargo.lock", "[[package]]\nname = 'kube'\nversion = '4.0.0'\n");
    program(&scratch, "app", "app", &format!("kube = '>=3'\n{USES_TYPES}"));
    generate(&scratch, "plain.json --out types");
    assert_says(&scratch.read("types/Cargo.toml"), &["k8s-openapi = \"0.28\"", "-runtime-kube4"]);
}

#[test]
fn outputs_for_different_releases_share_a_workspace_and_leave_each_other_alone() {
    let scratch = workspace(&[]);
    let commands = [3, 5].map(|kube| format!("plain.json --out crates/t{kube}"));
    generate(&scratch, &format!("{} --kube 3", commands[0]));
    generate(&scratch, &format!("{} --kube 5", commands[1]));
    for (command, package, kube) in
        [(&commands[0], "t3", "kube v3"), (&commands[1], "t5", "kube v5")]
    {
        generate(&scratch, &format!("{command} --check"));
        let tree = cargo_cleanly(&scratch.path(""), &format!("tree --prefix=none -p {package}"));
        let mut kubes = tree.lines().filter(|line| line.starts_with("kube v")).peekable();
        assert!(kubes.peek().is_some() && kubes.all(|line| line.starts_with(kube)), "{tree}");
    }
}

#[test]
fn a_package_with_a_module_gets_one_error_too() {
    let scratch = with_crds();
    program(&scratch, "app", "moved", &on_kube(Kube::V5));
    let messages = generate(&scratch, "plain.json --out app/src/crds --layout module");
    let runtime = runtime_line(&messages).unwrap();
    program(&scratch, "app", "moved", &(on_kube(Kube::V3) + runtime + USUAL_FEATURES));
    let errors = fail(&mut cargo(&scratch.path("app"), &["check"]));
    assert_says(&errors, &["`moved` uses kube 3", "is for kube 5"]);
    assert!(!errors.contains("error[E") && !errors.contains("v1_*"), "{errors}");
}

#[test]
fn an_old_utoipa_or_an_inherited_runtime_of_another_release_gets_a_warning() {
    let scratch = with_crds();
    scratch.write("utoipa.toml", "inputs = ['plain.json']\nderives = ['utoipa::ToSchema']");
    program(&scratch, "app", "app", "utoipa = '3.5'");
    let messages = generate(&scratch, "--config utoipa.toml --out app/src/crds --layout module");
    assert_says(&messages, &["need utoipa 5"]);

    let shared = "[workspace.dependencies]\nkube = '3'\ncrdsmith-runtime = '0.2'";
    scratch.write("Cargo.toml", format!("[workspace]\nmembers = ['types']\n{shared}"));
    let command = "plain.json --out types --runtime crate";
    generate(&scratch, command);
    let manifest = scratch.read("types/Cargo.toml");
    edit(
        &scratch,
        "types/Cargo.toml",
        runtime_line(&manifest).unwrap(),
        "crdsmith-runtime = { workspace = true }",
    );
    assert_says(&generate(&scratch, command), &["is not for kube 3", "crdsmith-runtime-kube3"]);
}

#[test]
fn a_release_that_could_not_build_is_refused_before_anything_is_written() {
    let (three, five) = (on_kube(Kube::V3), on_kube(Kube::V5));
    let [old_user, new_user] = [&three, &five].map(|it| it.clone() + USES_TYPES);
    for (members, flags, words) in [
        ([("a", &*old_user), ("b", "")], "--kube 5", "this package uses kube 3"),
        ([("a", &old_user), ("b", &new_user)], "", "move them to one release"),
        ([("a", &three), ("b", &five)], "", "say which release"),
        ([("a", &format!("kube = '0.99'\n{USES_TYPES}")), ("b", "")], "", "kube 3 to 5"),
        ([("a", "kube = '2'"), ("b", "")], "", "kube 3 to 5"),
    ] {
        let scratch = workspace(&members);
        let command = format!("generate plain.json --out crates/types {flags}");
        assert_says(&fail(&mut crdsmith!(scratch, &command)), &[words, "Cargo.toml"]);
        assert!(!scratch.path("crates/types").exists() && !scratch.path(SHARED).exists());
    }
    let scratch = workspace(&[("a", &old_user), ("unrelated", &five)]);
    generate(&scratch, "plain.json --out crates/types");
    assert_says(&scratch.read("crates/types/Cargo.toml"), &["k8s-openapi = \"0.27\""]);
}

#[test]
fn a_program_that_has_moved_to_another_release_gets_one_error() {
    let scratch = workspace(&[("tool", &format!("k8s-openapi = '0.29'\n{USUAL_FEATURES}"))]);
    generate(&scratch, "plain.json --out crates/types --name drifted");
    let uses = "drifted = { path = '../types' }\n";
    program(&scratch, "crates/app", "app", &(on_kube(Kube::V3) + uses));
    let errors = fail(&mut cargo(&scratch.path(""), &["check", "-p", "drifted", "-p", "tool"]));
    assert_says(&errors, &["`app` uses kube 3", "is for kube 5"]);
    assert!(!errors.contains("error[E"), "{errors}");
}

#[test]
fn a_build_script_or_the_macro_names_the_runtime_for_its_package() {
    let scratch = with_crds();
    let check = |kube: Kube, runtime: &str, setting: &str| {
        let runtime = format!("crdsmith-runtime = {{ package = '{runtime}', version = '0.2' }}");
        program(&scratch, "app", "app", &(on_kube(kube) + &runtime));
        let mut settings = Settings::from_toml("crdsmith.toml", setting).unwrap();
        (settings.layout, settings.inputs) =
            (Layout::Inline, vec![scratch.path("plain.json").into()]);
        let outcome = crdsmith::generate(&settings).unwrap().check_package(&scratch.path("app"));
        outcome.err().map(|error| error.to_string())
    };
    assert_eq!(check(Kube::V3, "crdsmith-runtime-kube3", ""), None);
    assert_eq!(check(Kube::V5, "crdsmith-runtime", "kube = 5"), None);
    let error = check(Kube::V4, "crdsmith-runtime", "").unwrap();
    assert_says(&error, &["uses kube 4", "crdsmith-runtime-kube4", "runtime/kube4"]);
    assert_says(&check(Kube::V5, "crdsmith-runtime", "kube = '3'").unwrap(), &["for kube 3"]);
}

#[test]
fn the_runtime_of_each_older_release_is_the_real_one_but_for_kube() {
    let read = |folder: &str| -> toml::Table {
        let path = repository().join("runtime").join(folder).join("Cargo.toml");
        fs::read_to_string(path).unwrap().parse().unwrap()
    };
    for &kube in Kube::ALL {
        let (mut expected, mut own) = (read(""), read(&kube.runtime_folder().unwrap_or_default()));
        expected["dependencies"]["kube"]["version"] = kube.to_string().into();
        expected["dependencies"]["k8s-openapi"] = kube.k8s_openapi().into();
        own["dependencies"]["crdsmith-engine"]["path"] = "../engine".into();
        for section in ["features", "dependencies"] {
            assert_eq!(own[section], expected[section], "kube {kube}");
        }
        assert_eq!(own["package"]["name"].as_str(), Some(&*kube.runtime_package()));
        assert_eq!(own["package"]["version"].as_str().unwrap_or(RELEASE), RELEASE);
    }
}
