//! Requests to the scale subresource.
//!
//! The server presents every kind's replicas as an `autoscaling/v1` `Scale`, built from the paths in
//! the CRD (`scaleFromCustomResource` in apiextensions-apiserver's `registry/customresource`).

use k8s_openapi::api::autoscaling::v1::Scale;
use kube::api::{Patch, PatchParams};
use kube::{Api, Error, Result};
use serde_json::json;

use super::ScaleSubresource;
use super::endpoint::managed;
use crate::Value;
use crate::signposts::is_generated_or_has_an_override_with_replace as OfOurKind;

/// An object's replicas, as the scale subresource reports them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Replicas {
    /// How many the spec asks for. Zero is `Some(0)`; `None` means that the spec does not say.
    pub desired: Option<i64>,
    /// How many the status reports.
    pub current: i64,
    /// The label selector for the object's pods, if it has one.
    pub selector: Option<String>,
    /// The object's `resourceVersion`, for [`ScaleApi::scale_if_unchanged`].
    pub resource_version: String,
}

impl Replicas {
    /// The replicas of an object that is already at hand.
    pub fn of<K: ScaleSubresource>(object: &K) -> Self {
        Self {
            desired: object.desired_replicas(),
            current: object.current_replicas(),
            selector: object.label_selector(),
            resource_version: object.meta().resource_version.clone().unwrap_or_default(),
        }
    }

    fn of_scale(scale: Scale) -> Self {
        let status = scale.status.unwrap_or_default();
        Self {
            // The server leaves out a zero, and sends no `Scale` at all for unset replicas.
            desired: Some(scale.spec.unwrap_or_default().replicas.unwrap_or(0).into()),
            current: status.replicas.into(),
            selector: status.selector,
            resource_version: scale.metadata.resource_version.unwrap_or_default(),
        }
    }
}

/// Typed reads and writes of the scale subresource.
///
/// ```no_run
/// use crdsmith_runtime::prelude::*;
///
/// async fn add_one<K: ScaleSubresource>(api: &kube::Api<K>, name: &str) -> kube::Result<()> {
///     let Replicas { desired, resource_version, .. } = api.replicas(name).await?;
///     // A conflict if anything wrote to the object since the read.
///     api.scale_if_unchanged(name, desired.unwrap_or(0) + 1, &resource_version).await?;
///     Ok(())
/// }
/// ```
pub trait ScaleApi<K> {
    /// Reads the replicas. Where the spec leaves them unset, this also reads the object itself.
    fn replicas(&self, name: &str) -> impl Future<Output = Result<Replicas>> + Send
    where
        K: ScaleSubresource;

    /// Sets the replicas that the spec asks for.
    fn scale_to(&self, name: &str, replicas: i64) -> impl Future<Output = Result<Replicas>> + Send
    where
        K: ScaleSubresource;

    /// Like [`ScaleApi::scale_to`], but fails with a conflict unless the object still has this
    /// `resourceVersion`.
    fn scale_if_unchanged(
        &self,
        name: &str,
        replicas: i64,
        resource_version: &str,
    ) -> impl Future<Output = Result<Replicas>> + Send
    where
        K: ScaleSubresource;
}

// The bound is on each method, because rustc shows our message only for a bound there.
impl<K> ScaleApi<K> for Api<K>
where
    Self: OfOurKind<K>,
{
    async fn replicas(&self, name: &str) -> Result<Replicas>
    where
        K: ScaleSubresource,
    {
        match self.get_scale(name).await {
            // This is how the server answers when the replicas are unset.
            Err(Error::Api(error)) if error.code == 500 => match self.get(name).await {
                Ok(object) if object.desired_replicas().is_none() => Ok(Replicas::of(&object)),
                // Either they have just been set, or the fault is another.
                Ok(_) => self.get_scale(name).await.map(Replicas::of_scale),
                Err(error) => Err(error),
            },
            result => result.map(Replicas::of_scale),
        }
    }

    async fn scale_to(&self, name: &str, replicas: i64) -> Result<Replicas>
    where
        K: ScaleSubresource,
    {
        let patch = patch(replicas, None)?;
        self.patch_scale(name, &managed(&PatchParams::default()), &patch)
            .await
            .map(Replicas::of_scale)
    }

    async fn scale_if_unchanged(
        &self,
        name: &str,
        replicas: i64,
        resource_version: &str,
    ) -> Result<Replicas>
    where
        K: ScaleSubresource,
    {
        let patch = patch(replicas, Some(resource_version))?;
        self.patch_scale(name, &managed(&PatchParams::default()), &patch)
            .await
            .map(Replicas::of_scale)
    }
}

/// A merge patch, because the server answers an apply to this subresource with a 500.
fn patch(replicas: i64, resource_version: Option<&str>) -> Result<Patch<Value>> {
    let mut patch = json!({"spec": {"replicas": replicas}});
    match resource_version {
        // The server would take these as no condition at all.
        Some(blank @ ("" | "0")) => {
            let message = format!("{blank:?} is not the resourceVersion of an object");
            return Err(Error::BuildRequest(kube::core::request::Error::Validation(message)));
        }
        Some(version) => patch["metadata"]["resourceVersion"] = version.into(),
        None => {}
    }
    Ok(Patch::Merge(patch))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_condition_that_the_server_would_ignore_is_refused() {
        let body = json!({"metadata": {"resourceVersion": "7"}, "spec": {"replicas": 0}});
        assert!(matches!(patch(0, Some("7")), Ok(Patch::Merge(sent)) if sent == body));
        for blank in ["", "0"] {
            assert!(matches!(patch(0, Some(blank)), Err(Error::BuildRequest(_))));
        }
    }

    #[test]
    fn a_scale_without_replicas_means_zero() {
        assert_eq!(Replicas::of_scale(Scale::default()).desired, Some(0));
    }
}
