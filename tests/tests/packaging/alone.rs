//! Crates that are generated outside any workspace, each with its own copy of the runtime.

use std::fs;

use crdsmith_tests::command::{assert_says, stderr};
use crdsmith_tests::repository;
use crdsmith_tests::scratch::{Scratch, USUAL_FEATURES, cargo, succeed};

use super::support::*;

const VALIDATES: &str = r#"
use serde_json::json;

fn main() {
    for spec in [json!({"name": "a", "size": 1}), json!({"name": "A", "size": 1}), json!({"size": 10})] {
        let object = json!({
            "apiVersion": "example.com/v1", "kind": "Rich", "metadata": {"name": "a"}, "spec": spec,
        });
        let rich: ruled::example_com::v1::Rich = serde_json::from_value(object).unwrap();
        println!("{} {:?}", rich.name_length(), rich.validate().map_err(|error| error.to_string()));
    }
    println!("{}", ruled::helpers::GREETING);
}
"#;

#[test]
fn a_default_crate_with_rules_patterns_and_the_users_code_builds_and_validates() {
    let scratch = with_crds();
    generate(&scratch, "plain.json --out ruled");
    scratch.write(
        "ruled/src/handwritten.rs",
        "pub mod helpers;\n\nimpl crate::example_com::v1::Rich {\n    pub fn name_length(&self) -> usize {\n        \
         self.metadata.name.as_deref().map_or(0, str::len)\n    }\n}\n",
    );
    scratch.write("ruled/src/handwritten/helpers.rs", "pub const GREETING: &str = \"hello\";\n");
    generate(&scratch, "rich.json --out ruled");
    scratch.write("ruled/examples/validates.rs", VALIDATES);

    let output = cargo_cleanly(&scratch.path("ruled"), "run --example validates");
    let lines: Vec<_> = output.lines().collect();
    assert_eq!((lines[0], lines[3]), ("1 Ok(())", "hello"));
    assert_says(lines[1], &["spec.name", "should match '^[a-z]+$'"]);
    assert_says(lines[2], &["too big"]);

    // rustfmt passes over generated files, and not over the user's.
    scratch.write("ruled/src/handwritten/helpers.rs", "pub const  A: u8 = 1;\n");
    let format = cargo(&scratch.path("ruled"), &["fmt", "--check"]).output().unwrap();
    assert_says(&String::from_utf8_lossy(&format.stdout), &["helpers.rs"]);
}

/// Calls a method of every trait in the prelude, on the kinds of three runtimes.
const USES_THREE_PRELUDES: &str = r#"
use east::prelude::*;
use inline::prelude::*;
use west::prelude::*;

mod inline {
    include!("inline/crds.rs");
}

macro_rules! uses {
    ($name:ident, $($root:ident)::+) => {
        async fn $name(api: kube::Api<$($root)::+::example_com::v1::Rich>) -> kube::Result<()> {
            use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
            let mut rich = api.update_status("a", |_| {}).await?;
            api.scale_to("a", rich.current_replicas()).await?;
            let ready = $($root)::+::runtime::prelude::StatusCondition::new("Ready", true, "Up");
            let _ = rich.is_condition_true("Ready");
            let _ = rich.is_caught_up();
            api.apply(&Default::default(), &rich.extract("a")?).await?;
            let status = rich.status.as_mut().unwrap();
            status.set_condition(ready);
            let _ = status.observed_generation();
            let _ = status.conditions.as_ref().unwrap()[0].to_k8s::<Condition>();
            Ok(())
        }
    };
}
uses!(in_east, east);
uses!(in_west, west);
uses!(in_inline, inline);

fn main() {
    let _ = (in_east, in_west, in_inline);
}
"#;

#[test]
fn two_crates_and_the_real_runtime_serve_one_program() {
    let scratch = with_crds();
    generate(&scratch, "rich.json --out east");
    generate(&scratch, "rich.json --out west");
    // What a build script or the macro would give.
    let mut settings = crdsmith::Settings::default();
    settings.inputs.push(scratch.path("rich.json").into());
    settings.layout = crdsmith::Layout::Inline;
    crdsmith::generate(&settings).unwrap().write(&scratch.path("both/src/inline")).unwrap();

    let dependencies = format!(
        "east.path = '../east'\nwest.path = '../west'\ncrdsmith-runtime.path = '{}'\n\
         kube = {{ version = '5', default-features = false }}\n{}{USUAL_FEATURES}",
        repository().join("runtime").display(),
        k8s_openapi("latest"),
    );
    program(&scratch, "both", "both", &dependencies);
    scratch.write("both/src/main.rs", USES_THREE_PRELUDES);
    cargo_cleanly(&scratch.path("both"), "check");
}

#[test]
fn a_workspace_that_grows_around_one_can_use_it_and_then_takes_it_in() {
    let scratch = with_crds();
    generate(&scratch, "plain.json --out early");
    edit(&scratch, "early/Cargo.toml", "0.1.0", "3.0.0");
    let edited = scratch.read("early/Cargo.toml");
    scratch.write("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['late']\n");
    program(
        &scratch,
        "late",
        "late",
        &format!("early.path = '../early'\n{}", k8s_openapi("earliest")),
    );
    succeed(&mut cargo(&scratch.path(""), &["check", "--workspace"]));

    generate(&scratch, "plain.json --out early");
    assert!(
        !scratch.path("early/crdsmith-runtime").exists() && !scratch.path("early/.cargo").exists()
    );
    for selection in ["--workspace", "-p early"] {
        assert_eq!(kubernetes_versions(&scratch.path(""), selection), ["v1_33"]);
    }

    fs::remove_file(scratch.path("Cargo.toml")).unwrap();
    generate(&scratch, "plain.json --out early");
    assert_eq!(kubernetes_versions(&scratch.path("early"), "").len(), 1);
    let again = scratch.read("early/Cargo.toml");
    assert!(edited.lines().all(|line| again.contains(line)), "{again}");
}

fn package(scratch: &Scratch, arguments: &[&str]) -> String {
    let mut command = cargo(&scratch.path("shipped"), &["package"]);
    stderr(&succeed(command.args(arguments)))
}

#[test]
fn the_packages_of_its_copy_have_their_licences() {
    let scratch = with_crds();
    generate(&scratch, "plain.json --out shipped");
    for copy in ["crdsmith-runtime/engine", "crdsmith-runtime"] {
        let folder = scratch.path("shipped").join(copy);
        assert!(cargo_cleanly(&folder, "package --list --quiet").contains("LICENSE\n"));
        assert_eq!(
            fs::read(folder.join("LICENSE")).ok(),
            fs::read(repository().join("LICENSE")).ok()
        );
    }
}

/// `cargo publish` takes the same arguments, in the order of `docs/reference/workspaces.md`.
#[test]
#[ignore = "a release check: it compiles the dependencies anew"]
fn it_and_its_copy_can_be_packaged() {
    let scratch = with_crds();
    generate(&scratch, "plain.json --out shipped");
    package(&scratch, &["--manifest-path=crdsmith-runtime/engine/Cargo.toml"]);
    package(
        &scratch,
        &["--manifest-path=crdsmith-runtime/Cargo.toml", "--features=k8s-openapi/latest"],
    );
    assert_says(&package(&scratch, &[]), &["Verifying shipped"]);
}

#[test]
fn a_private_registry_stays_in_the_manifests() {
    let scratch = with_crds();
    generate(&scratch, "plain.json --out a");
    let manifests = ["a/Cargo.toml", "a/crdsmith-runtime/Cargo.toml"];
    edit(&scratch, manifests[0], "{ package", "{ registry = \"ours\", package");
    edit(&scratch, manifests[1], "-engine\" }", "-engine\", registry = \"ours\" }");
    assert_says(&generate(&scratch, "plain.json --out a --check"), &["Up to date"]);
    generate(&scratch, "rich.json --out a --name b");
    for manifest in manifests {
        assert_says(&scratch.read(manifest), &["registry = \"ours\"", "package = \"b-crdsmith-"]);
    }
}

#[test]
fn the_copy_is_the_runtimes_own_source() {
    let scratch = with_crds();
    generate(&scratch, "plain.json --out a");
    for (real, copy) in [("runtime/src", "src"), ("engine/src", "engine/src")] {
        let copy = scratch.read(&format!("a/crdsmith-runtime/{copy}/lib.rs"));
        assert!(!copy.contains("\n    #[test]"));
        for (path, original) in snapshot(&repository().join(real)) {
            if path.ends_with("fixture.rs") || path.ends_with("tests.rs") {
                continue;
            }
            // Only the declarations of modules differ, and the tests are left out.
            let original = str::from_utf8(&original).unwrap();
            let original = original.split_once("\nmod tests {").map_or(original, |it| it.0);
            let is_kept = |line: &&str| {
                !(*line == "#[cfg(test)]" || line.contains("mod ") && line.ends_with(';'))
            };
            let (mut copied, mut lines) = (copy.lines(), original.lines().filter(is_kept));
            assert!(lines.all(|line| copied.any(|it| it == line)), "{}", path.display());
        }
    }
}

#[test]
fn another_runtime_takes_the_copys_place_and_a_published_one_is_explained() {
    let scratch = with_crds();
    generate(&scratch, "plain.json --out a");
    edit(&scratch, "a/Cargo.toml", "0.1.0", "3.0.0");
    let messages = generate(&scratch, "plain.json --out a --runtime crate");
    assert_says(&messages, &["warning", "in a registry", "is not published", "--runtime-git"]);
    let manifest = scratch.read("a/Cargo.toml");
    assert_says(&manifest, &[&format!("crdsmith-runtime = {{ version = \"={RELEASE}\"")]);
    assert!(!scratch.path("a/crdsmith-runtime").exists());

    scratch.write("a/Cargo.toml", manifest + "[patch.crates-io]\ncrdsmith-runtime.path = 'rt'\n");
    assert!(!generate(&scratch, "plain.json --out a --runtime crate").contains("warning"));
}
