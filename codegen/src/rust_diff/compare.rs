//! Finds the changes between two APIs.

use std::collections::{BTreeMap, BTreeSet};

use super::report::{ApiChange, Category, Report};
use crate::emit::api::{Api, Member, Sort, TypeApi};
use crate::model::ShapeId;

/// An older and a newer definition that have a path in common.
type Pair = (ShapeId, ShapeId);

struct Comparison<'a> {
    old: &'a Api,
    new: &'a Api,
    /// The paths that lead to each pair, as the older revision spells them.
    pairs: BTreeMap<Pair, Vec<Position>>,
    /// The types that each change concerns, each as its paths.
    changes: BTreeMap<(Category, String), Vec<Vec<String>>>,
}

struct Position {
    path: String,
    /// The module of the type's inner types.
    module: String,
}

pub(super) fn compare(old: &Api, new: &Api) -> Report {
    let mut comparison = Comparison { old, new, pairs: BTreeMap::new(), changes: BTreeMap::new() };
    comparison.roots();
    let pairs = std::mem::take(&mut comparison.pairs);
    for ((before, after), positions) in &pairs {
        let (before, after) = (&old.types[before.0], &new.types[after.0]);
        comparison.members(before, after, &|| paths(positions));
        for (name, view) in &before.views {
            let paths =
                || Vec::from_iter(positions.iter().map(|it| format!("{}::{name}", it.module)));
            match after.views.get(name) {
                Some(newer) => comparison.members(view, newer, &paths),
                None => {
                    comparison.note(Category::Removed, "the enum of a union".to_owned(), paths())
                }
            }
        }
    }
    comparison.identities(&pairs);
    comparison.aliases(&pairs);
    let change = |((category, message), types)| ApiChange::new(category, message, types);
    Report::new(comparison.changes.into_iter().map(change).collect())
}

fn paths(positions: &[Position]) -> Vec<String> {
    positions.iter().map(|position| position.path.clone()).collect()
}

impl Comparison<'_> {
    fn note(&mut self, category: Category, message: String, paths: Vec<String>) {
        self.changes.entry((category, message)).or_default().push(paths);
    }

    fn roots(&mut self) {
        const VERSION: &str = "a version of a kind, with all its types";
        let (old, new) = (&self.old.roots, &self.new.roots);
        for (module, before) in old {
            let path = format!("{module}::{}", before.name);
            match new.get(module).filter(|after| after.name == before.name) {
                None => self.note(Category::Removed, VERSION.to_owned(), vec![path]),
                Some(after) => {
                    if after.is_deprecated && !before.is_deprecated {
                        self.note(
                            Category::Deprecated,
                            "a version of a kind".to_owned(),
                            vec![path.clone()],
                        );
                    }
                    self.walk(
                        (before.shape, after.shape),
                        Position { path, module: module.clone() },
                    );
                }
            }
        }
        for (module, after) in new {
            if old.get(module).is_none_or(|before| before.name != after.name) {
                self.note(
                    Category::Added,
                    VERSION.to_owned(),
                    vec![format!("{module}::{}", after.name)],
                );
            }
        }
    }

    fn walk(&mut self, pair: Pair, position: Position) {
        let (old, new) = (&self.old.types[pair.0.0], &self.new.types[pair.1.0]);
        for (field, before) in &old.inner {
            let Some(after) = new.inner.get(field) else { continue };
            let path = format!("{}::{}", position.module, before.name);
            let module =
                format!("{}::{}", position.module, before.module.as_deref().unwrap_or_default());
            // A type's new name shows in its field. That of its module shows nowhere else.
            if let (Some(was), Some(is)) = (&before.module, &after.module)
                && was != is
            {
                self.note(
                    Category::Changed,
                    format!("module `{was}` is now `{is}`"),
                    vec![module.clone()],
                );
            }
            self.walk((before.shape, after.shape), Position { path, module });
        }
        self.pairs.entry(pair).or_default().push(position);
    }

    fn members(&mut self, old: &TypeApi, new: &TypeApi, paths: &dyn Fn() -> Vec<String>) {
        let text = |api: &TypeApi, key| api.members.get(key).map(|it: &Member| it.text.clone());
        if new.is_non_exhaustive && !old.is_non_exhaustive {
            self.note(Category::Changed, "now `#[non_exhaustive]`".to_owned(), paths());
        }
        let follows_its_field = |member: &Member| {
            let key = member.field.clone().map(|field| (Sort::Field, field));
            key.is_some_and(|key| {
                old.members.get(&key).map(|it| &it.text) != new.members.get(&key).map(|it| &it.text)
            })
        };
        for key in BTreeSet::from_iter(old.members.keys().chain(new.members.keys())) {
            let is_listed_by_programs =
                !old.is_non_exhaustive && matches!(key.0, Sort::Field | Sort::Variant);
            let (category, message) = match (text(old, key), text(new, key)) {
                (before, after) if before == after => continue,
                (Some(before), Some(after)) => {
                    let declaration = after.find('`').map_or(&*after, |start| &after[start..]);
                    (Category::Changed, format!("{before} is now {declaration}"))
                }
                (Some(before), None) => (Category::Removed, before),
                (_, after) if is_listed_by_programs => (Category::Grown, after.unwrap_or_default()),
                (_, after) => (Category::Added, after.unwrap_or_default()),
            };
            if !old.members.get(key).or(new.members.get(key)).is_some_and(follows_its_field) {
                self.note(category, message, paths());
            }
        }
    }

    /// Notes each older type whose paths now lead to several, and each newer one whose paths did.
    fn identities(&mut self, pairs: &BTreeMap<Pair, Vec<Position>>) {
        for category in [Category::Split, Category::Merged] {
            let mut parts = BTreeMap::<_, Vec<_>>::new();
            for ((old, new), positions) in pairs {
                let whole = if category == Category::Split { old } else { new };
                parts.entry(whole).or_default().push(positions);
            }
            for parts in parts.into_values().filter(|parts| parts.len() > 1) {
                let (first, count) = (&parts[0][0].path, parts.len());
                let message = match category {
                    Category::Split => format!("the type at `{first}` is now {count} types"),
                    _ => format!("{count} types are now the one at `{first}`"),
                };
                parts.iter().for_each(|part| self.note(category, message.clone(), paths(part)));
            }
        }
    }

    /// Notes each export that is gone or leads elsewhere, although its type is still there.
    fn aliases(&mut self, pairs: &BTreeMap<Pair, Vec<Position>>) {
        let kept = BTreeSet::from_iter(pairs.values().flatten().map(|position| &position.path));
        for (alias, target) in &self.old.aliases {
            if kept.contains(target) && self.new.aliases.get(alias) != Some(target) {
                self.note(
                    Category::Changed,
                    format!("`{alias}` no longer names this type"),
                    vec![target.clone()],
                );
            }
        }
    }
}
