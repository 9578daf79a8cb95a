//! What a change of CRDs does to the generated Rust, worked out with no compiler.
//!
//! Each revision becomes an [`Api`]. [`compare`] then walks the two from their root types, through the
//! fields that both have, and so pairs the types that a program would name by one path.

mod compare;
mod report;

use crdsmith_compiler::{arena::Arena, compiled, lint, parallel, select};

pub(crate) use self::report::Report;
use crate::emit::api::{self, Api};
use crate::{Conversion, Diagnostics, Input, Settings, Undecided, model};

/// Compares the code for `old` with that for the inputs of `settings`, whose sources have been read.
pub(crate) fn diff(settings: &Settings, old: &[Input]) -> Result<Report, Diagnostics> {
    // Conversion rules change no type, and the newer revision may not have its rules yet.
    let mut settings = settings.clone();
    (settings.conversion, settings.webhook) = (Conversion::default(), None);
    settings.conversion.undecided = Undecided::Carry;
    // Checking a deeply nested rule takes more stack than the caller's thread may have.
    let run = |settings: &Settings| {
        let new = api_of(&settings.inputs, settings, Revision::New)?;
        Ok(compare::compare(&api_of(old, settings, Revision::Old)?, &new))
    };
    parallel::map(vec![&settings], run).remove(0)
}

#[derive(PartialEq)]
enum Revision {
    Old,
    New,
}

fn api_of(inputs: &[Input], settings: &Settings, revision: Revision) -> Result<Api, Diagnostics> {
    let (mut diagnostics, arena) = (Diagnostics::default(), Arena::default());
    let errors = |all: Diagnostics| all.into_errors_and_warnings().0;
    let crds = select::load(inputs, settings, &mut diagnostics).crds;
    let crds = lint::definitions(crds, settings, &mut diagnostics);
    diagnostics.stop_on_error().map_err(errors)?;
    let kinds = compiled::kinds(&crds, settings, &arena, &mut diagnostics);
    let model = model::build(&crds, &kinds, None, settings, &mut diagnostics);
    // The settings are written for the newer revision, and may name kinds and fields that the older lacks.
    if revision == Revision::New {
        diagnostics.stop_on_error().map_err(errors)?;
    }
    Ok(api::of(&model))
}
