//! A kube-derive type as the kind, from a build script and from the macro.

use crdsmith_tests::command::{assert_says, fail};
use crdsmith_tests::scratch::{Scratch, succeed};

use crate::{cargo, package};

const DEPENDENCIES: &str = "
crdsmith-macros = { path = 'ROOT/macros' }
kube = { version = '5', default-features = false, features = ['derive'] }
schemars = '1'
serde = { version = '1', features = ['derive'] }
serde_json = '1'
[build-dependencies]
crdsmith = { path = 'ROOT/codegen', default-features = false }";

/// The types are private, and one has a `validate` of its own.
const TYPES: &str = r#"#![deny(warnings)]
#![allow(dead_code, unused_imports)]
use kube::{CustomResource, CustomResourceExt};
use {schemars::JsonSchema, serde::{Deserialize, Serialize}};

#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(group = "example.com", version = "v1", kind = "Site", status = "Health")]
struct SiteSpec { #[schemars(range(max = 3))] size: u8 }

#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(group = "example.com", version = "v1", kind = "Zone", status = "Health")]
struct ZoneSpec {}

impl Zone { fn validate(&self) {} }

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
struct Health { conditions: Option<Vec<Check>> }

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
struct Check { r#type: String, status: bool, reason: Option<String> }
"#;

const PRINT: &str = r#"fn main() {
    for crd in [Site::crd(), Zone::crd()] {
        std::fs::write(crd.spec.names.singular.clone().unwrap() + ".json", serde_json::to_vec(&crd).unwrap()).unwrap();
    }
}"#;

const GENERATED: &str = r#"
mod scripted { include!(concat!(env!("OUT_DIR"), "/crds.rs")); }
mod expanded { crdsmith_macros::generate!("zone.json", override = [{ kind = "Zone", replace = "crate::Zone" }]); }
"#;

const CHECK: &str = "fn main() { scripted::assert_generated_from([Site::crd()]) }";

fn run(package: &Scratch, source: &[&str]) -> std::process::Command {
    package.write("src/main.rs", source.concat());
    cargo(package, &["run", "--quiet"])
}

#[test]
fn it_works_and_still_compiles_once_it_has_changed_and_names_what_it_lacks() {
    let package = package("with-own-kind", DEPENDENCIES);
    succeed(&mut run(&package, &[TYPES, PRINT]));
    let options = "override = [{ kind = 'Site', replace = 'crate::Site' }]";
    package.write("build.rs", format!("fn main() {{ crdsmith::Builder::new().input(\"site.json\").options({options:?}).generate() }}"));

    let uses = r#"fn main() {
        use scripted::prelude::*;
        scripted::assert_generated_from([Site::crd()]);
        expanded::assert_generated_from([Zone::crd()]);
        assert!(Site::new("a", SiteSpec { size: 4 }).validate().unwrap_err().at("spec.size").is_some());
        assert!(OwnKind::validate(&Zone::new("a", ZoneSpec {})).is_ok());
        let mut health = Health::default();
        let set = |it: &mut Health| OwnConditions::<scripted::AnyResource>::set_condition(it, StatusCondition::new("Up", true, "Why"));
        assert!(set(&mut health) && !set(&mut health));
        assert_eq!(health.conditions.unwrap(), [Check { r#type: "Up".into(), status: true, reason: Some("Why".into()) }]);
    }"#;
    succeed(&mut run(&package, &[TYPES, GENERATED, uses]));

    for changes in [
        [("size: u8", "width: u8"), ("conditions:", "checks:")],
        [("\"Site\", status = \"Health\"", "\"Site\""); 2],
    ] {
        let changed =
            changes.iter().fold(TYPES.to_owned(), |text, (old, new)| text.replace(old, new));
        assert_says(
            &fail_at_run_time(&mut run(&package, &[&changed, GENERATED, CHECK])),
            &["out of date", "differs at spec.versions[0].schema"],
        );
    }

    let misuses = r#"
        #[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
        #[kube(group = "example.com", version = "v1", kind = "Plain", status = "Health")]
        struct PlainSpec {}
        use scripted::prelude::*;
        fn main() {}
    "#;
    for (call, says) in [
        ("fn f(api: kube::Api<Site>) { api.update_status(\"a\", |_| {}); }", "`Health: Default`"),
        (
            "fn f(api: kube::Api<Plain>) { api.update_status(\"a\", |_| {}); }",
            "replace = \"crate::",
        ),
        ("fn f(api: kube::Api<Plain>) { api.scale_to(\"a\", 1); }", "replace = \"crate::"),
        ("fn f(api: &kube::Api<Plain>) { api.scale_to(\"a\", 1); }", "an_override_with_replace"),
        (
            "fn f(api: kube::Api<Plain>, it: Plain) { api.apply(todo!(), &it); }",
            "an_override_with_replace",
        ),
        ("fn f(it: Plain) { it.validate(); }", "replace = \"crate::"),
        ("fn f() { Partial::<Plain>::new(\"a\"); }", "replace = \"crate::"),
    ] {
        let source = [&TYPES.replace("Default, ", ""), GENERATED, misuses, call];
        assert_says(&fail(&mut run(&package, &source)), &[says]);
    }
}

/// What a program says that compiles, and then panics.
fn fail_at_run_time(command: &mut std::process::Command) -> String {
    let said = String::from_utf8(command.output().unwrap().stderr).unwrap();
    assert!(said.contains("panicked at src/main.rs"), "{said}");
    said
}
