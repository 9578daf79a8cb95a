//! An object's `managedFields`, in the terms of the version that a program was generated for.

use crdsmith_engine::convert::Kind;
use crdsmith_engine::managed::{FieldSet, Structure};
use crdsmith_engine::validate::Version;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;

use super::{CustomObject, ExtractError};
use crate::Value;

/// The constant tables of one root type. Code that takes these is compiled once for all kinds.
#[derive(Clone, Copy)]
pub(crate) struct Tables {
    pub version: &'static Version<'static>,
    conversions: Option<&'static Kind<'static>>,
}

impl Tables {
    pub fn of<K: CustomObject>() -> Self {
        Self { version: K::table(), conversions: K::conversions() }
    }

    pub fn root(self) -> Structure<'static> {
        Structure(self.version.schema)
    }

    /// The fields of one of `object`'s entries, as this version spells them.
    ///
    /// # Errors
    ///
    /// If this version has no place for one of them, or it is not known which place that is.
    pub fn fields(
        self,
        entry: &ManagedFieldsEntry,
        object: &Value,
    ) -> Result<FieldSet, ExtractError> {
        let fields = as_written(entry);
        let Some(written) = entry.api_version.clone().filter(|it| it != self.version.api_version)
        else {
            return Ok(fields);
        };
        let kind = self.conversions.filter(|kind| kind.table(&written).is_some());
        let Some(moved) = kind.and_then(|kind| kind.move_fields(&fields, &written, object)) else {
            return Err(ExtractError::VersionNotGenerated { api_version: written });
        };
        match (moved.untraced.into_iter().next(), moved.lacking.into_iter().next()) {
            (Some(field), _) => Err(ExtractError::FieldWithoutRule { field, api_version: written }),
            (_, Some(field)) => {
                Err(ExtractError::FieldOfAnotherVersion { field, api_version: written })
            }
            (None, None) => Ok(moved.fields),
        }
    }

    /// As many of an entry's fields as can be found in this version. That serves for the entries of
    /// other managers, whose fields are only to be kept clear of.
    pub fn known_fields(self, entry: &ManagedFieldsEntry, object: &Value) -> FieldSet {
        let fields = as_written(entry);
        let written = entry.api_version.as_deref().filter(|it| *it != self.version.api_version);
        let moved = written.and_then(|it| self.conversions?.move_fields(&fields, it, object));
        moved.map_or(fields, |moved| moved.fields)
    }
}

/// The fields of an entry, as the version in which it was written spells them.
pub(super) fn as_written(entry: &ManagedFieldsEntry) -> FieldSet {
    entry.fields_v1.as_ref().map(|set| FieldSet::parse(&set.0)).unwrap_or_default()
}

/// A field manager at one endpoint. The server has at most one entry for its applies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Applier {
    pub manager: String,
    pub is_status: bool,
}

impl Applier {
    /// Whether the entry is that of its applies.
    pub fn has(&self, entry: &ManagedFieldsEntry) -> bool {
        entry.manager.as_ref() == Some(&self.manager)
            && entry.operation.as_deref() == Some("Apply")
            && self.shares_endpoint(entry)
    }

    /// Whether the entry was written through the same endpoint.
    pub fn shares_endpoint(&self, entry: &ManagedFieldsEntry) -> bool {
        entry.subresource.as_deref().unwrap_or_default()
            == if self.is_status { "status" } else { "" }
    }
}
