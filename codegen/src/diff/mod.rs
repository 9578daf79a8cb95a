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

mod constraints;
mod fields;
mod findings;
mod inputs;
mod logic;
mod report;
mod revisions;
mod suggestions;
mod text;
mod versions;

use self::inputs::Sides;
pub use self::report::{Breaks, Category, Comparison, Difference, Report, UndecidedField};
use crate::{Diagnostics, Input, Settings, parallel};

/// What the inputs are compared with.
#[derive(Clone, Debug, Default)]
pub enum Baseline {
    /// Two inputs that define the same kind are an older and a newer revision.
    /// Any other inputs are taken as for [`Baseline::Versions`].
    #[default]
    Inferred,
    /// Each version of a kind is compared with the version before it.
    Versions,
    /// Each kind and version is compared with its namesake in these older inputs.
    Revision(Vec<Input>),
}

/// Reads the inputs of `settings` and compares them. It also honours `include`, `exclude`,
/// `kubernetes`, `[conversion]` and `[webhook]`.
///
/// # Errors
///
/// Returns every problem in the inputs or settings, if any of them is an error.
pub fn diff(settings: &Settings, baseline: &Baseline) -> Result<Report, Diagnostics> {
    // Checking a deeply nested rule takes more stack than the caller's thread may have.
    parallel::map(vec![settings], |settings| compare(settings, baseline)).remove(0)
}

fn compare(settings: &Settings, baseline: &Baseline) -> Result<Report, Diagnostics> {
    let mut diagnostics = Diagnostics::default();
    let Sides { old, new, with_our_webhook } = Sides::read(settings, baseline, &mut diagnostics)?;
    let comparisons = match &old {
        Some(old) => revisions::compare(old, &new, &with_our_webhook, settings.kubernetes),
        None => new.iter().flat_map(|crd| versions::in_turn(crd, settings.kubernetes)).collect(),
    };
    let mut report = Report { comparisons, ..Report::default() };
    for crd in &new {
        suggestions::add(crd, settings, &mut report, &mut diagnostics);
    }
    diagnostics.stop_on_error()?;
    Ok(Report { warnings: diagnostics, ..report })
}
