//! The requests of a migration: retried, paced, and a few at a time.

use std::num::NonZeroU32;
use std::time::Duration;

use crdsmith_engine::json::Json;
use futures_util::stream::{FuturesUnordered, StreamExt};
use http::header::{ACCEPT, CONTENT_TYPE, DATE, RETRY_AFTER};
use http::{HeaderMap, Method, Request};
use k8s_openapi::jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use kube::core::Status;
use kube::{Client, Error, Result};
use serde_json::json;
use tokio::time::{Instant, sleep, sleep_until};

use super::definition::{list, text};
use crate::Value;
use crate::client::endpoint::backoff;

const FIELD_MANAGER: &str = "crdsmith-migrate";
/// The group whose members the generated admission webhook lets remove carried data.
const RESTORERS: &str = "crdsmith:restorers";
/// As in client-go's `rest.Request`, and so in kubectl.
const RETRIES: u32 = 10;
/// Only one page is in memory, and an object can be a megabyte.
const PAGE_SIZE: usize = 250;
/// Enough to keep up the rate on a distant server.
pub(super) const MOST_AT_ONCE: usize = 8;
/// Asks for a list of metadata alone. An aggregated server that cannot give one sends whole objects.
const METADATA_LIST: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/// A write that applies only to an object as it was read.
pub(super) struct Patch {
    content_type: &'static str,
    pub body: Value,
    manager: String,
}

impl Patch {
    pub fn merge(seen: &Value, mut body: Value) -> Self {
        body["metadata"]["resourceVersion"] = seen["metadata"]["resourceVersion"].clone();
        Self { content_type: "application/merge-patch+json", body, manager: FIELD_MANAGER.into() }
    }

    /// The same write in the name of another field manager, if one is given.
    pub fn by(self, manager: Option<&str>) -> Self {
        Self { manager: manager.map_or(self.manager, str::to_owned), ..self }
    }

    /// One that changes nothing, and yet has the server encode the object anew.
    pub fn empty(seen: &Value) -> Self {
        let metadata = &seen["metadata"];
        // Where the server cannot work out the owners, an apply fails, and a merge patch erases
        // them. But if there are none, an apply makes one up for every field.
        if metadata["managedFields"].is_null() {
            return Self::merge(seen, json!({}));
        }
        // With a uid, an apply does not create an object that has been deleted.
        let metadata = json!({"name": metadata["name"], "uid": metadata["uid"]});
        let body =
            json!({"apiVersion": seen["apiVersion"], "kind": seen["kind"], "metadata": metadata});
        Self { content_type: "application/apply-patch+yaml", ..Self::merge(seen, body) }
    }
}

#[derive(Clone)]
pub(super) struct ApiServer {
    client: Client,
    /// What each request has besides the usual: who to act as, or what to answer with.
    headers: Vec<(&'static str, String)>,
}

impl ApiServer {
    pub fn new(client: Client) -> Self {
        Self { client, headers: Vec::new() }
    }

    /// The same user, who is sent only the metadata of listed objects.
    pub fn for_metadata(&self) -> Self {
        Self { client: self.client.clone(), headers: vec![(ACCEPT.as_str(), METADATA_LIST.into())] }
    }

    /// The same user with the same groups and that of the restorers, if they may act in that one.
    pub async fn as_restorer(&self) -> Result<Option<Self>> {
        let review = async |group: &str, kind: &str, spec: Value| {
            let url = format!("/apis/{group}/v1/{}s", kind.to_lowercase());
            let body = json!({"apiVersion": format!("{group}/v1"), "kind": kind, "spec": spec});
            self.send(Method::POST, &url, Some(("application/json", &body))).await.map(|it| it.0)
        };
        // A client that already acts as someone else has credentials that could do more than that
        // user may. So the user's own right is asked for, and not just tried.
        let right = json!({"verb": "impersonate", "resource": "groups", "name": RESTORERS});
        let right = json!({"resourceAttributes": right});
        let verdict = review("authorization.k8s.io", "SelfSubjectAccessReview", right).await?;
        if verdict["status"]["allowed"] != true {
            return Ok(None);
        }
        let review = review("authentication.k8s.io", "SelfSubjectReview", Value::Null).await?;
        let user = &review["status"]["userInfo"];
        let groups = list(&user["groups"]).map(text).chain([RESTORERS]);
        let groups = groups.map(|group| ("Impersonate-Group", group.to_owned()));
        let name = ("Impersonate-User", text(&user["username"]).to_owned());
        Ok(Some(Self { client: self.client.clone(), headers: groups.chain([name]).collect() }))
    }

    pub async fn get(&self, url: &str) -> Result<Value> {
        Ok(self.send(Method::GET, url, None).await?.0)
    }

    /// Also gives the time of the answer by the server's clock, unless a proxy has left that out.
    pub async fn get_with_time(&self, url: &str) -> Result<(Value, Option<Timestamp>)> {
        let (answer, headers) = self.send(Method::GET, url, None).await?;
        let time = headers.get(DATE).and_then(|it| DateTimeParser::new().parse_timestamp(it).ok());
        Ok((answer, time))
    }

    pub async fn patch(&self, url: &str, patch: &Patch, is_dry_run: bool) -> Result<Value> {
        let dry_run = if is_dry_run { "&dryRun=All" } else { "" };
        let url = format!("{url}?fieldManager={}{dry_run}", encoded(&patch.manager));
        Ok(self.send(Method::PATCH, &url, Some((patch.content_type, &patch.body))).await?.0)
    }

    /// As kubectl does, this waits and tries again where a 429 or a 5xx has `Retry-After`. It does
    /// so after a broken connection too, which is safe since a write that went through is then a 409.
    async fn send(
        &self,
        method: Method,
        url: &str,
        body: Option<(&str, &Value)>,
    ) -> Result<(Value, HeaderMap)> {
        let mut retries = 0;
        loop {
            let mut request = Request::builder().method(&method).uri(url);
            let headers = self.headers.iter().map(|(name, value)| (*name, value.as_str()));
            for (name, value) in headers.chain(body.map(|it| (CONTENT_TYPE.as_str(), it.0))) {
                request = request.header(name, value);
            }
            let bytes = body.map(|(_, body)| body.to_string().into_bytes()).unwrap_or_default();
            let request = request.body(bytes.into()).map_err(Error::HttpError)?;
            let (error, wait) = match self.exchange(request).await {
                Ok(Ok(answer)) => return Ok(answer),
                Ok(Err((status, wait))) => (Error::Api(status.boxed()), wait),
                Err(error @ (Error::HyperError(_) | Error::Service(_))) => {
                    (error, Some(backoff(retries)))
                }
                Err(error) => (error, None),
            };
            match wait.filter(|_| retries < RETRIES) {
                Some(wait) => sleep(wait).await,
                None => return Err(error),
            }
            retries += 1;
        }
    }

    /// The answer, or else the server's refusal and how long it asks to wait.
    async fn exchange(
        &self,
        request: Request<kube::client::Body>,
    ) -> Result<Result<(Value, HeaderMap), (Status, Option<Duration>)>> {
        let (head, body) = self.client.send(request).await?.into_parts();
        let bytes = body.collect_bytes().await?;
        if head.status.is_success() {
            let Json(answer) = serde_json::from_slice(&bytes).map_err(Error::SerdeError)?;
            return Ok(Ok((answer, head.headers)));
        }
        let code = head.status.as_u16();
        let status = serde_json::from_slice::<Status>(&bytes).unwrap_or_else(|_| {
            Status::failure(&format!("the server answered {}", head.status), "")
        });
        let wait = head.headers.get(RETRY_AFTER).and_then(|it| it.to_str().ok()?.parse().ok());
        let wait = wait.filter(|_| code == 429 || code >= 500).map(Duration::from_secs);
        Ok(Err((status.with_code(code), wait)))
    }
}

/// Text as it goes in the path or the query of a URL. The name of a role can have almost any character.
pub(super) fn encoded(text: &str) -> String {
    String::from_iter(form_urlencoded::byte_serialize(text.as_bytes())).replace('+', "%20")
}

pub(super) fn is_status(error: &Error, code: u16) -> bool {
    matches!(error, Error::Api(status) if status.code == code)
}

/// All the objects at a URL, a page at a time.
pub(super) struct Pages<'s> {
    server: &'s ApiServer,
    url: String,
    /// There is none after the last page.
    token: Option<String>,
    /// How many objects there are, as far as the server has said.
    pub total: u64,
    read: u64,
}

impl<'s> Pages<'s> {
    pub fn new(server: &'s ApiServer, url: String) -> Self {
        Self { server, url, token: Some(String::new()), total: 0, read: 0 }
    }

    pub async fn next(&mut self) -> Result<Option<Vec<Value>>> {
        while let Some(token) = self.token.take() {
            let url = format!("{}?limit={PAGE_SIZE}&continue={}", self.url, encoded(&token));
            let mut page = match self.server.get(&url).await {
                // A token lasts some minutes. The server then offers one that goes on from the same
                // name among today's objects, and those made since are in the storage version.
                Err(Error::Api(status)) if status.code == 410 => {
                    let fresh = status.metadata.as_ref().and_then(|it| it.continue_.clone());
                    self.token = Some(fresh.filter(|it| *it != token).ok_or(Error::Api(status))?);
                    continue;
                }
                page => page?,
            };
            let objects = match page.get_mut("items").map(Value::take) {
                Some(Value::Array(objects)) => objects,
                // An empty list of metadata.
                Some(Value::Null) => Vec::new(),
                _ => return Err(Error::SerdeError(serde::de::Error::missing_field("items"))),
            };
            let metadata = &page["metadata"];
            self.token = Some(text(&metadata["continue"]).to_owned()).filter(|it| !it.is_empty());
            self.read += objects.len() as u64;
            self.total = self.read + metadata["remainingItemCount"].as_u64().unwrap_or_default();
            return Ok(Some(objects));
        }
        Ok(None)
    }
}

/// Starts tasks no faster than a rate.
pub(super) struct Pace {
    interval: Duration,
    next: Instant,
}

impl Pace {
    pub fn new(per_second: NonZeroU32) -> Self {
        Self { interval: Duration::from_secs(1) / per_second.get(), next: Instant::now() }
    }

    /// Runs the tasks a few at a time, and hands over each result.
    ///
    /// After an error it takes up no further task, but lets those under way end, since one of them
    /// may be between two writes that belong together.
    pub async fn run<T, E>(
        &mut self,
        tasks: Vec<impl Future<Output = Result<T, E>>>,
        mut finish: impl FnMut(T),
    ) -> Result<(), E> {
        let (mut tasks, mut running) = (tasks.into_iter(), FuturesUnordered::new());
        let mut outcome = Ok(());
        loop {
            let room = if outcome.is_ok() { MOST_AT_ONCE - running.len() } else { 0 };
            for task in tasks.by_ref().take(room) {
                let start = self.next.max(Instant::now());
                self.next = start + self.interval;
                running.push(async move {
                    sleep_until(start).await;
                    task.await
                });
            }
            let Some(result) = running.next().await else { return outcome };
            outcome = outcome.and(result.map(&mut finish));
        }
    }
}
