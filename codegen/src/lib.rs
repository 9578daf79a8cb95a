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

mod builder;
#[cfg(feature = "cli")]
pub mod cli;
mod emit;
mod markdown;
mod model;
mod output;
#[cfg(feature = "cli")]
mod rust_diff;

/// Says whether the API server would accept a CRD, and warns of what it accepts and users regret.
///
/// ```
/// let text = "
/// apiVersion: apiextensions.k8s.io/v1
/// kind: CustomResourceDefinition
/// metadata: { name: widgets.example.com }
/// spec:
///   group: example.com
///   scope: Cluster
///   names: { kind: Widget, plural: widgets }
///   versions:
///   - { name: v1, served: true, storage: true, schema: { openAPIV3Schema: {} } }
/// ";
/// let mut settings = crdsmith::Settings::default();
/// settings.inputs.push(crdsmith::Input::Text { name: "crd.yaml".into(), text: text.into() });
///
/// let report = crdsmith::lint::lint(&settings);
/// assert_eq!((report.crds, report.refused), (1, 1));
/// assert!(report.findings.to_string().contains("has no `type`"));
/// ```
pub mod lint {
    pub use crdsmith_compiler::lint::{Report, lint};
}

use crdsmith_compiler::sources::{self, Pinned};
pub use crdsmith_compiler::{Allow, Gate};
pub use crdsmith_compiler::{Conversion, ConversionRule, FieldPaths, TypeChange, Undecided};
pub use crdsmith_compiler::{Diagnostic, Diagnostics, Input, Place, Severity};
pub use crdsmith_compiler::{Exchange, QueryType, Subresource, Verb};
pub use crdsmith_compiler::{Kube, ManagedFields, Release, Split, UnknownKube, UnknownRelease};
pub use crdsmith_compiler::{
    Layout, Located, OptionValue, Options, Override, Restorers, Runtime, Settings, Source, Webhook,
};
use crdsmith_compiler::{arena, compiled, parallel, select, webhook};
#[cfg(feature = "diff")]
#[doc(inline)]
pub use crdsmith_diff as diff;

pub use self::builder::Builder;
pub use self::output::{Advice, Change, ChangeKind, Generated};

/// Reads the inputs and generates their code in memory. Nothing is written.
///
/// # Errors
///
/// Returns every problem that was found, warnings included, if any of them is an error.
pub fn generate(settings: &Settings) -> Result<Generated, Diagnostics> {
    generate_pinned(&sources::read(settings)?)
}

/// As [`generate`], once the sources have been read or fetched.
fn generate_pinned(pinned: &Pinned<'_>) -> Result<Generated, Diagnostics> {
    // Printing a deeply nested rule takes more stack than the caller's thread may have.
    parallel::map(vec![pinned], run_stages).remove(0)
}

fn run_stages(pinned: &Pinned<'_>) -> Result<Generated, Diagnostics> {
    let settings = &*pinned.settings;
    let mut diagnostics = Diagnostics::default();
    output::check_features(settings)?;
    let loaded = select::load(&settings.inputs, settings, &mut diagnostics);
    let crds = crdsmith_compiler::lint::definitions(loaded.crds, settings, &mut diagnostics);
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
            plan.warn_of_spoiled_text(&mut diagnostics);
            plan.warn_of_unidentified(&mut diagnostics);
            // Someone who only generates types from another project's CRD converts nothing.
            if settings.webhook.is_some() || plan.has_rules() {
                plan.warn_of_enum_values(&mut diagnostics);
                plan.warn_of_status_lists(&mut diagnostics);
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
            let read = [&loaded.read[..], &pinned.read].concat();
            output::render(code, &model, deployment.as_ref(), &pinned.pins, read, diagnostics)
        },
        || output::kind_files(&model),
    );
    Ok(frame.with(kind_files))
}
