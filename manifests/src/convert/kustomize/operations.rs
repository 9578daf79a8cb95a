//! JSON patches (RFC 6902), which are converted one operation at a time.

use json_patch::PatchOperation;
use serde_json::{Value, json};

use super::build::{BuildConverter, BuildState};
use super::select::{BuildObject, Selection};
use super::setting::Setting;
use super::trip::{KustomizePath, Trip};
use crate::convert::changes;

impl<'a> BuildConverter<'a, '_> {
    pub fn operations(
        &mut self,
        list: &Setting,
        mut selection: Selection<'a>,
        scope: &mut BuildState<'a>,
    ) {
        if selection.resources.is_empty() {
            return;
        }
        for operation in list.children() {
            let old = operation.value();
            let mut choices = selection.all().map(|resource| equivalents(old, resource));
            let mut common = choices.next().unwrap_or_default();
            choices.for_each(|others| common.retain(|it| others.contains(it)));
            match (common.into_iter().next(), selection.all().find(|it| it.trip.is_some())) {
                (Some(new), _) => self.decisions.set(&operation, new, &selection),
                (None, resource) => {
                    let path = operation.get("path");
                    let example = resource.map(|it| example(it, path.str())).unwrap_or_default();
                    let message = format!(
                        "after the conversion, no one operation would do what this does to `{}` in the objects that it selects{example}",
                        path.str()
                    );
                    self.decisions.refuse(&path, message, &selection);
                }
            }
            selection.advance(scope, |_, state| applied(old, state.clone()));
        }
    }
}

/// The end of a refusal: an object that the operation selects, and the rule in the way if that is known.
fn example(resource: &BuildObject<'_>, path: &str) -> String {
    let why = resource.trip.and_then(|trip| {
        let field = trip.field(&words(path), true)?;
        changes::reason(trip.kind.conversion, [trip.source, trip.kind.target], &field.pointer)
    });
    let (kind, why) = (&resource.kind, why.unwrap_or_default());
    match resource.names[0].as_str() {
        // What only stands for a kind has no name.
        "" => format!(", such as a {kind}{why}"),
        name => format!(", such as {kind} {name}{why}"),
    }
}

/// The operations that do to an object after the conversion what `old` does before it.
fn equivalents(old: &Value, resource: &BuildObject<'_>) -> Vec<Value> {
    let Some(trip) = resource.trip else { return vec![old.clone()] };
    let [path, from] =
        ["path", "from"].map(|key| old[key].as_str().and_then(|it| trip.field(&words(it), true)));
    if path.is_none() && from.is_none() {
        return vec![old.clone()];
    }
    let tried =
        resource.states.iter().filter_map(|state| Some((state, applied(old, state.clone())?)));
    let tried = Vec::from_iter(tried);
    let keeps_effect = |new: &Value| match tried.is_empty() {
        false => tried
            .iter()
            .all(|(state, edited)| trip.check(state, edited, |it| applied(new, it)).is_ok()),
        true => from.is_none() && keeps_effect_alone(trip, [old, new]),
    };
    let mut proposals = proposals(old, trip, path.as_ref(), from.as_ref());
    proposals.retain(keeps_effect);
    proposals
}

fn proposals(
    old: &Value,
    trip: Trip<'_>,
    path: Option<&KustomizePath>,
    from: Option<&KustomizePath>,
) -> Vec<Value> {
    // What is copied or moved is not known, and neither is what a placeholder will stand for.
    let mut as_it_is = Some(old.clone());
    for (key, field) in [("path", path), ("from", from)] {
        let Some(field) = field else { continue };
        as_it_is = as_it_is.zip(trip.moved(field)).map(|(mut new, field)| {
            new[key] = pointer(&field);
            new
        });
    }
    let Some(path) = path.filter(|_| old["from"].is_null()) else {
        return Vec::from_iter(as_it_is);
    };
    let value = &old["value"];
    let probe = if value.is_null() { &trip.sample(path) } else { value };
    let converted = trip.landings(path, probe).into_iter().map(|(field, landed)| {
        let mut new = old.clone();
        new["path"] = pointer(&field);
        if !value.is_null() {
            new["value"] = landed;
        }
        new
    });
    // A field that has the same path in both versions can be removed, whatever it holds.
    let removal = (old["op"] == "remove").then(|| old.clone());
    converted.chain(as_it_is).chain(removal).collect()
}

/// For an operation that applies to no object as far as that is known. It is tried on an object that
/// has only what the operation needs, and so on the first item of each list.
fn keeps_effect_alone(trip: Trip<'_>, operations: [&Value; 2]) -> bool {
    let [old, new] = operations.map(|operation| {
        let is_index = |word: &str| word.parse::<usize>().is_ok();
        let words = operation["path"].as_str().unwrap_or_default().split('/');
        let mut first = operation.clone();
        first["path"] =
            Vec::from_iter(words.map(|it| if is_index(it) { "0" } else { it })).join("/").into();
        first
    });
    let Some(path) = &old["path"].as_str().and_then(|it| trip.field(&words(it), true)) else {
        return false;
    };
    let value = if old["value"].is_null() { trip.sample(path) } else { old["value"].clone() };
    let object = trip.skeleton(path, Some(&value).filter(|_| old["op"] != "add"));
    applied(&old, object.clone())
        .is_some_and(|edited| trip.check(&object, &edited, |it| applied(&new, it)).is_ok())
}

/// The object after an operation, unless that fails. For kustomize, to replace a missing field adds it.
fn applied(operation: &Value, mut object: Value) -> Option<Value> {
    let mut apply = |operation: Value| {
        let operation = serde_json::from_value::<PatchOperation>(operation).ok()?;
        json_patch::patch(&mut object, &[operation]).ok()
    };
    let added = || json!({"op": "add", "path": operation["path"], "value": operation["value"]});
    apply(operation.clone())
        .or_else(|| (operation["op"] == "replace").then(added).and_then(apply))?;
    Some(object).filter(Value::is_object)
}

fn words(pointer: &str) -> Vec<String> {
    pointer.split('/').skip(1).map(|word| word.replace("~1", "/").replace("~0", "~")).collect()
}

fn pointer(field: &KustomizePath) -> Value {
    let escaped = |word: &String| format!("/{}", word.replace('~', "~0").replace('/', "~1"));
    String::from_iter(field.words().iter().map(escaped)).into()
}
