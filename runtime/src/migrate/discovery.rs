//! The kinds whose objects the garbage collector follows.

use std::collections::BTreeMap;

use futures_util::stream::{self, StreamExt};

use super::definition::{list, object_url, text};
use super::server::{ApiServer, MOST_AT_ONCE, is_status};
use crate::Value;

/// What `GetDeletableResources` in `k8s.io/kubernetes/pkg/controller/garbagecollector` asks of a kind.
const VERBS: [&str; 3] = ["delete", "list", "watch"];
/// The garbage collector's `DefaultIgnoredResources`.
const IGNORED: [&str; 2] = ["events", "events.events.k8s.io"];

/// One kind of the cluster.
pub(super) struct DiscoveredKind {
    /// As kubectl takes it: `configmaps`, or `deployments.apps`.
    pub name: String,
    plural: String,
    /// Those that serve it, the server's preferred one first.
    pub api_versions: Vec<String>,
}

impl DiscoveredKind {
    pub fn list_url(&self, api_version: &str) -> String {
        format!("{}/{}", root(api_version), self.plural)
    }

    pub fn object_url(&self, api_version: &str, object: &Value) -> String {
        object_url(&root(api_version), &self.plural, object)
    }
}

fn root(api_version: &str) -> String {
    format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
}

/// The parts of the cluster that could not be read.
#[derive(Default)]
pub(super) struct Unseen {
    pub by_reason: BTreeMap<String, Vec<String>>,
    /// Whether the server has answered 404 for one of them.
    pub has_not_found: bool,
}

impl Unseen {
    /// Gives back an error that is not about this part alone.
    pub fn add(&mut self, name: &str, error: kube::Error) -> kube::Result<()> {
        self.has_not_found |= is_status(&error, 404);
        let reason = match error {
            kube::Error::Api(status) if status.code == 403 => "you may not list them".to_owned(),
            kube::Error::Api(status) if status.code != 401 => status.message,
            error => return Err(error),
        };
        self.by_reason.entry(reason).or_default().push(name.to_owned());
        Ok(())
    }
}

/// Every such kind. A group version that does not answer is added to `unseen`.
pub(super) async fn resources(
    server: &ApiServer,
    unseen: &mut Unseen,
) -> kube::Result<Vec<DiscoveredKind>> {
    let advertised = api_versions(server).await?;
    let urls = Vec::from_iter(advertised.iter().map(|it| root(it)));
    let reads = Vec::from_iter(urls.iter().map(|url| server.get(url)));
    let answers: Vec<_> = stream::iter(reads).buffered(MOST_AT_ONCE).collect().await;

    let mut resources = BTreeMap::new();
    for (api_version, answer) in advertised.iter().zip(answers) {
        let answer = match answer {
            Ok(answer) => answer,
            Err(error) => {
                unseen.add(api_version, error)?;
                continue;
            }
        };
        for resource in list(&answer["resources"]) {
            let plural = text(&resource["name"]).to_owned();
            let group = api_version.split_once('/').map(|(group, _)| format!(".{group}"));
            let name = plural.clone() + &group.unwrap_or_default();
            let has_verb = |verb: &&str| list(&resource["verbs"]).any(|it| it == verb);
            if VERBS.iter().all(has_verb) && !plural.contains('/') && !IGNORED.contains(&&*name) {
                let new = DiscoveredKind { name: name.clone(), plural, api_versions: Vec::new() };
                resources.entry(name).or_insert(new).api_versions.push(api_version.clone());
            }
        }
    }
    Ok(resources.into_values().collect())
}

/// The server lists the versions of a group in its order of preference.
async fn api_versions(server: &ApiServer) -> kube::Result<Vec<String>> {
    let all = server.get("/apis").await?;
    let versions = list(&all["groups"]).flat_map(|group| list(&group["versions"]));
    let names = versions.map(|version| text(&version["groupVersion"]));
    Ok(["v1"].into_iter().chain(names).map(str::to_owned).collect())
}
