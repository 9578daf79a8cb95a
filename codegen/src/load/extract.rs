//! Picks the CRDs out of a parsed document, and passes over other resources.

use std::{collections::BTreeSet, sync::Arc};

use serde_json::Value;

use super::tape::{Node, OddKey, SharedNode, Tape};
use super::{CRD_KIND, Manifest, Origin, document::Document, explain, template};
use crate::{Diagnostic, Diagnostics, Severity};

/// A CRD that has been parsed, and takes a tenth of the memory of its [`Manifest`].
pub(crate) struct Packed {
    node: SharedNode,
    /// The `apiVersion` of a `CustomResourceDefinitionList` around it.
    typed_list: Option<String>,
    document: Arc<Document>,
    pub origin: Origin,
}

impl Packed {
    /// The scalar at a path of keys, as it is written.
    pub fn text(&self, keys: &[&str]) -> Option<&str> {
        self.node.get().text_at(keys)
    }

    /// Returns nothing if it is a template that has not been rendered.
    pub fn unpack(self, diagnostics: &mut Diagnostics) -> Option<Manifest> {
        let Self { node, typed_list, document, origin } = self;
        let mut value = node.get().to_value(&mut |key, oddity| {
            if oddity == OddKey::Respelt {
                diagnostics.push(explain::odd_key(&document, key, oddity));
            }
        });
        if let (Value::Object(fields), Some(version)) = (&mut value, typed_list) {
            fields.entry("apiVersion").or_insert(version.into());
            fields.entry("kind").or_insert(CRD_KIND.into());
        }
        let problem = template::check(&value, &origin);
        let is_template = problem.as_ref().is_some_and(|it| it.severity == Severity::Error);
        diagnostics.extend(problem);
        (!is_template).then_some(Manifest { value, origin })
    }
}

/// What one document holds.
#[derive(Default)]
pub(super) struct Extracted {
    pub crds: Vec<Packed>,
    /// Parts of CRDs that a search of a folder came across, such as kustomize's patches.
    pub fragments: Vec<Packed>,
    pub other_kinds: BTreeSet<String>,
    pub diagnostics: Diagnostics,
}

pub(super) fn extract(document: Arc<Document>, tape: Tape) -> Extracted {
    let (tape, found) = (Arc::new(tape), Extracted::default());
    let mut finder = Finder { document: &document, tape: &tape, found };
    if let Some(root) = tape.root() {
        finder.visit(root, None, &|| Origin::new(Arc::clone(&document)));
    }
    finder.found
}

struct Finder<'a> {
    document: &'a Arc<Document>,
    tape: &'a Arc<Tape>,
    found: Extracted,
}

impl Finder<'_> {
    /// `typed_list` is the `apiVersion` of a `CustomResourceDefinitionList` around the node.
    fn visit(&mut self, node: Node<'_>, typed_list: Option<&str>, origin: &dyn Fn() -> Origin) {
        if node.is_list() {
            for (index, item) in node.items().enumerate() {
                self.visit(item, typed_list, &|| origin().index(index));
            }
            return;
        }
        if let Some(error) = joined_documents(node, self.document) {
            return self.found.diagnostics.push(error);
        }
        let text = |key| node.get(key).and_then(Node::text);
        match (text("kind"), node.get("items")) {
            (Some(CRD_KIND), _) => self.add(node, typed_list, origin()),
            // The server leaves the type out of the items of a typed list.
            (None, _) if typed_list.is_some() && node.is_map() => {
                self.add(node, typed_list, origin())
            }
            (Some(kind @ ("List" | "CustomResourceDefinitionList")), items) => {
                let typed_list = text("apiVersion").filter(|_| kind != "List");
                if let Some(items) = items.filter(|items| items.is_list()) {
                    self.visit(items, typed_list, &|| origin().key("items"));
                }
            }
            (kind, _)
                if text("apiVersion").is_some_and(|it| it.starts_with("apiextensions.k8s.io/"))
                    && node.get("spec").is_some() =>
            {
                let problem = kind.map_or("is missing".into(), |kind| format!("is `{kind}`"));
                let error = origin().key("kind").error(format!("the `kind` of this CRD {problem}"));
                self.found.diagnostics.push(error.help(format!("write `kind: {CRD_KIND}`")));
            }
            (kind, _) => {
                self.found.other_kinds.extend(kind.map(|kind| kind.chars().take(63).collect()))
            }
        }
    }

    fn add(&mut self, node: Node<'_>, typed_list: Option<&str>, origin: Origin) {
        let lacks = |key| node.get("spec").and_then(|spec| spec.get(key)).is_none_or(Node::is_null);
        let is_fragment = lacks("group") && lacks("names") && self.document.source.found_in_folder;
        let found = if is_fragment { &mut self.found.fragments } else { &mut self.found.crds };
        found.push(Packed {
            node: SharedNode::new(self.tape, node),
            typed_list: typed_list.map(str::to_owned),
            document: Arc::clone(self.document),
            origin,
        });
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
