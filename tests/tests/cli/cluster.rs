//! CRDs from a real API server.

use std::fs;

use crdsmith_tests::command::{assert_says, fail, small_crd, stderr};
use crdsmith_tests::crdsmith;
use crdsmith_tests::scratch::{Scratch, succeed};
use crdsmith_tests::server::Server;
use serde_json::{Value, json};

/// More than one page of them comes before `widgets` in a list.
const FILLERS: usize = 55;

/// Adds a context that reaches the same server as another user.
fn add_context(kubeconfig: &mut Value, name: &str, user: Value) {
    let context = json!({"name": name, "context": {"cluster": "local", "user": name}});
    kubeconfig["contexts"].as_array_mut().unwrap().push(context);
    kubeconfig["users"].as_array_mut().unwrap().push(json!({"name": name, "user": user}));
}

#[test]
fn chosen_crds_come_from_the_cluster_of_a_context() {
    let Some(server) = Server::start() else { return };
    let scratch = Scratch::default();
    let mut kubeconfig: Value =
        serde_json::from_slice(&fs::read(server.kubeconfig()).unwrap()).unwrap();
    let token = kubeconfig["users"][0]["user"]["token"].clone();
    add_context(&mut kubeconfig, "guest", json!({"token": token, "as": "guest"}));
    add_context(&mut kubeconfig, "expired", json!({"token": "expired"}));
    let kubeconfig = scratch.write("kubeconfig", kubeconfig.to_string());
    let generate = |arguments: &str| {
        let mut command = crdsmith!(scratch, &format!("generate --out out {arguments}"));
        command.env("KUBECONFIG", &kubeconfig);
        command
    };
    assert_says(&fail(&mut generate("--all-crds")), &["context `local` has no CRDs"]);

    let filler =
        |n| small_crd(&format!("Filler{n}")).replace("example.com", "filler.test") + "---\n";
    let crds = (0..FILLERS).map(filler).collect::<String>() + &small_crd("Widget");
    succeed(
        server.kubectl(&["create", "--validate=false", "-f"]).arg(scratch.write("all.yaml", crds)),
    );

    succeed(&mut generate("all.yaml --include Widget"));
    succeed(&mut generate("--check --crd widgets.example.com"));
    succeed(&mut generate("--check --group example.com"));
    succeed(
        generate("--check --group example.com --kubeconfig kubeconfig").env_remove("KUBECONFIG"),
    );
    let summary = stderr(&succeed(&mut generate("--all-crds")));
    assert_says(&summary, &[&format!("{} kinds", FILLERS + 1)]);

    let widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nspec: {size: big}";
    scratch.write("widget.yaml", widget);
    let validate = "validate widget.yaml --all-crds --kubeconfig kubeconfig";
    let output = crdsmith!(scratch, validate).output().unwrap();
    assert_says(&String::from_utf8_lossy(&output.stdout), &["spec.size", "widget.yaml:4:14"]);

    for (arguments, phrases) in [
        (
            "--crd widget.example.com",
            ["has no CRD `widget.example.com`", "did you mean `widgets.example.com`"],
        ),
        (
            "--group exampel.com",
            ["no CRD in the group `exampel.com`", "did you mean `example.com`"],
        ),
        ("--all-crds --context gest", ["has no context `gest`", "did you mean `guest`"]),
        ("--all-crds --context guest", ["User \"guest\" cannot list", "ask for the right to list"]),
        ("--all-crds --context expired", ["did not accept the credentials", "log in again"]),
        ("--all-crds --kubeconfig absent", ["cannot use the kubeconfig", "absent"]),
        ("--crd ../secrets", ["invalid value", "only letters"]),
        ("--context guest", ["required", "--all-crds"]),
    ] {
        assert_says(&fail(&mut generate(arguments)), &phrases);
    }
}
