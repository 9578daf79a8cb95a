//! The cursors for the metadata that a client may write.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;

use super::{Keyed, Map, Set, Whole};

mod _cursors {
    crate::__crdsmith_cursor_methods! {
        "annotations" => annotations;
        "finalizers" => finalizers;
        "generateName" => generate_name;
        "labels" => labels;
        "name" => name;
        "namespace" => namespace;
        "ownerReferences" => owner_references;
        "resourceVersion" => resource_version;
        "uid" => uid;
    }
}

crate::__crdsmith_cursors! {
    crate::ObjectMeta;
    annotations: Map<Whole<String>>;
    finalizers: Set<String>;
    generate_name: Whole<String>;
    labels: Map<Whole<String>>;
    name: Whole<String>;
    namespace: Whole<String>;
    owner_references: Keyed<Whole<OwnerReference>, (String,)>;
    resource_version: Whole<String>;
    uid: Whole<String>;
}
