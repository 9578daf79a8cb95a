//! A rule that would settle an undecided field, or supply a required one.

use std::fmt;

use crdsmith_engine::path::{self, Step};
use serde_json::Value;

use crate::schema::{Crd, Version};
use crate::{ConversionRule, TypeChange};

/// It prints as a `[[conversion.rule]]` table, without a final newline.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Suggestion {
    kind: String,
    versions: [String; 2],
    /// The field in each version. With only one, the rule carries it.
    paths: [Option<String>; 2],
    change: Option<TypeChange>,
}

impl Suggestion {
    pub(crate) fn new(
        crd: &Crd,
        versions: [&Version; 2],
        paths: [Option<&[Step<'_>]>; 2],
        change: Option<TypeChange>,
    ) -> Self {
        Self {
            kind: format!("{}/{}", crd.group, crd.kind),
            versions: versions.map(|version| version.name.clone()),
            paths: paths.map(|path| path.map(path::text)),
            change,
        }
    }

    /// Each field that it names, as its version, the rule's other version, and its path.
    pub fn fields(&self) -> impl Iterator<Item = [&str; 3]> {
        [0, 1].into_iter().filter_map(|side| {
            let path = self.paths[side].as_deref()?.trim_end_matches("[*]");
            Some([&self.versions[side], &self.versions[1 - side], path])
        })
    }

    /// The rule, as reading its text from the settings would give it.
    pub fn to_rule(&self) -> ConversionRule {
        let mut rule = ConversionRule::new(&self.kind, self.versions.each_ref());
        let paths = self.paths.each_ref().map(|path| path.as_deref().map(crate::FieldPaths::from));
        [rule.from, rule.to] = paths.map(|path| path.map(Into::into));
        (rule.change, rule.carry) = (self.change.map(Into::into), self.carries());
        rule
    }

    fn carries(&self) -> bool {
        self.paths.contains(&None)
    }

    /// The text of a rule that supplies the one field, in place of carrying it.
    pub fn supplying(&self, value: &Value) -> String {
        format!("{}\nsupply = {}", self.head(), toml(value))
    }

    /// The lines that say which fields the rule is about.
    fn head(&self) -> String {
        let [first, second] = self.versions.each_ref().map(toml_edit::Value::from);
        let kind = toml_edit::Value::from(&self.kind);
        let mut head =
            format!("[[conversion.rule]]\nkind = {kind}\nversions = [{first}, {second}]");
        for (key, path) in ["from", "to"].into_iter().zip(&self.paths) {
            if let Some(path) = path {
                head += &format!("\n{key} = {}", toml_edit::Value::from(path));
            }
        }
        head
    }
}

impl fmt::Display for Suggestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.head())?;
        match self.change {
            Some(change) => write!(f, "\nchange = \"{}\"", change.name()),
            None if self.carries() => f.write_str("\ncarry = true"),
            None => Ok(()),
        }
    }
}

/// TOML has no null, so one is written as an empty table.
fn toml(value: &Value) -> toml_edit::Value {
    match value {
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => {
            number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Into::into)
        }
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(toml).collect(),
        Value::Object(fields) => fields.iter().map(|(key, it)| (key, toml(it))).collect(),
        Value::Null => toml_edit::InlineTable::new().into(),
    }
}
