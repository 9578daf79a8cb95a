//! Finds the fields of a struct of which the server allows only one to be set.
//!
//! CRDs spell that in many ways: `oneOf`, `not`, `maxProperties`, a rule that counts, or a rule for each
//! member that ties it to a discriminator. So nothing here matches a spelling. Each [`Constraint`] is
//! run over the patterns of present fields, and two fields are exclusive if no pattern with both passes.

mod constraint;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use crdsmith_engine::schema::Schema;

use self::constraint::{Constraint, Constraints, Values};
use super::shape::{Field, Ty, Union};

/// The unions of the struct with this schema and these fields. `declared` are those of the settings.
pub(super) fn find<'a>(
    schema: &'a Schema<'a>,
    fields: &[Field<'a>],
    declared: &[Vec<&'a str>],
) -> Vec<Union<'a>> {
    let optional = fields.iter().filter(|it| !it.presence.is_required() && it.default.is_none());
    let optional = Vec::from_iter(optional.map(|field| field.key));
    let mut unions = enforced(&Constraints::of(schema, &optional), &optional);
    // Where the settings replace the discriminator's type, a program has to set it by hand.
    let is_generated =
        |key: &str| fields.iter().any(|it| it.key == key && matches!(it.ty, Ty::Shape(_)));
    unions
        .iter_mut()
        .for_each(|union| drop(union.discriminator.take_if(|(key, _)| !is_generated(key))));
    for members in declared {
        let members =
            Vec::from_iter(fields.iter().map(|it| it.key).filter(|key| members.contains(key)));
        if members.len() > 1 && !unions.iter().any(|union| union.members == members) {
            unions.retain(|union| !union.members.iter().any(|key| members.contains(key)));
            unions.push(Union { members, discriminator: None });
        }
    }
    unions
}

fn enforced<'a>(constraints: &Constraints<'a>, optional: &[&'a str]) -> Vec<Union<'a>> {
    let together = |all: &[&Constraint<'_>], keys: &[&str], start: Values| {
        all.iter().fold(start, |values, constraint| values & constraint.values_for(keys))
    };
    let possible = together(&Vec::from_iter(&constraints.all), &[], Values::MAX);
    // For each field that can be set: the constraints that read it, and the values that allow it.
    let mut fields = BTreeMap::new();
    for key in optional {
        let readers = Vec::from_iter(constraints.all.iter().filter(|it| it.keys.contains(key)));
        let values = together(&readers, &[key], possible);
        if !readers.is_empty() && values != 0 {
            fields.insert(*key, (readers, values));
        }
    }
    let candidates = Vec::from_iter(fields.keys().copied());
    // Each field with all those that exclude it.
    let groups = Vec::from_iter(fields.iter().map(|(key, (readers, values))| {
        let is_in_group = |other: &&str| {
            other == key || together(readers, &[key, other], values & fields[other].1) == 0
        };
        Vec::from_iter(candidates.iter().copied().filter(is_in_group))
    }));
    // A group is a union only if each of its members has that same group.
    let is_union = |(key, group): &(&&str, &Vec<&str>)| {
        group.len() > 1
            && group[0] == **key
            && groups.iter().filter(|it| it == group).count() == group.len()
    };
    let union = |(_, members): (_, &Vec<&'a str>)| {
        let named_by = |member: &&str| {
            let values = Some(fields[member].1).filter(|values| values.is_power_of_two())?;
            constraints.values[values.trailing_zeros() as usize]
        };
        let values: Option<Vec<_>> = members.iter().map(named_by).collect();
        Union { members: members.clone(), discriminator: constraints.discriminator.zip(values) }
    };
    candidates.iter().zip(&groups).filter(is_union).map(union).collect()
}
