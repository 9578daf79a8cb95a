//! The limits on input. For CRDs they hold for a whole run, however it is spread over files and
//! documents. Other objects are streamed, so there they hold for each document.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crate::diagnostic::{Diagnostic, Place};

/// The deepest nesting of maps and lists.
pub(super) const MAX_DEPTH: usize = 128;

const MIB: usize = 1 << 20;

/// A limit on the size of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// Bytes of text, as UTF-8.
    Bytes,
    /// YAML documents.
    Documents,
    /// Keys, values, lists and maps as they are written.
    Nodes,
    /// Keys, values, lists and maps in a document of objects, of which one at a time becomes a value.
    ListNodes,
    /// Nodes that aliases copy.
    AliasedNodes,
    /// Text that aliases copy.
    AliasedBytes,
    /// Bytes of a document that is to be converted.
    RewrittenBytes,
    /// Values in an object that is to be converted.
    RewrittenValues,
}

impl Limit {
    /// The largest amount that is allowed.
    pub const fn most(self) -> usize {
        match self {
            Self::Bytes => 160 * MIB,
            Self::Documents => 100_000,
            Self::Nodes => 5_000_000,
            Self::ListNodes => 20_000_000,
            Self::AliasedNodes => 500_000,
            Self::AliasedBytes | Self::RewrittenBytes => 32 * MIB,
            Self::RewrittenValues => 200_000,
        }
    }

    /// The error for passing this limit, with what to do about it.
    pub fn error(self, place: Place) -> Diagnostic {
        const SPLIT: &str = "give only the CRDs that you need, or generate several crates";
        const EXPAND: &str = "check that no alias is repeated within others by mistake";
        let (most, mib) = (self.most(), self.most() / MIB);
        let (message, help) = match self {
            Self::RewrittenValues => (
                format!("the object is larger than the limit of {most} values or 8 MB of text"),
                "convert it by hand",
            ),
            Self::Bytes | Self::RewrittenBytes => {
                (format!("the input is larger than the limit of {mib} MiB"), SPLIT)
            }
            Self::Documents => {
                (format!("the input has more than the limit of {most} documents"), SPLIT)
            }
            Self::Nodes => {
                (format!("the input has more than the limit of {most} keys and values"), SPLIT)
            }
            Self::ListNodes => (
                format!("the document has more than the limit of {most} keys and values"),
                "make each item a document of its own",
            ),
            Self::AliasedNodes => {
                (format!("aliases expand to more than the limit of {most} keys and values"), EXPAND)
            }
            Self::AliasedBytes => {
                (format!("aliases expand to more than the limit of {mib} MiB of text"), EXPAND)
            }
        };
        place.error(message).help(help)
    }
}

/// Why reading stops short.
#[derive(Debug)]
pub enum Overdrawn {
    /// This input passed the limit.
    Here(Limit),
    /// Another input passed a limit, and the error is reported there.
    Elsewhere,
}

/// What a run has used, which its threads share.
pub struct Budget {
    /// The limit that keys and values count against.
    pub nodes: Limit,
    used: [AtomicUsize; Limit::RewrittenValues as usize + 1],
    is_overdrawn: AtomicBool,
}

impl Default for Budget {
    fn default() -> Self {
        Self::new(Limit::Nodes)
    }
}

impl Budget {
    /// An unspent budget, whose keys and values count against the limit `nodes`.
    pub fn new(nodes: Limit) -> Self {
        Self { nodes, used: Default::default(), is_overdrawn: AtomicBool::new(false) }
    }

    pub(crate) fn spend(&self, limit: Limit, amount: usize) -> Result<(), Overdrawn> {
        let used = self.used[limit as usize].fetch_add(amount, Relaxed).saturating_add(amount);
        if used > limit.most() && !self.is_overdrawn.swap(true, Relaxed) {
            return Err(Overdrawn::Here(limit));
        }
        if self.is_overdrawn() { Err(Overdrawn::Elsewhere) } else { Ok(()) }
    }

    pub(crate) fn is_overdrawn(&self) -> bool {
        self.is_overdrawn.load(Relaxed)
    }
}
