//! Splits carried data into leaves.

use serde_json::Value;

use super::leaf::Leaf;
use super::steps;
use crate::Object;
use crate::convert::annotations::{DEEPEST, MOST_BYTES, is_shallow, too_deep, too_large};
use crate::convert::canonical::canonical;
use crate::convert::carried::Carried;
use crate::convert::place::Place;
use crate::convert::{ConversionError, Problem};

/// The annotations for what was taken out of `object`.
pub(in crate::convert) fn write(
    carried: Carried,
    object: &Value,
    root: &Place<'_>,
) -> Result<Object, ConversionError> {
    let mut writer = Writer { leaves: Vec::new(), path_bytes: 0 };
    writer.held(carried, object, root);
    if writer.path_bytes > MOST_BYTES {
        return Err(too_large());
    }
    if object.get("metadata").is_none() {
        // So that the way back can remove the metadata that is made for the annotations.
        let path = vec!["metadata".into()];
        writer.leaves.push(Leaf { path, carried: 1, value: Value::Null });
    }
    let mut annotations = Object::new();
    for mut leaf in writer.leaves {
        leaf.path.reverse();
        if leaf.path.len() > DEEPEST || !is_shallow(&leaf.value, DEEPEST) {
            return Err(too_deep());
        }
        if annotations.insert(leaf.key(), leaf.text().into()).is_some() {
            let message = format!("two fields would be carried in the annotation {}", leaf.key());
            return Err(ConversionError::new(Problem::Malformed, message));
        }
    }
    Ok(annotations)
}

struct Writer {
    /// Their paths are built on the way back up, and so in reverse.
    leaves: Vec<Leaf>,
    path_bytes: usize,
}

impl Writer {
    /// Adds the leaves that were taken from inside a value which stays in the object.
    fn held(&mut self, carried: Carried, value: &Value, place: &Place<'_>) {
        self.taken_fields(carried.taken, place);
        for (key, inner) in carried.fields {
            let first = self.leaves.len();
            self.held(inner, &value[&key], &place.field(&key));
            self.add_step(first, &key.into(), false);
        }
        if let (Value::Array(items), false) = (value, carried.items.is_empty()) {
            let (steps, place) = (steps::held_steps(items, place), place.item());
            for (index, inner) in carried.items {
                let first = self.leaves.len();
                self.held(inner, &items[index], &place);
                self.add_step(first, &steps[index], false);
            }
        }
    }

    fn taken_fields(&mut self, fields: Object, place: &Place<'_>) {
        for (key, value) in fields {
            let first = self.leaves.len();
            self.taken(value, &place.field(&key));
            self.add_step(first, &key.into(), true);
        }
    }

    /// Splits a value into the parts that server-side apply can remove one at a time.
    fn taken(&mut self, mut value: Value, place: &Place<'_>) {
        let before = self.leaves.len();
        match &mut value {
            Value::Object(fields) => self.taken_fields(std::mem::take(fields), place),
            Value::Array(items) => {
                let steps = steps::carried_steps(items, place).unwrap_or_default();
                let place = place.item();
                for (step, item) in steps.iter().zip(items) {
                    let first = self.leaves.len();
                    self.taken(item.take(), &place);
                    self.add_step(first, step, true);
                }
            }
            _ => {}
        }
        if self.leaves.len() == before {
            self.leaves.push(Leaf { path: Vec::new(), carried: 0, value });
        }
    }

    /// Adds a step to the path of each leaf from `first` on.
    fn add_step(&mut self, first: usize, step: &Value, is_carried: bool) {
        self.path_bytes += (self.leaves.len() - first) * canonical(step).len();
        // Past the limit the conversion fails, and a long key must not be copied for every leaf.
        if self.path_bytes <= MOST_BYTES {
            for leaf in &mut self.leaves[first..] {
                leaf.path.push(step.clone());
                leaf.carried += usize::from(is_carried);
            }
        }
    }
}
