//! Finds out what a migration has to do, before anything is written.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;

use crdsmith_engine::path;
use crdsmith_engine::retention::Retention;
use crdsmith_engine::validate::is_dns_1035_label;
use serde_json::json;

use super::attempts::{Attempts, NextStep};
use super::definition::{Definition, text};
use super::dependents::Dependents;
use super::loss::{self, LostValue};
use super::mend::{Mend, ServerFindings};
use super::passwords::Passwords;
use super::server::{ApiServer, Pace, Pages, Patch};
use super::tally::{PassTotals, Tense};
use super::{Error, Event, Migration, Obstacle, Refusal, Stage, schemas};
use crate::Value;

/// What a migration will do. `Display` describes it.
///
/// ```no_run
/// # use crdsmith_runtime::migrate::{Error, Migration};
/// # async fn example(migration: Migration<'_>) -> Result<(), Error> {
/// let plan = migration.plan().await?;
/// println!("{plan}");
/// if plan.refused().is_empty() {
///     println!("{}", plan.run().await?);
/// }
/// # Ok(())
/// # }
/// ```
#[must_use]
pub struct Plan<'a> {
    pub(super) migration: Migration<'a>,
    pub(super) server: ApiServer,
    pub(super) crd: Definition,
    /// By uid, the objects that must not be stored anew.
    pub(super) endangered: HashMap<String, Obstacle>,
    /// By uid, the values that will be lost in storing, to which the user or a rule has agreed.
    pub(super) given_up: HashMap<String, Vec<LostValue>>,
    /// The uid of every object, if there are dependents.
    pub(super) uids: HashSet<String>,
    pub(super) dependents: Dependents,
    pub(super) tally: PassTotals,
}

impl<'a> Plan<'a> {
    pub(super) async fn new(migration: Migration<'a>) -> Result<Self, Error> {
        if let Some(name) = migration.dropped.iter().find(|name| !is_dns_1035_label(name)) {
            return Err(Error::VersionName(name.clone()));
        }
        let server = ApiServer::new(migration.client.clone());
        let crd = Definition::read(&server, &migration.crd).await?;
        check(&migration, &crd).map_err(Error::NotReady)?;
        let (endangered, given_up, uids, dependents, tally) = Default::default();
        let mut plan =
            Self { migration, server, crd, endangered, given_up, uids, dependents, tally };
        let wait = plan.crd.time_to_propagate();
        if !wait.is_zero() && (plan.must_rewrite() || !plan.migration.dropped.is_empty()) {
            (plan.migration.observer)(Event::Waiting(wait));
            tokio::time::sleep(wait).await;
        }
        let served = plan.crd.formerly_stored().filter(|version| plan.crd.serves(version));
        for version in Vec::from_iter(served.map(str::to_owned)) {
            plan.try_storing(&version).await?;
        }
        // An owner is older than its dependents, so the later pass sees each one that still exists.
        plan.dependents = plan.find_dependents().await?;
        (plan.tally, plan.uids) = plan.survey().await?;
        for (resource, dependents) in &plan.dependents.kinds {
            for dependent in dependents {
                let is_ownerless = plan.is_ownerless(dependent);
                plan.tally.add_dependent(&resource.name, dependent.name.clone(), is_ownerless);
            }
        }
        plan.tally.unseen.clone_from(&plan.dependents.unseen.by_reason);
        Ok(plan)
    }

    /// Whether running it would write anything.
    pub fn has_work(&self) -> bool {
        self.tally.written > 0
            || !self.dependents.kinds.is_empty()
            || self.must_rewrite() && self.refused().is_empty()
    }

    /// Whether running it would lose something for good: a value, or a dependent that the garbage
    /// collector then deletes because its owner is gone. If not, the run discards no value either.
    pub fn discards(&self) -> bool {
        self.tally.discards()
    }

    /// The objects that will be left as they are.
    pub fn refused(&self) -> &[Refusal] {
        &self.tally.refused
    }

    pub(super) fn must_rewrite(&self) -> bool {
        self.crd.formerly_stored().next().is_some()
    }

    /// Sees what each object would lose of what it shows in a version that it may be stored in.
    ///
    /// To answer a dry run, the server encodes the object for storage and decodes it again. So this
    /// holds with any webhook or none, and with functions that only the webhook can run.
    async fn try_storing(&mut self, version: &str) -> Result<(), Error> {
        let Self { migration, server, crd, endangered, given_up, .. } = self;
        let (migration, server, crd) = (&*migration, &*server, &*crd);
        let by_rule =
            migration.kind().given_up(&crd.api_version(version), &crd.api_version(crd.storage()));
        let by_rule = Vec::from_iter(by_rule.iter().flatten().map(|steps| path::text(steps)));
        let is_agreed = |path: &str| {
            migration.may_discard(path) || by_rule.iter().any(|field| loss::covers(field, path))
        };

        let (mut pace, mut pages) =
            (Pace::new(migration.rate), Pages::new(server, crd.list_url(version)));
        let mut done = 0;
        while let Some(objects) = pages.next().await? {
            let tasks = objects
                .iter()
                .map(|object| {
                    losses(server, crd, version, object, Passwords::of(object, migration))
                })
                .collect();
            let finish = |(object, losses): (&Value, Result<Vec<LostValue>, Obstacle>)| {
                let uid = text(&object["metadata"]["uid"]).to_owned();
                let unagreed = losses.iter().flatten().filter(|(path, _)| !is_agreed(path));
                let fields = BTreeSet::from_iter(unagreed.map(|(path, _)| loss::field(path)));
                match losses {
                    Err(obstacle) => drop(endangered.insert(uid, obstacle)),
                    Ok(_) if !fields.is_empty() => {
                        endangered.insert(uid, Obstacle::Loss { fields: Vec::from_iter(fields) });
                    }
                    Ok(losses) if losses.is_empty() => {}
                    Ok(losses) => given_up.entry(uid).or_default().extend(losses),
                }
                done += 1;
                (migration.observer)(Event::Progress {
                    stage: Stage::Checking,
                    done,
                    total: pages.total,
                });
            };
            pace.run(tasks, finish).await?;
        }
        Ok(())
    }

    async fn survey(&self) -> Result<(PassTotals, HashSet<String>), Error> {
        let mut pages = Pages::new(&self.server, self.crd.list_url(self.crd.storage()));
        let (mut tally, mut uids) = (PassTotals::default(), HashSet::new());
        while let Some(objects) = pages.next().await? {
            for object in &objects {
                self.count(object, self.mend(object, ServerFindings::default()), &mut tally);
                if !self.dependents.kinds.is_empty() {
                    uids.insert(text(&object["metadata"]["uid"]).to_owned());
                }
            }
            let (done, total) = (tally.objects as u64, pages.total);
            (self.migration.observer)(Event::Progress { stage: Stage::Planning, done, total });
        }
        Ok((tally, uids))
    }

    pub(super) fn mend(&self, object: &Value, findings: ServerFindings) -> Result<Mend, Obstacle> {
        if let Some(obstacle) = self.endangered.get(text(&object["metadata"]["uid"])) {
            return Err(obstacle.clone());
        }
        Mend::of(object, &self.migration, &self.crd, findings)
    }

    pub(super) fn lost_in_storing(&self, object: &Value) -> &[LostValue] {
        self.given_up.get(text(&object["metadata"]["uid"])).map_or(&[], Vec::as_slice)
    }

    pub(super) fn count(
        &self,
        object: &Value,
        outcome: Result<Mend, Obstacle>,
        tally: &mut PassTotals,
    ) {
        tally.objects += 1;
        match outcome {
            Ok(mend) => tally.add(mend, self.must_rewrite(), self.lost_in_storing(object)),
            Err(obstacle) => tally.refused.push(Refusal { object: name_of(object), obstacle }),
        }
    }
}

impl fmt::Display for Plan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.tally.describe(&self.migration.crd, &self.crd, Tense::Future))
    }
}

/// Says what has to change before this migration can start.
fn check(migration: &Migration<'_>, crd: &Definition) -> Result<(), String> {
    let (kind, storage) = (crd.kind(), crd.storage());
    if migration.drops(storage) {
        return Err(format!("{storage} is the storage version of {kind}; store another one first"));
    }
    if !crd.serves(storage) {
        return Err(format!(
            "objects are rewritten in the storage version, so serve {storage} first"
        ));
    }
    let Some(stored) = migration.table(storage) else {
        return Err(format!(
            "{kind} is stored in {storage}, which is missing from the CRD that the conversion rules are for"
        ));
    };
    // What an object holds in such a version cannot be seen, so only the schemas can tell.
    for version in crd.formerly_stored().filter(|version| !crd.serves(version)) {
        if let Some(difference) = difference_from_cluster(migration, crd) {
            return Err(format!(
                "{difference}, so what objects stored in {version} would lose cannot be checked \
                 while {version} is not served; bring that CRD up to date, or serve {version} \
                 until they have been migrated"
            ));
        }
        let by_rule = migration.kind().given_up(&crd.api_version(version), stored.api_version);
        let pruned = || {
            let old = Retention::Declared(migration.table(version)?.schema);
            Some(old.beyond(Retention::Declared(stored.schema)))
        };
        // The empty path is all of an object.
        let paths =
            by_rule.filter(|_| crd.has_webhook()).or_else(pruned).unwrap_or(vec![Vec::new()]);
        let mut paths = paths.iter().map(|steps| path::text(steps));
        let Some(path) = paths.find(|path| !migration.may_discard(path)) else { continue };
        let at_risk = if path.is_empty() { "fields".to_owned() } else { format!("`{path}`") };
        return Err(format!(
            "objects that are stored in {version} could lose {at_risk}, and that cannot be checked \
             while {version} is not served; serve it until they have been migrated"
        ));
    }
    Ok(())
}

/// Says where the compiled schemas have other fields than the cluster's. A config or a program may be
/// older or newer than the cluster, and a conversion may lead through any version.
fn difference_from_cluster(migration: &Migration<'_>, crd: &Definition) -> Option<String> {
    crd.versions().find_map(|version| {
        let steps = schemas::difference(migration.table(version)?.schema, crd.schema(version))?;
        let place =
            if steps.is_empty() { "the root".to_owned() } else { format!("`{}`", path::text(&steps)) };
        Some(format!(
            "the CRD in the config or the generated code differs from the cluster's at {place} in {version}"
        ))
    })
}

async fn losses<'o>(
    server: &ApiServer,
    crd: &Definition,
    version: &str,
    object: &'o Value,
    passwords: Passwords<'_>,
) -> Result<(&'o Value, Result<Vec<LostValue>, Obstacle>), Error> {
    let (url, patch) = (crd.lenient_url(version, object), Patch::merge(object, json!({})));
    let losses = match server.patch(&url, &patch, true).await {
        Ok(stored) => Ok(loss::between(object, &stored)),
        Err(error) => {
            let url = crd.object_url(version, object);
            match Attempts::new(server, &url, object, passwords).judge(error.into()).await? {
                // Another writer has stored it anew, so this run's write can lose nothing more.
                NextStep::Gone | NextStep::Changed => Ok(Vec::new()),
                NextStep::Refused(obstacle) => Err(obstacle),
            }
        }
    };
    Ok((object, losses))
}

/// `namespace/name`, or the name alone.
pub(super) fn name_of(object: &Value) -> String {
    let name = text(&object["metadata"]["name"]);
    object["metadata"]["namespace"].as_str().map_or(name.to_owned(), |it| format!("{it}/{name}"))
}
