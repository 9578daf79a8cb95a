//! Installed from its package or from git, crdsmith needs nothing of the checkout.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crdsmith_tests::command::small_crd;
use crdsmith_tests::repository;
use crdsmith_tests::scratch::{self, Scratch, succeed};

use super::support::snapshot;

/// Installs both binaries in `<root>/bin`.
fn install(scratch: &Scratch, root: &str, source: &[&str]) {
    // In the shared target folder, cargo can take the build of an earlier revision for this one's.
    let target = format!("--target-dir={root}/target");
    let arguments = ["install", "--debug", "--locked", "--root", root, &target];
    succeed(scratch::cargo(&scratch.path(""), &arguments).args(source));
}

fn install_from_package(scratch: &Scratch) {
    let folder = |name: &str| format!("{name}-{}", env!("CARGO_PKG_VERSION"));
    let libraries =
        ["compiler", "diff", "engine", "manifests", "runtime"].map(|it| format!("crdsmith-{it}"));
    let packages = libraries.iter().map(String::as_str).chain(["crdsmith"]);
    // Installing builds the package, which is all that verifying it would do.
    let mut package = scratch::cargo(repository(), &["package", "--no-verify", "--allow-dirty"]);
    succeed(package.args(packages.flat_map(|name| ["--package", name])));
    let folders =
        Vec::from_iter(libraries.iter().map(|name| folder(name)).chain([folder("crdsmith")]));
    for name in &folders {
        let archive = scratch::target_dir().join(format!("package/{name}.crate"));
        succeed(Command::new("tar").arg("-xzf").arg(archive).current_dir(scratch.path("")));
    }
    // No registry has the libraries, so their packages are patched in.
    let patches = libraries.iter().map(|name| {
        format!(
            "--config=patch.crates-io.{name}.path = '{}'",
            scratch.path(&folder(name)).display()
        )
    });
    let source = Vec::from_iter(patches.chain([format!("--path={}", folder("crdsmith"))]));
    install(scratch, "package", &Vec::from_iter(source.iter().map(String::as_str)));
    for name in folders {
        fs::remove_dir_all(scratch.path(&name)).unwrap();
    }
}

/// Commits the working tree, as it is now, to a repository of its own.
fn install_from_git(scratch: &Scratch) {
    // Cargo keeps a clone for each URL, so every run uses the same one.
    let folder = scratch::target_dir().join("crdsmith.git");
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", env::var_os("PATH").unwrap()).env("GIT_DIR", &folder);
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        succeed(git.args(arguments).current_dir(repository()));
    };
    git(&["init", "--bare"]);
    git(&["--work-tree=.", "add", "--all"]);
    git(&["--work-tree=.", "commit", "--allow-empty", "--message=Snapshot"]);
    install(scratch, "git", &["--git", &format!("file://{}", folder.display()), "crdsmith"]);
}

#[test]
fn the_package_has_all_that_the_generator_embeds() {
    let arguments = ["package", "--package=crdsmith", "--list", "--allow-dirty"];
    let listed =
        String::from_utf8(succeed(&mut scratch::cargo(repository(), &arguments)).stdout).unwrap();
    let package = repository().join("codegen");
    for path in snapshot(&package.join("embed")).into_keys() {
        let path = path.strip_prefix(&package).unwrap();
        assert!(listed.lines().any(|line| Path::new(line) == path), "{}", path.display());
    }
}

#[test]
#[ignore = "a release check: it compiles the dependencies anew"]
fn both_installs_generate_a_crate_that_builds() {
    let scratch = Scratch::default();
    install_from_package(&scratch);
    install_from_git(&scratch);
    scratch.write("widget.yaml", small_crd("Widget"));

    let generate = ["generate", "widget.yaml", "--out", "installed"];
    let run = |program: &Path, arguments: &[&str], bin: &Path| {
        let rest = env::var_os("PATH").unwrap();
        let path = env::join_paths([bin.to_owned()].into_iter().chain(env::split_paths(&rest)));
        let mut command = Command::new(program);
        succeed(command.args(arguments).env("PATH", path.unwrap()).current_dir(scratch.path("")));
    };
    let bins = ["package/bin", "git/bin"].map(|bin| scratch.path(bin));
    run(&bins[0].join("crdsmith"), &generate, &bins[0]);
    // All four write the same bytes, so one build speaks for them all.
    let check = [&generate[..], &["--check"]].concat();
    for bin in &bins {
        run(&bin.join("crdsmith"), &check, bin);
        assert!(bin.join("cargo-crdsmith").exists());
        run("cargo".as_ref(), &[&["crdsmith"], &check[..]].concat(), bin);
    }
    succeed(&mut scratch::cargo(&scratch.path("installed"), &["build"]));
}
