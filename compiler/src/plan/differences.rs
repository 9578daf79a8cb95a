//! Maps where one version differs from the others, so that conversion looks nowhere else.

use std::collections::{BTreeMap, BTreeSet};

use crdsmith_engine::convert::Differences;
use crdsmith_engine::path::Step;

use super::compare::{same_surface, same_throughout};
use super::{SchemaPath, tree::Tree};
use crate::arena::Arena;
use crate::schema::{ListType, Schema};

/// `others` have their fields where the rules put them in the version of `own`. `declared_keys` are
/// by the path of their list in that version.
pub(super) fn root<'a>(
    own: &Tree<'a>,
    others: &[Tree<'a>],
    declared_keys: &BTreeMap<SchemaPath<'a>, Vec<&'a str>>,
    arena: &'a Arena,
) -> Differences<'a> {
    let trees: Vec<_> = [own].into_iter().chain(others).collect();
    let walk = DifferenceWalk { versions: trees.len(), declared_keys, arena };
    walk.place(own.schema, &trees, &[], false).unwrap_or(Differences::SAME)
}

struct DifferenceWalk<'w, 'a> {
    versions: usize,
    declared_keys: &'w BTreeMap<SchemaPath<'a>, Vec<&'a str>>,
    arena: &'a Arena,
}

impl<'a> DifferenceWalk<'_, 'a> {
    /// `trees` are those of every version that has this place, and `own` is our schema for it.
    /// `is_within` says that a place further out differs already.
    fn place(
        &self,
        own: Option<&Schema>,
        trees: &[&Tree<'a>],
        path: &[Step<'a>],
        is_within: bool,
    ) -> Option<Differences<'a>> {
        let agree = |test: fn(&Schema, &Schema) -> bool| {
            let agrees = |tree: &&Tree<'_>| own.zip(tree.schema).is_some_and(|(a, b)| test(a, b));
            trees.len() == self.versions && trees.iter().all(agrees)
        };
        let differs = is_within || !agree(same_surface);
        let mut place = Differences { differs: differs && !is_within, ..Differences::SAME };
        let has_rules = trees.iter().any(|tree| tree.is_opened())
            || self.declared_keys.keys().any(|list| list.starts_with(path));
        if !has_rules && (differs || agree(same_throughout)) {
            return place.differs.then_some(place);
        }
        place.keys =
            trees.iter().find_map(|tree| renamed_keys(tree)).map(|keys| self.arena.list(keys));
        place.declared_keys =
            self.declared_keys.get(path).map(|keys| self.arena.list(keys.iter().copied()));
        let children: Vec<_> = trees.iter().map(|tree| tree.children()).collect();
        let mut fields = Vec::new();
        for &step in BTreeSet::from_iter(children.iter().flat_map(|children| children.keys())) {
            let found = children.iter().filter_map(|it| it.get(&step).or(it.get(&Step::Each)));
            let found = Vec::from_iter(found);
            let (own, path) = (own.and_then(|own| child_of(own, step)), [path, &[step]].concat());
            let mut child = self.place(own, &found, &path, differs);
            if let Some(sources) = self.moved_sources(trees, step, &found) {
                child.get_or_insert(Differences::SAME).sources = Some(sources);
            }
            match step {
                Step::Key(key) => fields.extend(child.map(|child| (key, child))),
                Step::Each => place.each = child.map(|child| self.arena.keep(child)),
            }
        }
        Some(Differences { fields: self.arena.list(fields), ..place })
    }

    /// Where the `children` came from, unless following `step` from their `parents` leads there.
    fn moved_sources(
        &self,
        parents: &[&Tree<'a>],
        step: Step<'a>,
        children: &[&Tree<'a>],
    ) -> Option<&'a [(usize, &'a [Step<'a>])]> {
        let sources = || children.iter().filter_map(|tree| tree.source.clone());
        let followed = parents.iter().filter_map(|tree| {
            let schema = tree.schema?;
            child_of(schema, step)?;
            let is_named = step.key().is_some_and(|key| schema.properties.contains_key(key));
            Some(tree.source.as_ref()?.child(if is_named { step } else { Step::Each }))
        });
        let listed = sources().map(|source| (source.version, self.arena.list(source.path)));
        (!followed.eq(sources())).then(|| self.arena.list(listed))
    }
}

/// The list-map keys of a list under their new names, if rules have renamed any.
fn renamed_keys<'a>(list: &Tree<'a>) -> Option<Vec<&'a str>> {
    let ListType::Map(keys) = &list.schema?.list_type else { return None };
    let item = list.find(&[Step::Each]).filter(Tree::is_opened)?;
    let fields = item.children();
    let new_name = |key: &'a String| {
        let source = item.source.as_ref()?.child(Step::Key(key));
        fields.iter().find(|(_, field)| field.source.as_ref() == Some(&source))?.0.key()
    };
    keys.iter().map(new_name).collect::<Option<Vec<_>>>().filter(|renamed| renamed != keys)
}

fn child_of<'a>(schema: &'a Schema, step: Step<'_>) -> Option<&'a Schema> {
    match step {
        Step::Key(key) => schema.child(key),
        Step::Each => schema.items.as_deref().or(schema.values()),
    }
}
