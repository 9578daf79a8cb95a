//! Compares the fields of schemas, where the cluster's CRD gives one or both as JSON.

use std::collections::BTreeSet;

use crdsmith_engine::ENVELOPE;
use crdsmith_engine::path::{self, Step};
use crdsmith_engine::schema::{Additional, Schema};

use crate::Value;

const PRESERVES: &str = "x-kubernetes-preserve-unknown-fields";
const EMBEDDED: &str = "x-kubernetes-embedded-resource";

/// The first path at which the server prunes otherwise by the `live` schema than by the `compiled`.
pub(super) fn difference<'a>(compiled: &Schema<'a>, live: &'a Value) -> Option<Vec<Step<'a>>> {
    let others = &live["additionalProperties"];
    let has_same_others = match compiled.additional {
        Additional::Unset => others.is_null(),
        Additional::Allowed => *others == true,
        Additional::Forbidden => *others == false,
        Additional::Schema(_) => others.is_object(),
    };
    if !has_same_others
        || compiled.preserve_unknown != (live[PRESERVES] == true)
        || compiled.embedded != (live[EMBEDDED] == true)
    {
        return Some(Vec::new());
    }
    let keys = compiled.properties.iter().map(|(key, _)| *key).chain(keys(live));
    let keys = keys.filter(|key| !(compiled.is_resource() && ENVELOPE.contains(key)));
    let fields = BTreeSet::from_iter(keys).into_iter();
    let fields =
        fields.map(|key| (Step::Key(key), compiled.property(key), &live["properties"][key]));
    let each =
        [(Step::Each, compiled.values(), others), (Step::Each, compiled.items, &live["items"])];
    fields.chain(each).find_map(|(step, compiled, live)| {
        let below = match (compiled, live.is_object()) {
            (Some(compiled), true) => difference(compiled, live)?,
            (None, false) => return None,
            _ => Vec::new(),
        };
        Some([vec![step], below].concat())
    })
}

/// The paths of the fields that one root schema declares and `other` has no place for.
///
/// They are for a message. Values that no schema declares can be lost too, so none is no proof of safety.
pub(super) fn lacking(schema: &Value, other: &Value) -> Vec<String> {
    let is_envelope =
        |path: &[Step<'_>]| matches!(path, [Step::Key(key), ..] if ENVELOPE.contains(key));
    let paths = lacking_below(schema, other).into_iter().filter(|path| !is_envelope(path));
    paths.map(|steps| path::text(&steps)).collect()
}

fn lacking_below<'a>(schema: &'a Value, other: &Value) -> Vec<Vec<Step<'a>>> {
    let fields = keys(schema).map(|key| {
        let place = other["properties"].get(key).unwrap_or(&other["additionalProperties"]);
        (Step::Key(key), &schema["properties"][key], place)
    });
    let each = ["additionalProperties", "items"].map(|key| (Step::Each, &schema[key], &other[key]));
    let mut paths = Vec::new();
    for (step, child, place) in fields.chain(each).filter(|(_, child, _)| child.is_object()) {
        if !place.is_null() {
            let below = lacking_below(child, place).into_iter();
            paths.extend(below.map(|path| [vec![step], path].concat()));
        } else if other[PRESERVES] != true {
            paths.push(vec![step]);
        }
    }
    paths
}

fn keys(schema: &Value) -> impl Iterator<Item = &str> {
    schema["properties"].as_object().into_iter().flatten().map(|(key, _)| key.as_str())
}
