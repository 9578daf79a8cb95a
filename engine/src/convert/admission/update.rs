//! An update keeps the carried data of the stored object, and may bring no other.

use serde_json::Value;

use super::{Endpoint, STATUS, carrying, includes, with_field_of};
use crate::convert::annotations::{self, annotations};
use crate::convert::follow::{Editor, follow};
use crate::convert::pack::pack;
use crate::convert::place::ConversionSite;
use crate::convert::unpack::unpack;
use crate::convert::{ConversionError, Kind, Problem, undo};
use crate::is_carried_key;

impl Kind<'_> {
    /// The whole object that is to be stored.
    pub(super) fn whole_of_update(
        &self,
        object: &Value,
        old: &Value,
        version: usize,
        endpoint: Endpoint,
    ) -> Result<Value, ConversionError> {
        let root = ConversionSite::root(self, version);
        let mut sent = match endpoint {
            Endpoint::Status => {
                with_field_of(&with_field_of(old, object, STATUS), object, "metadata")
            }
            Endpoint::Main if self.versions[version].table.has_status => {
                with_field_of(object, old, STATUS)
            }
            Endpoint::Main => object.clone(),
        };
        // A value that does not fit is for validation to refuse, and must not become carried data.
        pack(&mut sent, &root);
        let followed = self.with_data_of(old, &sent, version)?;
        let whole = self.refreshed(followed.clone(), version);
        if carrying(object).all(|(key, text)| old["metadata"]["annotations"][key] == *text) {
            return Ok(whole);
        }

        // An honest client's annotations can differ in text from the stored ones: they may be in the
        // other format, or have been through another version within a server-side apply.
        annotations::load(&mut sent, &root);
        let is_within = |expected: &Value, mut sent: Value| {
            // Such a trip adds undo fields of its own, but none that holds a value.
            undo::remove_where(&mut sent, undo::is_bookkeeping);
            // The annotations may leave an item in doubt that has been followed above.
            undo::remove_where(&mut sent, undo::is_in_doubt);
            includes(expected, &sent)
        };
        if is_within(&followed, sent.clone()) || is_within(&whole, self.refreshed(sent, version)) {
            return Ok(whole);
        }
        let message = "this write adds or changes annotations under `carried.crdsmith/`, which hold \
            the fields that this version lacks. Leave them out, and set those fields in a version \
            that has them. To restore a backup, write as a member of the group `crdsmith:restorers`";
        Err(ConversionError::new(Problem::Forbidden, message.to_owned()))
    }

    /// A copy of `edited`, with the carried data of `old` unpacked in it and none of its own.
    pub(super) fn with_data_of(
        &self,
        old: &Value,
        edited: &Value,
        version: usize,
    ) -> Result<Value, ConversionError> {
        // Stored annotations may be older than the last edit, so the data is first found in `old`.
        let (root, mut old) = (ConversionSite::root(self, version), old.clone());
        pack(&mut old, &root);
        annotations::load(&mut old, &root);
        let mut old = self.refreshed(old, version);
        let carried = pack(&mut old, &root);
        let carried = follow(carried, [&old, edited], "", &root, Editor::Client);
        if let Some(list) = carried.lists_in_doubt().values().next() {
            return Err(self.ambiguous(list, version));
        }

        // What `old` still has could not be read. It stays, in case a later release can read it.
        let own = annotations(edited).filter(|(key, _)| !is_carried_key(key));
        let kept = own.chain(carrying(&old)).map(|(key, text)| (key, text.clone()));
        let mut object = edited.clone();
        if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
            metadata.insert("annotations".to_owned(), kept.collect());
        }
        unpack(&mut object, carried, &root);
        Ok(object)
    }
}
