//! All that a program registers.

use super::{Hook, Hookable, Request, Result, Verdict};
use crate::convert::Conversions;

/// A program's hooks, from which both its server's paths and the cluster's
/// [configurations](Hooks::configurations) are made. The [module](super) has an example.
#[derive(Clone, Debug, Default)]
#[must_use = "hooks are called only once a server or a test cluster has them"]
pub struct Hooks {
    pub(crate) all: Vec<Hook>,
    pub(crate) conversions: Option<Conversions>,
}

impl Hooks {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a function that may change each object of its type as it is created or updated.
    /// Mutators run in the order in which they are added.
    ///
    /// The server has not validated the object yet. In a generated type, a required field that is missing reads as zero,
    /// `false` or empty: use [`fill`](super::fill) to supply it.
    pub fn mutate<K: Hookable<Origin>, Origin>(
        self,
        function: impl AsyncFn(&mut K, &Request<K>) -> Result + Send + Sync + 'static,
    ) -> Self {
        self.with(Hook::mutating(function))
    }

    /// Adds a function that may refuse each object of its type as it is created or updated.
    pub fn validate<K: Hookable<Origin>, Origin>(
        self,
        function: impl AsyncFn(&K, &Request<K>) -> Result<Verdict> + Send + Sync + 'static,
    ) -> Self {
        self.with(Hook::validating(function))
    }

    /// Adds a hook that has settings of its own.
    pub fn with(mut self, mut hook: Hook) -> Self {
        let is_alike = |other: &&Hook| other.stage == hook.stage && other.resource == hook.resource;
        hook.number = self.all.iter().filter(is_alike).count() + 1;
        self.all.push(hook);
        self
    }

    /// Also serves the generated `CONVERSIONS`, and the webhooks that guard what they carry.
    /// [`configurations`](Self::configurations) then registers those with the hooks.
    pub fn convert(mut self, conversions: Conversions) -> Self {
        self.conversions = Some(conversions);
        self
    }
}
