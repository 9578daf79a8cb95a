//! The cursors for the metadata that a client may write.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;

use super::{Keyed, Map, Set, Whole};

crate::__crdsmith_cursors! {
    crate::ObjectMeta;
    "annotations" => annotations: Map<Whole<String>>;
    "finalizers" => finalizers: Set<String>;
    "generateName" => generate_name: Whole<String>;
    "labels" => labels: Map<Whole<String>>;
    "name" => name: Whole<String>;
    "namespace" => namespace: Whole<String>;
    "ownerReferences" => owner_references: Keyed<Whole<OwnerReference>, (String,)>;
    "resourceVersion" => resource_version: Whole<String>;
    "uid" => uid: Whole<String>;
}
