//! Tells a Helm template that has not been rendered from a CRD that only speaks of templates.

use super::{origin::Origin, tape::Node};
use crate::diagnostic::{Diagnostic, Place};
use crdsmith_engine::Location;

/// What to tell someone who has given a Helm template as input.
pub const HELP: &str =
    "render the chart first: pipe in `helm template --include-crds <CHART>`, with `-` as the input";

pub(super) fn unrendered(place: Place) -> Diagnostic {
    let error = place.error("this is a Helm template that has not been rendered").help(HELP);
    Diagnostic { is_about_template: true, ..error }
}

/// Whether the inside of an action has one of Helm's own objects or functions.
fn is_helm_action(action: &str) -> bool {
    const WORDS: [&str; 7] = [
        ".Values",
        ".Release.",
        ".Chart.",
        ".Capabilities.",
        ".Files.",
        "include \"",
        "template \"",
    ];
    WORDS.iter().any(|word| action.contains(word))
}

fn has_helm_action(text: &str) -> bool {
    let mut actions = text.split("{{").skip(1).filter_map(|rest| rest.split_once("}}"));
    actions.any(|(action, _)| is_helm_action(action))
}

/// The offset of a template action that explains why a document fails to parse at `fault`.
pub(super) fn action_near(text: &str, fault: usize) -> Option<usize> {
    let mut start = 0;
    text.split_inclusive('\n').find_map(|line| {
        let bytes = start..start + line.len();
        start = bytes.end;
        let (before, action) = line.split_once("{{")?;
        // Descriptions have actions too, so one that is not at the fault must stand where only a
        // template's can: outside all text, or as a whole key or value.
        let is_bare = before.trim_end().is_empty() || before.trim_end().ends_with([':', '-']);
        let starts_helm_action = |rest: &str| rest.split("}}").next().is_some_and(is_helm_action);
        let is_action = (bytes.contains(&fault) && (is_bare || has_helm_action(line)))
            || before.is_empty()
            || (is_bare && bytes.start <= fault && starts_helm_action(action));
        (is_action && (action.contains("}}") || is_bare) && !action.starts_with('{'))
            .then_some(bytes.start + before.len())
    })
}

/// A template action, such as `{{ .Values.name }}`, in a string of a CRD that did parse.
pub(super) struct TemplateAction {
    origin: Origin,
    /// Whether the server would refuse such text in this field. Elsewhere any text is allowed.
    pub is_refused: bool,
}

impl TemplateAction {
    /// The first action in a CRD that the server would refuse, or else the first of Helm's anywhere.
    pub fn find(crd: Node<'_>, origin: &Origin) -> Option<Self> {
        let find = |skipped, test| find(crd, origin, &Location::Root, skipped, test);
        let is_action: fn(&str) -> bool = |text| text.contains("{{") && text.contains("}}");
        let free_text = ["annotations", "schema", "validation", "managedFields", "status"];
        let free_text =
            [&free_text[..], &["additionalPrinterColumns", "deprecationWarning"]].concat();
        if let Some(origin) = find(&free_text, is_action) {
            return Some(Self { origin, is_refused: true });
        }
        let quoting =
            ["description", "example", "kubectl.kubernetes.io/last-applied-configuration"];
        find(&quoting, has_helm_action).map(|origin| Self { origin, is_refused: false })
    }

    pub fn problem(&self) -> Diagnostic {
        const TAKEN: &str = "this looks like a Helm template, and is taken as plain text";
        let place = self.origin.place();
        if self.is_refused { unrendered(place) } else { place.warning(TAKEN).help(HELP) }
    }
}

/// The first string that passes a test, in a node that lies `at` below `root`.
fn find(
    node: Node<'_>,
    root: &Origin,
    at: &Location<'_>,
    skipped: &[&str],
    test: fn(&str) -> bool,
) -> Option<Origin> {
    if node.is_list() {
        return (node.items().enumerate()).find_map(|(index, item)| {
            find(item, root, &Location::Index(at, index), skipped, test)
        });
    }
    let mut found = node.text().is_some_and(test).then(|| root.at(at));
    node.for_each_entry(&mut |key, value| {
        if let Some(key) = key.text().filter(|key| found.is_none() && !skipped.contains(key)) {
            found = find(value, root, &Location::Property(at, key), skipped, test);
        }
    });
    found
}
