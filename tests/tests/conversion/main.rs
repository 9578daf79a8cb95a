//! Conversion between versions: rules, carried data and the settings for both.

mod admission;
mod carrying;
mod changes;
mod damage;
mod entry_points;
mod ferries;
mod format;
mod functions;
mod keys;
mod lists;
mod ownership;
mod random_ferries;
mod random_trips;
mod required;
mod retiring;
mod rule_errors;
mod rules;
mod settings;
mod shorthand;
mod supplies;
mod support;
mod texts;
mod ties;
mod tracing;

mod crds {
    crdsmith_tests::include_fixture!("conversion");
}
