//! Keeps what a manifest means where it leaves a field to a default.
//!
//! If `policy` defaults to `Retain` in v1 and to `Delete` in v2, a manifest that omits it asks for
//! `Retain`, and has to say so in v2.

use crdsmith_engine::Pointer;
use crdsmith_engine::validate::Version;
use serde_json::Value;

use super::{changes, kinds::TargetKind, object::without_carried};

/// The object with the defaults of its version, unless it leaves nothing to them. Those of a
/// `status` are left out, since that is not a manifest's to give.
pub(super) fn filled(object: &Value, version: &Version<'_>) -> Option<Value> {
    let mut filled = object.clone();
    version.apply_defaults(&mut filled);
    match object.get("status") {
        Some(status) => filled["status"] = status.clone(),
        None => drop(filled.as_object_mut()?.remove("status")),
    }
    (filled != *object).then_some(filled)
}

/// That filled object in the target version, less the defaults that cannot be converted.
pub(super) fn meant(object: &Value, kind: TargetKind<'_>, source: &Version<'_>) -> Option<Value> {
    let mut filled = filled(object, source)?;
    kind.unset_obstacles(&mut filled);
    kind.conversion.convert(filled, kind.target.api_version).ok().map(without_carried)
}

/// Writes into `object` what it lacks of `meant`, even with the defaults of its `version`. Returns
/// the place of each such value.
pub(super) fn write_out(object: &mut Value, meant: &Value, version: &Version<'_>) -> Vec<Pointer> {
    let (mut defaulted, mut written) = (object.clone(), Vec::new());
    version.apply_defaults(&mut defaulted);
    visit(object, [meant, &defaulted], &Pointer::default(), &mut written);
    written
}

fn visit(value: &mut Value, [meant, defaulted]: [&Value; 2], at: &Pointer, all: &mut Vec<Pointer>) {
    let is_lacking = |meant, defaulted| changes::lost(meant, defaulted).next().is_some();
    match (value, meant) {
        (Value::Object(fields), Value::Object(meant)) => {
            for (key, meant) in meant.iter().filter(|(key, it)| is_lacking(it, &defaulted[key])) {
                let field = fields.entry(key).or_insert(Value::Null);
                visit(field, [meant, &defaulted[key]], &at.key(key), all);
            }
        }
        (Value::Array(items), Value::Array(meant)) if items.len() == meant.len() => {
            for (index, (item, meant)) in items.iter_mut().zip(meant).enumerate() {
                if is_lacking(meant, &defaulted[index]) {
                    visit(item, [meant, &defaulted[index]], &at.index(index), all);
                }
            }
        }
        (value, meant) => {
            value.clone_from(meant);
            all.push(at.clone());
        }
    }
}
