//! Checks the rules that supply a field, and makes the engine's data for them.

use crdsmith_engine::convert::{Supplied, Supply};
use crdsmith_engine::path::{self, Step};

use super::compare::{same_throughout, type_words};
use super::rule::scope_of;
use super::{KindPlan, LinkPlan, RuleAction, RuleField};
use crate::arena::Arena;
use crate::schema::{Type, Version};
use crate::{Diagnostic, Diagnostics, Located};

/// Checks the path of a `supply-from`, which is in the same version as the field.
pub(super) fn source<'a>(
    text: &Located<String>,
    field: &RuleField<'a>,
    version: &'a Version,
    plan: &KindPlan<'a>,
) -> Result<Supplied<'a>, Diagnostic> {
    let error = |message: String, help: &str| Err(text.place().error(message).help(help));
    let (own, name) = (&field.path, path::text(&field.path));
    let parsed = path::parse(plan.arena.text(text)).unwrap_or_default();
    let (source, fits) = match parsed[..] {
        [Step::Key("metadata"), Step::Key("namespace")] if !plan.crd.namespaced => {
            return error(format!("a {} has no namespace", plan.crd.kind), "use `supply`");
        }
        [Step::Key("metadata"), Step::Key("name" | "namespace")]
        | [Step::Key("metadata"), Step::Key("labels"), Step::Key(_)] => {
            (parsed, field.schema.ty.includes(Type::String))
        }
        [Step::Key("metadata"), ..] => {
            let help = "use `metadata.name`, `metadata.namespace` or `metadata.labels[\"key\"]`";
            return error(format!("nothing can be supplied from `{text}`"), help);
        }
        _ => {
            let source = plan.crd.resolve(version, text, &text.place())?;
            let (from, to) = (source.schema, field.schema);
            (
                source.path,
                from.ty.is_scalar() && to.ty.includes(from.ty) || same_throughout(from, to),
            )
        }
    };
    let scope = scope_of(&source);
    if source.starts_with(own) || own.starts_with(&source) {
        error(
            format!("`{name}` cannot be supplied from itself or a part of it"),
            "name another field",
        )
    } else if !own.starts_with(scope) {
        let help =
            "the source must be in a list item or map value that holds the field, or in none";
        error(format!("there may be several of `{text}` for one `{name}`"), help)
    } else if !fits {
        let message =
            format!("`{text}` does not fit `{name}`, which is {}", type_words(field.schema.ty));
        error(message, "name a field of the same type")
    } else {
        let keys = plan.arena.list(source[scope.len()..].iter().filter_map(|step| step.key()));
        Ok(Supplied::Field { depth: scope.len(), keys })
    }
}

/// The rules that supply a field of one side, the outermost first.
pub(super) fn compile<'a>(link: &LinkPlan<'a>, side: usize, arena: &'a Arena) -> &'a [Supply<'a>] {
    let mut supplies = Vec::from_iter(link.rules.iter().filter_map(|rule| {
        let RuleAction::Supply(value, _) = rule.action else { return None };
        let path = &rule.fields[side].first()?.path;
        let (key, parent) = path.split_last()?;
        let (parent, is_shared) = (arena.list(parent.iter().copied()), !link.lacks(side, path));
        Some(Supply { parent, key: key.key()?, value, is_shared })
    }));
    supplies.sort_by_key(|supply| supply.parent.len());
    arena.list(supplies)
}

/// Reports each field that is supplied from one that is dropped, and so would be lost with it.
pub(super) fn check_sources(link: &LinkPlan<'_>, diagnostics: &mut Diagnostics) {
    for rule in &link.rules {
        let RuleAction::Supply(Supplied::Field { depth, keys }, place) = &rule.action else {
            continue;
        };
        for (side, fields) in rule.fields.iter().enumerate() {
            let [field] = fields.as_slice() else { continue };
            let keys = keys.iter().map(|key| Step::Key(key));
            let source = Vec::from_iter(field.path[..*depth].iter().copied().chain(keys));
            if link.dropped(side).any(|it| source.starts_with(it) || it.starts_with(&source)) {
                let error =
                    format!("`{}` is dropped, so it cannot be a source", path::text(&source));
                diagnostics.push(place.clone().error(error).help("carry it, or use `supply`"));
            }
        }
    }
}
