//! What the generator writes, keeps and reports.

mod compiles;
mod config;
mod crd_forms;
mod errors;
mod layers;
mod names;
mod random_crds;
mod regeneration;
mod webhook;
