//! `deploy/admission.yaml`, which has the API server ask the webhook about each write.

use crdsmith_compiler::webhook::Deployment;
use crdsmith_engine::convert::Guards;
use serde_json::json;

use crate::model::Model;
use crate::output::embedded;

/// The file's text. `values` are those that all the webhook's templates share.
///
/// Without a kind to guard the webhooks have no rules, so applying the file clears the old ones.
pub(super) fn text(deployment: &Deployment, model: &Model<'_>, values: &[(&str, &str)]) -> String {
    let Deployment { name, namespace, service_port, restorer_users, restorer_groups, .. } =
        deployment;
    let crds = model.kinds().map(|kind| kind.crd).filter(|crd| deployment.converts(crd));
    let resources = &Vec::from_iter(crds.map(|crd| (&*crd.group, &*crd.plural)));
    let client_config = |path: &str| json!({"service": {"name": name, "namespace": namespace, "port": service_port, "path": path}});
    let [mutating, validating] = Guards { resources, restorer_users, restorer_groups }
        .webhooks(&format!("{name}.{namespace}.svc"), client_config)
        .map(|webhooks| super::yaml::text(&webhooks));
    let lists = [("mutating", mutating.trim_end()), ("validating", validating.trim_end())];
    embedded::template("webhook/admission.yaml", &[values, &lists].concat())
}
