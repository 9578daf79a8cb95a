//! What a migration says: as it goes, of what it will do or has done, and of what is left.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::Migration;
use super::definition::Definition;
use super::loss::{self, Loss};
use super::mend::{Kept, Mend};
use crate::Value;

/// The most names in one line.
const MOST_LISTED: usize = 20;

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
}

/// An object that is left as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// `namespace/name`, or the name alone.
    pub object: String,
    /// Why.
    pub obstacle: Obstacle,
}

/// Why an object is left as it is. [`Migration::discard`] overrides the first two.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Obstacle {
    /// It would lose values: the storage version does not keep them, or their rule has no equal for them.
    Loss {
        /// Their paths.
        fields: Vec<String>,
    },
    /// A manager owns fields that cannot be found in the storage version.
    Owner {
        /// The manager.
        manager: String,
        /// The version that it wrote in.
        api_version: String,
        /// Their paths.
        fields: Vec<String>,
    },
    /// The server does not take the write, for this reason.
    Server(String),
}

impl Obstacle {
    /// Gives back an error that would be the same for every object.
    pub(super) fn from_error(error: kube::Error) -> kube::Result<Self> {
        match error {
            // RBAC's words, as opposed to those of an admission webhook.
            kube::Error::Api(ref it) if it.code == 403 && it.message.contains("\" cannot ") => {
                Err(error)
            }
            kube::Error::Api(status) if ![401, 429, 503].contains(&status.code) => {
                Ok(Self::Server(status.message))
            }
            _ => Err(error),
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Loss { fields } => write!(f, "the storage version would lose {}", quoted(fields)),
            Self::Owner { manager, api_version, fields } => write!(
                f,
                "`{manager}` owns {} in {api_version}, which cannot be traced to the storage version",
                quoted(fields)
            ),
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
    /// Nothing needs this dropped version any more.
    Remove(String),
    /// The CRD does not have this dropped version: it has been removed, or is misspelt.
    Absent(String),
    /// This version is not dropped, and cannot be removed until it is.
    Undropped(String),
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
                "Do not remove {version} yet: `managedFields` name it, so applies would fail. \
                 Stop serving it, and migrate again with it as the version to drop."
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
    pub(super) fn new(tally: Tally, migration: &Migration<'_>, crd: &Definition) -> Self {
        let tense = if migration.is_dry_run { Tense::Conditional } else { Tense::Past };
        let description = tally.describe(&migration.crd, crd, tense);
        let is_done = tally.refused.is_empty() && !migration.is_dry_run;
        let dropped = BTreeSet::from_iter(&migration.dropped).into_iter().cloned();
        let mut left = Vec::from_iter(dropped.filter_map(|version| match crd.has(&version) {
            true if crd.serves(&version) => Some(Left::StopServing(version)),
            true => is_done.then_some(Left::Remove(version)),
            false => (tally.written == 0 && is_done).then_some(Left::Absent(version)),
        }));
        left.extend(tally.named.into_iter().filter(|it| crd.is_outgoing(it)).map(Left::Undropped));
        left.extend((tally.guarded > 0).then_some(Left::Guarded(tally.guarded)));
        let unplaced = Vec::from_iter(tally.unplaced);
        left.extend((!unplaced.is_empty()).then_some(Left::Unplaced(unplaced)));
        left.extend(tally.unreadable.into_iter().map(Left::Unreadable));
        Self { description, written: tally.written, refused: tally.refused, left }
    }

    /// How many objects were written, or in a dry run would have been.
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

#[derive(Clone, Copy)]
pub(super) enum Tense {
    Future,
    Conditional,
    Past,
}

/// The sums of one pass through the objects.
#[derive(Default)]
pub(super) struct Tally {
    pub objects: usize,
    pub written: usize,
    pub refused: Vec<Refusal>,
    /// How many entries move, by manager.
    moved: BTreeMap<String, usize>,
    /// How many objects lose annotations.
    shed: usize,
    /// How many values go, by field.
    discarded: BTreeMap<String, usize>,
    /// In how many objects a field loses its owners.
    disowned: BTreeMap<String, usize>,
    named: BTreeSet<String>,
    guarded: usize,
    unplaced: BTreeSet<String>,
    unreadable: BTreeSet<String>,
}

impl Tally {
    pub fn add(&mut self, mend: Mend, is_stored_anew: bool, lost_in_storing: &[Loss]) {
        let bump = |counts: &mut BTreeMap<_, usize>, name| *counts.entry(name).or_default() += 1;
        self.written += usize::from(is_stored_anew || mend.changes_anything());
        self.shed += usize::from(mend.annotations.is_some());
        for (path, _) in lost_in_storing.iter().chain(&mend.discarded) {
            bump(&mut self.discarded, loss::field(path));
        }
        mend.moved.into_iter().for_each(|manager| bump(&mut self.moved, manager));
        mend.disowned.into_iter().for_each(|field| bump(&mut self.disowned, field));
        self.named.extend(mend.named);
        match mend.kept {
            None => {}
            Some(Kept::Guarded) => self.guarded += 1,
            Some(Kept::Unplaced(fields)) => self.unplaced.extend(fields),
            Some(Kept::Unreadable(reason)) => drop(self.unreadable.insert(reason)),
        }
    }

    pub fn describe(&self, name: &str, crd: &Definition, tense: Tense) -> String {
        let (storage, objects) = (crd.storage(), |n| count(n, "object", "objects"));
        let mut lines = Vec::new();
        let mut say = |applies: bool, verb: &str, past: &str, rest: String| {
            let verb = if matches!(tense, Tense::Past) { past } else { verb };
            lines.extend(applies.then(|| format!("\n  {verb} {rest}")));
        };
        let former = Vec::from_iter(crd.formerly_stored()).join(", ");
        let rewritten = format!("{} in {storage}", objects(self.written));
        say(!former.is_empty() && self.written > 0, "store", "stored", rewritten);
        let entries =
            count(self.moved.values().sum(), "managedFields entry", "managedFields entries");
        let moved = format!("{entries} to {storage}: {}", counted(&self.moved));
        say(!self.moved.is_empty(), "move", "moved", moved);
        say(
            self.shed > 0,
            "remove",
            "removed",
            format!("carried data from {}", objects(self.shed)),
        );
        let discarded = format!("the values of {}", counted(&self.discarded));
        say(!self.discarded.is_empty(), "discard", "discarded", discarded);
        let disowned = format!("the owners of what {storage} lacks: {}", counted(&self.disowned));
        say(!self.disowned.is_empty(), "forget", "forgot", disowned);
        let is_clear = self.refused.is_empty();
        say(!is_clear, "refuse", "refused", objects(self.refused.len()));
        say(
            !former.is_empty() && is_clear,
            "take",
            "took",
            format!("{former} out of storedVersions"),
        );
        say(!former.is_empty() && !is_clear, "keep", "kept", format!("{former} in storedVersions"));

        let subject = format!("{name} ({}, storage version {storage})", objects(self.objects));
        match tense {
            _ if lines.is_empty() => format!("Nothing to change in {subject}."),
            Tense::Future => format!("Plan for {subject}:{}", lines.concat()),
            Tense::Conditional => format!("A real run on {subject} would:{}", lines.concat()),
            Tense::Past => format!("Result for {subject}:{}", lines.concat()),
        }
    }
}

fn count(number: usize, one: &str, several: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { several })
}

fn quoted(names: &[String]) -> String {
    listed(names.iter().map(|name| format!("`{name}`")))
}

fn counted(counts: &BTreeMap<String, usize>) -> String {
    listed(counts.iter().map(|(name, number)| format!("`{name}` ({number})")))
}

fn listed(names: impl ExactSizeIterator<Item = String>) -> String {
    let more = names.len().checked_sub(MOST_LISTED).filter(|more| *more > 0);
    let more = more.map(|more| format!("and {more} more"));
    Vec::from_iter(names.take(MOST_LISTED).chain(more)).join(", ")
}
