//! Checks the rules that change text: a prefix or a suffix, `split` and `join`.

use crdsmith_engine::convert::{Affixes, Change, Parts, Split};
use crdsmith_engine::path;

use super::compare::type_words;
use super::rule::RuleField;
use crate::arena::Arena;
use crate::schema::Type;
use crate::{ConversionRule, Diagnostic, Located, Place};

/// The first key of a rule that adds or removes a prefix or a suffix.
pub(super) fn affix_key(rule: &ConversionRule) -> Option<&'static str> {
    let keys = [
        ("add-prefix", &rule.add_prefix),
        ("add-suffix", &rule.add_suffix),
        ("remove-prefix", &rule.remove_prefix),
        ("remove-suffix", &rule.remove_suffix),
    ];
    keys.into_iter().find_map(|(key, text)| text.as_ref().map(|_| key))
}

/// The change of a rule that has an [`affix_key`], from one field to one field.
pub(super) fn affixes<'a>(
    rule: &ConversionRule,
    fields: [&RuleField<'a>; 2],
    place: &Place,
    arena: &'a Arena,
) -> Result<Change<'a>, Diagnostic> {
    let texts = [[&rule.remove_prefix, &rule.remove_suffix], [&rule.add_prefix, &rule.add_suffix]];
    let side = |field: &RuleField<'a>, texts: [&Option<Located<String>>; 2]| {
        texts.into_iter().flatten().try_for_each(check_not_empty)?;
        match texts.iter().any(|text| text.is_some()) {
            true => check_text(field, "has a prefix or suffix", place)?,
            false => check_scalar(field, place)?,
        }
        let [prefix, suffix] = texts.map(|text| text.as_ref().map_or("", |text| arena.text(text)));
        Ok::<_, Diagnostic>(Affixes { prefix, suffix, ty: field.schema.ty })
    };
    Ok(Change::Affixes([side(fields[0], texts[0])?, side(fields[1], texts[1])?]))
}

/// The change of a rule with `split`, for which `joined` is 0, or with `join`, for which it is 1.
pub(super) fn split<'a>(
    (separator, joined): (&Located<String>, usize),
    rest: Option<&Located<String>>,
    fields: &[Vec<RuleField<'a>>; 2],
    place: &Place,
    arena: &'a Arena,
) -> Result<Change<'a>, Diagnostic> {
    let error = |message: String, help: &str| Err(place.clone().error(message).help(help));
    let (key, side, other) = [("split", "from", "join"), ("join", "to", "split")][joined];
    check_not_empty(separator)?;
    let [string] = fields[joined].as_slice() else {
        let help = format!("for the other direction, write `{other}`");
        return error(format!("`{key}` takes one field in `{side}`"), &help);
    };
    check_text(string, "has separators", place)?;
    let parts = match (fields[1 - joined].as_slice(), rest) {
        ([list], rest) if list.schema.ty == Type::Array => {
            if let Some(rest) = rest {
                return Err(rest.place().error("a list holds every part").help("remove `rest`"));
            }
            match list.schema.items.as_deref().filter(|item| item.ty.is_scalar()) {
                Some(item) => Parts::List(item.ty),
                None => {
                    let message =
                        format!("the items of `{}` cannot be text", path::text(&list.path));
                    return error(message, "convert the value with `functions`");
                }
            }
        }
        ([only], None) => {
            let message = format!("`{}` holds only the first part", path::text(&only.path));
            let help = "add `rest`, with the text that follows the separator when the string is \
                        made from that field";
            return error(message, help);
        }
        (parts, rest) => {
            parts.iter().try_for_each(|field| check_scalar(field, place))?;
            let types = arena.list(parts.iter().map(|field| field.schema.ty));
            Parts::Fields { types, rest: rest.map(|rest| arena.text(rest)) }
        }
    };
    Ok(Change::Split(Split { joined, separator: arena.text(separator), parts }))
}

fn check_not_empty(text: &Located<String>) -> Result<(), Diagnostic> {
    match text.is_empty() {
        true => Err(text.place().error("this text is empty").help("give it, or remove the key")),
        false => Ok(()),
    }
}

fn check_text(field: &RuleField<'_>, why: &str, place: &Place) -> Result<(), Diagnostic> {
    match field.schema.ty {
        Type::String | Type::IntOrString => Ok(()),
        _ => Err(wrong_type(field, &format!("only a string {why}"), place)),
    }
}

fn check_scalar(field: &RuleField<'_>, place: &Place) -> Result<(), Diagnostic> {
    match field.schema.ty.is_scalar() {
        true => Ok(()),
        false => Err(wrong_type(field, "cannot be text", place)),
    }
}

fn wrong_type(field: &RuleField<'_>, reason: &str, place: &Place) -> Diagnostic {
    let (path, ty) = (path::text(&field.path), field.schema.ty);
    let error = place.clone().error(format!("`{path}` is {}, and {reason}", type_words(ty)));
    error.help(match ty {
        Type::Array => "to change each item, end both paths with `[*]`",
        _ => "the rule says what happens on the way from `from` to `to`; check its direction",
    })
}
