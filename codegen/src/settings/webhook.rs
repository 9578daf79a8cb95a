//! The `[webhook]` table.

use std::num::NonZeroU16;

use serde::Deserialize;
use toml::Spanned;

/// How the conversion webhook is deployed.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Webhook {
    /// The name of its Service and Deployment. The default is `<crate>-webhook`.
    pub name: Option<Spanned<String>>,
    /// Their namespace. The default is `default`.
    pub namespace: Option<Spanned<String>>,
    /// The container image. The default is `<name>:dev`.
    pub image: Option<Spanned<String>>,
    /// The number of pods. The default is 2.
    pub replicas: Option<NonZeroU16>,
}
