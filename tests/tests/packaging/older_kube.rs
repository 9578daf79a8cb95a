//! Checks of the older releases of kube, and of the oldest Rust. Each compiles kube anew.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use crdsmith::Kube;
use crdsmith_tests::scratch::{Scratch, cargo, succeed, target_dir};
use crdsmith_tests::{fixture, repository};

use super::support::*;

/// Runs our own tests of status, apply and hooks in a copy of the repository that is on `kube`.
fn real_server_tests_pass_on(kube: Kube) {
    let scratch = Scratch::default();
    let mut git = Command::new("git");
    git.args(["ls-files", "--cached", "--others", "--exclude-standard"]).current_dir(repository());
    for path in String::from_utf8(succeed(&mut git).stdout).unwrap().lines() {
        // A link to a folder becomes the text that git checks out where there are no links.
        let source = repository().join(path);
        let text = match fs::read_link(&source) {
            Ok(target) => target.display().to_string().into_bytes(),
            Err(_) => fs::read(source).unwrap_or_default(),
        };
        scratch.write(path, text);
        if path.ends_with("Cargo.toml") {
            let moved = scratch
                .read(path)
                .replace("kube = { version = \"5\"", &format!("kube = {{ version = \"{kube}\""))
                .replace("\"0.29\"", &format!("\"{}\"", kube.k8s_openapi()));
            scratch.write(path, moved);
        }
    }
    // The commands stay on the newest release.
    edit(
        &scratch,
        "tests/Cargo.toml",
        r#"features = ["cli"]"#,
        r#"features = ["runtime-copy", "webhook"]"#,
    );
    scratch.write("tests/src/bin/crdsmith-under-test.rs", "//! Unused.\nfn main() {}\n");
    fs::remove_file(scratch.path(".cargo/config.toml")).unwrap();

    let mut command = cargo(&scratch.path(""), &["test", "--package=crdsmith-tests"]);
    command.args([
        "--test=real_server",
        "--test=webhook",
        "--",
        "status",
        "appl",
        "extract",
        "hook",
    ]);
    let output = succeed(command.env("CI", "true"));
    let results = String::from_utf8(output.stdout).unwrap();
    let results = results.lines().filter(|line| line.starts_with("test result"));
    results.for_each(|line| println!("kube {kube}: {line}"));
    assert!(!scratch.read("Cargo.lock").contains("name = \"kube\"\nversion = \"5"));
}

#[test]
#[ignore = "a release check: it compiles the dependencies anew"]
fn status_apply_and_hooks_work_on_each_older_release() {
    let older = Kube::ALL.iter().filter(|kube| **kube != Kube::NEWEST);
    older.for_each(|kube| real_server_tests_pass_on(*kube));
}

/// A command for the cargo of the oldest Rust that crdsmith supports, which conda-forge has.
fn oldest_cargo(scratch: &Scratch, arguments: &[&str]) -> Command {
    static BIN: LazyLock<PathBuf> = LazyLock::new(|| {
        let prefix = target_dir().join("rust-1.88");
        if !prefix.join("bin/rustc").exists() {
            let mut install = Command::new("micromamba");
            succeed(
                install.args(["create", "-y", "-c", "conda-forge", "rust=1.88", "-p"]).arg(&prefix),
            );
        }
        prefix.join("bin")
    });
    let path = env::var_os("PATH").unwrap();
    let path = env::join_paths([BIN.clone()].into_iter().chain(env::split_paths(&path))).unwrap();
    let mut command = Command::new(BIN.join("cargo"));
    command.args(arguments).current_dir(scratch.path("")).env("PATH", path);
    command.env("CARGO_TARGET_DIR", target_dir().join("oldest-rust"));
    command.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
    for inherited in ["CARGO", "RUSTC", "RUSTDOC", "K8S_OPENAPI_ENABLED_VERSION"] {
        command.env_remove(inherited);
    }
    command
}

/// Clippy knows which functions are too new for that Rust, but not which syntax. So CI runs this.
#[test]
fn the_runtime_and_the_generator_check_on_kube_3_with_the_oldest_rust() {
    if env::var("CI").as_deref() != Ok("true") {
        return eprintln!("SKIPPED: it installs Rust 1.88, and so runs only under CI=true");
    }
    let (scratch, root) = (with_crds(), repository().display());
    scratch.write("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['app', 'types']\n");
    let dependencies = format!(
        "{}types = {{ path = '../types', features = ['testing'] }}
        crdsmith = {{ path = '{root}/codegen', default-features = false, features = ['diff'] }}",
        on_kube(Kube::V3)
    );
    program(&scratch, "app", "app", &dependencies);
    generate(&scratch, "rich.json --out types");
    let features = r#""cel", "client", "regex""#;
    edit(
        &scratch,
        "types/Cargo.toml",
        features,
        &format!(r#"{features}, "exec", "hostname", "schemars", "time-zones""#),
    );
    succeed(&mut oldest_cargo(&scratch, &["check", "--package=app"]));
}

/// A program with a generated crate that has every feature, and with a build script and the macro.
#[test]
#[ignore = "a release check: it compiles the dependencies anew"]
fn every_front_end_builds_and_runs_on_kube_3_with_the_oldest_rust() {
    let (scratch, root) = (with_crds(), repository().display());
    scratch.write("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['app', 'types']\n");
    let dependencies = format!(
        "{}types = {{ path = '../types', features = ['admission', 'testing', 'webhook'] }}
        crdsmith-runtime = {{ package = 'crdsmith-runtime-kube3', path = '{root}/runtime/kube3', features = ['exec'] }}
        crdsmith-macros = {{ path = '{root}/macros' }}
        tokio = {{ version = '1', features = ['macros', 'rt-multi-thread'] }}
        [build-dependencies]
        crdsmith = {{ path = '{root}/codegen', default-features = false }}",
        on_kube(Kube::V3)
    );
    program(&scratch, "app", "app", &dependencies);
    let inputs = [scratch.path("rich.json"), fixture("faults/carrying/crds.yaml")];
    let config = format!(
        "inputs = {inputs:?}\nderives = ['schemars::JsonSchema']\nkopium-names = true\n[webhook]"
    );
    scratch.write("crdsmith.toml", config);
    generate(&scratch, "--config crdsmith.toml --out types");
    scratch.write(
        "app/build.rs",
        r#"fn main() { crdsmith::Builder::new().input("../rich.json").kube("3").generate() }"#,
    );
    scratch.write("app/src/main.rs", fs::read(fixture("oldest-rust.rs")).unwrap());

    let mut command = oldest_cargo(&scratch, &["test", "--workspace"]);
    let output = String::from_utf8(succeed(&mut command).stdout).unwrap();
    assert!(output.contains("each_front_end_writes_to_a_real_server ... ok"), "{output}");
}
