//! `deploy/admission.yaml`, which has the API server ask the webhook about each write.

use std::collections::BTreeMap;

use crdsmith_compiler::webhook::Deployment;
use serde_json::Value;

use crate::model::Model;
use crate::output::embedded;

/// The group whose members may always restore a backup.
const RESTORERS: &str = "crdsmith:restorers";

/// The file's text. `values` are those that all the webhook's templates share.
pub(super) fn text(deployment: &Deployment, model: &Model<'_>, values: &[(&str, &str)]) -> String {
    let fill = |template: &str, more: &[(&str, &str)]| {
        embedded::template(&format!("webhook/{template}.yaml"), &[values, more].concat())
    };
    let rules = rules(deployment, model);
    let [guard, servable] = ["guard", "servable"]
        .map(|step| fill("admission-hook", &[("step", step), ("rules", &rules)]));
    let parts = [
        ("guard", guard.trim_end()),
        ("servable", servable.trim_end()),
        ("not-a-restorer", &not_a_restorer(deployment)),
    ];
    fill("admission", &parts)
}

/// A rule for each group. It matches any version, so that one which is added to a CRD is guarded
/// from its first request. Without such kinds the list is empty, and applying it clears the old one.
fn rules(deployment: &Deployment, model: &Model<'_>) -> String {
    let mut groups = BTreeMap::<&str, Vec<String>>::new();
    for crd in model.kinds().map(|kind| kind.crd).filter(|crd| deployment.converts(crd)) {
        let resources = [crd.plural.clone(), format!("{}/status", crd.plural)];
        groups.entry(&crd.group).or_default().extend(resources);
    }
    let mut lines = Vec::new();
    for (group, resources) in groups {
        lines.extend([
            format!("- apiGroups: [{}]", Value::from(group)),
            r#"  apiVersions: ["*"]"#.to_owned(),
            "  operations: [CREATE, UPDATE]".to_owned(),
            "  resources:".to_owned(),
        ]);
        lines.extend(resources.into_iter().map(|name| format!("    - {}", Value::from(name))));
    }
    if lines.is_empty() {
        return " []".to_owned();
    }
    lines.iter().flat_map(|line| ["\n      ", line]).collect()
}

/// A CEL expression, as a YAML string. It is printable ASCII, which JSON and YAML quote alike.
fn not_a_restorer(deployment: &Deployment) -> String {
    let groups = [RESTORERS].into_iter().chain(deployment.restorer_groups.iter().map(|it| &**it));
    let mut expression =
        format!("!request.userInfo.?groups.orValue([]).exists(it, it in {})", cel_list(groups));
    if !deployment.restorer_users.is_empty() {
        let users = cel_list(deployment.restorer_users.iter().map(|it| &**it));
        expression += &format!(" && !(request.userInfo.?username.orValue('') in {users})");
    }
    Value::from(expression).to_string()
}

fn cel_list<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    let escape = |letter: char| match letter {
        ' '..='~' if !matches!(letter, '\'' | '\\') => letter.to_string(),
        _ => format!("\\U{:08x}", u32::from(letter)),
    };
    let quoted = texts.map(|text| format!("'{}'", text.chars().map(escape).collect::<String>()));
    format!("[{}]", quoted.collect::<Vec<_>>().join(", "))
}
