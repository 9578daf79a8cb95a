//! Works out what a rule does to the values of its fields.

use crdsmith_engine::convert::{Change, Function};
use crdsmith_engine::schema::Literal;

use super::compare::{conflict, type_words};
use super::rule::RuleField;
use super::value;
use crate::arena::Arena;
use crate::schema::{Schema, Type};
use crate::{ConversionRule, Diagnostic, Place, TypeChange};

/// What a rule does.
pub(super) enum Action<'a> {
    /// Takes values from one version's fields and puts them in the other's, perhaps changed.
    Move(Option<Change<'a>>),
    /// With the place where the value was written.
    Supply(&'a Literal<'a>, Box<Place>),
    Carry,
}

impl Action<'_> {
    /// Swaps the sides.
    pub fn reverse(&mut self) {
        match self {
            Self::Move(Some(Change::Values(tables))) => tables.reverse(),
            Self::Move(Some(Change::Scalar(types))) => types.reverse(),
            Self::Move(Some(Change::List(side))) => *side = 1 - *side,
            Self::Move(Some(Change::Functions(functions))) => functions.reverse(),
            Self::Move(None) | Self::Supply(..) | Self::Carry => {}
        }
    }
}

pub(super) fn check<'a>(
    entry: &ConversionRule,
    fields: &[Vec<RuleField<'a>>; 2],
    place: &Place,
    arena: &'a Arena,
) -> Result<Action<'a>, Diagnostic> {
    let error = |message: &str, help: &str| Err(place.clone().error(message).help(help));
    let given = [
        ("values", entry.values.is_some()),
        ("change", entry.change.is_some()),
        ("supply", entry.supply.is_some()),
        ("carry", entry.carry),
        ("functions", entry.functions.is_some()),
    ];
    let given: Vec<_> =
        given.into_iter().filter_map(|(key, is_set)| is_set.then_some(key)).collect();
    if let [first, second, ..] = given.as_slice() {
        return error(&format!("a rule cannot have both `{first}` and `{second}`"), "remove one");
    }
    match (fields[0].as_slice(), fields[1].as_slice(), &entry.supply, &entry.functions) {
        ([], [], ..) => error("the rule names no field", "add `from`, `to` or both"),
        ([field], [], Some(value), _) | ([], [field], Some(value), _) if field.each == 0 => {
            Ok(Action::Supply(arena.keep(arena.literal(value)), Box::new(value.place())))
        }
        (_, _, Some(_), _) => error(
            "`supply` is for one field that only one version has",
            "name it in either `from` or `to`",
        ),
        ([_, ..], [_, ..], _, Some(names)) => {
            let functions =
                names.each_ref().map(|name| Function { name: arena.text(name), body: None });
            Ok(Action::Move(Some(Change::Functions(functions))))
        }
        ([_, _, ..], _, _, None) | (_, [_, _, ..], _, None) => {
            error("only `functions` take several fields", "write one rule for each field")
        }
        _ if entry.carry || entry.tie.is_some() => Ok(Action::Carry),
        ([from], [to], ..) => between(entry, [from, to], place, arena).map(Action::Move),
        _ => error(
            "the rule needs both `from` and `to`",
            "name the field in each version, or else add `carry = true` or `supply`",
        ),
    }
}

/// The change that a rule from one field to one field makes, if any.
fn between<'a>(
    entry: &ConversionRule,
    fields: [&RuleField<'a>; 2],
    place: &Place,
    arena: &'a Arena,
) -> Result<Option<Change<'a>>, Diagnostic> {
    if let Some(values) = &entry.values {
        return value::tables(values, fields, arena).map(Some);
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
        _ => {
            let problem =
                if asked.is_some() { "`change` does not fit" } else { "the types differ" };
            let [was, is] = schemas.map(|schema| type_words(schema.ty));
            let error = place.clone().error(format!("{problem}: `from` is {was} and `to` is {is}"));
            Err(error.help(match fitting {
                Some(TypeChange::Scalar) => "write `change = \"scalar\"`",
                Some(TypeChange::List) => "write `change = \"list\"`",
                None if conflict(from, to) => "convert the value with `functions`",
                None => "remove `change`; to change each item, end both paths with `[*]`",
            }))
        }
    }
}

fn list_depth(schema: &Schema) -> usize {
    if schema.ty == Type::Array { 1 + schema.items.as_deref().map_or(0, list_depth) } else { 0 }
}

/// The built-in change that leads from one schema to the other.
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
