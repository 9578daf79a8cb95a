//! The paths and selectors that settings use to point into CRDs.

use crate::schema::{Crd, Version};

/// One step of a field path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Segment {
    /// `.key`, or `["key"]` for one with dots or brackets.
    Key(String),
    /// `[*]`: every item of a list or value of a map.
    Each,
}

/// Reads a path such as `spec.containers[*].resources`.
pub(crate) fn parse_path(text: &str) -> Option<Vec<Segment>> {
    let mut segments = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let quoted = [("[\"", "\"]"), ("['", "']")]
            .into_iter()
            .find_map(|(open, close)| rest.strip_prefix(open)?.split_once(close));
        let (segment, after) =
            if let Some(after) = rest.strip_prefix("[*]").or(rest.strip_prefix("[]")) {
                (Segment::Each, after)
            } else if let Some((key, after)) = quoted {
                (Segment::Key(key.to_owned()), after)
            } else {
                let plain = rest.strip_prefix('.').or(segments.is_empty().then_some(rest))?;
                let (key, after) = plain.split_at(plain.find(['.', '[']).unwrap_or(plain.len()));
                (Segment::Key((!key.is_empty()).then(|| key.to_owned())?), after)
            };
        segments.push(segment);
        rest = after;
    }
    (!segments.is_empty()).then_some(segments)
}

/// Whether each `/`-separated part of `selector` is this version's group, kind or name.
pub(crate) fn selects(selector: &str, crd: &Crd, version: &Version) -> bool {
    selector.split('/').all(|part| part == crd.group || part == crd.kind || part == version.name)
}

/// Selectors to suggest in place of one that matches nothing.
pub(crate) fn selectors(crds: &[Crd]) -> impl Iterator<Item = String> {
    crds.iter().flat_map(|crd| {
        let versions = crd.versions.iter().map(|version| format!("{}/{}", crd.kind, version.name));
        [crd.kind.clone(), crd.group.clone()].into_iter().chain(versions)
    })
}

/// Writes a path as [`parse_path`] reads it.
pub(crate) fn path_text(path: &[Segment]) -> String {
    let mut text = String::new();
    for segment in path {
        match segment {
            Segment::Each => text += "[*]",
            Segment::Key(key) if key.contains("\"]") => text += &format!("['{key}']"),
            Segment::Key(key) if key.is_empty() || key.contains(['.', '[']) => {
                text += &format!("[\"{key}\"]");
            }
            Segment::Key(key) if text.is_empty() => text += key,
            Segment::Key(key) => text += &format!(".{key}"),
        }
    }
    text
}
