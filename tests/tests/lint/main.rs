//! `crdsmith lint`: against recorded answers, and against a real API server.

mod command;
mod cost;
mod differential;
mod generate;
mod random_rules;
mod recorded;
mod warnings;

use crdsmith::lint::Report;
use crdsmith::{Input, Release, Settings};
use kube::api::PostParams;
use kube::core::Request;
use serde_json::Value;

fn lint(crd: &Value, release: Release) -> Report {
    let mut settings = Settings::default();
    settings.kubernetes = release;
    settings.inputs.push(Input::Text { name: "crd.json".into(), text: format!("{crd:#}") });
    crdsmith::lint::lint(&settings)
}

/// A real server that is sent CRDs and stores none.
struct Judge {
    client: kube::Client,
    release: Release,
}

impl Judge {
    async fn new() -> Option<Self> {
        let client = crdsmith_tests::server::Server::shared()?.client().await;
        let release = client.apiserver_version().await.unwrap().git_version.parse().unwrap();
        Some(Self { client, release })
    }

    /// Whether the server and `lint` both accept a CRD or both refuse it, or else what each said.
    async fn agreed_verdict(&self, crd: &Value) -> Result<bool, String> {
        let dry_run = PostParams { dry_run: true, ..PostParams::default() };
        let request = Request::new("/apis/apiextensions.k8s.io/v1/customresourcedefinitions");
        let request = request.create(&dry_run, crd.to_string().into()).unwrap();
        let refusal = match self.client.request_text(request).await {
            Ok(_) => None,
            Err(kube::Error::Api(status)) => Some(status.message),
            // The server hangs up on some faulty CRDs, such as one with both `$ref` and
            // `selectableFields`. It must still be there afterwards.
            Err(error) => {
                self.client.apiserver_version().await.unwrap();
                Some(error.to_string())
            }
        };
        let report = lint(crd, self.release);
        match (refusal, report.refused == 0 && !report.input_errors.has_errors()) {
            (None, true) => Ok(true),
            (Some(_), false) => Ok(false),
            (None, false) => {
                Err(format!("only lint refuses: {}{}", report.findings, report.input_errors))
            }
            (Some(why), true) => Err(format!("only the server refuses: {why:.900}")),
        }
    }
}

#[track_caller]
fn assert_none(disagreements: &[String]) {
    let first = disagreements[..disagreements.len().min(30)].join("\n\n");
    assert!(
        disagreements.is_empty(),
        "{} disagreements, among them:\n{first}",
        disagreements.len()
    );
}
