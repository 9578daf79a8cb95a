//! Finds the fields of a struct of which the server allows only one to be set.
//!
//! CRDs spell that in many ways: `oneOf`, `not`, `maxProperties`, a rule that counts, or a rule for each
//! member that ties it to a discriminator. So nothing here matches a spelling. Each [`Constraint`] is
//! run over the patterns of present fields, and two fields are exclusive if no pattern with both passes.

mod constraint;

use crdsmith_engine::schema::Schema;

use self::constraint::{Constraint, Constraints};
use super::shape::{Field, Union};

/// The unions of the struct with this schema and these fields. `declared` are those of the settings.
pub(super) fn find<'a>(
    schema: &'a Schema<'a>,
    fields: &[Field<'a>],
    declared: &[Vec<&'a str>],
) -> Vec<Union<'a>> {
    let optional = fields.iter().filter(|it| !it.presence.is_required() && it.default.is_none());
    let optional = Vec::from_iter(optional.map(|field| field.key));
    let mut unions = enforced(&Constraints::of(schema, &optional), &optional);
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
    // The values of the discriminator, as indices, with which these fields can be set together.
    let values_for = |keys: &[&str]| {
        let allows = |value: &usize| {
            constraints.all.iter().all(|it: &Constraint<'_>| it.allows(keys, *value))
        };
        Vec::from_iter((0..constraints.values.len()).filter(allows))
    };
    let is_candidate = |key: &&str| {
        constraints.all.iter().any(|it| it.reads(key)) && !values_for(&[key]).is_empty()
    };
    let candidates = Vec::from_iter(optional.iter().copied().filter(is_candidate));
    // Each field with all those that exclude it.
    let groups = Vec::from_iter(candidates.iter().map(|key| {
        let is_in_group = |other: &&str| other == key || values_for(&[key, other]).is_empty();
        Vec::from_iter(candidates.iter().copied().filter(is_in_group))
    }));
    // A group is a union only if each of its members has that same group.
    let is_union = |(key, group): &(&&str, &Vec<&str>)| {
        group.len() > 1
            && group[0] == **key
            && groups.iter().filter(|it| it == group).count() == group.len()
    };
    let union = |(_, members): (_, &Vec<&'a str>)| {
        let named_by = |member: &&str| match values_for(&[member])[..] {
            [only] => constraints.values[only],
            _ => None,
        };
        let values: Option<Vec<_>> = members.iter().map(named_by).collect();
        Union { members: members.clone(), discriminator: constraints.discriminator.zip(values) }
    };
    candidates.iter().zip(&groups).filter(is_union).map(union).collect()
}
