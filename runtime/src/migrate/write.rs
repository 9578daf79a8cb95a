//! Carries out a plan.

use std::sync::OnceLock;

use serde_json::json;

use super::mend::Mend;
use super::plan::name_of;
use super::report::Tally;
use super::server::{Pace, Pages, Patch, Server, is_status};
use super::{Error, Event, Obstacle, Plan, Report, Stage};
use crate::Value;
use crate::client::endpoint::{ATTEMPTS, backoff};

impl Plan<'_> {
    /// Writes the objects, each as it is by then, and trims `status.storedVersions` if none was refused.
    ///
    /// # Errors
    ///
    /// If the cluster cannot be reached or denies the right to write, or if the CRD changes meanwhile.
    pub async fn run(self) -> Result<Report, Error> {
        if !self.has_work() {
            return Ok(Report::new(self.tally, &self.migration, &self.crd));
        }
        let Self { migration, server, crd, .. } = &self;
        let writer = Writer { plan: &self, restorer: OnceLock::new() };
        let (mut pace, mut tally) = (Pace::new(migration.rate), Tally::default());
        let mut pages = Pages::new(server, crd.list_url(crd.storage()));
        while let Some(objects) = pages.next().await? {
            let mut finish = |(object, outcome)| {
                self.count(object, outcome, &mut tally);
                let (done, total) = (tally.objects as u64, pages.total);
                (migration.observer)(Event::Progress { stage: Stage::Writing, done, total });
            };
            let mut tasks = Vec::new();
            for object in &objects {
                match self.mend(object, false) {
                    Ok(mend) if mend.changes_anything() || self.must_rewrite() => {
                        tasks.push(writer.migrate(object));
                    }
                    outcome => finish((object, outcome)),
                }
            }
            pace.run(tasks, finish).await?;
        }
        if tally.refused.is_empty() {
            crd.conclude(server, migration.is_dry_run).await?;
        }
        Ok(Report::new(tally, migration, crd))
    }
}

struct Writer<'p> {
    plan: &'p Plan<'p>,
    /// It is set once admission has been seen to put carried data back: to the way past that, if any.
    restorer: OnceLock<Option<Server>>,
}

type Outcome = Result<Mend, Obstacle>;

impl Writer<'_> {
    async fn migrate<'o>(&self, listed: &'o Value) -> kube::Result<(&'o Value, Outcome)> {
        let Plan { server, crd, .. } = self.plan;
        let (mut fresh, mut is_rehearsed) = (None, false);
        for attempt in 0..ATTEMPTS {
            let error = match self.write(fresh.as_ref().unwrap_or(listed), &mut is_rehearsed).await
            {
                Ok(outcome) => return Ok((listed, outcome)),
                Err(error) if is_status(&error, 409) => {
                    tokio::time::sleep(backoff(attempt)).await;
                    match server.get(&crd.object_url(crd.storage(), listed)).await {
                        Ok(object) => {
                            fresh = Some(object);
                            continue;
                        }
                        Err(error) => error,
                    }
                }
                Err(error) => error,
            };
            let is_deleted = is_status(&error, 404);
            return Ok((
                listed,
                if is_deleted { Ok(Mend::default()) } else { Err(Obstacle::from_error(error)?) },
            ));
        }
        Ok((listed, Err(Obstacle::Server("others write it too often".to_owned()))))
    }

    async fn write(&self, object: &Value, is_rehearsed: &mut bool) -> kube::Result<Outcome> {
        let Plan { migration, server, crd, .. } = self.plan;
        let url = crd.object_url(crd.storage(), object);
        let (mend, sender) = loop {
            let restorer = self.restorer.get();
            let mend = match self.plan.mend(object, matches!(restorer, Some(None))) {
                Ok(mend) => mend,
                refused => return Ok(refused),
            };
            if !mend.changes_anything() {
                return self.store_anew(object).await.map(|()| Ok(mend));
            }
            let sender =
                mend.annotations.as_ref().and(restorer.and_then(Option::as_ref)).unwrap_or(server);
            // After a conflict, a second dry run would only give the next one more time.
            if *is_rehearsed {
                break (mend, sender);
            }
            let answer = sender.patch(&url, &mend.patch(object), true).await?;
            if !mend.has_entries(&answer) {
                let reason = "a write would erase its `managedFields`, as when a value is not of its field's type";
                return Ok(Err(Obstacle::Server(reason.to_owned())));
            }
            if mend.has_shed(&answer) {
                *is_rehearsed = true;
                break (mend, sender);
            }
            if restorer.is_some() {
                return Ok(Err(Obstacle::Server("admission changes its carried data".to_owned())));
            }
            let restorer = self.find_restorer(object, &mend).await?;
            self.restorer.get_or_init(|| restorer);
        };

        self.announce(object, &mend);
        if migration.is_dry_run {
            return Ok(Ok(mend));
        }
        let answer = sender.patch(&url, &mend.patch(object), false).await?;
        if !mend.has_entries(&answer) {
            // The conversion webhook has failed since the dry run. These are the only copy now.
            let again = Patch::merge(&answer, json!({"metadata": {"managedFields": mend.entries}}));
            if !server.patch(&url, &again, false).await.is_ok_and(|it| mend.has_entries(&it)) {
                let reason =
                    format!("the server erased its `managedFields`: {}", json!(mend.entries));
                return Ok(Err(Obstacle::Server(reason)));
            }
        }
        Ok(Ok(mend))
    }

    /// Has the server store an object in the storage version, unless all are in that already.
    async fn store_anew(&self, object: &Value) -> kube::Result<()> {
        let Plan { migration, server, crd, .. } = self.plan;
        if !self.plan.must_rewrite() {
            return Ok(());
        }
        self.announce(object, &Mend::default());
        let url = crd.lenient_url(crd.storage(), object);
        match server.patch(&url, &Patch::empty(object), migration.is_dry_run).await {
            // Another writer has done it.
            Err(error) if is_status(&error, 409) => Ok(()),
            outcome => outcome.map(drop),
        }
    }

    /// The same user as a restorer, if they may act as one and that gets the write through.
    async fn find_restorer(&self, object: &Value, mend: &Mend) -> kube::Result<Option<Server>> {
        let Plan { server, crd, .. } = self.plan;
        let Some(restorer) = server.as_restorer().await? else { return Ok(None) };
        match restorer
            .patch(&crd.object_url(crd.storage(), object), &mend.patch(object), true)
            .await
        {
            Ok(answer) => Ok(mend.has_shed(&answer).then_some(restorer)),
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
