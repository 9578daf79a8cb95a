//! Moves a cluster's stored objects to the storage version, and makes an old version safe to remove.
//!
//! `crdsmith migrate` is this code. An operator can run it as it starts, once the conversion
//! webhook is answering:
//!
//! ```no_run
//! use crdsmith_runtime::migrate::{Error, Migration};
//! use crdsmith_runtime::{CustomObject, kube::Client};
//!
//! async fn retire_v1<K: CustomObject>(client: Client) -> Result<(), Error> {
//!     let report = Migration::of::<K>(client).drop_version("v1").run().await?;
//!     println!("{report}");
//!     Ok(())
//! }
//! ```
//!
//! | Step | Does |
//! |---|---|
//! | [`Migration::plan`] | Sends each object through the storage version in a dry run, to see what it would lose. Works out what its `managedFields` and annotations must become, and finds the `ownerReferences` that name a dropped version |
//! | [`Plan::run`] | Writes each object, unless it would lose something. If none was refused, trims the CRD's `status.storedVersions`. Then rewrites those references |
//!
//! It keeps no state, and each write is tied to the `resourceVersion` that it was worked out from.
//! So it can be interrupted, run again, and run beside other writers and other copies of itself.

mod attempts;
mod definition;
mod dependents;
mod discovery;
mod entries;
mod error;
mod loss;
mod mend;
mod passwords;
mod plan;
mod report;
mod rewrite;
mod schemas;
mod server;
mod tally;
mod write;

use std::num::NonZeroU32;

use crdsmith_engine::convert::{Differences, Kind, KindVersion, Link};
use crdsmith_engine::validate;
use kube::Client;

use self::definition::Definition;
pub use self::error::Error;
pub use self::plan::Plan;
pub use self::report::{Event, Left, Obstacle, Refusal, Report, Stage};
use crate::CustomObject;

/// How to migrate the objects of one CRD. See the [module](self) for an example.
#[must_use]
pub struct Migration<'a> {
    client: Client,
    crd: String,
    versions: Vec<KindVersion<'a>>,
    /// `None` means that nothing is known of how the versions convert.
    links: Option<&'a [Link<'a>]>,
    dropped: Vec<String>,
    discarded: Vec<String>,
    rate: NonZeroU32,
    is_dry_run: bool,
    observer: Box<dyn Fn(Event<'_>) + Send + Sync + 'a>,
}

impl<'a> Migration<'a> {
    /// The most objects that are written in a second, unless [`rate`](Self::rate) says otherwise.
    pub const DEFAULT_RATE: NonZeroU32 = NonZeroU32::new(50).unwrap();

    /// For the kind of a generated type, which may be of any version.
    pub fn of<K: CustomObject>(client: Client) -> Self {
        let crd = format!("{}.{}", K::plural(&()), K::group(&()));
        match K::conversions() {
            Some(kind) => Self::with_rules(client, crd, kind),
            None => Self::without_rules(client, crd, &[K::table()]),
        }
    }

    #[doc(hidden)]
    pub fn with_rules(client: Client, crd: String, kind: &Kind<'a>) -> Self {
        let (versions, links) = (kind.versions.to_vec(), Some(kind.links));
        Self { versions, links, ..Self::without_rules(client, crd, &[]) }
    }

    #[doc(hidden)]
    pub fn without_rules(
        client: Client,
        crd: String,
        tables: &[&'a validate::Version<'a>],
    ) -> Self {
        let version = |&table| KindVersion { table, differences: Differences::DIFFERS };
        Self {
            client,
            crd,
            versions: tables.iter().map(version).collect(),
            links: None,
            dropped: Vec::new(),
            discarded: Vec::new(),
            rate: Self::DEFAULT_RATE,
            is_dry_run: false,
            observer: Box::new(|event| event.log()),
        }
    }

    /// Makes a version safe to remove from the CRD. The `managedFields` entries and kubectl's
    /// last-applied annotations that name it move to the storage version, and so do the
    /// `ownerReferences` in every kind that the client may list.
    ///
    /// Once it is no longer served, the carried data that only it needs is
    /// removed, and each such value is reported as [`Event::Discarded`]. Served or not, an object is
    /// refused if it has a value of that version which its rule could not convert.
    ///
    /// `version` is a name such as `v1`, without the group.
    pub fn drop_version(mut self, version: impl Into<String>) -> Self {
        self.dropped.push(version.into());
        self
    }

    /// Agrees to lose the values at a path, such as `spec.ports[*].legacy`, and who owns them.
    pub fn discard(mut self, path: impl Into<String>) -> Self {
        self.discarded.push(path.into());
        self
    }

    /// Limits how many objects are written in a second. Each takes a few requests.
    pub fn rate(self, objects_per_second: NonZeroU32) -> Self {
        Self { rate: objects_per_second, ..self }
    }

    /// Has the server judge each write and store none.
    pub fn dry_run(self, is_dry_run: bool) -> Self {
        Self { is_dry_run, ..self }
    }

    /// Calls a function as the work goes on. Without one, the place of each discarded value is logged.
    pub fn on_event(self, observer: impl Fn(Event<'_>) + Send + Sync + 'a) -> Self {
        Self { observer: Box::new(observer), ..self }
    }

    /// Finds out what there is to do, and changes nothing.
    ///
    /// # Errors
    ///
    /// If a version to drop has an impossible name, the cluster cannot be read, or the CRD is not
    /// ready for this migration.
    pub async fn plan(self) -> Result<Plan<'a>, Error> {
        Plan::new(self).await
    }

    /// Plans and runs, and logs each refused object as a warning.
    ///
    /// # Errors
    ///
    /// As for [`plan`](Self::plan) and [`Plan::run`]. An object that is refused is no error, so that
    /// it cannot keep an operator from starting: see [`Report::refused`].
    pub async fn run(self) -> Result<Report, Error> {
        let report = self.plan().await?.run().await?;
        for Refusal { object, obstacle } in report.refused() {
            tracing::warn!(object, "not migrated: {obstacle}");
        }
        Ok(report)
    }

    fn kind(&self) -> Kind<'_> {
        // Only admission asks which version is stored.
        Kind { versions: &self.versions, storage: 0, links: self.links.unwrap_or_default() }
    }

    fn table(&self, version: &str) -> Option<&'a validate::Version<'a>> {
        self.versions.iter().map(|it| it.table).find(|table| table.name() == version)
    }

    fn drops(&self, version: &str) -> bool {
        self.dropped.iter().any(|dropped| dropped == version)
    }

    /// Whether nothing should name this `apiVersion` any more: it is dropped, or is gone already.
    fn retires(&self, crd: &Definition, api_version: &str) -> bool {
        crd.version_in(api_version).is_some_and(|version| self.drops(version) || !crd.has(version))
    }

    fn may_discard(&self, path: &str) -> bool {
        self.discarded.iter().any(|pattern| loss::covers(pattern, path))
    }
}
