//! Turns Kubernetes CRDs into lossless Rust types with validation, conversion and typed clients.
//!
//! Every front end fills in [`Settings`] and calls [`generate`]. In a build script, use [`Builder`].
//!
//! ```no_run
//! let mut settings = crdsmith::Settings::default();
//! settings.inputs.push("crds".into());
//! settings.name = Some("my-crds".into());
//! crdsmith::generate(&settings)?.write("my-crds".as_ref())?;
//! # Ok::<(), crdsmith::Diagnostics>(())
//! ```

mod arena;
mod builder;
mod cel;
#[cfg(feature = "cli")]
pub mod cli;
mod compile;
mod compiled;
#[cfg(feature = "cli")]
mod convert;
mod diagnostic;
pub mod diff;
mod emit;
pub mod lint;
mod load;
mod markdown;
mod marker;
mod model;
mod output;
mod parallel;
mod plan;
mod schema;
mod select;
mod settings;
#[cfg(feature = "cli")]
mod validate;
mod webhook;

pub use builder::Builder;
pub use crdsmith_engine::{Release, UnknownRelease};
pub use diagnostic::{Diagnostic, Diagnostics, Place, Severity};
pub use load::Input;
pub use output::{Advice, Change, ChangeKind, Generated};
pub use settings::{Conversion, ConversionRule, FieldPaths, TypeChange, Undecided};
pub use settings::{Exchange, QueryType, Subresource, Verb};
pub use settings::{
    Layout, Located, OptionValue, Options, Override, Restorers, Runtime, Settings, Webhook,
};

/// Reads the inputs and generates their code in memory. Nothing is written.
///
/// # Errors
///
/// Returns every problem that was found, warnings included, if any of them is an error.
pub fn generate(settings: &Settings) -> Result<Generated, Diagnostics> {
    // Printing a deeply nested rule takes more stack than the caller's thread may have.
    parallel::map(vec![settings], run_stages).remove(0)
}

fn run_stages(settings: &Settings) -> Result<Generated, Diagnostics> {
    let mut diagnostics = Diagnostics::default();
    let loaded = select::load(&settings.inputs, settings, &mut diagnostics);
    let crds = lint::definitions(loaded.crds, settings, &mut diagnostics);
    let deployment = webhook::Deployment::check(settings, &mut diagnostics);
    diagnostics.stop_on_error()?;

    let arena = arena::Arena::default();
    let kinds = compiled::kinds(&crds, settings, &arena, &mut diagnostics);
    webhook::check_coverage(&kinds, settings, &mut diagnostics);
    let model = model::build(&crds, &kinds, deployment.as_ref(), settings, &mut diagnostics);
    // A rule that was refused may be the one that moves or supplies such a field.
    if !diagnostics.has_errors() {
        let plans = kinds.iter().filter_map(|kind| kind.plan.as_ref());
        for plan in plans {
            plan.warn_of_required(&mut diagnostics);
            plan.warn_of_unidentified(&mut diagnostics);
            // Someone who only generates types from another project's CRD converts nothing.
            if settings.webhook.is_some() || plan.has_rules() {
                plan.warn_of_enum_values(&mut diagnostics);
                if settings.conversion.undecided != Undecided::Carry {
                    plan.warn_of_unseen(&mut diagnostics);
                }
            }
        }
    }
    if settings.deny_warnings {
        diagnostics.deny_warnings();
    }
    diagnostics.stop_on_error()?;

    let (frame, kind_files) = parallel::join(
        || {
            let code = emit::emit(&model);
            output::render(code, &model, deployment.as_ref(), loaded.read, diagnostics)
        },
        || output::kind_files(&model),
    );
    Ok(frame.with(kind_files))
}
