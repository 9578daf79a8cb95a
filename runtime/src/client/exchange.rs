//! Requests to the subresources that only the settings declare.
//!
//! A generated method is one chain of calls, such as
//! `Exchange::new(api, "GET", "logs", name).query("tailLines", tail_lines).text().await`.

use http::Method;
use http::header::{ACCEPT, CONTENT_TYPE, HeaderValue};
use kube::api::Request;
use kube::{Api, Client, Error, Resource, Result};
use serde::{Serialize, de::DeserializeOwned};

/// One request to a subresource. A fault in building it is reported when it is sent.
#[must_use]
pub struct Exchange {
    client: Client,
    request: Result<http::Request<Vec<u8>>>,
    query: Vec<(&'static str, String)>,
}

impl Exchange {
    /// A request with an HTTP method, such as `GET`, to a subresource of the object `name`.
    pub fn new<K: Resource + Clone>(
        api: &Api<K>,
        method: &str,
        subresource: &str,
        name: &str,
    ) -> Self {
        let request = Request::new(api.resource_url()).get_subresource(subresource, name);
        let request = request.map_err(Error::BuildRequest).and_then(|mut request| {
            *request.method_mut() = method.parse().map_err(invalid)?;
            Ok(request)
        });
        Self { client: api.clone().into_client(), request, query: Vec::new() }
    }

    /// Adds a query parameter, if it has a value.
    pub fn query(mut self, key: &'static str, value: Option<impl ToString>) -> Self {
        self.query.extend(value.map(|value| (key, value.to_string())));
        self
    }

    /// Sends JSON, which for `PATCH` is a merge patch.
    pub fn json_body(self, body: &impl Serialize) -> Self {
        let is_patch = self.request.as_ref().is_ok_and(|request| request.method() == Method::PATCH);
        let media_type = if is_patch { "application/merge-patch+json" } else { "application/json" };
        self.body(media_type, serde_json::to_vec(body).map_err(Error::SerdeError))
    }

    /// Sends text.
    pub fn text_body(self, body: &str) -> Self {
        self.body("text/plain; charset=utf-8", Ok(body.into()))
    }

    fn body(mut self, media_type: &'static str, body: Result<Vec<u8>>) -> Self {
        self.request = self.request.and_then(|mut request| {
            request.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
            *request.body_mut() = body?;
            Ok(request)
        });
        self
    }

    /// Makes the request and reads the answer as JSON. An empty answer is read as null.
    pub async fn json<T: DeserializeOwned>(mut self) -> Result<T> {
        if let Ok(request) = &mut self.request {
            request.headers_mut().insert(ACCEPT, HeaderValue::from_static("application/json"));
        }
        let text = self.text().await?;
        serde_json::from_str(if text.is_empty() { "null" } else { &text })
            .map_err(Error::SerdeError)
    }

    /// Makes the request and returns the answer as text.
    pub async fn text(self) -> Result<String> {
        let (client, request) = self.finish()?;
        client.request_text(request).await
    }

    /// Makes the request and discards the answer.
    pub async fn send(self) -> Result<()> {
        self.text().await.map(drop)
    }

    /// The request with its query, or the first fault in building it.
    pub(super) fn finish(self) -> Result<(Client, http::Request<Vec<u8>>)> {
        let mut request = self.request?;
        if !self.query.is_empty() {
            let mut query = form_urlencoded::Serializer::new(String::new());
            let uri =
                format!("{}?{}", request.uri().path(), query.extend_pairs(self.query).finish());
            *request.uri_mut() = uri.parse().map_err(invalid)?;
        }
        Ok((self.client, request))
    }
}

pub(super) fn invalid(error: impl Into<http::Error>) -> Error {
    Error::HttpError(error.into())
}
