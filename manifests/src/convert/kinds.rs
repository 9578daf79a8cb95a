//! The kinds that have the version to convert to.

use std::collections::{BTreeMap, BTreeSet};

use crdsmith_compiler::arena::Arena;
use crdsmith_compiler::compile::Compiler;
use crdsmith_compiler::load::{self, Excluded, KnownKinds, LoadScope, Packed};
use crdsmith_compiler::plan::{self, KindPlan};
use crdsmith_compiler::schema::{self, Crd, Version};
use crdsmith_compiler::{Diagnostic, Diagnostics, Input, Place};
use crdsmith_engine::Pointer;
use crdsmith_engine::convert::Obstacle;
use crdsmith_engine::path::Step;
use crdsmith_engine::{convert, path, validate};
use serde_json::Value;

use super::ConvertRequest;
use crate::objects::ManifestObject;
use crate::validate::builtin;

/// The kinds that have the target version, by group and kind.
pub(super) struct TargetKinds<'a>(BTreeMap<(&'a str, &'a str), TargetKind<'a>>);

#[derive(Clone, Copy)]
pub(super) struct TargetKind<'a> {
    pub conversion: convert::Kind<'a>,
    pub target: &'a validate::Version<'a>,
}

impl<'a> TargetKind<'a> {
    /// The version that an object of this kind is written in.
    pub fn version(
        &self,
        object: &ManifestObject<'_>,
    ) -> Result<&'a validate::Version<'a>, Diagnostic> {
        self.conversion.table(object.api_version).ok_or_else(|| {
            let message = format!("the CRD has no version `{}`", object.api_version);
            let help = "name a revision of the CRD that has both versions with `--crds`";
            object.fields().place(&Pointer::from_iter(["apiVersion"])).error(message).help(help)
        })
    }

    /// Unsets the fields that need a rule or a function, and returns their paths.
    pub fn unset_obstacles(&self, object: &mut Value) -> Vec<Vec<Step<'_>>> {
        let obstacles = self.conversion.obstacles(object, self.target.api_version);
        let mut unset = Vec::new();
        for Obstacle { path: steps, .. } in obstacles {
            let values = path::select(object, &steps, |_| false).into_iter().map(Value::take);
            if values.filter(|it| !it.is_null()).count() > 0 {
                unset.push(steps);
            }
        }
        unset
    }
}

/// Each kind comes from the first of these that has it: `--crds`, the config, and the manifests.
/// Those come last because a repository that is being moved may still hold the old CRD.
pub(super) fn crds(
    request: &ConvertRequest,
    mut included: Vec<Packed>,
    problems: &mut Diagnostics,
) -> (Vec<Crd>, KnownKinds) {
    let paths = [&request.exclude_paths[..], &request.settings.exclude_paths].concat();
    let scope = LoadScope { excluded: Excluded::new(&paths, problems), ..LoadScope::default() };
    let mut load = |inputs: &[Input]| match inputs {
        [] => Vec::new(),
        inputs => load::load(inputs, &scope, problems).crds,
    };
    let (given, configured) = (load(&request.crds), load(&request.settings.inputs));
    let known_kinds =
        KnownKinds::among([&given, &configured, &included].into_iter().flatten(), builtin::kinds());
    // A CRD that merely passes through must not stop the run with its mistakes.
    let name = request.to.rsplit('/').next().unwrap_or_default();
    included.retain(|crd| {
        let versions = &crd.names.versions;
        crd.can_be_unpacked() && versions.len() > 1 && versions.iter().any(|it| it == name)
    });

    let identity = |crd: &Packed| crd.names.key();
    let mut manifests = Vec::new();
    for source in [given, configured, included] {
        let known = BTreeSet::from_iter(manifests.iter().map(identity));
        manifests.extend(source.into_iter().filter(|crd| !known.contains(&identity(crd))));
    }
    (schema::check(manifests, problems), known_kinds)
}

impl<'a> TargetKinds<'a> {
    pub fn new(
        crds: &'a [Crd],
        request: &ConvertRequest,
        arena: &'a Arena,
        problems: &mut Diagnostics,
    ) -> Self {
        let ConvertRequest { settings, to, .. } = request;
        let target = |crd: &Crd| {
            let is_named = |it: &Version| it.name == *to || crd.api_version(it) == *to;
            crd.versions.iter().position(is_named)
        };
        if crds.is_empty() {
            let error = Place::default().error("there is no CRD to convert with");
            problems.push(
                error.help("name the CRDs with `--crds`, or a crdsmith.toml with `--config`"),
            );
        } else if !crds.iter().any(|crd| target(crd).is_some()) {
            let names = crds.iter().flat_map(|crd| &crd.versions).map(|version| &version.name);
            let error = Place::default().error(format!("no CRD has the version `{to}`"));
            problems.push(error.suggest(to, names));
        }
        plan::check_selectors(crds, settings, problems);

        let compile = |crd: &'a Crd| {
            let target = target(crd)?;
            let mut compiler = Compiler::new(arena, settings.kubernetes, problems);
            let tables = Vec::from_iter(crd.versions.iter().map(|it| compiler.version(crd, it)));
            let plan = KindPlan::new(crd, crd.versions.iter().collect(), settings, arena, problems);
            let conversion = (!problems.has_errors()).then(|| plan.compile(&tables))?;
            let name = (crd.group.as_str(), crd.kind.as_str());
            Some((name, TargetKind { conversion, target: tables[target] }))
        };
        Self(crds.iter().filter_map(compile).collect())
    }

    /// Every kind that has the version.
    pub fn all(&self) -> impl Iterator<Item = TargetKind<'a>> {
        self.0.values().copied()
    }

    /// The kind, if it has the version.
    pub fn get(&self, group: &str, kind: &str) -> Option<TargetKind<'a>> {
        let kinds: &BTreeMap<(&str, &str), _> = &self.0;
        kinds.get(&(group, kind)).copied()
    }
}
