//! Limits on the sizes of strings, lists and objects.

use crate::validate::Reason;
use crate::validate::walk::{Site, Validator};
use crate::{Release, go};

pub(super) fn max_length(most: i64, site: &Site<'_>, walk: &mut Validator) {
    // No string has more code points than bytes, so most need not be counted.
    let is_too_long = |text: &str| text.len() as i64 > most && go::length(text) as i64 > most;
    if site.value.as_str().is_some_and(is_too_long) {
        walk.fail(
            Reason::TooLong,
            site.at,
            site.shown(),
            format_args!("may not be more than {most} byte{}", plural(most, walk.release)),
        );
    }
}

pub(super) fn min_length(least: i64, site: &Site<'_>, walk: &mut Validator) {
    if site.value.as_str().is_some_and(|text| (go::length(text) as i64) < least) {
        walk.should(site.at, site.shown(), format_args!("be at least {least} chars long"));
    }
}

/// `count` is that of the value's items or properties, if it is of the type that has them.
pub(super) fn min(
    least: i64,
    count: Option<usize>,
    noun: &str,
    site: &Site<'_>,
    walk: &mut Validator,
) {
    if let Some(count) = count.filter(|count| (*count as i64) < least) {
        walk.should(site.at, &count.into(), format_args!("have at least {least} {noun}"));
    }
}

/// As [`min`]. The server speaks of items for properties too.
pub(super) fn max(most: i64, count: Option<usize>, site: &Site<'_>, walk: &mut Validator) {
    if let Some(count) = count.filter(|count| *count as i64 > most) {
        walk.fail(
            Reason::TooMany,
            site.at,
            &count.into(),
            format_args!("must have at most {most} item{}", plural(most, walk.release)),
        );
    }
}

fn plural(count: i64, release: Release) -> &'static str {
    if count == 1 && release >= Release::V1_34 { "" } else { "s" }
}
