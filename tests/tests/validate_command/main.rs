//! `crdsmith validate`, run as a program.

mod allowed;
mod applies;
mod causes;
mod crds;
mod formats;
mod inputs;
mod secrets;
mod updates;

use std::process::Command;

use crdsmith_tests::command::stderr;
use crdsmith_tests::crd::{crd, object};
use crdsmith_tests::crdsmith;
use crdsmith_tests::scratch::Scratch;
use serde_json::{Value, json};

/// Has `spec.size` of at most 10, `spec.colour` which cannot change, and more.
fn widget_crd() -> Value {
    let text = json!({ "type": "string" });
    let fixed = json!([{ "rule": "self == oldSelf", "message": "is fixed" }]);
    let mut port = object(json!({ "name": text, "number": { "type": "integer" } }));
    port["required"] = json!(["name"]);
    let mut source = object(json!({ "git": text, "image": text }));
    source["oneOf"] = json!([{ "required": ["git"] }, { "required": ["image"] }]);
    let spec = object(json!({
        "size": { "type": "integer", "maximum": 10 },
        "colour": { "type": "string", "x-kubernetes-validations": fixed },
        "shape": { "type": "string", "enum": ["round"] },
        "ports": { "type": "array", "items": port },
        "limits": { "type": "object", "additionalProperties": { "type": "integer" } },
        "source": source,
    }));
    let status = object(json!({ "ready": { "type": "boolean" } }));
    let mut crd = crd("Widget", object(json!({ "spec": spec, "status": status })));
    crd["spec"]["versions"][0]["subresources"] = json!({ "status": {} });
    crd
}

/// A folder with that CRD in `crds.json`.
fn with_crd() -> Scratch {
    let scratch = Scratch::default();
    scratch.write("crds.json", widget_crd().to_string());
    scratch
}

/// A folder with the files of a recorded fault.
fn with_fault(name: &str) -> Scratch {
    let scratch = Scratch::default();
    for file in std::fs::read_dir(crdsmith_tests::fixture("faults").join(name)).unwrap() {
        let file = file.unwrap();
        scratch.write(file.file_name().to_str().unwrap(), std::fs::read(file.path()).unwrap());
    }
    scratch
}

/// A manifest whose `spec` is on line 5.
fn widget(name: &str, spec: &str) -> String {
    format!("apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: {name}\nspec: {spec}\n")
}

/// The same as one line of JSON.
fn json_widget(name: &str, spec: Value) -> Value {
    json!({ "apiVersion": "example.com/v1", "kind": "Widget", "metadata": { "name": name }, "spec": spec })
}

/// The exit code and the two outputs.
fn run(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let messages = stderr(&output);
    assert!(!messages.contains("panicked"), "{messages}");
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap(), messages)
}

/// A run with `--format json`.
struct Run {
    code: i32,
    json: Value,
}

impl Run {
    fn of(command: &mut Command) -> Self {
        let (code, text, _) = run(command.args(["--format", "json"]));
        Self { code, json: serde_json::from_str(&text).unwrap() }
    }

    fn new(scratch: &Scratch, arguments: &str) -> Self {
        Self::of(&mut crdsmith!(scratch, &format!("validate {arguments}")))
    }

    /// Of one file, `in.yaml`, against the widget's CRD.
    fn on(text: impl AsRef<[u8]>) -> Self {
        let scratch = with_crd();
        scratch.write("in.yaml", text);
        Self::new(&scratch, "in.yaml --crds crds.json")
    }

    /// For each item of a list in the report, some of its values with spaces between them.
    fn list(items: &Value, keys: &str) -> Vec<String> {
        let text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
        let row =
            |item: &Value| Vec::from_iter(keys.split(' ').map(|key| text(&item[key]))).join(" ");
        items.as_array().unwrap().iter().map(row).collect()
    }

    fn results(&self, keys: &str) -> Vec<String> {
        Self::list(&self.json["results"], keys)
    }

    fn causes(&self, keys: &str) -> Vec<String> {
        let results = self.json["results"].as_array().unwrap().iter();
        results.flat_map(|result| Self::list(&result["causes"], keys)).collect()
    }

    fn errors(&self, keys: &str) -> Vec<String> {
        Self::list(&self.json["errors"], keys)
    }

    fn warnings(&self, keys: &str) -> Vec<String> {
        Self::list(&self.json["warnings"], keys)
    }
}
