//! Marks the differences that an `[[allow]]` entry accepts, and writes entries for others.

use crdsmith_compiler::Gate;
use crdsmith_compiler::allow::{Allowances, FindingKey};
use crdsmith_engine::path;

use super::report::{Comparison, Difference};

/// Each difference must still have one place.
pub(super) fn mark(comparison: &mut Comparison, allowances: &Allowances<'_>) {
    let mut differences = std::mem::take(&mut comparison.differences);
    for difference in &mut differences {
        let reason = allowances.reason(&comparison.key(difference, difference.path.as_deref()));
        difference.allowed = reason.map(str::to_owned);
    }
    comparison.differences = differences;
}

impl Comparison {
    /// The `[[allow]]` entries that would accept one of its differences, as TOML. There is one for each place.
    pub fn allow_entries(&self, difference: &Difference) -> Vec<String> {
        let places = [difference.path.as_deref()]
            .into_iter()
            .chain(difference.also_at.iter().map(|it| Some(it.as_str())));
        places.map(|place| self.key(difference, place).entry(Gate::Diff)).collect()
    }

    fn key<'a>(&'a self, difference: &'a Difference, place: Option<&'a str>) -> FindingKey<'a> {
        let (keyword, change) = (difference.keyword, difference.change.name());
        FindingKey {
            group: &self.group,
            kind: &self.kind,
            versions: [&self.from, &self.to].map(|it| it.as_deref().unwrap_or_default()),
            path: place.and_then(path::parse).unwrap_or_default(),
            // That a field is new or gone has no keyword of its own.
            sorts: if keyword == "properties" { [change, keyword] } else { [keyword, change] },
            message: &difference.message,
            ..FindingKey::default()
        }
    }
}
