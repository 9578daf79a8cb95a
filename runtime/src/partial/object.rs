//! A partial object as a whole.

use std::fmt::{self, Debug};
use std::ops::{Deref, DerefMut};

use crdsmith_engine::is_carried_key;
use crdsmith_engine::managed::Structure;
use crdsmith_engine::validate::{Refusal, Subject, Version};
use serde::{Serialize, Serializer, de::DeserializeOwned};
use serde_json::json;

use super::extract::Origin;
use super::place::Draft;
use super::{CursorPlace, HoldsPlace, Part};
use crate::conversion::ConversionTable;
use crate::json_form::{self, JsonForm};
use crate::{Cause, Reason, ValidationErrors, Value, own};

/// One version of one kind: a generated root type, or a type of your own that `replace` has made a kind.
///
/// ```
/// use crdsmith_runtime::{CustomObject, Partial};
///
/// fn nothing_yet<K: CustomObject>(seen: &K) -> Partial<K> {
///     Partial::of(seen)
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kind that crdsmith has generated code for",
    note = "for a kube-derive type, generate from its CRD with `[[override]] kind = \"<Kind>\"` and `replace = \"crate::<path to {Self}>\"`"
)]
pub trait CustomObject:
    kube::Resource<DynamicType = ()>
    + JsonForm
    + Part<Value = Self>
    + Clone
    + Debug
    + Serialize
    + DeserializeOwned
    + 'static
{
    #[doc(hidden)]
    fn table() -> &'static Version<'static>;

    /// How it converts, if its kind has several versions.
    #[doc(hidden)]
    fn conversions() -> Option<&'static ConversionTable> {
        None
    }
}

/// What one field manager has to say about an object of the type `K`, and nothing else.
///
/// It has a method for each of `K`'s fields, which gives a [`Cursor`](super::Cursor).
/// Send it with [`ApplyApi`](crate::client::ApplyApi). Two are equal if they set the same.
pub struct Partial<K: CustomObject> {
    fields: K::Fields<'static>,
    seen: Option<Seen>,
    /// Present if it was extracted.
    origin: Option<Origin>,
}

/// What a client last saw of an object: its `uid` and `resourceVersion`, and its status.
///
/// A write that is tied to the object starts from this, and so needs no read unless it is out of date.
#[derive(Clone, Debug)]
pub(crate) struct Seen(pub Value);

impl Seen {
    pub fn of(object: &impl CustomObject) -> Self {
        let metadata = object.meta();
        let metadata = json!({"uid": metadata.uid, "resourceVersion": metadata.resource_version});
        Self(json!({"metadata": metadata, "status": json_form::status(object)}))
    }
}

impl<K: CustomObject> Partial<K> {
    /// Says nothing yet about whichever object has this name. Applying it may create one.
    pub fn new(name: &str) -> Self {
        let table = K::table();
        let json = json!({"apiVersion": table.api_version, "kind": table.kind, "metadata": {"name": name}});
        Self::from_draft(Draft::new(json))
    }

    /// Says nothing yet about this very object. Applying it fails if the object has been deleted,
    /// or replaced by another of its name.
    pub fn of(seen: &K) -> Self {
        Self {
            seen: Some(Seen::of(seen)),
            ..Self::new(seen.meta().name.as_deref().unwrap_or_default())
        }
    }

    /// Ties it to the object with this `uid`, as [`Partial::of`] does.
    #[must_use]
    pub fn with_uid(self, uid: &str) -> Self {
        Self { seen: Some(Seen(json!({"metadata": {"uid": uid}}))), ..self }
    }

    /// Unties it from any `uid`, so that applying it may create the object. An extract is then applied
    /// as it stands, and not checked against the stored object.
    #[must_use]
    pub fn without_uid(self) -> Self {
        Self { seen: None, origin: None, ..self }
    }

    /// All that is set, as JSON.
    pub fn as_json(&self) -> &Value {
        &self.draft().json
    }

    /// Judges all that does not depend on the rest of the object. Atomic values are judged in full.
    /// Of the others, required fields, lower limits and rules are left to the server.
    ///
    /// # Errors
    ///
    /// If the server would refuse to apply it, unless the object had those values already.
    pub fn validate(&self) -> Result<(), ValidationErrors> {
        let table = K::table();
        let verdict = match &self.draft().fault {
            None => table.validate_partial(self.as_json()),
            Some(fault) => {
                let causes =
                    vec![Cause::new(Reason::Invalid, Subject::default(), &Value::Null, fault)];
                Err(Refusal { name: String::new(), causes })
            }
        };
        verdict.map_err(|refusal| ValidationErrors::new(table.api_version, table.kind, refusal))
    }

    #[cfg(feature = "client")]
    pub(crate) fn seen(&self) -> Option<&Seen> {
        self.seen.as_ref()
    }

    #[cfg(feature = "client")]
    pub(crate) fn origin(&self) -> Option<&Origin> {
        self.origin.as_ref()
    }

    /// The lists and objects that are absent only because their last member has been unset.
    #[cfg(feature = "client")]
    pub(crate) fn emptied(&self) -> &[crdsmith_engine::managed::MemberPath] {
        &self.draft().emptied
    }

    pub(super) fn with_origin(self, origin: Origin) -> Self {
        Self { origin: Some(origin), ..self }
    }

    /// Sets a whole status. An empty one stays unset, so that applying it gives up every field.
    #[cfg(feature = "client")]
    pub(crate) fn with_status(mut self, status: &impl Serialize) -> Self {
        let schema = Structure(K::table().schema).field("status").0;
        let status = match K::is_generated() {
            true => serde_json::to_value(status),
            false => super::IntoJson::into_json(super::AnyValue::from(status), schema),
        };
        match status {
            Ok(Value::Null) => {}
            // The user's own type may hide fields, which the apply puts back.
            Ok(Value::Object(fields)) if fields.is_empty() && K::is_generated() => {}
            status => self.fields.place_mut().at_key("status").set(status),
        }
        self
    }

    /// Adds the fields of `json`, which is a part of the object.
    pub(super) fn with_fields(mut self, mut json: Value) -> Self {
        let own = self.fields.place_mut().make();
        json["metadata"]["name"] = own["metadata"]["name"].take();
        for key in ["apiVersion", "kind"] {
            json[key] = own[key].take();
        }
        *own = json;
        self
    }

    fn from_draft(draft: Draft) -> Self {
        let fields = HoldsPlace::at(CursorPlace::root(draft, Structure(K::table().schema)));
        Self { fields, seen: None, origin: None }
    }

    fn draft(&self) -> &Draft {
        self.fields.place().draft()
    }
}

/// Claims all of an object but the metadata that the server sets. If the object has a `uid`, the
/// result is tied to it.
impl<K: CustomObject> From<&K> for Partial<K> {
    fn from(object: &K) -> Self {
        const WRITABLE: [&str; 5] =
            ["annotations", "finalizers", "labels", "namespace", "ownerReferences"];
        let mut partial = Self::of(object);
        match own::stated(object) {
            Ok(mut json) => {
                if let Value::Object(metadata) = &mut json["metadata"] {
                    metadata.retain(|key, _| WRITABLE.contains(&key.as_str()));
                }
                // These belong to conversion, and to no manager.
                if let Some(Value::Object(annotations)) = json.pointer_mut("/metadata/annotations")
                {
                    annotations.retain(|key, _| !is_carried_key(key));
                }
                partial.with_fields(json)
            }
            Err(error) => {
                partial.fields.place_mut().set(Err(error));
                partial
            }
        }
    }
}

impl<K: CustomObject> From<K> for Partial<K> {
    fn from(object: K) -> Self {
        Self::from(&object)
    }
}

impl<K: CustomObject> Deref for Partial<K> {
    type Target = K::Fields<'static>;

    fn deref(&self) -> &Self::Target {
        &self.fields
    }
}

impl<K: CustomObject> DerefMut for Partial<K> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.fields
    }
}

impl<K: CustomObject> Clone for Partial<K> {
    fn clone(&self) -> Self {
        let (seen, origin) = (self.seen.clone(), self.origin.clone());
        Self { seen, origin, ..Self::from_draft(self.draft().clone()) }
    }
}

impl<K: CustomObject> PartialEq for Partial<K> {
    fn eq(&self, other: &Self) -> bool {
        self.as_json() == other.as_json()
    }
}

impl<K: CustomObject> Debug for Partial<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let uid = self.seen.as_ref().and_then(|seen| seen.0["metadata"]["uid"].as_str());
        write!(f, "Partial({}", self.as_json())?;
        uid.map_or(Ok(()), |uid| write!(f, ", tied to {uid}"))?;
        f.write_str(")")
    }
}

/// Fails if a value that was set has no JSON form, such as a NaN.
impl<K: CustomObject> Serialize for Partial<K> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.draft() {
            Draft { fault: Some(fault), .. } => Err(serde::ser::Error::custom(fault)),
            Draft { json, .. } => json.serialize(serializer),
        }
    }
}
