//! Why a migration stopped.

use std::fmt;

use crate::Value;

/// A migration could not start, or could not go on. It is safe to run it again.
///
/// ```
/// use crdsmith_runtime::migrate::Error;
///
/// fn is_worth_a_retry(error: &Error) -> bool {
///     matches!(error, Error::Request(_) | Error::Webhook(_) | Error::Changed)
/// }
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A request failed, and trying again did not help.
    Request(kube::Error),
    /// The API server could not call a conversion or admission webhook, or the conversion failed.
    /// The text is the server's, and names the webhook.
    Webhook(String),
    /// This was given as a version to drop, and no version can have such a name.
    VersionName(String),
    /// The CRD is not in a state for this migration. The text says what to change.
    NotReady(String),
    /// The CRD changed meanwhile, so objects may have been stored in another version since.
    Changed,
    /// The server changed an object's `managedFields` in a write, and did not take them back.
    OwnersLost {
        /// `namespace/name`, or the name alone.
        object: String,
        /// The `managedFields` that the object should have.
        entries: Value,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Request(kube::Error::Api(status)) => f.write_str(&status.message),
            Self::Request(error) => error.fmt(f),
            Self::Webhook(message) => write!(f, "stopped, since a webhook fails: {message}"),
            Self::OwnersLost { object, entries } => write!(
                f,
                "{object} was written, but the server did not keep its `managedFields`: {entries}"
            ),
            Self::VersionName(name) => write!(
                f,
                "cannot drop {name:?}, since no version can have that name; write one name as it \
                 is in the CRD's `spec.versions`, in lower case and without the group, such as `v1`"
            ),
            Self::NotReady(reason) => f.write_str(reason),
            Self::Changed => f.write_str("the CRD changed during the migration; run it again"),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        if let Self::Request(error) = self { Some(error) } else { None }
    }
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) if names_failed_webhook(&status.message) => {
                Self::Webhook(status.message)
            }
            error => Self::Request(error),
        }
    }
}

/// Whether the server says that it got no usable answer from a webhook. It has no code or reason for
/// that, only these words.
pub(super) fn names_failed_webhook(message: &str) -> bool {
    ["conversion webhook for ", "failed calling webhook "].iter().any(|it| message.contains(it))
}
