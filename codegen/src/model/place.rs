//! Chooses the module that holds each shape's definition.
//!
//! A shape that one field has is defined at that field's position. A shape that several fields have
//! is defined in the private module [`SHARED`], and each position exports it:
//!
//! | The positions | The definition |
//! |---|---|
//! | `spec.backup` in two versions of `Database` | `shared::database::Backup` |
//! | `spec.parents[*]` in two kinds | `shared::Parent` |

use std::collections::BTreeMap;

use super::field_names::name_fields;
use super::names::{NameSet, Style};
use super::shape::{Body, Home, Shape};
use super::shared_names::{RootWords, SharedNamer, Uses};
use super::{Kind, SHARED, kubernetes_types};
use crate::{Diagnostics, Place};

/// Names the shapes' fields, and returns the home of each shape. It also tells each kind the name of
/// its module in [`SHARED`].
pub(super) fn place(
    shapes: &mut [Shape<'_>],
    kinds: &mut [Kind<'_>],
    diagnostics: &mut Diagnostics,
) -> Vec<Home> {
    // The names of the modules in `SHARED` itself, and in each kind's module there.
    let mut modules = BTreeMap::<Option<String>, NameSet>::new();
    for kind in &mut *kinds {
        kind.shared_module = modules.entry(None).or_default().claim(kind.module.clone());
    }
    let roots = Vec::from_iter(
        kinds.iter().flat_map(|kind| kind.resources.iter().map(move |it| (kind, it))),
    );
    let (mut homes, mut uses) =
        (vec![Home::default(); shapes.len()], vec![Uses::default(); shapes.len()]);
    for (index, (_, resource)) in roots.iter().enumerate() {
        let (module, name) = (resource.module.clone(), resource.name.clone());
        let (inner, file_depth) = (module.clone(), module.len());
        homes[resource.root.0] = Home { module, name, inner, file_depth, shared: None };
        uses[resource.root.0].roots.insert(index);
    }

    // A shape is made after those of its fields, so each loop comes to it after all that use it.
    let mut clashes = Vec::new();
    for id in (0..shapes.len()).rev() {
        let Body::Struct { fields, .. } = &mut shapes[id].body else { continue };
        let root_name = uses[id].fields.is_empty().then_some(homes[id].name.as_str());
        clashes.extend(name_fields(fields, root_name).err().map(|name| (id, name)));
        let (earlier, rest) = uses.split_at_mut(id);
        for (index, inner) in
            fields.iter().enumerate().filter_map(|(index, it)| Some((index, it.ty.shape()?)))
        {
            earlier[inner.0].fields.push((id, index));
            earlier[inner.0].roots.extend(&rest[0].roots);
        }
    }
    let words = Vec::from_iter(roots.iter().map(|(_, resource)| RootWords {
        kind: &resource.name,
        version: &resource.version.name,
        group: resource.crd.group.split('.').next().unwrap_or_default(),
    }));
    let names =
        SharedNamer { shapes, uses: &uses, known: &kubernetes_types::names(shapes), roots: &words }
            .names();
    for (id, shared) in names.into_iter().enumerate().rev() {
        if let Some(shared) = shared {
            let mut owners = uses[id].roots.iter().map(|root| &roots[*root].0.shared_module);
            let own = owners.next().filter(|first| owners.all(|it| it == *first)).cloned();
            let inner =
                modules.entry(own.clone()).or_default().claim(Style::Module.plain(&shared.name));
            let module = Vec::from_iter([SHARED.to_owned()].into_iter().chain(own));
            let (inner, file_depth) = ([&module[..], &[inner]].concat(), module.len());
            homes[id] =
                Home { module, name: shared.name.clone(), inner, file_depth, shared: Some(shared) };
        } else if let [(parent, field)] = uses[id].fields[..] {
            let (names, parent) = (&shapes[parent].fields()[field].names, &homes[parent]);
            let (module, file_depth) = (parent.inner.clone(), parent.file_depth);
            let inner = [&module[..], std::slice::from_ref(&names.module)].concat();
            homes[id] = Home { module, name: names.ty.clone(), inner, file_depth, shared: None };
        }
    }
    for (id, name) in clashes {
        let module = homes[id].inner.join("::");
        let message = format!("the settings give the name `{name}` to two things in `{module}`");
        diagnostics.push(
            Place::default().error(message).help("choose another `field-name` or `type-name`"),
        );
    }
    homes
}
