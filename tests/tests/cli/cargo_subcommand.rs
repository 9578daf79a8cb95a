//! `cargo crdsmith` finds its config.

use crdsmith_tests::command::{assert_says, fail, small_crd, stderr};
use crdsmith_tests::crdsmith;
use crdsmith_tests::scratch::{Scratch, succeed};

const CONFIG: &str = "inputs = ['crd.yaml']\nout = 'types'\n";

/// Its members `a` and `b` have configs, and `script` has one that is only for a build script.
fn workspace() -> Scratch {
    let scratch = Scratch::default();
    scratch.write("Cargo.toml", "[workspace]\nmembers = ['a/types', 'b/types', 'script']\n");
    for folder in ["a", "b", "target/package/a"] {
        scratch.write(&format!("{folder}/crdsmith.toml"), CONFIG);
        scratch.write(&format!("{folder}/crd.yaml"), small_crd("Widget"));
        scratch.write(&format!("{folder}/src/deep/mod.rs"), "");
    }
    scratch.write("script/crdsmith.toml", "inputs = ['missing']\n");
    scratch
}

fn generated(scratch: &Scratch) -> [bool; 3] {
    ["a", "b", "target/package/a"]
        .map(|it| scratch.path(&format!("{it}/types/Cargo.toml")).exists())
}

#[test]
fn below_a_config_it_regenerates_that_one() {
    let scratch = workspace();
    succeed(crdsmith!(scratch, "crdsmith").current_dir(scratch.path("a/src/deep")));
    assert_eq!(generated(&scratch), [true, false, false]);
}

#[test]
fn elsewhere_in_the_workspace_it_regenerates_all() {
    for folder in ["", "script"] {
        let scratch = workspace();
        let mut check = crdsmith!(scratch, "crdsmith --check");
        assert_eq!(fail(check.current_dir(scratch.path(folder))).matches("is stale").count(), 2);
        assert_eq!(generated(&scratch), [false; 3]);
        let output = succeed(crdsmith!(scratch, "crdsmith -q").current_dir(scratch.path(folder)));
        assert_eq!((generated(&scratch), stderr(&output)), ([true, true, false], String::new()));
        succeed(&mut check);
    }
}

#[test]
fn it_takes_the_same_arguments_as_crdsmith() {
    let scratch = workspace();
    succeed(&mut crdsmith!(scratch, "crdsmith -q generate b/crd.yaml --out b/types"));
    assert_eq!(generated(&scratch), [false, true, false]);
}

#[test]
fn an_input_implies_generate() {
    let scratch = workspace();
    succeed(&mut crdsmith!(scratch, "crdsmith b/crd.yaml --out b/types"));
    assert_eq!(generated(&scratch), [false, true, false]);

    scratch.write("generate/note.txt", "");
    succeed(&mut crdsmith!(scratch, "crdsmith generate b/crd.yaml --out b/types --check"));
    assert_says(&fail(&mut crdsmith!(scratch, "crdsmith genrate")), &["similar subcommand"]);
}

#[test]
fn a_config_outside_the_workspace_is_not_used() {
    let scratch = Scratch::default();
    scratch.write("crdsmith.toml", CONFIG);
    scratch.write("inner/Cargo.toml", "[workspace]\n");
    let error = fail(crdsmith!(scratch, "crdsmith").current_dir(scratch.path("inner")));
    assert_says(&error, &["no crdsmith.toml was found", "inputs = "]);
}
