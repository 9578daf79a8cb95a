//! Picks the objects out of a parsed document.

use crdsmith_compiler::load::tape::{Node, Tape};
use crdsmith_compiler::load::{document::Document, explain, extract};
use crdsmith_compiler::{Diagnostic, Place};
use serde_json::Value;

use super::FieldPlaces;

/// One resource as it was written, not yet checked. It costs little until it is made a value.
pub struct ManifestObject<'a> {
    /// The `apiVersion`, which is empty if it is missing.
    pub api_version: &'a str,
    /// The `kind`, which is empty if it is missing.
    pub kind: &'a str,
    /// Whether a kustomization names its file as a patch.
    pub is_patch: bool,
    node: Node<'a>,
    document: &'a Document,
}

impl<'a> ManifestObject<'a> {
    /// The API group, which is empty for the core one.
    pub fn group(&self) -> &'a str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    /// The text at a path of keys, or else nothing.
    pub fn text(&self, keys: &[&str]) -> &'a str {
        text(self.node, keys)
    }

    /// Where the object starts.
    pub fn place(&self) -> Place {
        self.document.place(self.node.offset)
    }

    /// The byte of its document at which it starts.
    pub fn offset(&self) -> usize {
        self.node.offset
    }

    /// Where each of its fields is.
    pub fn fields(&self) -> FieldPlaces<'a> {
        FieldPlaces::of(self.node, self.document)
    }

    /// How many values it has, at any depth. Each 40 bytes of text count as one more.
    pub fn count_values(&self) -> usize {
        fn count(node: Node<'_>) -> usize {
            let mut below = node.items().map(count).sum::<usize>();
            node.for_each_entry(&mut |_, value| below += count(value));
            1 + below + node.text().map_or(0, |text| text.len() / 40)
        }
        count(self.node)
    }

    /// The JSON that the server would get. A key that is not read as it looks is reported.
    pub fn to_value(&self, problems: &mut Vec<Diagnostic>) -> Value {
        let mut value = self.node.to_value(&mut |key, oddity| {
            problems.push(explain::odd_key(self.document, key, oddity));
        });
        for (key, implied) in [("apiVersion", self.api_version), ("kind", self.kind)] {
            if value[key].is_null() && !implied.is_empty() {
                value[key] = implied.into();
            }
        }
        value
    }
}

fn text<'a>(node: Node<'a>, keys: &[&str]) -> &'a str {
    node.text_at(keys).unwrap_or_default()
}

/// The objects of a document, with `List`s opened, and an error for each thing that is none.
pub(super) fn all<'a>(
    document: &'a Document,
    tape: &'a Tape,
    is_patch: bool,
) -> Vec<Result<ManifestObject<'a>, Diagnostic>> {
    let mut finder = ObjectFinder { document, is_patch, found: Vec::new() };
    if let Some(root) = tape.root() {
        finder.visit(root, ("", ""), !document.source.found_in_folder && !is_patch);
    }
    finder.found
}

struct ObjectFinder<'a> {
    document: &'a Document,
    is_patch: bool,
    found: Vec<Result<ManifestObject<'a>, Diagnostic>>,
}

impl<'a> ObjectFinder<'a> {
    /// `implied` is the type that a list around the node gives its items. `is_meant` is whether the
    /// node has to be an object, which a file that a search came across does not.
    fn visit(&mut self, node: Node<'a>, implied: (&'a str, &'a str), is_meant: bool) {
        if node.is_list() {
            return node.items().for_each(|item| self.visit(item, implied, is_meant));
        }
        if node.is_null() || (node.is_map() && node.items().next().is_none()) {
            return;
        }
        if let Some(error) = extract::joined_documents(node, self.document) {
            return self.found.push(Err(error));
        }
        let (api_version, kind) = match (text(node, &["apiVersion"]), text(node, &["kind"])) {
            // The server leaves the type out of the items of a typed list.
            ("", "") if node.is_map() && !implied.1.is_empty() => implied,
            written => written,
        };
        // A custom kind may end in `List` too, but then its objects have names.
        if let Some(item_kind) = kind.strip_suffix("List")
            && (item_kind.is_empty() || text(node, &["metadata", "name"]).is_empty())
            && let Some(items) = node.get("items").filter(|it| it.is_list() || it.is_null())
        {
            return self.visit(items, (api_version, item_kind), true);
        }
        if (api_version, kind) == ("v1", "List") {
            let error =
                self.document.place(node.offset).error("this `List` has no list of `items`");
            return self
                .found
                .push(Err(error.help("put its objects under `items`, each after a `-`")));
        }
        // A slip in one key must not hide an object, and one such key does not make a chart one.
        let types = [api_version, kind].into_iter().filter(|it| !it.is_empty()).count();
        let parts = || ["metadata", "spec"].into_iter().filter_map(|key| node.get(key)).count();
        if types == 2 || (is_meant && types == 1) || types + parts() >= 2 {
            let Self { document, is_patch, .. } = *self;
            self.found.push(Ok(ManifestObject { api_version, kind, is_patch, node, document }));
        } else if is_meant {
            let error = self.document.place(node.offset).error("this is not a Kubernetes object");
            self.found.push(Err(error.help("an object is a map with `apiVersion` and `kind`")));
        }
    }
}
