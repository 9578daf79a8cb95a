//! Serves a program's conversion and hooks within the test process, and has the cluster call them.

use std::net::SocketAddr;

use k8s_openapi::ByteString;
use k8s_openapi::api::admissionregistration::v1::{
    MutatingWebhookConfiguration, ValidatingWebhookConfiguration,
};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{DeleteParams, PostParams};
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, json};

use super::tether::random_text;
use super::{Error, cluster::apply, launch::Servers, wait::Patience};
use crate::admission::{Configurations, Hooks};
use crate::resource::CustomResourceDefinition;
use crate::webhook::{Handler, Options, Server};

/// A webhook server on loopback.
pub(super) struct Webhook {
    handler: Handler,
    address: SocketAddr,
    ca_bundle: ByteString,
}

impl Webhook {
    /// Serves on the current runtime until that ends, with the API server's own certificate.
    pub async fn start(handler: Handler, servers: &Servers) -> Result<Self, Error> {
        let folder = &servers.folder.path;
        let mut options = Options::new(folder.join("tls.crt"), folder.join("tls.key"));
        (options.port, options.tells_of_panics) = (0, true);
        let server = Server::bind(options, handler.clone()).await.map_err(std::io::Error::other)?;
        let address = server.address();
        tokio::spawn(server.serve(std::future::pending()));
        Ok(Self { handler, address, ca_bundle: ByteString(servers.ca_pem.clone().into()) })
    }

    fn client_config(&self, path: &str) -> Value {
        json!({"url": format!("https://{}{path}", self.address), "caBundle": self.ca_bundle})
    }

    /// The configurations of the program's own hooks.
    pub fn hooks(&self) -> Configurations {
        let hooks = Hooks { all: self.handler.hooks.clone(), conversions: None };
        hooks.configurations_with(&json!({"name": "hooks.test"}), None, |path| {
            self.client_config(path)
        })
    }

    /// Points a CRD at this server, if that converts its kind. Returns what is to guard the kind.
    pub fn connect(&self, crd: &mut CustomResourceDefinition) -> Option<Configurations> {
        let (group, names) = (&crd.spec.group, &crd.spec.names);
        let conversions = self.handler.conversions?;
        let converts = |version: &str| {
            let object = json!({"apiVersion": format!("{group}/{version}"), "kind": names.kind});
            matches!((conversions.kind_of)(&object), Ok(Some(_)))
        };
        if crd.spec.versions.len() < 2 || !crd.spec.versions.iter().any(|it| converts(&it.name)) {
            return None;
        }
        let client_config = self.client_config("/convert/format-2");
        let webhook = json!({"clientConfig": client_config, "conversionReviewVersions": ["v1"]});
        let conversion = json!({"strategy": "Webhook", "webhook": webhook});
        crd.spec.conversion = serde_json::from_value(conversion).expect("it is a conversion");
        Some(self.guard(crd))
    }

    fn guard(&self, crd: &CustomResourceDefinition) -> Configurations {
        let metadata = json!({"name": format!("0-{}", crd.name_any())});
        let resource = (&*crd.spec.group, &*crd.spec.names.plural);
        Configurations::guarding(&[resource], &metadata, |path| self.client_config(path))
    }

    /// Applies configurations, and waits until the server calls their webhooks.
    ///
    /// It learns of each a moment after it is stored, and does not say when. But it learns of them
    /// in order. So a probe is stored last, whose webhooks fail for ConfigMaps with a label that
    /// nothing else has. Once they do, the others are in force too.
    pub async fn register(&self, client: &Client, all: Vec<Configurations>) -> Result<(), Error> {
        let name = format!("probe-{}", random_text()?);
        let rule = json!({
            "apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"],
            "resources": ["configmaps"],
        });
        let labels = ["mutating", "validating"].map(|stage| json!({&name: stage}));
        let [mutating, validating] = labels.each_ref().map(|labels| {
            json!([{
                "name": format!("{name}.crdsmith.test"),
                "clientConfig": self.client_config("/nowhere"),
                "admissionReviewVersions": ["v1"],
                "sideEffects": "None",
                "rules": [rule],
                "objectSelector": {"matchLabels": labels},
            }])
        });
        let probe = Configurations::new(&json!({"name": name}), mutating, validating);
        for Configurations { mutating, validating, .. } in all.iter().chain([&probe]) {
            apply(client, mutating).await?;
            apply(client, validating).await?;
        }

        // There, a hook of the program's own on ConfigMaps does not refuse the probe first.
        let (maps, patience) =
            (Api::<ConfigMap>::namespaced(client.clone(), "kube-system"), Patience::new());
        let dry_run = PostParams { dry_run: true, ..PostParams::default() };
        for labels in labels {
            let map = json!({"metadata": {"name": "probe", "labels": labels}});
            let map = serde_json::from_value(map).expect("it is a ConfigMap");
            while !maps.create(&dry_run, &map).await.is_err_and(|it| it.to_string().contains(&name))
            {
                if !patience.pause().await {
                    return Err(Error::Refused("the server never called the webhook".into()));
                }
            }
        }
        // If one stays, it does no harm.
        let now = DeleteParams::default();
        let _ = Api::<MutatingWebhookConfiguration>::all(client.clone()).delete(&name, &now).await;
        let _ =
            Api::<ValidatingWebhookConfiguration>::all(client.clone()).delete(&name, &now).await;
        Ok(())
    }
}
