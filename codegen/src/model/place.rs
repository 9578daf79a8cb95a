//! Names the fields of each shape, and chooses the module that holds its definition.
//!
//! A shape that one field has is defined at that field's position. A shape that several fields have
//! is defined in [`SHARED`], and each position is an alias. Compiler errors, `Debug` and rustdoc
//! show a definition's name and path, so those must be true at every position:
//!
//! | The positions | The definition |
//! |---|---|
//! | `spec.backup` in two versions of `Database` | `shared::database::Backup` |
//! | `spec.parents` in two kinds | `shared::Parents` |
//! | `extensionRef` and `caCertificateRefs` | `shared::GroupKindName`, after its fields |

use std::collections::{BTreeMap, BTreeSet};

use super::names::{NameSet, Style};
use super::shape::{Body, Field, FieldNames, Home, Shape};
use super::{Kind, SHARED, UNKNOWN_FIELDS};
use crate::{Diagnostics, Place};

/// The fields that have one shape.
#[derive(Clone, Default)]
struct Uses {
    /// The shape that each is in, and its names there.
    fields: Vec<(usize, FieldNames)>,
    /// The indices of the kinds that they are in.
    kinds: BTreeSet<usize>,
}

/// Returns the home of each shape, and tells each kind the name of its module in [`SHARED`].
pub(super) fn place(
    shapes: &mut [Shape<'_>],
    kinds: &mut [Kind<'_>],
    diagnostics: &mut Diagnostics,
) -> Vec<Home> {
    let (mut homes, mut uses) = (vec![None; shapes.len()], vec![Uses::default(); shapes.len()]);
    let mut shared = Shared::default();
    for (index, kind) in kinds.iter_mut().enumerate() {
        kind.shared_module = shared.modules.entry(None).or_default().claim(kind.module.clone());
        for resource in &kind.resources {
            let (module, name) = (resource.module.clone(), resource.name.clone());
            let (inner, file_depth) = (module.clone(), module.len());
            homes[resource.root.0] =
                Some(Home { module, name, inner, file_depth, is_shared: false });
            uses[resource.root.0].kinds.insert(index);
        }
    }
    // A shape is made after those of its fields, so this comes to it after all that use it.
    for id in (0..shapes.len()).rev() {
        let Uses { fields: users, kinds: owners } = std::mem::take(&mut uses[id]);
        let root_name = homes[id].as_ref().map(|root| root.name.clone());
        let home = match users.as_slice() {
            [] => homes[id].take().unwrap_or_default(),
            [(parent, names)] => {
                let Home { inner: module, file_depth, .. } =
                    homes[*parent].clone().unwrap_or_default();
                let inner = [&module[..], std::slice::from_ref(&names.module)].concat();
                Home { module, name: names.ty.clone(), inner, file_depth, is_shared: false }
            }
            _ => {
                let kind = owners.first().filter(|_| owners.len() == 1).map(|only| &kinds[*only]);
                shared.home(kind, shared_name(&shapes[id], &users))
            }
        };
        if let Body::Struct { fields, .. } = &mut shapes[id].body {
            if let Err(name) = name_fields(fields, root_name.as_deref()) {
                let module = home.inner.join("::");
                let message =
                    format!("the settings give the name `{name}` to two things in `{module}`");
                let error = Place::default().error(message);
                diagnostics.push(error.help("choose another `field-name` or `type-name`"));
            }
            for (field, inner) in fields.iter().filter_map(|field| Some((field, field.ty.shape()?)))
            {
                uses[inner.0].fields.push((id, field.names.clone()));
                // It matters only whether there are several.
                uses[inner.0].kinds.extend(owners.iter().take(2));
            }
        }
        homes[id] = Some(home);
    }
    homes.into_iter().map(Option::unwrap_or_default).collect()
}

/// The names that are taken in [`SHARED`] itself, and in each kind's module there.
#[derive(Default)]
struct Shared {
    types: BTreeMap<(Option<String>, String), usize>,
    modules: BTreeMap<Option<String>, NameSet>,
}

impl Shared {
    fn home(&mut self, kind: Option<&Kind<'_>>, wanted: String) -> Home {
        let own = kind.map(|kind| kind.shared_module.clone());
        let mut name = wanted;
        while let count @ 2.. =
            *self.types.entry((own.clone(), name.clone())).and_modify(|n| *n += 1).or_insert(1)
        {
            name = format!("{}{count}", name.trim_end_matches('_'));
        }
        let inner = self.modules.entry(own.clone()).or_default().claim(Style::Module.plain(&name));
        let module = Vec::from_iter([SHARED.to_owned()].into_iter().chain(own));
        let (inner, file_depth) = ([&module[..], &[inner]].concat(), module.len());
        Home { module, name, inner, file_depth, is_shared: true }
    }
}

/// The name that all its positions have, or else one that says what it holds.
fn shared_name(shape: &Shape<'_>, users: &[(usize, FieldNames)]) -> String {
    const MOST_WORDS: usize = 3;
    let first = &users[0].1.ty;
    if users.iter().all(|(_, names)| names.ty == *first) {
        return first.clone();
    }
    let (words, separator) = match &shape.body {
        Body::Enum(values) => (values.clone(), " or "),
        Body::Struct { fields, .. } => (fields.iter().map(|field| field.key).collect(), " "),
    };
    let ending = match words.len() {
        0 => "empty",
        1 => "only",
        2..=MOST_WORDS => "",
        _ => "etc",
    };
    let words = words.iter().take(MOST_WORDS).map(|word| Style::Type.plain(word));
    Style::Type.plain(&format!("{} {ending}", Vec::from_iter(words).join(separator)))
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
