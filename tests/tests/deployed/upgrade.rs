//! From the CRDs that release 0.1 wrote to today's and back, with data in storage and in a client.

use crdsmith_tests::server::eventually;
use serde_json::{Value, json};

use crate::support::{CRD_FLAGS, Case, Manifests, formats};

with_either_storage!("upgraded": nothing_is_lost_on_the_way_there_or_back);

const ONE: [bool; 2] = [true, false];
const TWO: [bool; 2] = [false, true];

/// Writes the object through v2, as the docs say to, until v1 shows it in this format alone.
async fn rewrite_until(case: &Case, wanted: [bool; 2]) {
    eventually("the server calls the CRD's new path", async || {
        case.put("v2", &case.get("v2").await).await.ok()?;
        (formats(&case.get("v1").await) == wanted).then_some(())
    })
    .await;
}

async fn nothing_is_lost_on_the_way_there_or_back(case: Case) {
    let Manifests { crds, admission } = Manifests::of(&case.crd());
    let earlier: Value =
        crds[0].to_string().replace("/convert/format-2", "/convert").parse().unwrap();
    let earlier = [earlier];
    let titled = async |title: &str| case.expect(|it| it["spec"]["title"] = title.into()).await;

    // While the old CRD is in place, a new pod writes nothing that an old one could not read.
    case.server.apply(&earlier, &CRD_FLAGS).unwrap();
    eventually("it is served", async || case.api("v1").list(&Default::default()).await.ok()).await;
    case.create().await;
    case.apply("v1", "old-client", json!({"title": "first"})).await.unwrap();
    let mut held = case.get("v1").await;
    assert_eq!(formats(&held), ONE);

    case.server.apply(&crds, &CRD_FLAGS).unwrap();
    case.server.apply(&admission, &[]).unwrap();
    case.wait_for_admission().await;
    case.expect(|_| {}).await;
    held.data["spec"]["title"] = "held".into();
    case.put("v1", &held).await.unwrap();
    titled("held").await;
    rewrite_until(&case, TWO).await;
    case.apply("v1", "old-client", json!({"title": "applied"})).await.unwrap();
    titled("applied").await;

    for configuration in &admission {
        let (kind, name) = (&configuration["kind"], &configuration["metadata"]["name"]);
        let delete = ["delete", kind.as_str().unwrap(), name.as_str().unwrap()];
        crdsmith_tests::scratch::succeed(&mut case.server.kubectl(&delete));
    }
    case.server.apply(&earlier, &CRD_FLAGS).unwrap();
    rewrite_until(&case, ONE).await;
    titled("applied").await;
}
