//! `managed-fields = "packed"`, with no server.

use kube::{Resource, ResourceExt};
use serde_json::{Value, json};

use self::crds::AnyResource;
use self::crds::cases_example_com::v1::Orchard;

mod crds {
    crdsmith_tests::include_fixture!("packed");
}

fn stored() -> Value {
    json!({
        "apiVersion": "cases.example.com/v1",
        "kind": "Orchard",
        "metadata": {
            "name": "north",
            "uid": "1234",
            "resourceVersion": "7",
            "managedFields": [{
                "apiVersion": "cases.example.com/v1",
                "fieldsType": "FieldsV1",
                "fieldsV1": {"f:spec": {"f:season": {}}},
                "manager": "keeper \"one\"",
                "operation": "Apply",
                "time": "2026-01-02T03:04:05Z",
            }],
        },
        "spec": {"season": "Spring", "newer": 1},
    })
}

fn orchard() -> Orchard {
    serde_json::from_str(&stored().to_string()).unwrap()
}

#[test]
fn the_entries_are_written_back_from_and_to_every_format() {
    let yaml = serde_saphyr::to_string(&stored()).unwrap();
    let readings: [Orchard; 4] = [
        orchard(),
        serde_json::from_reader(format!("{:#}", stored()).as_bytes()).unwrap(),
        serde_json::from_value(stored()).unwrap(),
        serde_saphyr::from_str(&yaml).unwrap(),
    ];
    for read in readings {
        assert_eq!((&read, &read.metadata.managed_fields), (&orchard(), &None));
        assert!(read.unknown_fields.is_empty() && read.misfits().is_empty());
        let text = serde_json::to_string(&read).unwrap();
        assert_eq!(text.parse::<Value>().unwrap(), stored());
        assert_eq!(json!(read), stored());
        let yaml = serde_saphyr::to_string(&read).unwrap();
        assert_eq!(serde_saphyr::from_str::<Value>(&yaml).unwrap(), stored());
    }
}

#[test]
fn unpacked_entries_can_be_read_and_removed() {
    let mut orchard = orchard();
    orchard.unpack_managed_fields().unwrap();
    assert_eq!(orchard.managed_fields()[0].manager.as_deref(), Some("keeper \"one\""));
    assert_eq!(json!(orchard), stored());
    orchard.meta_mut().managed_fields = None;
    assert_eq!(json!(orchard)["metadata"].get("managedFields"), None);
}

#[test]
fn the_entries_give_way_to_the_programs_own_and_stay_with_their_object() {
    let mut replaced = orchard();
    replaced.metadata.managed_fields = Some(Vec::new());
    assert_eq!(serde_json::to_string(&replaced).unwrap().matches("managedFields").count(), 1);
    assert_eq!(json!(replaced)["metadata"]["managedFields"], json!([]));

    let copy = Orchard { metadata: Default::default(), ..orchard() };
    assert_eq!(json!(copy)["metadata"], json!({}));
}

#[test]
fn entries_that_k8s_openapi_cannot_hold_stay_packed() {
    let mut odd = stored();
    odd["metadata"]["managedFields"] = json!([{"manager": 1, "newer": true}]);
    let mut orchard: Orchard = serde_json::from_str(&odd.to_string()).unwrap();
    assert!(orchard.unpack_managed_fields().is_err() && orchard.extract("keeper").is_err());
    assert_eq!(json!(orchard), odd);
}

#[test]
#[allow(deprecated, reason = "the fixture's older version is")]
fn defaults_conversion_and_any_resource_keep_the_entries() {
    let mut defaulted = orchard();
    defaulted.apply_defaults();
    let older = crds::cases_example_com::v1alpha1::Orchard::try_from(orchard()).unwrap();
    let any: AnyResource = serde_json::from_str(&stored().to_string()).unwrap();
    for json in [json!(defaulted), json!(older), json!(any)] {
        assert_eq!(json["metadata"]["managedFields"], stored()["metadata"]["managedFields"]);
    }
}

#[test]
fn serde_jsons_private_key_is_data_like_any_other() {
    let mut odd = stored();
    odd["spec"]["newer"] = json!({"$serde_json::private::RawValue": "[1]"});
    let orchard: Orchard = serde_json::from_str(&odd.to_string()).unwrap();
    assert_eq!(json!(orchard), odd);
    let any: AnyResource = serde_json::from_str(&odd.to_string()).unwrap();
    assert_eq!(json!(any), odd);
}

#[test]
fn deep_entries_from_a_tree_are_written_back() {
    let mut deep = stored();
    let fields = &mut deep["metadata"]["managedFields"][0]["fieldsV1"];
    (0..140).for_each(|_| *fields = json!({"f:a": fields.take()}));
    let orchard: Orchard = serde_json::from_value(deep.clone()).unwrap();
    assert_eq!(json!(orchard), deep);
}

#[test]
fn filling_in_defaults_leaves_the_entries_packed() {
    let mut orchard = orchard();
    crdsmith_runtime::admission::fill(&mut orchard, |it| it.spec().rows().set(2)).unwrap();
    assert_eq!(
        (orchard.spec.as_ref().unwrap().rows, &orchard.metadata.managed_fields),
        (Some(2), &None)
    );
    assert_eq!(json!(orchard)["metadata"], stored()["metadata"]);
}
