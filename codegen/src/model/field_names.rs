//! Names the fields of a struct, their types, and the modules that hold the types inside those.

use std::collections::{BTreeMap, BTreeSet};

use super::UNKNOWN_FIELDS;
use super::names::{PRELUDE_TYPES, Style};
use super::shape::{Field, FieldNames, Ty};
use super::singular::singular;

/// Gives each field the names that the settings gave none. Fails with a name that is given twice.
pub(super) fn name_fields(fields: &mut [Field<'_>], root_name: Option<&str>) -> Result<(), String> {
    fn by_key<'f, 'a>(field: &'f mut Field<'a>) -> (String, &'f mut FieldNames) {
        (field.key.to_owned(), &mut field.names)
    }
    let reserved: &[&str] =
        if root_name.is_some() { &[UNKNOWN_FIELDS, "metadata"] } else { &[UNKNOWN_FIELDS] };
    fill(
        fields.iter_mut().map(by_key).collect(),
        Style::Field,
        |names| &mut names.field,
        reserved,
        "",
    )?;

    let mut typed = Vec::from_iter(fields.iter_mut().filter(|field| field.ty.shape().is_some()));
    // The types of top-level fields start with the kind, as in `DatabaseClusterSpec`.
    let prefix = root_name.unwrap_or_default().trim_end_matches('_');
    let texts = type_texts(&typed, prefix);
    let modules = typed.iter_mut().map(|field| by_key(field)).collect();
    fill(modules, Style::Module, |names| &mut names.module, &[], "")?;
    let types =
        texts.into_iter().zip(typed).map(|(text, field)| (text, &mut field.names)).collect();
    fill(types, Style::Type, |names| &mut names.ty, root_name.as_slice(), prefix)
}

/// The text from which each field's type is named. For the items of `rules` it is `rule`, unless a
/// sibling's type has or wants that name, or the prelude has it. Then it is `rulesItem`.
fn type_texts(fields: &[&mut Field<'_>], prefix: &str) -> Vec<String> {
    let of_items =
        |field: &Field<'_>| singular(field.key).filter(|_| !matches!(field.ty, Ty::Shape(_)));
    let singulars = Vec::from_iter(fields.iter().map(|field| of_items(field)));
    let prelude = PRELUDE_TYPES.into_iter().filter(|_| prefix.is_empty());
    let mut claims = BTreeMap::from_iter(prelude.map(|name| (name.to_owned(), 1)));
    let mut plurals = BTreeSet::new();
    for (field, singular) in fields.iter().zip(&singulars) {
        let name = match field.names.ty.strip_prefix(prefix) {
            Some(given) if field.names.is_type_given => given.to_owned(),
            // Two spellings of one plural claim its singular once, and `fill` tells them apart.
            _ if singular.is_some() && !plurals.insert(Style::Type.plain(field.key)) => continue,
            _ => Style::Type.plain(singular.as_deref().unwrap_or(field.key)),
        };
        *claims.entry(name).or_default() += 1;
    }
    let mut texts = BTreeSet::from_iter(fields.iter().map(|field| field.key.to_owned()));
    let text = |(field, singular): (&&mut Field<'_>, Option<String>)| {
        let text = singular.map(|one| match claims.get(&Style::Type.plain(&one)) {
            Some(2..) => format!("{}Item", field.key),
            _ => one,
        });
        // Siblings need distinct texts, and a key may be any text.
        text.filter(|text| texts.insert(text.clone())).unwrap_or_else(|| field.key.to_owned())
    };
    fields.iter().zip(singulars).map(text).collect()
}

/// Spells a name from its text for each slot that is empty.
fn fill(
    mut slots: Vec<(String, &mut FieldNames)>,
    style: Style,
    slot: fn(&mut FieldNames) -> &mut String,
    reserved: &[&str],
    prefix: &str,
) -> Result<(), String> {
    let mut given: BTreeSet<String> = reserved.iter().map(|name| (*name).to_owned()).collect();
    let mut clash = None;
    slots.retain_mut(|(_, names)| {
        let name = slot(names);
        if !name.is_empty() && !given.insert(name.clone()) {
            clash = Some(name.clone());
        }
        name.is_empty()
    });
    let texts = Vec::from_iter(slots.iter().map(|(text, _)| text.as_str()));
    let taken: Vec<_> = given.iter().filter_map(|name| name.strip_prefix(prefix)).collect();
    let assigned = style.assign(&texts, &taken);
    for ((_, names), name) in slots.into_iter().zip(assigned) {
        *slot(names) = format!("{prefix}{name}");
    }
    clash.map_or(Ok(()), Err)
}
