//! Reads what a manager owns out of an object.

use std::fmt;

use crdsmith_engine::convert::Kind;
use crdsmith_engine::managed::{FieldSet, Structure};
use crdsmith_engine::validate::Version;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;

use super::{CustomObject, Partial};
use crate::{Value, wire};

/// What a manager owns could not be extracted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExtractError(String);

impl fmt::Display for ExtractError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot extract a manager's fields: {}", self.0)
    }
}

impl std::error::Error for ExtractError {}

/// So that `?` serves in a reconciler that returns kube's error.
#[cfg(feature = "client")]
impl From<ExtractError> for kube::Error {
    fn from(error: ExtractError) -> Self {
        Self::SerdeError(serde::ser::Error::custom(error))
    }
}

impl<K: CustomObject> Partial<K> {
    /// What a manager has applied to an object and still owns, tied to that object. Applying it
    /// changes nothing. A manager that owns nothing gets an empty one.
    ///
    /// # Errors
    ///
    /// If the manager applied in another version, and that was not generated or does not convert.
    /// Also if `managedFields` has been cleared or could not be read: to apply an empty partial object
    /// then would remove all that the manager owns.
    pub fn extract(live: &K, manager: &str) -> Result<Self, ExtractError> {
        Self::extract_from(live, manager, "")
    }

    /// As [`Partial::extract`], for what the manager has applied to `/status`.
    ///
    /// # Errors
    ///
    /// As for [`Partial::extract`].
    pub fn extract_status(live: &K, manager: &str) -> Result<Self, ExtractError> {
        Self::extract_from(live, manager, "status")
    }

    fn extract_from(live: &K, manager: &str, subresource: &str) -> Result<Self, ExtractError> {
        // The server never sends an empty list.
        let is_unknown = match &live.meta().managed_fields {
            Some(entries) => entries.is_empty(),
            None => wire::misfits(live).iter().any(|it| it.path() == "metadata.managedFields"),
        };
        if is_unknown {
            return Err(ExtractError(
                "`managedFields` has been cleared or could not be read".into(),
            ));
        }
        let is_wanted = |entry: &&ManagedFieldsEntry| {
            entry.manager.as_deref() == Some(manager)
                && entry.operation.as_deref() == Some("Apply")
                && entry.subresource.as_deref().unwrap_or_default() == subresource
        };
        let Some(entry) = live.meta().managed_fields.iter().flatten().find(is_wanted) else {
            return Ok(Self::of(live));
        };
        let object =
            wire::to_value_unmanaged(live).map_err(|error| ExtractError(error.to_string()))?;
        let owned = owned(&object, entry, K::table(), K::conversions()).map_err(ExtractError)?;
        Ok(Self::of(live).with_fields(owned))
    }
}

fn owned(
    object: &Value,
    entry: &ManagedFieldsEntry,
    table: &Version<'_>,
    kind: Option<&Kind<'_>>,
) -> Result<Value, String> {
    let root = Structure(table.schema);
    let mut fields =
        entry.fields_v1.as_ref().map(|set| FieldSet::parse(&set.0)).unwrap_or_default();
    if let Some(written) = entry.api_version.as_deref().filter(|it| *it != table.api_version) {
        let has_version = |kind: &&Kind<'_>| kind.table(written).is_some();
        let moved =
            kind.filter(has_version).and_then(|it| it.move_fields(&fields, written, object));
        let moved = moved.ok_or(format!("it applied in {written}, which was not generated"))?;
        if let Some(path) = moved.untraced.first() {
            return Err(format!(
                "it applied `{path}` in {written}, and no rule says where that is"
            ));
        }
        fields = moved.fields;
    }
    Ok(fields.extract(object, root))
}
