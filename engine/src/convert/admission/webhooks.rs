//! The webhooks that have an API server call the checks of this module.

use serde_json::{Value, json};

/// The group whose members may always restore a backup.
const RESTORERS: &str = "crdsmith:restorers";

/// Passes over an update of finalizers or owners, so that those work while the webhook is down.
const CHANGES_CONTENTS: &str = "oldObject == null \
    || object.metadata.?annotations != oldObject.metadata.?annotations \
    || object.metadata.?labels != oldObject.metadata.?labels \
    || size(object) != size(oldObject) \
    || object.exists(key, key != 'metadata' && object[?key] != oldObject[?key])";

/// The admission webhooks that guard the carried data of some kinds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Guards<'a> {
    /// The group and plural of each kind.
    pub resources: &'a [(&'a str, &'a str)],
    /// The users whose writes of carried data are taken as they are.
    pub restorer_users: &'a [String],
    /// The groups of such users, besides `crdsmith:restorers`.
    pub restorer_groups: &'a [String],
}

impl Guards<'_> {
    /// The `webhooks` of a mutating configuration, and those of a validating one. Each is named
    /// `<name>.<domain>`, and `client_config` says how the server reaches a path.
    ///
    /// The mutating configuration needs a name that begins with `0-`, so that it runs first.
    pub fn webhooks(&self, domain: &str, client_config: impl Fn(&str) -> Value) -> [Value; 2] {
        let conditions = [
            json!({"name": "changes-contents", "expression": CHANGES_CONTENTS}),
            json!({"name": "not-a-restorer", "expression": self.is_no_restorer()}),
        ];
        let webhook = |name: &str, path: &str, endpoints: &[&str], conditions: &[Value]| {
            json!({
                "name": format!("{name}.{domain}"),
                "clientConfig": client_config(path),
                "admissionReviewVersions": ["v1"],
                "sideEffects": "None",
                "failurePolicy": "Fail",
                "matchPolicy": "Exact",
                "rules": self.rules(endpoints),
                "matchConditions": conditions,
            })
        };
        let (both, status) = (&["", "/status"], &["/status"]);
        [
            json!([webhook("guard", "/admit/guard", both, &conditions)]),
            json!([
                webhook("servable", "/admit/servable", both, &conditions[..1]),
                // A later mutating webhook may add an item that the stored annotations hold data for.
                // A restorer does just that, so the check cannot be a part of `servable`.
                webhook("status", "/admit/guard", status, &conditions),
            ]),
        ]
    }

    /// They match any version, so that a version is guarded from its first request.
    fn rules(&self, endpoints: &[&str]) -> Value {
        let rule = |(group, plural): &(&str, &str)| {
            let resources = Vec::from_iter(endpoints.iter().map(|it| format!("{plural}{it}")));
            json!({
                "apiGroups": [group],
                "apiVersions": ["*"],
                "operations": ["CREATE", "UPDATE"],
                "resources": resources,
            })
        };
        self.resources.iter().map(rule).collect()
    }

    /// A CEL expression.
    fn is_no_restorer(&self) -> String {
        let groups = [RESTORERS].into_iter().chain(self.restorer_groups.iter().map(|it| &**it));
        let mut expression =
            format!("!request.userInfo.?groups.orValue([]).exists(it, it in {})", cel_list(groups));
        if !self.restorer_users.is_empty() {
            let users = cel_list(self.restorer_users.iter().map(|it| &**it));
            expression += &format!(" && !(request.userInfo.?username.orValue('') in {users})");
        }
        expression
    }
}

/// A CEL list of strings, in printable ASCII with no space that YAML could fold.
fn cel_list<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    let escape = |letter: char| match letter {
        '!'..='~' if !matches!(letter, '\'' | '\\') => letter.to_string(),
        _ => format!("\\U{:08x}", u32::from(letter)),
    };
    let quoted = texts.map(|text| format!("'{}'", text.chars().map(escape).collect::<String>()));
    format!("[{}]", quoted.collect::<Vec<_>>().join(", "))
}
