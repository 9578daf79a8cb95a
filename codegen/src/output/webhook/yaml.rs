//! JSON as YAML. The library for that needs Rust 1.89, and a build script never writes a webhook.

use serde_json::Value;

#[cfg(feature = "webhook")]
pub(super) fn text(value: &Value) -> String {
    serde_saphyr::to_string(value).expect("any JSON can be written as YAML")
}

#[cfg(not(feature = "webhook"))]
pub(super) fn text(_: &Value) -> String {
    unreachable!("`check_features` refuses a webhook")
}
