//! How many requests the status client makes, which a real server does not show.

use kube::api::PatchParams;
use serde_json::json;

use crate::crds::odd_example_com::v1::ledger::status::Audit;
use crate::crds::odd_example_com::v1::{Ledger, LedgerStatus};
use crate::crds::prelude::*;
use crate::loopback::serve;

fn stored() -> (u16, String) {
    let metadata = json!({"name": "a", "resourceVersion": "7"});
    (200, json!({"metadata": metadata, "status": {"count": 1}}).to_string())
}

#[tokio::test]
async fn an_update_that_changes_nothing_only_reads() {
    let (api, log) = serve::<Ledger>(|_| stored());
    api.update_status("a", |status| status.count = Some(1)).await.unwrap();
    let lines: Vec<_> = log.take().into_iter().map(|seen| seen.line).collect();
    assert_eq!(lines, ["GET /apis/odd.example.com/v1/namespaces/shop/ledgers/a/status"]);
}

#[tokio::test]
async fn a_patch_is_one_request() {
    let (api, log) = serve::<Ledger>(|_| stored());
    let scalars = StatusPatch::new().set(LedgerStatus::COUNT, 2).clear(LedgerStatus::PHASE);
    for patch in [scalars, StatusPatch::new().set(LedgerStatus::AUDIT, Audit::new())] {
        api.patch_status_fields("a", &PatchParams::default(), &patch).await.unwrap();
        assert_eq!(log.take().len(), 1, "{patch:?}");
    }
}

#[tokio::test]
async fn endless_conflicts_end_in_the_servers_error() {
    let (api, log) = serve::<Ledger>(|seen| match seen.line.starts_with("PUT") {
        true => (409, json!({"code": 409, "reason": "Conflict"}).to_string()),
        false => stored(),
    });
    let result = api.update_status("a", |status| status.count = None).await;
    assert!(matches!(result, Err(kube::Error::Api(error)) if error.is_conflict()));
    assert_eq!(log.take().len(), 2 * 32);
}
