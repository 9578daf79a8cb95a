//! Why a migration stopped.

use std::fmt;

/// A migration could not start, or could not go on. It is safe to run it again.
///
/// ```
/// use crdsmith_runtime::migrate::Error;
///
/// fn is_worth_a_retry(error: &Error) -> bool {
///     matches!(error, Error::Request(_) | Error::Changed)
/// }
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A request failed, and trying again did not help.
    Request(kube::Error),
    /// The CRD is not in a state for this migration. The text says what to change.
    NotReady(String),
    /// The CRD changed meanwhile, so objects may have been stored in another version since.
    Changed,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Request(kube::Error::Api(status)) => f.write_str(&status.message),
            Self::Request(error) => error.fmt(f),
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
        Self::Request(error)
    }
}
