//! Finds what one value has that another lacks, such as an object before and after a round trip.

use std::collections::HashMap;

use serde_json::Value;

use crate::Pointer;
use crate::go::duration::go_nanoseconds;

/// What the earlier of two values has, and the later lacks.
#[derive(Debug, Default)]
pub struct Losses<'v> {
    /// The outermost values that are gone or changed. A null is no value.
    pub values: Vec<Loss<'v>>,
    /// The lists whose items have come back in another order, as those of a list that has been a
    /// map do. An item that has only moved is not among the `values`.
    pub orders: Vec<Loss<'v>>,
}

/// One value that is gone or changed.
#[derive(Debug)]
pub struct Loss<'v> {
    /// Where the value was.
    pub pointer: Pointer,
    /// The value.
    pub was: &'v Value,
    /// The scalar that took the place of a scalar.
    pub instead: Option<&'v Value>,
}

impl Loss<'_> {
    /// Whether the value and its replacement are equal durations, if both are durations.
    /// Go gives `10m` back as `10m0s`.
    pub fn is_same_duration(&self) -> Option<bool> {
        let duration = |value: &Value| go_nanoseconds(value.as_str()?);
        Some(duration(self.was)? == duration(self.instead?)?)
    }
}

/// What `before` has and `after` lacks. What `after` adds is no loss.
pub fn losses<'v>(before: &'v Value, after: &'v Value) -> Losses<'v> {
    let mut found = Losses::default();
    found.compare(&Pointer::default(), before, after);
    found
}

impl<'v> Losses<'v> {
    fn compare(&mut self, at: &Pointer, before: &'v Value, after: &'v Value) {
        let loss = |instead| Loss { pointer: at.clone(), was: before, instead };
        match (before, after) {
            _ if before == after || before.is_null() => {}
            (Value::Object(fields), Value::Object(_)) => {
                for (key, field) in fields {
                    self.compare(&at.key(key), field, &after[key]);
                }
            }
            (Value::Array(items), Value::Array(later)) => {
                let partners = partners(items, later);
                if !partners.iter().flatten().is_sorted() {
                    self.orders.push(loss(None));
                }
                for (index, (item, partner)) in items.iter().zip(partners).enumerate() {
                    let partner = partner.map_or(&Value::Null, |index| &later[index]);
                    self.compare(&at.index(index), item, partner);
                }
            }
            _ => {
                let is_scalar = |it: &Value| !it.is_null() && !it.is_array() && !it.is_object();
                self.values.push(loss((is_scalar(before) && is_scalar(after)).then_some(after)));
            }
        }
    }
}

/// For each of `items`, the index of the `later` item to compare it with. Equal items are paired
/// first, and the rest in their order.
fn partners(items: &[Value], later: &[Value]) -> Vec<Option<usize>> {
    // In a list that has grown or shrunk, an equal item at the same index may be a coincidence.
    let has_stayed = |index: usize| items.len() == later.len() && items[index] == later[index];
    let mut unpaired = HashMap::<_, Vec<_>>::new();
    for index in (0..later.len()).rev().filter(|index| !has_stayed(*index)) {
        unpaired.entry(&later[index]).or_default().push(index);
    }
    let equals = Vec::from_iter((0..items.len()).map(|index| match has_stayed(index) {
        true => Some(index),
        false => unpaired.get_mut(&items[index]).and_then(Vec::pop),
    }));
    let mut rest = Vec::from_iter(unpaired.into_values().flatten());
    rest.sort_unstable();
    let mut rest = rest.into_iter();
    equals.into_iter().map(|equal| equal.or_else(|| rest.next())).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The paths of the lost values, and of the reordered lists.
    fn paths(before: Value, after: Value) -> [String; 2] {
        let Losses { values, orders } = losses(&before, &after);
        [values, orders]
            .map(|it| Vec::from_iter(it.iter().map(|it| it.pointer.to_string())).join(" "))
    }

    #[test]
    fn a_reordered_list_loses_its_order_and_none_of_its_items() {
        let [a, b] = [json!({"name": "a", "value": 1}), json!({"name": "b", "value": 2})];
        assert_eq!(paths(json!({"env": [b, a]}), json!({"env": [a, b]})), ["", "env"]);
        assert_eq!(
            paths(json!({"l": [b, a, 7]}), json!({"l": [a, {"name": "b"}]})),
            ["l[0].value l[2]", "l"]
        );
    }

    #[test]
    fn a_removed_or_changed_item_is_no_new_order() {
        assert_eq!(paths(json!({"l": [1, 2, 3]}), json!({"l": [2, 3]})), ["l[0]", ""]);
        assert_eq!(paths(json!({"l": [1, 2, 2]}), json!({"l": [2, 2]})), ["l[0]", ""]);
        assert_eq!(paths(json!({"l": [{"x": 1}, {}]}), json!({"l": [{}, {}]})), ["l[0].x", ""]);
    }

    #[test]
    fn a_null_and_a_new_field_are_no_loss() {
        let (before, after) =
            (json!({"b": {"c": "1m"}, "d": {}, "e": null}), json!({"b": {"c": "1m0s", "new": 1}}));
        let found = losses(&before, &after).values;
        assert_eq!(Vec::from_iter(found.iter().map(Loss::is_same_duration)), [Some(true), None]);
        assert_eq!(paths(before, after), ["b.c d", ""]);
    }
}
