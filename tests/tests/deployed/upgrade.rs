//! From the CRDs that release 0.1 wrote to today's, with data in storage and in a client.

use crdsmith_tests::annotations::Carried;
use crdsmith_tests::server::eventually;
use serde_json::{Value, from_value, json};

use crate::crds::CONVERSIONS;
use crate::support::{CRD_FLAGS, Case, Manifests, formats};

with_either_storage!("upgraded": nothing_is_lost_on_the_way);

async fn nothing_is_lost_on_the_way(case: Case) {
    let Manifests { crds, admission } = Manifests::of(&case.crd());
    let earlier: Value =
        crds[0].to_string().replace("/convert/format-2", "/convert").parse().unwrap();
    let titled = async |title: &str| case.expect(|it| it["spec"]["title"] = title.into()).await;

    case.server.apply(&[earlier], &CRD_FLAGS).unwrap();
    eventually("it is served", async || case.api("v1").list(&Default::default()).await.ok()).await;
    case.create().await;
    case.apply("v1", "old-client", json!({"title": "first"})).await.unwrap();
    let as_0_1_served_it = async || {
        let (whole, v1) = (json!(case.get("v2").await), format!("{}/v1", case.group));
        from_value(Carried::InFormat1.convert(CONVERSIONS, whole, &v1)).unwrap()
    };
    let stored = case.put("v1", &as_0_1_served_it().await).await.unwrap();
    assert_eq!(formats(&stored), [case.storage == "v1", case.storage != "v1"]);
    let mut held = as_0_1_served_it().await;

    case.server.apply(&crds, &CRD_FLAGS).unwrap();
    case.server.apply(&admission, &[]).unwrap();
    case.wait_for_admission().await;
    case.expect(|_| {}).await;
    held.data["spec"]["title"] = "held".into();
    assert_eq!(formats(&case.put("v1", &held).await.unwrap()), [false, true]);
    titled("held").await;
    case.apply("v1", "old-client", json!({"title": "applied"})).await.unwrap();
    titled("applied").await;
}
