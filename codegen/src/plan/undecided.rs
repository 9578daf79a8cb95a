//! Finds the fields that need a rule and have none, and suggests one for each.

use std::collections::BTreeMap;

use super::action::fitting_change;
use super::compare::{Differences, Field, form};
use super::moves::likely_moves;
use super::rule::scope_of;
use super::{Action, KindPlan, Link, Path};
use crate::TypeChange;
use crate::schema::Version;
use crate::settings::{Segment, path_text};

/// A field that cannot be converted until the settings say how.
pub(crate) struct UndecidedField<'a> {
    /// The version that has the field.
    pub version: &'a Version,
    /// The version that it has no settled place in.
    pub other: &'a Version,
    pub path: Path,
    /// Why it needs a rule, as the end of a sentence about it: "is an integer in v1".
    pub reason: String,
    /// A `[[conversion.rule]]` table to append to the settings, with a final newline.
    /// Two fields that one rule settles have the same text.
    pub suggestion: String,
}

impl UndecidedField<'_> {
    /// One sentence that names the field and the reason.
    pub fn describe(&self) -> String {
        let path = path_text(&self.path);
        format!("`{path}` of {} needs a conversion rule: it {}", self.version.name, self.reason)
    }
}

pub(super) fn find<'a>(
    plan: &KindPlan<'a>,
    link: &Link<'a>,
    differences: Differences<'a>,
) -> Vec<UndecidedField<'a>> {
    let versions = link.versions.map(|index| plan.versions[index]);
    let writer = Writer { kind: format!("{}/{}", plan.crd.group, plan.crd.kind), versions };
    let is_settled = |side: usize, field: &Field<'_>| {
        let rules = link.rules.iter().filter(|rule| !rule.transfers());
        rules.flat_map(|rule| rule.fields[side].iter().map(move |named| (rule, named))).any(
            |(rule, named)| match rule.action {
                Action::Carry => field.source.path.starts_with(&named.path),
                _ => field.source.path == named.path,
            },
        )
    };
    let mut undecided = Vec::new();
    let mut note = |side: usize, field: &Field<'_>, reason: String, suggestion: String| {
        let (version, other, path) =
            (versions[side], versions[1 - side], field.source.path.clone());
        undecided.push(UndecidedField { version, other, path, reason, suggestion });
    };

    for pair in differences.retyped.iter().map(|pair| pair.fields.each_ref()) {
        if !is_settled(0, pair[0]) && !is_settled(1, pair[1]) {
            for (side, other) in [(0, 1), (1, 0)] {
                let reason = format!("is {} in {}", form(pair[other].schema), versions[other].name);
                note(side, pair[side], reason, writer.retyping(pair));
            }
        }
    }

    // No rule moves a value between list items, so only fields of one scope can be the same.
    let mut scopes = BTreeMap::<_, [Vec<_>; 2]>::new();
    for (side, fields) in differences.unmatched.iter().enumerate() {
        for field in fields.iter().filter(|field| !is_settled(side, field)) {
            scopes.entry(scope_of(&field.position)).or_default()[side].push(field);
        }
    }
    for fields in scopes.values() {
        let doubtful = [0, 1].map(|side| {
            let has_rival = |a: &&Field<'_>| fields[1 - side].iter().any(|b| could_be_same(a, b));
            fields[side].iter().copied().filter(has_rival).collect::<Vec<_>>()
        });
        let moves = likely_moves(&doubtful);
        for (side, fields) in doubtful.iter().enumerate() {
            for field in fields {
                let moved = moves
                    .iter()
                    .find(|pair| pair[side].source.path.starts_with(&field.source.path));
                let other = &versions[1 - side].name;
                let reason = format!("is not in {other}, where it may have another name or place");
                let suggestion = match moved {
                    Some([from, to]) if form(from.schema) == form(to.schema) => {
                        writer.rule([Some(from), Some(to)], "")
                    }
                    Some([from, to]) => writer.rule([Some(from), Some(to)], TO_LIST),
                    None => writer.rule([0, 1].map(|at| (at == side).then_some(*field)), CARRY),
                };
                note(side, field, reason, suggestion);
            }
        }
    }
    undecided
}

/// Fields pass between `status` and the rest of an object only under the same name.
pub(super) fn could_be_same(a: &Field<'_>, b: &Field<'_>) -> bool {
    let is_status = |field: &Field<'_>| matches!(field.position.first(), Some(Segment::Key(key)) if key == "status");
    is_status(a) == is_status(b) || a.source.path.last() == b.source.path.last()
}

const CARRY: &str = "carry = true\n";
const TO_LIST: &str = "change = \"list\"\n";

/// Writes rules as TOML.
struct Writer<'a> {
    kind: String,
    versions: [&'a Version; 2],
}

impl Writer<'_> {
    fn retyping(&self, pair: [&Field<'_>; 2]) -> String {
        // A property that is a map's value in the other version has no counterpart to name.
        let [a, b] = pair.map(|field| {
            field.source.path.iter().rev().enumerate().filter(|(_, s)| **s == Segment::Each)
        });
        let change = fitting_change(pair.map(|field| field.schema)).filter(|_| a.eq(b));
        let action = match change {
            Some(TypeChange::Scalar) => "change = \"scalar\"\n",
            Some(TypeChange::List) => TO_LIST,
            None => return self.rule([Some(pair[0]), None], CARRY),
        };
        self.rule(pair.map(Some), action)
    }

    fn rule(&self, fields: [Option<&Field<'_>>; 2], action: &str) -> String {
        let quoted = |text: &str| toml_edit::Value::from(text).to_string();
        let [first, second] = self.versions.map(|version| quoted(&version.name));
        let mut text = format!(
            "[[conversion.rule]]\nkind = {}\nversions = [{first}, {second}]\n",
            quoted(&self.kind)
        );
        for (key, field) in ["from", "to"].into_iter().zip(fields) {
            if let Some(field) = field {
                text += &format!("{key} = {}\n", quoted(&path_text(&field.source.path)));
            }
        }
        text + action
    }
}
