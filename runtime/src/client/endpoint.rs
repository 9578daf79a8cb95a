//! One object at the server, or its `/status`, and the requests that every write is made of.
//!
//! This deals in JSON, so that it is compiled once and not for each kind.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::time::Duration;

use crdsmith_engine::json::Json;
use kube::api::{GetParams, Patch, PatchParams, PostParams, Request};
use kube::core::Status;
use kube::{Api, Client, Error, Result};
use serde_json::json;

use crate::partial::Seen;
use crate::{CustomObject, Value};

/// Each conflict means that another writer won, so this many writers at once all get through.
pub(crate) const ATTEMPTS: u32 = 32;

/// The field manager of a write whose parameters name none: the name of the program's file, and then
/// `/crdsmith`. kube sends no name at all, and the server then records `unknown`.
///
/// An apply takes over what this manager has updated, so the name must be no other program's. Many Go
/// controllers write as `manager` or `controller`, but a name from a User-Agent never has a slash.
pub fn default_field_manager() -> &'static str {
    static NAME: LazyLock<String> = LazyLock::new(|| {
        const SUFFIX: &str = "/crdsmith";
        let program = std::env::current_exe().unwrap_or_default();
        let name = program.file_stem().unwrap_or_default().to_string_lossy();
        // The server takes up to 128 printable characters.
        let name = name.chars().filter(char::is_ascii_graphic).take(128 - SUFFIX.len());
        name.chain(SUFFIX.chars()).collect()
    });
    &NAME
}

/// The same parameters, with a field manager.
pub(super) fn managed(params: &PatchParams) -> PatchParams {
    let manager = params.field_manager.as_deref().unwrap_or(default_field_manager());
    PatchParams { field_manager: Some(manager.to_owned()), ..params.clone() }
}

pub(super) struct Endpoint {
    client: Client,
    pub url: String,
    pub name: String,
    pub is_status: bool,
    /// The `uid` of the object that the call is about. It is fixed by the caller or by the first read.
    pub uid: Option<String>,
    conflicts: u32,
}

impl Endpoint {
    pub fn main<K: CustomObject>(api: &Api<K>, name: &str) -> Self {
        let (client, url) = (api.clone().into_client(), api.resource_url().to_owned());
        Self { client, url, name: name.to_owned(), is_status: false, uid: None, conflicts: 0 }
    }

    pub fn status<K: CustomObject>(api: &Api<K>, name: &str) -> Self {
        Self { is_status: true, ..Self::main(api, name) }
    }

    /// The `/status` of this very object.
    pub fn status_of<K: CustomObject>(api: &Api<K>, seen: &K) -> Self {
        let name = seen.meta().name.as_deref().unwrap_or_default();
        Self { uid: seen.meta().uid.clone(), ..Self::status(api, name) }
    }

    /// Reads the object. It is a conflict if that is not the one that the call is about.
    pub async fn read(&mut self) -> Result<Seen> {
        let request = Request::new(&self.url);
        let request = match self.is_status {
            true => request.get_subresource("status", &self.name),
            false => request.get(&self.name, &GetParams::default()),
        };
        let object = self.send(request.map_err(Error::BuildRequest)?).await?;
        self.identify(object)
    }

    /// As [`Self::read`], for a caller that may have the right to `patch` and not to `get`. The dry
    /// run of an empty patch answers with the object too.
    pub async fn read_to_patch(&mut self) -> Result<Seen> {
        match self.read().await {
            Err(Error::Api(forbidden)) if forbidden.code == 403 => {
                let params = managed(&PatchParams::default().dry_run());
                match self.patch(&params, &Patch::Merge(&json!({}))).await {
                    Ok(object) => self.identify(object),
                    Err(Error::Api(status)) if status.code != 404 => Err(Error::Api(forbidden)),
                    Err(error) => Err(error),
                }
            }
            result => result,
        }
    }

    fn identify(&mut self, object: Value) -> Result<Seen> {
        let found = object["metadata"]["uid"].as_str().unwrap_or_default();
        let wanted = self.uid.get_or_insert_with(|| found.to_owned());
        if wanted != found {
            let message = format!(
                "{:?} was deleted and created again: its uid is {found}, and this write is for {wanted}",
                self.name
            );
            return Err(Error::Api(Status::failure(&message, "Conflict").with_code(409).boxed()));
        }
        Ok(Seen(object))
    }

    pub async fn patch(&self, params: &PatchParams, patch: &Patch<&Value>) -> Result<Value> {
        let request = Request::new(&self.url);
        let request = match self.is_status {
            true => request.patch_subresource("status", &self.name, params, patch),
            false => request.patch(&self.name, params, patch),
        };
        self.send(request.map_err(Error::BuildRequest)?).await
    }

    pub async fn replace(&self, params: &PostParams, object: &Value) -> Result<Value> {
        let manager = params.field_manager.as_deref().unwrap_or(default_field_manager());
        let params = PostParams { field_manager: Some(manager.to_owned()), ..params.clone() };
        let (request, body) = (Request::new(&self.url), object.to_string().into_bytes());
        let request = match self.is_status {
            true => request.replace_subresource("status", &self.name, &params, body),
            false => request.replace(&self.name, &params, body),
        };
        self.send(request.map_err(Error::BuildRequest)?).await
    }

    pub async fn send(&self, request: http::Request<Vec<u8>>) -> Result<Value> {
        self.client.request(request).await.map(|Json(object)| object)
    }

    /// Whether a write failed only because another came first, and is to be made again from a fresh
    /// read. If so, this has waited a little.
    pub async fn is_to_retry(&mut self, error: &Error) -> bool {
        // A conflict over the ownership of fields has a cause for each.
        let has_causes =
            |status: &Status| status.details.as_ref().is_some_and(|it| !it.causes.is_empty());
        let is_stale =
            matches!(error, Error::Api(status) if status.is_conflict() && !has_causes(status));
        is_stale && self.may_go_on().await
    }

    /// Counts a failed attempt and waits, unless there have been too many.
    pub async fn may_go_on(&mut self) -> bool {
        self.conflicts += 1;
        // The first is often only a stale cache, which a read mends at once.
        if (2..ATTEMPTS).contains(&self.conflicts) {
            tokio::time::sleep(backoff(self.conflicts)).await;
        }
        self.conflicts < ATTEMPTS
    }
}

/// The server's answer as its type. It has a `resourceVersion`, so any misfit in it reads.
pub(super) fn typed<K: CustomObject>(object: &Value) -> Result<K> {
    K::deserialize(object).map_err(Error::SerdeError)
}

/// A random wait below a limit that doubles up to 512 ms.
pub(crate) fn backoff(attempt: u32) -> Duration {
    let limit = 4_000 << attempt.min(7);
    Duration::from_micros(RandomState::new().hash_one(attempt) % limit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_stay_below_their_limits() {
        assert!(backoff(2) < Duration::from_millis(16));
        assert!((1..=ATTEMPTS).all(|attempt| backoff(attempt) < Duration::from_millis(512)));
    }
}
