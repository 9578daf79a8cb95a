//! Checks what a conversion webhook needs, before any of it is written.

mod coverage;
mod deployment;

pub use self::coverage::check_coverage;
pub use self::deployment::Deployment;
