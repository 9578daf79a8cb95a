//! What the schemas of all versions say about one place in an object.
//!
//! Most of an object is the same in every version, and conversion must not pay to look through it.
//! So the generator maps out where each version differs from the others, as [`Differences`], and a
//! [`ConversionSite`] follows that map along with the schemas.

use serde_json::Value;

use super::Kind;
use super::undo::is_undo;
use crate::path::Step;
use crate::retention::Retention;
use crate::schema::{ListType, Schema, Type};

/// A place at or below which one version differs from another.
#[derive(Clone, Copy, Debug)]
pub struct Differences<'a> {
    /// Whether any value from here down may be one that the version cannot hold.
    pub differs: bool,
    /// The places in all versions that lead here, each as a version and a path.
    /// Without them, they are found by following the same key from the places of the parent.
    pub sources: Option<&'a [(usize, &'a [Step<'a>])]>,
    /// Another version's list-map keys for a list here, if rules have renamed them.
    pub keys: Option<&'a [&'a str]>,
    /// The keys that a `keys` rule gives a list here. The server knows nothing of them.
    pub declared_keys: Option<&'a [&'a str]>,
    /// Sorted by key.
    pub fields: &'a [(&'a str, Differences<'a>)],
    /// Those in the items of a list, or in the values of a map.
    pub each: Option<&'a Differences<'a>>,
}

impl Differences<'_> {
    /// A place that agrees, from which others take their unset fields.
    pub const SAME: Self = Self {
        differs: false,
        sources: None,
        keys: None,
        declared_keys: None,
        fields: &[],
        each: None,
    };
    /// A place that differs.
    pub const DIFFERS: Self = Self { differs: true, ..Self::SAME };
}

/// A place in an object whose fields are where one version has them.
pub(super) struct ConversionSite<'a> {
    kind: &'a Kind<'a>,
    version: usize,
    differences: Option<&'a Differences<'a>>,
    /// Whether anything from here down may not fit that version.
    differs: bool,
    /// What that version does with a value here.
    pub own: Retention<'a>,
    /// What each version that has this place does with it.
    sources: Vec<Retention<'a>>,
}

impl<'a> ConversionSite<'a> {
    pub fn root(kind: &'a Kind<'a>, version: usize) -> Self {
        let sources =
            Vec::from_iter(kind.versions.iter().map(|it| Retention::Declared(it.table.schema)));
        let differences = &kind.versions[version].differences;
        Self {
            kind,
            version,
            differences: Some(differences),
            differs: differences.differs,
            own: sources[version],
            sources,
        }
    }

    pub fn step(&self, step: Step<'_>) -> Self {
        match step {
            Step::Key(key) => self.field(key),
            Step::Each => {
                self.below(self.differences.and_then(|differences| differences.each), each)
            }
        }
    }

    pub fn field(&self, key: &str) -> Self {
        let differences = self.field_differences(key);
        if is_undo(key) {
            return self.below(differences, |_| Retention::Dropped);
        }
        self.below(differences, |retention| retention.field(key))
    }

    pub fn item(&self) -> Self {
        self.below(self.differences.and_then(|differences| differences.each), |retention| {
            match retention.schema() {
                Some(schema) if !matches!(schema.ty, Type::Array | Type::Any) => Retention::Dropped,
                _ => retention.item(),
            }
        })
    }

    fn field_differences(&self, key: &str) -> Option<&'a Differences<'a>> {
        let differences = self.differences?;
        match differences.fields.binary_search_by(|(name, _)| (*name).cmp(key)) {
            Ok(index) => Some(&differences.fields[index].1),
            Err(_) if is_undo(key) => None,
            Err(_) => differences
                .each
                .filter(|_| self.own.schema().and_then(|s| s.property(key)).is_none()),
        }
    }

    fn below(
        &self,
        differences: Option<&'a Differences<'a>>,
        follow: impl Fn(Retention<'a>) -> Retention<'a>,
    ) -> Self {
        let listed = differences.and_then(|differences| differences.sources);
        let moved = listed.into_iter().flatten().map(|&(version, path)| {
            let root = Retention::Declared(self.kind.versions[version].table.schema);
            path.iter().fold(root, |retention, step| {
                step.key().map_or_else(|| each(retention), |key| retention.field(key))
            })
        });
        let moved = moved.filter(|retention| retention.is_stored());
        // A list of sources has every place with a schema, but none of those that keep anything.
        let followed = self.sources.iter().map(|retention| follow(*retention));
        let followed = followed.filter(|retention| {
            retention.is_stored() && (listed.is_none() || retention.schema().is_none())
        });
        let sources = moved.chain(followed).collect();
        let differs = self.differs || differences.is_some_and(|differences| differences.differs);
        Self { differences, differs, own: follow(self.own), sources, ..*self }
    }

    /// The name of the version.
    pub fn version(&self) -> &'a str {
        self.kind.versions[self.version].table.name()
    }

    /// Whether the version has the status subresource.
    pub fn has_status(&self) -> bool {
        self.kind.versions[self.version].table.has_status
    }

    /// Whether conversion looks at this place at all.
    pub fn may_differ(&self) -> bool {
        self.differs || self.differences.is_some()
    }

    /// Whether the field can hold anything that this version cannot.
    pub fn field_may_differ(&self, key: &str) -> bool {
        self.differs || self.field_differences(key).is_some() || is_undo(key)
    }

    pub fn items_may_differ(&self) -> bool {
        self.differs || self.differences.is_some_and(|differences| differences.each.is_some())
    }

    /// Whether any version has this place.
    pub fn is_known(&self) -> bool {
        !self.sources.is_empty()
    }

    /// How the items of a list here are told apart, in this version and then in each other one.
    pub fn list_types(&self) -> impl Iterator<Item = ListType<'a>> {
        let of = |retention: &Retention<'a>| retention.schema().map(|schema| schema.list_type);
        let renamed = self.differences.and_then(|differences| differences.keys).map(ListType::Map);
        of(&self.own).into_iter().chain(renamed).chain(self.sources.iter().filter_map(of))
    }

    /// The keys that a rule gives a list here.
    pub fn declared_keys(&self) -> Option<&'a [&'a str]> {
        self.differences?.declared_keys
    }

    /// Whether some version passes the test. A place that none has passes every test.
    fn any_source(&self, test: impl Fn(&'a Schema<'a>) -> bool) -> bool {
        !self.is_known()
            || self.sources.iter().any(|retention| retention.schema().is_none_or(&test))
    }

    /// Whether some version has the value's type, leaving aside what is inside an object or list.
    /// Constraints do not count: the server keeps a value that was stored before they were added.
    pub fn allows(&self, value: &Value) -> bool {
        self.any_source(|schema| match value {
            Value::Null => schema.nullable,
            _ => schema.ty.admits(value),
        })
    }

    /// Whether some version allows the value, and likewise everything inside it.
    pub fn allows_throughout(&self, value: &Value) -> bool {
        self.allows(value)
            && match value {
                Value::Object(fields) => fields.iter().all(|(key, value)| {
                    // The server drops a null that is not allowed.
                    value.is_null() || self.field(key).allows_throughout(value)
                }),
                Value::Array(items) => {
                    let place = self.item();
                    items.iter().all(|item| place.allows_throughout(item))
                }
                _ => true,
            }
    }
}

/// What holds the items of a list or the values of a map.
fn each(retention: Retention<'_>) -> Retention<'_> {
    retention
        .schema()
        .and_then(Schema::values)
        .map_or_else(|| retention.item(), Retention::Declared)
}
