//! Finds the tags that are later releases than a given one.

use semver::Version;

/// Those of `tags` that begin as `current` does and have a higher version, from the lowest up. Pre-releases
/// count only if `current` is one. Returns nothing if `current` has no version.
pub(in crate::cli) fn newer<'a>(current: &str, tags: &'a [String]) -> Option<Vec<&'a str>> {
    let (prefix, current) = split(current)?;
    let later = tags.iter().filter_map(|tag| {
        let (start, version) = split(tag)?;
        let is_wanted = version.pre.is_empty() || !current.pre.is_empty();
        (start == prefix && version > current && is_wanted).then_some((version, tag.as_str()))
    });
    let mut later = Vec::from_iter(later);
    later.sort();
    Some(later.into_iter().map(|(_, tag)| tag).collect())
}

/// `api/v1.2` is `api/v` and 1.2.0. A name such as `k8s-v1.2` has digits before its version.
fn split(tag: &str) -> Option<(&str, Version)> {
    let starts = tag.match_indices(|c: char| c.is_ascii_digit()).map(|(at, _)| at);
    starts.into_iter().find_map(|start| {
        let (prefix, text) = tag.split_at(start);
        let (numbers, rest) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
        let numbers: Vec<u64> =
            numbers.split('.').map(|it| it.parse().ok()).collect::<Option<_>>()?;
        let (major, minor, patch) = match numbers[..] {
            [major] if rest.is_empty() => (major, 0, 0),
            [major, minor] => (major, minor, 0),
            [major, minor, patch] => (major, minor, patch),
            _ => return None,
        };
        Some((prefix, format!("{major}.{minor}.{patch}{rest}").parse().ok()?))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_later_releases_of_the_same_series_are_newer() {
        let tags = [
            "v1.10.0",
            "v1.2.0",
            "v1.9",
            "v2.0.0-rc.1",
            "api/v1.3.0",
            "k8s-2026.01",
            "k8s-2025.12",
            "nightly",
        ]
        .map(String::from);
        let newer = |current| super::newer(current, &tags);
        assert_eq!(newer("v1.2.0").unwrap(), ["v1.9", "v1.10.0"]);
        assert_eq!(newer("v1.10.0-rc.2").unwrap(), ["v1.10.0", "v2.0.0-rc.1"]);
        assert_eq!(newer("api/v1.2.0").unwrap(), ["api/v1.3.0"]);
        assert_eq!(newer("k8s-2025.12").unwrap(), ["k8s-2026.01"]);
        assert_eq!(newer("nightly"), None);
    }
}
