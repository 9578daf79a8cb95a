//! Applies generated manifests to a server that has neither Services nor cert-manager.

use std::net::SocketAddr;

use k8s_openapi::ByteString;
use serde_json::{Value, json};

use super::{Authority, Server};
use crate::{command::stderr, scratch::Scratch};

/// The documents of a file, calling a webhook at this address in place of its Service.
pub fn on_loopback(yaml: &str, address: SocketAddr, authority: &Authority) -> Vec<Value> {
    let redirect = |config: &mut Value| {
        let url = format!("https://{address}{}", config["service"]["path"].as_str().unwrap());
        *config = json!({"url": url, "caBundle": ByteString(authority.pem().into())});
    };
    let mut documents: Vec<Value> = serde_saphyr::from_multiple(yaml).unwrap();
    for document in &mut documents {
        document.pointer_mut("/spec/conversion/webhook/clientConfig").map(redirect);
        let hooks = document.get_mut("webhooks").and_then(Value::as_array_mut);
        hooks.into_iter().flatten().for_each(|hook| redirect(&mut hook["clientConfig"]));
    }
    documents
}

impl Server {
    /// Runs `kubectl apply` with these flags.
    ///
    /// # Errors
    ///
    /// With what kubectl said.
    pub fn apply(&self, documents: &[Value], flags: &[&str]) -> Result<(), String> {
        let scratch = Scratch::default();
        let list = json!({"apiVersion": "v1", "kind": "List", "items": documents});
        let file = scratch.write("list.json", list.to_string());
        let mut kubectl = self.kubectl(&["apply", "--validate=false", "--filename"]);
        let output = kubectl.arg(file).args(flags).output().unwrap();
        if output.status.success() { Ok(()) } else { Err(stderr(&output)) }
    }
}
