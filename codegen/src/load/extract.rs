//! Picks the CRDs out of a parsed document, and passes over other resources.

use std::{collections::BTreeSet, sync::Arc};

use serde_json::Value;

use super::tape::{Node, OddKey, Tape};
use super::{CRD_KIND, Manifest, Origin, document::Document, explain, template};
use crate::{Diagnostic, Diagnostics, Severity};

/// What one document holds.
#[derive(Default)]
pub(super) struct Extracted {
    pub manifests: Vec<Manifest>,
    /// Parts of CRDs that a search of a folder came across, such as kustomize's patches.
    pub fragments: Vec<Manifest>,
    pub other_kinds: BTreeSet<String>,
    pub diagnostics: Diagnostics,
}

pub(super) fn extract(document: &Arc<Document>, tape: &Tape) -> Extracted {
    let mut extracted = Extracted::default();
    if let Some(root) = tape.root() {
        extracted.visit(root, None, &|| Origin::new(Arc::clone(document)), document);
    }
    extracted
}

impl Extracted {
    /// `typed_list` is the `apiVersion` of a `CustomResourceDefinitionList` around the node.
    fn visit(
        &mut self,
        node: Node<'_>,
        typed_list: Option<&str>,
        origin: &dyn Fn() -> Origin,
        document: &Document,
    ) {
        if node.is_list() {
            for (index, item) in node.items().enumerate() {
                self.visit(item, typed_list, &|| origin().index(index), document);
            }
            return;
        }
        if let Some(error) = joined_documents(node, document) {
            return self.diagnostics.push(error);
        }
        let text = |key| node.get(key).and_then(Node::text);
        match (text("kind"), node.get("items")) {
            (Some(CRD_KIND), _) => self.add(node, typed_list, origin(), document),
            // The server leaves the type out of the items of a typed list.
            (None, _) if typed_list.is_some() => self.add(node, typed_list, origin(), document),
            (Some(kind @ ("List" | "CustomResourceDefinitionList")), items) => {
                let typed_list = text("apiVersion").filter(|_| kind != "List");
                if let Some(items) = items.filter(|items| items.is_list()) {
                    self.visit(items, typed_list, &|| origin().key("items"), document);
                }
            }
            (kind, _)
                if text("apiVersion").is_some_and(|it| it.starts_with("apiextensions.k8s.io/"))
                    && node.get("spec").is_some() =>
            {
                let problem = kind.map_or("is missing".into(), |kind| format!("is `{kind}`"));
                let error = origin().key("kind").error(format!("the `kind` of this CRD {problem}"));
                self.diagnostics.push(error.help(format!("write `kind: {CRD_KIND}`")));
            }
            (kind, _) => self.other_kinds.extend(kind.map(|kind| kind.chars().take(63).collect())),
        }
    }

    fn add(&mut self, node: Node<'_>, version: Option<&str>, origin: Origin, document: &Document) {
        let mut value = node.to_value(&mut |key, oddity| {
            if oddity == OddKey::Respelt {
                self.diagnostics.push(explain::odd_key(document, key, oddity));
            }
        });
        if let (Value::Object(fields), Some(version)) = (&mut value, version) {
            fields.entry("apiVersion").or_insert(version.into());
            fields.entry("kind").or_insert(CRD_KIND.into());
        }
        if let Some(problem) = template::check(&value, &origin) {
            let is_error = problem.severity == Severity::Error;
            self.diagnostics.push(problem);
            if is_error {
                return;
            }
        }
        let is_partial = ["group", "names"].iter().all(|key| value["spec"][key].is_null());
        let manifest = Manifest { value, origin };
        if is_partial && document.source.found_in_folder {
            self.fragments.push(manifest);
        } else if manifest.value.is_object() {
            self.manifests.push(manifest);
        }
    }
}

/// Files joined without `---` parse as one map, whose last resource would hide the others.
pub(super) fn joined_documents(node: Node<'_>, document: &Document) -> Option<Diagnostic> {
    let keys = || node.items().take_while(|_| node.is_map()).step_by(2);
    let second = |name| keys().filter(|key| key.text() == Some(name)).nth(1).map(|key| key.offset);
    let start = second("kind")?.min(second("apiVersion")?);
    second("metadata")?;
    let error = document.place(start).error("another resource starts here, in the same document");
    Some(error.help("put `---` on a line of its own before it"))
}
