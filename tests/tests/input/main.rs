//! The files that people really have: their forms, their mistakes and their limits.

mod forms;
mod kubectl;
mod limits;
mod messages;
mod repository;

use crdsmith::{Diagnostics, Generated, Input, Settings};

fn generate(inputs: impl IntoIterator<Item = Input>) -> Result<Generated, Diagnostics> {
    let mut settings = Settings::default();
    settings.inputs.extend(inputs);
    crdsmith::generate(&settings)
}

fn text(text: &str) -> Input {
    Input::Text { name: "in.yaml".to_owned(), text: text.to_owned() }
}

/// The path and text of every generated file.
fn files(generated: &Generated) -> Vec<(String, String)> {
    generated.files().map(|(path, text)| (path.to_owned(), text.to_owned())).collect()
}

/// The one CRD that the generated code embeds.
fn embedded_crd(generated: &Generated) -> serde_json::Value {
    let (_, json) = generated.files().find(|(path, _)| path.ends_with(".crd.json")).unwrap();
    let mut crd: serde_json::Value = serde_json::from_str(json).unwrap();
    crd.as_object_mut().unwrap().remove("//");
    crd
}
