//! Knows Kubernetes' own types, such as `Container`, by their fields.
//!
//! A CRD has a copy of such a type at each position, and nothing there names it. `kubernetes_types.txt`
//! has a line for each type. Each field there has its key, a hash of how its description begins, and
//! the name of any struct in it:
//!
//! ```text
//! EnvVar name:3f1c: value:9a07: valueFrom:c2d4:EnvVarSource
//! ```
//!
//! The hashes tell apart types with the same keys, such as `SecretKeySelector` and `ConfigMapKeySelector`.
//! Where a CRD has no descriptions, a small type is known by the known type that holds it.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use crdsmith_engine::fingerprint;

use super::shape::{Field, Shape};

struct KnownType {
    name: &'static str,
    fields: Vec<KnownField>,
}

struct KnownField {
    key: &'static str,
    description_hash: &'static str,
    /// The name of the struct in it, or else nothing.
    inner: &'static str,
}

impl KnownType {
    fn read(line: &'static str) -> Option<Self> {
        let (name, fields) = line.split_once(' ')?;
        let field = |text: &'static str| {
            let mut parts = text.split(':');
            Some(KnownField {
                key: parts.next()?,
                description_hash: parts.next()?,
                inner: parts.next()?,
            })
        };
        Some(Self { name, fields: fields.split(' ').filter_map(field).collect() })
    }

    fn field(&self, key: &str) -> Option<&KnownField> {
        self.fields.iter().find(|field| field.key == key)
    }
}

static KNOWN: LazyLock<Vec<KnownType>> = LazyLock::new(|| {
    include_str!("kubernetes_types.txt").lines().filter_map(KnownType::read).collect()
});

/// Whether one of Kubernetes' types has this name.
pub(super) fn is_known(name: &str) -> bool {
    KNOWN.iter().any(|known| known.name.eq_ignore_ascii_case(name))
}

/// For each shape, the name of the type of Kubernetes that it is, if it is one.
pub(super) fn names(shapes: &[Shape<'_>]) -> Vec<Option<&'static str>> {
    let mut by_key = HashMap::<&str, Vec<&KnownType>>::new();
    for known in &*KNOWN {
        known.fields.iter().for_each(|field| by_key.entry(field.key).or_default().push(known));
    }
    // For each shape and each key under which it is used, what known parents say that it is.
    let mut told = vec![HashMap::<&str, BTreeSet<&str>>::new(); shapes.len()];
    let mut names = vec![None; shapes.len()];
    // A shape is made after those of its fields, so this comes to it after all that use it.
    for (id, shape) in shapes.iter().enumerate().rev() {
        let fields = shape.fields();
        let candidates = fields.iter().take(2).filter_map(|field| by_key.get(field.key)).flatten();
        let known =
            by_parents(fields, &told[id]).or_else(|| by_fields(fields, candidates.copied()));
        for (field, inner) in fields.iter().filter_map(|field| Some((field, field.ty.shape()?))) {
            let name = known.and_then(|known| known.field(field.key)).map(|field| field.inner);
            told[inner.0].entry(field.key).or_default().extend(name);
        }
        names[id] = known.map(|known| known.name);
    }
    names
}

/// The type that known parents give for each key under which the shape is used, if it has these fields.
fn by_parents(
    fields: &[Field<'_>],
    told: &HashMap<&str, BTreeSet<&str>>,
) -> Option<&'static KnownType> {
    let name = told.values().flatten().next()?;
    let known = KNOWN.iter().find(|known| known.name == *name)?;
    let is_agreed = told.values().all(|names| names.len() == 1 && names.contains(name));
    let has_fields =
        !fields.is_empty() && fields.iter().all(|field| known.field(field.key).is_some());
    (is_agreed && has_fields).then_some(known)
}

/// The ends of descriptions change between releases, and generators break their lines differently.
fn description_hash(description: &str) -> String {
    let letters = description.bytes().filter(u8::is_ascii_alphanumeric).take(32);
    let start = Vec::from_iter(letters.map(|letter| letter.to_ascii_lowercase()));
    format!("{:04x}", fingerprint(&start) >> 48)
}

/// The candidate that has these fields, if just one is likely to be meant.
fn by_fields(
    fields: &[Field<'_>],
    candidates: impl Iterator<Item = &'static KnownType>,
) -> Option<&'static KnownType> {
    /// Keys as short as `name` and `namespace` together could be anyone's.
    const DISTINCTIVE_LETTERS: usize = 20;
    let score = |known: &'static KnownType| {
        let common =
            Vec::from_iter(fields.iter().filter_map(|it| Some((it, known.field(it.key)?))));
        // A CRD from an older release lacks some fields, and has few that Kubernetes has since dropped.
        if 10 * common.len() < 9 * fields.len() {
            return None;
        }
        let percent = 100 * common.len() / (fields.len() + known.fields.len() - common.len());
        let letters: usize = common.iter().map(|(field, _)| field.key.len()).sum();
        let is_described = |(field, known): &&(&Field<'_>, &KnownField)| {
            field.description.is_some_and(|text| description_hash(text) == known.description_hash)
        };
        let described = common.iter().filter(is_described).count();
        // Every embedded object has `metadata` and `spec`, so only the text of its spec tells which it is.
        if common.iter().any(|it| it.1.key == "spec" && !is_described(&it)) {
            return None;
        }
        let is_likely = match 2 * described > fields.len() {
            true => percent >= 50,
            false => percent >= 60 && letters >= DISTINCTIVE_LETTERS && common.len() > 1,
        };
        is_likely.then_some(((described, percent), known))
    };
    let likely = Vec::from_iter(candidates.filter_map(score));
    let (best, known) = *likely.iter().max_by_key(|(score, _)| *score)?;
    likely.iter().all(|(score, other)| *score < best || other.name == known.name).then_some(known)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use k8s_openapi::api::{apps, autoscaling, batch, core, networking, policy, rbac};
    use k8s_openapi::apimachinery::pkg::apis::meta;
    use k8s_openapi::schemars::SchemaGenerator;

    use super::description_hash;

    /// The types that CRDs embed, with all the types inside them.
    type Embedded = (
        (apps::v1::DeploymentSpec, apps::v1::StatefulSetSpec, apps::v1::DaemonSetSpec),
        (batch::v1::CronJobSpec, core::v1::ServiceSpec, core::v1::LoadBalancerStatus),
        (
            core::v1::ObjectReference,
            core::v1::SecretReference,
            core::v1::Taint,
            core::v1::NodeAddress,
        ),
        (autoscaling::v2::HorizontalPodAutoscalerSpec, policy::v1::PodDisruptionBudgetSpec),
        (networking::v1::IngressSpec, networking::v1::NetworkPolicySpec),
        (rbac::v1::PolicyRule, rbac::v1::Subject, rbac::v1::RoleRef, meta::v1::Condition),
    );

    #[test]
    fn the_table_is_that_of_k8s_openapi() {
        let mut generator = SchemaGenerator::default();
        generator.subschema_for::<Embedded>();
        let mut lines = BTreeSet::new();
        for (path, schema) in generator.definitions() {
            let name = path.rsplit('.').next().unwrap();
            let Some(fields) = schema["properties"].as_object() else { continue };
            // Every project has conditions of its own with these types' fields.
            if name.ends_with("Condition") && name != "Condition" {
                continue;
            }
            let fields = fields.iter().map(|(key, field)| {
                let hash = description_hash(field["description"].as_str().unwrap_or(""));
                let text = field.to_string();
                let reference =
                    text.split_once(r#""$ref":""#).and_then(|(_, rest)| rest.split('"').next());
                format!(
                    " {key}:{hash}:{}",
                    reference.and_then(|it| it.rsplit('.').next()).unwrap_or("")
                )
            });
            lines.insert(format!("{name}{}\n", String::from_iter(fields)));
        }
        let (table, path) = (String::from_iter(lines), "src/model/kubernetes_types.txt");
        if std::env::var_os("CRDSMITH_UPDATE").is_some() {
            std::fs::write(path, &table).unwrap();
        }
        let is_current = std::fs::read_to_string(path).unwrap().lines().eq(table.lines());
        assert!(is_current, "{path} is stale; rerun with CRDSMITH_UPDATE=1");
    }
}
