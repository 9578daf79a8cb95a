//! `crdsmith_macros::generate!`.

use std::{env, fs};

use crdsmith_tests::command::{fail, small_crd, stderr};
use crdsmith_tests::repository;
use crdsmith_tests::scratch::succeed;
use serde_json::{Value, json};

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

const WITH_RULES: &str = r#"#![deny(warnings)]
use crdsmith_runtime::serde_json::{Value, json};

crdsmith_macros::generate! {
    "ferry.yaml",
    conversion = {
        undecided = "carry",
        module = "crate",
        versions = ["v1", "v2"],
        set = { changes = [
            { rename = { grace = "graceSeconds" }, change = "seconds", lossy = true },
            { from = "menu", to = "menu", change = "keyed-list", key_field = "name", value_field = "price" },
            { from = "length", to = "metres", functions = ["times", "times"], whole_object = true },
            { from = ["sails"], drop = true },
            { to = "ticket.code", tie = ["seat"] },
            { to = "home.namespace", supply_from = "metadata.namespace" },
            { to = "crossingSeconds", supply = -1 },
        ] },
        rule = [{ kind = ["Ferry"], within = "spec", use = "changes" }],
    },
}

fn times(length: i64, ferry: &Value) -> Result<i64, String> {
    Ok(length * ferry["spec"]["ticket"]["seat"].as_i64().ok_or("no seat")?)
}

fn main() {
    let spec = json!({"grace": "1m", "menu": {"tea": 2}, "length": 5, "sails": 3, "home": {}, "ticket": {"seat": 2}});
    let old = json!({"apiVersion": "trips.example.com/v1", "kind": "Ferry", "metadata": {"namespace": "sound"}, "spec": spec});
    let mut new = AnyResource::convert_value(old, "trips.example.com/v2").unwrap();
    println!("{}", new["spec"]);
    new["spec"]["ticket"]["code"] = "A2".into();
    let mut old = AnyResource::convert_value(new, "trips.example.com/v1").unwrap();
    println!("{}", json!([old["spec"]["grace"], old["spec"]["sails"]]));
    old["spec"]["ticket"]["seat"] = 3.into();
    println!("{}", AnyResource::convert_value(old, "trips.example.com/v2").unwrap()["spec"]["ticket"]);
}"#;

#[test]
fn it_takes_every_key_of_a_conversion_rule() {
    let package = package("with-rules", DEPENDENCY);
    package.write("src/main.rs", WITH_RULES);
    let crd = repository().join("tests/fixtures/conversion/ferry.yaml");
    package.write("ferry.yaml", fs::read(crd).unwrap());
    let output = succeed(&mut cargo(&package, &["run"])).stdout;
    let lines = serde_json::Deserializer::from_slice(&output).into_iter::<Value>();
    let new = json!({
        "graceSeconds": 60,
        "menu": [{"name": "tea", "price": 2}],
        "metres": 10,
        "home": {"namespace": "sound"},
        "ticket": {"seat": 2},
        "crossingSeconds": -1,
    });
    let expected = [new, json!(["1m0s", null]), json!({"seat": 3})];
    assert_eq!(Vec::from_iter(lines.map(Result::unwrap)), expected);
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
