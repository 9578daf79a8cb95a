//! `metadata.ownerReferences`: `ValidateOwnerReferences` in `k8s.io/apimachinery/pkg/api/validation`.

use serde_json::Value;

use super::metadata::{Checker, items, text};
use super::{Reason, Subject};
use crate::{Release, go};

const OWNERS: &str = "ownerReferences";

/// Each cause for a further controller quotes every owner, so without a limit they grow as a square.
const MOST_RIVAL_CONTROLLERS: usize = 8;

impl Checker<'_> {
    pub(super) fn owners(&mut self) {
        let (owners, mut controller) = (items(self.metadata, OWNERS), None);
        let mut rivals = 0;
        for (index, owner) in owners.iter().enumerate() {
            self.owner(index, owner);
            match (controller, &owner["controller"]) {
                (None, Value::Bool(true)) => controller = Some(owner),
                // The server drops an exact repeat.
                (Some(first), Value::Bool(true))
                    if first != owner && rivals < MOST_RIVAL_CONTROLLERS =>
                {
                    rivals += 1;
                    let why = format!(
                        "Only one reference can have Controller set to true. \
                         Found \"true\" in references for {}/{} and {}/{}",
                        text(first, "kind"),
                        text(first, "name"),
                        text(owner, "kind"),
                        text(owner, "name"),
                    );
                    let all = Vec::from_iter(owners.iter().map(owner_json)).join(",");
                    self.refuse_showing(self.subject(OWNERS), format!("[{all}]"), &why);
                }
                _ => {}
            }
        }
    }

    fn owner(&mut self, index: usize, owner: &Value) {
        let release = self.release;
        let list = self.subject(OWNERS);
        // Before 1.37 the server leaves the owner's index out of the field.
        let field = |key: Option<&str>| {
            let (mut path, mut field) = (list.path.index(index), list.field.clone());
            field.extend((release >= Release::V1_37).then(|| format!("[{index}]")));
            if let Some(key) = key {
                (path, field) = (path.key(key), format!("{field}.{key}"));
            }
            Subject { path, field }
        };
        let api_version = text(owner, "apiVersion");
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let is_malformed = version.is_empty() || version.contains('/');
        for key in ["apiVersion", "kind", "name", "uid"] {
            let (reason, why) = match (key, text(owner, key)) {
                (_, "") if release >= Release::V1_37 => {
                    (Reason::Required, "must not be empty".to_owned())
                }
                ("apiVersion", _) if !is_malformed => continue,
                ("apiVersion", _) if release >= Release::V1_37 => {
                    (Reason::Invalid, "must be <group>/<version> or <version>".to_owned())
                }
                ("apiVersion", _) => (Reason::Invalid, "version must not be empty".to_owned()),
                (_, "") if release >= Release::V1_34 => {
                    (Reason::Invalid, "must not be empty".to_owned())
                }
                (_, "") => (Reason::Invalid, format!("{key} must not be empty")),
                _ => continue,
            };
            self.fail_at(reason, field(Some(key)), &owner[key], &why);
        }
        if (group, version, text(owner, "kind")) == ("", "v1", "Event") {
            let why = "/v1, Kind=Event is disallowed from being an owner";
            self.refuse_showing(field(None), owner_json(owner), why);
        }
    }
}

/// An owner as JSON, with its keys in the order of the server's struct.
fn owner_json(owner: &Value) -> String {
    let keys = ["apiVersion", "kind", "name", "uid", "controller", "blockOwnerDeletion"];
    let keys = keys.into_iter().filter(|key| !owner[key].is_null());
    let entries = keys.map(|key| format!("\"{key}\":{}", go::json(&owner[key])));
    format!("{{{}}}", Vec::from_iter(entries).join(","))
}
