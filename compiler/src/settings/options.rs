//! Settings before they are checked: keys and values from any front end, and how they are layered.

use std::collections::{BTreeMap, btree_map::Entry};

use super::Located;

/// Keys and values with the names and shapes of `crdsmith.toml`, not yet checked.
///
/// This is for a front end with a syntax of its own, such as the macro. Each key and value carries
/// its place, and [`Settings::from_layers`](crate::Settings::from_layers) reports mistakes there.
/// A program that knows its settings can fill in [`Settings`](crate::Settings) directly.
///
/// ```
/// use crdsmith::{OptionValue, Options, Settings};
///
/// let mut options = Options::from_toml("base.toml", "name = 'old'\nderives = ['Eq']")?;
/// options.add("name", OptionValue::from("new"));
/// options.add("derives", OptionValue::list(["Hash"]));
///
/// let settings = Settings::from_layers(None, options)?;
/// assert_eq!(settings.name.as_deref(), Some("new"));
/// assert_eq!(settings.derives, ["Eq".into(), "Hash".into()]);
/// # Ok::<(), crdsmith::Diagnostics>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options(pub(super) BTreeMap<Located<String>, Located<OptionValue>>);

/// The value of one key in [`Options`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum OptionValue {
    /// A string.
    Text(String),
    /// A whole number.
    Integer(i64),
    /// Any other number.
    Float(f64),
    /// `true` or `false`.
    Boolean(bool),
    /// A list.
    List(Vec<Located<OptionValue>>),
    /// A table.
    Table(Options),
}

impl Options {
    /// No options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lays a value over the one that `key` has. A list adds to a list and a table to a table,
    /// and any other value replaces what was there.
    pub fn add(&mut self, key: impl Into<Located<String>>, value: impl Into<Located<OptionValue>>) {
        let later = value.into();
        match self.0.entry(key.into()) {
            Entry::Vacant(entry) => drop(entry.insert(later)),
            Entry::Occupied(mut entry) => match (&mut entry.get_mut().value, later.value) {
                (OptionValue::Table(table), OptionValue::Table(more)) => table.add_all(more),
                (OptionValue::List(items), OptionValue::List(more)) => items.extend(more),
                (_, value) => drop(entry.insert(Located { value, place: later.place })),
            },
        }
    }

    /// Calls [`Options::add`] for each key of `later`.
    pub fn add_all(&mut self, later: Self) {
        later.0.into_iter().for_each(|(key, value)| self.add(key, value));
    }

    /// Whether `key` has a value.
    pub fn contains(&self, key: &str) -> bool {
        self.0.contains_key(&key.into())
    }
}

impl OptionValue {
    /// A list of values that have no place.
    pub fn list(items: impl IntoIterator<Item: Into<Self>>) -> Self {
        Self::List(items.into_iter().map(|item| Located::from(item.into())).collect())
    }
}

impl From<&str> for OptionValue {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}
