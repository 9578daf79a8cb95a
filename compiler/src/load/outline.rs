//! The index from the path of a value to where it is written.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crdsmith_engine::Segment;

use super::tape::Node;

/// Where each key and item below one node of a tape is written. It does not keep the tape alive.
#[derive(Default)]
pub struct Outline {
    root: Spot,
    /// Sorted by the hash of the parent's node and the step from there.
    children: Vec<(u64, Spot)>,
}

/// Where one value is written. What an alias or a merge brings in is written at its anchor.
#[derive(Clone, Copy, Default)]
pub struct Spot {
    start: u32,
    /// The value's index in its tape.
    node: u32,
}

impl Spot {
    /// The byte at which the value's key starts, or else the value itself.
    pub fn start(self) -> usize {
        self.start as usize
    }

    /// The value, given the node that the outline was made of.
    pub fn value(self, root: Node<'_>) -> Node<'_> {
        root.tape.node(self.node as usize)
    }
}

fn hash(parent: u32, step: &Segment) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one((parent, step))
}

/// How many values are inside a node.
fn count(node: Node<'_>) -> usize {
    let is_map = usize::from(node.is_map());
    node.items().skip(is_map).step_by(1 + is_map).map(|value| 1 + count(value)).sum()
}

impl Outline {
    /// The outline of a document's root, or of one object in a `List`.
    pub fn of(root: Node<'_>) -> Self {
        // Growing by doubling would take three times the memory, which matters for a long `List`.
        let children = Vec::with_capacity(count(root));
        let mut outline =
            Self { root: Spot { start: root.offset as u32, node: root.index }, children };
        outline.add_children(root);
        // Of two equal keys the later one counts, so the sort has to be stable.
        outline.children.sort_by_key(|(hash, _)| *hash);
        outline
    }

    fn add_children(&mut self, parent: Node<'_>) {
        parent.for_each_child(&mut |step, start, child| {
            self.children
                .push((hash(parent.index, &step), Spot { start: start as u32, node: child.index }));
            self.add_children(child);
        });
    }

    /// The value at a path and `true`, or else the nearest value around that path and `false`.
    pub fn nearest(&self, path: &[Segment]) -> (Spot, bool) {
        let found = path.iter().try_fold(self.root, |parent, step| {
            let wanted = hash(parent.node, step);
            let end = self.children.partition_point(|(hash, _)| *hash <= wanted);
            let last = self.children[..end].last().filter(|(hash, _)| *hash == wanted);
            last.map(|(_, spot)| *spot).ok_or(parent)
        });
        found.map_or_else(|nearest| (nearest, false), |spot| (spot, true))
    }
}

#[cfg(test)]
mod tests {
    use crdsmith_engine::Pointer;

    use super::*;
    use crate::load::{limits::Budget, tape::Tape};

    #[test]
    fn a_path_leads_to_the_key_whose_value_counts() {
        let text = "base: &b {size: 1}\nmerged: {size: 2, <<: *b}\ntwice: {a: 3}\ntwice: {b: 4}\n";
        let tape = Tape::parse(text, &Budget::default()).unwrap();
        let outline = Outline::of(tape.root().unwrap());
        for (path, written, exists) in [
            (["merged", "size"], "size: 1", true),
            (["twice", "b"], "b: 4", true),
            (["twice", "a"], "twice: {b", false),
        ] {
            let (spot, found) = outline.nearest(&Pointer::from_iter(path).0);
            assert_eq!((Some(spot.start()), found), (text.find(written), exists), "{path:?}");
        }
    }
}
