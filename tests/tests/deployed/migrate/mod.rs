//! `crdsmith migrate`, and the runtime's `Migration` behind it.

mod carried;
mod life;
mod refusals;
pub mod support;
