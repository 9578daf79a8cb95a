//! A CRD's own metadata and names: `validateCustomResourceDefinitionSpec`,
//! `ValidateCustomResourceDefinitionNames` and `validateAPIApproval`.

use std::borrow::Cow;

use crdsmith_engine::Release;
use crdsmith_engine::schema::{Format, Schema, Type};
use crdsmith_engine::validate::{self, Sort, Unknown, Url, is_dns_1035_label, is_subdomain};
use serde_json::{Value, json};

use super::findings::LintFindings;
use crate::load::Origin;
use crate::schema::Crd;

/// The most bytes that the server reads of a request.
const LARGEST_REQUEST: usize = 3 << 20;
const LONGEST_NAME: usize = 253;
const APPROVAL: &str = "api-approved.kubernetes.io";

pub(super) fn check(crd: &Crd, release: Release, findings: &mut LintFindings) {
    if crd.written.is_legacy {
        findings.refuse(
            &crd.origin.key("apiVersion"),
            "the API server has not served `apiextensions.k8s.io/v1beta1` since 1.22",
            "move to `v1`; `crd()` of the generated type returns that form",
        );
    }
    crd.written.unknown.iter().for_each(|field| findings.unknown_field(field));
    metadata(crd, release, findings);
    group(crd, findings);
    names(crd, findings);
    if crd.manifest["spec"]["preserveUnknownFields"] == true {
        findings.refuse(
            &crd.origin.key("spec").key("preserveUnknownFields"),
            "the API server refuses `preserveUnknownFields: true` in a new CRD",
            "remove it, and put `x-kubernetes-preserve-unknown-fields: true` in the schema",
        );
    }
    if is_too_large(&crd.manifest) {
        let message = "the CRD is larger than the 3 MiB of JSON that the API server reads";
        findings.refuse(&crd.origin, message, "leave out descriptions or old versions");
    }
}

/// Whether a value, as compact JSON, is more than the server reads.
fn is_too_large(value: &Value) -> bool {
    /// The bytes of its text, with a generous allowance for each other value.
    fn weight(value: &Value) -> usize {
        match value {
            Value::String(text) => text.len() + 2,
            Value::Array(items) => 1 + items.iter().map(weight).sum::<usize>(),
            Value::Object(entries) => {
                1 + entries.iter().map(|(key, it)| key.len() + 2 + weight(it)).sum::<usize>()
            }
            _ => 13,
        }
    }
    // Printing is slow beside the other checks. Punctuation and escapes such as `\n` at most
    // double the weight, so nearly every CRD is spared it.
    2 * weight(value) > LARGEST_REQUEST && value.to_string().len() > LARGEST_REQUEST
}

fn metadata(crd: &Crd, release: Release, findings: &mut LintFindings) {
    let (at, name) = (crd.origin.key("metadata"), crd.name());
    if crd.manifest["metadata"]["name"] != name {
        let message =
            "`metadata.name` is not the plural and the group, which the API server requires";
        findings.refuse(&at.key("name"), message, format!("rename it to `{name}`"));
    } else if name.len() > LONGEST_NAME {
        let message = format!("the API server takes no name of over {LONGEST_NAME} characters");
        findings.refuse(&at.key("name"), message, "shorten the plural or the group");
    }

    // But for its name, a CRD's metadata is judged as any object's is.
    let schema = &Schema { ty: Type::Object, is_root: true, ..Schema::ANY };
    let (api_version, kind) = ("v1", "Any");
    let (served, namespaced, has_status, scale) = (true, false, false, None);
    let any = validate::Version {
        api_version,
        kind,
        release,
        served,
        namespaced,
        schema,
        has_status,
        has_embedded: false,
        scale,
    };
    let mut object =
        json!({ "apiVersion": api_version, "kind": kind, "metadata": crd.written.metadata });
    object["metadata"]["name"] = "any".into();
    let verdict = any.validate(Cow::Owned(object), None, Unknown::Refuse);
    for cause in verdict.err().into_iter().flat_map(|refusal| refusal.causes) {
        let at = at.key(cause.path.key_at(1).unwrap_or_default());
        if cause.sort == Sort::UnknownField {
            let message = format!(
                "the API server knows no field `{}`, so it drops it and kubectl refuses it",
                cause.field
            );
            findings.warn(&at, message, "check its spelling and its indentation");
        } else {
            findings.refuse(&at, format!("the API server refuses {cause}"), "correct or remove it");
        }
    }
}

fn group(crd: &Crd, findings: &mut LintFindings) {
    let group = &crd.group;
    if !is_subdomain(group) || !group.contains('.') {
        findings.refuse(
            &crd.origin.key("spec").key("group"),
            format!("the API server refuses the group `{group}`"),
            "use a domain name in lower case with at least one dot, such as `infra.example.com`",
        );
    }
    let is_under =
        |domain| group.strip_suffix(domain).is_some_and(|it| it.is_empty() || it.ends_with('.'));
    let approval = crd.manifest["metadata"]["annotations"][APPROVAL].as_str().unwrap_or_default();
    let is_link = Format::Uri.accepts(approval)
        && Url::parse(approval).is_ok_and(|url| !url.scheme.is_empty() && !url.host.is_empty());
    if (is_under("k8s.io") || is_under("kubernetes.io"))
        && !is_link
        && !approval.starts_with("unapproved")
    {
        findings.refuse(
            &crd.origin.key("metadata").key("annotations").key(APPROVAL),
            format!("the group `{group}` belongs to Kubernetes, so the API server wants its approval"),
            format!("use a domain of your own, or set the annotation `{APPROVAL}` to the review's URL or to text that starts with `unapproved`"),
        );
    }
}

fn names(crd: &Crd, findings: &mut LintFindings) {
    let (names, at) = (&crd.manifest["spec"]["names"], crd.origin.key("spec").key("names"));
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    label(&crd.plural, "plural", &at.key("plural"), findings);
    // A name that the server derives from a faulty kind is no second fault.
    let kind = crd.kind.to_lowercase();
    let is_kind_sound = label(&kind, "lower-cased kind", &at.key("kind"), findings);
    if names["singular"] != kind {
        label(&text(&names["singular"]), "singular", &at.key("singular"), findings);
    }
    if is_kind_sound {
        let list_kind = crd.list_kind.to_lowercase();
        label(&list_kind, "lower-cased list kind", &at.key("listKind"), findings);
    }
    if crd.list_kind == crd.kind {
        let message = "the API server refuses a `listKind` that is the kind itself";
        findings.refuse(&at.key("listKind"), message, "remove it, or add `List` to its end");
    }
    for (key, what) in [("shortNames", "short name"), ("categories", "category")] {
        for (index, name) in names[key].as_array().into_iter().flatten().enumerate() {
            label(&text(name), what, &at.key(key).index(index), findings);
        }
    }
}

/// Refuses a name that is no DNS-1035 label. Returns whether it is one.
pub(super) fn label(name: &str, what: &str, at: &Origin, findings: &mut LintFindings) -> bool {
    let is_sound = is_dns_1035_label(name);
    if !is_sound {
        findings.refuse(
            at,
            format!("the API server refuses the {what} `{name}`"),
            "use at most 63 lower-case letters, digits and hyphens, with a letter first and no hyphen last",
        );
    }
    is_sound
}
