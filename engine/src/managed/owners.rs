//! What an apply does to the lists and objects in which its manager gives something up.
//!
//! This follows `prune` in structured-merge-diff's `merge/update.go`: the server removes what the
//! manager applied before and now leaves out, unless another manager owns it too.

use serde_json::Value;

use super::extract::unowned;
use super::{FieldSet, MemberPath, Structure};
use crate::Object;

/// Who owns what, at one place in an object to which a manager is about to apply.
pub struct Owners<'s> {
    /// What that manager owns now.
    pub before: &'s FieldSet,
    /// What it is applying.
    pub after: Option<&'s FieldSet>,
    /// What each other entry owns, with the name of its manager.
    pub others: Vec<(&'s str, &'s FieldSet)>,
}

/// An item or object that a manager gives up, and that stays because others own something in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Held {
    /// Where it is.
    pub path: MemberPath,
    /// The managers that keep it.
    pub managers: Vec<String>,
    /// The keys of the fields that the apply removes from it.
    pub removed: Vec<String>,
}

impl Owners<'_> {
    /// The lists and objects in a stored value that stay, and that the apply leaves with no member.
    pub fn abandoned(
        &self,
        value: &Value,
        structure: Structure<'_>,
        path: &MemberPath,
    ) -> Vec<MemberPath> {
        let parts = structure.parts(value);
        let size = value.as_array().map(Vec::len).or(value.as_object().map(Object::len));
        let is_removed = |name: &str| self.below(name).is_some_and(|it| it.is_removed(name));
        let removed = match structure.is_atomic(value) {
            // The cluster's CRD may divide it all the same, and then the entry names its members.
            true => self.before.members().filter(|(name, _)| is_removed(name)).count(),
            false => parts.iter().filter(|(name, ..)| is_removed(name)).count(),
        };
        let stays = self.after.is_some() || !self.others.is_empty();
        if removed > 0 && size == Some(removed) && stays {
            return vec![path.clone()];
        }
        let inside = parts.into_iter().filter_map(|(name, part, inner)| {
            Some(self.below(&name)?.abandoned(part, inner, &path.join(&name)))
        });
        inside.flatten().collect()
    }

    /// Each item and object that the manager gives up and others keep, outermost first.
    pub fn held(&self, path: &MemberPath) -> Vec<Held> {
        let mut found = Vec::new();
        for (name, _) in self.before.members() {
            let Some(owners) = self.below(name).filter(|it| !it.is_removed(name)) else { continue };
            let path = path.join(name);
            let is_removed = |name: &&str| owners.below(name).is_some_and(|it| it.is_removed(name));
            let removed = owners.before.members().map(|(name, _)| name).filter(is_removed);
            let removed = removed.filter_map(|name| Some(name.strip_prefix("f:")?.to_owned()));
            let removed = Vec::from_iter(removed);
            if owners.after.is_none() && !removed.is_empty() {
                let mut managers = Vec::from_iter(owners.keepers(name).map(str::to_owned));
                managers.sort();
                managers.dedup();
                found.push(Held { path: path.clone(), managers, removed });
            }
            found.extend(owners.held(&path));
        }
        found
    }

    /// Whether the apply removes the [unclaimed object](Structure::unclaimed_objects) at `path`
    /// together with values that the manager never applied.
    pub fn removes_unowned(&self, path: &MemberPath, stored: &Value, root: Structure<'_>) -> bool {
        if let Some(before) = self.before.at(path)
            && let Some(after) = self.after.and_then(|after| after.at(path))
            && self.others.iter().all(|(_, other)| other.at(path).is_none_or(FieldSet::is_leaf))
            && let Some((value, structure)) = path.get(stored, root)
            && (!after.is_leaf() || structure.count_unclaimed(value) > 0)
            && let Some(rest) = unowned(value, Some(&before.union(after)), structure)
        {
            return rest.as_object().is_some_and(|it| it.len() > structure.count_unclaimed(&rest));
        }
        false
    }

    /// What to apply at `path`, where the manager gives up its last field, so that the server does not
    /// remove values there that nobody owns. `None` if there are none, or if they are safe.
    pub fn keeping_unowned(
        &self,
        path: &MemberPath,
        stored: &Value,
        root: Structure<'_>,
    ) -> Option<Value> {
        let before = self.before.at(path)?;
        let (value, structure) = path.get(stored, root)?;
        if before.is_leaf() || self.others.iter().any(|(_, other)| other.at(path).is_some()) {
            return None;
        }
        let rest = unowned(value, Some(before), structure)?;
        // An empty object keeps its contents. A list, or an object with an empty list, stays only for its members.
        let stays_empty = rest.is_object() && structure.count_unclaimed(value) == 0;
        Some(if stays_empty { Object::new().into() } else { rest })
    }

    /// The other managers that keep the member here, whose name is `name`. A field stays for the sake
    /// of what others own inside it, but an item stays only if they own the item itself.
    fn keepers(&self, name: &str) -> impl Iterator<Item = &str> {
        let is_field = name.starts_with("f:");
        let keepers = self.others.iter().filter(move |(_, set)| is_field || set.has_itself());
        keepers.map(|(manager, _)| *manager)
    }

    fn is_removed(&self, name: &str) -> bool {
        self.after.is_none() && self.keepers(name).next().is_none()
    }

    /// The owners of a member, unless the manager has nothing there.
    fn below(&self, name: &str) -> Option<Self> {
        let others =
            self.others.iter().filter_map(|(manager, set)| Some((*manager, set.get(name)?)));
        Some(Self {
            before: self.before.get(name)?,
            after: self.after.and_then(|after| after.get(name)),
            others: others.collect(),
        })
    }
}
