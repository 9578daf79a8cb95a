//! How the runtime is to read the JSON under a node: its schema, less what no rule needs.

use std::collections::{BTreeMap, BTreeSet};

use super::ty::{Object, Ty, escape};
use crate::schema::{ListType, Schema, Type};

/// The runtime's `cel::Type`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum View {
    /// A variant without fields.
    Simple(&'static str),
    /// The name of a constant, and the runtime part that has it.
    Formatted(&'static str, &'static str),
    List(Box<View>),
    Set(Box<View>),
    MapList(Box<View>, Vec<String>),
    Map(Box<View>),
    Object {
        properties: Vec<(String, View)>,
        is_open: bool,
    },
}

/// What the rules on a node do with the objects under it, by `Object::address`.
#[derive(Default)]
pub(super) struct Uses {
    keys: BTreeMap<usize, BTreeSet<String>>,
    wholes: BTreeSet<usize>,
}

impl Uses {
    pub fn read(&mut self, object: Object<'_>, key: &str) {
        self.keys.entry(object.address()).or_default().insert(key.to_owned());
    }

    /// Notes that values of this type are compared, or go where the checker cannot follow.
    pub fn whole(&mut self, ty: &Ty<'_>) {
        self.wholes.extend(ty.objects().into_iter().map(Object::address));
    }

    pub fn view(&self, schema: &Schema, is_root: bool) -> View {
        self.within(schema, is_root, false)
    }

    fn within(&self, schema: &Schema, is_root: bool, is_whole: bool) -> View {
        let inner = |schema: Option<&Schema>| {
            Box::new(
                schema
                    .map_or(View::Simple("Opaque"), |schema| self.within(schema, false, is_whole)),
            )
        };
        match (schema.evident_type(), schema.format.as_deref()) {
            _ if is_root => self.object(Object { schema, is_resource: true }, is_whole),
            _ if schema.int_or_string => View::Simple("IntOrString"),
            (None, _) => View::Simple("Opaque"),
            (Some(Type::Boolean), _) => View::Simple("Bool"),
            (Some(Type::Integer), _) => View::Simple("Int"),
            (Some(Type::Number), _) => View::Simple("Double"),
            (Some(Type::String), Some("byte")) => View::Formatted("BYTES", "cel-bytes"),
            (Some(Type::String), Some("duration")) => View::Formatted("DURATION", "cel-duration"),
            (Some(Type::String), Some("date")) => View::Formatted("DATE", "cel-timestamp"),
            (Some(Type::String), Some("date-time")) => {
                View::Formatted("DATE_TIME", "cel-timestamp")
            }
            (Some(Type::String), _) => View::Simple("String"),
            (Some(Type::Array), _) => {
                let items = inner(schema.items.as_deref());
                match &schema.list_type {
                    ListType::Atomic => View::List(items),
                    ListType::Set => View::Set(items),
                    // The server looks for the escaped key in the JSON, and so never finds it.
                    ListType::Map(keys) => {
                        View::MapList(items, keys.iter().map(|key| escape(key)).collect())
                    }
                }
            }
            (Some(Type::Object), _) if schema.values().is_some() => {
                View::Map(inner(schema.values()))
            }
            (Some(Type::Object), _) => {
                self.object(Object { schema, is_resource: schema.embedded_resource }, is_whole)
            }
        }
    }

    fn object(&self, object: Object<'_>, is_whole: bool) -> View {
        let is_whole = is_whole || self.wholes.contains(&object.address());
        let is_open = is_whole && object.schema.keeps_unknown();
        let read = self.keys.get(&object.address());
        let property = |key: &str| {
            let is_read = read.is_some_and(|keys| keys.contains(key));
            let schema = object.property(key).filter(|_| is_read || is_whole)?;
            Some((key.to_owned(), self.within(schema, false, is_whole)))
        };
        View::Object { properties: object.keys().filter_map(property).collect(), is_open }
    }
}
