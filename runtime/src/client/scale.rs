//! The scale subresource.

use std::fmt::Debug;

use k8s_openapi::api::autoscaling::v1::Scale;
use kube::api::{Patch, PatchParams};
use kube::{Api, Error, Resource, Result};
use serde::de::DeserializeOwned;

use super::super::wire::{self, Struct, Wire};
use super::super::{Object, Value};

/// A version of a kind that declares the scale subresource.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no scale subresource",
    note = "this version of its CRD does not declare `subresources.scale`"
)]
pub trait ScaleSubresource:
    Resource<DynamicType = ()> + Struct + Clone + Debug + DeserializeOwned + Send + Sync + 'static
{
    /// The keys of `specReplicasPath`.
    const SPEC_REPLICAS_PATH: &'static [&'static str];
    /// The keys of `statusReplicasPath`.
    const STATUS_REPLICAS_PATH: &'static [&'static str];
    /// The keys of `labelSelectorPath`, if the CRD gives one.
    const LABEL_SELECTOR_PATH: Option<&'static [&'static str]> = None;

    /// The replicas that the spec asks for, unless it leaves them unset.
    fn desired_replicas(&self) -> Option<i64> {
        wire::lookup(self.view(), Self::SPEC_REPLICAS_PATH).as_i64()
    }

    /// The replicas that the status reports. Unset is 0, as it is to the server.
    fn current_replicas(&self) -> i64 {
        wire::lookup(self.view(), Self::STATUS_REPLICAS_PATH).as_i64().unwrap_or(0)
    }

    /// The label selector for the object's pods, if it has one.
    fn label_selector(&self) -> Option<String> {
        match wire::lookup(self.view(), Self::LABEL_SELECTOR_PATH?) {
            Value::String(selector) if !selector.is_empty() => Some(selector),
            _ => None,
        }
    }

    /// Sets the replicas that the spec asks for, in this value only.
    ///
    /// Missing parents of the field are made. If one of them has other required fields, this
    /// fails and changes nothing.
    fn set_desired_replicas(&mut self, replicas: i64) -> serde_json::Result<()> {
        let mut object = wire::to_value(self)?;
        *place(&mut object, Self::SPEC_REPLICAS_PATH)? = replicas.into();
        *self = serde_json::from_value(object)?;
        Ok(())
    }
}

#[inline]
fn place<'a>(mut value: &'a mut Value, path: &[&str]) -> serde_json::Result<&'a mut Value> {
    for key in path {
        if !value.is_null() && !value.is_object() {
            return Err(serde::de::Error::custom(format!(
                "the parent of `{key}` is not an object"
            )));
        }
        value = &mut value[key];
    }
    Ok(value)
}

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

    #[inline]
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
impl<K: Struct> ScaleApi<K> for Api<K> {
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
        self.patch_scale(name, &PatchParams::default(), &patch).await.map(Replicas::of_scale)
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
        self.patch_scale(name, &PatchParams::default(), &patch).await.map(Replicas::of_scale)
    }
}

/// A merge patch, because the server answers an apply to this subresource with a 500.
#[inline]
fn patch(replicas: i64, resource_version: Option<&str>) -> Result<Patch<Value>> {
    let mut patch = Value::Object(Object::new());
    patch["spec"]["replicas"] = replicas.into();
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
