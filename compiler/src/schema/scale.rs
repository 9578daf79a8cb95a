//! The paths of the scale subresource.

use serde_json::Value;

use super::envelope;

/// Where the scale subresource finds its values. Each path is a list of keys from the root.
pub struct Scale {
    /// The keys of `specReplicasPath`.
    pub spec_replicas: Vec<String>,
    /// The keys of `statusReplicasPath`.
    pub status_replicas: Vec<String>,
    /// The keys of `labelSelectorPath`, if there is one.
    pub label_selector: Option<Vec<String>>,
}

impl Scale {
    /// Gives nothing unless both paths that the server requires are there.
    pub(super) fn read(scale: &Value) -> Option<Self> {
        Some(Self {
            spec_replicas: keys(&scale["specReplicasPath"])?,
            status_replicas: keys(&scale["statusReplicasPath"])?,
            label_selector: keys(&scale["labelSelectorPath"]),
        })
    }
}

/// The server splits these paths at each dot, and knows no quoting in them.
fn keys(path: &Value) -> Option<Vec<String>> {
    Some(envelope::text(path)?.trim_start_matches('.').split('.').map(str::to_owned).collect())
}
