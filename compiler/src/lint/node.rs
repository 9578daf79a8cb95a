//! A node of a schema with its JSON, for checks that ask what exactly was written.

use serde_json::Value;

use crate::load::Origin;
use crate::schema::Schema;

pub(super) const EMBEDDED: &str = "x-kubernetes-embedded-resource";
pub(super) const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
pub(super) const LIST_TYPE: &str = "x-kubernetes-list-type";
pub(super) const MAP_KEYS: &str = "x-kubernetes-list-map-keys";
pub(super) const MAP_TYPE: &str = "x-kubernetes-map-type";
pub(super) const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";

#[derive(Clone, Copy)]
pub(super) struct SchemaNode<'a> {
    pub schema: &'a Schema,
    pub json: &'a Value,
}

impl<'a> SchemaNode<'a> {
    /// The place of one of its keywords.
    pub fn at(self, keyword: &str) -> Origin {
        self.schema.origin.key(keyword)
    }

    /// The value of `type`, which is empty if there is none.
    pub fn ty(self) -> &'a str {
        let stated = self.schema.other.get("type").and_then(Value::as_str);
        stated.unwrap_or(self.schema.ty.keyword())
    }

    pub fn keywords(self) -> impl Iterator<Item = &'a str> {
        self.json.as_object().into_iter().flatten().map(|(keyword, _)| keyword.as_str())
    }

    /// Whether the server can tell that a keyword was written. Where Go's field is no pointer, it
    /// cannot tell `false` or an empty string from nothing.
    pub fn has(self, keyword: &str) -> bool {
        match (keyword, &self.json[keyword]) {
            (_, Value::Null) => false,
            ("default" | "additionalProperties" | "additionalItems" | "$ref", _)
            | (LIST_TYPE | MAP_TYPE | PRESERVE, _) => true,
            ("definitions" | "patternProperties", Value::Object(entries)) => !entries.is_empty(),
            (_, value) => *value != false && *value != "",
        }
    }

    pub fn property(self, key: &str) -> Option<Self> {
        Some(Self { schema: self.schema.properties.get(key)?, json: &self.json["properties"][key] })
    }

    pub fn properties(self) -> impl Iterator<Item = (&'a str, Self)> {
        let all = &self.json["properties"];
        (self.schema.properties.iter())
            .map(move |(key, schema)| (key.as_str(), Self { schema, json: &all[key] }))
    }

    pub fn items(self) -> Option<Self> {
        Some(Self { schema: self.schema.items.as_deref()?, json: &self.json["items"] })
    }

    pub fn values(self) -> Option<Self> {
        Some(Self { schema: self.schema.values()?, json: &self.json["additionalProperties"] })
    }

    /// Each branch, after the keyword that holds it and its position there.
    pub fn branches(self) -> impl Iterator<Item = (&'static str, usize, Self)> {
        let Schema { all_of, any_of, one_of, not, .. } = self.schema;
        let listed = move |(keyword, schemas): (&'static str, &'a Vec<Schema>)| {
            let branch =
                move |(at, schema)| (keyword, at, Self { schema, json: &self.json[keyword][at] });
            schemas.iter().enumerate().map(branch)
        };
        let not = not.as_deref().map(|schema| ("not", 0, Self { schema, json: &self.json["not"] }));
        [("allOf", all_of), ("anyOf", any_of), ("oneOf", one_of)]
            .into_iter()
            .flat_map(listed)
            .chain(not)
    }
}
