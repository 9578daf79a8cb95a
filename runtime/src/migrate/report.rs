//! What a migration says: as it goes, of what it will do or has done, and of what is left.

use std::collections::BTreeSet;
use std::{fmt, time::Duration};

use super::Migration;
use super::definition::Definition;
use super::tally::{PassTotals, Tense, count, quoted};
use crate::Value;

/// Something that [`Migration::on_event`] is told.
///
/// ```
/// use crdsmith_runtime::migrate::Event;
///
/// fn keep_a_record(event: Event<'_>) {
///     if let Event::Discarded { object, path, value } = event {
///         println!("{object} had {value} at {path}");
///     }
/// }
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'e> {
    /// The CRD has just changed, so the migration waits this long for every API server to follow.
    Waiting(Duration),
    /// A pass through all the objects has advanced.
    Progress {
        /// Which pass.
        stage: Stage,
        /// How many objects it has dealt with.
        done: u64,
        /// How many there are.
        total: u64,
    },
    /// A value is about to be lost for good. It is told again if the write has to be repeated.
    Discarded {
        /// `namespace/name`, or the name alone.
        object: &'e str,
        /// Where the value is, such as `spec.ports[0].legacy`.
        path: &'e str,
        /// The value.
        value: &'e Value,
    },
}

impl Event<'_> {
    /// Logs hold no value, since one may be a secret.
    pub(super) fn log(self) {
        if let Self::Discarded { object, path, .. } = self {
            tracing::warn!(object, path, "discarding a value");
        }
    }
}

/// A pass through all the objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Seeing what each would lose. There is one for each version that objects may be stored in.
    Checking,
    /// Working out the changes to each.
    Planning,
    /// Making them.
    Writing,
    /// Looking for `ownerReferences` that name a dropped version. This pass counts kinds.
    Searching,
}

/// An object that is left as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// `namespace/name`, or the name alone. A dependent has its kind first: `configmaps default/child`.
    pub object: String,
    /// Why.
    pub obstacle: Obstacle,
}

/// Why an object is left as it is. [`Migration::discard`] overrides the first three.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Obstacle {
    /// It would lose values that the storage version does not keep.
    Loss {
        /// Their paths.
        fields: Vec<String>,
    },
    /// It has values of a dropped version that their rule could not convert, as `daily` is no number
    /// of seconds. Only an annotation holds them.
    Unconvertible {
        /// The version in which they can be read and mended.
        version: String,
        /// Whether that version is still served.
        is_served: bool,
        /// Their paths in that version.
        fields: Vec<String>,
    },
    /// A manager owns fields that cannot be found in the storage version.
    Owner {
        /// The manager, or the key of kubectl's last-applied annotation.
        manager: String,
        /// The version that it wrote in.
        api_version: String,
        /// Their paths.
        fields: Vec<String>,
    },
    /// It is so near etcd's limit on size that the server might store it without its `managedFields`.
    TooLarge,
    /// Its `ownerReferences` named a dropped version when the run ended: something still writes them so.
    Reference,
    /// It is a dependent that cannot be written safely until the objects of its own CRD are migrated.
    Unmigrated {
        /// The name of that CRD.
        crd: String,
        /// What a write would or could do.
        reason: String,
        /// The paths of the fields that this is about, where they are known.
        fields: Vec<String>,
    },
    /// The server does not take the write, for this reason.
    Server(String),
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Loss { fields } => write!(f, "the storage version would lose {}", quoted(fields)),
            Self::Unconvertible { version, fields, .. } => write!(
                f,
                "no rule can convert the value of {} in {version}, which would be lost with that version",
                quoted(fields)
            ),
            Self::Unmigrated { crd, reason, fields } => {
                write!(f, "{crd} has to be migrated first, since {reason}")?;
                if fields.is_empty() { Ok(()) } else { write!(f, ": {}", quoted(fields)) }
            }
            Self::Owner { manager, api_version, fields } => write!(
                f,
                "`{manager}` owns {} in {api_version}, which cannot be traced to the storage version",
                quoted(fields)
            ),
            Self::TooLarge => f.write_str(
                "it would reach etcd's limit of 1.5 MiB, where the server erases `managedFields` to make room",
            ),
            Self::Reference => f.write_str("something still writes a dropped version into its `ownerReferences`"),
            Self::Server(reason) => f.write_str(reason),
        }
    }
}

/// Something that is left for the user. `Display` says what to do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Left {
    /// This dropped version is still served, so a client can undo the work.
    StopServing(String),
    /// Objects were refused, and may need this version to be mended or migrated.
    KeepServing(String),
    /// Nothing needs this dropped version any more.
    Remove(String),
    /// The CRD does not have this dropped version: it has been removed, or is misspelt.
    Absent(String),
    /// This version is not dropped, and cannot be removed until it is.
    Undropped(String),
    /// These kinds could not be searched for `ownerReferences`, so no version is known to be safe to remove.
    Unsearched {
        /// Each as `plural.group`, or as `group/version` if not even its kinds could be read.
        kinds: Vec<String>,
        /// Why not.
        reason: String,
    },
    /// This served version lacks fields of the stored objects, and no webhook converts. A write in it
    /// makes later applies to that object fail.
    Unconverted {
        /// The version.
        version: String,
        /// The paths of the fields.
        fields: Vec<String>,
    },
    /// Admission has kept carried data that no version needs, on this many objects.
    Guarded(usize),
    /// Objects carry these fields, for which no known version has a place.
    Unplaced(Vec<String>),
    /// Carried data was left alone, for this reason.
    Unreadable(String),
}

impl fmt::Display for Left {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::StopServing(version) => write!(
                f,
                "Set `served: false` for {version} and migrate again before you remove it. Until \
                 then a write in {version} brings its entries back, and its carried data stays."
            ),
            Self::KeepServing(version) => {
                write!(f, "Keep serving {version} until a run refuses no object.")
            }
            Self::Remove(version) => {
                write!(f, "Remove {version} from the CRD, and then from the conversion webhook.")
            }
            Self::Absent(version) => {
                write!(
                    f,
                    "Check the name `{version}`, unless that version has been removed already."
                )
            }
            Self::Undropped(version) => write!(
                f,
                "Do not remove {version} yet: applies fail while `managedFields` name a removed \
                 version, and garbage collection while `ownerReferences` do. Migrate again with it \
                 as the version to drop, if possible while it is still served."
            ),
            Self::Unsearched { kinds, reason } => write!(
                f,
                "Do not remove a version yet: these were not searched for `ownerReferences` that \
                 name it ({reason}): {}. Migrate again when they can be listed, or check them yourself.",
                kinds.join(", ")
            ),
            Self::Unconverted { version, fields } => write!(
                f,
                "Add {} to {version}, or drop {version}. With no webhook, a \
                 write in {version} makes later applies to that object fail, until you migrate again.",
                quoted(fields)
            ),
            Self::Guarded(objects) => write!(
                f,
                "Admission keeps unneeded carried data on {}. To remove it, migrate again as a \
                 restorer, or with the right to impersonate the group `crdsmith:restorers`.",
                count(*objects, "object", "objects")
            ),
            Self::Unplaced(fields) => write!(
                f,
                "Annotations still carry {}, which no known version has. Recover the values, and \
                 then discard those paths.",
                quoted(fields)
            ),
            Self::Unreadable(reason) => write!(f, "Some carried data was left alone: {reason}."),
        }
    }
}

/// What a migration has done. `Display` describes it.
///
/// ```
/// use crdsmith_runtime::migrate::{Left, Report};
///
/// fn may_remove(version: &str, report: &Report) -> bool {
///     report.left().contains(&Left::Remove(version.to_owned()))
/// }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Report {
    description: String,
    written: usize,
    refused: Vec<Refusal>,
    left: Vec<Left>,
}

impl Report {
    pub(super) fn new(tally: PassTotals, migration: &Migration<'_>, crd: &Definition) -> Self {
        let tense = if migration.is_dry_run { Tense::Conditional } else { Tense::Past };
        let description = tally.describe(&migration.crd, crd, tense);
        let has_refused = !tally.refused.is_empty();
        let is_done = !has_refused && tally.unseen.is_empty() && !migration.is_dry_run;
        let is_idle = tally.written == 0 && tally.dependents.is_empty();
        let dropped = BTreeSet::from_iter(&migration.dropped).into_iter().cloned();
        let mut left = Vec::from_iter(dropped.filter_map(|version| match crd.has(&version) {
            true if crd.serves(&version) && has_refused => Some(Left::KeepServing(version)),
            true if crd.serves(&version) => Some(Left::StopServing(version)),
            true => is_done.then_some(Left::Remove(version)),
            false => (is_idle && is_done).then_some(Left::Absent(version)),
        }));
        let unseen = tally.unseen.into_iter();
        left.extend(unseen.map(|(reason, kinds)| Left::Unsearched { kinds, reason }));
        for (version, fields) in tally.misfits.into_iter().filter(|(it, _)| crd.serves(it)) {
            left.push(Left::Unconverted { version, fields: Vec::from_iter(fields) });
        }
        let mut outgoing = tally.named;
        // Once it is out of `storedVersions`, the server no longer stands in the way of its removal.
        outgoing.extend(crd.formerly_stored().map(str::to_owned));
        outgoing.retain(|version| crd.is_outgoing(version) && !migration.drops(version));
        left.extend(outgoing.into_iter().filter_map(|version| match has_refused {
            true => crd.serves(&version).then_some(Left::KeepServing(version)),
            false => Some(Left::Undropped(version)),
        }));
        left.extend((tally.guarded > 0).then_some(Left::Guarded(tally.guarded)));
        let unplaced = Vec::from_iter(tally.unplaced);
        left.extend((!unplaced.is_empty()).then_some(Left::Unplaced(unplaced)));
        left.extend(tally.unreadable.into_iter().map(Left::Unreadable));
        Self { description, written: tally.written, refused: tally.refused, left }
    }

    /// How many objects of the migrated kind were written, or in a dry run would have been.
    pub fn written(&self) -> usize {
        self.written
    }

    /// The objects that were left as they are. While there are any, no version is safe to remove.
    pub fn refused(&self) -> &[Refusal] {
        &self.refused
    }

    /// What is left for the user.
    pub fn left(&self) -> &[Left] {
        &self.left
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)?;
        if !self.left.is_empty() {
            f.write_str("\nLeft to do:")?;
        }
        self.left.iter().try_for_each(|left| write!(f, "\n  {left}"))
    }
}
