//! The defaults of new fields, which the server puts into every existing object as it reads it.

use crdsmith_compiler::arena::Arena;
use crdsmith_compiler::compile::Compiler;
use crdsmith_compiler::schema::Schema;
use crdsmith_compiler::{Diagnostics, Release};
use crdsmith_engine::Location;

use super::findings::{DifferenceLog, KeywordValues};
use super::report::{Breaks, Category};

/// The keys that an object gains.
fn gained<'s>(old: &'s Schema, new: &'s Schema) -> impl Iterator<Item = &'s str> {
    let defaulted = new.properties.iter().filter(|(_, field)| field.default.is_some());
    defaulted.map(|(key, _)| key.as_str()).filter(|key| !old.properties.contains_key(*key))
}

/// Whether a value gains a key anywhere inside it.
pub(super) fn gains_any(old: &Schema, new: &Schema) -> bool {
    let fields = old.properties.iter().map(|(key, old)| (Some(old), new.properties.get(key)));
    let elements = [(old.items.as_deref(), new.items.as_deref()), (old.values(), new.values())];
    let mut inner = fields.chain(elements).filter_map(|(old, new)| old.zip(new));
    gained(old, new).next().is_some() || inner.any(|(old, new)| gains_any(old, new))
}

/// The fewest keys that an existing object can have: those that were required, and those that keep a default.
pub(super) fn fewest_keys(old: &Schema, new: &Schema) -> i64 {
    let has_default =
        |schema: &Schema, key| schema.properties.get(key).is_some_and(|it| it.default.is_some());
    let optional = old.properties.keys().filter(|key| !old.required.contains(*key));
    let defaulted = optional.filter(|key| has_default(old, *key) && has_default(new, *key));
    (old.required.len() + defaulted.count()) as i64
}

/// The most keys that an existing object can have.
pub(super) fn most_keys(old: &Schema) -> i64 {
    // A resource has keys that its schema need not name.
    let is_closed = !old.keeps_unknown() && !old.embedded_resource;
    let named = if is_closed { old.properties.len() as i64 } else { i64::MAX };
    old.max_properties.map_or(named, |most| most.min(named))
}

/// Finds the keywords that refuse an object for the keys that it gains. Logic is left to `logic`.
pub(super) fn compare(old: &Schema, new: &Schema, findings: &mut DifferenceLog) {
    if let Some(most) = new.max_properties {
        let keys = Vec::from_iter(gained(old, new));
        let held = if findings.is_at_root() { i64::MAX } else { most_keys(old) };
        if !keys.is_empty() && held.saturating_add(keys.len() as i64) > most {
            let keys = keys.join("`, `");
            let message = format!("the default of `{keys}` counts towards maxProperties {most}");
            let pair = KeywordValues::new("maxProperties", old.max_properties, most);
            findings.explain(Category::Default, Breaks::BOTH, pair, message);
        }
    }
    if !new.allowed.is_empty() && gains_any(old, new) {
        let pair = KeywordValues::new("enum", old.allowed.clone(), new.allowed.clone());
        let message = "with the default of a new field, a value may no longer be in the enum";
        findings.explain(Category::Default, Breaks::BOTH, pair, message);
    }
}

/// Whether a field refuses its own default. The server does not check all of those in a CRD, nor
/// any together with the defaults inside it.
pub(super) fn is_refused(field: &Schema, release: Release) -> bool {
    field.default.as_ref().is_some_and(|default| {
        let (arena, mut warnings) = (Arena::default(), Diagnostics::default());
        let schema = Compiler::new(&arena, release, &mut warnings).schema(field);
        let default = arena.literal(default).to_value();
        !schema.validate(default, &Location::Root, release).is_empty()
    })
}
