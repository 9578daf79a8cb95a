//! What a change of CRDs does to the generated Rust, worked out with no compiler.
//!
//! Each revision becomes an [`Api`]. [`compare`] then walks the two from their root types, through the
//! fields that both have, and so pairs the types that a program would name by one path.

mod compare;
mod report;

use crdsmith_compiler::{arena::Arena, compiled, lint, parallel, select};

pub(crate) use self::report::Report;
use crate::emit::api::{self, Api};
use crate::{Conversion, Diagnostics, Settings, Undecided, model};

/// Compares the code that two settings give, whose sources have been read.
pub(crate) fn diff(old: &Settings, new: &Settings) -> Result<Report, Diagnostics> {
    // Checking a deeply nested rule takes more stack than the caller's thread may have.
    let run = |()| {
        let new = api_of(new, Revision::New)?;
        Ok(compare::compare(&api_of(old, Revision::Old)?, &new))
    };
    parallel::map(vec![()], run).remove(0)
}

#[derive(PartialEq)]
enum Revision {
    Old,
    New,
}

fn api_of(settings: &Settings, revision: Revision) -> Result<Api, Diagnostics> {
    // Conversion rules change no type, and the newer revision may not have its rules yet.
    let mut settings = settings.clone();
    (settings.conversion, settings.webhook) = (Conversion::default(), None);
    settings.conversion.undecided = Undecided::Carry;
    let settings = &settings;
    let (mut diagnostics, arena) = (Diagnostics::default(), Arena::default());
    let errors = |all: Diagnostics| all.into_errors_and_warnings().0;
    let crds = select::load(&settings.inputs, settings, &mut diagnostics).crds;
    let crds = lint::definitions(crds, settings, &mut diagnostics);
    diagnostics.stop_on_error().map_err(errors)?;
    let kinds = compiled::kinds(&crds, settings, &arena, &mut diagnostics);
    let model = model::build(&crds, &kinds, None, settings, &mut diagnostics);
    // The settings may be written for the newer revision, and so name kinds and fields that the older lacks.
    if revision == Revision::New || !model::is_valid_rust(settings) {
        diagnostics.stop_on_error().map_err(errors)?;
    }
    Ok(api::of(&model))
}
