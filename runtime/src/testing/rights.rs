//! Users with limited rights.

use std::sync::atomic::{AtomicUsize, Ordering};

use k8s_openapi::api::authorization::v1::{
    NonResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec,
};
use k8s_openapi::api::rbac::v1::{ClusterRole, ClusterRoleBinding, PolicyRule};
use kube::{Api, Client, Resource, api::PostParams};
use serde_json::json;

use super::{TestCluster, cluster::apply, wait::Patience};
use crate::resource::named;

/// A path that the server does not have. The right to it shows that a role is in force.
const PROBE: &str = "/crdsmith-testing";

/// The right to do these things to objects of a kind, for [`TestCluster::limited_client`].
///
/// ```
/// use crdsmith_runtime::{k8s_openapi::api::apps::v1::Deployment, testing::allow};
///
/// let rule = allow::<Deployment>(&["get", "list"]);
/// assert_eq!(rule.resources.unwrap(), ["deployments"]);
/// ```
pub fn allow<K: Resource<DynamicType = ()>>(verbs: &[&str]) -> PolicyRule {
    PolicyRule {
        api_groups: Some(vec![K::group(&()).into()]),
        resources: Some(vec![K::plural(&()).into()]),
        verbs: verbs.iter().map(|&verb| verb.into()).collect(),
        ..PolicyRule::default()
    }
}

/// The same for one of its subresources.
///
/// ```
/// use crdsmith_runtime::{k8s_openapi::api::apps::v1::Deployment, testing::allow_subresource};
///
/// let rule = allow_subresource::<Deployment>("status", &["patch"]);
/// assert_eq!(rule.resources.unwrap(), ["deployments/status"]);
/// ```
pub fn allow_subresource<K: Resource<DynamicType = ()>>(name: &str, verbs: &[&str]) -> PolicyRule {
    let resources = Some(vec![format!("{}/{name}", K::plural(&()))]);
    PolicyRule { resources, ..allow::<K>(verbs) }
}

impl TestCluster {
    /// A client for a new user who has these rights in every namespace, and no others.
    /// They are in force when this returns. Give it your operator's ClusterRole to test that role.
    ///
    /// # Panics
    ///
    /// If the server refuses a rule.
    pub async fn limited_client(&self, rules: impl IntoIterator<Item = PolicyRule>) -> Client {
        static USERS: AtomicUsize = AtomicUsize::new(1);
        let name = format!("limited-user-{}", USERS.fetch_add(1, Ordering::Relaxed));
        let probe = PolicyRule {
            non_resource_urls: Some(vec![PROBE.into()]),
            verbs: vec!["get".into()],
            ..PolicyRule::default()
        };
        let rules = Some(rules.into_iter().chain([probe]).collect());
        let role = ClusterRole { metadata: named(&name), rules, ..ClusterRole::default() };
        // As JSON, because which of these fields are optional varies with the Kubernetes version.
        let binding: ClusterRoleBinding = serde_json::from_value(json!({
            "metadata": {"name": name},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": name},
            "subjects": [{"kind": "User", "name": name}],
        }))
        .expect("it is a binding");
        let admin = self.client().await;
        let granted = apply(&admin, &role).await.and(apply(&admin, &binding).await);
        granted.unwrap_or_else(|error| panic!("{error}"));

        let (client, patience) = (self.client_as(&name, &[]).await, Patience::new());
        while !may_probe(&client).await {
            assert!(patience.pause().await, "the role of {name} never came into force");
        }
        client
    }
}

async fn may_probe(client: &Client) -> bool {
    let asked = NonResourceAttributes { path: Some(PROBE.into()), verb: Some("get".into()) };
    let spec =
        SelfSubjectAccessReviewSpec { non_resource_attributes: Some(asked), ..Default::default() };
    let review = SelfSubjectAccessReview { spec, ..Default::default() };
    let answer = Api::all(client.clone()).create(&PostParams::default(), &review).await;
    answer.is_ok_and(|review| review.status.is_some_and(|status| status.allowed))
}
