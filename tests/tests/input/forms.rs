//! Every ordinary form of a file gives the same bytes as the clean one.

use crdsmith_tests::command::{assert_says, small_crd};
use crdsmith_tests::scratch::Scratch;
use serde_json::{Value, json};

use crate::{embedded_crd, files, generate, text};

const CONFIG_MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  text: |\n    ---\n    {{ .Values.a }}\n";

/// It has text over several lines and beyond ASCII, which encodings and line endings could harm.
fn clean() -> String {
    small_crd("Widget")
        + "            description: |\n              Größe 🦀\n              of it.\n"
}

fn as_json() -> Value {
    embedded_crd(&generate([text(&clean())]).unwrap())
}

#[track_caller]
fn assert_same(form: &str, contents: impl AsRef<[u8]>) {
    let expected = files(&generate([text(&clean())]).unwrap());
    let scratch = Scratch::default();
    let file = scratch.write("mes données/a b.yaml", contents);
    for input in [file, scratch.path("")] {
        let generated = generate([input.into()]).unwrap_or_else(|error| panic!("{form}: {error}"));
        assert!(files(&generated) == expected, "{form} gives other code");
        assert_eq!(generated.warnings().to_string(), "", "{form}");
    }
}

#[test]
fn encodings_and_line_endings() {
    let marked = format!("\u{feff}{}", clean());
    assert_same("byte-order mark", &marked);
    assert_same("CRLF", clean().replace('\n', "\r\n"));
    assert_same("CR", clean().replace('\n', "\r"));
    assert_same("no final newline", clean().trim_end());
    let units = || marked.encode_utf16();
    assert_same("UTF-16LE", Vec::from_iter(units().flat_map(u16::to_le_bytes)));
    assert_same("UTF-16BE", Vec::from_iter(units().flat_map(u16::to_be_bytes)));
    assert_same("marked files joined", format!("{CONFIG_MAP}\u{feff}---\n{marked}"));
}

#[test]
fn json() {
    let crd = as_json();
    assert_same("minified", crd.to_string());
    assert_same("tabs", format!("{crd:#}").replace("  ", "\t"));
    assert_same("escapes", crd.to_string().replace('/', "\\/").replace('🦀', "\\ud83e\\udd80"));
    assert_same("an array", json!([crd]).to_string());
    assert_same("a stream", format!("{}\n{crd:#}{crd}", json!({"kind": "Namespace"})));
    assert_same("documents", format!("{crd}\n---\n{crd}\n"));
}

#[test]
fn json_that_is_no_yaml() {
    let (mut crd, key) = (as_json(), "k".repeat(1100));
    let root = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    root["description"] = "\u{7f} \u{80} \u{fffe}".into();
    root["properties"][&key] = json!({"type": "string"});
    assert_eq!(embedded_crd(&generate([text(&crd.to_string())]).unwrap()), crd);
}

#[test]
fn lists() {
    let items = json!([{"kind": "Service"}, as_json()]);
    assert_same("List", json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string());
    let indented = clean().replace('\n', "\n  ");
    assert_same(
        "YAML List",
        format!("apiVersion: v1\nitems:\n- {}\nkind: List\n", indented.trim_end()),
    );
    let crd = as_json();
    let typed = json!({
        "apiVersion": crd["apiVersion"],
        "kind": "CustomResourceDefinitionList",
        "items": [{"metadata": crd["metadata"], "spec": crd["spec"]}],
    });
    assert_same("typed list", typed.to_string());
}

#[test]
fn bundles() {
    let crd = clean();
    assert_same(
        "helm",
        format!("---\n# Source: a\n---\n{CONFIG_MAP}--- # b\n{crd}---\n\n---\nnull\n"),
    );
    assert_same("twice", format!("{crd}---\n{crd}"));
    assert_same(
        "directives",
        format!("%YAML 1.1\n---\n{CONFIG_MAP}...\n%YAML 1.2\n---\n{crd}...\n"),
    );
    assert_same("ended", format!("{CONFIG_MAP}...\n{crd}"));
}

#[test]
fn yaml_1_1() {
    let crd = clean();
    assert_same("yes", crd.replace("served: true", "served: yes").replace(": true", ": On"));
    let aliased =
        crd.replacen("type: object", "type: &o object", 1).replace("type: object", "type: *o");
    assert_same("alias", aliased);
    let merged = crd.replace(
        "served: true\n    storage: true",
        "<<: [{served: true}, {served: no, storage: y}]",
    );
    assert_same("merge", merged);
    assert_same("a key twice", crd.replace("  scope:", "  scope: Cluster\n  scope:"));
}

#[test]
fn a_chart_folder() {
    let chart = Scratch::default();
    chart.write("Chart.yaml", "name: widgets\n");
    chart.write("values.yaml", b"owner: Ren\xe9\n");
    chart.write("README.md", small_crd("Documented"));
    chart.write(".cache/old.yaml", small_crd("Hidden"));
    chart.write("templates/service.yaml", "{{- if .Values.on }}\nkind: Service\n{{- end }}\n");
    chart.write(
        "templates/job.yaml",
        "kind: Job\nname: {{ .Values.a }} # CustomResourceDefinition\n",
    );
    chart.write("crds/widget.YML", clean());
    let generated = generate([chart.path("").into()]).unwrap();
    assert!(files(&generated) == files(&generate([text(&clean())]).unwrap()));
}

#[test]
fn a_kustomize_patch_is_left_out_with_a_warning() {
    let folder = Scratch::default();
    folder.write("bases/widget.yaml", clean());
    let heading = clean().lines().take(5).collect::<Vec<_>>().join("\n");
    folder.write("patches/webhook.yaml", heading + "\n  conversion:\n    strategy: Webhook\n");
    let generated = generate([folder.path("").into()]).unwrap();
    assert!(files(&generated) == files(&generate([text(&clean())]).unwrap()));
    assert_says(
        &generated.warnings().to_string(),
        &["webhook.yaml:1: this is a patch", "kustomize"],
    );
}
