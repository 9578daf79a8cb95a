//! What the generator writes, keeps and reports.

mod compiles;
mod config;
mod crd_forms;
mod derives;
mod errors;
mod kopium_names;
mod names;
mod random_crds;
mod regeneration;
mod rust_api;
mod serde_json_features;
mod shared_shapes;
mod webhook;
