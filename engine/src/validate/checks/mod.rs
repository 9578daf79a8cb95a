//! What each [`Check`] asks of a value. These mirror `k8s.io/kube-openapi/pkg/validation/validate`.

mod bounds;
mod combinators;
pub(super) mod embedded;
mod enums;
mod lists;
mod ranges;
mod sizes;

use std::cmp::Ordering::{Equal, Greater, Less};

use serde_json::Value;

use super::walk::{Site, Validator};
use crate::schema::{Check, ListType};
use crate::validate::{Reason, Sort};

/// Tells `walk` what the keywords of one schema node find wrong with its value.
pub(super) fn run(site: &Site<'_>, walk: &mut Validator) {
    let failures = walk.failures;
    for check in site.schema.checks {
        // A string's own checks come first, and only the first of them to fail counts.
        let is_first = walk.failures == failures;
        match *check {
            Check::MaxLength(most) => sizes::max_length(most, site, walk),
            Check::MinLength(least) if is_first => sizes::min_length(least, site, walk),
            #[cfg(feature = "regex")]
            Check::Matches(pattern) if is_first => matches(pattern, site, walk),
            Check::UnusablePattern(source, why) if is_first => unusable(source, why, site, walk),
            #[cfg(feature = "regex")]
            Check::Matches(_) => {}
            Check::MinLength(_) | Check::UnusablePattern(..) => {}
            Check::MinItems(least) => sizes::min(least, site.items(), "items", site, walk),
            Check::MaxItems(most) => sizes::max(most, site.items(), site, walk),
            Check::MinProperties(least) => sizes::min(least, site.keys(), "properties", site, walk),
            Check::MaxProperties(most) => sizes::max(most, site.keys(), site, walk),
            Check::AtLeast(limit) => {
                bounds::limit(limit, &[Less], "greater than or equal to", site, walk);
            }
            Check::Above(limit) => bounds::limit(limit, &[Less, Equal], "greater than", site, walk),
            Check::AtMost(limit) => {
                bounds::limit(limit, &[Greater], "less than or equal to", site, walk);
            }
            Check::Below(limit) => bounds::limit(limit, &[Greater, Equal], "less than", site, walk),
            Check::MultipleOf(factor) => bounds::multiple_of(factor, site, walk),
            Check::Enum(entries) => enums::check(entries, site, walk),
            Check::AllOf(_) | Check::AnyOf(_) | Check::OneOf(_) | Check::Not(_)
                if site.value.is_null() => {}
            Check::AllOf(branches) => combinators::all_of(branches, site, walk),
            Check::AnyOf(branches) => combinators::any_of(branches, site, walk),
            Check::OneOf(branches) => combinators::one_of(branches, site, walk),
            Check::Not(branch) => combinators::not(branch, site, walk),
            Check::UniqueItems => lists::unique_items(site, walk),
        }
    }
    if let Value::Number(number) = site.value {
        ranges::check(number, "Checked", site, walk);
    }
    if site.schema.list_type != ListType::Atomic {
        lists::list_type(site, walk);
    }
    if site.schema.embedded {
        embedded::check(site, walk);
    }
}

#[cfg(feature = "regex")]
fn matches(pattern: &crate::pattern::Pattern, site: &Site<'_>, walk: &mut Validator) {
    let Some(text) = site.value.as_str() else { return };
    let source = pattern.source();
    match pattern.regex() {
        Ok(regex) if regex.is_match(text) => {}
        Ok(_) => walk.should(site.at, site.shown(), format_args!("match '{source}'")),
        Err(error) => unusable(source, &error.to_string(), site, walk),
    }
}

fn unusable(source: &str, why: &str, site: &Site<'_>, walk: &mut Validator) {
    if site.value.is_string() {
        let at = site.at;
        walk.note(
            Sort::NotCompiled,
            Reason::Invalid,
            &|| at.into(),
            site.shown(),
            format_args!("{at} in body should match '{source}, but pattern is invalid: {why}'"),
        );
    }
}
