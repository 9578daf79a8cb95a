//! The types that a hook can be a function of, and what is known of each.

use crdsmith_engine::convert::Kind;
use crdsmith_engine::managed::Structure;
use crdsmith_engine::schema::Schema;
use crdsmith_engine::validate::Version;
use kube::core::ApiResource;
use serde::{Serialize, de::DeserializeOwned};

use crate::wire::Struct;
use crate::{CustomObject, Value, own};

/// Any kube resource that is a Rust type.
pub trait AnyKind:
    kube::Resource<DynamicType = ()> + Serialize + DeserializeOwned + 'static
{
}

impl<K: kube::Resource<DynamicType = ()> + Serialize + DeserializeOwned + 'static> AnyKind for K {}

/// A kind that crdsmith has generated code for, or one of k8s-openapi's. `Origin` says which, and is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a kind that crdsmith has generated code for, nor one of k8s-openapi's",
    note = "for your own kube-derive type, generate from its CRD with `[[override]] kind = \"<Kind>\"` and `replace = \"crate::<path to {Self}>\"`",
    note = "for any other resource, use `Hook::mutating_resource` or `Hook::validating_resource`"
)]
pub trait Hookable<Origin>: AnyKind {
    /// What is known of it.
    #[doc(hidden)]
    fn access() -> KindAccess<Self>;
}

/// The origin of a [`CustomObject`].
pub enum FromCrd {}

/// The origin of k8s-openapi's kinds.
pub enum BuiltIn {}

impl<K: CustomObject> Hookable<FromCrd> for K {
    fn access() -> KindAccess<Self> {
        let facts = KindFacts {
            table: Some(K::table()),
            conversions: K::conversions(),
            ..KindAccess::<K>::of_any().facts
        };
        KindAccess { facts, read: K::from_json, as_generated: K::as_generated }
    }
}

// Generated kinds have k8s-openapi's `Resource` too, but never its `DeepMerge`.
impl<K: AnyKind + k8s_openapi::DeepMerge> Hookable<BuiltIn> for K {
    fn access() -> KindAccess<Self> {
        let mut access = KindAccess::of_any();
        access.facts.is_built_in = true;
        access
    }
}

/// How a hook reads a `K`.
pub struct KindAccess<K> {
    pub(super) facts: KindFacts,
    pub(super) read: fn(&Value) -> serde_json::Result<K>,
    pub(super) as_generated: fn(&K) -> Option<&dyn Struct>,
}

/// What is known of a kind, apart from its Rust type.
#[derive(Clone)]
pub(super) struct KindFacts {
    pub resource: ApiResource,
    pub is_built_in: bool,
    pub table: Option<&'static Version<'static>>,
    pub conversions: Option<&'static Kind<'static>>,
}

impl<K: AnyKind> KindAccess<K> {
    /// All that kube's traits and serde's give.
    pub(super) fn of_any() -> Self {
        let resource = ApiResource::erase::<K>(&());
        // The group of a CRD has a dot.
        let is_built_in = !resource.group.contains('.');
        let facts = KindFacts { resource, is_built_in, table: None, conversions: None };
        Self { facts, read: own::read, as_generated: |_| None }
    }
}

impl KindFacts {
    pub fn structure(&self) -> Structure<'static> {
        Structure(self.table.map_or(&Schema::ANY, |table| table.schema))
    }
}
