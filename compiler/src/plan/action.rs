//! Works out what a rule does to the values of its fields.

use crdsmith_engine::convert::{Change, Function, Supplied};

use super::compare::{conflict, type_words};
use super::expand::ExpandedRule;
use super::rule::RuleField;
use super::{KindPlan, keyed, supply, text, value};
use crate::schema::{Schema, Type, Version};
use crate::{ConversionRule, Diagnostic, Place, TypeChange};

/// What a rule does.
pub(super) enum RuleAction<'a> {
    /// Takes values from one version's fields and puts them in the other's, perhaps changed.
    Move(Option<Change<'a>>),
    /// With the place where the value or its source was written.
    Supply(Supplied<'a>, Box<Place>),
    Carry,
    Drop,
}

impl RuleAction<'_> {
    /// Swaps the sides.
    pub fn reverse(&mut self) {
        match self {
            Self::Move(Some(Change::Values(tables))) => tables.reverse(),
            Self::Move(Some(Change::Scalar(types))) => types.reverse(),
            Self::Move(Some(Change::List(side) | Change::Seconds(side))) => *side = 1 - *side,
            Self::Move(Some(Change::KeyedList(keyed))) => keyed.list = 1 - keyed.list,
            Self::Move(Some(Change::Affixes(sides))) => sides.reverse(),
            Self::Move(Some(Change::Split(split))) => split.joined = 1 - split.joined,
            Self::Move(Some(Change::Functions(functions))) => functions.reverse(),
            Self::Move(None) | Self::Supply(..) | Self::Carry | Self::Drop => {}
        }
    }
}

/// The keys that say what a rule does. It may have only one of them.
fn actions_given(rule: &ConversionRule) -> impl Iterator<Item = &'static str> {
    let keys = [
        ("values", rule.values.is_some()),
        ("change", rule.change.is_some()),
        ("split", rule.split.is_some()),
        ("join", rule.join.is_some()),
        ("supply", rule.supply.is_some()),
        ("supply-from", rule.supply_from.is_some()),
        ("carry", rule.carry),
        ("drop", rule.drop),
        ("functions", rule.functions.is_some()),
        ("keys", rule.keys.is_some()),
    ];
    keys.into_iter().filter_map(|(key, is_set)| is_set.then_some(key)).chain(text::affix_key(rule))
}

/// The keys that adjust what a rule does, each with whether the rule is one that it is for, and
/// which those are.
fn options_given(
    rule: &ConversionRule,
) -> impl Iterator<Item = (&'static str, (bool, &'static str))> {
    let splits = rule.split.is_some() || rule.join.is_some();
    let changes = rule.values.is_some()
        || rule.change.is_some()
        || rule.functions.is_some()
        || splits
        || text::affix_key(rule).is_some();
    let keyed =
        (rule.change.as_deref() == Some(&TypeChange::KeyedList), "`change = \"keyed-list\"`");
    let keys = [
        ("lossy", rule.lossy, (changes, "`values`, `change`, `functions` or a change of text")),
        ("rest", rule.rest.is_some(), (splits, "`split` or `join`")),
        ("whole-object", rule.whole_object, (rule.functions.is_some(), "`functions`")),
        ("key-field", rule.key_field.is_some(), keyed),
        ("value-field", rule.value_field.is_some(), keyed),
        ("tie", rule.tie.is_some(), (!rule.drop && !changes, "a field that is carried")),
    ];
    keys.into_iter().filter_map(|(key, is_set, need)| is_set.then_some((key, need)))
}

/// The keys of a rule that are about what it does, and not about where.
pub(super) fn keys_given(rule: &ConversionRule) -> impl Iterator<Item = &'static str> {
    actions_given(rule).chain(options_given(rule).map(|(key, _)| key))
}

/// `fields` and `versions` are those of `from` and of `to`.
pub(super) fn check<'a>(
    entry: &ExpandedRule<'_>,
    fields: &[Vec<RuleField<'a>>; 2],
    versions: [&'a Version; 2],
    plan: &KindPlan<'a>,
) -> Result<RuleAction<'a>, Diagnostic> {
    let (rule, arena) = (entry.rule, plan.arena);
    let error = |message: &str, help: &str| Err(entry.place.clone().error(message).help(help));
    if let [first, second, ..] = Vec::from_iter(actions_given(rule))[..] {
        return error(&format!("a rule cannot have both `{first}` and `{second}`"), "remove one");
    }
    if let Some((key, (_, need))) = options_given(rule).find(|(_, (is_met, _))| !is_met) {
        return error(&format!("`{key}` is only for a rule with {need}"), "remove it");
    }
    let (from, to) = (fields[0].as_slice(), fields[1].as_slice());
    match (from, to, &rule.supply, &entry.supply_from) {
        ([], [], ..) => return error("the rule names no field", "add `from`, `to` or both"),
        (_, _, None, None) => {}
        ([field], [], Some(value), _) | ([], [field], Some(value), _) if field.each == 0 => {
            let supplied = Supplied::Value(arena.keep(arena.literal(value)));
            return Ok(RuleAction::Supply(supplied, Box::new(value.place())));
        }
        ([field], [], _, Some(source)) | ([], [field], _, Some(source)) if field.each == 0 => {
            let version = versions[usize::from(from.is_empty())];
            let supplied = supply::source(source, field, version, plan)?;
            return Ok(RuleAction::Supply(supplied, Box::new(source.place())));
        }
        _ => {
            let help = "name it in either `from` or `to`";
            return error("a value is supplied to one field of one version", help);
        }
    }
    let separator = rule.split.as_ref().zip(Some(0)).or(rule.join.as_ref().zip(Some(1)));
    if let (Some(separator), [_, ..], [_, ..]) = (separator, from, to) {
        let split = text::split(separator, rule.rest.as_ref(), fields, &entry.place, arena)?;
        return Ok(RuleAction::Move(Some(split)));
    }
    match (from, to, &rule.functions) {
        ([_, ..], [_, ..], Some(names)) => {
            let sees_object = rule.whole_object;
            let function =
                |name: &str| Function { name: arena.text(name), sees_object, body: None };
            Ok(RuleAction::Move(Some(Change::Functions(
                names.each_ref().map(|name| function(name)),
            ))))
        }
        ([_, _, ..], _, None) | (_, [_, _, ..], None) if separator.is_none() => error(
            "only `functions`, `split`, `join`, `carry`, `drop` and `tie` take several fields",
            "write one rule for each field, or list the pairs under `rename`",
        ),
        _ if rule.drop && from.iter().chain(to).any(|field| field.each > 0) => {
            error("`drop` is for a field, not for the items of one", "remove the last `[*]`")
        }
        _ if rule.drop => Ok(RuleAction::Drop),
        _ if rule.carry || rule.tie.is_some() => Ok(RuleAction::Carry),
        ([from], [to], _) => between(rule, [from, to], &entry.place, plan).map(RuleAction::Move),
        _ => error(
            "the rule needs both `from` and `to`",
            "name the field in each version, or else add `carry = true`, `drop = true` or `supply`",
        ),
    }
}

/// The change that a rule from one field to one field makes, if any.
fn between<'a>(
    entry: &ConversionRule,
    fields: [&RuleField<'a>; 2],
    place: &Place,
    plan: &KindPlan<'a>,
) -> Result<Option<Change<'a>>, Diagnostic> {
    if let Some(values) = &entry.values {
        return value::tables(values, fields, plan).map(Some);
    }
    if text::affix_key(entry).is_some() {
        return text::affixes(entry, fields, place, plan.arena).map(Some);
    }
    let schemas @ [from, to] = fields.map(|field| field.schema);
    let (asked, fitting) = (entry.change.as_deref().copied(), fitting_change(schemas));
    match asked {
        None if !conflict(from, to) && fields[0].path == fields[1].path => {
            let error = place.clone().error("the rule changes nothing");
            Err(error.help("remove it: fields that agree stay in place"))
        }
        None if !conflict(from, to) => Ok(None),
        Some(TypeChange::Scalar) if asked == fitting => Ok(Some(Change::Scalar([from.ty, to.ty]))),
        Some(TypeChange::List) if asked == fitting => {
            Ok(Some(Change::List(usize::from(list_depth(to) > list_depth(from)))))
        }
        Some(TypeChange::Seconds) if is_text_and_integer(schemas) => {
            Ok(Some(Change::Seconds(usize::from(to.ty == Type::String))))
        }
        Some(TypeChange::KeyedList) => {
            let names = [entry.key_field.as_ref(), entry.value_field.as_ref()];
            keyed::check(schemas, names, place).map(|keyed| Some(Change::KeyedList(keyed)))
        }
        _ => {
            let problem =
                if asked.is_some() { "`change` does not fit" } else { "the types differ" };
            let [was, is] = schemas.map(|schema| type_words(schema.ty));
            let error = place.clone().error(format!("{problem}: `from` is {was} and `to` is {is}"));
            Err(error.help(match likely_change(schemas) {
                Some(change) => format!("write `change = \"{}\"`", change.name()),
                None if conflict(from, to) => "convert the value with `functions`".to_owned(),
                None => {
                    "remove `change`; to change each item, end both paths with `[*]`".to_owned()
                }
            }))
        }
    }
}

/// Whether one is a string and the other an integer.
pub(super) fn is_text_and_integer([a, b]: [&Schema; 2]) -> bool {
    matches!((a.ty, b.ty), (Type::String, Type::Integer) | (Type::Integer, Type::String))
}

/// The built-in change to suggest between two schemas, where several may fit.
pub(super) fn likely_change(schemas: [&Schema; 2]) -> Option<TypeChange> {
    let is_duration = |schema: &&Schema| schema.format.as_deref() == Some("duration");
    if is_text_and_integer(schemas) && schemas.iter().any(is_duration) {
        Some(TypeChange::Seconds)
    } else if keyed::check(schemas, [None; 2], &Place::default()).is_ok() {
        Some(TypeChange::KeyedList)
    } else {
        fitting_change(schemas)
    }
}

fn list_depth(schema: &Schema) -> usize {
    if schema.ty == Type::Array { 1 + schema.items.as_deref().map_or(0, list_depth) } else { 0 }
}

/// `scalar` or `list`, if one of them leads from one schema to the other.
pub(super) fn fitting_change([a, b]: [&Schema; 2]) -> Option<TypeChange> {
    let lists = |list: &Schema, single: &Schema| {
        list_depth(list) == list_depth(single) + 1
            && list.items.as_deref().is_none_or(|item| !conflict(item, single))
    };
    if a.ty.is_scalar() && b.ty.is_scalar() && a.ty != b.ty {
        Some(TypeChange::Scalar)
    } else {
        (lists(a, b) || lists(b, a)).then_some(TypeChange::List)
    }
}
