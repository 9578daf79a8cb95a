//! How generated code and its runtime fit into the user's packages, workspaces and registries.
//!
//! Scratch crates share one target folder, where cargo tells packages apart by their names. So each
//! test that compiles gives its crates names of their own. Where only the graph of packages and
//! features is in question, a test asks `cargo tree`, which compiles nothing.

mod alone;
mod features;
mod image;
mod installs;
mod kube;
mod kubernetes_version;
mod modules;
mod older_kube;
mod review;
mod shared_copy;
mod split;
mod support;
mod upgrade;
mod workspace;
