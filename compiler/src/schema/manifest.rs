//! Reads one CRD, checks its names and scope, and removes what a server adds to it.

use crdsmith_engine::Location;
use serde_json::{Value, json};

use super::{Crd, UnknownField, default_growth, envelope, legacy, version};
use crate::Diagnostics;
use crate::load::{Manifest, Origin};

const V1: &str = "apiextensions.k8s.io/v1";
const V1BETA1: &str = "apiextensions.k8s.io/v1beta1";

/// The deepest JSON that serde_json reads, which the generated `crd()` has to stay within.
const MAX_DEPTH: usize = 127;

/// What was written in a CRD that its v1 manifest no longer shows.
#[derive(Default)]
pub struct OriginalForm {
    /// Whether it was in v1beta1.
    pub is_legacy: bool,
    /// All of `metadata`.
    pub metadata: Value,
    /// The keys in `spec`, outside its schemas, that the server does not know.
    pub unknown: Vec<UnknownField>,
    /// `status.storedVersions`, which a CRD has if it came from a cluster.
    pub stored_versions: Vec<String>,
}

/// Returns nothing if the CRD has errors.
pub(crate) fn read(manifest: Manifest, diagnostics: &mut Diagnostics) -> Option<Crd> {
    let Manifest { mut value, mut origin } = manifest;
    if let Some(kind) = value["spec"]["names"]["kind"].as_str() {
        origin = origin.of_kind(kind);
    }
    envelope::CRD.check(&mut value, &origin, &Location::Root, diagnostics);
    let is_legacy = is_legacy(&value, &origin, diagnostics);
    let at = origin.key("spec");
    let Value::Object(mut spec) = value["spec"].take() else {
        diagnostics.push(
            at.error("the CRD has no `spec`")
                .help("add one with `group`, `names`, `scope` and `versions`"),
        );
        return None;
    };
    let shares_schema = is_legacy && spec.contains_key("validation");
    if is_legacy {
        legacy::upgrade(&mut spec);
    }
    let mut spec = Value::Object(spec);
    version::check_misplaced_schemas(&spec, &at, diagnostics);

    let group = name(&spec["group"], Name::Group, &at.key("group"), diagnostics);
    let names = names(&spec["names"], &at.key("names"), diagnostics);
    let namespaced = is_namespaced(&spec["scope"], &at.key("scope"), diagnostics);
    let versions: Vec<_> =
        version::read_all(&mut spec["versions"], &at, shares_schema, diagnostics);
    if depth(&spec) + 1 > MAX_DEPTH {
        let error =
            at.error(format!("the CRD is nested deeper than the limit of {MAX_DEPTH} levels"));
        diagnostics.push(error.help("flatten the schema"));
    }
    diagnostics.extend(versions.iter().filter_map(|it| default_growth::check(&it.schema).err()));
    if diagnostics.has_errors() {
        return None;
    }

    let (kind, plural) = names?;
    apply_server_defaults(&mut spec, &kind);
    let unknown = envelope::SPEC.unknown_fields(&spec, &at, &Location::Root);
    let stored_versions = envelope::texts(&value["status"]["storedVersions"]).collect();
    let mut crd = Crd {
        group: group?,
        list_kind: envelope::text(&spec["names"]["listKind"])?,
        short_names: envelope::texts(&spec["names"]["shortNames"]).collect(),
        kind,
        plural,
        namespaced: namespaced?,
        versions,
        manifest: json!({ "apiVersion": V1, "kind": "CustomResourceDefinition" }),
        written: OriginalForm {
            is_legacy,
            metadata: value["metadata"].take(),
            unknown,
            stored_versions,
        },
        origin,
    };
    crd.manifest["metadata"] = metadata(&crd.written.metadata);
    crd.manifest["spec"] = spec;

    Some(crd)
}

fn is_legacy(manifest: &Value, origin: &Origin, diagnostics: &mut Diagnostics) -> bool {
    let stated = manifest["apiVersion"].as_str().unwrap_or_default();
    if stated != V1 && stated != V1BETA1 {
        let error = origin
            .key("apiVersion")
            .error(format!("`{stated}` is not an apiVersion of CustomResourceDefinition"));
        diagnostics.push(error.help(format!("write `apiVersion: {V1}`")));
    }
    stated == V1BETA1
}

/// What a name is of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Name {
    Group,
    Kind,
    Plural,
    Version,
}

/// A name that is safe in a URL and in a file name, as every one that the server takes is.
pub(super) fn name(
    value: &Value,
    role: Name,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) -> Option<String> {
    let (what, example, longest) = match role {
        Name::Group => ("group", "infra.example.com", 253),
        Name::Kind => ("kind", "DatabaseCluster", 63),
        Name::Plural => ("plural", "databaseclusters", 63),
        Name::Version => ("version name", "v1", 63),
    };
    let Some(name) = envelope::text(value) else {
        if value.is_null() || value.is_string() {
            diagnostics.push(
                origin
                    .error(format!("the {what} is missing"))
                    .help(format!("add one, such as `{example}`")),
            );
        }
        return None;
    };
    let is_allowed =
        |c: char| c.is_ascii_alphanumeric() || c == '-' || (c == '.' && role == Name::Group);
    if name.len() > longest
        || !name.chars().all(is_allowed)
        || !name.starts_with(|c: char| c.is_ascii_alphanumeric())
    {
        let help = format!("use at most {longest} letters, digits and hyphens, as in `{example}`");
        diagnostics.push(origin.error(format!("{name:?} is not a valid {what}")).help(help));
        return None;
    }
    Some(name)
}

/// The kind and the plural.
fn names(
    names: &Value,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) -> Option<(String, String)> {
    if names.is_null() {
        diagnostics
            .push(origin.error("`spec.names` is missing").help("add it, with `kind` and `plural`"));
        return None;
    }
    let kind = name(&names["kind"], Name::Kind, &origin.key("kind"), diagnostics);
    let plural = name(&names["plural"], Name::Plural, &origin.key("plural"), diagnostics);
    kind.zip(plural)
}

fn is_namespaced(scope: &Value, origin: &Origin, diagnostics: &mut Diagnostics) -> Option<bool> {
    match scope.as_str() {
        Some("Namespaced") => return Some(true),
        Some("Cluster") => return Some(false),
        Some(other) => diagnostics.push(
            origin
                .error(format!("unknown scope `{other}`"))
                .suggest(other, ["Namespaced", "Cluster"]),
        ),
        None => diagnostics.push(
            origin
                .error("`spec.scope` is missing")
                .help("add `scope: Namespaced` or `scope: Cluster`"),
        ),
    }
    None
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(entries) => 1 + entries.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Makes a CRD that was read back from a server equal to the one that was sent to it.
fn apply_server_defaults(spec: &mut Value, kind: &str) {
    for (key, default) in [("listKind", format!("{kind}List")), ("singular", kind.to_lowercase())] {
        if envelope::text(&spec["names"][key]).is_none() {
            spec["names"][key] = default.into();
        }
    }
    if let Some(Value::Object(service)) =
        spec.pointer_mut("/conversion/webhook/clientConfig/service")
    {
        service.entry("port").or_insert(443.into());
    }
    if let Value::Object(spec) = spec {
        spec.retain(|key, value| key != "preserveUnknownFields" || value == true);
    }
}

/// The metadata that a person writes.
fn metadata(source: &Value) -> Value {
    let mut metadata = json!({ "name": source["name"] });
    for key in ["annotations", "labels"] {
        let mut entries = source[key].as_object().cloned().unwrap_or_default();
        entries.remove("kubectl.kubernetes.io/last-applied-configuration");
        if !entries.is_empty() {
            metadata[key] = entries.into();
        }
    }
    metadata
}
