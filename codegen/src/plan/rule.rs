//! Checks the paths of rules against the schemas of both versions.

use std::{cmp::Reverse, collections::BTreeSet};

use super::compare::Differences;
use super::{Action, KindPlan, Tree, action};
use crate::schema::{Schema, Version};
use crate::settings::{Segment, parse_path, path_text};
use crate::{ConversionRule, Diagnostic, Diagnostics, FieldPaths, Located, Place, Settings};

/// A path from the root of an object.
pub(crate) type Path = Vec<Segment>;

/// A checked rule. In each pair, the first is of the first version of its link.
pub(crate) struct Rule<'a> {
    /// Several only for functions, and none on the far side of a supplied or carried field.
    pub fields: [Vec<RuleField<'a>>; 2],
    pub action: Action,
    place: Place,
}

/// A field that a rule names.
pub(crate) struct RuleField<'a> {
    /// Without a final `[*]`.
    pub path: Path,
    /// How many `[*]` followed: the rule changes each item, not the list.
    pub each: usize,
    /// The schema at the whole path, with those `[*]`.
    pub schema: &'a Schema,
}

impl RuleField<'_> {
    /// The path of the list item or map value that the field is in; empty if there is none.
    pub fn scope(&self) -> &[Segment] {
        scope_of(&self.path)
    }

    /// The keys that lead from the scope to the field.
    pub fn keys(&self) -> Vec<&str> {
        let keys = self.path[self.scope().len()..].iter().filter_map(|segment| match segment {
            Segment::Key(key) => Some(key.as_str()),
            Segment::Each => None,
        });
        keys.collect()
    }

    fn nesting(&self) -> usize {
        self.path.iter().filter(|segment| **segment == Segment::Each).count()
    }
}

/// A path as far as its last `[*]`.
pub(super) fn scope_of(path: &[Segment]) -> &[Segment] {
    &path[..path.iter().rposition(|segment| *segment == Segment::Each).map_or(0, |last| last + 1)]
}

impl Rule<'_> {
    /// Whether the rule takes values from one version's fields and puts them in the other's.
    pub fn transfers(&self) -> bool {
        !matches!(self.action, Action::Carry | Action::Supply(_))
    }

    /// The scope of each side of a rule that transfers.
    pub fn scopes(&self) -> [&[Segment]; 2] {
        self.fields.each_ref().map(|fields| fields.first().map_or(&[][..], RuleField::scope))
    }
}

/// Checks the rules between two versions, and puts those of one scope together, innermost first.
pub(super) fn check_all<'a>(
    plan: &KindPlan<'a>,
    versions: [usize; 2],
    entries: &[&ConversionRule],
    settings: &Settings,
    diagnostics: &mut Diagnostics,
) -> Vec<Rule<'a>> {
    let versions = versions.map(|index| plan.versions[index]);
    let mut rules = Vec::new();
    let mut named = BTreeSet::new();
    for entry in entries {
        let rule = match check(entry, versions, settings) {
            Ok(rule) => rule,
            Err(error) => {
                diagnostics.push(error);
                continue;
            }
        };
        for (version, fields) in versions.iter().zip(&rule.fields) {
            for field in fields.iter().filter(|f| !named.insert((&version.name, f.path.clone()))) {
                let message =
                    format!("`{}` of {} is named twice", path_text(&field.path), version.name);
                let help = "keep one rule for it; a rule can both move a field and change it";
                diagnostics.push(rule.place.clone().error(message).help(help));
            }
        }
        rules.push(rule);
    }
    rules.sort_by_cached_key(|rule| {
        let nesting = rule.fields[0].first().map_or(0, RuleField::nesting);
        (Reverse(nesting), rule.scopes().map(<[_]>::to_vec))
    });
    rules
}

fn check<'a>(
    entry: &ConversionRule,
    mut versions: [&'a Version; 2],
    settings: &Settings,
) -> Result<Rule<'a>, Diagnostic> {
    let is_reversed = *entry.versions[0] != versions[0].name;
    if is_reversed {
        versions.reverse();
    }
    let place =
        entry.from.as_ref().or(entry.to.as_ref()).map_or(entry.kind.place(), Located::place);
    let mut fields = [resolve(&entry.from, versions[0])?, resolve(&entry.to, versions[1])?];
    let mut action = action::check(entry, &fields, &place, settings)?;
    if is_reversed {
        fields.reverse();
        action.reverse();
    }
    let rule = Rule { fields, action, place };
    if rule.transfers() {
        check_nesting(&rule)?;
    }
    Ok(rule)
}

fn resolve<'a>(
    paths: &Option<Located<FieldPaths>>,
    version: &'a Version,
) -> Result<Vec<RuleField<'a>>, Diagnostic> {
    let Some(paths) = paths else { return Ok(Vec::new()) };
    let place = paths.place();
    paths.as_slice().iter().map(|text| field(text, version, &place)).collect()
}

fn field<'a>(text: &str, version: &'a Version, place: &Place) -> Result<RuleField<'a>, Diagnostic> {
    let error = |message: String| place.clone().error(message);
    let mut path = parse_path(text).ok_or_else(|| {
        error(format!("`{text}` is not a path")).help("write it like `spec.nodes[*].host`")
    })?;
    let (name, mut schema) = (&version.name, &version.schema);
    for (depth, segment) in path.iter().enumerate() {
        let parent = path_text(&path[..depth]);
        schema = match segment {
            Segment::Key(key) if depth == 0 && super::tree::ENVELOPE.contains(&key.as_str()) => {
                return Err(error(format!("a rule cannot change the `{key}` of an object"))
                    .help("remove this rule"));
            }
            Segment::Key(key) => schema.properties.get(key).ok_or_else(|| {
                let error = error(format!("{name} has no field `{}`", path_text(&path[..=depth])));
                if schema.element().is_some() {
                    return error.help(format!("reach inside a list or map with `{parent}[*]`"));
                }
                error.suggest(key, schema.properties.keys())
            })?,
            Segment::Each => schema.element().filter(|_| depth > 0).ok_or_else(|| {
                error(format!("`{parent}` is not a list or a map in {name}"))
                    .help("remove the `[*]` after it")
            })?,
        };
    }
    let each = path.iter().rev().take_while(|segment| **segment == Segment::Each).count();
    path.truncate(path.len() - each);
    Ok(RuleField { path, each, schema })
}

/// A value can move within its list item or map value, but not into or out of one.
fn check_nesting(rule: &Rule<'_>) -> Result<(), Diagnostic> {
    let first = &rule.fields[0][0];
    let agrees = rule.fields.iter().all(|fields| {
        fields.iter().all(|field| {
            field.scope() == fields[0].scope()
                && (field.nesting(), field.each) == (first.nesting(), first.each)
                && (field.each == 0 || fields.len() == 1)
        })
    });
    if agrees { Ok(()) } else { Err(leaves_its_item(rule)) }
}

fn leaves_its_item(rule: &Rule<'_>) -> Diagnostic {
    let error =
        rule.place.clone().error("the paths are not within the same list item or map value");
    error.help(
        "if the list was renamed or moved, add a rule for the list too; \
         to move data into or out of its items, give the whole list to `functions`",
    )
}

/// Reports the rules that have no effect, or not the one they state, beside the link's others.
pub(super) fn check_effects(
    rules: &[Rule<'_>],
    translated: &Tree<'_>,
    differences: &Differences<'_>,
    diagnostics: &mut Diagnostics,
) {
    for rule in rules {
        if rule.transfers() {
            let [from, to] = rule.scopes();
            let source = translated.find(to).and_then(|tree| tree.source);
            if source.is_none_or(|source| source.path != from) {
                diagnostics.push(leaves_its_item(rule));
            }
            continue;
        }
        for (side, fields) in rule.fields.iter().enumerate() {
            let retyped = differences.retyped.iter().map(|pair| &pair.fields[side]);
            let retyped = retyped.filter(|_| matches!(rule.action, Action::Carry));
            let mut differing = differences.unmatched[side].iter().chain(retyped);
            let Some(RuleField { path, .. }) = fields.first() else { continue };
            let is_concerned = |other: &Path| match rule.action {
                Action::Carry => other.starts_with(path),
                _ => path.starts_with(other),
            };
            if differing.clone().any(|field| is_concerned(&field.source.path)) {
                continue;
            }
            let (text, place) = (path_text(path), rule.place.clone());
            diagnostics.push(match differing.find(|field| path.starts_with(&field.source.path)) {
                Some(outer) => place
                    .error(format!("the other version has no place for what holds `{text}`"))
                    .help(format!("carry `{}` instead", path_text(&outer.source.path))),
                None => place
                    .error(format!("the other version has a place for `{text}`"))
                    .help("remove this rule"),
            });
        }
    }
}
