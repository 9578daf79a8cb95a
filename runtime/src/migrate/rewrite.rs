//! A merge patch to an object's metadata that keeps its `managedFields`.
//!
//! The server answers a merge patch with 200 even when it has erased every entry. It does that if it
//! cannot work out the owners, which a dry run shows, and if the object is too large for etcd with
//! them, which a dry run does not. An apply would fail loudly in both cases, but cannot set entries.

use serde_json::json;

use super::attempts::{WriteFailure, read};
use super::entries::{self, MetadataField};
use super::error::names_failed_webhook;
use super::server::{ApiServer, Patch, is_status};
use super::{Error, Event, Migration, Obstacle};
use crate::Value;
use crate::client::endpoint::{ATTEMPTS, backoff};

/// etcd's default `--max-request-bytes`, less room for the key and for encryption.
const MOST_BYTES: usize = (1536 - 4) << 10;

/// One change to one object.
pub(super) struct Rewrite<'r> {
    pub url: &'r str,
    /// What to call the object in a message.
    pub name: &'r str,
    /// The object as it was read.
    pub object: &'r Value,
    /// Whether etcd is known to hold it in that version, and so to take a value of that size.
    pub is_stored_as_read: bool,
    pub patch: Patch,
    /// The entries that the object is to have afterwards.
    pub entries: &'r [Value],
    /// The field that the patch changes, and that must stay with its owners.
    pub changed: Option<MetadataField>,
}

impl Rewrite<'_> {
    /// Sends the patch as a dry run, and returns what the object would be.
    pub async fn rehearse(&self, server: &ApiServer) -> Result<Value, WriteFailure> {
        let answer = server.patch(self.url, &self.patch, true).await?;
        if self.is_erased(&answer) {
            // A conversion webhook that is down has the same effect, and only an apply says so.
            if let Err(kube::Error::Api(status)) =
                server.patch(self.url, &Patch::empty(self.object), true).await
                && names_failed_webhook(&status.message)
            {
                return Err(kube::Error::Api(status).into());
            }
            let reason = "a write would erase its `managedFields`, as when a value is not of its field's type";
            return Err(Obstacle::Server(reason.to_owned()).into());
        }
        let bytes = stored_size(&answer);
        if bytes > MOST_BYTES && !self.entries.is_empty() {
            let is_known_to_fit = self.is_stored_as_read && bytes <= stored_size(self.object);
            if !is_known_to_fit {
                return Err(Obstacle::TooLarge.into());
            }
        }
        Ok(answer)
    }

    /// Has `sender` write the patch, sees to the entries, and returns the server's answer.
    pub async fn commit(
        &self,
        sender: &ApiServer,
        migration: &Migration<'_>,
    ) -> Result<Value, WriteFailure> {
        let outcome = sender.patch(self.url, &self.patch, false).await;
        match &outcome {
            Ok(answer) => self.restore_owners(answer.clone(), sender, migration).await?,
            // The conflict may be with this very write, if it was sent again after a broken connection.
            Err(error) if is_status(error, 409) => {
                if let Some(fresh) = self.read_again(sender).await? {
                    self.restore_owners(fresh, sender, migration).await?;
                }
            }
            Err(_) => {}
        }
        Ok(outcome?)
    }

    /// Puts back the entries if the write has erased them, as it does when the conversion webhook has
    /// failed since the dry run, and gives the changed field back to its owners.
    async fn restore_owners(
        &self,
        mut object: Value,
        server: &ApiServer,
        migration: &Migration<'_>,
    ) -> Result<(), WriteFailure> {
        for attempt in 0..ATTEMPTS {
            let Some(entries) = self.entries_to_restore(&object) else { return Ok(()) };
            let metadata = json!({"managedFields": entries::to_send(&entries)});
            let patch = Patch::merge(&object, json!({"metadata": metadata}));
            match server.patch(self.url, &patch, false).await {
                Ok(answer) if !self.is_erased(&answer) => return Ok(()),
                _ => tokio::time::sleep(backoff(attempt)).await,
            }
            match self.read_again(server).await {
                Ok(Some(fresh)) => object = fresh,
                Ok(None) => return Ok(()),
                Err(_) => break,
            }
        }
        // These are the only copy. Several objects may fail at once, and the run gives one error.
        let entries = json!(self.entries);
        let path = "metadata.managedFields";
        (migration.observer)(Event::Discarded { object: self.name, path, value: &entries });
        Err(WriteFailure::Stop(Error::OwnersLost { object: self.name.to_owned(), entries }))
    }

    fn entries_to_restore(&self, object: &Value) -> Option<Vec<Value>> {
        if self.is_erased(object) {
            return Some(self.entries.to_vec());
        }
        // If another writer has changed the field since, it rightly owns the field.
        let field = self.changed.filter(|it| it.value(object) == it.value(&self.patch.body))?;
        field.given_back(object, self.entries)
    }

    /// `None` means that the object is gone, though another may have its name.
    async fn read_again(&self, server: &ApiServer) -> kube::Result<Option<Value>> {
        let fresh = read(server, self.url, self.object).await?;
        Ok(fresh.filter(|it| it["metadata"]["uid"] == self.object["metadata"]["uid"]))
    }

    fn is_erased(&self, object: &Value) -> bool {
        !self.entries.is_empty() && entries::of(object).is_empty()
    }
}

/// The length of an object's JSON as Go writes it, with six bytes for each of five characters.
fn stored_size(object: &Value) -> usize {
    let text = object.to_string();
    let escaped = text.matches(['<', '>', '&', '\u{2028}', '\u{2029}']);
    text.len() + escaped.map(|it| r"\u003c".len() - it.len()).sum::<usize>()
}
