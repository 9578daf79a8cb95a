//! The `[[subresource]]` tables.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

/// A subresource that an aggregated API server has, and that a CRD cannot declare.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Subresource {
    /// The kind, as `[group/]Kind[/version]`.
    pub kind: Spanned<String>,
    /// The end of the URL's path, such as `logs`.
    pub name: Spanned<String>,
    /// What the method does to the subresource. The default is `get`.
    pub verb: Option<Spanned<Verb>>,
    /// What is sent and received. The default is JSON.
    #[serde(default)]
    pub exchange: Exchange,
    /// The name of the Rust method. The default is `name` in snake case.
    pub method: Option<Spanned<String>>,
    /// The Rust type of a JSON request, or `()` for no body.
    pub request: Option<Spanned<String>>,
    /// The Rust type of a JSON response, or `()` to discard it.
    pub response: Option<Spanned<String>>,
    /// The query parameters, all of them optional.
    #[serde(default)]
    pub query: BTreeMap<String, QueryType>,
}

/// A verb as RBAC spells it. The HTTP method's name is accepted too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verb {
    /// `GET`.
    Get,
    /// `POST`.
    #[serde(alias = "post")]
    Create,
    /// `PUT`.
    #[serde(alias = "put")]
    Update,
    /// `PATCH`, with a merge patch.
    Patch,
    /// `DELETE`.
    Delete,
}

/// What a subresource sends and receives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Exchange {
    /// JSON.
    #[default]
    Json,
    /// Text, as a pod's `log` does.
    Text,
    /// A command's streams over a WebSocket, as a pod's `exec` does.
    Exec,
}

/// The type of a query parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum QueryType {
    /// `&str`.
    String,
    /// `i64`.
    Integer,
    /// `bool`.
    Boolean,
}

impl Subresource {
    pub(crate) fn verb(&self) -> Verb {
        self.verb.as_ref().map_or(Verb::Get, |verb| *verb.get_ref())
    }
}

impl Verb {
    pub(crate) fn http_method(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Create => "POST",
            Self::Update => "PUT",
            Self::Patch => "PATCH",
            Self::Delete => "DELETE",
        }
    }

    pub(crate) fn has_body(self) -> bool {
        !matches!(self, Self::Get | Self::Delete)
    }
}
