//! Decides what a failed write to one object means.
//!
//! A status code alone does not say. A write gets a 404 when the object is gone, but also when only
//! its namespace is, and an admission webhook may deny with any code. So after a 404 or a 409 the
//! object is read again:
//!
//! | The read finds | Which means |
//! |---|---|
//! | No such object | It is [gone](Verdict::Gone) |
//! | Another `resourceVersion` | Another writer came first, so [try again](Verdict::Changed) |
//! | The same `resourceVersion` | The server [refuses](Verdict::Refused) the write |

use std::borrow::Cow;

use kube::core::Status;

use super::definition::text;
use super::error::names_failed_webhook;
use super::passwords::Passwords;
use super::server::{ApiServer, is_status};
use super::{Error, Obstacle};
use crate::Value;
use crate::client::endpoint::{ATTEMPTS, backoff};

/// Why a write did not go as planned.
pub(super) enum WriteFailure {
    /// A request failed, and it is not yet known what that means.
    Request(kube::Error),
    /// The write was not sent, since it would do harm.
    Refused(Obstacle),
    /// The run must not go on.
    Stop(Error),
}

impl From<kube::Error> for WriteFailure {
    fn from(error: kube::Error) -> Self {
        Self::Request(error)
    }
}

impl From<Obstacle> for WriteFailure {
    fn from(obstacle: Obstacle) -> Self {
        Self::Refused(obstacle)
    }
}

/// What a [`WriteFailure`] means for the object.
pub(super) enum NextStep {
    Gone,
    /// [`Attempts::object`] is the object as the other writer left it.
    Changed,
    Refused(Obstacle),
}

/// The attempts to write one object.
pub(super) struct Attempts<'a> {
    server: &'a ApiServer,
    url: &'a str,
    object: Cow<'a, Value>,
    passwords: Passwords<'a>,
    conflicts: u32,
}

impl<'a> Attempts<'a> {
    /// `object` was read from `url`, or from a list in the same version.
    pub fn new(
        server: &'a ApiServer,
        url: &'a str,
        object: &'a Value,
        passwords: Passwords<'a>,
    ) -> Self {
        Self { server, url, object: Cow::Borrowed(object), passwords, conflicts: 0 }
    }

    /// The object as it was last read.
    pub fn object(&self) -> &Value {
        &self.object
    }

    /// Whether a read has shown that the object was written since it was first read.
    pub fn has_changed(&self) -> bool {
        self.conflicts > 0
    }

    /// Gives an error for a failure that would be the same for every object.
    pub async fn judge(&mut self, failure: WriteFailure) -> Result<NextStep, Error> {
        let status = match failure {
            WriteFailure::Refused(obstacle) => return Ok(NextStep::Refused(obstacle)),
            WriteFailure::Stop(error) => return Err(error),
            WriteFailure::Request(kube::Error::Api(status)) if is_about_the_object(&status) => {
                status
            }
            WriteFailure::Request(error) => return Err(error.into()),
        };
        let refusal = |reason| Ok(NextStep::Refused(Obstacle::Server(reason)));
        if ![404, 409].contains(&status.code) {
            return refusal(self.passwords.reason(*status, &self.object));
        }
        tokio::time::sleep(backoff(self.conflicts)).await;
        let Some(fresh) = read(self.server, self.url, &self.object).await? else {
            return Ok(NextStep::Gone);
        };
        if is_same_revision(&fresh, &self.object) {
            return refusal(self.passwords.reason(*status, &self.object));
        }
        (self.object, self.conflicts) = (Cow::Owned(fresh), self.conflicts + 1);
        if self.conflicts < ATTEMPTS {
            Ok(NextStep::Changed)
        } else {
            refusal("others write it too often".to_owned())
        }
    }
}

pub(super) fn is_same_revision(a: &Value, b: &Value) -> bool {
    a["metadata"]["resourceVersion"] == b["metadata"]["resourceVersion"]
}

/// Reads an object again. `None` means that it has been deleted.
pub(super) async fn read(
    server: &ApiServer,
    url: &str,
    seen: &Value,
) -> kube::Result<Option<Value>> {
    // A version that is no longer served gives a 404 too, but that one names no object.
    let names_it = |status: &Status| {
        status.details.as_ref().is_some_and(|it| it.name == text(&seen["metadata"]["name"]))
    };
    match server.get(url).await {
        Err(kube::Error::Api(status)) if status.code == 404 && names_it(&status) => Ok(None),
        read => read.map(Some),
    }
}

/// Whether the server might answer otherwise for another object.
fn is_about_the_object(status: &Status) -> bool {
    let message = &status.message;
    // A denial has whatever code and words its webhook chose.
    if message.starts_with("admission webhook ") {
        return true;
    }
    match status.code {
        401 | 429 | 502..=504 => false,
        // These are the authorizer's words, as opposed to those of an admission policy.
        403 => !message.contains("\" cannot "),
        _ if names_failed_webhook(message) => false,
        _ => !is_from_etcd(message) || is_too_large(message),
    }
}

fn is_from_etcd(message: &str) -> bool {
    message.contains("etcdserver: ") || message.starts_with("rpc error: ")
}

/// These are the errors that `isTooLargeError` in `k8s.io/apiserver/pkg/endpoints/handlers` knows.
fn is_too_large(message: &str) -> bool {
    message.contains("request is too large") || message.contains("message larger than max")
}

/// Whether an apply failed because the server could not work out who owns what. It reports that as
/// a bare 500, with no reason.
pub(super) fn is_ownership_failure(error: &kube::Error) -> bool {
    is_status(error, 500)
        && matches!(error, kube::Error::Api(status) if status.reason.is_empty()
            && is_about_the_object(status)
            && !is_from_etcd(&status.message))
}
