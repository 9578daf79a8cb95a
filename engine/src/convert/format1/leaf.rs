//! One annotation of format 1.

use serde_json::Value;

use crate::carried_keys::FORMAT_1 as PREFIX;
use crate::convert::annotations::DEEPEST;
use crate::convert::canonical::canonical;
use crate::fingerprint;

/// What comes between the rest of an annotation's value and its hash.
const SUM: &str = ",\"sum\":\"";

/// One leaf of carried data.
pub(super) struct Leaf {
    /// From the root of the object. A step is a key, or an object that picks an item of a list.
    pub path: Vec<Value>,
    /// How many of the last steps lead through what was carried away, and so are to be created.
    pub carried: usize,
    pub value: Value,
}

impl Leaf {
    /// The annotation's key: the end of the path for people, and a hash of all of it.
    fn key(&self) -> String {
        const LONGEST_HINT: usize = 26;
        let (mut hint, mut identity) = (String::new(), String::new());
        for step in &self.path {
            identity += &step_identity(step);
            if let Value::String(key) = step {
                hint.push('.');
                for letter in key.rsplit('/').next().unwrap_or(key).chars() {
                    hint.push(if letter.is_ascii_alphanumeric() { letter } else { '-' });
                }
            }
        }
        let mut hint = hint.as_str();
        while hint.len() > LONGEST_HINT {
            hint = hint.split_once('.').map_or(&hint[..LONGEST_HINT], |(_, rest)| rest);
        }
        let hint = hint.trim_matches(['.', '-']);
        let dash = if hint.is_empty() { "" } else { "-" };
        format!("{PREFIX}{hint}{dash}{}", hash(&identity))
    }

    /// Reads an annotation, unless it is corrupt.
    pub fn read(key: &str, text: &str) -> Option<Self> {
        let (summed, sum) = text.strip_suffix("\"}")?.rsplit_once(SUM)?;
        if sum != hash(summed) {
            return None;
        }
        let Value::Object(mut fields) = crate::json::parse(text)? else { return None };
        let (Value::Array(mut path), Value::Array(carried)) =
            (fields.remove("in")?, fields.remove("at")?)
        else {
            return None;
        };
        let count = carried.first()?.is_string().then_some(carried.len())?;
        path.extend(carried);
        let leaf = Self { path, carried: count, value: fields.remove("value")? };
        (leaf.path.len() <= DEEPEST && leaf.key() == key).then_some(leaf)
    }
}

/// What tells a step from its siblings. An item stays the same when others come and go.
pub(super) fn step_identity(step: &Value) -> String {
    let Value::Object(selector) = step else { return canonical(step) };
    let mut selector = selector.clone();
    selector.remove("index");
    selector.remove("of");
    canonical(&Value::Object(selector))
}

/// 64-bit FNV-1a, in hexadecimal.
pub(super) fn hash(text: &str) -> String {
    format!("{:016x}", fingerprint(text.as_bytes()))
}
