//! The singular of a list's or a map's name, which is the name of its items.

use super::names::words;

/// Names of products and protocols that English would take for plurals.
const NOT_PLURAL: &[&str] = &[
    "aks",
    "aws",
    "axis",
    "centos",
    "chaos",
    "cifs",
    "cors",
    "devops",
    "dns",
    "ebs",
    "ecs",
    "efs",
    "eks",
    "gcs",
    "hdfs",
    "https",
    "iptables",
    "jenkins",
    "jwks",
    "k8s",
    "kms",
    "kubernetes",
    "ldaps",
    "mtls",
    "nats",
    "nfs",
    "os",
    "ovs",
    "postgres",
    "qos",
    "rds",
    "redis",
    "sns",
    "sqs",
    "sts",
    "thanos",
    "tls",
    "zfs",
];

/// The words for which the rules of English go wrong.
const EXCEPTIONS: &[(&str, &str)] = &[
    ("caches", "cache"),
    ("cpus", "cpu"),
    ("gpus", "gpu"),
    ("redises", "redis"),
    ("skus", "sku"),
    ("tpus", "tpu"),
    ("vcpus", "vcpu"),
];

/// The words of `key` with the last in the singular, unless that word is no plural.
///
/// Only a word that ends in `s` is taken for a plural, and `children`. So `data` stays, where English
/// would give `datum`.
pub(super) fn singular(key: &str) -> Option<String> {
    let mut words = words(key);
    let last = words.pop().filter(|last| key.ends_with('s') || last == "children")?;
    if last.len() < 3 || NOT_PLURAL.contains(&last.as_str()) {
        return None;
    }
    let one = match EXCEPTIONS.iter().find(|(plural, _)| *plural == last) {
        Some((_, one)) => (*one).to_owned(),
        None => Some(pluralizer::pluralize(&last, 1, false)).filter(|one| *one != last)?,
    };
    words.push(one);
    Some(words.join(" "))
}

#[cfg(test)]
mod tests {
    use super::singular;

    #[test]
    fn only_a_plural_has_one() {
        for (key, one) in [
            ("rules", "rule"),
            ("hostAliases", "host alias"),
            ("addresses", "address"),
            ("containerStatuses", "container status"),
            ("metrics", "metric"),
            ("policies", "policy"),
            ("matches", "match"),
            ("databases", "database"),
            ("podCIDRs", "pod cidr"),
            ("indices", "index"),
            ("children", "child"),
            ("caches", "cache"),
            ("gpus", "gpu"),
        ] {
            assert_eq!(singular(key).as_deref(), Some(one));
        }
        for key in ["status", "tls", "backendTLS", "data", "ingress", "envFrom", "dns", "s", ""] {
            assert_eq!(singular(key), None, "{key}");
        }
    }
}
