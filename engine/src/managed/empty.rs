//! Empty lists and objects in what a manager applies, which the server does not keep as it keeps other values.
//!
//! An applied `ports: []` of a merged list gives the manager no field (`doList` in
//! structured-merge-diff's `typed/tofieldset.go`). So if the manager had items there before, the
//! server removes the list, and with it each parent in which the manager now has no field. The same
//! befalls an object that is applied as `{}`, if the stored one has such a list: `addBackDanglingItems` in
//! `merge/update.go` takes an object with nothing else left in it for one that has been removed.

use serde_json::Value;

use super::{MemberPath, Structure};
use crate::schema::{ListType, Schema};

impl Structure<'_> {
    /// Whether `applied` has an empty list or object where `stored` has nothing, or null.
    pub fn lacks_empty(self, applied: &Value, stored: Option<&Value>) -> bool {
        // The server never stores an empty list or map in metadata.
        if self.is_metadata() || !has_empty(applied) {
            return false;
        }
        let Some(stored) = stored.filter(|stored| !stored.is_null()) else { return true };
        let stored = self.parts_by_name(stored);
        self.parts(applied).into_iter().any(|(name, part, inner)| {
            inner.lacks_empty(part, stored.get(&name).map(|(value, _)| *value))
        })
    }

    /// The outermost objects in `applied` that the server may remove although they are applied. They hold
    /// only empty merged lists, or they are empty and the stored object may hold such a list.
    pub fn unclaimed_objects(self, applied: &Value) -> Vec<MemberPath> {
        let mut found = Vec::new();
        self.find_unclaimed(applied, &MemberPath::default(), &mut found);
        found
    }

    fn find_unclaimed(self, applied: &Value, path: &MemberPath, found: &mut Vec<MemberPath>) {
        if self.is_metadata() || !has_empty(applied) {
            return;
        }
        for (name, part, inner) in self.parts(applied) {
            let key = name.strip_prefix("f:");
            let is_at_risk = |key| match part.as_object() {
                Some(fields) if fields.is_empty() => !self.is_entry(key) && inner.has_merged_list(),
                Some(_) => self.is_unclaimed(key, part),
                None => false,
            };
            if key.is_some_and(is_at_risk) {
                found.push(path.join(&name));
            } else {
                inner.find_unclaimed(part, &path.join(&name), found);
            }
        }
    }

    /// Whether the schema has a merged list among the fields of an object here, or of the objects in it.
    fn has_merged_list(self) -> bool {
        let is_merged_list = |field: &Schema<'_>| field.list_type != ListType::Atomic;
        let mut fields = self.0.properties.iter().map(|(_, field)| *field);
        !self.0.atomic && fields.any(|it| is_merged_list(it) || Structure(it).has_merged_list())
    }

    /// How many of the fields of an object here are [unclaimed](Self::is_unclaimed).
    pub(super) fn count_unclaimed(self, object: &Value) -> usize {
        let fields = object.as_object().into_iter().flatten();
        fields.filter(|(key, field)| self.is_unclaimed(key, field)).count()
    }

    /// Whether applying `value` under a key of an object here gives the manager no field.
    fn is_unclaimed(self, key: &str, value: &Value) -> bool {
        let inner = self.field(key);
        match value {
            _ if self.is_entry(key) || inner.is_atomic(value) => false,
            Value::Object(fields) => {
                !fields.is_empty() && fields.iter().all(|(key, it)| inner.is_unclaimed(key, it))
            }
            _ => value.as_array().is_some_and(Vec::is_empty),
        }
    }
}

fn has_empty(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.is_empty() || fields.values().any(has_empty),
        Value::Array(items) => items.is_empty() || items.iter().any(has_empty),
        _ => false,
    }
}
