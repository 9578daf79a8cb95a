//! The CRD as the cluster has it. Generated code may be older or newer than that.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use serde_json::json;

use super::Error;
use super::attempts::{Attempts, NextStep};
use super::passwords::Passwords;
use super::schemas;
use super::server::{ApiServer, Patch, encoded};
use crate::Value;

/// How long a server may go on by a CRD's earlier spec: the five seconds that apiextensions-apiserver
/// allows itself for other servers to catch up, and one since its times are in whole seconds.
const PROPAGATION: Duration = Duration::from_secs(6);

pub(super) struct Definition {
    url: String,
    crd: Value,
    /// When the CRD was read, by the server's clock.
    read_at: Option<Timestamp>,
}

impl Definition {
    pub async fn read(server: &ApiServer, name: &str) -> kube::Result<Self> {
        let url = format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{name}");
        let (crd, read_at) = server.get_with_time(&url).await?;
        Ok(Self { url, crd, read_at })
    }

    /// How long to wait until every server stores and serves objects as this CRD says. One that did
    /// not yet would store a rewritten object in the old version again.
    ///
    /// Both times are the server's, since our clock may be far from it. If either is not known, the
    /// CRD may have changed just now.
    pub fn time_to_propagate(&self) -> Duration {
        let entries = list(&self.crd["metadata"]["managedFields"]);
        let entries = entries.filter(|entry| entry["subresource"] != "status");
        let changed =
            entries.filter_map(|entry| text(&entry["time"]).parse::<Timestamp>().ok()).max();
        let age = self.read_at.zip(changed).map(|(now, changed)| now.duration_since(changed));
        PROPAGATION.saturating_sub(age.and_then(|age| age.try_into().ok()).unwrap_or_default())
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

    /// A version's `openAPIV3Schema`.
    pub fn schema(&self, version: &str) -> &Value {
        &self.version(version)["schema"]["openAPIV3Schema"]
    }

    /// The fields that are pruned on the way between two versions, as far as the CRD alone can tell.
    /// It cannot where a webhook converts.
    pub fn pruned_between(&self, from: &str, to: &str) -> Vec<String> {
        if self.has_webhook() {
            return Vec::new();
        }
        schemas::lacking(self.schema(from), self.schema(to))
    }

    pub fn storage(&self) -> &str {
        self.versions().find(|name| self.version(name)["storage"] == true).unwrap_or_default()
    }

    /// The other versions in which objects may still be stored.
    pub fn formerly_stored(&self) -> impl Iterator<Item = &str> {
        list(&self.crd["status"]["storedVersions"]).map(text).filter(|it| *it != self.storage())
    }

    /// Whether a version seems to be on its way out. One that is newer than the storage version is not.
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

    /// The version in an `apiVersion` of this CRD's group.
    pub fn version_in<'v>(&self, api_version: &'v str) -> Option<&'v str> {
        api_version.strip_prefix(text(&self.crd["spec"]["group"]))?.strip_prefix('/')
    }

    /// The URL of the objects of all namespaces.
    pub fn list_url(&self, version: &str) -> String {
        format!("/apis/{}/{}", self.api_version(version), self.plural())
    }

    pub fn object_url(&self, version: &str, object: &Value) -> String {
        object_url(&format!("/apis/{}", self.api_version(version)), self.plural(), object)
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
    pub async fn conclude(&self, server: &ApiServer, is_dry_run: bool) -> Result<(), Error> {
        let stored = json!([self.storage()]);
        let is_trimmed = |crd: &Value| crd["status"]["storedVersions"] == stored;
        let first = server.get(&self.url).await?;
        let mut attempts = Attempts::new(server, &self.url, &first, Passwords::Absent);
        loop {
            let now = attempts.object();
            let is_same = |key: &&str| now["metadata"][key] == self.crd["metadata"][key];
            if !["uid", "generation"].iter().all(is_same) {
                return Err(Error::Changed);
            }
            if is_trimmed(now) {
                return Ok(());
            }
            let patch = Patch::merge(now, json!({"status": {"storedVersions": stored}}));
            let reason =
                match server.patch(&format!("{}/status", self.url), &patch, is_dry_run).await {
                    Ok(answer) if is_trimmed(&answer) => return Ok(()),
                    Ok(_) => "admission undoes the change".to_owned(),
                    Err(error) => match attempts.judge(error.into()).await? {
                        NextStep::Changed => continue,
                        NextStep::Gone => return Err(Error::Changed),
                        NextStep::Refused(obstacle) => obstacle.to_string(),
                    },
                };
            return Err(Error::NotReady(format!("cannot trim `status.storedVersions`: {reason}")));
        }
    }
}

/// The URL of an object. `root` is that of its group and version, such as `/apis/apps/v1`.
pub(super) fn object_url(root: &str, plural: &str, object: &Value) -> String {
    let metadata = &object["metadata"];
    let scope = metadata["namespace"].as_str().map(|name| format!("/namespaces/{name}"));
    format!("{root}{}/{plural}/{}", scope.unwrap_or_default(), encoded(text(&metadata["name"])))
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
