//! Names the fields of each shape, and chooses the position that holds its definition.

use std::collections::{BTreeSet, VecDeque};

use super::names::Style;
use super::shape::{Body, Field, FieldNames, Home, Shape};
use super::{Resource, UNKNOWN_FIELDS};
use crate::{Diagnostics, Place};

/// Each shape is defined at its shallowest position; among those, in the earliest resource.
pub(super) fn place(
    shapes: &mut [Shape<'_>],
    resources: &[&Resource<'_>],
    diagnostics: &mut Diagnostics,
) -> Vec<Home> {
    let mut homes = vec![None; shapes.len()];
    let mut queue = VecDeque::new();
    for resource in resources {
        homes[resource.root.0] = Some(Home {
            module: resource.module.clone(),
            name: resource.name.clone(),
            inner: resource.module.clone(),
        });
        queue.push_back((resource.root, resource.module.clone(), *resource));
    }
    while let Some((id, module, resource)) = queue.pop_front() {
        let Body::Struct { fields, .. } = &mut shapes[id.0].body else { continue };
        let root_name = (id == resource.root).then_some(resource.name.as_str());
        if let Err(name) = name_fields(fields, root_name) {
            let message = format!(
                "the settings give the name `{name}` to two things in `{}`",
                module.join("::")
            );
            diagnostics.push(
                Place::default().error(message).help("choose another `field-name` or `type-name`"),
            );
        }
        for field in fields {
            if let Some(inner) = field.ty.shape()
                && homes[inner.0].is_none()
            {
                let home = Home {
                    module: module.clone(),
                    name: field.names.ty.clone(),
                    inner: [&module[..], std::slice::from_ref(&field.names.module)].concat(),
                };
                queue.push_back((inner, home.inner.clone(), resource));
                homes[inner.0] = Some(home);
            }
        }
    }
    homes.into_iter().map(Option::unwrap_or_default).collect()
}

/// Fails with a name that is given twice.
fn name_fields(fields: &mut [Field<'_>], root_name: Option<&str>) -> Result<(), String> {
    let reserved: &[&str] =
        if root_name.is_some() { &[UNKNOWN_FIELDS, "metadata"] } else { &[UNKNOWN_FIELDS] };
    fill(fields.iter_mut().collect(), Style::Field, |names| &mut names.field, reserved, "")?;
    let typed = |field: &&mut Field<'_>| field.ty.shape().is_some();
    fill(
        fields.iter_mut().filter(typed).collect(),
        Style::Module,
        |names| &mut names.module,
        &[],
        "",
    )?;
    // The types of top-level fields start with the kind, as in `DatabaseClusterSpec`.
    let prefix = root_name.unwrap_or_default().trim_end_matches('_');
    fill(
        fields.iter_mut().filter(typed).collect(),
        Style::Type,
        |names| &mut names.ty,
        root_name.as_slice(),
        prefix,
    )
}

/// Gives a name to each field that the settings gave none.
fn fill(
    mut fields: Vec<&mut Field<'_>>,
    style: Style,
    slot: fn(&mut FieldNames) -> &mut String,
    reserved: &[&str],
    prefix: &str,
) -> Result<(), String> {
    let mut given: BTreeSet<String> = reserved.iter().map(|name| (*name).to_owned()).collect();
    let mut clash = None;
    fields.retain_mut(|field| {
        let name = slot(&mut field.names);
        if !name.is_empty() && !given.insert(name.clone()) {
            clash = Some(name.clone());
        }
        name.is_empty()
    });
    let keys: Vec<_> = fields.iter().map(|field| field.key).collect();
    let taken: Vec<_> = given.iter().filter_map(|name| name.strip_prefix(prefix)).collect();
    for (field, name) in fields.into_iter().zip(style.assign(&keys, &taken)) {
        *slot(&mut field.names) = format!("{prefix}{name}");
    }
    clash.map_or(Ok(()), Err)
}
