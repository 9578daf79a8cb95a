//! What `[webhook]` adds to a crate, and what it refuses.

use crdsmith_tests::crd::{crd, generate, object, versioned};
use crdsmith_tests::scratch::{Scratch, cargo, succeed};
use serde_json::{Value, json};

fn spec(fields: &[&str]) -> Value {
    let fields = fields.iter().map(|name| (*name, json!({ "type": "string" })));
    object(json!({ "spec": object(fields.collect()) }))
}

fn widget() -> Value {
    versioned("Widget", [("v2", spec(&["size", "colour"])), ("v1", spec(&["size"]))])
}

fn file(config: &str, path: &str) -> String {
    let generated = generate(&[widget(), crd("Gadget", spec(&[]))], config).unwrap();
    generated.files().find(|(name, _)| *name == path).expect(path).1.to_owned()
}

fn write(scratch: &Scratch, config: &str) -> usize {
    generate(&[widget()], config).unwrap().write(&scratch.path("out")).unwrap().len()
}

/// Each package that a build depends on, with its features.
fn dependencies(scratch: &Scratch, features: &str) -> String {
    let arguments = ["tree", "--edges=normal", "--format={p} {f}", "--features", features];
    String::from_utf8(succeed(&mut cargo(&scratch.path("out"), &arguments)).stdout).unwrap()
}

#[test]
fn the_program_builds_and_costs_users_of_the_library_nothing() {
    let scratch = Scratch::default();
    write(&scratch, "kind-features = true\n[webhook]");
    let out = scratch.path("out");
    succeed(&mut cargo(&out, &["fmt", "--check"]));
    let flags = ["--no-default-features", "--features=webhook", "--bins", "--", "-D", "warnings"];
    succeed(cargo(&out, &["clippy", "--quiet"]).args(flags));

    scratch.write(
        "user/Cargo.toml",
        "package = { name = 'user', edition = '2024' }\ndependencies.crds.path = '../out'",
    );
    scratch.write("user/src/lib.rs", "");
    let tree = succeed(&mut cargo(&scratch.path("user"), &["tree", "--format={p} {f}"])).stdout;
    let (for_library, for_program) =
        (String::from_utf8(tree).unwrap(), dependencies(&scratch, "webhook"));
    for part in ["tokio-io-timeout", "rustls", "clap", "latest"] {
        assert!(!for_library.contains(part) && for_program.contains(part), "{part}");
    }
}

#[test]
fn it_is_turned_on_and_off_in_an_edited_manifest() {
    let scratch = Scratch::default();
    write(&scratch, "");
    let edited = scratch
        .read("out/Cargo.toml")
        .replace("[dependencies]\n", "[dependencies]\ntokio = \"1\" # mine\n")
        .replace("\"latest\"", "\"earliest\"")
        .replace("[features]\n", "[features]\nwebhook = [\"mine\"]\nmine = []\n")
        + "\n[[bin]]\nname = \"tool\"\npath = \"tool.rs\"\n";
    scratch.write("out/Cargo.toml", edited);
    scratch.write("out/tool.rs", "fn main() {}\n");

    write(&scratch, "[webhook]");
    assert_eq!(write(&scratch, "[webhook]"), 0);
    let manifest = scratch.read("out/Cargo.toml");
    for part in ["# mine", "\"mine\",", "name = \"tool\"", "name = \"crds-webhook\""] {
        assert!(manifest.contains(part), "{part} is not in\n{manifest}");
    }
    let tree = dependencies(&scratch, "webhook");
    assert!(tree.contains("signal") && tree.contains("earliest") && !tree.contains("latest"));

    write(&scratch, "");
    let manifest = scratch.read("out/Cargo.toml");
    assert!(manifest.contains("tool.rs") && !manifest.contains("webhook.rs"), "{manifest}");
    for gone in ["src/bin", "deploy", "Containerfile"] {
        assert!(!scratch.path("out").join(gone).exists(), "{gone}");
    }
    succeed(&mut cargo(&scratch.path("out"), &["fmt", "--check"]));
}

#[test]
fn a_program_that_is_edited_to_serve_hooks_stays_and_so_does_its_feature() {
    let scratch = Scratch::default();
    write(&scratch, "[webhook]");
    assert!(!dependencies(&scratch, "webhook").contains("json-patch"));
    assert!(dependencies(&scratch, "testing").contains("rcgen"));
    let manifest = scratch.read("out/Cargo.toml");
    scratch.write("out/Cargo.toml", manifest.replace("webhook = [", "webhook = [\"admission\","));
    scratch.write("out/src/bin/webhook.rs", "fn main() {}\n");
    write(&scratch, "[webhook]\nnamespace = 'infra'");
    assert_eq!(scratch.read("out/src/bin/webhook.rs"), "fn main() {}\n");
    let tree = dependencies(&scratch, "webhook");
    assert!(tree.contains("json-patch") && !tree.contains("rcgen"), "{tree}");
}

#[test]
fn edited_manifests_stay_and_the_crds_do_not() {
    let scratch = Scratch::default();
    write(&scratch, "[webhook]");
    scratch.write("out/deploy/webhook.yaml", "# Mine.\n");
    write(&scratch, "[webhook]\nnamespace = 'infra'");
    assert_eq!(scratch.read("out/deploy/webhook.yaml"), "# Mine.\n");
    assert!(scratch.read("out/deploy/crds.yaml").contains("namespace: infra"));
}

#[test]
fn only_kinds_with_several_versions_call_it() {
    let config = "[webhook]\nname = 'hook'\nnamespace = '123'";
    let crds = file(config, "deploy/crds.yaml");
    assert!(crds.contains("inject-ca-from: 123/hook") && crds.contains("Gadget"), "{crds}");
    assert_eq!(crds.matches("strategy: Webhook").count(), 1);
    let admission = file(config, "deploy/admission.yaml");
    assert!(admission.contains("widgets/status") && !admission.contains("gadgets"), "{admission}");
    assert!(file(config, "deploy/webhook.yaml").contains("namespace: \"123\""));
    assert!(file(config, "src/example_com/widget.crd.json").contains("\"Webhook\""));
    assert!(!file(config, "src/example_com/gadget.crd.json").contains("\"Webhook\""));
}

#[test]
fn any_crate_name_gives_a_valid_service_name() {
    let long = "a".repeat(54) + "_b" + &"c".repeat(20);
    for (name, service) in [("My_Crds", "my-crds"), ("_3d", "d"), (&long, &"a".repeat(54))] {
        let manifests = file(&format!("name = '{name}'\n[webhook]"), "deploy/webhook.yaml");
        assert!(manifests.contains(&format!("name: \"{service}-webhook\"")), "{manifests}");
    }
}

#[test]
fn what_would_break_it_is_an_error() {
    let renamed = versioned("Widget", [("v2", spec(&["bulk"])), ("v1", spec(&["size"]))]);
    for (crd, config, expected) in [
        (&renamed, "[webhook]", "`spec.size` of v1 needs a conversion rule"),
        (&widget(), "exclude = ['v1']\n[webhook]", "the webhook needs this version"),
        (&widget(), "layout = 'module'\n[webhook]", "needs a crate of its own"),
        (&widget(), "[webhook]\nname = '1st'", "crdsmith.toml:2: \"1st\" cannot be"),
        (&widget(), "[webhook]\nnamespace = \"a\\nb: c\"", "cannot be the name of a namespace"),
        (&widget(), "[webhook]\nimage = 'a\" #'", "cannot be the name of an image"),
        (&widget(), "[webhook]\nreplicas = 0", "nonzero"),
        (&widget(), "[webhook]\nport = 0", "nonzero"),
        (&widget(), "[webhook]\nrestorers.users = ['']", "cannot be the name of a user"),
        (&widget(), "[webhook]\nnamespaces = 'a'", "did you mean `namespace`?"),
    ] {
        let problems = generate(std::slice::from_ref(crd), config).unwrap_err().to_string();
        assert!(problems.contains(expected), "{problems}");
    }
    generate(&[renamed], "[webhook]\n[conversion]\nundecided = 'carry'").unwrap();
}

#[test]
fn someone_who_is_moving_off_the_richest_version_is_not_sent_back_to_it() {
    let config =
        "[webhook]\n[[conversion.rule]]\nkind = 'Widget'\nfrom = 'spec.colour'\ncarry = true";
    let warnings = |crd| generate(&[crd], config).unwrap().warnings().to_string();
    let moving = versioned("Widget", [("v2", spec(&["size"])), ("v1", spec(&["size", "colour"]))]);
    let warning = warnings(moving.clone());
    assert!(warning.contains("keep storing v2") && warning.contains("--drop v1"), "{warning}");
    for (key, value) in [("deprecated", true), ("served", false)] {
        let mut further = moving.clone();
        further["spec"]["versions"][1][key] = value.into();
        assert_eq!(warnings(further), "");
    }
}

#[test]
fn a_poor_storage_version_or_nothing_to_convert_is_a_warning() {
    let warnings = |crd, config| generate(&[crd], config).unwrap().warnings().to_string();
    let poor = versioned("Widget", [("v1", spec(&["size"])), ("v2", spec(&["size", "colour"]))]);
    let warning = warnings(poor.clone(), "[webhook]");
    assert!(
        warning.contains("`spec.colour`") && warning.contains("make v2 the storage"),
        "{warning}"
    );
    assert!(warnings(poor, "").contains("with no conversion webhook"));
    assert_eq!(warnings(widget(), "[webhook]"), "");
    assert!(warnings(crd("Gadget", spec(&[])), "[webhook]").contains("nothing to convert"));
}
