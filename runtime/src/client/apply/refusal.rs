//! Two 422s that an apply gets for what it gives up, and not for what it sets.
//!
//! **Nulled.** When an apply removes the last member of a list or object that some manager still owns,
//! the server turns that list or object into null, and then refuses its own result. The refusal has a
//! cause for each such field, whose message ends in `of type array: "null"` or `of type object: "null"`.
//! [`nulled`] finds those fields. An update can make one empty, after which the apply passes. An object
//! whose fields have defaults is never stored empty, so the apply sets those defaults instead.
//!
//! **Held.** An item stays while another manager owns a field in it. The apply still removes this
//! manager's fields from the item, and the server refuses it if one of them was required: see [`held`].

use std::collections::BTreeSet;

use crdsmith_engine::managed::{Held, MemberPath, Owners, Structure};
use crdsmith_engine::validate::fill_defaults;
use kube::core::{Status, response::StatusCause};
use serde_json::json;

use crate::Value;
use crate::client::HeldValue;

/// Whether a cause says that a list or object is null.
fn is_nulled(cause: &StatusCause) -> bool {
    let ends_with = |end| cause.message.ends_with(end);
    ends_with("of type array: \"null\"") || ends_with("of type object: \"null\"")
}

pub(super) fn causes(refusal: &Status) -> &[StatusCause] {
    refusal.details.as_ref().map_or(&[], |details| &details.causes)
}

/// Whether the server found nulled fields and nothing else wrong. It adds a cause to say that CEL
/// rules "were not checked" after a type error, which is no fault of its own.
pub(super) fn is_only_nulled(refusal: &Status) -> bool {
    let is_other =
        |cause: &StatusCause| !is_nulled(cause) && !cause.message.contains("were not checked");
    causes(refusal).iter().any(is_nulled) && !causes(refusal).iter().any(is_other)
}

/// The fields that the refusal calls null, each with what the apply should have left there: nothing
/// but the defaults of its own fields.
pub(super) fn nulled(
    stored: &Value,
    owners: &Owners<'_>,
    root: Structure<'_>,
    refusal: &Status,
) -> Vec<(MemberPath, Value)> {
    let named = causes(refusal).iter().filter(|cause| is_nulled(cause));
    let named = BTreeSet::from_iter(named.map(|cause| without_indices(&cause.field)));
    let abandoned = owners.abandoned(stored, root, &MemberPath::default()).into_iter();
    let emptied = |path: MemberPath| {
        let (value, Structure(schema)) = path.get(stored, root)?;
        let mut empty = if value.is_array() { json!([]) } else { json!({}) };
        fill_defaults(schema, &mut empty);
        Some((path, empty))
    };
    // An object is nulled too if all that is left of it is a list that the apply empties.
    let is_named = |path: &MemberPath| {
        let path = path.without_items();
        let parents = path.match_indices('.').map(|(end, _)| &path[..end]);
        parents.chain([&*path]).any(|path| named.contains(path))
    };
    abandoned.filter(is_named).filter_map(emptied).collect()
}

/// The items and objects that other managers keep, and that the refusal is about: it names one of
/// them, as a rule does, or a field that the apply removes from one.
pub(super) fn held(owners: &Owners<'_>, refusal: &Status) -> Vec<HeldValue> {
    let named = causes(refusal).iter().filter(|cause| !is_nulled(cause));
    let named = BTreeSet::from_iter(named.map(|cause| without_indices(&cause.field)));
    let is_named = |held: &Held| {
        let path = held.path.without_items();
        named.contains(&path)
            || held.removed.iter().any(|key| named.contains(&format!("{path}.{key}")))
    };
    let held = owners.held(&MemberPath::default()).into_iter().filter(is_named);
    held.map(|held| HeldValue { field: held.path.to_string(), managers: held.managers }).collect()
}

/// `a[12].b` becomes `a[].b`. The server counts a list's items after the apply, so its indices say
/// nothing of what is stored.
fn without_indices(path: &str) -> String {
    let mut parts = path.split('[');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |path, part| {
        format!("{path}[{}", part.trim_start_matches(|c: char| c.is_ascii_digit()))
    })
}

#[cfg(test)]
mod tests {
    use crdsmith_engine::{managed::FieldSet, schema::Schema};

    use super::*;
    use crate::fixture::read;

    const NULLED: &str = r#"Invalid value: "null": in body must be of type object: "null""#;

    fn refusal(causes: &[(&str, &str)]) -> Status {
        let causes =
            causes.iter().map(|(field, message)| json!({"field": field, "message": message}));
        read(json!({"code": 422, "details": {"causes": Vec::from_iter(causes)}}))
    }

    #[test]
    fn any_other_fault_rules_out_a_second_try() {
        let unchecked = ("", "some validation rules were not checked");
        assert!(is_only_nulled(&refusal(&[("status.a", NULLED), unchecked])));
        assert!(!is_only_nulled(&refusal(&[("status.a", NULLED), ("status.b", "Required value")])));
        assert!(!is_only_nulled(&refusal(&[])));
    }

    #[test]
    fn only_what_the_apply_takes_the_last_member_from_is_emptied() {
        let before = FieldSet::parse(&json!({"f:spec": {"f:a": {"f:x": {}}, "f:b": {"f:y": {}}}}));
        let other = FieldSet::parse(&json!({"f:spec": {"f:a": {}, "f:b": {"f:y": {}}}}));
        let owners = Owners { before: &before, after: None, others: vec![("other", &other)] };
        let stored = json!({"spec": {"a": {"x": 1}, "b": {"y": 2}}});
        let nulled = |path| {
            let found =
                nulled(&stored, &owners, Structure(&Schema::ANY), &refusal(&[(path, NULLED)]));
            Vec::from_iter(found.into_iter().map(|(path, empty)| format!("{path} = {empty}")))
        };
        assert_eq!(nulled("spec.a"), ["spec.a = {}"]);
        assert_eq!(nulled("spec.b"), [""; 0]);
    }
}
