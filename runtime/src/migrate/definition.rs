//! The CRD as the cluster has it. Generated code may be older or newer than that.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use serde_json::json;

use super::Error;
use super::server::{Patch, Server, is_status};
use crate::Value;
use crate::client::endpoint::ATTEMPTS;

/// How long a server may go on by a CRD's earlier spec: the five seconds that apiextensions-apiserver
/// allows itself for other servers to catch up, and one since its times are in whole seconds.
const SETTLING: Duration = Duration::from_secs(6);

pub(super) struct Definition {
    url: String,
    crd: Value,
}

impl Definition {
    pub async fn read(server: &Server, name: &str) -> Result<Self, Error> {
        let url = format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{name}");
        Ok(Self { crd: server.get(&url).await?, url })
    }

    /// Waits until every server stores and serves objects as this CRD says. One that did not yet
    /// would store a rewritten object in the old version again.
    pub async fn settle(&self) {
        let entries = list(&self.crd["metadata"]["managedFields"]);
        let entries = entries.filter(|entry| entry["subresource"] != "status");
        let changed =
            entries.filter_map(|entry| text(&entry["time"]).parse::<Timestamp>().ok()).max();
        let age = changed.and_then(|it| Timestamp::now().duration_since(it).try_into().ok());
        tokio::time::sleep(SETTLING.saturating_sub(age.unwrap_or_default())).await;
    }

    pub fn kind(&self) -> &str {
        text(&self.crd["spec"]["names"]["kind"])
    }

    pub fn versions(&self) -> impl Iterator<Item = &str> {
        list(&self.crd["spec"]["versions"]).map(|version| text(&version["name"]))
    }

    fn version(&self, name: &str) -> &Value {
        list(&self.crd["spec"]["versions"]).find(|it| it["name"] == name).unwrap_or(&Value::Null)
    }

    pub fn has(&self, version: &str) -> bool {
        !self.version(version).is_null()
    }

    pub fn serves(&self, version: &str) -> bool {
        self.version(version)["served"] == true
    }

    pub fn storage(&self) -> &str {
        self.versions().find(|name| self.version(name)["storage"] == true).unwrap_or_default()
    }

    /// The other versions in which objects may still be stored.
    pub fn formerly_stored(&self) -> impl Iterator<Item = &str> {
        list(&self.crd["status"]["storedVersions"]).map(text).filter(|it| *it != self.storage())
    }

    /// Whether a version looks to be on its way out, as a newer one than the stored does not.
    pub fn is_outgoing(&self, version: &str) -> bool {
        let age = |name| kube::core::Version::parse(name).generation();
        !self.serves(version)
            || age(version) < age(self.storage())
            || self.formerly_stored().any(|stored| stored == version)
    }

    pub fn has_webhook(&self) -> bool {
        self.crd["spec"]["conversion"]["strategy"] == "Webhook"
    }

    pub fn api_version(&self, version: &str) -> String {
        format!("{}/{version}", text(&self.crd["spec"]["group"]))
    }

    /// The URL of the objects of all namespaces.
    pub fn list_url(&self, version: &str) -> String {
        format!("/apis/{}/{}", self.api_version(version), self.plural())
    }

    pub fn object_url(&self, version: &str, object: &Value) -> String {
        let metadata = &object["metadata"];
        let scope = metadata["namespace"].as_str().map(|name| format!("/namespaces/{name}"));
        let (prefix, name) = (self.api_version(version), text(&metadata["name"]));
        format!("/apis/{prefix}{}/{}/{name}", scope.unwrap_or_default(), self.plural())
    }

    /// Where to send a write that changes nothing. `/status` passes a spec that is no longer valid.
    pub fn lenient_url(&self, version: &str, object: &Value) -> String {
        let has_status = self.version(version)["subresources"]["status"].is_object();
        self.object_url(version, object) + if has_status { "/status" } else { "" }
    }

    fn plural(&self) -> &str {
        text(&self.crd["spec"]["names"]["plural"])
    }

    /// Checks that the CRD's spec is as it was read, and makes the storage version its only stored one.
    pub async fn conclude(&self, server: &Server, is_dry_run: bool) -> Result<(), Error> {
        for _ in 0..ATTEMPTS {
            let now = server.get(&self.url).await?;
            let is_same = |key: &&str| now["metadata"][key] == self.crd["metadata"][key];
            if !["uid", "generation"].iter().all(is_same) {
                break;
            }
            let stored = json!([self.storage()]);
            if now["status"]["storedVersions"] == stored {
                return Ok(());
            }
            let patch = Patch::merge(&now, json!({"status": {"storedVersions": stored}}));
            match server.patch(&format!("{}/status", self.url), &patch, is_dry_run).await {
                Err(error) if is_status(&error, 409) => {}
                outcome => return outcome.map(drop).map_err(Error::Request),
            }
        }
        Err(Error::Changed)
    }
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
