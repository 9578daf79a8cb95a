//! `crdsmith generate`, and the habits of the command line.

use std::fs::File;

use crdsmith_tests::command::{assert_says, fail, small_crd, stderr};
use crdsmith_tests::crdsmith;
use crdsmith_tests::scratch::{Scratch, succeed};

fn with_widget() -> Scratch {
    let scratch = Scratch::default();
    scratch.write("crds/widget.yaml", small_crd("Widget"));
    scratch
}

#[test]
fn a_run_ends_with_one_line() {
    let scratch = with_widget();
    let run = |arguments| stderr(&succeed(&mut crdsmith!(scratch, arguments)));
    assert_eq!(
        run("generate crds --out 2.Types --kube 5"),
        "Generated 1 kind (1 version) in 2.Types; next, run `cargo add --path 2.Types`\n"
    );
    assert_says(&scratch.read("2.Types/Cargo.toml"), &["name = \"crds-2-types\""]);
    assert_eq!(run("generate crds --out 2.Types"), "Up to date: 1 kind (1 version) in 2.Types\n");
    assert_eq!(run("generate crds --out 2.Types --name mine --quiet"), "");
    assert_says(&scratch.read("2.Types/Cargo.toml"), &["name = \"mine\""]);
}

#[test]
fn check_lists_what_is_stale_and_writes_nothing() {
    let scratch = with_widget();
    let widget = File::open(scratch.path("crds/widget.yaml")).unwrap();
    succeed(crdsmith!(scratch, "generate - --out out").stdin(widget));
    succeed(&mut crdsmith!(scratch, "generate crds --out out --check"));

    let before = scratch.read("out/src/example_com/v1/widget.rs");
    scratch.write("crds/widget.yaml", small_crd("Widget").replace("size", "weight"));
    let output = crdsmith!(scratch, "generate crds --out out --check").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_says(
        &String::from_utf8_lossy(&output.stdout),
        &["update out/src/example_com/v1/widget.rs"],
    );
    assert_says(&stderr(&output), &["the generated code is stale"]);
    assert_eq!(scratch.read("out/src/example_com/v1/widget.rs"), before);
}

#[test]
fn an_error_shows_its_source_line_in_colour_only_if_asked() {
    let scratch = Scratch::default();
    scratch.write("a.yaml", small_crd("Widget").replace("Namespaced", "\"Namspaced\\e[2J\""));
    let command = || crdsmith!(scratch, "generate a.yaml --out out");
    let plain = fail(&mut command());
    assert_says(
        &plain,
        &["--> a.yaml:7:3", "7 |   scope: \"Namspaced", "^^^^^", "did you mean `Namespaced`"],
    );
    assert!(!plain.contains('\x1b') && !scratch.path("out").exists());

    let coloured = fail(command().env("CLICOLOR_FORCE", "1"));
    assert!(coloured.contains('\x1b') && !coloured.contains("\x1b[2J"));
    assert_eq!(fail(command().arg("--color=always")), coloured);
    assert_eq!(fail(command().env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1")), plain);
}

#[test]
fn output_within_the_input_folder_is_not_read_back() {
    let scratch = with_widget();
    succeed(&mut crdsmith!(scratch, "generate . --out . --name a"));
    scratch.write("crds/widget.yaml", small_crd("Widget").replace("size", "weight"));
    succeed(&mut crdsmith!(scratch, "generate . --out . --name a"));
    assert_says(&scratch.read("src/example_com/v1/widget.rs"), &["pub weight:"]);
}

#[test]
fn flags_go_over_the_config() {
    let scratch = with_widget();
    scratch.write("crds/more.yaml", small_crd("Gadget") + "---\n" + &small_crd("Gizmo"));
    scratch
        .write("etc/c.toml", "inputs = ['../crds']\nout = 'a'\nname = 'a'\nexclude = ['Gizmo']\n");
    let arguments = "generate --config etc/c.toml --out b/c --exclude Gadget --runtime-path rt";
    assert_says(
        &stderr(&succeed(&mut crdsmith!(scratch, arguments))),
        &["1 kind (1 version) in b/c"],
    );
    assert_says(&scratch.read("b/c/Cargo.toml"), &["name = \"a\"", "path = \"../../rt\""]);

    let error = fail(&mut crdsmith!(scratch, "generate --config etc/c.toml --include Wigdet"));
    assert!(error.contains("did you mean `Widget`") && !error.contains("c.toml"), "{error}");
}

#[test]
fn a_setting_of_the_wrong_shape_is_shown_the_right_one() {
    let scratch = with_widget();
    for (config, help) in [
        ("inputs = 'crds'", "write a list"),
        ("[override]\nkind = 'Widget'", "`[[name]]`"),
        ("runtime = 'git'", "takes a value"),
    ] {
        scratch.write("crdsmith.toml", config);
        let error = fail(&mut crdsmith!(scratch, "generate --out out"));
        assert_says(&error, &["crdsmith.toml:1", help]);
    }
}

#[test]
fn a_folder_whose_name_is_no_identifier_is_declared_by_path() {
    let scratch = with_widget();
    let output = succeed(&mut crdsmith!(scratch, "generate crds --out my-crds --layout module"));
    assert_says(&stderr(&output), &["declare `#[path = \"my-crds/mod.rs\"] mod crds;`"]);
}

#[test]
fn help_and_completions() {
    let scratch = Scratch::default();
    let print = |arguments: &str| {
        String::from_utf8(succeed(&mut crdsmith!(scratch, arguments)).stdout).unwrap()
    };
    assert_says(&print("generate --help"), &["Usage: crdsmith generate", "Examples:"]);
    let commands = "generate update lint diff validate convert migrate completions".split(' ');
    for command in commands.chain([""]) {
        let help = print(&format!("{command} --help"));
        assert!(help.starts_with(&format!("Examples:\n  crdsmith {command}")), "{help}");
    }
    assert_says(&print("crdsmith --help"), &["Usage: cargo crdsmith", "Examples:"]);
    for shell in ["completions bash", "completions zsh", "completions fish"] {
        assert_says(&print(shell), &["generate", "runtime-path"]);
    }
    assert_says(&fail(&mut crdsmith!(scratch, "generate a.yaml")), &["--out <DIR>"]);
}

#[test]
fn a_config_in_the_output_folder_is_not_passed_over() {
    let scratch = Scratch::default();
    scratch.write("widget.yaml", small_crd("Widget"));
    scratch.write("out/crdsmith.toml", "[webhook]\n");
    let error = fail(&mut crdsmith!(scratch, "generate widget.yaml --out out"));
    assert_says(&error, &["add `--config out/crdsmith.toml`"]);
    succeed(&mut crdsmith!(scratch, "generate widget.yaml --out out --config out/crdsmith.toml"));
}
