//! Maps where one version differs from the others, so that the runtime looks nowhere else.

use std::collections::{BTreeMap, BTreeSet};

use super::Source;
use super::compare::{same_surface, same_throughout};
use super::tree::Tree;
use crate::schema::{ListType, Schema};
use crate::settings::Segment;

/// A place at or below which a version differs from another.
#[derive(Default)]
pub(crate) struct Node {
    /// Whether any value from here down may be one that the version cannot hold.
    pub differs: bool,
    /// The places in all versions that lead here, if rules make them other than those
    /// found by following the same key from the places of the parent.
    pub sources: Option<Vec<Source>>,
    /// Another version's list-map keys for a list here, if rules have renamed them.
    pub keys: Option<Vec<String>>,
    pub children: BTreeMap<Segment, Node>,
}

pub(super) fn root(own: &Tree<'_>, others: &[Tree<'_>]) -> Node {
    let trees: Vec<_> = [own].into_iter().chain(others).collect();
    Walk { versions: trees.len() }.node(own.schema, &trees, false).unwrap_or_default()
}

struct Walk {
    versions: usize,
}

impl Walk {
    /// `trees` are those of every version that has this place, and `own` is our schema for it.
    fn node(&self, own: Option<&Schema>, trees: &[&Tree<'_>], is_within: bool) -> Option<Node> {
        let agree = |test: fn(&Schema, &Schema) -> bool| {
            let agrees = |tree: &&Tree<'_>| own.zip(tree.schema).is_some_and(|(a, b)| test(a, b));
            trees.len() == self.versions && trees.iter().all(agrees)
        };
        let differs = is_within || !agree(same_surface);
        let is_opened = trees.iter().any(|tree| tree.is_opened());
        let mut node = Node { differs: differs && !is_within, ..Node::default() };
        if !is_opened && (differs || agree(same_throughout)) {
            return node.differs.then_some(node);
        }
        node.keys = trees.iter().find_map(|tree| renamed_keys(tree));
        let children: Vec<_> = trees.iter().map(|tree| tree.children()).collect();
        for segment in children.iter().flat_map(|children| children.keys()).collect::<BTreeSet<_>>()
        {
            let found = children.iter().filter_map(|children| {
                children.get(segment).or_else(|| children.get(&Segment::Each))
            });
            let found: Vec<_> = found.collect();
            let mut child = self.node(own.and_then(|own| child_of(own, segment)), &found, differs);
            let sources: Vec<_> = found.iter().filter_map(|tree| tree.source.clone()).collect();
            let followed = trees.iter().filter_map(|tree| {
                let schema = tree.schema?;
                child_of(schema, segment)?;
                let is_named =
                    matches!(segment, Segment::Key(k) if schema.properties.contains_key(k));
                Some(tree.source.as_ref()?.child(if is_named { segment } else { &Segment::Each }))
            });
            if !followed.eq(sources.iter().cloned()) {
                child.get_or_insert_default().sources = Some(sources);
            }
            node.children.extend(child.map(|child| (segment.clone(), child)));
        }
        Some(node)
    }
}

fn renamed_keys(list: &Tree<'_>) -> Option<Vec<String>> {
    let ListType::Map(keys) = &list.schema?.list_type else { return None };
    let item = list.find(&[Segment::Each]).filter(Tree::is_opened)?;
    let fields = item.children();
    let new_name = |key: &String| {
        let source = item.source.as_ref()?.child(&Segment::Key(key.clone()));
        match fields.iter().find(|(_, field)| field.source.as_ref() == Some(&source))? {
            (Segment::Key(name), _) => Some(name.clone()),
            (Segment::Each, _) => None,
        }
    };
    keys.iter().map(new_name).collect::<Option<_>>().filter(|renamed| renamed != keys)
}

fn child_of<'a>(schema: &'a Schema, segment: &Segment) -> Option<&'a Schema> {
    match segment {
        Segment::Key(key) => schema.properties.get(key).or(schema.values()),
        Segment::Each => schema.items.as_deref().or(schema.values()),
    }
}
