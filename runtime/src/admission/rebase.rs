//! Makes a mutator's changes to the JSON that the client sent.
//!
//! A generated type writes back what it read. A type that the user chose, such as k8s-openapi's,
//! may drop fields that it does not know and invent ones that it requires. Neither is the mutator's
//! doing, so neither may reach the patch:
//!
//! ```text
//! sent      {image: a, novel: 1}
//! before    {image: a, name: "", port: 0}     as the type wrote it
//! after     {image: a, name: db, port: 0}     once the mutator had run
//! result    {image: a, name: db, novel: 1}
//! ```

use std::collections::{HashMap, HashSet, VecDeque};

use crate::{Object, Value};

/// `sent`, changed wherever `after` differs from `before`.
pub(super) fn rebase(sent: &Value, before: &Value, after: Value) -> Value {
    match (sent, before, after) {
        (.., after) if sent == before => after,
        (.., after) if after == *before => sent.clone(),
        (Value::Object(sent), Value::Object(before), Value::Object(after)) => {
            fields(sent, before, after).into()
        }
        (Value::Array(sent), Value::Array(before), Value::Array(after))
            if sent.len() == before.len() =>
        {
            items(sent, before, after).into()
        }
        (.., after) => after,
    }
}

fn fields(sent: &Object, before: &Object, after: Object) -> Object {
    let dropped = sent.iter().filter(|(key, _)| !before.contains_key(*key));
    let mut result = Object::from_iter(dropped.map(|(key, value)| (key.clone(), value.clone())));
    for (key, after) in after {
        let value = match (sent.get(&key), before.get(&key)) {
            (Some(sent), Some(before)) => rebase(sent, before, after),
            (None, Some(invented)) if *invented == after => continue,
            _ => after,
        };
        result.insert(key, value);
    }
    result
}

/// An item that is unchanged is followed to wherever it has moved. Any other is taken for an edit
/// of the one that was at its index, unless that one has moved.
fn items(sent: &[Value], before: &[Value], after: Vec<Value>) -> Vec<Value> {
    let mut unclaimed = HashMap::<&Value, VecDeque<usize>>::new();
    for (index, item) in before.iter().enumerate() {
        unclaimed.entry(item).or_default().push_back(index);
    }
    let origins = Vec::from_iter(after.iter().map(|item| unclaimed.get_mut(item)?.pop_front()));
    let unclaimed = HashSet::<_>::from_iter(unclaimed.into_values().flatten());
    let rebased = after.into_iter().zip(origins).enumerate().map(|(index, (item, origin))| {
        match origin.or(unclaimed.get(&index).copied()) {
            Some(origin) => rebase(&sent[origin], &before[origin], item),
            None => item,
        }
    });
    rebased.collect()
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::{Container, PodSpec};
    use serde_json::{from_value, json};

    use super::*;

    /// The containers that are stored once a mutator has changed them through k8s-openapi's type.
    fn stored(containers: Value, change: fn(&mut Vec<Container>)) -> Value {
        let sent = json!({"containers": containers, "novel": true});
        let mut pod: PodSpec = from_value(sent.clone()).unwrap();
        let before = json!(pod);
        change(&mut pod.containers);
        let mut result = rebase(&sent, &before, json!(pod));
        assert_eq!(result["novel"], true);
        result["containers"].take()
    }

    #[test]
    fn filling_a_required_field_keeps_unknown_ones_and_invents_nothing() {
        let sent = json!([{"image": "a", "novel": 1}, {"image": "b"}]);
        assert_eq!(
            stored(sent, |all| (all[0].name, all[0].image) = ("db".into(), None)),
            json!([{"name": "db", "novel": 1}, {"image": "b"}])
        );
    }

    #[test]
    fn an_unknown_field_stays_with_its_item() {
        let (a, b) = (json!({"name": "a", "novel": 1}), json!({"name": "b", "novel": 2}));
        assert_eq!(
            stored(json!([a, b]), |all| all.insert(0, Container::default())),
            json!([{"name": ""}, a, b])
        );
        assert_eq!(stored(json!([a, b]), |all| drop(all.remove(0))), json!([b]));
        assert_eq!(stored(json!([a, b]), |all| all.reverse()), json!([b, a]));
    }
}
