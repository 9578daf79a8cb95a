//! Says whether the API server would accept a CRD, and warns of what it accepts and users regret.

// This mirrors `ValidateCustomResourceDefinition`, in apiextensions-apiserver's
// `pkg/apis/apiextensions/validation`. A CRD is looked at twice:
//
// 1. As it was written, before `schema` repairs it: `envelope`, `conversion`, `versions`,
//    `structure`, `keywords`, `lists` and, for the command `lint` alone, `deployment`.
// 2. Once it is compiled: `defaults`, `rules` and `regrets`.
//
// Two earlier stages find the rest. Reading refuses what has no meaning, such as a bound that is no
// number, and compiling reports each pattern and rule that cannot be run.

mod allowed;
mod conversion;
mod defaults;
mod deployment;
mod envelope;
mod findings;
mod keywords;
mod lists;
mod node;
mod regrets;
mod rules;
mod structure;
mod versions;

use crdsmith_engine::validate;

use self::findings::LintFindings;
use crate::allow::Allowances;
pub use crate::allow::Allowed;
use crate::arena::Arena;
use crate::compile::Compiler;
use crate::load::{Manifest, Need, Packed};
use crate::schema::{self, Crd, Version};
use crate::{Diagnostics, Gate, Settings, parallel, select};

/// What [`lint`] found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// How many CRDs were checked.
    pub crds: usize,
    /// How many of them the server would refuse.
    pub refused: usize,
    /// An error for each reason to refuse a CRD, and a warning for anything else, in order of place.
    pub findings: Diagnostics,
    /// The findings that an entry of [`Settings::allow`] accepts. They are not among `findings`, but count towards `refused`.
    pub allowed: Vec<Allowed>,
    /// A warning for each entry of [`Settings::allow`] that accepts nothing.
    pub unused_entries: Diagnostics,
    /// The `[[allow]]` entries that would accept `findings`, as TOML.
    pub entries: Vec<String>,
    /// The findings that no entry can accept, because their CRD could not be read.
    pub unallowable: Diagnostics,
    /// Errors in the inputs or settings, such as a file that is not YAML. What could be read has
    /// still been checked.
    pub input_errors: Diagnostics,
}

/// Judges each CRD in the inputs by itself, as the server of [`Settings::kubernetes`] judges a new
/// one.
pub fn lint(settings: &Settings) -> Report {
    let (mut report, mut loading) = (Report::default(), Diagnostics::default());
    let settings = &match crate::sources::read(settings) {
        Ok(pinned) => pinned.settings,
        Err(input_errors) => return Report { input_errors, ..report },
    };
    let allowances = match Allowances::new(&settings.allow, Gate::Lint) {
        Ok(allowances) => allowances,
        Err(input_errors) => return Report { input_errors, ..report },
    };
    let found = select::load(&settings.inputs, settings, &mut loading).crds;
    let outlines = Vec::from_iter(found.iter().map(Crd::outline));
    let chosen = Vec::from_iter(found.into_iter().filter(|crd| crd.need == Need::Whole));
    let judged = parallel::map(chosen, |crd| {
        let mut problems = Diagnostics::default();
        (crd.unpack(&mut problems).map(|manifest| judge(manifest, settings, &allowances)), problems)
    });
    let (judged, problems): (Vec<_>, Vec<_>) = judged.into_iter().unzip();
    loading.extend(problems.into_iter().flatten());
    loading.sort();
    (report.input_errors, report.findings) = loading.into_errors_and_warnings();

    for one in judged.into_iter().flatten() {
        report.crds += 1;
        report.refused += one.refused;
        report.findings.extend(one.findings);
        report.allowed.extend(one.allowed);
        report.entries.extend(one.entries);
        report.unallowable.extend(one.unallowable);
    }
    report.unused_entries = allowances.unused().collect();
    let is_named =
        |crd: &Crd| !crd.kind.is_empty() && crd.versions.iter().all(|it| !it.name.is_empty());
    if !report.input_errors.has_errors() && outlines.iter().all(is_named) {
        // This reports a selector that matches nothing.
        select::select(&outlines, settings, &mut report.input_errors);
    }
    report.findings.sort();
    report
}

/// The report on one CRD, which is then dropped, so that memory does not grow with their number.
fn judge(manifest: Manifest, settings: &Settings, allowances: &Allowances<'_>) -> Report {
    let mut all = Diagnostics::default();
    let mut crd = schema::read(manifest, &mut all);
    crd.iter_mut().for_each(|crd| all.extend(findings(crd, settings)));
    let mut report = Report { refused: all.has_errors().into(), ..Report::default() };
    let Some(crd) = crd else {
        return Report { unallowable: all.clone(), findings: all, ..report };
    };
    all.sort();
    for finding in all {
        let key = allowed::key(&finding, &crd);
        if let Some(reason) = allowances.reason(&key) {
            report.allowed.push(Allowed::new(finding, reason));
        } else {
            report.entries.push(key.entry(Gate::Lint));
            report.findings.push(finding);
        }
    }
    report
}

/// All that is wrong with a CRD, which is repaired on the way.
fn findings(crd: &mut Crd, settings: &Settings) -> Diagnostics {
    let mut written = as_written(crd, settings);
    deployment::check(crd, &mut written);
    let mut all = written.into_all();
    schema::repair(crd);
    let crd = &*crd;

    let (arena, mut uncompiled) = (Arena::default(), Diagnostics::default());
    let mut compiler = Compiler::new(&arena, settings.kubernetes, &mut uncompiled);
    let versions = Vec::from_iter(&crd.versions);
    let tables = Vec::from_iter(versions.iter().map(|version| compiler.version(crd, version)));
    all.extend(once_compiled(crd, &versions, &tables, &mut compiler, settings).into_all());
    uncompiled.deny_warnings();
    all.extend(uncompiled);
    all
}

/// As [`schema::check`], with brief warnings of what is wrong with the CRDs as they were written.
pub fn definitions(
    crds: Vec<Packed>,
    settings: &Settings,
    diagnostics: &mut Diagnostics,
) -> Vec<Crd> {
    schema::check_with(crds, diagnostics, |crd, diagnostics| {
        if is_chosen(crd, settings) {
            diagnostics.extend(as_written(crd, settings).into_brief(crd, settings));
        }
    })
}

/// Brief warnings of the rest, given some versions of a CRD and what `compiler` made of each.
pub(crate) fn tables<'a>(
    crd: &'a Crd,
    versions: &[&'a Version],
    tables: &[&'a validate::Version<'a>],
    compiler: &mut Compiler<'a, '_>,
    settings: &Settings,
) -> Diagnostics {
    once_compiled(crd, versions, tables, compiler, settings).into_brief(crd, settings)
}

fn is_chosen(crd: &Crd, settings: &Settings) -> bool {
    crd.versions.iter().any(|version| select::is_chosen(settings, crd, version))
}

fn as_written(crd: &Crd, settings: &Settings) -> LintFindings {
    let mut findings = LintFindings::default();
    envelope::check(crd, settings.kubernetes, &mut findings);
    conversion::check(crd, &mut findings);
    versions::check(crd, &mut findings);
    findings
}

fn once_compiled<'a>(
    crd: &'a Crd,
    versions: &[&'a Version],
    tables: &[&'a validate::Version<'a>],
    compiler: &mut Compiler<'a, '_>,
    settings: &Settings,
) -> LintFindings {
    let mut findings = LintFindings::default();
    for (version, table) in versions.iter().zip(tables) {
        defaults::check(&version.schema, table, &mut findings);
        rules::check(&version.schema, table, compiler.rules(), &mut findings);
        regrets::check(crd, version, settings, &mut findings);
    }
    findings
}
