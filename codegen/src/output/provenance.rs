//! Names each source and its version in the generated crate.

use crdsmith_compiler::sources::Pin;
use toml_edit::{Array, InlineTable};

use super::manifest::one_a_line;
use crate::markdown::code;

/// A paragraph and a list, to follow another paragraph. With no sources it is empty.
pub(super) fn markdown(pins: &[Pin]) -> String {
    let item = |pin: &Pin| {
        format!("\n- {}: {} at {}", code(&pin.name), code(pin.address()), code(&pin.version()))
    };
    match String::from_iter(pins.iter().map(item)) {
        items if items.is_empty() => items,
        items => format!("\n\nThe CRDs come from:\n{items}"),
    }
}

/// The value of `package.metadata.crdsmith.sources`, if there are sources.
pub(super) fn metadata(pins: &[Pin]) -> Option<Array> {
    let entry = |pin: &Pin| {
        let Pin { git, tag, branch, commit, url, files, .. } = pin;
        let digest = url.as_ref().and(files.values().next()).cloned();
        let values = [
            ("git", git),
            ("tag", tag),
            ("branch", branch),
            ("commit", commit),
            ("url", url),
            ("digest", &digest),
        ];
        let given = values.into_iter().filter_map(|(key, value)| Some((key, value.as_ref()?)));
        InlineTable::from_iter([("name", &pin.name)].into_iter().chain(given))
    };
    (!pins.is_empty()).then(|| one_a_line(pins.iter().map(entry)))
}
