//! One function, and the writes that it is called for.

use std::{fmt, sync::Arc, time::Duration};

use k8s_openapi::api::admissionregistration::v1::MatchCondition;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{ApiResource, TypeMeta};
use serde::Serialize;

use super::call::{Call, Mutator, Validator};
use super::kinds::{AnyKind, Hookable, KindAccess, KindFacts};
use super::{Answer, Operation, Request, Result, Verdict};
use crate::Value;

/// A mutator or a validator with settings of its own, for [`Hooks::with`](super::Hooks::with).
///
/// By default it is called for each create and update of its kind, in any version.
///
/// ```
/// use crdsmith_runtime::CustomObject;
/// use crdsmith_runtime::admission::{Hook, Operation, Request, Verdict};
///
/// fn never_delete<K: CustomObject>() -> Hook {
///     let refuse = async |_: &K, request: &Request<K>| {
///         let mut verdict = Verdict::new();
///         verdict.forbidden(request.path(), "these are kept for ever");
///         Ok(verdict)
///     };
///     Hook::validating(refuse).operations([Operation::Delete])
/// }
/// ```
#[derive(Clone)]
#[must_use = "a hook is called only once it is in `Hooks`"]
pub struct Hook {
    function: Arc<dyn Call>,
    pub(super) stage: Stage,
    pub(super) resource: ApiResource,
    /// Counts from 1 among the hooks of its stage, kind and version.
    pub(super) number: usize,
    pub(super) operations: Vec<Operation>,
    pub(super) sees_status: bool,
    pub(super) is_exact: bool,
    pub(super) namespaces: Option<LabelSelector>,
    pub(super) objects: Option<LabelSelector>,
    /// Whether `kube-system` and the namespace of the program's Service pass it by.
    pub(super) spares_own_namespaces: bool,
    pub(super) conditions: Vec<MatchCondition>,
    pub(super) reinvocation: ReinvocationPolicy,
    pub(crate) failure: FailurePolicy,
    pub(crate) timeout: Duration,
}

/// Whether a mutator is called again after a later one has changed the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum ReinvocationPolicy {
    /// It is called once for each write. This is the default.
    Never,
    /// It may be called a second time, and so must leave alone an object that it has already changed.
    IfNeeded,
}

/// What becomes of a write when a hook cannot be reached, takes too long or panics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum FailurePolicy {
    /// The write is refused. This is the default.
    Fail,
    /// The write goes ahead without the hook. An error that the hook returns still refuses it.
    Ignore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    Mutate,
    Validate,
}

impl Hook {
    /// Calls a function that may change the object, before the server validates it.
    pub fn mutating<K: Hookable<Origin>, Origin>(
        function: impl AsyncFn(&mut K, &Request<K>) -> Result + Send + Sync + 'static,
    ) -> Self {
        Self::new(Arc::new(Mutator(function, K::access())), Stage::Mutate, K::access().facts)
    }

    /// Calls a function that may refuse the object, after every mutator and the schema.
    pub fn validating<K: Hookable<Origin>, Origin>(
        function: impl AsyncFn(&K, &Request<K>) -> Result<Verdict> + Send + Sync + 'static,
    ) -> Self {
        Self::new(Arc::new(Validator(function, K::access())), Stage::Validate, K::access().facts)
    }

    /// As [`Self::mutating`], for any other kube resource, such as a kind from another project's crate.
    /// Nothing is known of its schema or its other versions.
    pub fn mutating_resource<K: AnyKind>(
        function: impl AsyncFn(&mut K, &Request<K>) -> Result + Send + Sync + 'static,
    ) -> Self {
        let access = KindAccess::<K>::of_any;
        Self::new(Arc::new(Mutator(function, access())), Stage::Mutate, access().facts)
    }

    /// Likewise for [`Self::validating`].
    pub fn validating_resource<K: AnyKind>(
        function: impl AsyncFn(&K, &Request<K>) -> Result<Verdict> + Send + Sync + 'static,
    ) -> Self {
        let access = KindAccess::<K>::of_any;
        Self::new(Arc::new(Validator(function, access())), Stage::Validate, access().facts)
    }

    fn new(function: Arc<dyn Call>, stage: Stage, facts: KindFacts) -> Self {
        Self {
            function,
            stage,
            resource: facts.resource,
            number: 1,
            operations: vec![Operation::Create, Operation::Update],
            sees_status: false,
            is_exact: false,
            namespaces: None,
            objects: None,
            spares_own_namespaces: facts.is_built_in,
            conditions: Vec::new(),
            reinvocation: ReinvocationPolicy::Never,
            failure: FailurePolicy::Fail,
            timeout: Duration::from_secs(9),
        }
    }

    /// Calls it for these only. For a deletion it gets the stored object, and cannot change that.
    pub fn operations(mut self, operations: impl IntoIterator<Item = Operation>) -> Self {
        self.operations = operations.into_iter().collect();
        self
    }

    /// Calls it for updates at `/status` too.
    pub fn status(mut self) -> Self {
        self.sees_status = true;
        self
    }

    /// Calls it only for writes in its type's own version. **The others then pass it by,** so give
    /// each served version a hook.
    ///
    /// If the program [converts](super::Hooks::convert), its guard then refuses a create in another
    /// version that carries values of this one.
    pub fn own_version_only(mut self) -> Self {
        self.is_exact = true;
        self
    }

    /// Calls it only in namespaces whose labels match.
    pub fn namespace_selector(mut self, selector: impl Into<LabelSelector>) -> Self {
        self.namespaces = Some(selector.into());
        self
    }

    /// Calls it only for objects whose labels match, before the write or after it.
    pub fn object_selector(mut self, selector: impl Into<LabelSelector>) -> Self {
        self.objects = Some(selector.into());
        self
    }

    /// Calls a hook on a built-in kind in `kube-system` and in its Service's own namespace too. By default
    /// it is not, **since a cluster could not start the hook's own pods while the hook is down.**
    pub fn in_system_namespaces(mut self) -> Self {
        self.spares_own_namespaces = false;
        self
    }

    /// Calls it only for requests for which this CEL expression is true, such as
    /// `request.userInfo.username != 'system:admin'`. With several, all must be.
    pub fn match_condition(
        mut self,
        name: impl Into<String>,
        expression: impl Into<String>,
    ) -> Self {
        self.conditions.push(MatchCondition { name: name.into(), expression: expression.into() });
        self
    }

    /// Says whether a mutator is called again after a later one. A validator is always called once, at the end.
    pub fn reinvocation_policy(mut self, policy: ReinvocationPolicy) -> Self {
        self.reinvocation = policy;
        self
    }

    /// Says what becomes of a write when the hook cannot be reached, takes too long or panics.
    pub fn failure_policy(mut self, policy: FailurePolicy) -> Self {
        self.failure = policy;
        self
    }

    /// Refuses a write once the hook has taken this long, in place of 9 seconds.
    /// More than 29 counts as 29, since the server waits for no webhook longer than 30.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout.min(Duration::from_secs(29));
        self
    }

    /// Its type, if it judges what is written in that version and sees no write in another.
    pub(crate) fn exact_type(&self) -> Option<TypeMeta> {
        let sees_writes = self.operations.iter().any(|it| *it != Operation::Delete);
        let ApiResource { api_version, kind, .. } = self.resource.clone();
        (self.is_exact && sees_writes).then_some(TypeMeta { api_version, kind })
    }

    /// `validate`, or `validate-2` for the second of its kind and version.
    fn label(&self) -> String {
        let verb = if self.stage == Stage::Mutate { "mutate" } else { "validate" };
        if self.number == 1 { verb.to_owned() } else { format!("{verb}-{}", self.number) }
    }

    /// The group of Pods has no name, but a path and a webhook's name need one.
    fn group(&self) -> &str {
        if self.resource.group.is_empty() { "core" } else { &self.resource.group }
    }

    /// Where it is served. Clusters keep this, so its form may never change.
    pub(crate) fn path(&self) -> String {
        let (group, ApiResource { version, plural, .. }) = (self.group(), &self.resource);
        format!("/{}/{group}/{version}/{plural}", self.label())
    }

    /// What the server calls it in a refusal.
    pub(crate) fn name(&self) -> String {
        let (group, ApiResource { version, plural, .. }) = (self.group(), &self.resource);
        format!("{}.{plural}.{version}.{group}", self.label())
    }

    /// Answers the `request` of an AdmissionReview.
    pub(crate) async fn answer(&self, request: &Value) -> Answer {
        self.function.call(request).await.unwrap_or_else(|early| early)
    }
}

impl fmt::Debug for Hook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Hook").field(&self.name()).finish()
    }
}
