//! An object's `managedFields`, in the terms of the version that a program was generated for.

use crdsmith_engine::managed::{FieldSet, Structure};
use crdsmith_engine::validate::Version;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;

use super::{CustomObject, ExtractError};
use crate::{Value, conversion::ConversionTable};

/// The constant tables of one root type. Code that takes these is compiled once for all kinds.
#[derive(Clone, Copy)]
pub(crate) struct Tables {
    pub version: &'static Version<'static>,
    #[cfg_attr(not(feature = "conversion"), allow(dead_code))]
    conversions: Option<&'static ConversionTable>,
    /// For the user's own type: what is left of a stored object once that type has read and written it.
    #[cfg_attr(not(feature = "client"), allow(dead_code))]
    pub as_typed: Option<fn(&Value) -> serde_json::Result<Value>>,
}

impl Tables {
    pub fn of<K: CustomObject>() -> Self {
        let as_typed: fn(&Value) -> _ = |object| crate::own::stated(&K::from_json(object)?);
        Self {
            version: K::table(),
            conversions: K::conversions(),
            as_typed: (!K::is_generated()).then_some(as_typed),
        }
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
        match self.translated(entry, object) {
            (fields, None) => Ok(fields),
            (_, Some(error)) => Err(error),
        }
    }

    /// As many of an entry's fields as can be found in this version. That serves for the entries of
    /// other managers, whose fields are only to be kept clear of.
    pub fn known_fields(self, entry: &ManagedFieldsEntry, object: &Value) -> FieldSet {
        self.translated(entry, object).0
    }

    /// The fields that can be found in this version, and why any other cannot.
    #[cfg_attr(not(feature = "conversion"), allow(unused_variables))]
    fn translated(
        self,
        entry: &ManagedFieldsEntry,
        object: &Value,
    ) -> (FieldSet, Option<ExtractError>) {
        let fields = as_written(entry);
        let written = entry.api_version.clone().filter(|it| it != self.version.api_version);
        let Some(api_version) = written else { return (fields, None) };
        #[cfg(feature = "conversion")]
        if let Some(kind) = self.conversions.filter(|kind| kind.table(&api_version).is_some())
            && let Some(moved) = kind.move_fields(&fields, &api_version, object)
        {
            let error = match (moved.untraced.into_iter().next(), moved.lacking.into_iter().next())
            {
                (Some(field), _) => Some(ExtractError::FieldWithoutRule { field, api_version }),
                (_, Some(field)) => {
                    Some(ExtractError::FieldOfAnotherVersion { field, api_version })
                }
                (None, None) => None,
            };
            return (moved.fields, error);
        }
        (fields, Some(ExtractError::VersionNotGenerated { api_version }))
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
