//! What to tell the user about an undecided field: a rule, a guess at one, or that there is none.
//!
//! People append this text to their settings unread, and a wrong rule passes every check. So only
//! what is certain is TOML. A guess is a comment, which taking one `#` off each line turns on:
//!
//! ```toml
//! ## A guess: the names are alike.
//! # [[conversion.rule]]
//! # kind = "example.com/Widget"
//! # versions = ["v1", "v2"]
//! # from = "spec.colour"
//! # to = "spec.color"
//! ```

use std::collections::BTreeMap;
use std::fmt;

use crdsmith_engine::path::{self, Step};
use serde_json::Value;

use crate::diagnostic::{one_line, printable_json};
use crate::schema::{Crd, Version};
use crate::{ConversionRule, FieldPaths, TypeChange};

/// It prints as lines of `crdsmith.toml`, without a final newline.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Suggestion {
    /// A rule, and why no other can be meant.
    Certain(Proposal, String),
    /// A rule, and the evidence for it.
    Guess(Proposal, String),
    /// Why no rule is offered, and what to write. If that is about one field, it is given as
    /// [`Proposal::fields`] would.
    Open(String, Option<[String; 3]>),
}

impl Suggestion {
    /// The rule that is suggested, if there is one.
    pub fn proposal(&self) -> Option<&Proposal> {
        match self {
            Self::Certain(rule, _) | Self::Guess(rule, _) => Some(rule),
            Self::Open(..) => None,
        }
    }

    /// The same rule, where it holds only if earlier guesses do.
    pub fn into_guess(self) -> Self {
        match self {
            Self::Certain(rule, why) => {
                Self::Guess(rule, format!("if those above are right, {why}"))
            }
            other => other,
        }
    }

    /// Takes in another guess, if both carry fields of one object for one reason.
    pub fn absorb(&mut self, other: &Self) -> bool {
        let (Self::Guess(own, why), Self::Guess(other, other_why)) = (self, other) else {
            return false;
        };
        let is_alike = why == other_why
            && [&own.verb, &other.verb] == [&ProposedAction::Carry; 2]
            && own.versions == other.versions
            && own.parents() == other.parents();
        if is_alike {
            own.paths.iter_mut().zip(&other.paths).for_each(|(a, b)| a.extend_from_slice(b));
        }
        is_alike
    }
}

impl fmt::Display for Suggestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Certain(rule, why) => write!(f, "## Certain: {}.\n{rule}", one_line(why)),
            Self::Guess(rule, why) => {
                write!(f, "## A guess: {}.", one_line(why))?;
                rule.to_string().lines().try_for_each(|line| write!(f, "\n# {line}"))
            }
            Self::Open(why, _) => write!(f, "## No suggestion: {}.", one_line(why)),
        }
    }
}

/// What a proposed rule does.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum ProposedAction {
    Move(Option<TypeChange>),
    /// Converts with functions that the user has yet to write, whose names start like this.
    Functions(String),
    /// Maps enum values.
    Values(BTreeMap<String, Value>),
    /// Takes the group from the `apiVersion` on this side, which has this version on the way back.
    Group(usize, String),
    Supply(Value),
    Carry,
    /// Names the fields that identify an item of a list.
    Keys(Vec<String>),
}

/// It prints as a `[[conversion.rule]]` table, without a final newline.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Proposal {
    kind: String,
    versions: [String; 2],
    /// `from` and `to`.
    paths: [Vec<String>; 2],
    verb: ProposedAction,
}

impl Proposal {
    pub(crate) fn new(
        crd: &Crd,
        versions: [&Version; 2],
        paths: [Option<&[Step<'_>]>; 2],
        verb: ProposedAction,
    ) -> Self {
        Self {
            kind: format!("{}/{}", crd.group, crd.kind),
            versions: versions.map(|version| version.name.clone()),
            paths: paths.map(|path| Vec::from_iter(path.map(path::text))),
            verb,
        }
    }

    /// Names one more field on one side.
    pub fn add_path(&mut self, side: usize, path: &[Step<'_>]) {
        self.paths[side].push(path::text(path));
    }

    /// The version of `from`, and the version of `to`.
    pub fn versions(&self) -> &[String; 2] {
        &self.versions
    }

    /// Whether the rule is `carry = true`.
    pub fn carries(&self) -> bool {
        self.verb == ProposedAction::Carry
    }

    /// Each field that it names, as its version, the rule's other version, and its path.
    pub fn fields(&self) -> impl Iterator<Item = [&str; 3]> {
        [0, 1].into_iter().flat_map(move |side| {
            self.paths[side].iter().map(move |path| {
                [&self.versions[side], &self.versions[1 - side], path.trim_end_matches("[*]")]
            })
        })
    }

    /// The rule, as reading its text from the settings would give it.
    pub fn to_rule(&self) -> ConversionRule {
        let mut rule = ConversionRule::new(&self.kind, self.versions.each_ref());
        [rule.from, rule.to] = self.paths.each_ref().map(|paths| match paths.as_slice() {
            [] => None,
            [path] => Some(FieldPaths::One(path.clone()).into()),
            several => Some(FieldPaths::Many(several.to_vec()).into()),
        });
        match &self.verb {
            ProposedAction::Move(None) => rule,
            ProposedAction::Move(Some(change)) => rule.change(*change),
            ProposedAction::Functions(stem) => {
                let [forward, back] = self.functions(stem);
                rule.functions(forward, back)
            }
            ProposedAction::Values(pairs) => {
                pairs.iter().fold(rule, |rule, (a, b)| rule.value(a, b.clone()))
            }
            ProposedAction::Group(0, version) => rule.split("/").rest(version),
            ProposedAction::Group(_, version) => rule.join("/").rest(version),
            ProposedAction::Supply(value) => rule.supply(value.clone()),
            ProposedAction::Carry => rule.carry(),
            ProposedAction::Keys(keys) => rule.keys(keys.iter().map(String::as_str)),
        }
    }

    /// The lines of the rule that say what it does, and not where. A plain move has none.
    pub fn action(&self) -> String {
        let entries: Vec<(_, Value)> = match &self.verb {
            ProposedAction::Move(change) => {
                Vec::from_iter(change.map(|it| ("change", it.name().into())))
            }
            ProposedAction::Functions(stem) => {
                vec![("functions", self.functions(stem).to_vec().into())]
            }
            ProposedAction::Values(pairs) => vec![("values", pairs.clone().into_iter().collect())],
            ProposedAction::Group(side, version) => {
                vec![(["split", "join"][*side], "/".into()), ("rest", version.as_str().into())]
            }
            ProposedAction::Supply(value) => vec![("supply", value.clone())],
            ProposedAction::Carry => vec![("carry", true.into())],
            ProposedAction::Keys(keys) => vec![("keys", keys.clone().into())],
        };
        let lines = entries.iter().map(|(key, value)| format!("{key} = {}", toml(value)));
        Vec::from_iter(lines).join("\n")
    }

    fn functions(&self, stem: &str) -> [String; 2] {
        [1, 0].map(|side| format!("{stem}_to_{}", self.versions[side].replace(['-', '.'], "_")))
    }

    /// The path of the object that holds the field of each side.
    fn parents(&self) -> [Option<Vec<Step<'_>>>; 2] {
        let parent = |path| Some(path::parse(path)?.split_last()?.1.to_vec());
        self.paths.each_ref().map(|paths| parent(paths.first()?))
    }
}

impl fmt::Display for Proposal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut entries =
            vec![("kind", self.kind.as_str().into()), ("versions", self.versions.to_vec().into())];
        for (key, paths) in ["from", "to"].into_iter().zip(&self.paths) {
            match paths.as_slice() {
                [] => {}
                [path] => entries.push((key, path.as_str().into())),
                several => entries.push((key, several.into())),
            }
        }
        f.write_str("[[conversion.rule]]")?;
        entries.iter().try_for_each(|(key, value)| write!(f, "\n{key} = {}", toml(value)))?;
        self.action().lines().try_for_each(|line| write!(f, "\n{line}"))
    }
}

/// A value on one line, with nothing in it that could steer a terminal. TOML reads JSON's strings,
/// numbers and booleans. It has no null, so one is written as an empty table.
fn toml(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::Array(items) => format!("[{}]", joined(items.iter().map(toml).collect())),
        Value::Object(fields) if !fields.is_empty() => {
            let entry = |(key, value): (&String, &Value)| {
                let is_bare = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric());
                let key = if is_bare { key.clone() } else { toml(&key.as_str().into()) };
                format!("{key} = {}", toml(value))
            };
            format!("{{ {} }}", joined(fields.iter().map(entry).collect()))
        }
        Value::Object(_) | Value::Null => "{}".to_owned(),
        scalar => printable_json(&scalar.to_string()),
    }
}
