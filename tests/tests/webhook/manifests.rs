//! The manifests, as kubectl reads them and the API server judges them.

use std::path::Path;

use crdsmith_tests::crd::{generate, object, versioned};
use crdsmith_tests::scratch::{Scratch, succeed};
use crdsmith_tests::server::Server;
use database_cluster::infra_example_com::v1::DatabaseCluster;
use serde_json::{Deserializer, Map, Value, json};

use crate::support::{Program, deploy};

/// The documents of a file, whether or not the server knows their kinds.
fn read(server: &Server, file: &Path) -> Vec<Value> {
    let mut kubectl = server.kubectl(&["patch", "--local", "--type=merge", "--patch={}", "-ojson"]);
    let output = succeed(kubectl.arg("--filename").arg(file));
    Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect()
}

#[tokio::test]
async fn the_server_accepts_them_under_the_restricted_standard() {
    let Some(server) = Server::shared() else { return };
    server.create_namespace("databases").await;
    let label = "pod-security.kubernetes.io/warn=restricted";
    succeed(&mut server.kubectl(&["label", "namespace", "databases", label]));
    for (file, documents) in [("webhook.yaml", 3), ("crds.yaml", 1), ("admission.yaml", 2)] {
        let mut kubectl = server.kubectl(&["create", "--dry-run=server", "--warnings-as-errors"]);
        let output = succeed(kubectl.args(["--validate=strict", "--filename"]).arg(deploy(file)));
        let created = String::from_utf8(output.stdout).unwrap().matches(" created").count();
        assert_eq!(created, documents);
    }
}

#[test]
fn they_agree_with_each_other_and_with_the_program() {
    let Some(server) = Server::shared() else { return };
    let all = ["crds.yaml", "webhook.yaml", "certificate.yaml"].map(|it| read(server, &deploy(it)));
    let find = |kind: &str, name: &Value| {
        let is_it = |it: &&Value| it["kind"] == kind && it["metadata"]["name"] == *name;
        all.iter().flatten().find(is_it).unwrap_or_else(|| panic!("no {kind} {name}"))
    };
    let crd = &all[0][0];
    assert_eq!(crd["spec"]["conversion"], json!(DatabaseCluster::crd().spec.conversion));
    let callee = &crd["spec"]["conversion"]["webhook"]["clientConfig"]["service"];
    let [name, namespace] = ["name", "namespace"].map(|key| callee[key].as_str().unwrap());
    assert!(all[1..].iter().flatten().all(|it| it["metadata"]["namespace"] == namespace));

    let service = &find("Service", &callee["name"])["spec"];
    let pod = &find("Deployment", &callee["name"])["spec"]["template"];
    let container = &pod["spec"]["containers"][0];
    assert_eq!(service["selector"], pod["metadata"]["labels"]);
    assert_eq!(service["ports"][0]["port"], callee["port"]);
    assert_eq!(service["ports"][0]["targetPort"], container["ports"][0]["name"]);

    let injected = &crd["metadata"]["annotations"]["cert-manager.io/inject-ca-from"];
    assert_eq!(*injected, format!("{namespace}/{name}"));
    let certificate = &find("Certificate", &callee["name"])["spec"];
    assert_eq!(certificate["dnsNames"], json!([format!("{name}.{namespace}.svc")]));
    assert_eq!(certificate["secretName"], pod["spec"]["volumes"][0]["secret"]["secretName"]);
    let authority = &certificate["issuerRef"]["name"];
    let root = &find("Certificate", authority)["spec"];
    assert_eq!(find("Issuer", authority)["spec"]["ca"]["secretName"], root["secretName"]);
    assert!(find("Issuer", &root["issuerRef"]["name"])["spec"]["selfSigned"].is_object());

    for configuration in read(server, &deploy("admission.yaml")) {
        assert_eq!(configuration["metadata"]["annotations"], crd["metadata"]["annotations"]);
        for hook in configuration["webhooks"].as_array().unwrap() {
            let service = &hook["clientConfig"]["service"];
            assert!(["name", "namespace", "port"].iter().all(|key| service[key] == callee[key]));
        }
    }

    let help = String::from_utf8(succeed(Program::command().arg("--help")).stdout).unwrap();
    assert!(help.contains(&format!("[default: {}]", container["ports"][0]["containerPort"])));
    for argument in container["args"].as_array().unwrap() {
        let (flag, _) = argument.as_str().unwrap().split_once('=').unwrap();
        assert!(help.contains(&format!("{flag} <")), "{flag}");
    }
}

#[tokio::test]
async fn the_ports_can_be_set_and_a_low_one_needs_no_root() {
    let Some(server) = Server::shared() else { return };
    server.create_namespace("ports").await;
    let label = "pod-security.kubernetes.io/warn=restricted";
    succeed(&mut server.kubectl(&["label", "namespace", "ports", label]));
    let crd = versioned("Widget", ["v1", "v2"].map(|name| (name, object(json!({})))));
    for (port, sysctl) in [(10250, Value::Null), (443, json!("443"))] {
        let scratch = Scratch::default();
        let config = format!("[webhook]\nnamespace = 'ports'\nport = {port}\nservice-port = 7443");
        generate(&[&crd], &config).unwrap().write(&scratch.path("")).unwrap();
        let mut kubectl = server.kubectl(&["create", "--dry-run=server", "--warnings-as-errors"]);
        succeed(kubectl.arg("--filename").arg(scratch.path("deploy/webhook.yaml")));

        let [own, crds, admission] = ["webhook", "crds", "admission"]
            .map(|file| read(server, &scratch.path(&format!("deploy/{file}.yaml"))));
        let pod = &own[0]["spec"]["template"]["spec"];
        assert_eq!(pod["containers"][0]["ports"][0]["containerPort"], port);
        assert_eq!(pod["containers"][0]["args"][1], format!("--port={port}"));
        assert_eq!(pod["securityContext"]["sysctls"][0]["value"], sysctl);
        assert_eq!(own[1]["spec"]["ports"][0]["port"], 7443);
        for caller in [&crds[0]["spec"]["conversion"]["webhook"], &admission[0]["webhooks"][0]] {
            assert_eq!(caller["clientConfig"]["service"]["port"], 7443);
        }
    }
}

#[test]
fn any_text_of_a_crd_reaches_kubectl_unchanged() {
    const PIECES: &[&str] = &[
        "y",
        "No",
        "null",
        "~",
        "<<",
        "=",
        "0755",
        "1e3",
        "1_0",
        "0x1",
        "1:30",
        "2001-01-01",
        ".inf",
        "---",
        "...",
        "- ",
        "? ",
        ": ",
        ":",
        " #",
        "#",
        "&a",
        "*a",
        "!a",
        "|",
        ">",
        "%",
        "@",
        "`",
        "{{",
        "]",
        ",",
        "'",
        "\"",
        "\\",
        " ",
        "  ",
        "\t",
        "\n",
        "\n\n",
        "\r",
        "\0",
        "\u{1b}",
        "\u{7f}",
        "\u{85}",
        "\u{a0}",
        "\u{2028}",
        "\u{2029}",
        "\u{feff}",
        "\u{fffe}",
        "é",
        "🦀",
        "word",
        "a line that is long enough to tempt a writer to fold it when it comes twice ",
    ];
    let Some(server) = Server::shared() else { return };
    let mut rng = fastrand::Rng::with_seed(5);
    let mut text = || (0..rng.u8(..6)).map(|_| *rng.choice(PIECES).unwrap()).collect::<String>();
    let mut default: Map<_, _> =
        (0..3000).map(|_| (text(), json!([text(), {"a": text()}]))).collect();
    default.extend((0..3000).map(|index| (index.to_string(), text().into())));
    default.extend(PIECES.iter().map(|piece| (piece.to_string(), json!(piece))));
    default.insert("key".repeat(500), json!([1e300, -0.5, 1e-9, i64::MIN, null, [], {}, [[true]]]));
    let free = json!({"x-kubernetes-preserve-unknown-fields": true, "default": default});
    let crd = versioned("Widget", ["v1", "v2"].map(|name| (name, object(json!({"spec": free})))));
    // Escaped, so that it is the writing of YAML that is tested and not the reading.
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ ..0x7f) => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    let source: String = crd.to_string().encode_utf16().map(escape).collect();
    // YAML has a form of its own for a key this long.
    let source = source.replace("\"keykey", "? \"keykey");

    let scratch = Scratch::default();
    generate(&[source], "[webhook]").unwrap().write(&scratch.path("")).unwrap();
    let documents = read(server, &scratch.path("deploy/crds.yaml"));
    let schema = &documents[0]["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    let found = &schema["properties"]["spec"]["default"];
    for (key, value) in &default {
        assert_eq!(found[key], *value, "under {key:?}");
    }
    assert_eq!((documents.len(), found.as_object().unwrap().len()), (1, default.len()));
}
