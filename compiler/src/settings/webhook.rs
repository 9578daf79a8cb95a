//! The `[webhook]` table.

use std::num::NonZeroU16;

use serde::Deserialize;

use super::located::{Located, text};

/// How the conversion webhook is deployed.
///
/// ```
/// use crdsmith::{Settings, Webhook};
///
/// let mut settings = Settings::default();
/// settings.webhook = Some(Webhook::new().namespace("infra").image("example.com/webhook:1.0"));
///
/// let toml = "webhook = { namespace = 'infra', image = 'example.com/webhook:1.0' }";
/// assert_eq!(settings, Settings::from_toml("crdsmith.toml", toml)?);
/// # Ok::<(), crdsmith::Diagnostics>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Webhook {
    /// The name of its Service and Deployment. The default is `<crate>-webhook`.
    pub name: Option<Located<String>>,
    /// Their namespace. The default is `default`.
    pub namespace: Option<Located<String>>,
    /// The container image. The default is `<name>:dev`.
    pub image: Option<Located<String>>,
    /// The number of pods. The default is 2.
    pub replicas: Option<NonZeroU16>,
    /// The port that the pods listen on. The default is 8443.
    pub port: Option<NonZeroU16>,
    /// The Service's port, which the CRDs and the admission webhooks call. The default is 443.
    pub service_port: Option<NonZeroU16>,
    /// Who may write carried data, beside the group `crdsmith:restorers`.
    pub restorers: Restorers,
}

/// Those who restore backups. They may write carried data, which no schema checks.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Restorers {
    /// The names of users, such as `system:serviceaccount:velero:velero`.
    pub users: Vec<Located<String>>,
    /// The names of groups.
    pub groups: Vec<Located<String>>,
}

impl Webhook {
    /// A webhook with the default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names its Service and Deployment.
    #[must_use]
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(text(name));
        self
    }

    /// Sets their namespace.
    #[must_use]
    pub fn namespace(mut self, namespace: impl Into<String>) -> Self {
        self.namespace = Some(text(namespace));
        self
    }

    /// Sets the container image.
    #[must_use]
    pub fn image(mut self, image: impl Into<String>) -> Self {
        self.image = Some(text(image));
        self
    }

    /// Sets the number of pods.
    #[must_use]
    pub fn replicas(mut self, replicas: NonZeroU16) -> Self {
        self.replicas = Some(replicas);
        self
    }

    /// Sets the port that the pods listen on.
    #[must_use]
    pub fn port(mut self, port: NonZeroU16) -> Self {
        self.port = Some(port);
        self
    }

    /// Sets the Service's port.
    #[must_use]
    pub fn service_port(mut self, port: NonZeroU16) -> Self {
        self.service_port = Some(port);
        self
    }

    /// Lets a user restore backups.
    #[must_use]
    pub fn restorer_user(mut self, name: impl Into<String>) -> Self {
        self.restorers.users.push(text(name));
        self
    }

    /// Lets a group restore backups.
    #[must_use]
    pub fn restorer_group(mut self, name: impl Into<String>) -> Self {
        self.restorers.groups.push(text(name));
        self
    }
}
