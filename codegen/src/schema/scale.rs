//! Checks the paths of the scale subresource.

use serde_json::Value;

use super::{Schema, envelope};
use crate::{Diagnostics, load::Origin};

/// Where the scale subresource finds its values. Each path is a list of keys from the root.
pub(crate) struct Scale {
    pub spec_replicas: Vec<String>,
    pub status_replicas: Vec<String>,
    pub label_selector: Option<Vec<String>>,
}

impl Scale {
    pub(super) fn check(
        scale: &Value,
        schema: &Schema,
        origin: &Origin,
        diagnostics: &mut Diagnostics,
    ) -> Option<Self> {
        scale.as_object()?;
        for key in ["specReplicasPath", "statusReplicasPath"] {
            if envelope::text(&scale[key]).is_none() {
                let warning = origin.warning(format!("`{key}` is missing, so the API server refuses this CRD and no scale client is generated"));
                diagnostics.push(warning.help("add it, or remove the scale subresource"));
            }
        }
        let mut path = |key| {
            let text = envelope::text(&scale[key])?;
            let keys: Vec<_> = text.trim_start_matches('.').split('.').map(str::to_owned).collect();
            if !holds(schema, &keys) {
                let warning = origin.key(key).warning(format!(
                    "the schema has no field `{text}`, so the API server will prune it"
                ));
                diagnostics.push(warning.help("add the field to the schema, or correct the path"));
            }
            Some(keys)
        };
        let (spec, status) = (path("specReplicasPath"), path("statusReplicasPath"));
        Some(Self {
            label_selector: path("labelSelectorPath"),
            spec_replicas: spec?,
            status_replicas: status?,
        })
    }
}

fn holds(schema: &Schema, keys: &[String]) -> bool {
    let Some((key, rest)) = keys.split_first() else {
        return true;
    };
    match schema.properties.get(key).or(schema.values()) {
        Some(child) => holds(child, rest),
        None => schema.keeps_unknown(),
    }
}
