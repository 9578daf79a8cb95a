//! Values that a write would lose, and the paths by which a user agrees to that.

use crdsmith_engine::ENVELOPE;
use crdsmith_engine::convert::{Losses, losses};
use crdsmith_engine::path::{self, Step};

use crate::Value;

/// A value, with a path such as `spec.ports[0].name`.
pub(super) type LostValue = (String, Value);

/// What an object has outside its metadata, and no longer has after a trip through storage.
///
/// A list that comes back in another order counts as a whole, since its order may have a meaning.
pub(super) fn between(before: &Value, after: &Value) -> Vec<LostValue> {
    let Losses { values, orders } = losses(before, after);
    let changed = values.into_iter().filter(|it| it.is_same_duration() != Some(true));
    let lost = changed
        .chain(orders)
        .filter(|it| it.pointer.key_at(0).is_some_and(|key| !ENVELOPE.contains(&key)));
    lost.map(|it| (it.pointer.to_string(), it.was.clone())).collect()
}

/// A path with `[*]` for each index, as in a schema.
pub(super) fn field(path: &str) -> String {
    let mut pieces = path.split('[');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |text, piece| match piece.split_once(']') {
        Some((index, rest)) if index.parse::<usize>().is_ok() => text + "[*]" + rest,
        _ => text + "[" + piece,
    })
}

/// Whether a path is at or below one that a user or a rule names.
pub(super) fn covers(pattern: &str, path: &str) -> bool {
    let field = field(path);
    let matches = |(wanted, step): (&Step<'_>, &Step<'_>)| *wanted == Step::Each || wanted == step;
    pattern == field
        || path::parse(pattern).zip(path::parse(&field)).is_some_and(|(pattern, field)| {
            pattern.len() <= field.len() && pattern.iter().zip(&field).all(matches)
        })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_is_gone_or_changed_is_lost_and_what_is_added_is_not() {
        let before = json!({"metadata": {"a": 1}, "spec": {"l": [{"a": 1, "b": {}}], "m": [1, 2], "s": "x"}});
        let after = json!({"spec": {"l": [{"a": 1, "new": 2}], "m": [1], "s": "y"}});
        let paths = Vec::from_iter(between(&before, &after).into_iter().map(|(path, _)| path));
        assert_eq!(paths, ["spec.l[0].b", "spec.m[1]", "spec.s"]);
    }

    #[test]
    fn a_reordered_list_is_one_loss() {
        let (before, after) =
            (json!({"l": [{"n": "b"}, {"n": "a"}]}), json!({"l": [{"n": "a"}, {"n": "b"}]}));
        assert_eq!(between(&before, &after), [("l".to_owned(), before["l"].clone())]);
    }

    #[test]
    fn another_spelling_of_a_duration_is_not_lost() {
        let (before, after) =
            (json!({"a": "10m", "b": "1500ms"}), json!({"a": "10m0s", "b": "1s"}));
        assert_eq!(between(&before, &after), [("b".to_owned(), json!("1500ms"))]);
    }

    #[test]
    fn a_pattern_covers_what_is_below_it_and_nothing_beside_or_above() {
        assert!(covers("spec.l[*].b", "spec.l[12].b.c"));
        assert!(covers("spec.m[*].b", "spec.m.key.b"));
        assert!(covers("spec.odd[key", "spec.odd[key"));
        assert!(!covers("spec.size", "spec.sizes"));
        assert!(!covers("spec.l[*].b", "spec.l"));
        assert!(!covers("", "spec"));
    }
}
