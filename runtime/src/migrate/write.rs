//! Carries out a plan.

use std::sync::OnceLock;

use super::attempts::{Attempts, NextStep, WriteFailure, is_ownership_failure};
use super::entries::MetadataField;
use super::mend::{KeptReason, Mend, ServerFindings};
use super::passwords::Passwords;
use super::plan::name_of;
use super::rewrite::Rewrite;
use super::server::{ApiServer, Pace, Pages, Patch, is_status};
use super::tally::PassTotals;
use super::{Error, Event, Obstacle, Plan, Report, Stage};
use crate::Value;

impl Plan<'_> {
    /// Writes the objects, each as it is by then, and trims `status.storedVersions` if none was refused.
    /// Then rewrites the `ownerReferences` that name a dropped version.
    ///
    /// # Errors
    ///
    /// If the cluster cannot be reached or denies the right to write, if a webhook of the kind fails,
    /// or if the CRD changes meanwhile.
    pub async fn run(self) -> Result<Report, Error> {
        let Self { migration, server, crd, .. } = &self;
        let mut outcome = None;
        if self.has_work() {
            outcome = Some(self.write_objects().await?);
        }
        // Even with nothing written, the advice holds only for the CRD that was planned for.
        if outcome.as_ref().unwrap_or(&self.tally).refused.is_empty() {
            crd.conclude(server, migration.is_dry_run).await?;
        }
        if let Some(tally) = &mut outcome {
            self.rewrite_dependents(tally).await?;
        }
        Ok(Report::new(outcome.unwrap_or(self.tally), &self.migration, &self.crd))
    }

    async fn write_objects(&self) -> Result<PassTotals, Error> {
        let Self { migration, server, crd, .. } = self;
        let writer = ObjectWriter { plan: self, restorer: OnceLock::new() };
        let (mut pace, mut tally) = (Pace::new(migration.rate), PassTotals::default());
        let (mut pages, mut done) = (Pages::new(server, crd.list_url(crd.storage())), 0);
        while let Some(objects) = pages.next().await? {
            let mut finish = |(object, outcome): (&Value, Option<WriteResult>)| {
                if let Some(outcome) = outcome {
                    self.count(object, outcome, &mut tally);
                }
                done += 1;
                let total = pages.total;
                (migration.observer)(Event::Progress { stage: Stage::Writing, done, total });
            };
            let mut tasks = Vec::new();
            for object in &objects {
                match self.mend(object, ServerFindings::default()) {
                    Ok(mend) if mend.changes_anything() || self.must_rewrite() => {
                        tasks.push(writer.migrate(object));
                    }
                    outcome => finish((object, Some(outcome))),
                }
            }
            pace.run(tasks, finish).await?;
        }
        Ok(tally)
    }
}

struct ObjectWriter<'p> {
    plan: &'p Plan<'p>,
    /// Set once admission has been seen to put carried data back. It holds the client that acts as
    /// a restorer, if the user may do so.
    restorer: OnceLock<Option<ApiServer>>,
}

type WriteResult = Result<Mend, Obstacle>;

/// What is known of one object from the attempts so far.
#[derive(Default)]
struct AttemptState {
    /// Another writer has stored the object since the run began, and so in the storage version.
    is_stored_anew: bool,
    /// A dry run has passed. After a conflict, a second would only give the next one more time.
    is_rehearsed: bool,
    needs_one_version: bool,
}

impl ObjectWriter<'_> {
    /// There is no outcome for an object that has been deleted.
    async fn migrate<'o>(
        &self,
        listed: &'o Value,
    ) -> Result<(&'o Value, Option<WriteResult>), Error> {
        let Plan { server, crd, .. } = self.plan;
        let url = crd.object_url(crd.storage(), listed);
        let passwords = Passwords::of(listed, &self.plan.migration);
        let (mut attempts, mut progress) =
            (Attempts::new(server, &url, listed, passwords), AttemptState::default());
        loop {
            progress.is_stored_anew = attempts.has_changed();
            let written = self.write(attempts.object(), &url, &mut progress).await;
            let outcome = match written {
                Ok(mend) => Some(Ok(mend)),
                Err(failure) => match attempts.judge(failure).await? {
                    NextStep::Changed => continue,
                    NextStep::Gone => None,
                    NextStep::Refused(obstacle) => Some(Err(obstacle)),
                },
            };
            return Ok((listed, outcome));
        }
    }

    async fn write(
        &self,
        object: &Value,
        url: &str,
        progress: &mut AttemptState,
    ) -> Result<Mend, WriteFailure> {
        let Plan { migration, server, .. } = self.plan;
        let name = name_of(object);
        let is_stored = progress.is_stored_anew || !self.plan.must_rewrite();
        loop {
            let restorer = self.restorer.get();
            let mut mend = self.mend(object, matches!(restorer, Some(None)), progress)?;
            if !mend.changes_anything() && (is_stored || !progress.needs_one_version) {
                match if is_stored { Ok(()) } else { self.store_anew(object).await } {
                    // A merge patch would be taken and erase the entries, unless they all move.
                    Err(error) if is_ownership_failure(&error) => progress.needs_one_version = true,
                    stored => return Ok(stored.map(|()| mend)?),
                }
                continue;
            }

            let sender =
                mend.annotations.as_ref().and(restorer.and_then(Option::as_ref)).unwrap_or(server);
            let rewrite = Rewrite {
                url,
                name: &name,
                object,
                is_stored_as_read: is_stored,
                patch: mend.patch(object),
                entries: &mend.entries,
                changed: mend.last_applied.as_ref().map(|_| MetadataField::LAST_APPLIED),
            };
            if !progress.is_rehearsed {
                let answer = rewrite.rehearse(sender).await?;
                mend.check_moved(&answer)?;
                if !mend.has_removed_carried(&answer) {
                    if restorer.is_some() {
                        return Err(
                            Obstacle::Server("admission changes its carried data".into()).into()
                        );
                    }
                    let restorer = self.find_restorer(&rewrite, &mend).await?;
                    self.restorer.get_or_init(|| restorer);
                    continue;
                }
                progress.is_rehearsed = true;
            }

            self.announce(object, &mend);
            if !migration.is_dry_run {
                let answer = rewrite.commit(sender, migration).await?;
                mend.check_moved(&answer)?;
                if !mend.has_removed_carried(&answer) {
                    (mend.annotations, mend.kept) = (None, Some(KeptReason::Guarded));
                    mend.discarded.clear();
                }
            }
            return Ok(mend);
        }
    }

    /// The changes to an object as it is now, unless they lose more than the plan has shown.
    fn mend(&self, object: &Value, is_guarded: bool, progress: &AttemptState) -> WriteResult {
        let needs_one_version = progress.needs_one_version;
        let mend = self.plan.mend(object, ServerFindings { is_guarded, needs_one_version })?;
        if !mend.discarded.is_empty() && !self.plan.discards() {
            return Err(Obstacle::Server(
                "it has gained values to discard since the plan".to_owned(),
            ));
        }
        let may_disown = |path: &&String| self.plan.migration.may_discard(path);
        if let Some(path) = mend.disowned.iter().find(|it| needs_one_version && !may_disown(it)) {
            return Err(Obstacle::Server(format!(
                "the server cannot work out its owners in another version, and to move them to the \
                 storage version would leave `{path}` without one"
            )));
        }
        Ok(mend)
    }

    /// Has the server store an object in the storage version.
    async fn store_anew(&self, object: &Value) -> kube::Result<()> {
        let Plan { migration, server, crd, .. } = self.plan;
        self.announce(object, &Mend::default());
        let url = crd.lenient_url(crd.storage(), object);
        server.patch(&url, &Patch::empty(object), migration.is_dry_run).await.map(drop)
    }

    /// The same user as a restorer, if they may act as one and that gets the write through.
    async fn find_restorer(
        &self,
        rewrite: &Rewrite<'_>,
        mend: &Mend,
    ) -> kube::Result<Option<ApiServer>> {
        let Some(restorer) = self.plan.server.as_restorer().await? else { return Ok(None) };
        match restorer.patch(rewrite.url, &rewrite.patch, true).await {
            Ok(answer) => Ok(mend.has_removed_carried(&answer).then_some(restorer)),
            // The same write has just passed without the group, so it is the acting that is denied.
            Err(error) if is_status(&error, 403) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// This comes before the write, so that no value goes unreported if the run is interrupted.
    fn announce(&self, object: &Value, mend: &Mend) {
        for (path, value) in self.plan.lost_in_storing(object).iter().chain(&mend.discarded) {
            (self.plan.migration.observer)(Event::Discarded {
                object: &name_of(object),
                path,
                value,
            });
        }
    }
}
