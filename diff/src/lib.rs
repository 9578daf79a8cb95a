//! What changed between the versions of a kind, or between two revisions of a CRD.
//!
//! ```no_run
//! use crdsmith::diff::{Baseline, diff};
//!
//! let mut settings = crdsmith::Settings::default();
//! settings.inputs.push("crds".into());
//! let report = diff(&settings, &Baseline::Revision(vec!["released-crds".into()]))?;
//! assert!(!report.differences().any(|difference| difference.breaks.objects), "{report}");
//! # Ok::<(), crdsmith::Diagnostics>(())
//! ```

// `inputs` sorts the CRDs into two sides. `revisions` pairs kinds and versions, and `conversion`
// pairs the versions of one CRD, under the names that `renames` gives. For each pair, `versions`, `fields`, `constraints`, `defaults` and
// `logic` find the differences. They err towards breaking: `branches`, `patterns`, `proof` and `context` clear what they
// can prove harmless, and `witness` confirms what it can with an object made by `sample`.
// Last, `allowed` marks those that the settings accept, and `grouping` joins those that are one change.

mod allowed;
mod branches;
mod constraints;
mod context;
mod conversion;
mod defaults;
mod fields;
mod findings;
mod grouping;
mod inputs;
mod logic;
mod patterns;
mod proof;
mod renames;
mod report;
mod revisions;
mod sample;
mod scalars;
mod shift;
mod suggestions;
mod text;
mod versions;
mod witness;

use crdsmith_compiler::allow::Allowances;
use crdsmith_compiler::arena::Arena;
use crdsmith_compiler::plan::KindPlan;
use crdsmith_compiler::{Diagnostics, Gate, Settings, parallel};

use self::conversion::Plans;
pub use self::inputs::Baseline;
use self::inputs::Sides;
pub use self::report::{Breaks, Category, Comparison, Converter, Difference, Effect};
pub use self::report::{Report, UndecidedField, Witness};

/// Reads the inputs of `settings` and compares them. It also honours `include`, `exclude`,
/// `kubernetes`, `[conversion]`, `[webhook]` and `[[allow]]`.
///
/// # Errors
///
/// Returns every problem in the inputs or settings, if any of them is an error.
pub fn diff(settings: &Settings, baseline: &Baseline) -> Result<Report, Diagnostics> {
    let baseline = match baseline {
        // A config's sources are generated together, and so are one revision.
        Baseline::Inferred if !settings.sources.is_empty() => &Baseline::Versions,
        other => other,
    };
    // Checking a deeply nested rule takes more stack than the caller's thread may have.
    parallel::map(vec![settings], |settings| compare(settings, baseline)).remove(0)
}

fn compare(settings: &Settings, baseline: &Baseline) -> Result<Report, Diagnostics> {
    let settings = &*crdsmith_compiler::sources::read(settings)?.settings;
    let allowances = Allowances::new(&settings.allow, Gate::Diff)?;
    let mut diagnostics = Diagnostics::default();
    let Sides { old, new, with_our_webhook } = Sides::read(settings, baseline, &mut diagnostics)?;
    let arena = Arena::default();
    let mut plans = Plans::new();
    for crd in new.iter().filter(|crd| crd.versions.len() > 1) {
        let versions = crd.versions.iter().collect();
        plans.insert(crd.name(), KindPlan::new(crd, versions, settings, &arena, &mut diagnostics));
    }
    diagnostics.stop_on_error()?;

    let in_order = || new.iter().filter_map(|crd| plans.get(&crd.name()));
    let mut comparisons: Vec<_> = match &old {
        Some(old) => revisions::compare(old, &new, &with_our_webhook, &plans, settings.kubernetes),
        None => {
            in_order().flat_map(|it| conversion::in_turn(it, settings, &mut diagnostics)).collect()
        }
    };
    for comparison in &mut comparisons {
        allowed::mark(comparison, &allowances);
        grouping::join(&mut comparison.differences);
    }
    diagnostics.extend(allowances.unused());
    let mut report = Report { comparisons, warnings: diagnostics, ..Report::default() };
    in_order().for_each(|plan| suggestions::add(plan, settings, &mut report));
    Ok(report)
}
