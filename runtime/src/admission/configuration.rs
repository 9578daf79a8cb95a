//! The objects that have an API server call a program's hooks.

use std::fmt;

use crdsmith_engine::convert::Guards;
use k8s_openapi::ByteString;
use k8s_openapi::api::admissionregistration::v1::{
    MutatingWebhookConfiguration, ValidatingWebhookConfiguration,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelectorRequirement;
use serde_json::{Value, json};

use super::{Hook, Hooks, hook::Stage};
use crate::convert::Conversions;
use crate::resource::CustomResourceDefinition;

/// The Service in front of a program's webhook server.
///
/// ```
/// use crdsmith_runtime::admission::{Hooks, Service};
///
/// let service = Service::new("databases", "operator").port(8443);
/// let manifest = Hooks::new().configurations(&service).to_string(); // For `kubectl apply`.
/// assert!(manifest.contains(r#""cert-manager.io/inject-ca-from": "databases/operator""#));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Service {
    namespace: String,
    name: String,
    port: u16,
    ca_bundle: Option<ByteString>,
}

impl Service {
    /// One on port 443. cert-manager is asked to fill in the authority of the Certificate that has
    /// the same namespace and name, as it is in a generated `deploy/certificate.yaml`.
    pub fn new(namespace: impl Into<String>, name: impl Into<String>) -> Self {
        Self { namespace: namespace.into(), name: name.into(), port: 443, ca_bundle: None }
    }

    /// Names another port of the Service.
    pub fn port(mut self, port: u16) -> Self {
        self.port = port;
        self
    }

    /// Gives the authority's certificate as PEM, and asks nothing of cert-manager.
    pub fn ca_bundle(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.ca_bundle = Some(ByteString(pem.into()));
        self
    }

    /// The configurations that guard carried data, for a program that serves `CONVERSIONS` and has
    /// neither hooks nor a generated `deploy/admission.yaml`. [`Hooks::configurations`] includes them.
    ///
    /// They cover each of `crds` whose `conversion` names this Service, and are named
    /// `0-<service>.<namespace>`. The group `crdsmith:restorers` may restore backups.
    pub fn guards(
        &self,
        crds: impl IntoIterator<Item = CustomResourceDefinition>,
    ) -> Configurations {
        let is_converted_here = |crd: &CustomResourceDefinition| {
            let named = &json!(crd.spec.conversion)["webhook"]["clientConfig"]["service"];
            named["namespace"] == self.namespace && named["name"] == self.name
        };
        let crds = Vec::from_iter(crds.into_iter().filter(is_converted_here));
        let resources = crds.iter().map(|crd| (&*crd.spec.group, &*crd.spec.names.plural));
        self.guards_of(&Vec::from_iter(resources))
    }

    /// The group and plural of each generated kind that the program behind this Service converts.
    ///
    /// The guards fail closed, so they must stay off another project's kind, whose CRD names that
    /// project's Service or none. But a program that converts does so for some CRD.
    fn converted(&self, conversions: Conversions) -> Vec<(&'static str, &'static str)> {
        let all = || conversions.crds.iter();
        let here = (&*self.namespace, &*self.name);
        let wanted = all().any(|crd| crd.service == Some(here)).then_some(here);
        all().filter(|crd| crd.service == wanted).map(|crd| (crd.group, crd.plural)).collect()
    }

    fn guards_of(&self, resources: &[(&str, &str)]) -> Configurations {
        Configurations::guarding(resources, &self.metadata("0-"), |path| self.client_config(path))
    }

    fn metadata(&self, prefix: &str) -> Value {
        let Self { namespace, name, .. } = self;
        let mut metadata = json!({"name": format!("{prefix}{name}.{namespace}")});
        if self.ca_bundle.is_none() {
            metadata["annotations"]["cert-manager.io/inject-ca-from"] =
                format!("{namespace}/{name}").into();
        }
        metadata
    }

    fn client_config(&self, path: &str) -> Value {
        let Self { namespace, name, port, ca_bundle } = self;
        let service = json!({"namespace": namespace, "name": name, "port": port, "path": path});
        json!({"service": service, "caBundle": ca_bundle})
    }
}

/// The objects that register a program's hooks and guards. It prints as a manifest for `kubectl apply`.
///
/// There is always one of each sort, so that applying them also removes a hook that the program has dropped.
/// [`Service`] has an example.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Configurations {
    /// The mutators.
    pub mutating: MutatingWebhookConfiguration,
    /// The validators.
    pub validating: ValidatingWebhookConfiguration,
    /// The guards of carried data, if the program [converts](Hooks::convert). They are objects of their
    /// own, because the server calls mutators in the order of those objects' names. Apply them too.
    pub guards: Option<Box<Self>>,
}

impl Configurations {
    /// Both, with this metadata and these lists of webhooks.
    pub(crate) fn new(metadata: &Value, mutating: Value, validating: Value) -> Self {
        const VALID: &str = "these have the form of a configuration";
        let object = |webhooks| json!({"metadata": metadata, "webhooks": webhooks});
        Self {
            mutating: serde_json::from_value(object(mutating)).expect(VALID),
            validating: serde_json::from_value(object(validating)).expect(VALID),
            guards: None,
        }
    }

    /// Those that guard these kinds, each given by its group and plural. The name in `metadata` must
    /// begin with `0-`, which puts the guard before every other mutator.
    pub(crate) fn guarding(
        resources: &[(&str, &str)],
        metadata: &Value,
        client_config: impl Fn(&str) -> Value,
    ) -> Self {
        let guards = Guards { resources, ..Guards::default() };
        let [mutating, validating] = guards.webhooks("carried.crdsmith", client_config);
        Self::new(metadata, mutating, validating)
    }
}

impl fmt::Display for Configurations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs = [self].into_iter().chain(self.guards.as_deref());
        let items =
            Value::from_iter(pairs.flat_map(|it| [json!(it.mutating), json!(it.validating)]));
        write!(f, "{:#}", json!({"apiVersion": "v1", "kind": "List", "items": items}))
    }
}

impl Hooks {
    /// The configurations that have the API server call these hooks through a Service.
    /// They are named `hooks.<service>.<namespace>`.
    ///
    /// With [`convert`](Self::convert) they include the guards of carried data, named
    /// `0-<service>.<namespace>`, unless a generated `deploy/admission.yaml` has those for this Service.
    /// They cover each generated CRD whose `conversion` names this Service. If none does, they cover
    /// those that name no Service, since a patch is then likely to add it.
    pub fn configurations(&self, service: &Service) -> Configurations {
        // Mutators run in the order of these names, and the guard of carried data, `0-…`, is first.
        let hooks = self.configurations_with(
            &service.metadata("hooks."),
            Some(&service.namespace),
            |path| service.client_config(path),
        );
        // The generated guards have the same names, and know the restorers of `crdsmith.toml`.
        let here = Some((&*service.namespace, &*service.name));
        let is_generated =
            |it: &Conversions| it.has_manifests && it.crds.iter().all(|crd| crd.service == here);
        let to_register = self.conversions.filter(|it| !is_generated(it));
        let guards = to_register.map(|it| Box::new(service.guards_of(&service.converted(it))));
        Configurations { guards, ..hooks }
    }

    /// The same for any `clientConfig`, which is made from a hook's path. `namespace` is the program's own.
    pub(crate) fn configurations_with(
        &self,
        metadata: &Value,
        namespace: Option<&str>,
        client_config: impl Fn(&str) -> Value,
    ) -> Configurations {
        let [mutating, validating] = [Stage::Mutate, Stage::Validate].map(|stage| {
            let hooks = self.all.iter().filter(|hook| hook.stage == stage);
            hooks.map(|hook| webhook(hook, namespace, client_config(&hook.path()))).collect()
        });
        Configurations::new(metadata, mutating, validating)
    }
}

fn webhook(hook: &Hook, namespace: Option<&str>, client_config: Value) -> Value {
    let mut namespaces = hook.namespaces.clone();
    if hook.spares_own_namespaces {
        let spared = LabelSelectorRequirement {
            key: "kubernetes.io/metadata.name".into(),
            operator: "NotIn".into(),
            values: Some(["kube-system"].into_iter().chain(namespace).map(str::to_owned).collect()),
        };
        namespaces.get_or_insert_default().match_expressions.get_or_insert_default().push(spared);
    }
    let plural = &hook.resource.plural;
    let status = hook.sees_status.then(|| format!("{plural}/status"));
    json!({
        "name": hook.name(),
        "clientConfig": client_config,
        "admissionReviewVersions": ["v1"],
        "rules": [{
            "apiGroups": [hook.resource.group],
            "apiVersions": [hook.resource.version],
            "resources": Vec::from_iter([plural.clone()].into_iter().chain(status)),
            "operations": hook.operations,
        }],
        // With `Equivalent`, the server converts a write in any other version to the hook's.
        "matchPolicy": if hook.is_exact { "Exact" } else { "Equivalent" },
        "namespaceSelector": namespaces,
        "objectSelector": hook.objects,
        "matchConditions": Some(&hook.conditions).filter(|it| !it.is_empty()),
        "failurePolicy": hook.failure,
        // A validating webhook has no such field, and reading it drops this.
        "reinvocationPolicy": hook.reinvocation,
        "sideEffects": "NoneOnDryRun",
        // At least a second more than ours, so that the client gets our message and not a broken call.
        "timeoutSeconds": hook.timeout.as_millis().div_ceil(1000) as u64 + 1,
    })
}
