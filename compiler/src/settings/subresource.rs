//! The `[[subresource]]` tables.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::located::{Located, text};

/// A subresource that an aggregated API server has, and that a CRD cannot declare.
///
/// ```
/// use crdsmith::{Exchange, QueryType, Settings, Subresource};
///
/// let logs = Subresource::new("Widget", "logs")
///     .exchange(Exchange::Text)
///     .query("tailLines", QueryType::Integer);
///
/// let toml = "[[subresource]]
///     kind = 'Widget'
///     name = 'logs'
///     exchange = 'text'
///     query = { tailLines = 'integer' }";
/// assert_eq!([logs], *Settings::from_toml("crdsmith.toml", toml)?.subresources);
/// # Ok::<(), crdsmith::Diagnostics>(())
/// ```
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Subresource {
    /// The kind, as `[group/]Kind[/version]`.
    pub kind: Located<String>,
    /// The end of the URL's path, such as `logs`.
    pub name: Located<String>,
    /// What the method does to the subresource. The default is `get`.
    pub verb: Option<Located<Verb>>,
    /// What is sent and received. The default is JSON.
    #[serde(default)]
    pub exchange: Exchange,
    /// The name of the Rust method. The default is `name` in snake case.
    pub method: Option<Located<String>>,
    /// The Rust type of a JSON request, or `()` for no body.
    pub request: Option<Located<String>>,
    /// The Rust type of a JSON response, or `()` to discard it.
    pub response: Option<Located<String>>,
    /// The query parameters, all of them optional.
    #[serde(default)]
    pub query: BTreeMap<String, QueryType>,
}

/// A verb as RBAC spells it. The HTTP method's name is accepted too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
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
#[non_exhaustive]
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
#[non_exhaustive]
pub enum QueryType {
    /// `&str`.
    String,
    /// `i64`.
    Integer,
    /// `bool`.
    Boolean,
}

impl Subresource {
    /// The subresource `name` of `[group/]Kind[/version]`, from which a `get` reads JSON.
    pub fn new(kind: impl Into<String>, name: impl Into<String>) -> Self {
        Self {
            kind: text(kind),
            name: text(name),
            verb: None,
            exchange: Exchange::default(),
            method: None,
            request: None,
            response: None,
            query: BTreeMap::new(),
        }
    }

    /// Sets what the method does to the subresource.
    #[must_use]
    pub fn verb(mut self, verb: Verb) -> Self {
        self.verb = Some(verb.into());
        self
    }

    /// Sets what is sent and received.
    #[must_use]
    pub fn exchange(mut self, exchange: Exchange) -> Self {
        self.exchange = exchange;
        self
    }

    /// Names the Rust method.
    #[must_use]
    pub fn method(mut self, name: impl Into<String>) -> Self {
        self.method = Some(text(name));
        self
    }

    /// Sets the Rust type of a JSON request, or `()` for no body.
    #[must_use]
    pub fn request(mut self, rust_type: impl Into<String>) -> Self {
        self.request = Some(text(rust_type));
        self
    }

    /// Sets the Rust type of a JSON response, or `()` to discard it.
    #[must_use]
    pub fn response(mut self, rust_type: impl Into<String>) -> Self {
        self.response = Some(text(rust_type));
        self
    }

    /// Adds an optional query parameter.
    #[must_use]
    pub fn query(mut self, name: impl Into<String>, query_type: QueryType) -> Self {
        self.query.insert(name.into(), query_type);
        self
    }

    /// The verb, which is `get` unless another is given.
    #[doc(hidden)]
    pub fn verb_or_default(&self) -> Verb {
        self.verb.as_ref().map_or(Verb::Get, |verb| **verb)
    }
}

impl QueryType {
    /// The type of the generated method's parameter, such as `i64`.
    #[doc(hidden)]
    pub fn parameter_type(self) -> &'static str {
        match self {
            Self::String => "&str",
            Self::Integer => "i64",
            Self::Boolean => "bool",
        }
    }
}

impl Verb {
    /// The verb's HTTP method, such as `POST`.
    #[doc(hidden)]
    pub fn http_method(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Create => "POST",
            Self::Update => "PUT",
            Self::Patch => "PATCH",
            Self::Delete => "DELETE",
        }
    }

    /// Whether a request with this verb sends a body.
    #[doc(hidden)]
    pub fn has_body(self) -> bool {
        !matches!(self, Self::Get | Self::Delete)
    }
}
