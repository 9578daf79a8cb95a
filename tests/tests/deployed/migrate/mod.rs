//! `crdsmith migrate`, and the runtime's `Migration` behind it.

mod carried;
mod dependents;
mod failures;
mod last_applied;
mod life;
mod plain;
mod refusals;
mod sound;
pub mod support;
