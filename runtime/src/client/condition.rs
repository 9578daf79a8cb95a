//! One condition, whichever of the usual fields its CRD gives it.
//!
//! CRDs agree on `type` and `status`, and on little else: a field may be missing, required, or of
//! another type. So a condition is edited as JSON, one field at a time, and each edit is kept only
//! if the CRD's own type can read the result. The times follow apimachinery's
//! `meta.SetStatusCondition`.

use crdsmith_engine::schema::{Schema, Type};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use k8s_openapi::jiff::Timestamp;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;

use crate::{Misfit, Object, Value};

pub(super) const TRANSITION_TIME: &str = "lastTransitionTime";

/// The fields of k8s-openapi's `Condition`.
const STANDARD: &[&str] =
    &[TRANSITION_TIME, "message", "observedGeneration", "reason", "status", "type"];

/// The older names for the time of any change.
pub(super) const UPDATE_TIMES: &[&str] = &["lastHeartbeatTime", "lastProbeTime", "lastUpdateTime"];

/// A condition to set on a status of any kind. Fields that the kind's conditions lack are left out.
///
/// ```
/// use crdsmith_runtime::prelude::*;
///
/// fn report(status: &mut impl Conditions, healthy: usize) -> bool {
///     let ready = StatusCondition::new("Ready", healthy > 0, "Counted");
///     status.set_condition(ready.message(&format!("{healthy} members are healthy")))
/// }
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct StatusCondition(pub(super) Value);

impl StatusCondition {
    /// A condition that is `True`, `False` or, given `None`, `Unknown`.
    /// The reason is one word in CamelCase.
    pub fn new(type_: &str, status: impl Into<Option<bool>>, reason: &str) -> Self {
        let status = match status.into() {
            Some(true) => "True",
            Some(false) => "False",
            None => "Unknown",
        };
        Self(json!({"type": type_, "status": status, "reason": reason}))
    }

    /// Adds an explanation for people.
    pub fn message(mut self, message: &str) -> Self {
        self.0["message"] = message.into();
        self
    }

    /// Records the generation of the object that the condition describes.
    pub fn observing(mut self, object: &impl kube::Resource) -> Self {
        self.0["observedGeneration"] = object.meta().generation.into();
        self
    }

    /// Adds it to the JSON of a list of `C`, or updates the one of its type there.
    pub(crate) fn put_in<C: ConditionItem>(&self, list: &mut Vec<Value>) {
        let index = list.iter().position(|item| item["type"] == self.0["type"]);
        let old = index.and_then(|index| C::with_misfits(&list[index]));
        let new = json(&self.onto(old.as_ref().map(|(old, _)| old)));
        match index {
            Some(index) => list[index] = new,
            None => list.push(new),
        }
    }

    /// The same for a list whose items have no type here, but this schema.
    pub(crate) fn put_by_schema(&self, list: &mut Vec<Value>, schema: &Schema<'_>) {
        let named = Vec::from_iter(schema.properties.iter().map(|(key, _)| *key));
        let put = |item: &mut Value, key: &str, value: &Value| {
            let fits = match (value, schema.property(key).map(|field| field.ty)) {
                (Value::Null, _) => !schema.required.contains(&key),
                (_, Some(Type::String)) => value.is_string(),
                (_, Some(Type::Boolean)) => value.is_boolean(),
                _ => true,
            };
            match item.as_object_mut().filter(|_| fits) {
                // The user's type may write `None` as null, and that is no change.
                Some(fields) if value.is_null() => {
                    fields.retain(|name, old| name != key || old.is_null())
                }
                Some(fields) => drop(fields.insert(key.to_owned(), value.clone())),
                None => {}
            }
            fits
        };
        let form = ItemForm { fields: if named.is_empty() { STANDARD } else { &named }, put: &put };
        match list.iter_mut().find(|item| item["type"] == self.0["type"]) {
            Some(old) => *old = self.onto_form(Some(old), old.clone(), &form),
            None => list.push(self.onto_form(None, json!({}), &form)),
        }
    }

    /// `old` brought up to date, or a new item.
    pub(super) fn onto<C: ConditionItem>(&self, old: Option<&C>) -> C {
        self.onto_form(
            old,
            old.cloned().unwrap_or_else(unset),
            &ItemForm { fields: C::FIELDS, put: &put },
        )
    }

    /// `item` is a copy of `old`, or else has nothing set.
    fn onto_form<C: PartialEq + Serialize>(
        &self,
        old: Option<&C>,
        mut item: C,
        form: &ItemForm<'_, C>,
    ) -> C {
        let (new, put) = (&self.0, form.put);
        let before = old.map_or(Value::Null, json);
        // A standard field that the new condition lacks is cleared. Any other field stays.
        for key in form.fields {
            if STANDARD.contains(key) && *key != TRANSITION_TIME {
                form.put_standard(&mut item, key, &new[key]);
            }
        }
        for (key, value) in new.as_object().into_iter().flatten() {
            if !STANDARD.contains(&key.as_str()) {
                put(&mut item, key, value);
            }
        }

        let is_transition = json(&item)["status"] != before["status"];
        let now = Value::String(format!("{:.0}", Timestamp::now()));
        for key in [TRANSITION_TIME].iter().chain(UPDATE_TIMES) {
            let is_due = match *key {
                TRANSITION_TIME => is_transition || before[key].is_null(),
                _ => old != Some(&item),
            };
            if is_due && form.fields.contains(key) {
                // An edited copy of the old item still has the old time.
                let is_given = new[key].is_string() && new[key] != before[key];
                put(&mut item, key, if is_given { &new[key] } else { &now });
            }
        }
        item
    }
}

impl<C: ConditionItem> From<C> for StatusCondition {
    fn from(item: C) -> Self {
        // An item of a list without a type can be any value.
        Self(Some(json(&item)).filter(Value::is_object).unwrap_or_default())
    }
}

/// An item of a list of conditions.
///
/// ```
/// use crdsmith_runtime::prelude::*;
///
/// // Free-form JSON stands in for a generated struct here.
/// let item = serde_json::json!({"type": "Ready", "status": true});
/// assert!(item.is_true());
/// assert_eq!(item.to_condition().status, "True");
/// ```
pub trait ConditionItem: Clone + PartialEq + Serialize + DeserializeOwned {
    /// The JSON keys of its fields.
    #[doc(hidden)]
    const FIELDS: &'static [&'static str] = STANDARD;

    /// Reads an item, and says where it does not fit.
    #[doc(hidden)]
    fn with_misfits(json: &Value) -> Option<(Self, Vec<Misfit>)> {
        Some((Self::deserialize(json).ok()?, Vec::new()))
    }

    /// Whether its status is `True`.
    fn is_true(&self) -> bool {
        truth(&json(self)["status"]) == Some(true)
    }

    /// As k8s-openapi's type. A missing text is empty and a missing time is the Unix epoch;
    /// `to_k8s` is the form that refuses to add or drop anything.
    fn to_condition(&self) -> Condition {
        standard(&json(self))
    }

    /// From k8s-openapi's type, without the fields that this type lacks.
    fn from_condition(condition: &Condition) -> Self {
        StatusCondition(json(condition)).onto(None)
    }
}

impl ConditionItem for Condition {
    fn with_misfits(json: &Value) -> Option<(Self, Vec<Misfit>)> {
        Some((standard(json), Vec::new()))
    }
}

/// For a list whose items are free-form.
impl ConditionItem for Object {}

/// For a list whose items have no type.
impl ConditionItem for Value {}

/// An item with nothing set. A required field that is never set is not written, so that the server
/// names it.
fn unset<C: ConditionItem>() -> C {
    C::with_misfits(&Object::new().into()).expect("every sort of item can be an empty object").0
}

/// An item as JSON. Only a number that is not finite cannot be written, and then
/// the item matches no type.
pub(super) fn json<C: Serialize>(item: &C) -> Value {
    serde_json::to_value(item).unwrap_or_default()
}

/// Stores a field, or removes it given null. Returns `false` if the item's type does not allow that.
fn put<C: ConditionItem>(item: &mut C, key: &str, value: &Value) -> bool {
    let Value::Object(mut fields) = json(item) else { return false };
    match value {
        Value::Null => fields.remove(key),
        value => fields.insert(key.to_owned(), value.clone()),
    };
    let edited = C::with_misfits(&fields.into());
    let fitting = edited.filter(|(_, misfits)| misfits.iter().all(|misfit| misfit.path() != key));
    fitting.map(|(edited, _)| *item = edited).is_some()
}

/// What the items of one list of conditions can hold.
struct ItemForm<'a, C> {
    /// The JSON keys of their fields.
    fields: &'a [&'a str],
    /// Does what [`put`] does.
    put: &'a dyn Fn(&mut C, &str, &Value) -> bool,
}

impl<C> ItemForm<'_, C> {
    /// Stores a field, with a second try in the form that some CRDs want instead.
    fn put_standard(&self, item: &mut C, key: &str, value: &Value) {
        if !(self.put)(item, key, value) {
            let other_form = match value {
                Value::Null if key == "observedGeneration" => 0.into(),
                Value::Null => "".into(),
                Value::Number(number) => number.to_string().into(),
                text => (truth(text) == Some(true)).into(),
            };
            (self.put)(item, key, &other_form);
        }
    }
}

/// A condition's status as a boolean, in any of the spellings that CRDs use.
fn truth(status: &Value) -> Option<bool> {
    match status.as_str() {
        Some("True" | "true") => Some(true),
        Some("False" | "false") => Some(false),
        _ => status.as_bool(),
    }
}

/// A condition's JSON as k8s-openapi's type, with whatever is missing left empty.
fn standard(fields: &Value) -> Condition {
    let text = |key: &str| fields[key].as_str().unwrap_or_default().to_owned();
    let status = match truth(&fields["status"]) {
        Some(true) => "True".to_owned(),
        Some(false) => "False".to_owned(),
        None => text("status"),
    };
    Condition {
        last_transition_time: Time(text(TRANSITION_TIME).parse().unwrap_or(Timestamp::UNIX_EPOCH)),
        message: text("message"),
        observed_generation: fields["observedGeneration"].as_i64(),
        reason: text("reason"),
        status,
        type_: text("type"),
    }
}
