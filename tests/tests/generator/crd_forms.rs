//! Older, partial and split definitions.

use crdsmith::Generated;
use crdsmith_tests::crd::{crd, file, generate, object};
use serde_json::{Value, json};

fn definition(generated: &Generated) -> Value {
    serde_json::from_str(file(generated, "src/example_com/widget.crd.json")).unwrap()
}

#[test]
fn v1beta1_becomes_v1_and_keeps_unknown_fields() {
    let legacy = "
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: { name: widgets.example.com }
spec:
  group: example.com
  version: v1
  names: { kind: Widget, plural: widgets }
  subresources: { status: {} }
  additionalPrinterColumns: [{ name: Size, type: integer, JSONPath: .spec.size }]
  validation:
    openAPIV3Schema:
      properties:
        spec: { properties: { size: { type: integer } } }
";
    let generated = generate(&[legacy], "").unwrap();
    let open = |properties| json!({ "type": "object", "properties": properties, "x-kubernetes-preserve-unknown-fields": true });
    let spec = &definition(&generated)["spec"];
    assert_eq!(spec["scope"], "Namespaced");
    assert_eq!(
        spec["versions"],
        json!([{
            "name": "v1",
            "served": true,
            "storage": true,
            "subresources": { "status": {} },
            "additionalPrinterColumns": [{ "name": "Size", "type": "integer", "jsonPath": ".spec.size" }],
            "schema": { "openAPIV3Schema": open(json!({ "spec": open(json!({ "size": { "type": "integer" } })) })) },
        }])
    );
    assert!(file(&generated, "src/example_com/v1/widget.rs").contains("pub size: Option<i64>"));
}

#[test]
fn a_version_without_a_schema_is_free_form() {
    let generated = generate(&[crd("Widget", Value::Null)], "").unwrap();
    let schema = &definition(&generated)["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    assert_eq!(*schema, json!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true }));
}

#[test]
fn output_does_not_depend_on_the_order_of_inputs() {
    let shared = object(json!({ "spec": object(json!({ "size": { "type": "integer" } })) }));
    let mut older = crd("Widget", shared.clone());
    older["spec"]["versions"][0]["name"] = "v1beta1".into();
    let mut inputs = [
        crd("Widget", shared.clone()),
        older,
        crd("Gadget", shared.clone()),
        crd("Gadget", shared),
    ];
    let first = generate(&inputs, "").unwrap();
    assert_eq!((first.kinds(), first.versions()), (2, 3));
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..crdsmith_tests::cases(8) {
        random.shuffle(&mut inputs);
        assert!(generate(&inputs, "").unwrap().files().eq(first.files()));
    }
}

#[test]
fn a_deprecated_version_is_marked() {
    let mut old = crd("Widget", object(json!({})));
    old["spec"]["versions"][0]["deprecated"] = true.into();
    old["spec"]["versions"][0]["deprecationWarning"] = "use v2".into();
    let generated = generate(&[old], "").unwrap();
    assert!(
        file(&generated, "src/example_com/v1/widget.rs")
            .contains("#[deprecated(note = \"use v2\")]")
    );
}
