//! Values that a write would lose, and the paths by which a user agrees to that.

use crdsmith_engine::go::duration::go_nanoseconds;
use crdsmith_engine::path::{self, Step};
use crdsmith_engine::{ENVELOPE, Location};

use crate::Value;

/// A value, with a path such as `spec.ports[0].name`.
pub(super) type Loss = (String, Value);

/// What an object has outside its metadata, and no longer has after a trip through storage.
pub(super) fn between(before: &Value, after: &Value) -> Vec<Loss> {
    let mut losses = Vec::new();
    let fields = before.as_object().into_iter().flatten();
    for (key, value) in fields.filter(|(key, _)| !ENVELOPE.contains(&key.as_str())) {
        find(value, &after[key], &Location::Property(&Location::Root, key), &mut losses);
    }
    losses
}

fn find(before: &Value, after: &Value, at: &Location<'_>, losses: &mut Vec<Loss>) {
    match (before, after) {
        (Value::Object(fields), Value::Object(_)) => {
            for (key, value) in fields {
                find(value, &after[key], &Location::Property(at, key), losses);
            }
        }
        (Value::Array(items), Value::Array(kept)) if items.len() == kept.len() => {
            for (index, (item, kept)) in items.iter().zip(kept).enumerate() {
                find(item, kept, &Location::Index(at, index), losses);
            }
        }
        // A webhook in Go gives `10m` back as `10m0s`.
        (Value::String(before), Value::String(after))
            if go_nanoseconds(before).is_some_and(|it| go_nanoseconds(after) == Some(it)) => {}
        _ if before == after || before.is_null() => {}
        _ => losses.push((at.to_string(), before.clone())),
    }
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
        assert_eq!(paths, ["spec.l[0].b", "spec.m", "spec.s"]);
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
