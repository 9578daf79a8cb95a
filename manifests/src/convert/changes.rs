//! Finds the rules that change a field's value between two versions, so that an error can say why
//! the value does not arrive.

use crdsmith_engine::convert::{Change, Kind, Link, Move};
use crdsmith_engine::path::Step;
use crdsmith_engine::validate::Version;
use crdsmith_engine::{Pointer, Segment};
use serde_json::Value;

/// Why a step of a kustomization cannot be converted, if its field is joined or split.
pub(super) const TOGETHER: &str = "a rule converts this field together with others";

/// What the rules do to the value of a field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Changed {
    /// A rule makes one value of another.
    Alone,
    /// A rule joins the field with others.
    Joined,
    /// A rule makes several fields of it.
    Split,
}

/// How the rules change a field on the way between two versions. There is nothing if they only move
/// it, or if `to` has no place for it.
pub(super) fn of_field(
    kind: Kind<'_>,
    [from, to]: [&Version<'_>; 2],
    field: &Pointer,
) -> Option<Changed> {
    let index = |version: &Version<'_>| {
        kind.versions.iter().position(|it| it.table.api_version == version.api_version)
    };
    let (mut field, mut changed) = (field.clone(), None);
    for (link, side) in kind.links_between(index(from)?, index(to)?)? {
        let Some((rule, moved)) = across(link, side, &field) else { continue };
        let own = rule.change.map(|_| match [side, 1 - side].map(|it| rule.fields[it].len()) {
            [1, 1] => Changed::Alone,
            [1, _] => Changed::Split,
            _ => Changed::Joined,
        });
        (field, changed) = (moved, changed.max(own));
    }
    field.schema(to.schema).and(changed)
}

/// The same for a field with its value, which may be an object or list that has only changed fields.
pub(super) fn of_value(
    kind: Kind<'_>,
    versions: [&Version<'_>; 2],
    field: &Pointer,
    value: &Value,
) -> Option<Changed> {
    of_field(kind, versions, field).or_else(|| {
        let fields = value.as_object().into_iter().flatten().map(|(key, it)| (field.key(key), it));
        let items = value.as_array().into_iter().flatten().enumerate();
        let children = fields.chain(items.map(|(index, it)| (field.index(index), it)));
        children.map(|(child, value)| of_value(kind, versions, &child, value)).min()?
    })
}

/// The end of a message about a field, if a rule joins or splits that field.
pub(super) fn reason(
    kind: Kind<'_>,
    versions: [&Version<'_>; 2],
    field: &Pointer,
) -> Option<String> {
    (of_field(kind, versions, field)? != Changed::Alone).then(|| format!(": {TOGETHER}"))
}

/// The innermost rule of a link that takes a field, and the first place where it puts the field.
fn across<'a>(link: &Link<'a>, side: usize, field: &Pointer) -> Option<(&'a Move<'a>, Pointer)> {
    let path = |scope: &[Step<'a>], keys: &[&'a str]| {
        Vec::from_iter(scope.iter().copied().chain(keys.iter().map(|key| Step::Key(key))))
    };
    let leads_to_field = |steps: &[Step<'_>]| {
        steps.len() <= field.0.len()
            && steps.iter().zip(&field.0).all(|(step, segment)| {
                step.key().is_none_or(|key| matches!(segment, Segment::Key(own) if own == key))
            })
    };
    let rules = link.groups.iter().flat_map(|group| group.moves.iter().map(move |it| (group, it)));
    let taken = rules.flat_map(|(group, rule)| {
        rule.fields[side].iter().map(move |keys| (group, rule, path(group.scopes[side], keys)))
    });
    let (group, rule, old) =
        taken.filter(|(.., old)| leads_to_field(old)).max_by_key(|(.., old)| old.len())?;

    let mut items = old.iter().zip(&field.0).filter(|(step, _)| **step == Step::Each);
    let new = path(group.scopes[1 - side], rule.fields[1 - side].first()?);
    let new = new.into_iter().map(|step| match step {
        Step::Key(key) => Some(Segment::Key(key.to_owned())),
        Step::Each => items.next().map(|(_, item)| item.clone()),
    });
    // These keep the parts of a value apart, so that one part may have a place and another none.
    let keeps_parts = matches!(rule.change, None | Some(Change::List(_) | Change::KeyedList(_)));
    let rest = if keeps_parts { &field.0[old.len()..] } else { &[] };
    Some((rule, Pointer(new.collect::<Option<_>>()?).join(rest)))
}
