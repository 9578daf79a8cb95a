//! The kinds that need no CRD.
//!
//! A group's name does not tell: `networking.k8s.io` is built in, and `gateway.networking.k8s.io` is not.

/// Each group with its kinds, in any of the releases 1.33 to 1.37, as k8s-openapi lists them.
const KINDS: &[(&str, &str)] = &[
    (
        "",
        "Binding ComponentStatus ConfigMap Endpoints Event LimitRange Namespace Node \
         PersistentVolume PersistentVolumeClaim Pod PodTemplate ReplicationController \
         ResourceQuota Secret Service ServiceAccount",
    ),
    (
        "admissionregistration.k8s.io",
        "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration \
         ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding \
         ValidatingWebhookConfiguration",
    ),
    ("apiextensions.k8s.io", "CustomResourceDefinition"),
    ("apiregistration.k8s.io", "APIService"),
    ("apps", "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet"),
    ("authentication.k8s.io", "SelfSubjectReview TokenRequest TokenReview"),
    (
        "authorization.k8s.io",
        "LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview \
         SubjectAccessReview",
    ),
    ("autoscaling", "HorizontalPodAutoscaler Scale"),
    ("batch", "CronJob Job"),
    ("certificates.k8s.io", "CertificateSigningRequest ClusterTrustBundle PodCertificateRequest"),
    ("coordination.k8s.io", "Lease LeaseCandidate"),
    ("discovery.k8s.io", "EndpointSlice"),
    ("events.k8s.io", "Event"),
    ("flowcontrol.apiserver.k8s.io", "FlowSchema PriorityLevelConfiguration"),
    ("internal.apiserver.k8s.io", "StorageVersion"),
    ("lifecycle.k8s.io", "Eviction EvictionRequest"),
    ("networking.k8s.io", "IPAddress Ingress IngressClass NetworkPolicy ServiceCIDR"),
    ("node.k8s.io", "RuntimeClass"),
    ("policy", "Eviction PodDisruptionBudget"),
    ("rbac.authorization.k8s.io", "ClusterRole ClusterRoleBinding Role RoleBinding"),
    (
        "resource.k8s.io",
        "DeviceClass DeviceTaintRule ResourceClaim ResourceClaimTemplate \
         ResourcePoolStatusRequest ResourceSlice",
    ),
    ("scheduling.k8s.io", "CompositePodGroup PodGroup PriorityClass Workload"),
    (
        "storage.k8s.io",
        "CSIDriver CSINode CSIStorageCapacity StorageClass VolumeAttachment \
         VolumeAttributesClass",
    ),
    ("storagemigration.k8s.io", "StorageVersionMigration"),
];

/// Whether the API server itself serves a kind.
pub(super) fn has(group: &str, kind: &str) -> bool {
    KINDS.iter().any(|(own, kinds)| *own == group && kinds.split(' ').any(|own| own == kind))
}

/// The group and the name of every such kind.
pub(super) fn names<'a>() -> impl Iterator<Item = (&'a str, &'a str)> {
    KINDS.iter().flat_map(|(group, kinds)| kinds.split(' ').map(|kind| (*group, kind)))
}

/// The name of every such kind.
pub(crate) fn kinds<'a>() -> impl Iterator<Item = &'a str> {
    names().map(|(_, kind)| kind)
}

/// Whether a group is that of the files that configure kustomize, kind, kubeadm, Skaffold or a part
/// of Kubernetes itself. They look like objects, and no server has them.
pub(super) fn is_local(group: &str) -> bool {
    group.ends_with(".config.k8s.io")
        || ["audit.k8s.io", "kind.x-k8s.io", "kubeadm.k8s.io", "skaffold"].contains(&group)
}
