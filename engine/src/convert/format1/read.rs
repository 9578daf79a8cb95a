//! Puts leaves together again.

use std::collections::BTreeMap;

use serde_json::Value;

use super::leaf::{Leaf, step_identity};
use super::steps;
use crate::Object;
use crate::carried_keys::FORMAT_1 as PREFIX;
use crate::convert::carried::{Carried, Doubt};
use crate::convert::identity::KeyFault;
use crate::convert::place::ConversionSite;
use crate::convert::undo::is_bookkeeping;

/// An object's annotations of this format.
pub(in crate::convert) struct Stored {
    root: Branch,
    /// Whether the object's metadata was made only to hold them.
    pub made_metadata: bool,
}

impl Stored {
    /// Removes them from all of an object's annotations, if it has any. A corrupt one stays.
    pub fn take(annotations: &mut Object) -> Option<Self> {
        let mut stored = Self { root: Branch::default(), made_metadata: false };
        annotations.retain(|key, text| {
            let text = text.as_str().filter(|_| key.starts_with(PREFIX));
            match text.and_then(|text| Leaf::read(key, text)) {
                Some(leaf) if leaf.path == ["metadata"] => stored.made_metadata = true,
                Some(leaf) => stored.root.insert(leaf),
                None => return true,
            }
            false
        });
        (stored.made_metadata || !stored.root.children.is_empty()).then_some(stored)
    }

    /// The data whose place is still there in `object`.
    pub fn locate(self, object: &Value, root: &ConversionSite<'_>) -> Carried {
        self.root.locate(object, "", root)
    }
}

/// The leaves whose paths begin with the same steps.
#[derive(Default)]
struct Branch {
    /// The last of those steps.
    step: Value,
    /// The value of the leaf whose path ends here.
    value: Option<Value>,
    /// By whether the next step leads to something that was carried away, and by that step.
    children: BTreeMap<(bool, String), Branch>,
}

impl Branch {
    fn insert(&mut self, leaf: Leaf) {
        let held = leaf.path.len() - leaf.carried;
        let mut branch = self;
        for (depth, step) in leaf.path.into_iter().enumerate() {
            let entry = branch.children.entry((depth >= held, step_identity(&step)));
            branch = entry.or_insert(Self { step, ..Self::default() });
        }
        branch.value = Some(leaf.value);
    }

    /// `name` is the key that `value` is under.
    fn locate(self, value: &Value, name: &str, place: &ConversionSite<'_>) -> Carried {
        let (mut carried, mut in_items) = (Carried::default(), Vec::new());
        for ((is_carried, _), child) in self.children {
            match (child.step.as_str().map(str::to_owned), is_carried) {
                (Some(key), true) => drop(carried.taken.insert(key, child.build())),
                (Some(key), false) => {
                    let inner = child.locate(&value[&key], &key, &place.field(&key));
                    carried.fields.insert(key, inner);
                }
                (None, false) if child.step.is_object() => in_items.push(child),
                (None, _) => {}
            }
        }
        if let Value::Array(items) = value {
            let steps = Vec::from_iter(in_items.iter().map(|child| &child.step));
            let (found, item) = (steps::find_items(items, &steps, place.own.item()), place.item());
            let has_other_items = found.iter().flatten().count() < items.len();
            let mut data = Vec::new();
            for (child, index) in in_items.into_iter().zip(found) {
                // A hash of the content cannot tell an item that was edited from one that has gone.
                let may_be_edited = has_other_items && child.step.get("content").is_some();
                match index {
                    Some(index) => {
                        carried.items.insert(index, child.locate(&items[index], "", &item));
                    }
                    None if may_be_edited && child.holds_values() => data.push(child.build()),
                    None => {}
                }
            }
            if !data.is_empty() {
                carried.doubt = Some(Doubt { fault: KeyFault::of(&[items], name, place), data });
            }
        }
        carried
    }

    /// As [`Carried::holds_values`].
    fn holds_values(&self) -> bool {
        self.children.iter().any(|((is_carried, _), child)| match is_carried {
            true => !child.step.as_str().is_some_and(is_bookkeeping),
            false => child.holds_values(),
        })
    }

    /// The value that was split into these leaves.
    fn build(self) -> Value {
        let mut children = Vec::from_iter(self.children.into_values());
        match children.first() {
            None => self.value.unwrap_or_default(),
            Some(first) if first.step.is_string() => {
                let field = |child: Self| Some((child.step.as_str()?.to_owned(), child.build()));
                Value::Object(children.into_iter().filter_map(field).collect())
            }
            Some(_) => {
                children.sort_by_key(|child| child.step["index"].as_u64());
                Value::Array(children.into_iter().map(Self::build).collect())
            }
        }
    }
}
