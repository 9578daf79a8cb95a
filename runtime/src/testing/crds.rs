//! Installs CRDs in a test cluster.

use kube::{Api, Client, ResourceExt};

use super::{Error, TestCluster, cluster::apply, wait::Patience};
use crate::admission::Configurations;
use crate::resource::CustomResourceDefinition;

impl TestCluster {
    /// Installs or updates CRDs, and waits until they are served. One whose kind the cluster's
    /// [webhook](super::Builder::webhook) converts is pointed at that.
    ///
    /// The server delays each create during a CRD's first five seconds, so install CRDs together.
    /// It starts to use an updated schema a moment later: see [`eventually`](super::eventually).
    ///
    /// # Panics
    ///
    /// If the server refuses one.
    pub async fn install(&self, crds: impl IntoIterator<Item = CustomResourceDefinition>) {
        let crds = Vec::from_iter(crds);
        self.try_install(crds, Vec::new()).await.unwrap_or_else(|error| panic!("{error}"));
    }

    /// Also puts these configurations in force, with those that guard the CRDs.
    pub(super) async fn try_install(
        &self,
        mut crds: Vec<CustomResourceDefinition>,
        mut configurations: Vec<Configurations>,
    ) -> Result<(), Error> {
        let client = self.client().await;
        for crd in &mut crds {
            configurations.extend(self.webhook.as_ref().and_then(|webhook| webhook.connect(crd)));
            apply(&client, crd).await?;
        }
        if let Some(webhook) = self.webhook.as_ref().filter(|_| !configurations.is_empty()) {
            webhook.register(&client, configurations).await?;
        }
        for crd in &crds {
            let patience = Patience::new();
            while !is_served(&client, crd).await? {
                if !patience.pause().await {
                    return Err(not_served(crd, "it took too long"));
                }
            }
        }
        Ok(())
    }
}

async fn is_served(client: &Client, crd: &CustomResourceDefinition) -> Result<bool, Error> {
    let stored = Api::<CustomResourceDefinition>::all(client.clone()).get(&crd.name_any()).await;
    let stored = stored.map_err(|error| not_served(crd, &error.to_string()))?;
    let conditions = stored.status.and_then(|status| status.conditions).unwrap_or_default();
    let find =
        |type_, status| conditions.iter().find(|it| it.type_ == type_ && it.status == status);
    if let Some(clash) = find("NamesAccepted", "False") {
        return Err(not_served(crd, clash.message.as_deref().unwrap_or_default()));
    }
    if find("Established", "True").is_none() {
        return Ok(false);
    }
    // Requests are routed from a cache, which is a moment behind. Discovery follows the same one.
    for version in crd.spec.versions.iter().filter(|version| version.served) {
        let api_version = format!("{}/{}", crd.spec.group, version.name);
        let listed = client.list_api_group_resources(&api_version).await.unwrap_or_default();
        if !listed.resources.iter().any(|resource| resource.name == crd.spec.names.plural) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn not_served(crd: &CustomResourceDefinition, reason: &str) -> Error {
    Error::Refused(format!("the server does not serve the CRD {}: {reason}", crd.name_any()))
}
