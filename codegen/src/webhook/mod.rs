//! Checks what a conversion webhook needs, before any of it is written.

mod coverage;
mod deployment;

pub(crate) use self::coverage::check_coverage;
pub(crate) use self::deployment::Deployment;
