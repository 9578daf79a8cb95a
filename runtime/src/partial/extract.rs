//! Reads what a manager owns out of an object.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crdsmith_engine::managed::{AmbiguousItem, Extract, FieldSet};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;

use super::managed_fields::{Applier, Tables, as_written};
use super::{CustomObject, Partial};
use crate::{Object, Value, json_form, own, wire};

/// Why the fields that a manager owns cannot be told from an object.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExtractError {
    /// The object's `managedFields` has been cleared, as some caches do, or could not be read.
    ManagedFieldsMissing,
    /// The manager wrote in a version for which no code was generated.
    VersionNotGenerated {
        /// That version, with its group.
        api_version: String,
    },
    /// The manager wrote a field in another version, and no conversion rule says where it is in this one.
    FieldWithoutRule {
        /// The field's path.
        field: String,
        /// The version that the manager wrote in, with its group.
        api_version: String,
    },
    /// The manager wrote a field in another version, and this one has no such field. An apply in this
    /// version would remove it.
    FieldOfAnotherVersion {
        /// The field's path.
        field: String,
        /// The version that the manager wrote in, with its group.
        api_version: String,
    },
    /// The manager's entry names an item by keys that several items have.
    AmbiguousItem {
        /// The item's path, such as `spec.ports[name="web"]`.
        item: String,
    },
    /// The object has a value with no JSON form, such as a NaN.
    NotJson {
        /// What serde_json said.
        reason: String,
    },
}

impl fmt::Display for ExtractError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("cannot tell which fields the manager owns: ")?;
        match self {
            Self::ManagedFieldsMissing => f.write_str(
                "`managedFields` has been cleared or could not be read. \
                 Get the object from the server, and use that",
            ),
            Self::VersionNotGenerated { api_version } => write!(
                f,
                "it wrote in {api_version}, which was not generated. Generate that version too"
            ),
            Self::FieldWithoutRule { field, api_version } => write!(
                f,
                "it wrote `{field}` in {api_version}, and no rule says where that is in this version. \
                 Add a conversion rule for the field"
            ),
            Self::FieldOfAnotherVersion { field, api_version } => write!(
                f,
                "it wrote `{field}` in {api_version}, and this version has no such field. Use the \
                 type of {api_version}, or give the field up by applying a partial object that you build"
            ),
            Self::AmbiguousItem { item } => {
                write!(f, "it owns `{item}`, and several items match that. Remove all but one")
            }
            Self::NotJson { reason } => f.write_str(reason),
        }
    }
}

impl std::error::Error for ExtractError {}

/// What one manager owned in one state of an object.
#[derive(Debug)]
#[cfg_attr(not(feature = "client"), allow(dead_code))]
pub(crate) struct Owned {
    pub fields: FieldSet,
    pub extract: Extract,
    /// The object. It is null if the manager owned nothing.
    pub object: Value,
}

/// What an extracted partial object started as. An apply uses this to tell what the caller has
/// given up from what the caller never saw.
#[derive(Debug)]
#[cfg_attr(not(feature = "client"), allow(dead_code))]
pub(crate) struct Origin {
    pub applier: Applier,
    /// Whether the object had `managedFields`. Without them, it may have owners all the same.
    pub had_managed_fields: bool,
    pub extracted: Arc<Owned>,
    /// The same, until this partial object is applied. From then on, what the server answered.
    latest: Mutex<Arc<Owned>>,
}

impl Origin {
    /// That of a caller which has seen none of this manager's fields.
    #[cfg(feature = "client")]
    pub fn unseen(applier: Applier) -> Self {
        let extracted = Arc::new(Owned::nothing());
        Self { applier, had_managed_fields: false, latest: extracted.clone().into(), extracted }
    }

    /// What the manager owned when the caller last saw the object.
    pub fn latest(&self) -> MutexGuard<'_, Arc<Owned>> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Each copy keeps its own account, since it does not see what applying another has written.
impl Clone for Origin {
    fn clone(&self) -> Self {
        let (applier, extracted) = (self.applier.clone(), self.extracted.clone());
        Self { applier, extracted, latest: self.latest().clone().into(), ..*self }
    }
}

impl<K: CustomObject> Partial<K> {
    /// What a manager has applied to an object and still owns, tied to that object. Applying it
    /// changes no value. A manager that owns nothing gets an empty one.
    ///
    /// # Errors
    ///
    /// Where the result could lack something that the manager owns, since applying it would then
    /// remove that. [`ExtractError`] has the cases.
    pub fn extract(live: &K, manager: &str) -> Result<Self, ExtractError> {
        Self::extract_for(live, Applier { manager: manager.to_owned(), is_status: false })
    }

    /// As [`Partial::extract`], for what the manager has applied to `/status`.
    ///
    /// # Errors
    ///
    /// As for [`Partial::extract`].
    pub fn extract_status(live: &K, manager: &str) -> Result<Self, ExtractError> {
        Self::extract_for(live, Applier { manager: manager.to_owned(), is_status: true })
    }

    fn extract_for(live: &K, applier: Applier) -> Result<Self, ExtractError> {
        let entries = wire::packed::managed_fields(live, live.meta())
            .map_err(|_| ExtractError::ManagedFieldsMissing)?;
        let entries = entries.as_deref();
        // The server never sends an empty list.
        let is_unknown = match entries {
            Some(entries) => entries.is_empty(),
            None => json_form::misfits(live).iter().any(|it| it.path() == "metadata.managedFields"),
        };
        if is_unknown {
            return Err(ExtractError::ManagedFieldsMissing);
        }
        let to_json = || own::stated(live);
        let owned = Owned::of(entries.unwrap_or_default(), &applier, Tables::of::<K>(), &to_json)?;
        let (extracted, had_managed_fields) = (Arc::new(owned), entries.is_some());
        let partial = Self::of(live).with_fields(extracted.extract.value.clone());
        let latest = extracted.clone().into();
        Ok(partial.with_origin(Origin { applier, had_managed_fields, extracted, latest }))
    }
}

impl Owned {
    fn nothing() -> Self {
        let extract = Extract { value: Object::new().into(), ..Extract::default() };
        Self { fields: FieldSet::default(), extract, object: Value::Null }
    }

    /// `to_json` gives the object that has these entries.
    pub fn of(
        entries: &[ManagedFieldsEntry],
        applier: &Applier,
        tables: Tables,
        to_json: &dyn Fn() -> serde_json::Result<Value>,
    ) -> Result<Self, ExtractError> {
        let (own, others): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| applier.has(entry));
        let Some(own) = own.first() else { return Ok(Self::nothing()) };
        let object =
            to_json().map_err(|error| ExtractError::NotJson { reason: error.to_string() })?;
        let mut fields = tables.fields(own, &object)?;
        if own.api_version.as_deref() != Some(tables.version.api_version) {
            // Only fields with values have been moved to this version, but an absent one keeps its parent too.
            fields = fields.union(&as_written(own).absent_from(&object));
        }
        let others = || {
            let each = others.iter().map(|entry| tables.known_fields(entry, &object));
            each.reduce(|all, fields| all.union(&fields)).unwrap_or_default()
        };
        let mut extract =
            fields.extract(&object, tables.root(), &others).map_err(|AmbiguousItem(path)| {
                ExtractError::AmbiguousItem { item: path.to_string() }
            })?;
        // An entry from before the CRD had the status subresource can name fields on both sides of it.
        if let (true, Value::Object(owned)) = (tables.version.has_status, &mut extract.value) {
            owned.retain(|key, _| (key == "status") == applier.is_status);
        }
        Ok(Self { fields, extract, object })
    }
}
