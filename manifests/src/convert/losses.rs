//! Finds what one object has that another does not.

use std::collections::HashMap;

use crdsmith_engine::Pointer;
use serde_json::Value;

/// A value that did not last.
#[derive(Debug, PartialEq)]
pub(super) struct Loss<'v> {
    pub pointer: Pointer,
    /// The scalar that took its place, if one did.
    pub instead: Option<&'v Value>,
}

/// The outermost values of `before` that `after` lacks or has changed. A null is no value.
pub(super) fn losses<'v>(before: &Value, after: &'v Value) -> Vec<Loss<'v>> {
    let mut found = Vec::new();
    compare(&Pointer::default(), before, after, &mut found);
    found
}

fn compare<'v>(at: &Pointer, before: &Value, after: &'v Value, found: &mut Vec<Loss<'v>>) {
    match (before, after) {
        _ if before == after || before.is_null() => {}
        (Value::Object(fields), Value::Object(_)) => {
            for (key, field) in fields {
                compare(&at.key(key), field, &after[key], found);
            }
        }
        // A list that has been a map returns in another order, so equal items are paired first.
        (Value::Array(items), Value::Array(later)) => {
            let mut spare = HashMap::<_, Vec<_>>::new();
            for (index, item) in later.iter().enumerate().rev() {
                spare.entry(item).or_default().push(index);
            }
            let is_changed =
                |index: &usize| spare.get_mut(&&items[*index]).and_then(Vec::pop).is_none();
            let changed = Vec::from_iter((0..items.len()).filter(is_changed));
            let mut spare = Vec::from_iter(spare.into_values().flatten());
            spare.sort_unstable();
            let mut spare = spare.into_iter().map(|index| &later[index]);
            for index in changed {
                compare(
                    &at.index(index),
                    &items[index],
                    spare.next().unwrap_or(&Value::Null),
                    found,
                );
            }
        }
        _ => {
            let is_scalar = |it: &Value| !it.is_null() && !it.is_array() && !it.is_object();
            let instead = (is_scalar(before) && is_scalar(after)).then_some(after);
            found.push(Loss { pointer: at.clone(), instead });
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_new_order_and_new_fields_are_no_loss() {
        let before =
            json!({"a": [{"n": 2, "x": 1}, {"n": 1}, 7], "b": {"c": "1m"}, "d": {}, "e": null});
        let after = json!({"a": [{"n": 1}, {"n": 2}], "b": {"c": "1m0s", "new": 1}});
        let found = losses(&before, &after).into_iter();
        let found = Vec::from_iter(found.map(|it| format!("{} {}", it.pointer, json!(it.instead))));
        assert_eq!(found, ["a[0].x null", "a[2] null", "b.c \"1m0s\"", "d null"]);
    }
}
