//! `allOf`, `anyOf`, `oneOf` and `not`: kube-openapi's `schemaPropsValidator`.
//!
//! They forgive nothing inside a branch, so no old value is passed down.

use crate::go;
use crate::schema::Schema;
use crate::validate::walk::{Site, Validator};

type Branches<'a> = &'a [&'a Schema<'a>];

pub(super) fn all_of(branches: Branches<'_>, site: &Site<'_>, walk: &mut Validator) {
    let mut passed = 0;
    for &schema in branches {
        let failures = walk.failures;
        walk.visit(&Site { schema, ..*site }, None);
        passed += usize::from(walk.failures == failures);
    }
    if passed < branches.len() {
        let remark = if passed == 0 { ". None validated" } else { "" };
        refuse(site, &format!("validate all the schemas (allOf){remark}"), walk);
    }
}

pub(super) fn any_of(branches: Branches<'_>, site: &Site<'_>, walk: &mut Validator) {
    if count_passes(branches, 1, site, walk) == 0 {
        refuse(site, "validate at least one schema (anyOf)", walk);
    }
}

pub(super) fn one_of(branches: Branches<'_>, site: &Site<'_>, walk: &mut Validator) {
    let found = match count_passes(branches, usize::MAX, site, walk) {
        1 => return,
        0 => "none valid".to_owned(),
        count => format!("{count} valid alternatives"),
    };
    refuse(site, &format!("validate one and only one schema (oneOf). Found {found}"), walk);
}

pub(super) fn not(branch: &Schema<'_>, site: &Site<'_>, walk: &mut Validator) {
    if attempt(branch, site, walk).failures == 0 {
        refuse(site, "not validate the schema (not)", walk);
    }
}

/// Tries a branch without wording its failures.
fn attempt(schema: &Schema<'_>, site: &Site<'_>, walk: &Validator) -> Validator {
    Validator::quietly(&Site { schema, ..*site }, walk.release)
}

/// Counts the branches that pass, up to `enough`. If none does, the closest gives its causes.
fn count_passes(
    branches: Branches<'_>,
    enough: usize,
    site: &Site<'_>,
    walk: &mut Validator,
) -> usize {
    let (mut passed, mut score) = (0, 0);
    let mut closest: Option<(&Schema, usize)> = None;
    for &schema in branches {
        let attempt = attempt(schema, site, walk);
        if attempt.failures == 0 {
            (passed, score) = (passed + 1, attempt.score);
            if passed == enough {
                break;
            }
        } else if closest.is_none_or(|(_, best)| attempt.score > best) {
            closest = Some((schema, attempt.score));
        }
    }
    match (passed, closest) {
        (1, _) => walk.score += score,
        // A quiet walk must not visit the branch again, or nested ones would take exponential time.
        (0, Some((_, score))) if walk.quiet => walk.score += score,
        (0, Some((schema, _))) => walk.visit(&Site { schema, ..*site }, None),
        _ => {}
    }
    passed
}

/// The server gives these causes no field.
fn refuse(site: &Site<'_>, demand: &str, walk: &mut Validator) {
    let path = go::quote(&site.at.to_string());
    walk.fail_unnamed(site.at, format_args!("{path} must {demand}"));
}
