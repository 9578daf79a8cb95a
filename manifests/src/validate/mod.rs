//! Judges manifests as the API server would, by running the engine's data directly.
//!
//! `catalog` holds the CRDs, and compiles each kind when its first object comes. `judge` finds an
//! object's kind and its `old` self, and asks the engine. `unmatched` deals with an object that no
//! CRD is for, `advice` places and explains each cause, and `report` writes the outcomes for programs.
//! `password_keys` finds the keys that a report must not name.

pub(crate) mod advice;
pub(crate) mod builtin;
mod catalog;
mod judge;
mod old;
mod outcome;
pub(crate) mod password_keys;
pub mod report;
mod unmatched;

use crdsmith_compiler::allow::Allowances;
use crdsmith_compiler::load::{self, Excluded, KnownKinds, LoadScope};
use crdsmith_compiler::{Allow, Diagnostics, Gate, Input, Place, Release};
use crdsmith_engine::validate::Unknown;

use self::catalog::{Catalog, Definitions};
pub use self::outcome::{Finding, ObjectOutcome, ObjectVerdict, Skip, VerdictCounts, title};
use self::{judge::Judge, old::Old};
use crate::objects::Objects;

/// What to judge, and how.
pub struct ValidateRequest {
    /// The manifests to validate.
    pub manifests: Vec<Input>,
    /// CRDs among the manifests are used too, and replace those of the same kind here.
    pub crds: Vec<Input>,
    /// The objects as they are stored. One that is found here is judged as an update.
    pub old: Vec<Input>,
    /// The paths to leave out of `manifests`.
    pub excluded_manifests: Excluded,
    /// The paths to leave out of `crds`.
    pub excluded_crds: Excluded,
    /// Where they would be written.
    pub endpoint: WriteEndpoint,
    /// What is done about unknown fields.
    pub unknown: Unknown,
    /// The release of Kubernetes whose verdict is wanted.
    pub release: Release,
    /// The groups, kinds and versions whose objects are skipped.
    pub excluded_kinds: Vec<String>,
    /// The findings that are accepted.
    pub allow: Vec<Allow>,
    /// Skips a kind of a group that has no CRD, which is otherwise invalid.
    pub allow_missing_crds: bool,
    /// Lets a run pass that checks nothing.
    pub allow_empty: bool,
}

/// Where an object is taken to be sent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WriteEndpoint {
    /// The object itself.
    Main,
    /// The object itself, by a server-side apply.
    Apply,
    /// Its `/status`.
    Status,
}

/// Gives `take` the outcome for each object, in the order read. What is wrong with the inputs
/// themselves is added to `problems`, and does not stop the run.
pub fn validate(
    request: &ValidateRequest,
    problems: &mut Diagnostics,
    mut take: impl FnMut(&ObjectOutcome),
) -> VerdictCounts {
    let mut summary = VerdictCounts::default();
    let allowances = match Allowances::new(&request.allow, Gate::Validate) {
        Ok(allowances) => allowances,
        Err(errors) => {
            problems.extend(errors);
            return summary;
        }
    };
    let given = match request.crds.as_slice() {
        [] => Vec::new(),
        inputs => {
            let scope =
                LoadScope { excluded: request.excluded_crds.clone(), ..LoadScope::default() };
            load::load(inputs, &scope, problems).crds
        }
    };
    // With no CRD at all, every object would only be told of that one mistake.
    if given.is_empty() && problems.has_errors() {
        return summary;
    }
    let mut objects = Objects::read_except(&request.manifests, &request.excluded_manifests);
    let included = objects.crds(problems);
    let known_kinds = KnownKinds::among(given.iter().chain(&included), builtin::kinds());
    let mut definitions = Definitions::new(given, included, problems);
    let catalog = Catalog::new(&mut definitions, request);
    let old = Old::read(&request.old, &catalog, &known_kinds, problems);

    let judge = Judge { request, catalog: &catalog, old: &old, allowances: &allowances };
    objects.for_each(
        &known_kinds,
        |object| judge.judge(object),
        |result| match result {
            Ok((outcome, found)) => {
                summary.count(&outcome);
                problems.extend(found);
                take(&outcome);
            }
            Err(problem) => problems.push(problem),
        },
    );
    problems.extend(catalog.problems());
    problems.extend(allowances.unused().map(|warning| match request.old.is_empty() {
        true => warning,
        // An update may keep a value that a create could not have.
        false => warning.help("run without `--old` before you remove it: a create may need it"),
    }));

    if summary.checked() == 0 && !request.allow_empty && !problems.has_errors() {
        let why = match summary.skipped {
            0 => "the input has no objects",
            _ => "every object was skipped",
        };
        let error = Place::default().error(format!("nothing was checked: {why}"));
        problems.push(error.help("check the input, or pass `--allow-empty` if that is expected"));
    } else if summary.checked() > 0 && summary.updates == 0 && !request.old.is_empty() {
        let warning = Place::default().warning("no object was found in `--old`");
        problems.push(warning.help("objects are paired by group, kind, namespace and name"));
    }
    summary
}
