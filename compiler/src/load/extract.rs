//! Picks the CRDs out of a parsed document, and passes over other resources.

use std::{collections::BTreeSet, sync::Arc};

use super::names::{CRD_KIND, CrdNames, XRD_KIND};
use super::packed::{Need, Packed, ParsedCrd};
use super::tape::{Node, SharedNode, Tape};
use super::{document::Document, origin::Origin, template::TemplateAction};
use crate::diagnostic::{Diagnostic, Diagnostics};

/// What one document holds.
#[derive(Default)]
pub struct Extracted {
    /// The CRDs, which have not been checked yet.
    pub crds: Vec<Packed>,
    /// Crossplane's definitions, which have a CRD's names.
    pub xrds: Vec<Packed>,
    pub(crate) other_kinds: BTreeSet<String>,
    pub(crate) diagnostics: Diagnostics,
}

/// Picks the CRDs out of a parsed document, which may be a list of objects.
pub fn extract(document: Arc<Document>, tape: Tape) -> Extracted {
    let (tape, found) = (document.share(tape), Extracted::default());
    let has_braces = document.text().contains("{{");
    let mut finder = CrdFinder { document: &document, tape: &tape, has_braces, found };
    if let Some(root) = tape.root() {
        finder.visit(root, None, &|| Origin::new(Arc::clone(&document)));
    }
    finder.found
}

struct CrdFinder<'a> {
    document: &'a Arc<Document>,
    tape: &'a Arc<Tape>,
    /// Whether the text has `{{`. If not, there is no need to look for a template's actions.
    has_braces: bool,
    found: Extracted,
}

impl CrdFinder<'_> {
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
            // Kustomize's settings name the kind in this way, to say what they apply to.
            (Some(CRD_KIND), _)
                if self.document.source.found_in_folder
                    && ["metadata", "spec"].iter().all(|key| node.get(key).is_none()) => {}
            (Some(CRD_KIND), _) => self.found.crds.push(self.pack(node, typed_list, origin())),
            (Some(XRD_KIND), _) if node.get("spec").is_some() => {
                self.found.xrds.push(self.pack(node, None, origin()));
            }
            // The server leaves the type out of the items of a typed list.
            (None, _) if typed_list.is_some() && node.is_map() => {
                self.found.crds.push(self.pack(node, typed_list, origin()));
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
                let content = Err(error.help(format!("write `kind: {CRD_KIND}`")));
                self.found.crds.push(Packed { content, ..self.pack(node, None, origin()) });
            }
            (kind, _) => {
                self.found.other_kinds.extend(kind.map(|kind| kind.chars().take(63).collect()))
            }
        }
    }

    fn pack(&self, node: Node<'_>, typed_list: Option<&str>, origin: Origin) -> Packed {
        let content = Ok(ParsedCrd {
            node: SharedNode::new(self.tape, node),
            typed_list: typed_list.map(str::to_owned),
            action: self.has_braces.then(|| TemplateAction::find(node, &origin)).flatten(),
        });
        let document = Arc::clone(self.document);
        Packed { names: CrdNames::of(node), need: Need::Whole, origin, document, content }
    }
}

/// Files joined without `---` parse as one map, whose last resource would hide the others.
pub fn joined_documents(node: Node<'_>, document: &Document) -> Option<Diagnostic> {
    let keys = || node.items().take_while(|_| node.is_map()).step_by(2);
    let second = |name| keys().filter(|key| key.text() == Some(name)).nth(1).map(|key| key.offset);
    let start = second("kind")?.min(second("apiVersion")?);
    second("metadata")?;
    let error = document.place(start).error("another resource starts here, in the same document");
    Some(error.help("put `---` on a line of its own before it"))
}
