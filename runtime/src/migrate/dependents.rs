//! The objects of any kind whose `ownerReferences` name a version that goes.
//!
//! The garbage collector looks an owner up in the version that the reference names. Once that is not
//! served, a dependent outlives its owner, and a foreground deletion of the owner never ends.

use std::collections::{BTreeSet, HashMap, HashSet};

use futures_util::stream::{self, StreamExt};
use serde_json::json;

use super::attempts::{Attempts, NextStep, WriteFailure, read};
use super::definition::{Definition, list, text};
use super::discovery::{self, DiscoveredKind, Unseen};
use super::entries::{self, MetadataField};
use super::passwords::Passwords;
use super::plan::name_of;
use super::rewrite::Rewrite;
use super::server::{MOST_AT_ONCE, Pace, Pages, Patch, is_status};
use super::tally::PassTotals;
use super::{Error, Event, Obstacle, Plan, Refusal, Stage, loss};
use crate::Value;

/// What a search of the whole cluster has found.
#[derive(Default)]
pub(super) struct Dependents {
    pub kinds: Vec<(DiscoveredKind, Vec<Dependent>)>,
    pub unseen: Unseen,
}

pub(super) struct Dependent {
    /// Its kind and name, such as `configmaps default/settings`.
    pub name: String,
    /// An object with no more than its name and namespace.
    address: Value,
    /// The uids in the references that are to change.
    pub owners: Vec<String>,
}

/// How to write the objects of one kind without losing a value.
struct WriteRoute {
    api_version: String,
    /// The kind's CRD, unless the kind is built in or is the one that this run has just migrated.
    crd: Option<Definition>,
}

impl Plan<'_> {
    /// Lists the metadata of every kind, unless no version is dropped.
    pub(super) async fn find_dependents(&self) -> Result<Dependents, Error> {
        if self.migration.dropped.is_empty() {
            return Ok(Dependents::default());
        }
        let found = self.search_every_kind().await?;
        // A kind that is not where discovery said may have been deleted, or may have other versions by now.
        if found.unseen.has_not_found { self.search_every_kind().await } else { Ok(found) }
    }

    async fn search_every_kind(&self) -> Result<Dependents, Error> {
        let mut found = Dependents::default();
        let resources = discovery::resources(&self.server, &mut found.unseen).await?;
        let total = resources.len() as u64;
        let searches = Vec::from_iter(resources.into_iter().map(|it| self.search(it)));
        let (mut searches, mut done) = (stream::iter(searches).buffered(MOST_AT_ONCE), 0);
        while let Some((resource, outcome)) = searches.next().await {
            match outcome {
                Ok(dependents) if dependents.is_empty() => {}
                Ok(dependents) => found.kinds.push((resource, dependents)),
                Err(error) => found.unseen.add(&resource.name, error)?,
            }
            done += 1;
            (self.migration.observer)(Event::Progress { stage: Stage::Searching, done, total });
        }
        Ok(found)
    }

    /// Every version shows the same references, and one that needs no conversion may still list when
    /// the kind's webhook is down. So this goes through the versions until one answers.
    async fn search(
        &self,
        resource: DiscoveredKind,
    ) -> (DiscoveredKind, kube::Result<Vec<Dependent>>) {
        let mut outcome = Ok(Vec::new());
        for api_version in &resource.api_versions {
            outcome = self.search_in(&resource, api_version).await;
            if outcome.is_ok() {
                break;
            }
        }
        (resource, outcome)
    }

    async fn search_in(
        &self,
        resource: &DiscoveredKind,
        api_version: &str,
    ) -> kube::Result<Vec<Dependent>> {
        let server = self.server.for_metadata();
        let (mut pages, mut found) =
            (Pages::new(&server, resource.list_url(api_version)), Vec::new());
        while let Some(objects) = pages.next().await? {
            for object in &objects {
                let metadata = &object["metadata"];
                let outdated = list(&metadata["ownerReferences"]).filter(|it| self.is_outdated(it));
                let owners = Vec::from_iter(outdated.map(|it| text(&it["uid"]).to_owned()));
                if !owners.is_empty() {
                    let address =
                        json!({"name": metadata["name"], "namespace": metadata["namespace"]});
                    let name = format!("{} {}", resource.name, name_of(object));
                    found.push(Dependent { name, address: json!({"metadata": address}), owners });
                }
            }
        }
        Ok(found)
    }

    fn is_outdated(&self, reference: &Value) -> bool {
        // The garbage collector also finds a kind that is written in lower case.
        text(&reference["kind"]).eq_ignore_ascii_case(self.crd.kind())
            && self.migration.retires(&self.crd, text(&reference["apiVersion"]))
    }

    /// Points the references of the plan's dependents at the storage version, and then searches again,
    /// since a controller that still uses the old version writes its references back.
    pub(super) async fn rewrite_dependents(&self, tally: &mut PassTotals) -> Result<(), Error> {
        let own = &self.migration.crd;
        // An object of the migrated kind that has been refused must stay as it is.
        let mut refused: HashSet<_> =
            tally.refused.iter().map(|it| format!("{own} {}", it.object)).collect();
        let mut rewritten = HashMap::new();
        let mut pace = Pace::new(self.migration.rate);
        let total = self.dependents.kinds.iter().map(|(_, all)| all.len() as u64).sum();
        let mut done = 0;
        for (resource, dependents) in &self.dependents.kinds {
            let route = self.route(resource).await?;
            let wanted = dependents.iter().filter(|it| !refused.contains(&it.name));
            let tasks = wanted.map(|it| self.rewrite_dependent(resource, &route, it)).collect();
            let finish = |(dependent, outcome): (&Dependent, Result<bool, Obstacle>)| {
                match outcome {
                    Ok(false) => {}
                    Ok(true) => {
                        let is_ownerless = self.is_ownerless(dependent);
                        rewritten.insert(dependent.name.clone(), (&resource.name, is_ownerless));
                    }
                    Err(obstacle) => {
                        refused.insert(dependent.name.clone());
                        tally
                            .refuse_dependent(Refusal { object: dependent.name.clone(), obstacle });
                    }
                }
                done += 1;
                (self.migration.observer)(Event::Progress { stage: Stage::Writing, done, total });
            };
            pace.run(tasks, finish).await?;
        }

        if self.migration.is_dry_run {
            tally.unseen.clone_from(&self.dependents.unseen.by_reason);
        } else {
            let Dependents { kinds, unseen } = self.find_dependents().await?;
            let remaining = kinds.into_iter().flat_map(|(_, dependents)| dependents);
            for Dependent { name, .. } in remaining.filter(|it| !refused.contains(&it.name)) {
                rewritten.remove(&name);
                tally.refuse_dependent(Refusal { object: name, obstacle: Obstacle::Reference });
            }
            tally.unseen = unseen.by_reason;
        }
        for (name, (kind, is_ownerless)) in rewritten {
            tally.add_dependent(kind, name, is_ownerless);
        }
        Ok(())
    }

    /// With no webhook, a write in one version prunes what only another has. So a custom object is
    /// written in its storage version. The inner error is why none of the kind can be written.
    async fn route(
        &self,
        resource: &DiscoveredKind,
    ) -> Result<Result<WriteRoute, Obstacle>, Error> {
        let preferred = || WriteRoute { api_version: resource.api_versions[0].clone(), crd: None };
        if resource.name == self.migration.crd {
            let api_version = self.crd.api_version(self.crd.storage());
            return Ok(Ok(WriteRoute { api_version, crd: None }));
        }
        // The name of a CRD has at least two dots. One that serves a single version may store others.
        if resource.name.matches('.').count() < 2 {
            return Ok(Ok(preferred()));
        }
        Ok(match Definition::read(&self.server, &resource.name).await {
            Ok(crd) => check_served(resource, &crd).map(|()| WriteRoute {
                api_version: crd.api_version(crd.storage()),
                crd: Some(crd),
            }),
            // The kind is built in, or an aggregated server has it. Those convert without loss.
            Err(error) if is_status(&error, 404) => Ok(preferred()),
            Err(kube::Error::Api(status)) if status.code == 403 => {
                Err(Obstacle::Server(status.message))
            }
            Err(error) => return Err(error.into()),
        })
    }

    /// The outcome says whether it was written. It is not if it has gone, or needs no change by now.
    async fn rewrite_dependent<'d>(
        &self,
        resource: &DiscoveredKind,
        route: &Result<WriteRoute, Obstacle>,
        dependent: &'d Dependent,
    ) -> Result<(&'d Dependent, Result<bool, Obstacle>), Error> {
        let outcome = match route {
            Ok(route) => self.keep_trying(resource, route, dependent).await,
            Err(obstacle) => Ok(Err(obstacle.clone())),
        };
        // A missing right or a failing webhook of this kind says nothing about the other kinds.
        let reason = match outcome {
            Err(Error::Request(kube::Error::Api(status))) if status.code != 401 => status.message,
            Err(Error::Webhook(message)) => message,
            outcome => return Ok((dependent, outcome?)),
        };
        Ok((dependent, Err(Obstacle::Server(reason))))
    }

    async fn keep_trying(
        &self,
        resource: &DiscoveredKind,
        route: &WriteRoute,
        dependent: &Dependent,
    ) -> Result<Result<bool, Obstacle>, Error> {
        let url = resource.object_url(&route.api_version, &dependent.address);
        let Some(first) = read(&self.server, &url, &dependent.address).await? else {
            return Ok(Ok(false));
        };
        let mut attempts = Attempts::new(&self.server, &url, &first, Passwords::Possible);
        loop {
            let written =
                self.write_references(resource, route, dependent, attempts.object()).await;
            match written {
                Ok(is_written) => return Ok(Ok(is_written)),
                Err(failure) => match attempts.judge(failure).await? {
                    NextStep::Changed => {}
                    NextStep::Gone => return Ok(Ok(false)),
                    NextStep::Refused(obstacle) => return Ok(Err(obstacle)),
                },
            }
        }
    }

    async fn write_references(
        &self,
        resource: &DiscoveredKind,
        route: &WriteRoute,
        dependent: &Dependent,
        object: &Value,
    ) -> Result<bool, WriteFailure> {
        let field = MetadataField::OWNER_REFERENCES;
        let mut references = Vec::from_iter(list(field.value(object)).cloned());
        if !references.iter().any(|it| self.is_outdated(it)) {
            return Ok(false);
        }
        for reference in references.iter_mut().filter(|it| self.is_outdated(it)) {
            reference["apiVersion"] = self.crd.api_version(self.crd.storage()).into();
        }
        if let Some(crd) = &route.crd {
            self.check_kept(resource, crd, object).await?;
        }

        let entries = entries::of(object);
        let patch = Patch::merge(object, json!({"metadata": {"ownerReferences": references}}));
        let rewrite = Rewrite {
            url: &resource.object_url(&route.api_version, object),
            name: &dependent.name,
            object,
            is_stored_as_read: route.crd.iter().all(|crd| crd.formerly_stored().next().is_none()),
            patch: patch.by(field.updater(entries)),
            entries,
            changed: Some(field),
        };
        rewrite.rehearse(&self.server).await.map_err(|failure| match (failure, &route.crd) {
            (WriteFailure::Refused(obstacle), Some(crd)) => {
                explain(obstacle, resource, crd, object).into()
            }
            (failure, _) => failure,
        })?;
        if !self.migration.is_dry_run {
            rewrite.commit(&self.server, &self.migration).await?;
        }
        Ok(true)
    }

    /// Checks that a write keeps what a dependent shows in each version that it may be stored in.
    async fn check_kept(
        &self,
        resource: &DiscoveredKind,
        crd: &Definition,
        object: &Value,
    ) -> Result<(), WriteFailure> {
        for version in Vec::from_iter(crd.formerly_stored()) {
            let url = crd.object_url(version, object);
            let before = self.server.get(&url).await?;
            let after = self.server.patch(&url, &Patch::merge(object, json!({})), true).await?;
            let losses = loss::between(&before, &after);
            if !losses.is_empty() {
                let reason = format!("a write would lose values that the object has in {version}");
                let fields = losses.iter().map(|(path, _)| loss::field(path));
                return Err(unmigrated(resource, reason, fields).into());
            }
        }
        Ok(())
    }

    /// Whether an owner has been deleted. The garbage collector notices that once it can follow the
    /// reference, and deletes a dependent that has no other owner.
    pub(super) fn is_ownerless(&self, dependent: &Dependent) -> bool {
        dependent.owners.iter().any(|uid| !self.uids.contains(uid))
    }
}

/// Checks that a dependent's CRD serves each version in which objects may be stored. Otherwise no
/// request shows what a write would lose.
fn check_served(resource: &DiscoveredKind, crd: &Definition) -> Result<(), Obstacle> {
    let storage = crd.storage();
    if !crd.serves(storage) {
        return Err(unmigrated(
            resource,
            format!("its storage version {storage} is not served"),
            [],
        ));
    }
    let Some(version) = crd.formerly_stored().find(|it| !crd.serves(it)) else { return Ok(()) };
    let reason = format!(
        "objects may be stored in {version}, which is not served, and a write could lose what {storage} lacks"
    );
    Err(unmigrated(resource, reason, crd.pruned_between(version, storage)))
}

/// Puts a failed rehearsal down to the dependent's own versions, where a migration of those can mend it.
fn explain(
    obstacle: Obstacle,
    resource: &DiscoveredKind,
    crd: &Definition,
    object: &Value,
) -> Obstacle {
    let storage = crd.storage();
    let written =
        entries::of(object).iter().filter_map(|it| crd.version_in(text(&it["apiVersion"])));
    for version in BTreeSet::from_iter(written) {
        if !crd.has(version) {
            let reason =
                format!("the object's `managedFields` name {version}, which has been removed");
            return unmigrated(resource, reason, []);
        }
        let fields = crd.pruned_between(storage, version);
        if !fields.is_empty() && obstacle != Obstacle::TooLarge {
            let reason = format!(
                "a write would erase the object's `managedFields`, which name {version}, and {version} lacks fields of {storage}"
            );
            return unmigrated(resource, reason, fields);
        }
    }
    match crd.formerly_stored().next() {
        Some(_) => unmigrated(resource, obstacle.to_string(), []),
        None => obstacle,
    }
}

fn unmigrated(
    resource: &DiscoveredKind,
    reason: String,
    fields: impl IntoIterator<Item = String>,
) -> Obstacle {
    let fields = Vec::from_iter(BTreeSet::from_iter(fields));
    Obstacle::Unmigrated { crd: resource.name.clone(), reason, fields }
}
