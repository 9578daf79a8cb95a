//! Refuses a job that the process has no memory for.
//!
//! The limits bound what it takes to read an input. To check CRDs and generate their code takes several
//! times that, which most machines have, so no fixed limit would be fair. But an allocation that fails
//! aborts the program. So the need is estimated, and asked for once, in a way that may fail.

use std::{collections::BTreeMap, hint::black_box};

use super::{Need, Packed, tape::Node};
use crate::{Diagnostic, Place, parallel};

/// A job that needs less than this is not worth the question.
const SMALL: usize = 64 << 20;

/// What is to be done with some CRDs, all held at once.
#[derive(Clone, Copy)]
pub(crate) enum Job {
    Check,
    Generate,
}

impl Job {
    /// The bytes that it takes for each key or value, and for each byte of their text. These are fitted
    /// to the peak memory of runs on hundreds of published CRDs.
    fn rates(self) -> [usize; 2] {
        match self {
            Self::Check => [300, 3],
            Self::Generate => [440, 5],
        }
    }

    /// Whether the process may have the memory that this job needs.
    pub fn check_room(self, crds: &[Packed]) -> Result<(), Diagnostic> {
        // Copies of a kind are merged as they are read, so only the largest counts.
        let mut by_kind = BTreeMap::new();
        for crd in crds.iter().filter(|crd| crd.need > Need::Names) {
            let bytes = crd.content.as_ref().map_or(0, |parsed| self.cost(parsed.node.get()));
            let largest = by_kind.entry(crd.names.key()).or_insert(0);
            *largest = bytes.max(*largest);
        }
        let heap = by_kind.values().fold(0, |sum: usize, bytes| sum.saturating_add(*bytes));
        let (needed, mut trial) = (heap.saturating_add(parallel::stack_space()), Vec::<u8>::new());
        if heap < SMALL || black_box(&mut trial).try_reserve_exact(needed).is_ok() {
            // Otherwise the compiler may leave the allocation out.
            black_box(&trial);
            return Ok(());
        }
        let error = Place::default().error(format!(
            "these {} kinds need about {} MiB more memory, which is beyond this process's limit",
            by_kind.len(),
            needed >> 20
        ));
        Err(error.help("choose fewer with `--include` or `--exclude`, or raise the limit"))
    }

    fn cost(self, node: Node<'_>) -> usize {
        let [per_node, per_byte] = self.rates();
        let own = per_node + per_byte * node.text().map_or(0, str::len);
        node.items().fold(own, |sum, item| sum.saturating_add(self.cost(item)))
    }
}
