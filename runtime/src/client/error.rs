//! Why the client did not make a write, or could not finish one.

use std::fmt;

use kube::core::Status;

use crate::partial::ExtractError;
use crate::rebase::UnclearItem;

/// A write that the client refused, or a refusal of the server that the client can explain.
///
/// The methods on `kube::Api` return it inside `kube::Error::Service`. [`WriteError::of`] finds it there:
///
/// ```
/// use crdsmith_runtime::prelude::*;
///
/// fn needs_a_fresh_read(error: &kube::Error) -> bool {
///     matches!(WriteError::of(error), Some(WriteError::StaleExtract { .. }))
/// }
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub enum WriteError {
    /// The fields that a manager owns cannot be told from the object.
    Extract(ExtractError),
    /// `apply` was given a partial object that sets only the status.
    OnlyStatusIsSet,
    /// `apply_to_status` was given a partial object that sets fields, but none in the status.
    StatusIsNotSet,
    /// `apply` was given the result of `extract_status`, or `apply_to_status` that of `extract` with no status.
    ExtractOfOtherPart,
    /// The manager's fields have changed since the object that this partial object was extracted from,
    /// or it was extracted for another manager.
    StaleExtract {
        /// The paths of the fields that applying it would remove or set back.
        fields: Vec<String>,
    },
    /// The partial object has the manager's part of a list or map that the cluster replaces whole.
    AtomicInCluster {
        /// The path of the list or map.
        field: String,
    },
    /// The partial object sets no value in an object, and it or the stored one has an empty list there.
    /// The server would remove that object, with values in it that the manager never applied.
    EmptyListLosesParent {
        /// The path of the object.
        field: String,
    },
    /// The apply gives up items or objects in which other managers own fields, and the server
    /// refuses what would be left of them.
    Held {
        /// Each of those items and objects.
        values: Vec<HeldValue>,
        /// The server's 422.
        refusal: Box<Status>,
    },
    /// A stored item has fields that your own type lacks, and the write does not show whether it has
    /// changed that item or replaced it.
    UnclearItem {
        /// The path of the list.
        field: String,
    },
    /// The server would not keep the `managedFields` that adopting updates gives an object, as
    /// happens while the object has a value of the wrong type.
    ManagedFieldsNotKept,
    /// An object does not fit its type, and neither a condition nor an Event could say so.
    MisfitNotReported {
        /// The server's 422 for the condition.
        refusal: Box<Status>,
        /// Why there is no Event.
        event: kube::Error,
    },
}

/// An item or object that a manager gives up, and that other managers keep.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeldValue {
    /// Its path, such as `spec.users[name="reports"]`.
    pub field: String,
    /// The other managers.
    pub managers: Vec<String>,
}

impl WriteError {
    /// The `WriteError` in one of kube's errors, if it holds one.
    pub fn of(error: &kube::Error) -> Option<&Self> {
        if let kube::Error::Service(inner) = error { inner.downcast_ref() } else { None }
    }
}

impl fmt::Display for WriteError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Extract(error) => error.fmt(f),
            Self::OnlyStatusIsSet => f.write_str(
                "the partial object sets only the status, which `apply` leaves out, so the manager \
                 would give up all its other fields. Use `apply_to_status`",
            ),
            Self::StatusIsNotSet => f.write_str(
                "the partial object sets nothing in the status, and `apply_to_status` leaves out the \
                 rest, so the manager would give up all its status. Use `apply`",
            ),
            Self::ExtractOfOtherPart => f.write_str(
                "the partial object was extracted for the other method, so the manager would give up \
                 all its fields here. Use `extract` with `apply`, and `extract_status` with `apply_to_status`",
            ),
            Self::StaleExtract { fields } => write!(
                f,
                "the extracted object did not show the last write to {}, and this apply would undo \
                 that. Extract this manager's fields from the current object, with its `managedFields`",
                fields.join(", ")
            ),
            Self::AtomicInCluster { field } => write!(
                f,
                "the cluster's CRD has {field} as atomic, so applying one manager's part of it would \
                 remove the rest. Set all of {field}, in a partial object that you build"
            ),
            Self::EmptyListLosesParent { field } => write!(
                f,
                "{field} has an empty list and the partial object sets no value in it, so the server \
                 would remove {field} with values that the manager never applied. Set one of its \
                 fields to a value"
            ),
            Self::Held { values, refusal } => {
                for HeldValue { field, managers } in values {
                    let managers = Vec::from_iter(managers.iter().map(|name| format!("{name:?}")));
                    let managers = managers.join(" and ");
                    write!(f, "{field} cannot be given up while it has fields of {managers}. ")?;
                }
                write!(
                    f,
                    "Keep it in the partial object, or remove it with `replace`, which takes the \
                     other managers' fields too. The server said: {}",
                    refusal.message
                )
            }
            Self::UnclearItem { field } => UnclearItem::explain(field, f),
            Self::ManagedFieldsNotKept => f.write_str(
                "the server does not keep `managedFields` on a write to this object. Mend the values \
                 that do not fit its schema first",
            ),
            Self::MisfitNotReported { refusal, event } => write!(
                f,
                "the object does not fit its type, and its owner cannot be told. The server refuses \
                 the condition ({}), and a warning Event failed ({event}). Set the status's required \
                 fields with `set_aside_if_misfit_with`, or allow `create` on events.events.k8s.io",
                refusal.message
            ),
        }
    }
}

impl std::error::Error for WriteError {}

impl From<WriteError> for kube::Error {
    fn from(error: WriteError) -> Self {
        Self::Service(Box::new(error))
    }
}

impl From<UnclearItem> for kube::Error {
    fn from(UnclearItem(list): UnclearItem) -> Self {
        WriteError::UnclearItem { field: list.to_string() }.into()
    }
}

/// So that `?` serves in a reconciler that returns kube's error. It becomes [`WriteError::Extract`].
impl From<ExtractError> for kube::Error {
    fn from(error: ExtractError) -> Self {
        WriteError::Extract(error).into()
    }
}
