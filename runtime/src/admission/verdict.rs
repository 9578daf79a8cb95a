//! What a validator has to say.

use super::{Hookable, field::FaultPath};
use crate::partial::{Cursor, Part, paths::Route};
use crate::{Cause, Reason, Value};

/// The causes for which a validator refuses a write, if any, and its warnings.
///
/// Each cause is at a path that starts with [`Request::path`](super::Request::path). The client sees
/// it in the server's own form: `spec.replicas: Invalid value: 4: must be odd`.
///
/// ```
/// use crdsmith_runtime::admission::Verdict;
///
/// let mut verdict = Verdict::new();
/// verdict.warn("MySQL 5 is no longer supported");
/// assert!(verdict.is_allowed());
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "a verdict counts only if the validator returns it"]
pub struct Verdict {
    faults: Vec<Fault>,
    pub(super) warnings: Vec<String>,
}

#[derive(Clone, Debug)]
struct Fault {
    reason: Reason,
    route: Route,
    detail: String,
}

impl Verdict {
    /// Allows the write, so far.
    pub fn new() -> Self {
        Self::default()
    }

    /// Refuses the value at a path. The client is shown that value, if it is a scalar.
    pub fn invalid<T: Part>(&mut self, path: Cursor<'_, T>, detail: impl Into<String>) {
        self.refuse(Reason::Invalid, path, detail);
    }

    /// Refuses the write for lacking a field.
    pub fn required<T: Part>(&mut self, path: Cursor<'_, T>, detail: impl Into<String>) {
        self.refuse(Reason::Required, path, detail);
    }

    /// Refuses to have a field set or changed. It shows no value, so it also suits a secret.
    pub fn forbidden<T: Part>(&mut self, path: Cursor<'_, T>, detail: impl Into<String>) {
        self.refuse(Reason::Forbidden, path, detail);
    }

    /// Refuses the write for any of the server's reasons.
    pub fn refuse<T: Part>(
        &mut self,
        reason: Reason,
        path: Cursor<'_, T>,
        detail: impl Into<String>,
    ) {
        self.faults.push(Fault { reason, route: Route::of(&path), detail: detail.into() });
    }

    /// Tells the client something, whether or not the write is allowed.
    pub fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
    }

    /// Whether it has no cause.
    pub fn is_allowed(&self) -> bool {
        self.faults.is_empty()
    }

    /// Its warnings.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Its causes as the client would get them, given the object that was judged.
    pub fn causes<K: Hookable<Origin>, Origin>(&self, object: &K) -> Vec<Cause> {
        let (object, table) =
            (serde_json::to_value(object).unwrap_or_default(), K::access().facts.table);
        let word = |(field, reason, detail): (FaultPath, _, _)| {
            field.cause(table, &object, reason, detail)
        };
        self.faults_in(&object).map(word).collect()
    }

    /// Each cause's field in this object, with its reason and detail.
    pub(super) fn faults_in(
        &self,
        object: &Value,
    ) -> impl Iterator<Item = (FaultPath, Reason, &str)> {
        self.faults.iter().map(|it| (FaultPath(it.route.steps_in(object)), it.reason, &*it.detail))
    }
}
