//! Mends an edited manifest that release 0.1 wrote.
//!
//! That release put the runtime into the crate as a module, so the crate's `webhook` feature listed
//! the server's own dependencies. The runtime's feature of that name now brings them.

use toml_edit::Item;

use super::{at, remove, remove_strings, strings};
use crate::output::copy::RUNTIME;
use crate::output::webhook;

/// What 0.1 listed in the feature for the server's sake.
const SERVER_ENTRIES: [&str; 16] = [
    "dep:clap",
    "dep:http-body-util",
    "dep:hyper",
    "dep:hyper-util",
    "dep:tokio",
    "dep:tokio-io-timeout",
    "dep:tokio-rustls",
    "dep:tracing",
    "dep:tracing-subscriber",
    "serde_json/unbounded_depth",
    "tokio/fs",
    "tokio/macros",
    "tokio/net",
    "tokio/rt-multi-thread",
    "tokio/signal",
    "tokio/sync",
];

/// Removes those entries, and the optional dependencies that nothing else turns on.
/// Dependencies that are always on stay, since the user's code may have come to use them.
pub(super) fn remove_inlined_server(manifest: &mut Item) {
    if at(manifest, &["dependencies", RUNTIME]).is_some() {
        return;
    }
    let feature = ["features", webhook::FEATURE];
    let listed = strings(manifest, &feature);
    let entries = SERVER_ENTRIES.into_iter().filter(|entry| listed.contains(entry));
    let optional: Vec<_> = entries.filter_map(|entry| entry.strip_prefix("dep:")).collect();
    remove_strings(manifest, &feature, |entry| SERVER_ENTRIES.contains(&entry));
    for name in optional {
        if !is_named_by_a_feature(manifest, name) {
            remove(manifest, &["dependencies"], name);
        }
    }
}

/// Whether any feature lists `name`, `dep:name`, `name/feature` or `name?/feature`.
fn is_named_by_a_feature(manifest: &Item, name: &str) -> bool {
    let features = manifest.get("features").and_then(Item::as_table_like);
    let mut entries =
        features.iter().flat_map(|all| all.iter()).flat_map(|(_, it)| strings(it, &[]));
    entries.any(|entry| entry.trim_start_matches("dep:").split(['/', '?']).next() == Some(name))
}
