//! `spec.conversion`: `validateCustomResourceConversion`, with `ValidateWebhookURL` and
//! `ValidateWebhookService` of `k8s.io/apiserver/pkg/util/webhook`.

use std::collections::BTreeSet;

use crdsmith_engine::validate::{Url, is_subdomain};
use serde_json::Value;

use super::envelope::label;
use super::findings::{LintFindings, one_of};
use crate::load::Origin;
use crate::schema::Crd;

const REVIEW_VERSIONS: &str = "conversionReviewVersions";

pub(super) fn check(crd: &Crd, findings: &mut LintFindings) {
    let conversion = &crd.manifest["spec"]["conversion"];
    if conversion.is_null() {
        return;
    }
    let at = crd.origin.key("spec").key("conversion");
    let (webhook, webhook_at) = (&conversion["webhook"], at.key("webhook"));
    let versions = webhook[REVIEW_VERSIONS].as_array().map_or(&[][..], Vec::as_slice);
    match conversion["strategy"].as_str().unwrap_or_default() {
        "Webhook" => {
            client(&webhook["clientConfig"], &webhook_at.key("clientConfig"), findings);
            review_versions(versions, &webhook_at.key(REVIEW_VERSIONS), findings);
        }
        "None" if webhook["clientConfig"].is_null() && versions.is_empty() => {}
        "None" => findings.refuse(
            &webhook_at,
            "the API server refuses a webhook with `strategy: None`",
            "write `strategy: Webhook`, or remove the webhook",
        ),
        other => {
            findings.extend(one_of(other, &["None", "Webhook"], "strategy", &at.key("strategy")))
        }
    }
}

fn client(config: &Value, at: &Origin, findings: &mut LintFindings) {
    match (config["url"].as_str(), &config["service"]) {
        (Some(text), Value::Null) => {
            if let Some(fault) = url_fault(text) {
                let message = format!("the API server refuses this URL: {fault}");
                findings.refuse(
                    &at.key("url"),
                    message,
                    "write it as `https://host[:port][/path]`",
                );
            }
        }
        (None, service @ Value::Object(_)) => self::service(service, &at.key("service"), findings),
        _ => findings.refuse(
            at,
            "the API server needs exactly one of `url` and `service` to reach the webhook",
            "give `webhook.clientConfig` one of the two",
        ),
    }
}

fn url_fault(text: &str) -> Option<String> {
    let fault = match Url::parse(text) {
        Err(why) => return Some(why),
        Ok(url) if url.scheme != "https" => "its scheme is not `https`",
        Ok(url) if url.host.is_empty() => "it has no host",
        Ok(url) if url.user.is_some() => "it names a user",
        Ok(url) if url.query.is_some_and(|query| !query.is_empty()) => "it has a query",
        Ok(url) if !url.fragment.is_empty() => "it has a fragment",
        Ok(_) => return None,
    };
    Some(fault.to_owned())
}

fn service(service: &Value, at: &Origin, findings: &mut LintFindings) {
    let text = |key| service[key].as_str().unwrap_or_default();
    for key in ["name", "namespace"].into_iter().filter(|key| text(*key).is_empty()) {
        findings.refuse(&at.key(key), format!("the service has no `{key}`"), "add it");
    }
    if service["port"].as_i64().is_some_and(|port| !(1..=65_535).contains(&port)) {
        findings.refuse(&at.key("port"), "this is no port", "use a number from 1 to 65535");
    }
    let path = text("path");
    let steps = path.strip_prefix('/').map(|rest| rest.strip_suffix('/').unwrap_or(rest));
    if !matches!(path, "" | "/") && !steps.is_some_and(|steps| steps.split('/').all(is_subdomain)) {
        findings.refuse(
            &at.key("path"),
            format!("the API server refuses the path `{path}`"),
            "start each step with `/`, and use lower-case letters, digits, hyphens and dots",
        );
    }
}

fn review_versions(versions: &[Value], at: &Origin, findings: &mut LintFindings) {
    let mut seen = BTreeSet::new();
    for (index, version) in versions.iter().filter_map(Value::as_str).enumerate() {
        label(version, "review version", &at.index(index), findings);
        if !seen.insert(version) {
            findings.refuse(&at.index(index), format!("`{version}` is listed twice"), "remove one");
        }
    }
    if !seen.contains("v1") && !seen.contains("v1beta1") {
        let message =
            format!("the API server needs `v1` or `v1beta1` among the `{REVIEW_VERSIONS}`");
        findings.refuse(at, message, "list versions of ConversionReview, not those of the CRD");
    }
}
