//! `crd()` and the ordinary verbs.

use std::fmt::Debug;

use crdsmith::Settings;
use crdsmith_runtime::private::resource::{CustomResourceDefinition, definition};
use crdsmith_tests::fixture;
use crdsmith_tests::server::eventually;
use futures::{StreamExt, TryStreamExt};
use kube::api::{ApiResource, DynamicObject, ListParams, PostParams, WatchEvent, WatchParams};
use kube::{Api, CustomResourceExt, Resource, ResourceExt};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;

use crate::crds::odd_example_com::v1::{Antique, Dial, Relic, Scrap, dial};
use crate::server;

/// What `crd()` returns for each, read from the generated file so that none need be compiled.
pub fn every_case_and_odd_crd() -> Vec<CustomResourceDefinition> {
    let cases = fixture("cases").read_dir().unwrap().map(|it| it.unwrap().path().join("crds.yaml"));
    let mut crds = Vec::new();
    for input in cases.chain(["clients", "live", "faults/partial-apply/crds.yaml"].map(fixture)) {
        let mut settings = Settings::default();
        settings.inputs.push(input.into());
        let generated = crdsmith::generate(&settings).unwrap();
        let files = generated.files().filter(|(path, _)| path.ends_with(".crd.json"));
        let before = crds.len();
        crds.extend(files.map(|(_, json)| definition(json)));
        assert!(crds.len() > before, "no CRD for {:?}", settings.inputs);
    }
    crds
}

#[tokio::test]
async fn every_crd_installs_and_is_served() {
    let Some(server) = server().await else { return };
    let client = server.client().await;
    for crd in every_case_and_odd_crd() {
        for version in crd.spec.versions.iter().filter(|version| version.served) {
            let resource = ApiResource {
                group: crd.spec.group.clone(),
                version: version.name.clone(),
                api_version: format!("{}/{}", crd.spec.group, version.name),
                kind: crd.spec.names.kind.clone(),
                plural: crd.spec.names.plural.clone(),
            };
            let api = Api::<DynamicObject>::all_with(client.clone(), &resource);
            let list = api.list(&ListParams::default()).await.unwrap();
            assert_eq!(list.types.api_version, resource.api_version);
        }
    }
}

/// Takes an object through create, get, list, watch and replace.
async fn exercise<K>(api: Api<K>, object: K, edit: fn(&mut K))
where
    K: Resource + Clone + Debug + PartialEq + Serialize + DeserializeOwned,
{
    let name = object.name_any();
    let selector = format!("metadata.name={name}");
    let created = api.create(&PostParams::default(), &object).await.unwrap();
    assert_eq!(json!(created)["spec"], json!(object)["spec"]);
    assert_eq!(api.get(&name).await.unwrap(), created);
    let list = api.list(&ListParams::default().fields(&selector)).await.unwrap();
    assert_eq!(list.items, std::slice::from_ref(&created));

    let (params, version) = (WatchParams::default().fields(&selector), created.resource_version());
    let mut events = api.watch(&params, &version.unwrap()).await.unwrap().boxed_local();
    let mut edited = created.clone();
    edit(&mut edited);
    let replaced = api.replace(&name, &PostParams::default(), &edited).await.unwrap();
    assert_ne!(replaced.resource_version(), created.resource_version());
    assert_eq!(json!(replaced)["spec"], json!(edited)["spec"]);
    match events.try_next().await.unwrap() {
        Some(WatchEvent::Modified(seen)) => assert_eq!(seen, replaced),
        other => panic!("expected the replaced object, got {other:?}"),
    }
}

#[tokio::test]
async fn a_namespaced_kind_from_a_v1beta1_crd_works() {
    let Some(server) = server().await else { return };
    server.install([Antique::crd()]).await;
    server.create_namespace("attic").await;
    let antique = Antique::new("clock", serde_json::from_value(json!({"age": 90})).unwrap());
    let api = Api::namespaced(server.client().await, "attic");
    exercise(api, antique, |antique| antique.spec.as_mut().unwrap().age = Some(91)).await;
}

#[tokio::test]
async fn a_cluster_scoped_kind_works() {
    let Some(server) = server().await else { return };
    exercise(Api::all(server.client().await), Relic::new("urn"), |relic| {
        relic.labels_mut().insert("room".into(), "east".into());
    })
    .await;
}

#[tokio::test]
async fn a_kind_without_a_schema_works() {
    let Some(server) = server().await else { return };
    server.install([Scrap::crd()]).await;
    let mut scrap = Scrap::new("heap");
    scrap.unknown_fields.insert("spec".into(), json!({"any": [1, 2.5, {"thing": null}]}));
    let api = Api::default_namespaced(server.client().await);
    exercise(api, scrap, |scrap| scrap.unknown_fields["spec"]["more"] = true.into()).await;
}

#[tokio::test]
async fn old_code_loses_nothing_to_a_newer_crd() {
    let Some(server) = server().await else { return };
    let mut crd = json!(Dial::crd());
    let spec = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
    spec["properties"]["timer"] = json!({"type": "integer"});
    spec["properties"]["mode"]["enum"] = json!(["Low", "High", "Turbo"]);
    server.install([serde_json::from_value(crd).unwrap()]).await;

    let api = Api::<Dial>::default_namespaced(server.client().await);
    let newer =
        Api::<DynamicObject>::default_namespaced_with(server.client().await, &Dial::api_resource());
    let object = DynamicObject::new("fan", &Dial::api_resource())
        .data(json!({"spec": {"mode": "Turbo", "timer": 30}}));
    let params = PostParams::default();
    eventually("the new schema is used", async || newer.create(&params, &object).await.ok()).await;

    let turbo = dial::spec::Mode::Unlisted("Turbo".into());
    let list = api.list(&ListParams::default()).await.unwrap();
    assert_eq!(list.items[0].spec.mode, turbo);
    let mut events = api.watch(&WatchParams::default(), "0").await.unwrap().boxed();
    match events.try_next().await.unwrap() {
        Some(WatchEvent::Added(seen)) => assert_eq!(seen.spec.mode, turbo),
        other => panic!("expected the new object, got {other:?}"),
    }

    let mut fan = api.get("fan").await.unwrap();
    fan.spec.label = Some("desk".into());
    api.replace("fan", &params, &fan).await.unwrap();
    let stored = newer.get("fan").await.unwrap();
    assert_eq!(stored.data["spec"], json!({"mode": "Turbo", "timer": 30, "label": "desk"}));
}
