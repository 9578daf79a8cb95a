//! Checks the values that rules write into objects, with the validator that judges objects.
//!
//! The server does not validate what a webhook returns. So a value that the schema refuses would be
//! stored, and would break whoever reads it or next writes it.

use std::collections::BTreeMap;

use crdsmith_engine::Location;
use crdsmith_engine::convert::{Change, Supplied};
use crdsmith_engine::path::{self, Step};
use crdsmith_engine::validate::{Reason, Sort};
use serde_json::Value;

use super::{KindPlan, LinkPlan, RuleAction, RuleField};
use crate::compile::Compiler;
use crate::schema::Schema;
use crate::{Diagnostic, Diagnostics, Located, Place};

/// The two tables of a `values` rule: from the first field to the second, and back.
pub(super) fn tables<'a>(
    values: &Located<BTreeMap<String, Value>>,
    [from, to]: [&RuleField<'a>; 2],
    plan: &KindPlan<'a>,
) -> Result<Change<'a>, Diagnostic> {
    let place = values.place();
    if !from.schema.ty.is_scalar() || !to.schema.ty.is_scalar() {
        let error = place.error("`values` is for strings, numbers and booleans");
        return Err(error.help("to map each item of a list, end both paths with `[*]`"));
    }
    let (mut forward, mut back) = (Vec::new(), Vec::<(Value, Value)>::new());
    for (key, new) in values.iter() {
        // The keys of a TOML table are always strings.
        let parsed = key.parse().ok().filter(|value| from.schema.ty.holds(value));
        let old = parsed.unwrap_or_else(|| key.as_str().into());
        // Where several values become one, it comes back as itself if it can, or else as the first.
        let stays = from.schema.allowed.contains(new)
            && values.get(&plain_text(new)).is_none_or(|mapped| mapped == new);
        if !stays && !back.iter().any(|(known, _)| known == new) {
            back.push((new.clone(), old.clone()));
        }
        forward.push((old, new.clone()));
    }
    check(forward.iter().map(|(old, _)| old), from, &place, plan)?;
    check(values.values(), to, &place, plan)?;
    let arena = plan.arena;
    Ok(Change::Values([forward, back].map(|pairs| {
        arena.list(pairs.iter().map(|(old, new)| (arena.literal(old), arena.literal(new))))
    })))
}

/// Reports each supplied value that is still invalid once the fields inside it are supplied too.
pub(super) fn check_supplies<'a>(
    link: &LinkPlan<'a>,
    plan: &KindPlan<'a>,
    diagnostics: &mut Diagnostics,
) {
    for rule in &link.rules {
        let RuleAction::Supply(Supplied::Value(value), place) = &rule.action else { continue };
        for (fields, supplies) in rule.fields.iter().zip(link.supplies) {
            let [field] = fields.as_slice() else { continue };
            let mut value = value.to_value();
            // What comes from another field is not known until there is an object.
            let mut is_known = true;
            for inner in supplies {
                let Some(below) = inner.parent.strip_prefix(field.path.as_slice()) else {
                    continue;
                };
                for parent in path::select(&mut value, below, |_| false) {
                    if let Value::Object(parent) = parent {
                        match inner.value {
                            Supplied::Value(it) => {
                                parent.entry(inner.key).or_insert_with(|| it.to_value());
                            }
                            Supplied::Field { .. } => is_known = false,
                        }
                    }
                }
            }
            if is_known {
                diagnostics.extend(check([&value], field, place, plan).err());
            }
        }
    }
}

/// Fails with the first thing that the server would say against one of the values.
pub(super) fn check<'a, 'v>(
    values: impl IntoIterator<Item = &'v Value>,
    field: &RuleField<'a>,
    place: &Place,
    plan: &KindPlan<'a>,
) -> Result<(), Diagnostic> {
    // What cannot be compiled is reported with its version, and says nothing against a value.
    let schema =
        Compiler::new(plan.arena, plan.release, &mut Diagnostics::default()).schema(field.schema);
    let path = path::text(&[field.path.clone(), vec![Step::Each; field.each]].concat());
    for value in values {
        let causes = schema.validate(
            value.clone(),
            &Location::Property(&Location::Root, &path),
            plan.release,
        );
        let Some(cause) = causes.iter().find(|it| it.sort != Sort::NotCompiled) else {
            continue;
        };
        let error = place.clone().error(format!("the schema refuses `{value}`: {cause}"));
        return Err(match cause.reason {
            Reason::NotSupported if cause.path.0.len() == 1 => {
                error.suggest(&plain_text(value), field.schema.allowed.iter().map(plain_text))
            }
            _ if cause.sort == Sort::UnknownField => {
                let key = cause.path.last_key().unwrap_or_default();
                error.suggest(key, keys_within(field.schema))
            }
            _ => error.help("write a value that the schema allows"),
        });
    }
    Ok(())
}

/// The names of the properties at every depth.
fn keys_within(schema: &Schema) -> Vec<&String> {
    schema.properties.keys().chain(schema.children().flat_map(keys_within)).collect()
}

pub(super) fn plain_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
