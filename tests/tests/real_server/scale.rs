//! The scale client, checked against `kubectl scale`.

use kube::Api;
use kube::api::PatchParams;
use serde_json::json;

use crate::crds::cases_example_com::v1::{Herd, HerdStatus};
use crate::crds::example_com::v1::MyApp;
use crate::crds::odd_example_com::v1::{Blob, Fleet};
use crate::crds::ornek_com::v1::Veritabani;
use crate::crds::prelude::*;
use crate::{create, kubectl, refusal};

/// `api` holds the objects `unset` and `zeroed`, neither with any replicas.
async fn agrees_with_kubectl<K: ScaleSubresource>(api: Api<K>) {
    let kind = format!("{}.{}", K::plural(&()), K::group(&()));
    let path = format!("--output=jsonpath={{.{}}}", K::SPEC_REPLICAS_PATH.join("."));
    let shown = |name| kubectl(&["get", &kind, name, &path]);

    let Replicas { desired, current, selector, .. } = api.replicas("unset").await.unwrap();
    assert_eq!((desired, current, selector), (None, 0, None));
    assert_eq!(shown("unset"), "");
    for count in [3, 0] {
        kubectl(&["scale", &kind, "unset", &format!("--replicas={count}")]);
        let replicas = api.replicas("unset").await.unwrap();
        assert_eq!(replicas.desired, Some(count));
        assert_eq!(replicas, Replicas::of(&api.get("unset").await.unwrap()));
    }
    for count in [0, 5, 0] {
        assert_eq!(api.scale_to("zeroed", count).await.unwrap().desired, Some(count));
        assert_eq!(shown("zeroed"), count.to_string());
    }
    kubectl(&["scale", &kind, "zeroed", "--current-replicas=0", "--replicas=1"]);
    assert_eq!(api.get("zeroed").await.unwrap().desired_replicas(), Some(1));
}

#[tokio::test]
async fn kubectl_agrees_when_the_paths_are_unusual() {
    create::<Veritabani>("unset", json!({})).await;
    let Some(api) = create::<Veritabani>("zeroed", json!(null)).await else { return };
    agrees_with_kubectl(api).await;
}

#[tokio::test]
async fn kubectl_agrees_when_the_selector_is_not_in_the_schema() {
    create::<MyApp>("unset", json!({})).await;
    let Some(api) = create::<MyApp>("zeroed", json!({})).await else { return };
    agrees_with_kubectl(api).await;
}

#[tokio::test]
async fn accessors_agree_with_the_server_wherever_the_paths_lead() {
    async fn check<K: ScaleSubresource>(api: Api<K>) {
        let replicas = api.replicas("paths").await.unwrap();
        assert_eq!((replicas.desired, replicas.current), (Some(3), 2));
        assert_eq!(replicas.selector.as_deref(), Some("app=a"));
        assert_eq!(replicas, Replicas::of(&api.get("paths").await.unwrap()));
    }
    let Some(herds) = create::<Herd>("paths", json!({"pen": {"size": 3}})).await else { return };
    let status = StatusPatch::new().set(HerdStatus::COUNTED, 2).set(HerdStatus::SELECTOR, "app=a");
    herds.patch_status_fields("paths", &PatchParams::default(), &status).await.unwrap();
    check(herds).await;

    let spec = json!({"pool": {"size": 3}, "selector": "app=a"});
    let blobs = create::<Blob>("paths", spec).await.unwrap();
    blobs.update_status("paths", |status| status["size"] = 2.into()).await.unwrap();
    check(blobs).await;

    let spec = json!({"zones": {"east": {"size": 3, "tier": "a"}}, "selector": "app=a"});
    let fleets = create::<Fleet>("paths", spec).await.unwrap();
    fleets.update_status("paths", |status| _ = status.insert("east".into(), 2)).await.unwrap();
    check(fleets).await;
}

#[tokio::test]
async fn a_stale_version_or_an_impossible_count_is_refused() {
    let Some(api) = create::<Herd>("stale", json!({"pen": {"size": 1}})).await else { return };
    let seen = api.replicas("stale").await.unwrap().resource_version;
    assert_eq!(api.scale_if_unchanged("stale", 2, &seen).await.unwrap().desired, Some(2));
    assert!(refusal(api.scale_if_unchanged("stale", 3, &seen).await).is_conflict());
    for blank in ["", "0"] {
        assert!(api.scale_if_unchanged("stale", 3, blank).await.is_err());
    }
    assert!(!refusal(api.scale_to("stale", -1).await).details.unwrap().causes.is_empty());
    assert!(api.scale_to("stale", (1 << 32) + 3).await.is_err());
    assert_eq!(api.replicas("stale").await.unwrap().desired, Some(2));
    assert!(refusal(api.replicas("missing").await).is_not_found());
}
