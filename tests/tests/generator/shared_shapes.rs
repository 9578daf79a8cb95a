//! A shape that several positions have shows no position's name but a true one.

use crdsmith_tests::crd::{crd, file, generate, object};
use serde_json::json;

#[test]
fn it_is_named_after_what_its_positions_share() {
    let text = json!({"type": "string"});
    let reference = object(json!({"kind": text, "name": text}));
    let status = object(json!({"parents": object(json!({"id": text}))}));
    let root =
        |key: &str| object(json!({"spec": object(json!({key: reference})), "status": status}));
    let generated =
        generate(&[crd("Grpc", root("caRef")), crd("Http", root("extensionRef"))], "").unwrap();

    let shared = file(&generated, "src/shared/mod.rs");
    assert!(
        shared.contains("pub struct KindName {") && shared.contains("pub struct Parents {"),
        "{shared}"
    );
    let http = file(&generated, "src/example_com/v1/http.rs");
    assert!(http.contains("pub struct HttpStatus {") && !http.contains("impl "), "{http}");
    let alias =
        "#[doc(alias = \"extensionRef\")]\n    pub type ExtensionRef = crate::shared::KindName;";
    assert!(http.contains(alias), "{http}");
}
