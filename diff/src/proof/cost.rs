//! A rule that is true of an object still refuses it if it passes the server's cost limit on the way.
//!
//! The server's own estimate would not do here. It counts loops over new fields, which no existing object has, and
//! takes every string without `maxLength` to fill a request. What real objects meet is a loop within a loop.

use crdsmith_engine::cel::{COST_LIMIT, Expr, Rule, properties};
use crdsmith_engine::schema::Schema;

use super::tree;
use crate::sample;

/// What a turn of a loop costs besides its body.
const TURN: u64 = 3;

/// Whether a new rule's loops may pass the limit for a value of the `old` schema that its older rules got through.
pub(super) fn may_pass_limit<'a>(rule: &Rule<'a>, old: &'a Schema<'a>) -> bool {
    let scope = [(Expr::This, Some(old)), (Expr::Old, Some(old))];
    let cost = |rule: &Rule<'a>| rule.check.map_or(0, |expr| work(*expr, &scope));
    let own = cost(rule);
    // This count is too rough to tell an edit that adds a test to a loop from the rule before it.
    own > COST_LIMIT && old.rules.iter().all(|before| cost(before) < own / 2)
}

/// `self`, `oldSelf` or a variable, with the older schema of its value.
type Binding<'a> = (Expr<'a>, Option<&'a Schema<'a>>);

/// The most parts of an expression that are evaluated.
fn work<'a>(expr: Expr<'a>, scope: &[Binding<'a>]) -> u64 {
    let (turns, scope) = match expr {
        Expr::For(each) => {
            let range = schema_of(each.range, scope);
            let element = range.and_then(|it| it.items.or(it.values()));
            let own = each.variables.iter().map(|name| (Expr::Var(name), element));
            (range.map_or(1, longest), &[scope, &Vec::from_iter(own)].concat()[..])
        }
        _ => (1, scope),
    };
    tree::parts(&expr).iter().fold(1, |sum, (part, variables)| {
        let once = work(*part, scope);
        sum.saturating_add(match variables.is_empty() {
            true => once,
            false => once.saturating_add(TURN).saturating_mul(turns),
        })
    })
}

fn schema_of<'a>(expr: Expr<'a>, scope: &[Binding<'a>]) -> Option<&'a Schema<'a>> {
    match expr {
        Expr::Field(parent, name) | Expr::OptionalIndex(parent, &Expr::Str(name)) => {
            schema_of(*parent, scope)?.child(&properties::unescape(name))
        }
        // What `filter` or `map` gives is no longer than its range.
        Expr::For(each) => schema_of(each.range, scope),
        Expr::OrValue(optional, _) => schema_of(*optional, scope),
        _ => scope.iter().rfind(|(name, _)| *name == expr)?.1,
    }
}

/// The server refuses a CRD that nests loops over a list without a limit, so such a list counts as one item.
fn longest(collection: &Schema<'_>) -> u64 {
    sample::limit(collection, true).map_or(1, |most| most as u64)
}
