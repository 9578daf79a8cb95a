//! The last check of a write, on the object as every mutating webhook has left it.

use serde_json::Value;

use super::{Endpoint, STATUS, carries_data};
use crate::convert::annotations::{self, MOST_BYTES, too_large};
use crate::convert::place::ConversionSite;
use crate::convert::{ConversionError, Kind, Problem, undo};

/// The room to leave in annotations for a write to `/scale`, whose result admission never sees.
const HEADROOM: usize = 1 << 10;

impl Kind<'_> {
    /// Checks that an object could be read in every version once it is stored, and would still
    /// have its carried data.
    ///
    /// A write that leaves it no worse than `old` passes, so that it can be mended or finalized.
    ///
    /// # Errors
    ///
    /// The error that would otherwise fail every list and watch of some version.
    pub fn check_servable(
        &self,
        object: &Value,
        old: Option<&Value>,
        endpoint: Endpoint,
    ) -> Result<(), ConversionError> {
        // A map can have any key, and conversion would take these for its own.
        let stored = old.map(undo::keys_in).unwrap_or_default();
        if let Some(key) = undo::keys_in(object).difference(&stored).next() {
            let message = format!("the key {key:?} is reserved for conversion; choose another");
            return Err(ConversionError::new(Problem::Forbidden, message));
        }
        // The guard has judged what the client sent, but a later webhook may have edited a list.
        match (old, endpoint) {
            // Data that comes back is for the guard to refuse, since a restorer may bring it back.
            (Some(old), Endpoint::Status) if carries_data(old) => {
                self.with_status_of(old, object, self.version_of(object)?)?;
            }
            _ => self.check_items_are_known(object, old)?,
        }
        let outcome = self.fullest_version(object);
        if outcome.as_ref().is_ok_and(|(bytes, _)| bytes + HEADROOM <= MOST_BYTES) {
            return Ok(());
        }
        match (outcome, old.map(|old| self.fullest_version(old))) {
            (_, Some(Err(_))) => Ok(()),
            (Ok((bytes, _)), Some(Ok((before, _)))) if bytes <= before => Ok(()),
            (Ok((_, api_version)), _) => Err(too_large().about(object, api_version)),
            (Err(error), _) => Err(error),
        }
    }

    /// Checks that an object's annotations can tell its items apart, in each list where those of an
    /// `earlier` state of the object could.
    fn check_items_are_known(
        &self,
        object: &Value,
        earlier: Option<&Value>,
    ) -> Result<(), ConversionError> {
        if !carries_data(object) {
            return Ok(());
        }
        let version = self.version_of(object)?;
        let in_doubt = |object: &Value| {
            annotations::load(&mut object.clone(), &ConversionSite::root(self, version))
        };
        let mut lists = in_doubt(object);
        if self.versions[version].table.has_status {
            // Writes to `/status` leave the annotations stale by rights, and have a check of their own.
            lists.remove(STATUS);
        }
        let Some(list) = lists.values().next() else { return Ok(()) };
        if earlier.is_some_and(|earlier| in_doubt(earlier).values().any(|it| it.path == list.path))
        {
            return Ok(());
        }
        Err(self.ambiguous(list, version))
    }

    /// The size of an object's annotations in the version where they carry most, and that version.
    fn fullest_version(&self, object: &Value) -> Result<(usize, &str), ConversionError> {
        let storage = self.versions[self.storage].table;
        let mut stored = self.convert(object.clone(), storage.api_version)?;
        // The server fills these in whenever it reads, so they may have to be carried too.
        storage.apply_defaults(&mut stored);
        let mut fullest = (0, storage.api_version);
        for api_version in self.versions.iter().map(|version| version.table.api_version) {
            let served = self.convert(stored.clone(), api_version)?;
            if carries_data(&served) {
                fullest = fullest.max((annotations::size(&served), api_version));
            }
        }
        Ok(fullest)
    }
}
