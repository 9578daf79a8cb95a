//! What the server keeps of a value: the one statement of its pruning rules.
//!
//! Validation prunes by it, and conversion asks it what a version can hold. It mirrors `prune` and
//! `skipPrune` in `k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning`.
//!
//! ```
//! use crdsmith_engine::retention::Retention;
//! use crdsmith_engine::schema::{Schema, Type};
//!
//! static SIZE: Schema = Schema { ty: Type::Integer, ..Schema::ANY };
//! static DISK: Schema = Schema { ty: Type::Object, properties: &[("size", &SIZE)], ..Schema::ANY };
//!
//! let disk = Retention::Declared(&DISK);
//! assert!(disk.field("size").is_stored());
//! assert!(!disk.field("colour").is_stored());
//! ```

use serde_json::Value;

use crate::ENVELOPE;
use crate::path::Step;
use crate::schema::{Additional, Schema, Type};

/// What the server does with the value at one place in an object.
#[derive(Clone, Copy, Debug)]
pub enum Retention<'a> {
    /// It prunes the value by this schema.
    Declared(&'a Schema<'a>),
    /// Likewise, but it keeps unknown keys, since this is an item of a list that preserves them.
    Preserving(&'a Schema<'a>),
    /// It keeps all of the value.
    Whole,
    /// It keeps the value, but no field of an object in it: `additionalProperties: true`.
    Emptied,
    /// It prunes as for `Emptied`, and then refuses the object: `additionalProperties: false`.
    Refused,
    /// It drops the value.
    Dropped,
}

impl<'a> Retention<'a> {
    /// The schema that describes this place, if one does.
    pub fn schema(self) -> Option<&'a Schema<'a>> {
        match self {
            Self::Declared(schema) | Self::Preserving(schema) => Some(schema),
            Self::Whole | Self::Emptied | Self::Refused | Self::Dropped => None,
        }
    }

    /// Whether a value here can end up in storage.
    pub fn is_stored(self) -> bool {
        !matches!(self, Self::Refused | Self::Dropped)
    }

    /// What happens under a key of an object here.
    #[inline]
    pub fn field(self, key: &str) -> Self {
        let Some(schema) = self.schema() else {
            return if matches!(self, Self::Whole) { Self::Whole } else { Self::Dropped };
        };
        if schema.is_resource() && ENVELOPE.contains(&key) {
            return Self::Whole;
        }
        match (schema.property(key), schema.additional) {
            // Pruning resumes in whatever is declared, even where unknown fields are preserved.
            (Some(child), _) | (None, Additional::Schema(child)) => Self::Declared(child),
            (None, Additional::Allowed) => Self::Emptied,
            (None, Additional::Forbidden) => Self::Refused,
            (None, Additional::Unset) if self.preserves_unknown() => Self::Whole,
            (None, Additional::Unset) => Self::Dropped,
        }
    }

    /// What happens to each item of a list here.
    pub fn item(self) -> Self {
        let Some(schema) = self.schema() else { return self };
        match schema.items {
            Some(items) if self.preserves_unknown() => Self::Preserving(items),
            Some(items) => Self::Declared(items),
            // The server refuses a CRD with a list that does not describe its items.
            None if self.preserves_unknown() || schema.ty == Type::Array => Self::Whole,
            None => Self::Emptied,
        }
    }

    /// Whether a value can be stored here as far as its type goes, and so can a list's items.
    pub fn fits(self, value: &Value) -> bool {
        let Some(schema) = self.schema() else { return self.is_stored() };
        match value {
            Value::Null => schema.nullable,
            Value::Array(items) => {
                schema.ty.holds(value) && items.iter().all(|item| self.item().fits(item))
            }
            _ => schema.ty.holds(value),
        }
    }

    /// The paths below here at which a value can be stored, but not in `other`.
    pub fn beyond(self, other: Self) -> Vec<Vec<Step<'a>>> {
        let keeps_all = |it: Self| matches!(it, Self::Whole) || it.preserves_unknown();
        if !self.is_stored() || matches!(other, Self::Whole) {
            return Vec::new();
        }
        if !other.is_stored() || keeps_all(self) && !keeps_all(other) {
            return vec![Vec::new()];
        }
        let Some(schema) = self.schema() else { return Vec::new() };
        let field = |key| (Step::Key(key), self.field(key), other.field(key));
        let fields = schema.properties.iter().map(|(key, _)| field(*key));
        // No schema declares the empty key, so it stands for any other.
        let entries = schema.values().map(|_| (Step::Each, self.field(""), other.field("")));
        let items = schema.items.map(|_| (Step::Each, self.item(), other.item()));
        let below = |(step, own, other): (_, Self, Self)| {
            own.beyond(other).into_iter().map(move |path| [vec![step], path].concat())
        };
        fields.chain(entries).chain(items).flat_map(below).collect()
    }

    fn preserves_unknown(self) -> bool {
        matches!(self, Self::Preserving(_) | Self::Declared(Schema { preserve_unknown: true, .. }))
    }
}
