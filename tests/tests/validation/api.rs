//! The methods and the errors, as a user meets them.

use kube::core::Status;
use serde_json::{Value, json};

use crate::crds::AnyResource;
use crate::crds::checks_example_com::v1::{Collection, Scalar};
use crate::crds::runtime::Reason;
use crate::fields;

fn object(kind: &str, spec: Value) -> Value {
    json!({"apiVersion": "checks.example.com/v1", "kind": kind, "metadata": {"name": "a"}, "spec": spec})
}

fn scalar(spec: Value) -> Scalar {
    serde_json::from_value(object("Scalar", spec)).unwrap()
}

#[test]
fn errors_print_serialise_and_become_a_status() {
    let errors = scalar(json!({"initial": "ab", "even": 3})).validate().unwrap_err();
    let multiple = "Invalid value: 3: spec.even in body should be a multiple of 2";
    let length = "Too long: may not be more than 1 byte";
    assert_eq!(
        errors.to_string(),
        format!(
            "Scalar.checks.example.com \"a\" is invalid:\n* spec.even: {multiple}\n* spec.initial: {length}"
        )
    );
    assert_eq!(errors.at("spec.initial").unwrap().reason, Reason::TooLong);
    let causes = json!([
        {"reason": "FieldValueInvalid", "field": "spec.even", "message": multiple},
        {"reason": "FieldValueTooLong", "field": "spec.initial", "message": length},
    ]);
    assert_eq!(json!(errors), causes);

    let status = Status::from(errors);
    assert_eq!((status.code, status.reason.as_str()), (422, "Invalid"));
    assert_eq!(
        status.message,
        format!(
            "Scalar.checks.example.com \"a\" is invalid: [spec.even: {multiple}, spec.initial: {length}]"
        )
    );
    assert_eq!(json!(status.details)["causes"], causes);
}

#[test]
fn an_update_is_forgiven_only_what_it_leaves_alone() {
    let old = scalar(json!({"even": 3, "count": 1}));
    assert_eq!(fields(old.validate()), ["spec.even"]);
    assert_eq!(scalar(json!({"even": 3, "count": 2})).validate_update(&old), Ok(()));
    assert_eq!(fields(scalar(json!({"even": 5})).validate_update(&old)), ["spec.even"]);
}

#[test]
fn an_integer_too_large_for_the_server_equals_the_float_that_it_stored() {
    let [new, old] = [json!(u64::MAX), json!(u64::MAX as f64)]
        .map(|huge| object("Scalar", json!({"huge": huge})));
    assert_eq!(fields(AnyResource::validate_value(&new, None)), ["spec.huge"]);
    assert_eq!(AnyResource::validate_value(&new, Some(&old)), Ok(()));
}

#[test]
fn an_update_keeps_the_name_and_adds_no_finalizer_during_deletion() {
    let with = |metadata| json!({"apiVersion": "checks.example.com/v1", "kind": "Scalar", "metadata": metadata});
    let time = "2024-01-01T00:00:00Z";
    let (alive, dying) =
        (with(json!({"name": "a"})), with(json!({"name": "a", "deletionTimestamp": time})));
    let update = |new: &Value, old| fields(AnyResource::validate_value(new, Some(old)));
    assert_eq!(update(&with(json!({"name": "b"})), &alive), ["metadata.name"]);
    assert_eq!(update(&dying, &alive), ["metadata.deletionTimestamp"]);
    assert_eq!(update(&alive, &dying), [""; 0]);
    assert_eq!(
        update(&with(json!({"name": "a", "finalizers": ["a/b"]})), &dying),
        ["metadata.finalizers"]
    );
}

#[test]
fn annotations_have_a_limit_in_all() {
    let mut object = scalar(json!({}));
    for (size, faults) in [(262_143, 0), (262_144, 1)] {
        object.metadata.annotations = Some([("a".to_owned(), "x".repeat(size))].into());
        assert_eq!(fields(object.validate()).len(), faults);
    }
}

#[test]
fn strict_checks_name_each_field_that_would_be_pruned() {
    let mut manifest = object(
        "Collection",
        json!({"tgas": [], "ports": [{"port": 1, "nmae": "a"}], "open": {"a": 1}}),
    );
    manifest["metadata"]["lables"] = json!({});
    assert_eq!(AnyResource::validate_value(&manifest, None), Ok(()));
    let unknown = ["metadata.lables", "spec.ports[0].nmae", "spec.tgas"];
    assert_eq!(fields(AnyResource::validate_value_strict(&manifest, None)), unknown);
    let typed: Collection = serde_json::from_value(manifest).unwrap();
    assert_eq!(fields(typed.validate_strict()), unknown);
}

#[test]
fn defaults_nest_and_remove_nothing() {
    let spec =
        json!({"new": null, "ports": [{"port": 1.0, "newer": {"a": 1}}], "limits": {"note": null}});
    let mut typed: Collection = serde_json::from_value(object("Collection", spec)).unwrap();
    let created = k8s_openapi::jiff::Timestamp::new(1, 5).unwrap();
    typed.metadata.creation_timestamp = Some(created.into());
    typed.apply_defaults();
    assert_eq!(
        json!(typed.spec),
        json!({"new": null, "ports": [{"port": 1.0, "protocol": "TCP", "newer": {"a": 1}}], "limits": {"cpu": 1, "note": null}})
    );
    assert_eq!(typed.metadata.creation_timestamp.unwrap().0, created);
}

#[test]
fn embedded_resources_are_decoded_before_they_are_defaulted() {
    let strict = |resource| {
        let template = object("Template", json!({"byName": {"a": resource}}));
        fields(AnyResource::validate_value_strict(&template, None))
    };
    assert_eq!(strict(json!({"apiVersion": "v1"})), [""; 0]);
    let null_kind = strict(json!({"apiVersion": "v1", "kind": null}));
    assert_eq!(null_kind, ["spec.byName.a.kind", "spec.byName[a].kind"]);
    let with = |key: &str| json!({"apiVersion": "v1", "metadata": {"name": "a", key: []}});
    assert_eq!(strict(with("other")), ["spec.byName[a].metadata.other"]);
    assert_eq!(strict(with("creationTimestamp")), ["spec.byName.a.metadata.creationTimestamp"]);
}

#[test]
fn what_is_not_a_known_object_is_refused() {
    let create = |object| fields(AnyResource::validate_value(&object, None));
    assert_eq!(create(json!([1])), ["apiVersion"]);
    assert_eq!(create(object("Stranger", json!({}))), ["kind"]);
    let (new, old) = (object("Scalar", json!({})), object("Collection", json!({})));
    assert_eq!(fields(AnyResource::validate_value(&new, Some(&old))), ["kind"]);
}

#[test]
fn a_number_without_a_json_form_is_refused() {
    let mut object = scalar(json!({}));
    object.spec.as_mut().unwrap().single = Some(f64::NAN.into());
    assert!(object.validate().unwrap_err().to_string().contains("cannot be written as JSON"));
}
