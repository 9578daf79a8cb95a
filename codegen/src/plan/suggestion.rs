//! A rule that would settle an undecided field.

use std::fmt;

use crdsmith_engine::path::{self, Step};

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
}

impl fmt::Display for Suggestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [first, second] = self.versions.each_ref().map(toml_edit::Value::from);
        let kind = toml_edit::Value::from(&self.kind);
        write!(f, "[[conversion.rule]]\nkind = {kind}\nversions = [{first}, {second}]")?;
        for (key, path) in ["from", "to"].into_iter().zip(&self.paths) {
            if let Some(path) = path {
                write!(f, "\n{key} = {}", toml_edit::Value::from(path))?;
            }
        }
        f.write_str(match self.change {
            Some(TypeChange::Scalar) => "\nchange = \"scalar\"",
            Some(TypeChange::List) => "\nchange = \"list\"",
            None if self.carries() => "\ncarry = true",
            None => "",
        })
    }
}
