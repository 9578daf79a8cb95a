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
/// Allocators take address space in large steps, and the C library's takes some for each thread.
const SLACK: usize = 192 << 20;

/// What is to be done with some CRDs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Job {
    Check,
    Generate,
    /// Unlike the others, it holds only one CRD on each thread.
    Lint,
}

impl Job {
    /// The bytes that it takes for each key or value, and for each byte of their text. These are fitted
    /// to the peak memory of runs on hundreds of published CRDs.
    fn rates(self) -> [u64; 2] {
        match self {
            Self::Check => [300, 3],
            Self::Generate | Self::Lint => [440, 5],
        }
    }

    /// Whether the process may have the memory that this job needs.
    pub fn check_room(self, crds: &[Packed]) -> Result<(), Diagnostic> {
        let mut by_kind = BTreeMap::<_, Vec<Node<'_>>>::new();
        for crd in crds.iter().filter(|crd| crd.need > Need::Names) {
            let node = crd.content.as_ref().ok().map(|parsed| parsed.node.get());
            by_kind.entry(crd.names.key()).or_default().extend(node);
        }
        // One copy of each kind is kept. The others are held only while a thread works on them.
        let (mut kept, mut passing) = (0, Vec::new());
        for copies in by_kind.values() {
            let costs = copies.iter().map(|copy| self.cost(*copy));
            if self == Self::Lint {
                passing.extend(costs);
            } else {
                kept += costs.max().unwrap_or(0);
                passing.push(copies.iter().skip(1).map(|copy| Self::Check.cost(*copy)).sum());
            }
        }
        passing.sort_unstable();
        let heap = kept + passing.iter().rev().take(parallel::most_threads()).sum::<u64>();
        let heap = usize::try_from(heap).unwrap_or(usize::MAX);
        let needed = heap.saturating_add(parallel::stack_space() + SLACK);
        let mut trial = Vec::<u8>::new();
        if heap < SMALL || black_box(&mut trial).try_reserve_exact(needed).is_ok() {
            // Otherwise the compiler may leave the allocation out.
            black_box(&trial);
            return Ok(());
        }
        let error = Place::default().error(format!(
            "the chosen CRDs need about {} MiB more memory, which is beyond this process's limit",
            needed >> 20
        ));
        Err(error.help("choose fewer with `--include` or `--exclude`, or raise the limit"))
    }

    fn cost(self, node: Node<'_>) -> u64 {
        let [per_node, per_byte] = self.rates();
        let own = per_node + per_byte * node.text().map_or(0, str::len) as u64;
        own + node.items().map(|item| self.cost(item)).sum::<u64>()
    }
}
