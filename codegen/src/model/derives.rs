//! Checks that the standard traits which the settings ask for can be derived.
//!
//! Otherwise the user would learn of it from rustc, in generated code and without the field's path.

use std::collections::{BTreeSet, VecDeque};

use super::{Body, Field, Presence, Resource, Shape, Ty};
use crate::{Diagnostics, Place, Settings};

/// k8s-openapi's `ObjectMeta` has none of these, so no root type can.
const NOT_FOR_ROOTS: [&str; 4] = ["Eq", "Hash", "Ord", "PartialOrd"];

/// The trait that a derive's path names.
pub(crate) fn trait_of(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path).trim()
}

/// Reports the first field at fault for each trait, and fits each shape's list to what it is.
pub(super) fn check(
    shapes: &mut [Shape<'_>],
    resources: &[&Resource<'_>],
    settings: &Settings,
    diagnostics: &mut Diagnostics,
) {
    if shapes.iter().all(|shape| shape.derives.is_empty()) {
        return;
    }
    for resource in resources {
        shapes[resource.root.0].derives.retain(|path| !NOT_FOR_ROOTS.contains(&trait_of(path)));
    }
    let without_default = fields_without_default(shapes);
    let (mut seen, mut refused) = (BTreeSet::new(), BTreeSet::new());
    let mut queue = VecDeque::from_iter(resources.iter().map(|it| (it.root, String::new(), *it)));
    while let Some((id, path, resource)) = queue.pop_front() {
        let shape = &shapes[id.0];
        let path_of = |field: &Field<'_>| format!("{path}{}", field.key);
        for derive in &shape.derives {
            let name = trait_of(derive);
            let at_fault =
                shape.fields().iter().find_map(|it| Some((path_of(it), lack(it, name)?)));
            let copy =
                || (name == "Copy").then(|| (format!("{path}unknown_fields"), "it owns its text"));
            if let Some((field, why)) = at_fault.or_else(copy).filter(|_| refused.insert(name)) {
                let (kind, version) = (&resource.crd.kind, &resource.version.name);
                let message =
                    format!("`{name}` cannot be derived past `{field}` of {kind} {version}: {why}");
                let help =
                    "ask for it in an `[[override]]` with the `path` of each struct that needs it";
                diagnostics.push(place_of(derive, settings).error(message).help(help));
            }
        }
        for (field, inner) in shape.fields().iter().filter_map(|it| Some((it, it.ty.shape()?))) {
            // A `Default` that the parent lacks was asked for at this very path.
            if let Some(derive) = defaults(&shapes[inner.0]).nth(defaults(shape).count())
                && let Some(at_fault) = &without_default[inner.0]
                && refused.insert("Default")
            {
                let (path, kind, version) =
                    (path_of(field), &resource.crd.kind, &resource.version.name);
                let message = format!(
                    "`{path}` of {kind} {version} cannot have `Default`: \
                     it requires `{at_fault}`, whose type has no default value"
                );
                let help = "make it with `new` or `builder()`, and then `with_<field>`";
                diagnostics.push(place_of(derive, settings).error(message).help(help));
            }
            if seen.insert(inner) {
                queue.push_back((inner, path_of(field) + ".", resource));
            }
        }
    }
    for (shape, at_fault) in shapes.iter_mut().zip(without_default) {
        if shape.derives.iter().any(|path| trait_of(path) == "Ord") {
            shape.derives.extend(["Eq", "PartialOrd"]);
        }
        // An enum has no variant that could honestly be the default.
        if matches!(shape.body, Body::Enum(_)) || at_fault.is_some() {
            shape.derives.retain(|path| trait_of(path) != "Default");
        }
    }
}

/// Each request for `Default` that reaches a shape, the outermost first.
fn defaults<'a>(shape: &Shape<'a>) -> impl Iterator<Item = &'a str> {
    shape.derives.iter().copied().filter(|path| trait_of(path) == "Default")
}

/// For each struct that cannot have `Default`, the path from it to a required field that has none.
fn fields_without_default(shapes: &[Shape<'_>]) -> Vec<Option<String>> {
    let mut paths = Vec::<Option<String>>::new();
    // A shape comes after those of its fields.
    for shape in shapes {
        let mut required = shape.fields().iter().filter(|it| it.presence == Presence::Required);
        paths.push(required.find_map(|field| match field.ty {
            Ty::Shape(id) if matches!(shapes[id.0].body, Body::Struct { .. }) => {
                paths[id.0].as_ref().map(|inner| format!("{}.{inner}", field.key))
            }
            Ty::Shape(_)
            | Ty::Timestamp
            | Ty::Date
            | Ty::Duration
            | Ty::Bytes
            | Ty::IntOrString
            | Ty::Quantity => Some(field.key.to_owned()),
            _ => None,
        }));
    }
    paths
}

/// Why a field lacks a standard trait. Nothing is known of other traits, or of a replaced type.
fn lack(field: &Field<'_>, name: &str) -> Option<&'static str> {
    match (name, field.ty.innermost()) {
        (_, Ty::Metadata) if NOT_FOR_ROOTS.contains(&name) => {
            Some("k8s-openapi's `ObjectMeta` lacks it")
        }
        ("Ord" | "PartialOrd", Ty::Object | Ty::Any) => Some("free-form JSON has no order"),
        (
            "Ord" | "PartialOrd",
            Ty::Timestamp | Ty::Date | Ty::Duration | Ty::Bytes | Ty::Quantity,
        ) => Some("the field keeps its text, and the order of that is not the order of its values"),
        _ => None,
    }
}

fn place_of(derive: &str, settings: &Settings) -> Place {
    let mut all =
        settings.derives.iter().chain(settings.overrides.iter().flat_map(|it| &it.derives));
    // The model borrows the very text that the settings hold.
    all.find(|it| std::ptr::eq(it.as_str(), derive)).map(|it| it.place()).unwrap_or_default()
}
