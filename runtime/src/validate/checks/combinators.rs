//! `allOf`, `anyOf`, `oneOf` and `not`. They pass a null, and forgive nothing inside a branch.

use super::super::{Check, Node, Path, Reason, Schema, Walk, go};

type Branches = &'static [&'static Schema];

/// `allOf`.
pub struct AllOf(pub Branches);

/// `anyOf`.
pub struct AnyOf(pub Branches);

/// `oneOf`.
pub struct OneOf(pub Branches);

/// `not`.
pub struct Not(pub &'static Schema);

impl Check for AllOf {
    fn check(&self, node: &Node<'_>, walk: &mut Walk) {
        if node.value.is_null() {
            return;
        }
        let mut passed = 0;
        for &schema in self.0 {
            let failures = walk.failures;
            walk.visit(&Node { schema, ..*node }, None);
            passed += usize::from(walk.failures == failures);
        }
        if passed < self.0.len() {
            let note = if passed == 0 { ". None validated" } else { "" };
            refuse(node, &format!("validate all the schemas (allOf){note}"), walk);
        }
    }
}

impl Check for AnyOf {
    fn check(&self, node: &Node<'_>, walk: &mut Walk) {
        if !node.value.is_null() && count_passes(self.0, 1, node, walk) == 0 {
            refuse(node, "validate at least one schema (anyOf)", walk);
        }
    }
}

impl Check for OneOf {
    fn check(&self, node: &Node<'_>, walk: &mut Walk) {
        if node.value.is_null() {
            return;
        }
        let found = match count_passes(self.0, usize::MAX, node, walk) {
            1 => return,
            0 => "none valid".to_owned(),
            count => format!("{count} valid alternatives"),
        };
        refuse(node, &format!("validate one and only one schema (oneOf). Found {found}"), walk);
    }
}

impl Check for Not {
    fn check(&self, node: &Node<'_>, walk: &mut Walk) {
        if !node.value.is_null() && attempt(self.0, node).failures == 0 {
            refuse(node, "not validate the schema (not)", walk);
        }
    }
}

fn attempt(schema: &Schema, node: &Node<'_>) -> Walk {
    Walk::run(&Node { schema, ..*node }, None, true)
}

/// Counts the branches that pass, up to `enough`. If none does, the closest gives its causes.
fn count_passes(branches: Branches, enough: usize, node: &Node<'_>, walk: &mut Walk) -> usize {
    let (mut passed, mut score) = (0, 0);
    let mut closest: Option<(&Schema, usize)> = None;
    for &schema in branches {
        let attempt = attempt(schema, node);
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
        (0, Some((schema, _))) => walk.visit(&Node { schema, ..*node }, None),
        _ => {}
    }
    passed
}

/// The server gives these causes no field.
fn refuse(node: &Node<'_>, demand: &str, walk: &mut Walk) {
    let path = go::quote(&node.path.to_string());
    walk.fail(Reason::Invalid, &Path::Root, &"".into(), format_args!("{path} must {demand}"));
}
