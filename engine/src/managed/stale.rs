//! Finds what applying an out-of-date extract would undo.
//!
//! Three values take part: what the manager owned when the caller extracted it, what it owns now, and
//! what the caller applies. Where the first two differ, the caller has not seen the manager's last write.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{MemberPath, Structure};

impl Structure<'_> {
    /// The outermost places at which `applied` would undo a change from `seen` to `now`.
    pub fn undone(self, seen: &Value, now: &Value, applied: &Value) -> Vec<MemberPath> {
        let mut found = Vec::new();
        self.find_undone([seen, now, applied].map(Some), &MemberPath::default(), &mut found);
        found
    }

    fn find_undone(self, all: [Option<&Value>; 3], path: &MemberPath, found: &mut Vec<MemberPath>) {
        let [seen, now, applied] = all;
        if seen == now || applied == now {
            return;
        }
        // What the caller leaves out is given up, if the caller has seen it.
        let Some(value) = applied else {
            return found.extend(seen.is_none().then(|| path.clone()));
        };
        if self.is_atomic(value) {
            // A new scalar is the caller's own choice. An edited list lacks what has been added since.
            let is_chosen =
                applied != seen && (seen.is_none() || !value.is_array() && !value.is_object());
            return found.extend((!is_chosen).then(|| path.clone()));
        }
        let parts = all.map(|value| value.map(|it| self.parts_by_name(it)).unwrap_or_default());
        for name in BTreeSet::from_iter(parts[..2].iter().flat_map(|parts| parts.keys())) {
            let inner = name.strip_prefix("f:").map_or_else(|| self.item(), |key| self.field(key));
            let values = parts.each_ref().map(|parts| parts.get(name).map(|(value, _)| *value));
            inner.find_undone(values, &path.join(name), found);
        }
    }

    /// Whether `applied` leaves out a member that `value` has, at any depth.
    pub fn leaves_out(self, value: &Value, applied: &Value) -> bool {
        let applied = self.parts_by_name(applied);
        self.parts(value).into_iter().any(|(name, part, inner)| {
            applied.get(&name).is_none_or(|(applied, _)| inner.leaves_out(part, applied))
        })
    }
}
