//! Strategic merge patches. Each is converted as any part of an object is, and then tried on the
//! objects that it applies to.

use std::rc::Rc;

use crdsmith_compiler::Severity;
use crdsmith_engine::ENVELOPE;
use crdsmith_engine::convert::losses;
use serde_json::Value;

use super::build::{BuildConverter, BuildState};
use super::select::{BuildObject, Selection, Selector, group_and_version};
use super::setting::{Setting, YamlText};
use crate::convert::changes;
use crate::convert::rewrite;
use crate::objects::{self, ValueDocument, WrittenDocument};

/// kustomize's key for what a patch does in the place of merging.
const DIRECTIVE: &str = "$patch";

impl<'a> BuildConverter<'a, '_> {
    /// Without a `target`, each document of the patch selects the object that it names.
    pub fn merge_patch(
        &mut self,
        text: &Rc<YamlText>,
        mut target: Option<Selection<'a>>,
        scope: &mut BuildState<'a>,
    ) {
        let (name, known_kinds) = (self.library.name(&text.file), self.library.known_kinds);
        let work =
            |document: &WrittenDocument<'_>| rewrite(document, self.kinds, self.request, false);
        let converted = objects::rewrite_patch(&name, &text.content, known_kinds, work);
        let documents = ValueDocument::all(&name, &converted.new, known_kinds).unwrap_or_default();
        let findings = converted.results.into_iter().flat_map(|outcome| outcome.findings);
        let findings = Vec::from_iter(findings);
        let has_errors = findings.iter().any(|it| it.severity == Severity::Error);

        for root in &text.objects() {
            let mut own = None;
            let selection = match &mut target {
                Some(selection) => selection,
                None => own.insert(self.named_by(root, scope)),
            };
            let old = root.value();
            let new = documents
                .get(root.document)
                .and_then(|it| root.pointer.get(&it.value))
                .unwrap_or(old);
            let is_converted = self.resource(old, text.file.clone()).trip.is_some();
            if is_converted && !self.decisions.refuse_if_foreign(root, selection) {
                let files = selection.files().chain([text.file.clone()]).collect();
                // The findings on a file are reported when the file itself is converted.
                let inline = findings.iter().filter(|_| text.within.is_some());
                let placed = inline.map(|it| it.clone().moved_to(root.place()));
                self.decisions.tie(root, files, placed);
            }
            let fault =
                selection.all().find_map(|it| fault(it, [old, new], scope).filter(|_| !has_errors));
            if let Some(message) = fault {
                self.decisions.refuse(root, message, selection);
            }
            selection.advance(scope, |_, state| Some(merged(state.clone(), old)));
        }
        if let Some(string) = &text.within {
            let unrelated = Selection { resources: Vec::new(), is_certain: true, foreign: None };
            self.decisions.set(string, converted.new.into(), &unrelated);
        }
    }

    fn named_by(&self, patch: &Setting, scope: &BuildState<'a>) -> Selection<'a> {
        let [api_version, kind, name] =
            [patch.get("apiVersion"), patch.get("kind"), patch.get("metadata").get("name")];
        let (group, version) = group_and_version(api_version.str());
        let asked = Selector { group, version, kind: kind.str(), name: name.str() };
        let mut selection = self.candidates(&asked, scope);
        selection.resources.retain(|(_, it)| it.version == version && it.group == group);
        selection.is_certain &= selection.resources.len() == 1;
        selection
    }
}

/// How the new patch would do something else to an object than the old one does.
fn fault(
    resource: &BuildObject<'_>,
    [old, new]: [&Value; 2],
    scope: &BuildState<'_>,
) -> Option<String> {
    let Some(trip) = resource.trip else {
        let is_other_kind = old["kind"] != resource.kind.as_str();
        return (is_other_kind && body(old) != body(new)).then(|| {
            format!(
                "this patch has to change, but it also applies to a {}, which does not",
                resource.kind
            )
        });
    };
    let (target, to) = (trip.kind.target, trip.kind.target.name());
    let is_for_target = old["apiVersion"] == target.api_version && old["kind"] == target.kind;
    if old[DIRECTIVE] == "delete"
        || is_for_target && losses(old, &target.as_read(old.clone())).values.is_empty()
    {
        return None;
    } else if scope.has_openapi && has_list(&body(old)["spec"]) {
        return Some(format!(
            "`openapi` says how the lists of this patch are merged, and may not for {to}"
        ));
    }
    resource.states.iter().find_map(|state| {
        let difference =
            trip.check(state, &merged(state.clone(), old), |it| Some(merged(it, new))).err()?;
        let why = difference
            .as_ref()
            .and_then(|it| changes::reason(trip.kind.conversion, [target, trip.source], it));
        let why = why.unwrap_or_default();
        let field = difference.map(|field| format!("`{field}` of ")).unwrap_or_default();
        Some(format!(
            "in {to}, this patch would not do the same to {field}{} {}{why}",
            resource.kind, resource.names[0]
        ))
    })
}

/// A patch without what says which object it is for. kustomize keeps the object's own.
fn body(patch: &Value) -> Value {
    let mut body = patch.clone();
    if let Value::Object(fields) = &mut body {
        fields.retain(|key, _| !ENVELOPE.contains(&key.as_str()));
    }
    body
}

fn has_list(value: &Value) -> bool {
    value.is_array() || value.as_object().is_some_and(|fields| fields.values().any(has_list))
}

fn merged(mut object: Value, patch: &Value) -> Value {
    let mut body = body(patch);
    // The object keeps its envelope, whatever becomes of the rest.
    if let Some(directive) = body.as_object_mut().and_then(|fields| fields.remove(DIRECTIVE))
        && directive == "replace"
        && let Value::Object(fields) = &mut object
    {
        fields.retain(|key, _| ENVELOPE.contains(&key.as_str()));
    }
    merge(&mut object, &body);
    object
}

/// Merges as kustomize does for a kind that it has no schema of: maps are merged, and lists replaced.
fn merge(value: &mut Value, patch: &Value) {
    let Value::Object(changes) = patch else { return value.clone_from(patch) };
    if !value.is_object() || patch[DIRECTIVE] == "replace" {
        *value = Value::Object(Default::default());
    }
    for (key, change) in changes.iter().filter(|(key, _)| *key != DIRECTIVE) {
        if change.is_null() || change[DIRECTIVE] == "delete" {
            value.as_object_mut().map(|fields| fields.remove(key));
        } else {
            merge(&mut value[key], change);
        }
    }
}
