//! `crdsmith::Builder`.

use std::fs;

use crdsmith_tests::command::{assert_says, fail, small_crd, stderr};
use crdsmith_tests::scratch::{Scratch, succeed};

use crate::{cargo, package};

const DEPENDENCY: &str =
    "[build-dependencies]\ncrdsmith = { path = 'ROOT/codegen', default-features = false }";

const SCRIPT: &str = r#"fn main() {
    crdsmith::Builder::new().generate();
    crdsmith::Builder::new()
        .input("gadget.yaml")
        .group("example.com", "tools")
        .options("override = [{ kind = 'Gadget', path = 'spec.size', field-name = 'width' }]")
        .adjust(|it| it.overrides.push(crdsmith::Override::new("Gadget").path("spec").type_name("Plan")))
        .file("gadget.rs")
        .generate();
}"#;

const PROGRAM: &str = r#"#![deny(warnings)]
include!(concat!(env!("OUT_DIR"), "/crds.rs"));
include!(concat!(env!("OUT_DIR"), "/gadget.rs"));
#[allow(unused_imports)]
use prelude::*;

fn main() {
    let spec = tools::v1::Plan { width: Some(2), ..Default::default() };
    println!("{} {:?}", example_com::v1::Widget::crd().spec.scope, spec.width);
}"#;

/// Runs the program, and returns what it printed and whether the build script ran.
fn run(package: &Scratch) -> (String, bool) {
    let output = succeed(&mut cargo(package, &["run", "--verbose"]));
    let is_script = |line: &str| {
        line.contains("Running")
            && line.contains("/with-script-")
            && line.ends_with("build-script-build`")
    };
    (
        String::from_utf8_lossy(&output.stdout).trim().to_owned(),
        stderr(&output).lines().any(is_script),
    )
}

#[test]
fn it_reruns_when_and_only_when_what_it_read_changes() {
    let package = package("with-script", DEPENDENCY);
    package.write("build.rs", SCRIPT);
    package.write("src/main.rs", PROGRAM);
    package.write("crdsmith.toml", "inputs = ['crds']\nout = 'unused'\n");
    package.write("crds/widget.yaml", small_crd("Widget"));
    package.write("gadget.yaml", small_crd("Gadget"));
    assert_eq!(run(&package), ("Namespaced Some(2)".to_owned(), true));
    assert!(!package.path("unused").exists());

    let reruns = || run(&package).1;
    assert!(!reruns(), "nothing changed");
    package.write("src/main.rs", format!("{PROGRAM}\n"));
    package.write("unrelated.yaml", "");
    assert!(!reruns(), "other files changed");
    package.write("crds/widget.yaml", small_crd("Widget").replace("Namespaced", "Cluster"));
    assert_eq!(run(&package), ("Cluster Some(2)".to_owned(), true));
    package.write("gadget.yaml", small_crd("Gadget") + "# Edited.\n");
    assert!(reruns(), "a named file changed");
    package.write("crdsmith.toml", "inputs = ['crds']\n");
    assert!(reruns(), "the config changed");
    let added = package.write("crds/new/gizmo.yaml", small_crd("Gizmo"));
    assert!(reruns(), "a file was added");
    fs::remove_file(added).unwrap();
    assert!(reruns(), "a file was removed");
    assert!(!reruns(), "nothing changed");
}

#[test]
fn problems_are_cargo_messages_and_never_directives() {
    let package = package("with-problems", DEPENDENCY);
    package.write("build.rs", "fn main() { crdsmith::Builder::new().input(\"crds\").generate() }");
    package.write("src/main.rs", "#[cfg(injected)] compile_error!(\"injected\"); fn main() {}");
    let key = "\"a\\ncargo::rustc-cfg=injected\\rcargo:rustc-cfg=injected\\n\": {type: odd}";
    let crd = small_crd("Widget").replace("size:", &format!("{key}\n              size:"));
    let name = if cfg!(unix) { "a\ncargo::rustc-cfg=injected\n.yaml" } else { "a.yaml" };
    let file = package.write(&format!("crds/{name}"), crd);
    let warnings = stderr(&succeed(&mut cargo(&package, &["build"])));
    assert_says(&warnings, &["warning: with-problems@0.0.0: cargo::rustc-cfg=injected\\rcargo:"]);

    fs::remove_file(file).unwrap();
    package.write("crds/widget.yaml", small_crd("Widget").replace("Namespaced", "Namspaced"));
    let errors = fail(&mut cargo(&package, &["build"]));
    assert_says(
        &errors,
        &["error: with-problems@0.0.0: crds/widget.yaml:7: unknown scope", "did you mean"],
    );

    package.write("crds/widget.yaml", small_crd("Widget"));
    package.write(
        "build.rs",
        "fn main() { for file in [\"a.rs\", \"a.rs\", \"../b.rs\"] {
            crdsmith::Builder::new().input(\"crds\").file(file).generate()
        }
        crdsmith::Builder::new().input(\"crds\").options(\"\\nderives = [\").generate() }",
    );
    let errors = fail(&mut cargo(&package, &["build"]));
    assert_says(
        &errors,
        &["two builders write `a.rs`", "\"../b.rs\" is not the name of a file in OUT_DIR"],
    );
    assert_says(&errors, &["<options in the build script>:2: unclosed array"]);
}

#[test]
fn the_library_alone_needs_no_kubernetes_client() {
    let package = package("tree", DEPENDENCY);
    package.write("src/lib.rs", "");
    let output = succeed(&mut cargo(&package, &["tree", "--package=crdsmith", "--prefix=none"]));
    let tree = String::from_utf8_lossy(&output.stdout);
    assert!(tree.contains("\nprettyplease "), "{tree}");
    for heavy in ["kube", "k8s-openapi", "clap", "tokio"] {
        assert!(!tree.contains(&format!("\n{heavy} ")), "{tree}");
    }
}
