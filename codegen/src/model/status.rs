//! Finds the structs in statuses that get helpers. A shape may serve many kinds, and gets each once.

use std::collections::{BTreeMap, BTreeSet};

use crdsmith_compiler::schema::ListType;

use super::{Field, Presence, Resource, Shape, ShapeId, Ty};

/// What a struct is used as.
#[derive(Clone, Debug, Default)]
pub(crate) struct StatusRoles<'a> {
    /// It is the status of a version with the status subresource.
    pub is_patchable: bool,
    /// It is a status with `observedGeneration`.
    pub observes_generation: bool,
    /// The key of its list of conditions.
    pub conditions: Option<&'a str>,
    /// It is an item of such a list.
    pub is_condition: bool,
    /// The key of each list whose items have conditions, with the keys that identify an item.
    pub entry_lists: Vec<(&'a str, Vec<&'a str>)>,
}

pub(super) fn roles<'a>(
    shapes: &[Shape<'a>],
    resources: &[&Resource<'_>],
) -> BTreeMap<ShapeId, StatusRoles<'a>> {
    let mut roles = BTreeMap::<_, StatusRoles<'a>>::new();
    let (mut waiting, mut statuses) = (Vec::new(), BTreeSet::new());
    for resource in resources {
        let Some(status) = shapes[resource.root.0].field("status") else { continue };
        waiting.extend(status.ty.shape());
        if let Ty::Shape(id) = status.ty {
            statuses.insert(id);
            let role = roles.entry(id).or_default();
            role.is_patchable |= resource.version.status && !shapes[id.0].fields().is_empty();
            role.observes_generation =
                shapes[id.0].field("observedGeneration").is_some_and(holds_generation);
        }
    }
    let mut seen = BTreeSet::new();
    while let Some(id) = waiting.pop() {
        if !seen.insert(id) {
            continue;
        }
        waiting.extend(shapes[id.0].fields().iter().filter_map(|field| field.ty.shape()));
        for field in shapes[id.0].fields() {
            if let Some(keys) = entry_keys(shapes, field) {
                roles.entry(id).or_default().entry_lists.push((field.key, keys));
            }
        }
        if let Some(list) = condition_list(shapes, id, statuses.contains(&id)) {
            roles.entry(id).or_default().conditions = Some(list.key);
            if let Some(item) = list.ty.shape() {
                roles.entry(item).or_default().is_condition = true;
            }
        }
    }
    roles
}

/// What identifies an item of a list whose items have conditions, with texts last. That is each other
/// required field, if one is `controllerName` or if they are the list's keys.
fn entry_keys<'a>(shapes: &[Shape<'a>], list: &Field<'a>) -> Option<Vec<&'a str>> {
    let Ty::List(item) = &list.ty else { return None };
    let Ty::Shape(id) = **item else { return None };
    let conditions = condition_list(shapes, id, false)?.key;
    let others = shapes[id.0].fields().iter().filter(|field| field.key != conditions);
    let mut required = Vec::from_iter(others.filter(|field| field.presence.is_required()));
    required.sort_by_key(|field| field.ty == Ty::String);
    let keys = Vec::from_iter(required.iter().map(|field| field.key));
    let are_list_keys = matches!(list.list_types[..], [ListType::Map(own)]
        if own.len() == keys.len() && own.iter().all(|key| keys.contains(&key.as_str())));
    let is_plain = |field: &&Field<'_>| {
        field.presence == Presence::Required
            && matches!(field.ty, Ty::String | Ty::Integer | Ty::Shape(_))
    };
    let is_identified =
        are_list_keys && !keys.is_empty() || keys.len() > 1 && keys.contains(&"controllerName");
    (is_identified && required.iter().all(is_plain)).then_some(keys)
}

fn holds_generation(field: &Field<'_>) -> bool {
    matches!(field.ty, Ty::Integer | Ty::Number | Ty::String | Ty::IntOrString | Ty::Any)
}

/// The list called `conditions`; or else, in a status itself, the only list that could be it.
fn condition_list<'s, 'a>(
    shapes: &'s [Shape<'a>],
    id: ShapeId,
    is_status: bool,
) -> Option<&'s Field<'a>> {
    let is_list = |field: &&Field<'_>| match &field.ty {
        Ty::List(item) => is_condition(shapes, item, field.key),
        _ => false,
    };
    let mut lists: Vec<_> = shapes[id.0].fields().iter().filter(is_list).collect();
    if let Some(usual) = lists.iter().find(|field| field.key == "conditions") {
        return Some(usual);
    }
    if lists.len() > 1 {
        lists.retain(|field| field.key.to_lowercase().contains("condition"));
    }
    lists.pop().filter(|_| is_status && lists.is_empty())
}

fn is_condition(shapes: &[Shape<'_>], item: &Ty, list_key: &str) -> bool {
    let is_text = |field: &Field<'_>| match field.ty {
        Ty::Shape(id) => matches!(shapes[id.0].body, super::Body::Enum(_)),
        _ => matches!(field.ty, Ty::String | Ty::Any),
    };
    match item {
        Ty::Shape(id) => {
            let [type_, status] = ["type", "status"].map(|key| shapes[id.0].field(key));
            type_.is_some_and(is_text) && status.is_some_and(|it| is_text(it) || it.ty == Ty::Bool)
        }
        Ty::Object | Ty::Any => list_key == "conditions",
        Ty::Foreign(path) => path.ends_with("::apimachinery::pkg::apis::meta::v1::Condition"),
        _ => false,
    }
}
