//! Compares the keywords of one field, with one function for each family.

use std::collections::BTreeSet;

pub use crdsmith_compiler::schema::{Additional, Bound, ListType, Schema, Type};
use crdsmith_engine::schema::Format;
use serde_json::{Value, json};

use super::fields::DROPPED_NULL;
use super::findings::{DifferenceLog, KeywordValues, canonical};
use super::patterns::{self, Loss};
use super::report::{Breaks, Category};
use super::{defaults, logic};

pub(super) fn compare(old: &Schema, new: &Schema, findings: &mut DifferenceLog) {
    let families = [
        default,
        nullable,
        allowed,
        bounds,
        multiple_of,
        sizes,
        pattern,
        format,
        merging,
        object_flags,
        defaults::compare,
        logic::compare,
    ];
    for family in families {
        family(old, new, findings);
    }
}

/// Whether a schema takes values of a type. A keyword for another type constrains nothing.
fn takes(schema: &Schema, ty: Type) -> bool {
    schema.ty.includes(ty)
}

/// Records a constraint that refuses more. That is harmless if an `enum` had already done so.
fn tightened(
    old: &Schema,
    pair: KeywordValues,
    passes: impl Fn(&Value) -> bool,
    findings: &mut DifferenceLog,
) {
    // The server cuts a number to an integer to compare it with an entry, so others pass too.
    let is_listed = !old.allowed.is_empty() && !takes(old, Type::Number);
    let is_harmless = is_listed && old.allowed.iter().all(passes);
    findings.add(Category::Tightened, Breaks::BOTH.only_if(!is_harmless), pair);
}

fn default(old: &Schema, new: &Schema, findings: &mut DifferenceLog) {
    if let Some(pair) = KeywordValues::changed("default", old.default.clone(), new.default.clone())
    {
        // Stored objects hold the old default. Without one, they take the new one when read.
        let breaks = Breaks { objects: old.default.is_none(), clients: true };
        findings.add(Category::Default, breaks, pair);
    }
}

fn nullable(old: &Schema, new: &Schema, findings: &mut DifferenceLog) {
    match KeywordValues::changed("nullable", old.nullable, new.nullable) {
        Some(pair) if new.nullable => {
            findings.explain(Category::Loosened, Breaks::CLIENTS, pair, "readers may find null");
        }
        Some(pair) if findings.drops_null => {
            findings.explain(Category::Tightened, Breaks::CLIENTS, pair, DROPPED_NULL)
        }
        Some(pair) => findings.explain(Category::Tightened, Breaks::BOTH, pair, "cannot be null"),
        None => {}
    }
}

fn allowed(old: &Schema, new: &Schema, findings: &mut DifferenceLog) {
    let list = |schema: &Schema| (!schema.allowed.is_empty()).then(|| schema.allowed.clone());
    let Some(whole) = KeywordValues::changed("enum", list(old), list(new)) else { return };
    if old.allowed.is_empty() {
        // controller-gen puts an enum into `allOf` if both a field and its type have the marker.
        let is_within = |branch: &Schema| {
            !branch.allowed.is_empty() && branch.allowed.iter().all(|it| new.allowed.contains(it))
        };
        let is_met = old.ty == Type::String && !old.nullable && old.all_of.iter().any(is_within);
        return findings.add(Category::Tightened, Breaks::BOTH.only_if(!is_met), whole);
    } else if new.allowed.is_empty() {
        return findings.add(Category::Loosened, Breaks::NOTHING, whole);
    }
    let [was, is] = [old, new].map(|schema| -> BTreeSet<_> {
        schema.allowed.iter().map(|value| canonical(value.clone()).to_string()).collect()
    });
    for (values, change, breaks, verb) in [
        (was.difference(&is), Category::Tightened, Breaks::BOTH, "loses"),
        (is.difference(&was), Category::Loosened, Breaks::NOTHING, "gains"),
    ] {
        let values = Vec::from_iter(values.map(String::as_str)).join(", ");
        if !values.is_empty() {
            let pair = KeywordValues::new("enum", list(old), list(new));
            findings.explain(change, breaks, pair, format!("enum {verb} {values}"));
        }
    }
}

fn bounds(old: &Schema, new: &Schema, findings: &mut DifferenceLog) {
    if !takes(old, Type::Integer) {
        return;
    }
    let only_integers = !takes(new, Type::Number) && new.ty != Type::Any;
    // With its sign turned, a maximum is a minimum.
    for (keyword, sign, was, is) in
        [("minimum", 1.0, old.minimum, new.minimum), ("maximum", -1.0, old.maximum, new.maximum)]
    {
        let strictness = |bound: Option<Bound>| match bound {
            None => (f64::NEG_INFINITY, false),
            Some(Bound { value, exclusive: true }) if only_integers && value.fract() == 0.0 => {
                (sign * value + 1.0, false)
            }
            Some(Bound { value, exclusive }) => (sign * value, exclusive),
        };
        let strictness_for_integers = |bound: Option<Bound>| match bound {
            None => f64::NEG_INFINITY,
            Some(Bound { value, exclusive }) => sign * as_integer(value) + f64::from(exclusive),
        };
        let least_integer = strictness_for_integers(is);
        let loses_integers = least_integer > strictness_for_integers(was);
        let shown = |bound: Option<Bound>| {
            bound.map(|Bound { value, exclusive }| match exclusive {
                true => json!({ "exclusive": value }),
                false => json!(value),
            })
        };
        let pair = KeywordValues::new(keyword, shown(was), shown(is));
        let (was, is) = (strictness(was), strictness(is));
        if is > was || loses_integers {
            let passes = |value: &Value| {
                value
                    .as_f64()
                    .is_none_or(|it| (sign * it, false) >= is && sign * it >= least_integer)
            };
            tightened(old, pair, passes, findings);
        } else if is < was {
            findings.add(Category::Loosened, Breaks::NOTHING, pair);
        }
    }
}

/// A limit as it meets a value that is written as an integer. The server cuts off the fraction, and
/// one that is too large overflows.
fn as_integer(limit: f64) -> f64 {
    if limit.abs() >= i64::MAX as f64 { i64::MIN as f64 } else { limit.trunc() }
}

fn multiple_of(old: &Schema, new: &Schema, findings: &mut DifferenceLog) {
    let Some(pair) = KeywordValues::changed("multipleOf", old.multiple_of, new.multiple_of) else {
        return;
    };
    let implied = old.multiple_of.or((!takes(old, Type::Number)).then_some(1.0));
    let divides = |step: f64, number: f64| {
        let (whole_step, whole) = (as_integer(step), as_integer(number));
        (number / step).fract() == 0.0
            && (number.fract() != 0.0 && whole == 0.0 || (whole / whole_step).fract() == 0.0)
    };
    match new.multiple_of {
        Some(step) if !implied.is_some_and(|implied| divides(step, implied)) => {
            let passes = |value: &Value| value.as_f64().is_none_or(|it| divides(step, it));
            tightened(old, pair, passes, findings);
        }
        _ => findings.add(Category::Loosened, Breaks::NOTHING, pair),
    }
}

fn sizes(old: &Schema, new: &Schema, findings: &mut DifferenceLog) {
    let limits = |schema: &Schema| {
        [
            (Type::String, "minLength", "maxLength", schema.min_length, schema.max_length),
            (Type::Array, "minItems", "maxItems", schema.min_items, schema.max_items),
            (
                Type::Object,
                "minProperties",
                "maxProperties",
                schema.min_properties,
                schema.max_properties,
            ),
        ]
    };
    for ((ty, min_key, max_key, old_min, old_max), (.., new_min, new_max)) in
        limits(old).into_iter().zip(limits(new))
    {
        let range = new_min.unwrap_or(0)..=new_max.unwrap_or(i64::MAX);
        let passes = |value: &Value| {
            value.as_str().is_some_and(|text| range.contains(&(text.chars().count() as i64)))
        };
        // An object may have too few fields, or too many required ones, to pass a limit.
        let is_counted = ty == Type::Object && !old.properties.is_empty() && !findings.is_at_root();
        let is_met = [
            new_min != old_min && defaults::fewest_keys(old, new) >= *range.start(),
            defaults::most_keys(old) <= *range.end(),
        ];
        for (pair, order, is_met) in [
            (
                KeywordValues::new(min_key, old_min, new_min),
                range.start().cmp(&old_min.unwrap_or(0)),
                is_met[0],
            ),
            (
                KeywordValues::new(max_key, old_max, new_max),
                old_max.unwrap_or(i64::MAX).cmp(range.end()),
                is_met[1],
            ),
        ] {
            if order.is_gt() && is_counted && is_met {
                findings.add(Category::Tightened, Breaks::NOTHING, pair);
            } else if order.is_gt() && takes(old, ty) {
                tightened(old, pair, passes, findings);
            } else if order.is_lt() && takes(old, ty) {
                findings.add(Category::Loosened, Breaks::NOTHING, pair);
            }
        }
    }
}

fn pattern(old: &Schema, new: &Schema, findings: &mut DifferenceLog) {
    let patterns = [old, new].map(|it| it.pattern.as_deref());
    let pair = KeywordValues::changed("pattern", patterns[0], patterns[1]);
    let Some(pair) = pair.filter(|_| takes(old, Type::String)) else { return };
    if patterns[1].is_none() {
        return findings.add(Category::Loosened, Breaks::NOTHING, pair);
    }
    let [was, is] = patterns.map(Option::unwrap_or_default);
    // A string that the newer lengths refuse has a difference of its own.
    let length = |limit: Option<i64>| usize::try_from(limit?).ok();
    let shortest = [old, new].iter().filter_map(|it| length(it.min_length)).max().unwrap_or(0);
    let longest =
        [old, new].iter().filter_map(|it| length(it.max_length)).min().unwrap_or(usize::MAX);
    let listed = old.allowed.iter().filter_map(Value::as_str);
    let (change, breaks, note) = match patterns::loss(was, is, shortest..=longest) {
        Loss::Nothing => match patterns::loss(is, was, shortest..=longest) {
            Loss::Nothing => (Category::Changed, Breaks::NOTHING, "; the same strings pass"),
            _ => (Category::Loosened, Breaks::NOTHING, "; every string that passed still does"),
        },
        _ if !old.allowed.is_empty() && patterns::accepts_all(is, listed) => {
            (Category::Tightened, Breaks::NOTHING, "; every value of the enum passes")
        }
        loss => {
            let note = if loss == Loss::Unknown { "; too large to compare" } else { "" };
            (
                if was.is_empty() { Category::Tightened } else { Category::Changed },
                Breaks::BOTH,
                note,
            )
        }
    };
    let message = pair.describe() + note;
    findings.explain(change, breaks, pair, message);
}

fn format(old: &Schema, new: &Schema, findings: &mut DifferenceLog) {
    let (was, is) = (old.format.as_deref(), new.format.as_deref());
    let Some(pair) = KeywordValues::changed("format", was, is) else { return };
    let is_narrow = |format| matches!(format, Some("int32" | "float"));
    let release = findings.release;
    let checked = |format: Option<&str>| {
        // The server knows `password`, and takes any string for one.
        Format::enforced(format?, Type::String, release)
            .filter(|it| *it != Format::Password && takes(old, Type::String))
    };
    // Clients choose their types by the format, so losing one can give them what they cannot read.
    match (checked(was), checked(is)) {
        _ if is_narrow(is) && takes(old, Type::Integer) => {
            findings.add(Category::Tightened, Breaks::BOTH, pair);
        }
        _ if is_narrow(was) && takes(old, Type::Integer) => {
            findings.add(Category::Loosened, Breaks::CLIENTS, pair);
        }
        // Rules take `date-time` for a time, and another spelling of that format for a text.
        (Some(Format::DateTime), Some(Format::DateTime))
            if [was, is].contains(&Some("date-time")) =>
        {
            findings.add(Category::Changed, Breaks::BOTH, pair);
        }
        (was, is) if was == is => findings.add(Category::Changed, Breaks::NOTHING, pair),
        (None, _) => findings.add(Category::Tightened, Breaks::BOTH, pair),
        (_, None) => findings.add(Category::Loosened, Breaks::CLIENTS, pair),
        _ => findings.add(Category::Changed, Breaks::BOTH, pair),
    }
}

/// List and map types decide how server-side apply merges, and which items count as duplicates.
fn merging(old: &Schema, new: &Schema, findings: &mut DifferenceLog) {
    let shown = |list: &ListType| match list {
        ListType::Atomic => json!("atomic"),
        ListType::Set => json!("set"),
        ListType::Map(keys) => json!({ "map": BTreeSet::from_iter(keys) }),
    };
    let (was, is) = (&old.list_type, &new.list_type);
    if let Some(pair) = KeywordValues::changed("x-kubernetes-list-type", shown(was), shown(is)) {
        let stays_unique = match (was, is) {
            (_, ListType::Atomic) | (ListType::Map(_), ListType::Set) => true,
            (ListType::Map(was), ListType::Map(is)) if was.iter().all(|key| is.contains(key)) => {
                true
            }
            _ => logic::was_unique(old, new, findings),
        };
        findings.add(Category::Changed, Breaks { objects: !stays_unique, clients: true }, pair);
    }
    let shown = |schema: &Schema| if schema.atomic_map { "atomic" } else { "granular" };
    if let Some(pair) = KeywordValues::changed("x-kubernetes-map-type", shown(old), shown(new)) {
        findings.add(Category::Changed, Breaks::CLIENTS, pair);
    }
}

fn object_flags(old: &Schema, new: &Schema, findings: &mut DifferenceLog) {
    let (was, is) = (old.embedded_resource, new.embedded_resource);
    if let Some(pair) = KeywordValues::changed("x-kubernetes-embedded-resource", was, is) {
        // Without the flag, `apiVersion`, `kind` and `metadata` are pruned like any other key.
        findings.add(Category::Changed, Breaks::BOTH.only_if(is || !new.preserve_unknown), pair);
    }
    let is_emptied = |schema: &Schema| matches!(schema.additional, Additional::Allowed(true));
    if is_emptied(new) && !is_emptied(old) && old.keeps_unknown() {
        let pair = KeywordValues::new("additionalProperties", Value::Null, true);
        let message = "the server now empties the objects under keys that the schema does not name";
        findings.explain(Category::Tightened, Breaks::BOTH, pair, message);
    }
    let refuses = |schema: &Schema| matches!(schema.additional, Additional::Allowed(false));
    match KeywordValues::changed("additionalProperties", !refuses(old), !refuses(new)) {
        Some(pair) if refuses(new) => {
            let breaks = Breaks { objects: old.keeps_unknown(), clients: true };
            findings.add(Category::Tightened, breaks, pair);
        }
        Some(pair) => findings.add(Category::Loosened, Breaks::NOTHING, pair),
        None => {}
    }
}
