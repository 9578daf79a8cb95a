//! Decides whether a misfit is an error.
//!
//! What the server holds must read, or one object would stop every list and watch. What a person
//! wrote should fail early, if the server would refuse it. An object with a `resourceVersion` came
//! from the server. Anything else is a manifest, or a part of one.

use crdsmith_engine::Segment;
use crdsmith_engine::retention::Retention;
use crdsmith_engine::schema::Schema;
use crdsmith_engine::validate::Version;
use serde::de::{Deserializer, Error};

use super::read::{from_json, read};
use super::survey::raw_misfits;
use super::unread::Unread;
use super::write::{field_json, json_of};
use super::{View, Wire};
use crate::Value;
use crate::misfit::{JsonType, Misfit, MisfitCause, RawMisfit};

/// A generated type as [`deserialize`] reads it, for `#[serde(from)]`.
pub struct Read<T>(pub T);

impl<'de, T: Wire> serde::Deserialize<'de> for Read<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        deserialize(input).map(Self)
    }
}

/// Deserialises a generated type. An error names the path of the field at fault.
pub fn deserialize<'de, T: Wire, D: Deserializer<'de>>(input: D) -> Result<T, D::Error> {
    let (value, outcome) = read::<T, D>(input)?;
    match outcome.map(|unread| judge(value.view(), *unread)) {
        None | Some(Ok(None)) => Ok(value),
        Some(Ok(Some(tidied))) => from_json(&tidied).map_err(Error::custom),
        Some(Err(misfit)) => Err(Error::custom(misfit)),
    }
}

/// Returns the JSON to read instead, if a manifest has nulls that the server would do away with.
#[cold]
fn judge(value: View<'_>, unread: Unread) -> Result<Option<Value>, Misfit> {
    // Only a struct can keep a misfit. A list or a scalar on its own would lose it.
    let unkept = unread.kept.into_iter().flat_map(|kept| {
        let keys = Vec::from_iter(kept.keys.into_iter().map(Segment::Key));
        kept.raw_misfits.into_iter().map(move |misfit| misfit.within(keys.clone()))
    });
    if let Some(misfit) =
        unkept.into_iter().find(|misfit| misfit.problem != MisfitCause::NearInteger)
    {
        return Err(misfit.into());
    }
    let (raw_misfits, mut table) = (raw_misfits(value), None);
    if let View::Struct(fields) = value
        && let Some(own) = fields.layout().table
    {
        let metadata = field_json(fields, "metadata").unwrap_or_default();
        if metadata["resourceVersion"].as_str().is_some_and(|version| !version.is_empty()) {
            warn(own, &metadata, raw_misfits);
            return Ok(None);
        }
        table = Some(own);
    }
    let mut nulls = Vec::new();
    for misfit in raw_misfits {
        let schema = table.and_then(|table| schema_at(table, &misfit.path));
        let default = schema.and_then(|schema| schema.default);
        let is_in_status =
            matches!(misfit.path.first(), Some(Segment::Key(key)) if key == "status");
        match misfit.problem {
            MisfitCause::Null => {
                nulls.push((misfit.path, default.map(|default| default.to_value())))
            }
            MisfitCause::Mismatch { found: JsonType::Null, .. } if default.is_some() => {
                nulls.push((misfit.path, default.map(|default| default.to_value())));
            }
            MisfitCause::NearInteger => {}
            // The server's check of a format passes over a list, and so skips its check of the type.
            MisfitCause::Mismatch { found: JsonType::List, .. }
                if schema.is_some_and(|it| it.format.is_some()) => {}
            // The server drops the status of a new object unread.
            _ if is_in_status && table.is_some_and(|table| table.has_status) => {}
            _ => return Err(misfit.into()),
        }
    }
    let mut tidied = json_of(&value).filter(|_| !nulls.is_empty());
    for (path, default) in nulls {
        if let Some(json) = &mut tidied {
            replace_null(json, &path, default);
        }
    }
    Ok(tidied)
}

fn warn(table: &Version<'_>, metadata: &Value, raw_misfits: Vec<RawMisfit>) {
    const MOST_LOGGED: usize = 20;
    let count = raw_misfits.len();
    let first = raw_misfits.into_iter().take(MOST_LOGGED).map(Misfit::from);
    let paths = Vec::from_iter(first.map(|misfit| misfit.path().to_owned()));
    if count > 0 {
        tracing::warn!(
            kind = table.kind,
            api_version = table.api_version,
            namespace = metadata["namespace"].as_str(),
            name = metadata["name"].as_str(),
            count,
            ?paths,
            "a stored object does not fit its type",
        );
    }
}

fn schema_at<'a>(table: &Version<'a>, path: &[Segment]) -> Option<&'a Schema<'a>> {
    let follow = |place: Retention<'a>, step: &Segment| match step {
        Segment::Key(key) => place.field(key),
        Segment::Index(_) => place.item(),
    };
    path.iter().fold(Retention::Declared(table.schema), follow).schema()
}

/// Does to a null what the server does: puts the default in its place, or else drops it.
fn replace_null(json: &mut Value, path: &[Segment], default: Option<Value>) -> Option<()> {
    let (last, parents) = path.split_last()?;
    let parent = parents.iter().try_fold(json, |value, step| match step {
        Segment::Key(key) => value.get_mut(key),
        Segment::Index(index) => value.get_mut(index),
    })?;
    // Go reads metadata into maps of strings, where a null is the empty string.
    let is_label = matches!(parents, [.., Segment::Key(a), Segment::Key(b)]
        if a == "metadata" && (b == "labels" || b == "annotations"));
    match (last, default.or(is_label.then(|| "".into()))) {
        (Segment::Key(key), None) => drop(parent.as_object_mut()?.remove(key)),
        (Segment::Key(key), Some(value)) => *parent.get_mut(key)? = value,
        (Segment::Index(index), value) => *parent.get_mut(index)? = value?,
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::fixture::{Pump, read};

    #[test]
    fn an_error_names_the_path_and_never_quotes_a_value() {
        for (spec, message) in [
            (json!({"valves": [{"name": "a"}, {}]}), "spec.valves[1].name: missing required field"),
            (json!({"valves": [7, {}]}), "spec.valves[0]: expected an object, found an integer"),
            (
                json!({"valves": [{"name": null}]}),
                "spec.valves[0].name: expected a string, found null",
            ),
            (json!({"replicas": "secret"}), "spec.replicas: expected an integer, found a string"),
            (json!({"limits": {"a": true}}), "spec.limits.a: expected an integer, found a boolean"),
            (json!({"valves": {}}), "spec.valves: expected a list, found an object"),
        ] {
            let error = serde_json::from_value::<Pump>(json!({"spec": spec})).unwrap_err();
            assert_eq!(error.to_string(), message);
        }
        let error = |json| serde_json::from_value::<Pump>(json).unwrap_err().to_string();
        assert_eq!(error(json!({"kind": "Tap"})), r#"kind: expected "Pump", found "Tap""#);
        assert_eq!(error(json!([])), "expected an object, found a list");
    }

    #[test]
    fn a_manifest_with_nulls_reads_as_the_server_takes_it() {
        let spec = json!({"limits": {"a": null, "b": 1}, "replicas": null});
        let templated: Pump = read(json!({"metadata": {"labels": {"a": null}}, "spec": spec}));
        assert_eq!(
            templated,
            read(json!({"metadata": {"labels": {"a": ""}}, "spec": {"limits": {"b": 1}}}))
        );
    }
}
