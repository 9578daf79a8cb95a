//! The status, scale and subresource clients, as far as they can be tested without a real server.

mod accessors;
mod conditions;
mod declared;
mod loopback;
mod migration;
mod requests;
mod settings;
mod ui;

mod crds {
    crdsmith_tests::include_fixture!("clients");
}

#[track_caller]
fn typed<T: serde::de::DeserializeOwned>(value: serde_json::Value) -> T {
    serde_json::from_value(value).unwrap()
}
