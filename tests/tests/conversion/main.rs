//! Conversion between versions: rules, carried data and the settings for both.

mod carrying;
mod damage;
mod entry_points;
mod ferries;
mod format;
mod functions;
mod lists;
mod random_trips;
mod rules;
mod settings;
mod support;
mod ties;

mod crds {
    crdsmith_tests::include_fixture!("conversion");
}
