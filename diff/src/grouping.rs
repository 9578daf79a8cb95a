//! Reports one change to a shared shape once.
//!
//! A CRD has no references, so a struct that its Go types use in 72 places is written out 72 times. What is left
//! of that is the same difference in 72 fields of the same name.

use std::collections::HashMap;

use crdsmith_engine::path;

use super::fields::DROPPED_NULL;
use super::report::Difference;

/// Joins the differences that are alike in all but the way to their field. Each stays where the first was, and has
/// the first witness that any of them has.
pub(super) fn join(differences: &mut Vec<Difference>) {
    let mut first_of = HashMap::new();
    for difference in std::mem::take(differences) {
        let first =
            likeness(&difference).map(|it| *first_of.entry(it).or_insert(differences.len()));
        let Some(first) = first.and_then(|index| differences.get_mut(index)) else {
            differences.push(difference);
            continue;
        };
        let mut place = difference.path;
        if first.witness.is_none() && difference.witness.is_some() {
            first.witness = difference.witness;
            std::mem::swap(&mut first.path, &mut place);
        }
        first.is_unsearched |= difference.is_unsearched;
        first.also_at.extend(place);
    }
    differences.iter_mut().for_each(|it| it.also_at.sort());
}

/// All that two differences must have in common.
fn likeness(difference: &Difference) -> Option<String> {
    let Difference { change, keyword, old, new, breaks, message, allowed, .. } = difference;
    let steps = path::parse(difference.path.as_deref()?)?;
    // kube-derive makes every `Option` nullable, so a new generator changes hundreds of fields, of any name.
    let name = steps
        .iter()
        .rposition(|step| step.key().is_some())
        .filter(|_| message != DROPPED_NULL)
        .map(|at| &steps[at..]);
    Some(format!("{:?}", (name, change, keyword, old, new, breaks, message, allowed)))
}
