//! Subresources that run a command over a WebSocket.

use k8s_openapi::api::core::v1::Pod;
use kube::api::{AttachParams, AttachedProcess};
use kube::client::Body;
use kube::{Api, Client, Result};

use super::exchange::{Exchange, invalid};

impl Exchange {
    /// Runs a command, with the protocol of a pod's `exec`.
    pub async fn exec(self, command: &[&str], params: &AttachParams) -> Result<AttachedProcess> {
        // kube makes an `AttachedProcess` only for a path that ends in `/exec`. So it gets a
        // client that sends its request, query and all, to this subresource instead.
        let (client, request) = self.finish()?;
        let (path, ours) = (request.uri().path(), request.uri().query());
        let prefix = format!("{path}?{}", ours.unwrap_or_default());
        let redirect = tower::service_fn(move |mut request: http::Request<Body>| {
            let uri = format!("{prefix}&{}", request.uri().query().unwrap_or_default());
            let client = client.clone();
            async move {
                *request.uri_mut() = uri.parse().map_err(invalid)?;
                client.send(request).await
            }
        });
        let pods = Api::<Pod>::all(Client::new(redirect, ""));
        pods.exec("redirected", command.iter().copied(), params).await
    }
}
