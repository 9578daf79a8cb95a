//! The singular of a list's or a map's name, which is the name of its items.

use super::names::words;

/// Names of products and protocols that English would take for plurals.
const NOT_PLURAL: &[&str] = &[
    "aks",
    "aws",
    "axis",
    "bias",
    "bios",
    "centos",
    "chaos",
    "cifs",
    "clevis",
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
    "kerberos",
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
    "rados",
    "rds",
    "redis",
    "sns",
    "sqs",
    "sts",
    "thanos",
    "tls",
    "zfs",
];

/// How a plural ends, and how its singular does. The first that fits counts, so the special cases
/// come first. An ending that stays as it is marks words that are no plurals.
const ENDINGS: &[(&str, &str)] = &[
    ("aliases", "alias"),
    ("analyses", "analysis"),
    ("buses", "bus"),
    ("caches", "cache"),
    ("children", "child"),
    ("cookies", "cookie"),
    ("indices", "index"),
    ("matrices", "matrix"),
    ("redises", "redis"),
    ("statuses", "status"),
    ("vertices", "vertex"),
    ("menus", "menu"),
    ("skus", "sku"),
    // CPUs, GPUs and their like.
    ("pus", "pu"),
    ("alias", "alias"),
    ("series", "series"),
    ("sis", "sis"),
    ("ss", "ss"),
    ("tics", "tics"),
    ("us", "us"),
    ("ches", "ch"),
    ("ies", "y"),
    ("shes", "sh"),
    ("sses", "ss"),
    ("xes", "x"),
    ("s", ""),
];

/// `key` with its last word in the singular, unless that word is no plural. The rest keeps its spelling, which tells
/// the items of `hostAliases` from those of `host_aliases`.
///
/// Only a word that ends in `s` is taken for a plural, and `children`. So `data` stays, where English
/// would give `datum`.
pub(super) fn singular(key: &str) -> Option<String> {
    let last = words(key).pop().filter(|last| key.ends_with('s') || last == "children")?;
    if last.len() < 3 || NOT_PLURAL.contains(&last.as_str()) {
        return None;
    }
    let (many, one) = ENDINGS.iter().find(|(many, _)| last.ends_with(many))?;
    let same = many.bytes().zip(one.bytes()).take_while(|(a, b)| a == b).count();
    let stem = key.strip_suffix(&many[same..]).filter(|_| many != one)?;
    Some(stem.to_owned() + &one[same..])
}

#[cfg(test)]
mod tests {
    use super::singular;

    #[test]
    fn only_a_plural_has_one() {
        for (key, one) in [
            ("rules", "rule"),
            ("hostAliases", "hostAlias"),
            ("addresses", "address"),
            ("containerStatuses", "containerStatus"),
            ("metrics", "metric"),
            ("policies", "policy"),
            ("matches", "match"),
            ("databases", "database"),
            ("podCIDRs", "podCIDR"),
            ("indices", "index"),
            ("children", "child"),
            ("caches", "cache"),
            ("gpus", "gpu"),
            ("prefixes", "prefix"),
            ("cookies", "cookie"),
            ("storageClasses", "storageClass"),
        ] {
            assert_eq!(singular(key).as_deref(), Some(one));
        }
        let keys = "status tls backendTLS data ingress envFrom dns alias series analysis s";
        for key in keys.split(' ').chain([""]) {
            assert_eq!(singular(key), None, "{key}");
        }
    }
}
