//! What a CRD is called, known before it is checked, and even if it does not parse.

use super::limits::Budget;
use super::tape::{Node, Tape};

/// The `kind` of a CRD.
pub const CRD_KIND: &str = "CustomResourceDefinition";
/// The `kind` of Crossplane's definitions, from which it makes CRDs.
pub(super) const XRD_KIND: &str = "CompositeResourceDefinition";

/// The names in a CRD. One that is missing, or is left to Helm, is not known.
#[derive(Clone, Default)]
pub struct CrdNames {
    /// `metadata.name`.
    pub name: Option<String>,
    pub group: Option<String>,
    pub kind: Option<String>,
    /// The versions' names. Empty if any of them is not known.
    pub versions: Vec<String>,
}

/// The paths of the fields of [`CrdNames`], and then of the resource's own kind.
const PATHS: [&[&str]; 5] = [
    &["metadata", "name"],
    &["spec", "group"],
    &["spec", "names", "kind"],
    &["spec", "versions", "name"],
    &["kind"],
];

impl CrdNames {
    pub(super) fn of(crd: Node<'_>) -> Self {
        let mut found = PATHS.map(|path| texts(crd, path));
        if found[3].is_empty() {
            // v1beta1 may have one `version` instead.
            found[3] = texts(crd, &["spec", "version"]);
        }
        Self::from_texts(found)
    }

    /// Reads the names of a document that does not parse, such as a template, a line at a time.
    /// Indentation tells which keys a line is under. Nothing is known unless it is exactly one CRD.
    pub(super) fn guess(text: &str) -> Self {
        let (mut found, mut above) = (PATHS.map(|_| Vec::new()), Vec::<(usize, &str)>::new());
        for line in text.lines() {
            let entry = line.trim_start_matches([' ', '-']);
            let is_key = entry.starts_with(|c: char| c.is_ascii_alphabetic());
            let Some((key, _)) = entry.split_once(':').filter(|_| is_key) else { continue };
            let indent = line.len() - entry.len();
            above.truncate(above.partition_point(|(outer, _)| *outer < indent));
            above.push((indent, key));
            for (path, found) in PATHS.iter().zip(&mut found) {
                if above.iter().map(|(_, key)| key).eq(path.iter().take(above.len()))
                    && let Ok(tape) = Tape::parse(entry, &Budget::default())
                    && let Some(root) = tape.root()
                {
                    found.extend(texts(root, &path[above.len() - 1..]));
                }
            }
        }
        if found[4] == [CRD_KIND] { Self::from_texts(found) } else { Self::default() }
    }

    fn from_texts([name, group, kind, mut versions, _]: [Vec<String>; 5]) -> Self {
        let is_known = |text: &String| !text.is_empty() && !text.contains("{{");
        let only =
            |mut texts: Vec<String>| texts.pop().filter(|it| texts.is_empty() && is_known(it));
        if !versions.iter().all(is_known) {
            versions.clear();
        }
        Self { name: only(name), group: only(group), kind: only(kind), versions }
    }

    /// The group and the kind, if both are known.
    pub fn key(&self) -> Option<(String, String)> {
        self.group.clone().zip(self.kind.clone())
    }
}

/// The scalars at a path of keys, through every item of a list on the way.
fn texts(node: Node<'_>, path: &[&str]) -> Vec<String> {
    match path {
        [] => Vec::from_iter(node.text_at(&[]).map(str::to_owned)),
        _ if node.is_list() => node.items().flat_map(|item| texts(item, path)).collect(),
        [key, rest @ ..] => node.get(key).map(|value| texts(value, rest)).unwrap_or_default(),
    }
}
