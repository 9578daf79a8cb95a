//! `crdsmith_macros::generate!`.

use std::{env, fs};

use crdsmith_tests::command::{fail, small_crd, stderr};
use crdsmith_tests::repository;
use crdsmith_tests::scratch::succeed;

use crate::{cargo, package};

const DEPENDENCY: &str = "crdsmith-macros = { path = 'ROOT/macros' }";

const PROGRAM: &str = r#"#![deny(warnings)]
mod deep {
    pub mod twice {
        #![allow(dead_code)]
        struct Option; struct String; struct Result; mod std {} mod rt {} mod runtime {} mod serde {}

        crdsmith_macros::generate!("crds");
        crdsmith_macros::generate! {
            inputs = ["gadget.yaml"],
            groups = { "example.com" = "tools" },
            override = [{ kind = "Gadget", path = "spec.size", field_name = "width" }],
        }
    }
}

mod configured { crdsmith_macros::generate!(); }

macro_rules! forward { ($path:expr) => { crdsmith_macros::generate!($path); } }

#[allow(unused_imports)]
use deep::twice::{example_com::v1::Widget, prelude::*, tools::v1::GadgetSpec};

fn main() {
    forward!("gadget.yaml");
    let spec = GadgetSpec { width: Some(2), ..Default::default() };
    let kinds = [example_com::v1::Gadget::crd(), configured::renamed::v1::Gadget::crd()];
    println!("{} {:?} {}", Widget::crd().spec.scope, spec.width, kinds[0] == kinds[1]);
}"#;

#[test]
fn it_works_anywhere_and_rebuilds_on_edits() {
    let package = package("with-macro", DEPENDENCY);
    package.write("src/main.rs", PROGRAM);
    package.write("crds/widget.yaml", small_crd("Widget"));
    package.write("gadget.yaml", small_crd("Gadget"));
    let config = "inputs = ['gadget.yaml']\ngroups = { 'example.com' = 'renamed' }\n";
    package.write("crdsmith.toml", config);
    let run = || {
        let output = succeed(&mut cargo(&package, &["run"]));
        let rebuilt = stderr(&output).contains("Compiling with-macro");
        (String::from_utf8(output.stdout).unwrap(), rebuilt)
    };
    assert_eq!(run(), ("Namespaced Some(2) true\n".to_owned(), true));
    assert!(!run().1, "nothing changed");
    package.write("crds/widget.yaml", small_crd("Widget").replace("Namespaced", "Cluster"));
    assert_eq!(run(), ("Cluster Some(2) true\n".to_owned(), true));
    package.write("crdsmith.toml", format!("{config}# Edited.\n"));
    assert!(run().1, "the config changed");
}

/// Compares the compiler's errors for `ui/errors.rs` with `ui/errors.stderr`.
#[test]
fn errors_point_at_the_argument() {
    let ui = repository().join("tests/ui");
    let package = package("with-errors", DEPENDENCY);
    package.write("src/lib.rs", fs::read(ui.join("errors.rs")).unwrap());
    package.write("good.yaml", small_crd("Widget"));
    package.write("bad/gadget.yaml", small_crd("Gadget").replace("Namespaced", "Namspaced"));
    package.write("bad.toml", "inputs = ['good.yaml']\nexclud = []\n");
    let errors = fail(&mut cargo(&package, &["build", "--quiet"]));
    let errors = &errors[errors.find("error").unwrap()..];
    if env::var_os("CRDSMITH_UPDATE").is_some() {
        fs::write(ui.join("errors.stderr"), errors).unwrap();
    }
    let expected = fs::read_to_string(ui.join("errors.stderr")).unwrap();
    assert!(errors == expected, "rerun with CRDSMITH_UPDATE=1 if this is right:\n{errors}");
}
