//! A new object may carry what the client could have written through the other versions.
//!
//! A copy or a backup has the annotations that the cluster served, and there is no stored object to
//! hold them against. But whoever may create an object may do so in any served version. So the
//! writes are played through, from the object as it is without its annotations:
//!
//! | Step | In v1 | In v2 |
//! |---|---|---|
//! | Sent in v1 | `{size: 5}`, and `zone: a` in an annotation | |
//! | Without the annotation | `{size: 5}` | `{capacity: 5}` |
//! | Written in v2 as that would show it, if it is valid there | | `{capacity: 5, zone: a}` |
//! | The result | `{size: 5}`, and `zone: a` | |
//!
//! The object is refused unless the result has all that was sent, leaving aside the status, which a
//! create drops. What is stored is the result, and never the annotations that were sent.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::{STATUS, carries_data, includes, with_field_of, without_field};
use crate::convert::carried::Carried;
use crate::convert::pack::pack;
use crate::convert::place::ConversionSite;
use crate::convert::unpack::unpack;
use crate::convert::{ConversionError, Kind, Problem, annotations, format2, undo};
use crate::validate::{self, Cause, Unknown};

const KEEP_THE_FILE: &str =
    "Keep the file: after `kubectl replace --force` it is the only copy of the object.";
const WITHOUT_ANNOTATIONS: &str = "create the object from a copy of the file without the annotations \
    under `carried.crdsmith/`, and then set the fields that they spell out in a version that has them";

impl Kind<'_> {
    /// Checks that the annotations of a new object change nothing in what `api_version` shows.
    ///
    /// It is for a version with a webhook that sees only the writes in that version.
    ///
    /// # Errors
    ///
    /// [`Problem::Forbidden`] if they do.
    pub fn check_carries_nothing_for(
        &self,
        object: &Value,
        api_version: &str,
    ) -> Result<(), ConversionError> {
        let version = self.version_of(object)?;
        let other = self.index_of(api_version).filter(|other| *other != version);
        let Some(other) = other.filter(|_| carries_data(object)) else { return Ok(()) };
        let write = self.replay_of(object, version)?.write_for(other)?;
        if write.new == write.old {
            return Ok(());
        }
        let name = self.name_of(other);
        Err(forbidden(&format!(
            "they hold values of {name}, whose hook sees only writes in {name}"
        )))
    }

    /// A replay in which nothing has been written yet.
    fn replay_of(&self, object: &Value, version: usize) -> Result<Replay<'_>, ConversionError> {
        let root = ConversionSite::root(self, version);
        if let Some(other) = format2::version_of(object).filter(|it| it != root.version()) {
            return Err(forbidden(&format!("they were written for an object of {other:?}")));
        }
        let mut body =
            if root.has_status() { without_field(object, STATUS) } else { object.clone() };
        // A value that does not fit is for validation to refuse, and must not become carried data.
        pack(&mut body, &root);
        let mut sent = body.clone();
        if let Some(list) = annotations::load(&mut sent, &root).values().next() {
            let advice = format!(
                "{KEEP_THE_FILE} To go on, undo the edit to that list in the file, create the \
                 object, and then make the change in {}. Or {WITHOUT_ANNOTATIONS}",
                self.others_than(version),
            );
            return Err(self.ambiguous_with(list, version, &advice));
        }
        if carries_data(&sent) {
            return Err(forbidden("one of them is corrupt"));
        }
        let body = with_field_of(&body, &sent, "metadata");
        Ok(Replay { kind: self, version, sent, written: body.clone(), body })
    }

    /// The whole object that is to be stored.
    pub(super) fn whole_of_new(
        &self,
        object: &Value,
        version: usize,
    ) -> Result<Value, ConversionError> {
        let mut replay = self.replay_of(object, version)?;
        let others = || (0..self.versions.len()).filter(|other| *other != version);
        let is_served = |other: &usize| self.versions[*other].table.served;
        others().filter(is_served).try_for_each(|other| replay.write_in(other))?;
        let served = replay.written.clone();
        // A version that is no longer served may still be owed how a value was spelt, but no field.
        others().filter(|it| !is_served(it)).try_for_each(|other| replay.write_in(other))?;

        others().try_for_each(|other| replay.check_view(other))?;
        replay.sent = self.refreshed(replay.sent, version);
        if !replay.is_covered(&served, undo::is_undo)
            || !replay.is_covered(&replay.written, undo::is_bookkeeping)
        {
            return Err(forbidden("they hold a value that no served version has a place for"));
        }
        Ok(replay.written)
    }
}

struct Replay<'k> {
    kind: &'k Kind<'k>,
    /// The version that the client used. The objects below are in it.
    version: usize,
    /// The whole object, with all that its annotations claim.
    sent: Value,
    /// The object without any of that.
    body: Value,
    /// The whole object after the writes so far.
    written: Value,
}

/// What a write in another version would be.
struct Write {
    /// What that version shows before the write.
    old: Value,
    /// What it carries meanwhile.
    carried: Carried,
    /// What it would show of the object that was sent.
    new: Value,
}

impl Replay<'_> {
    fn write_for(&self, other: usize) -> Result<Write, ConversionError> {
        let shown = |whole: &Value| {
            let mut there = self.kind.moved(whole.clone(), self.version, other)?;
            let carried = pack(&mut there, &ConversionSite::root(self.kind, other));
            Ok::<_, ConversionError>((there, carried))
        };
        let ((old, carried), (mut new, _)) = (shown(&self.written)?, shown(&self.sent)?);
        let has_status = |index: usize| self.kind.versions[index].table.has_status;
        if has_status(other) || has_status(self.version) {
            new = with_field_of(&new, &old, STATUS);
        }
        Ok(Write { old, carried, new })
    }

    /// Makes the write in another version, unless the server would refuse it. A third version may
    /// then allow the same values.
    fn write_in(&mut self, other: usize) -> Result<(), ConversionError> {
        let write = self.write_for(other)?;
        if write.new == write.old || write.fault(self.kind.versions[other].table).is_some() {
            return Ok(());
        }
        let Write { carried, mut new, .. } = write;
        unpack(&mut new, carried, &ConversionSite::root(self.kind, other));
        let root = ConversionSite::root(self.kind, self.version);
        let carried = pack(&mut self.kind.moved(new, other, self.version)?, &root);
        self.written = self.body.clone();
        unpack(&mut self.written, carried, &root);
        Ok(())
    }

    /// Checks that another version shows the result as it would have shown what was sent.
    fn check_view(&self, other: usize) -> Result<(), ConversionError> {
        let (write, table) = (self.write_for(other)?, self.kind.versions[other].table);
        if write.new == write.old {
            return Ok(());
        }
        let cause = write.fault(table).map(|cause| format!(" ({cause})")).unwrap_or_default();
        Err(forbidden(&format!("they hold what could not be written in {}{cause}", table.name())))
    }

    /// Whether `written` has all that was sent, apart from some undo fields and a dropped status.
    fn is_covered(&self, written: &Value, is_ignored: fn(&str) -> bool) -> bool {
        let mut sent = self.sent.clone();
        undo::remove_where(&mut sent, is_ignored);
        let drops_status = self.kind.versions.iter().any(|version| version.table.has_status);
        if let (true, Value::Object(fields)) = (drops_status, &mut sent) {
            // The original of a field in the status, and its unplaced data, lie beside the status.
            let field = |key| match undo::is_for_a_version(key) {
                true => undo::field_of(key),
                false => undo::unplaced_path(key).unwrap_or(key),
            };
            let kept =
                fields.iter().filter(|(key, _)| field(key).split('.').next() != Some(STATUS));
            sent = kept.map(|(key, value)| (key, value.clone())).collect();
        }
        includes(written, &sent)
    }
}

impl Write {
    /// Why the server would take this neither as a create nor as an update.
    ///
    /// A create cannot have a value that only the client's version allows, which an update may leave
    /// as it is. An update cannot set a field that is immutable.
    fn fault(&self, table: &validate::Version<'_>) -> Option<Cause> {
        // The server itself judges the metadata, of which rules see only the name.
        let name = self.new["metadata"]["name"].as_str().filter(|name| !name.is_empty());
        let stem = self.new["metadata"]["generateName"].as_str().unwrap_or("object");
        let name = name.map_or_else(|| format!("{stem}xxxxx"), str::to_owned);
        let metadata = json!({"metadata": {"name": name}});
        let [old, new] = [&self.old, &self.new].map(|it| with_field_of(it, &metadata, "metadata"));
        // Whether the version is served decides only what it may be sent, and not what is valid.
        let table = validate::Version { served: true, ..*table };
        table.validate(Cow::Borrowed(&new), None, Unknown::Refuse).err()?;
        let refusal =
            table.validate(Cow::Owned(new), Some(Cow::Owned(old)), Unknown::Refuse).err()?;
        refusal.causes.into_iter().next()
    }
}

fn forbidden(why: &str) -> ConversionError {
    let message = format!(
        "this object has annotations under `carried.crdsmith/`, which hold the fields that this \
         version lacks, and {why}. {KEEP_THE_FILE} To go on, {WITHOUT_ANNOTATIONS}. \
         To restore the file as it is, create it as a member of the group `crdsmith:restorers`"
    );
    ConversionError::new(Problem::Forbidden, message)
}
