//! One `[[conversion.rule]]`, or one rule of a set.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::located::{Located, text};

/// How fields of one version relate to those of another. A rule works in both directions.
///
/// ```
/// use crdsmith::{ConversionRule, Settings};
///
/// let split = ConversionRule::new("Widget", ["v1beta1", "v1"])
///     .from("spec.address")
///     .to(["spec.host", "spec.port"])
///     .functions("split_address", "join_address");
///
/// let toml = "[[conversion.rule]]
///     kind = 'Widget'
///     versions = ['v1beta1', 'v1']
///     from = 'spec.address'
///     to = ['spec.host', 'spec.port']
///     functions = ['split_address', 'join_address']";
/// assert_eq!([split], *Settings::from_toml("crdsmith.toml", toml)?.conversion.rules);
/// # Ok::<(), crdsmith::Diagnostics>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct ConversionRule {
    /// The kinds, each as `[group/]Kind`. A rule of a set has none.
    #[serde(rename = "kind", deserialize_with = "one_or_more")]
    pub kinds: Vec<Located<String>>,
    /// The version that `from` is in, and the version that `to` is in. The default is
    /// [`Conversion::versions`](crate::Conversion), or else the older and newer of just two.
    pub versions: Option<[Located<String>; 2]>,
    /// Prefixes for the rule's paths. It applies once for each.
    #[serde(deserialize_with = "one_or_more")]
    pub within: Vec<Located<String>>,
    /// The sets of rules to apply. `from` and `to` are then a prefix for their side.
    #[serde(rename = "use", deserialize_with = "one_or_more")]
    pub uses: Vec<Located<String>>,
    /// Several pairs of `from` and `to`. Those keys are then a prefix for their side.
    pub rename: BTreeMap<Located<String>, Located<String>>,
    /// The field in the first version. Functions, `join`, `carry`, `drop` and `tie` take several.
    pub from: Option<Located<FieldPaths>>,
    /// The field in the second version, or likewise several.
    pub to: Option<Located<FieldPaths>>,
    /// Enum values of the first version, each with its value in the second.
    pub values: Option<Located<BTreeMap<String, Value>>>,
    /// A built-in change of type.
    pub change: Option<Located<TypeChange>>,
    /// For [`TypeChange::KeyedList`], the field of an item that holds the key.
    pub key_field: Option<Located<String>>,
    /// For [`TypeChange::KeyedList`], the field of an item that holds the value.
    pub value_field: Option<Located<String>>,
    /// Text that the second version has before the value.
    pub add_prefix: Option<Located<String>>,
    /// Text that the second version has after the value.
    pub add_suffix: Option<Located<String>>,
    /// Text that the first version has before the value.
    pub remove_prefix: Option<Located<String>>,
    /// Text that the first version has after the value.
    pub remove_suffix: Option<Located<String>>,
    /// The separator at which the first version's string becomes the second's fields or list.
    pub split: Option<Located<String>>,
    /// The separator with which the first version's fields or list become the second's string.
    pub join: Option<Located<String>>,
    /// For `split` and `join`, the string's last part, where no field holds it.
    pub rest: Option<Located<String>>,
    /// Keeps no original where the way back gives another value.
    pub lossy: bool,
    /// The value for a field that an object may arrive without.
    pub supply: Option<Located<Value>>,
    /// The path of another field of the same version, whose value to supply.
    pub supply_from: Option<Located<String>>,
    /// Lets the field travel in annotations wherever a version cannot hold it.
    pub carry: bool,
    /// Discards the field on the way to the version that lacks it.
    pub drop: bool,
    /// The siblings that a carried field describes. It is dropped once one of them is edited.
    pub tie: Option<Vec<Located<String>>>,
    /// The fields that identify an item of a list that has no list-map keys in the CRD.
    pub keys: Option<Vec<Located<String>>>,
    /// The function from the first version to the second, and the function back.
    pub functions: Option<[Located<String>; 2]>,
    /// Gives the functions the whole object as a second argument.
    pub whole_object: bool,
}

impl ConversionRule {
    /// A rule between two versions of `[group/]Kind`, which names no field yet.
    pub fn new(kind: impl Into<String>, versions: [impl Into<String>; 2]) -> Self {
        Self::default().kind(kind).versions(versions)
    }

    /// Adds a kind, as `[group/]Kind`.
    #[must_use]
    pub fn kind(mut self, kind: impl Into<String>) -> Self {
        self.kinds.push(text(kind));
        self
    }

    /// Names the version that `from` is in, and the version that `to` is in.
    #[must_use]
    pub fn versions(mut self, versions: [impl Into<String>; 2]) -> Self {
        self.versions = Some(versions.map(text));
        self
    }

    /// Adds a prefix for the rule's paths. It applies once for each.
    #[must_use]
    pub fn within(mut self, prefix: impl Into<String>) -> Self {
        self.within.push(text(prefix));
        self
    }

    /// Applies a [set](crate::Conversion::set) of rules.
    #[must_use]
    pub fn use_set(mut self, name: impl Into<String>) -> Self {
        self.uses.push(text(name));
        self
    }

    /// Adds a pair of fields, one in each version.
    #[must_use]
    pub fn rename(mut self, from: impl Into<String>, to: impl Into<String>) -> Self {
        self.rename.insert(text(from), text(to));
        self
    }

    /// Names the field, or the fields, in the first version.
    #[must_use]
    pub fn from(mut self, paths: impl Into<FieldPaths>) -> Self {
        self.from = Some(paths.into().into());
        self
    }

    /// Names the field, or the fields, in the second version.
    #[must_use]
    pub fn to(mut self, paths: impl Into<FieldPaths>) -> Self {
        self.to = Some(paths.into().into());
        self
    }

    /// Pairs an enum value of the first version with its value in the second.
    #[must_use]
    pub fn value(mut self, from: impl Into<String>, to: impl Into<Value>) -> Self {
        let values = self.values.get_or_insert_with(|| BTreeMap::new().into());
        values.value.insert(from.into(), to.into());
        self
    }

    /// Applies a built-in change of type.
    #[must_use]
    pub fn change(mut self, change: TypeChange) -> Self {
        self.change = Some(change.into());
        self
    }

    /// Names the field of a keyed list's items that holds the key.
    #[must_use]
    pub fn key_field(mut self, name: impl Into<String>) -> Self {
        self.key_field = Some(text(name));
        self
    }

    /// Names the field of a keyed list's items that holds the value.
    #[must_use]
    pub fn value_field(mut self, name: impl Into<String>) -> Self {
        self.value_field = Some(text(name));
        self
    }

    /// Puts text before the value in the second version.
    #[must_use]
    pub fn add_prefix(mut self, prefix: impl Into<String>) -> Self {
        self.add_prefix = Some(text(prefix));
        self
    }

    /// Puts text after the value in the second version.
    #[must_use]
    pub fn add_suffix(mut self, suffix: impl Into<String>) -> Self {
        self.add_suffix = Some(text(suffix));
        self
    }

    /// Takes off the text that the first version has before the value.
    #[must_use]
    pub fn remove_prefix(mut self, prefix: impl Into<String>) -> Self {
        self.remove_prefix = Some(text(prefix));
        self
    }

    /// Takes off the text that the first version has after the value.
    #[must_use]
    pub fn remove_suffix(mut self, suffix: impl Into<String>) -> Self {
        self.remove_suffix = Some(text(suffix));
        self
    }

    /// Splits the first version's string into the second's fields or list.
    #[must_use]
    pub fn split(mut self, separator: impl Into<String>) -> Self {
        self.split = Some(text(separator));
        self
    }

    /// Joins the first version's fields or list into the second's string.
    #[must_use]
    pub fn join(mut self, separator: impl Into<String>) -> Self {
        self.join = Some(text(separator));
        self
    }

    /// Gives the last part of a split or joined string, where no field holds it.
    #[must_use]
    pub fn rest(mut self, part: impl Into<String>) -> Self {
        self.rest = Some(text(part));
        self
    }

    /// Keeps no original where the way back gives another value.
    #[must_use]
    pub fn lossy(mut self) -> Self {
        self.lossy = true;
        self
    }

    /// Supplies the value of another field of the same version.
    #[must_use]
    pub fn supply_from(mut self, path: impl Into<String>) -> Self {
        self.supply_from = Some(text(path));
        self
    }

    /// Gives the value for a field that an object may arrive without.
    #[must_use]
    pub fn supply(mut self, value: impl Into<Value>) -> Self {
        self.supply = Some(value.into().into());
        self
    }

    /// Lets the field travel in annotations wherever a version cannot hold it.
    #[must_use]
    pub fn carry(mut self) -> Self {
        self.carry = true;
        self
    }

    /// Discards the field on the way to the version that lacks it.
    #[must_use]
    pub fn drop(mut self) -> Self {
        self.drop = true;
        self
    }

    /// Drops the carried field once one of these siblings is edited. None turns a default tie off.
    #[must_use]
    pub fn tie<'a>(mut self, siblings: impl IntoIterator<Item = &'a str>) -> Self {
        self.tie = Some(siblings.into_iter().map(text).collect());
        self
    }

    /// Names the fields that identify an item of the list, so that its carried data outlasts an edit
    /// to any other field. With none, an item is known by its strings, and nothing warns of that.
    #[must_use]
    pub fn keys<'a>(mut self, fields: impl IntoIterator<Item = &'a str>) -> Self {
        self.keys = Some(fields.into_iter().map(text).collect());
        self
    }

    /// Gives the functions the whole object as a second argument.
    #[must_use]
    pub fn whole_object(mut self) -> Self {
        self.whole_object = true;
        self
    }

    /// Names the function from the first version to the second, and the function back.
    #[must_use]
    pub fn functions(mut self, forward: impl Into<String>, back: impl Into<String>) -> Self {
        self.functions = Some([text(forward), text(back)]);
        self
    }
}

/// The fields on one side of a rule.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "expected a path such as \"spec.size\", or a list of paths")]
pub enum FieldPaths {
    /// One path, such as `spec.nodes[*].host`.
    One(String),
    /// Several paths.
    Many(Vec<String>),
}

impl FieldPaths {
    pub(crate) fn as_slice(&self) -> &[String] {
        match self {
            Self::One(path) => std::slice::from_ref(path),
            Self::Many(paths) => paths,
        }
    }
}

impl From<&str> for FieldPaths {
    fn from(path: &str) -> Self {
        Self::One(path.to_owned())
    }
}

impl From<String> for FieldPaths {
    fn from(path: String) -> Self {
        Self::One(path)
    }
}

impl<T: Into<String>, const N: usize> From<[T; N]> for FieldPaths {
    fn from(paths: [T; N]) -> Self {
        Self::Many(paths.map(Into::into).into())
    }
}

/// A change of type that needs no function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum TypeChange {
    /// Between strings, numbers and booleans.
    Scalar,
    /// Between a single value and a list.
    List,
    /// Between a duration in Go's syntax and whole seconds.
    Seconds,
    /// Between a map and a list whose items hold their keys.
    KeyedList,
}

impl TypeChange {
    /// Its name in the settings.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            Self::List => "list",
            Self::Seconds => "seconds",
            Self::KeyedList => "keyed-list",
        }
    }
}

/// Reads `"a"` as `["a"]`, keeping the place of each.
fn one_or_more<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<Located<String>>, D::Error> {
    let Located { value, place } = Located::<Names>::deserialize(value)?;
    Ok(match value {
        Names::One(value) => vec![Located { value, place }],
        Names::More(names) => names,
    })
}

/// An untagged enum would lose the places, which only our own deserializer knows.
enum Names {
    One(String),
    More(Vec<Located<String>>),
}

impl<'de> Deserialize<'de> for Names {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NamesVisitor)
    }
}

struct NamesVisitor;

impl<'de> Visitor<'de> for NamesVisitor {
    type Value = Names;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string, or a list of one or more")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Names, E> {
        Ok(Names::One(name.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, names: A) -> Result<Names, A::Error> {
        let names = Vec::deserialize(de::value::SeqAccessDeserializer::new(names))?;
        if names.is_empty() {
            Err(de::Error::invalid_length(0, &self))
        } else {
            Ok(Names::More(names))
        }
    }
}
