//! What a server-side apply refuses and a create does not.
//!
//! | In the body | A create | An apply |
//! |---|---|---|
//! | A null that is not allowed | Drops it | Judges it as a value |
//! | An unknown field | Prunes it, unless it is strict | Refuses it, or else lets it stand, as [`BodyCheck::field`] says |
//! | A wrong type in a status that will be dropped | Never sees it | Refuses it |
//! | An object or a list in a set | Takes it | Refuses it |
//! | `4.0` | Takes it for a float | Takes it for an integer |
//! | A finalizer or an owner twice, `managedFields`, or no name | Takes them | Refuses them |
//!
//! [`BodyCheck`] mirrors structured-merge-diff's `typed/validate.go`, on the types that kube-openapi's
//! `schemaconv` makes of a CRD.

use std::collections::HashSet;

use serde_json::Value;

use super::walk::{Site, Validator};
use super::{Cause, Reason, Subject, metadata, passwords};
use crate::managed::Structure;
use crate::schema::{Additional, ListType, Schema, Type};
use crate::{Location, Pointer, Release, go};

/// What the server finds as it reads the body of an apply, before it merges that into an object.
pub(crate) struct BodyCheck {
    release: Release,
    pub causes: Vec<Cause>,
    /// Whether the body has a value that a create may read in another way: a null that it drops, a float such
    /// as `4.0`, or embedded metadata that the CRD describes.
    pub is_read_differently: bool,
}

/// One place in the body.
#[derive(Clone, Copy)]
struct BodyPlace<'a> {
    schema: &'a Schema<'a>,
    /// The same as `schema`, except in metadata, whose lists have types that [`metadata::SCHEMA`] lacks.
    structure: Structure<'a>,
    /// Whether this node or any above it preserves unknown fields.
    is_open: bool,
    is_in_metadata: bool,
}

static TEXT: Schema = Schema { ty: Type::String, ..Schema::ANY };

impl BodyCheck {
    /// Checks a whole body.
    pub fn of(root: &Schema<'_>, body: &Value, release: Release) -> Self {
        let mut check = Self { release, causes: Vec::new(), is_read_differently: false };
        let mut refuse = |reason, key, why| {
            let at = Pointer::from_iter(["metadata", key]);
            check.causes.push(Cause::new(reason, at, &Value::Null, why));
        };
        if metadata::text(&body["metadata"], "name").is_empty() {
            refuse(Reason::Required, "name", "an apply needs a name");
        }
        if body["metadata"]["managedFields"].is_array() {
            refuse(Reason::Forbidden, "managedFields", "must be nil in an apply");
        }
        let (structure, is_open) = (Structure(root), root.preserve_unknown);
        let place = BodyPlace { schema: root, structure, is_open, is_in_metadata: false };
        check.value(place, body, &Location::Root);
        check
    }

    fn value(&mut self, place: BodyPlace<'_>, value: &Value, at: &Location<'_>) {
        let schema = place.schema;
        self.is_read_differently |= as_integer(value).is_some();
        let fits = match (schema.ty, value) {
            (_, Value::Null) => {
                self.is_read_differently |= !schema.nullable && !place.is_in_metadata;
                true
            }
            (Type::Any | Type::IntOrString, _) | (Type::Integer, Value::Number(_)) => true,
            // A format leaves only that the value is a scalar.
            (Type::String, Value::Bool(_) | Value::Number(_)) => {
                schema.format.is_some_and(|(name, _)| name != "byte")
            }
            (ty, _) => ty.holds(value),
        };
        match value {
            _ if !fits => {
                let mut walk = Validator::new(self.release, false);
                walk.wrong_type(
                    &Site::new(schema, value, at),
                    schema.ty.keyword(),
                    Type::of(value).keyword(),
                );
                self.causes.extend(walk.causes);
            }
            Value::Object(fields) => {
                fields.iter().for_each(|(key, it)| self.field(place, key, it, at))
            }
            Value::Array(items) => self.items(place, items, at),
            _ => {}
        }
    }

    /// An object takes any field if it declares none, or is anywhere below `x-kubernetes-preserve-unknown-fields`.
    /// The server then prunes the field only as it stores the object.
    fn field(&mut self, parent: BodyPlace<'_>, key: &str, value: &Value, at: &Location<'_>) {
        let (object, structure) = (parent.schema, parent.structure.field(key));
        let at = &if object.values().is_some() {
            Location::Key(at, key)
        } else {
            Location::Property(at, key)
        };
        let declared = match key {
            "metadata" if object.is_resource() => {
                self.is_read_differently |= !object.is_root && object.property(key).is_some();
                let place = BodyPlace {
                    schema: &metadata::SCHEMA,
                    structure,
                    is_open: false,
                    is_in_metadata: true,
                };
                return self.value(place, value, at);
            }
            "apiVersion" | "kind" if object.is_resource() => Some(&TEXT),
            _ => object.child(key),
        };
        let takes_any = || match object.additional {
            Additional::Unset => {
                parent.is_open || object.properties.is_empty() && !object.is_resource()
            }
            other => matches!(other, Additional::Allowed),
        };
        match declared {
            Some(schema) => self.value(parent.below(schema, structure), value, at),
            None if takes_any() => {}
            None => self.causes.push(Cause::unknown_field(at)),
        }
    }

    fn items(&mut self, list: BodyPlace<'_>, items: &[Value], at: &Location<'_>) {
        let Some(schema) = list.schema.items else { return };
        let mut members = HashSet::new();
        for (index, item) in items.iter().enumerate() {
            let at = &Location::Index(at, index);
            let member = match (list.structure.0.list_type, item) {
                (ListType::Atomic, _) => Ok(None),
                (_, Value::Null) => Err("an apply cannot have null in a set or a keyed list"),
                (ListType::Set, Value::Object(_) | Value::Array(_)) => {
                    Err("an apply cannot have an object or a list in a set")
                }
                (ListType::Set, _) => Ok(Some(item.clone())),
                (ListType::Map(_), _) => {
                    let keys = list
                        .structure
                        .key_values(item)
                        .filter_map(|(key, value)| Some((key, value?)));
                    let keys = Value::from_iter(keys);
                    match keys.as_object().is_some_and(|keys| keys.is_empty()) {
                        // An item that is no object gets a cause for its type.
                        true if item.is_object() => {
                            Err("an apply needs a key in each item of a keyed list")
                        }
                        is_empty => Ok(Some(keys).filter(|_| !is_empty)),
                    }
                }
            };
            match member {
                Err(why) => self.causes.push(Cause::new(Reason::Forbidden, at, &Value::Null, why)),
                // Go writes `1.0` as `1`, and here the two are one member.
                Ok(Some(member)) if !members.insert(go::json(&member)) => {
                    let shown =
                        if schema.holds_password() { passwords::redacted() } else { &member };
                    self.causes.push(Cause::new(
                        Reason::Duplicate,
                        Subject::bracketed(at),
                        shown,
                        "",
                    ));
                }
                Ok(_) => {}
            }
            self.value(list.below(schema, list.structure.item()), item, at);
        }
    }

    /// Adds the causes of the checks that follow the merge, except for a value whose fault has a cause
    /// already. That a list cannot be merged is no fault of its item.
    pub fn followed_by(mut self, later: impl IntoIterator<Item = Cause>) -> Vec<Cause> {
        let faults = self.causes.iter().filter(|cause| cause.reason != Reason::Forbidden);
        let known = HashSet::<_>::from_iter(faults.map(|cause| cause.path.clone()));
        self.causes.extend(later.into_iter().filter(|cause| !known.contains(&cause.path)));
        self.causes
    }
}

impl<'a> BodyPlace<'a> {
    fn below(self, schema: &'a Schema<'a>, structure: Structure<'a>) -> Self {
        Self { schema, structure, is_open: self.is_open || schema.preserve_unknown, ..self }
    }
}

/// A body as the server has it after the merge, as far as that can change the verdict.
pub(crate) fn as_merged(mut body: Value) -> Value {
    /// The body is read as YAML, and then written as JSON.
    fn respell(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(respell),
            Value::Object(fields) => fields.values_mut().for_each(respell),
            _ => as_integer(value).into_iter().for_each(|integer| *value = integer.into()),
        }
    }
    respell(&mut body);
    // Nothing decodes it before the server sets its own.
    body.get_mut("metadata")
        .and_then(Value::as_object_mut)
        .map(|it| it.remove("creationTimestamp"));
    body
}

/// The integer that a float equals, if it does.
fn as_integer(value: &Value) -> Option<i64> {
    let float = value.as_f64().filter(|_| value.is_f64())?;
    (float.fract() == 0.0 && float.abs() < i64::MAX as f64).then_some(float as i64)
}
