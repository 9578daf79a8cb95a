//! Finds the objects that a step of a build applies to, and keeps its selector selecting them.
//!
//! Labels, annotations and namespaces are not compared, so a selection may be too large. That is
//! safe: a step is converted only if the one new step is right for every selected object.

use std::path::PathBuf;
use std::rc::Rc;

use crdsmith_compiler::arena::Arena;
use serde_json::{Value, json};

use super::build::{BuildConverter, BuildState};
use super::setting::Setting;
use super::trip::Trip;

/// One object of a build.
#[derive(Clone)]
pub(super) struct BuildObject<'a> {
    pub group: String,
    pub version: String,
    pub kind: String,
    /// A selector matches the name that it was written with, and those that prefixes gave it.
    pub names: Vec<String>,
    pub file: PathBuf,
    /// Nothing, if it is not converted.
    pub trip: Option<Trip<'a>>,
    /// If it is converted: the object after the steps that surely apply to it, and then, if that
    /// differs, after all that may.
    pub states: Vec<Value>,
}

/// The objects that a step may apply to.
pub(super) struct Selection<'a> {
    /// Each with its index in the scope. One that only stands for a kind has none, and no states.
    pub resources: Vec<(Option<usize>, Rc<BuildObject<'a>>)>,
    /// Whether the step surely applies to them all.
    pub is_certain: bool,
    /// Where other objects that it may apply to come from, if they cannot be read.
    pub foreign: Option<String>,
}

impl<'a> Selection<'a> {
    pub fn all(&self) -> impl Iterator<Item = &BuildObject<'a>> {
        self.resources.iter().map(|(_, resource)| &**resource)
    }

    /// The files of the objects that are converted.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.resources
            .iter()
            .filter(|(index, it)| index.is_some() && it.trip.is_some())
            .map(|(_, it)| it.file.clone())
    }

    /// Does a step to the objects that are converted, here and in the scope. `step` may not apply.
    pub fn advance(
        &mut self,
        scope: &mut BuildState<'a>,
        step: impl Fn(&BuildObject<'a>, &Value) -> Option<Value>,
    ) {
        for (index, resource) in &mut self.resources {
            let (Some(index), Some(least), Some(most)) =
                (*index, resource.states.first(), resource.states.last())
            else {
                continue;
            };
            let after = |state: &Value| step(resource, state).unwrap_or_else(|| state.clone());
            let mut states =
                vec![if self.is_certain { after(least) } else { least.clone() }, after(most)];
            states.dedup();
            scope.resources[index] = Rc::new(BuildObject { states, ..(**resource).clone() });
            *resource = Rc::clone(&scope.resources[index]);
        }
    }
}

/// The group and the version of an `apiVersion`.
pub(super) fn group_and_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

/// What a selector asks of an object. Each is a regular expression, and an empty one matches all.
pub(super) struct Selector<'s> {
    pub group: &'s str,
    pub version: &'s str,
    pub kind: &'s str,
    pub name: &'s str,
}

impl<'a> BuildConverter<'a, '_> {
    /// The objects that a selector such as `target` selects. If it names their version, it is converted.
    pub fn select(&mut self, selector: &Setting, scope: &BuildState<'a>) -> Selection<'a> {
        let [group, version, kind, name, api_version] =
            ["group", "version", "kind", "name", "apiVersion"].map(|key| selector.get(key));
        // The `objref` of a variable may have an `apiVersion`.
        let ((group, pattern), written) = match api_version.str() {
            "" => ((group.str(), version.str()), &version),
            both => (group_and_version(both), &api_version),
        };
        let asked = Selector { group, version: pattern, kind: kind.str(), name: name.str() };
        let mut selection = self.candidates(&asked, scope);
        selection.is_certain &= !["namespace", "labelSelector", "annotationSelector"]
            .iter()
            .any(|key| selector.get(key).is_set());
        let is_selected = |it: &BuildObject<'_>| self.matches(pattern, &it.version);
        let keeps_selection = |pattern: &&str| {
            selection.all().all(|it| {
                let version = it.trip.map_or(it.version.as_str(), |trip| trip.kind.target.name());
                self.matches(pattern, version) == is_selected(it)
            })
        };
        let target = selection.all().filter(|it| is_selected(it)).find_map(|it| it.trip);
        let target = target.map(|trip| trip.kind.target.name());
        // One that selects nothing has been written for the new version already, or is of no use.
        let new = match selection.all().any(is_selected) {
            true => [pattern].into_iter().chain(target).find(keeps_selection),
            false => Some(pattern),
        };
        match new {
            _ if pattern.is_empty() || selection.resources.is_empty() => {}
            Some(new) => {
                let start = &written.str()[..written.str().len() - pattern.len()];
                self.decisions.set(written, json!(format!("{start}{new}")), &selection);
            }
            None => {
                let message =
                    "after the conversion, no one version would select the objects that this does";
                self.decisions.refuse(written, message.to_owned(), &selection);
            }
        }
        selection.resources.retain(|(_, it)| self.matches(pattern, &it.version));
        selection
    }

    /// The objects that a selector would select in any version.
    pub fn candidates(&self, asked: &Selector<'_>, scope: &BuildState<'a>) -> Selection<'a> {
        let is_of_kind = |it: &BuildObject<'_>| {
            self.matches(asked.kind, &it.kind) && self.matches(asked.group, &it.group)
        };
        let found = scope.resources.iter().enumerate().filter(|(_, it)| is_of_kind(it));
        let mut resources = Vec::from_iter(found.map(|(index, it)| (Some(index), Rc::clone(it))));
        let is_named =
            |it: &BuildObject<'_>| it.names.iter().any(|name| self.matches(asked.name, name));
        // A step that names no object may name one that a patch has renamed.
        let is_certain = resources.iter().any(|(_, it)| is_named(it));
        resources.retain(|(_, it)| !is_certain || is_named(it));
        let is_exact =
            resources.iter().any(|(_, it)| it.names.iter().any(|name| name == asked.name));
        let foreign = scope.foreign.clone().filter(|_| !is_exact);

        // A component that no overlay uses yet is for whichever version its selector matches.
        if scope.resources.is_empty() && foreign.is_none() && !asked.kind.is_empty() {
            let tables =
                self.kinds.all().flat_map(|kind| kind.conversion.versions).map(|it| it.table);
            let stand_ins = tables.map(|it| {
                self.resource(
                    &json!({"apiVersion": it.api_version, "kind": it.kind}),
                    PathBuf::new(),
                )
            });
            let stand_ins =
                stand_ins.filter(|it| is_of_kind(it) && self.matches(asked.version, &it.version));
            resources.extend(
                stand_ins.map(|it| (None, Rc::new(BuildObject { states: Vec::new(), ..it }))),
            );
        }
        Selection { resources, is_certain, foreign }
    }

    /// As [`matches()`], with this builder's compiled patterns.
    pub fn matches(&self, pattern: &str, text: &str) -> bool {
        matches(&self.patterns, pattern, text)
    }
}

/// Whether a selector's regular expression matches all of a text. kustomize refuses a malformed one.
pub(super) fn matches(patterns: &Arena, pattern: &str, text: &str) -> bool {
    if pattern.chars().all(|it| it.is_alphanumeric() || it == '-') {
        return pattern.is_empty() || pattern == text;
    }
    let compiled = patterns.pattern(&format!("^(?:{pattern})$"));
    compiled.is_ok_and(|it| it.regex().is_ok_and(|regex| regex.is_match(text)))
}
