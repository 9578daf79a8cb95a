//! Checks that the traits which the settings ask for can be derived.
//!
//! Otherwise the user would learn of it from rustc, in generated code and without the field's path.

use std::collections::{BTreeSet, VecDeque};

use super::{Body, Field, Presence, Resource, Shape, Ty};
use crate::{Diagnostic, Diagnostics, Place, Settings};

/// k8s-openapi's `ObjectMeta` has none of these, so no root type can.
const NOT_FOR_ROOTS: [&str; 4] = ["Eq", "Hash", "Ord", "PartialOrd"];

/// The trait that a derive's path names.
pub(crate) fn trait_of(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path).trim()
}

/// Whether a derive is utoipa's, which generated code tells what each of the runtime's types is in JSON.
pub(crate) fn is_utoipa(path: &str) -> bool {
    path.trim_start_matches("::") == "utoipa::ToSchema"
}

/// Whether a derive is another crate's, which may read serde's attributes.
pub(crate) fn is_foreign_derive(path: &str) -> bool {
    const STANDARD: [&str; 9] =
        ["Clone", "Copy", "Debug", "Default", "Eq", "Hash", "Ord", "PartialEq", "PartialOrd"];
    !STANDARD.contains(&trait_of(path))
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
    let (mut seen, mut refused, mut warned) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    let mut queue = VecDeque::from_iter(resources.iter().map(|it| (it.root, String::new(), *it)));
    while let Some((id, path, resource)) = queue.pop_front() {
        let shape = &shapes[id.0];
        let path_of = |field: &Field<'_>| format!("{path}{}", field.key);
        for derive in &shape.derives {
            let name = trait_of(derive);
            let is_enum = matches!(shape.body, Body::Enum(_));
            let setting = if is_enum {
                &settings.unlisted_attributes
            } else {
                &settings.unknown_fields_attributes
            };
            if is_foreign_derive(derive)
                && !is_utoipa(derive)
                && setting.is_none()
                && warned.insert((name, is_enum))
            {
                diagnostics.push(may_not_compile(derive, shape, &path, settings));
            }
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

/// The warning about a derive of another crate. `path` leads to the first struct or enum that has it.
fn may_not_compile(derive: &str, shape: &Shape<'_>, path: &str, settings: &Settings) -> Diagnostic {
    if let Body::Enum(_) = shape.body {
        let message =
            format!("`{derive}` may not take the variant `Unlisted(String)`, which each enum has");
        return place_of(derive, settings).warning(message).help(
            "that variant is marked `#[serde(skip)]`. If the derive does not read that, give its own \
             attribute in `unlisted-attributes`; `[]` says that none is needed",
        );
    }
    let message = format!(
        "`{derive}` may need its trait for each field, and the types of crdsmith's runtime lack it"
    );
    let is_plain =
        |ty: &Ty| matches!(ty, Ty::Bool | Ty::Integer | Ty::String | Ty::Shape(_) | Ty::Foreign(_));
    let example = shape.fields().iter().find(|field| !is_plain(field.ty.innermost()));
    let example =
        example.map(|field| format!(" (`{path}{}` has one)", field.key)).unwrap_or_default();
    place_of(derive, settings).warning(message).help(format!(
        "each struct has `unknown_fields`, marked `#[serde(skip)]`. If the derive does not read that, give \
         its own attribute in `unknown-fields-attributes`; `[]` says that none is needed. For a field \
         of a type such as `Timestamp` or `Quantity`{example}, add an `[[override]]` with \
         `field-attributes` or `replace`"
    ))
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
