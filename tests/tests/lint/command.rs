//! The command as a user runs it.

use std::io::Write;
use std::process::{Command, Stdio};

use crdsmith_tests::command::{assert_says, small_crd, stderr};
use crdsmith_tests::{crdsmith, scratch::Scratch};
use kube::{CustomResource, CustomResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Judge;

/// The exit code and the messages of a command that is given `input`.
fn run(mut command: Command, input: &str) -> (i32, String) {
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), stderr(&output))
}

#[test]
fn the_exit_code_tells_a_finding_from_trouble() {
    let scratch = Scratch::default();
    scratch.write("sound.yaml", small_crd("Widget"));
    scratch.write("refused.yaml", small_crd("Gadget").replace("integer", "array"));
    scratch.write("unreadable.yaml", small_crd("Gizmo").replace("Namespaced", "Global"));
    scratch.write("warned.yaml", small_crd("Widget") + "            requried: [size]\n");
    scratch.write("broken.yaml", "a: [\n");
    scratch.write("deny.toml", "deny-warnings = true");
    for (arguments, code, phrases) in [
        ("lint sound.yaml", 0, &["Checked 1 CRD for Kubernetes 1.34: 0 refused, 0 warnings"][..]),
        (
            "lint sound.yaml refused.yaml",
            1,
            &["refused.yaml:21", "no `items`", "help: ", "2 CRDs", "1 refused"],
        ),
        ("lint sound.yaml refused.yaml --exclude Gadget", 0, &["1 CRD "]),
        ("lint unreadable.yaml", 1, &["unknown scope", "1 refused"]),
        ("lint warned.yaml --kubernetes 1.36", 0, &["warning: ", "1.36: 0 refused, 1 warning"]),
        ("lint warned.yaml --deny-warnings -q", 1, &["error: ", "`requried`"]),
        ("lint warned.yaml -c deny.toml", 1, &["error: "]),
        ("lint broken.yaml refused.yaml", 2, &["invalid YAML", "no `items`"]),
        ("lint missing.yaml", 2, &["missing.yaml"]),
        ("lint sound.yaml --include Wigdet", 2, &["did you mean `Widget`?"]),
        ("generate warned.yaml --out denied --deny-warnings", 1, &["error: ", "`requried`"]),
    ] {
        let (actual, said) = run(crdsmith!(scratch, arguments), "");
        assert_eq!(actual, code, "{arguments}: {said}");
        assert_says(&said, phrases);
    }
    assert!(!scratch.path("denied").exists());
}

#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(group = "example.com", version = "v1", kind = "Pump", namespaced, shortname = "pu")]
#[kube(status = "PumpStatus", selectable = ".spec.site")]
#[kube(printcolumn(name = "Site", type_ = "string", json_path = ".spec.site"))]
struct PumpSpec {
    site: String,
    #[serde(default)]
    speed: u32,
    mode: Option<Mode>,
    drive: Drive,
    template: Option<k8s_openapi::api::core::v1::PodTemplateSpec>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
enum Mode {
    /// Runs all the time.
    Steady,
    Bursts,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
enum Drive {
    Electric { volts: u16 },
    Diesel { litres: f64 },
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
struct PumpStatus {
    conditions: Vec<k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition>,
}

/// The slip that kube-derive's users know best: schemars gives any value a schema with no type.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(group = "example.com", version = "v1", kind = "Valve")]
struct ValveSpec {
    extra: Vec<serde_json::Value>,
}

#[tokio::test]
async fn the_output_of_kube_derive_is_judged_from_a_pipe() {
    let scratch = Scratch::default();
    let [pump, valve] = [Pump::crd(), Valve::crd()].map(|crd| json!(crd));
    let yaml = |crd| serde_saphyr::to_string(crd).unwrap();
    let (code, said) = run(crdsmith!(scratch, "lint -"), &yaml(&pump));
    assert_eq!(code, 0, "{said}");
    assert_says(&said, &["a plain `kubectl apply` of this CRD fails", "1 warning"]);
    let (code, said) =
        run(crdsmith!(scratch, "lint -"), &[yaml(&pump), yaml(&valve)].join("---\n"));
    assert_eq!(code, 1, "{said}");
    assert_says(
        &said,
        &["<stdin>:", "Valve v1", "properties.extra.items.type", "2 CRDs", "1 refused"],
    );

    let Some(judge) = Judge::new().await else { return };
    assert_eq!(
        [judge.agreed_verdict(&pump).await, judge.agreed_verdict(&valve).await],
        [Ok(true), Ok(false)]
    );
}

#[test]
fn printed_entries_name_the_field_and_accept_its_findings_in_generate_too() {
    let scratch = crdsmith_tests::scratch::Scratch::default();
    for (index, fault) in ["rule-given-twice", "column-to-nowhere"].into_iter().enumerate() {
        let text =
            std::fs::read(crdsmith_tests::fixture(&format!("faults/{fault}/crds.yaml"))).unwrap();
        scratch.write(&format!("crds/{index}.yaml"), text);
    }
    let run = |arguments: &str| crdsmith_tests::crdsmith!(scratch, arguments).output().unwrap();
    let entries = String::from_utf8(run("lint crds --print-allow").stdout).unwrap();
    let expected =
        ["path = \"spec.bore\"\nfinding = \"rule\"", "path = \"\"\nfinding = \"jsonPath\""];
    crdsmith_tests::command::assert_says(&entries, &expected);
    assert_eq!(run("lint crds --deny-warnings").status.code(), Some(1));

    scratch.write(
        "crdsmith.toml",
        format!("inputs = ['crds']\nout = 'out'\ndeny-warnings = true\n{entries}"),
    );
    let output = run("lint crds --deny-warnings");
    let messages = crdsmith_tests::command::stderr(&output);
    assert!(
        output.status.success() && messages.contains("0 warnings; 2 findings allowed"),
        "{messages}"
    );
    assert!(run("generate").status.success());

    // The entry for a warning about a rule does not accept a rule that the server refuses.
    let text = scratch.read("crds/0.yaml");
    scratch.write("crds/0.yaml", text.replace("rule: ", "rule: nothing + "));
    assert_eq!(run("lint crds").status.code(), Some(1));
}
