//! Completes and judges a `DatabaseCluster` as it is written.

use kube::ResourceExt;

use crate::crds::operator_example_com::v1::DatabaseCluster;
use crate::crds::operator_example_com::v1::database_cluster::spec::Engine;
use crate::crds::runtime::admission::{Hooks, Request, Result, Verdict, fill};

/// Each member's name is the cluster's and a suffix, and has to be a DNS label.
const LONGEST_NAME: usize = 61;

/// What the program serves, what it registers with a cluster, and what its tests connect.
pub fn hooks() -> Hooks {
    Hooks::new().mutate(default).validate(check)
}

/// The schema requires `replicas`, and cannot say that its default depends on the engine.
async fn default(cluster: &mut DatabaseCluster, _: &Request<DatabaseCluster>) -> Result {
    let replicas = if cluster.spec.engine == Engine::Postgres { 3 } else { 1 };
    Ok(fill(cluster, |it| it.spec().replicas().set(replicas))?)
}

/// Refuses what the controller could not carry out.
pub async fn check(
    cluster: &DatabaseCluster,
    request: &Request<DatabaseCluster>,
) -> Result<Verdict> {
    let mut verdict = Verdict::new();
    // An update is judged by what it changes. Otherwise an object from before a rule could not even
    // have its finalizer removed.
    match &request.old {
        None if cluster.name_any().len() > LONGEST_NAME => {
            let why = format!("may have at most {LONGEST_NAME} characters");
            verdict.invalid(request.path().metadata().name(), why);
        }
        Some(old) if old.spec.engine != cluster.spec.engine && has_engine(old) => {
            let why = format!("the data is in {}'s format", old.spec.engine);
            verdict.invalid(request.path().spec().engine(), why);
        }
        _ => {}
    }
    if cluster.spec.replicas == 2 {
        verdict.warn("two members have no quorum once either fails");
    }
    Ok(verdict)
}

/// An object from before a change to the CRD may have none that fits, and may then be given one.
fn has_engine(cluster: &DatabaseCluster) -> bool {
    !cluster.misfits().iter().any(|misfit| matches!(misfit.path(), "spec" | "spec.engine"))
}
