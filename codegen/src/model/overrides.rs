//! Checks the settings that change types, and sorts them by the field that they apply to.

use std::collections::BTreeMap;

use crdsmith_compiler::schema::{Crd, Schema, Type, Version};
use crdsmith_compiler::select::{selectors, selects};
use syn::parse::Parser;

use super::names::is_identifier;
use crate::{Diagnostic, Diagnostics, Located, Override, Settings};

/// What the settings say about one field and those below it.
#[derive(Default)]
pub(super) struct Overrides<'a> {
    pub field_name: Option<&'a str>,
    pub type_name: Option<&'a str>,
    /// How many lists and maps below the field the replaced type is, and its replacement.
    pub replace: Option<(usize, &'a str)>,
    pub derives: Vec<&'a str>,
    pub attributes: Vec<&'a str>,
    pub field_attributes: Vec<&'a str>,
    pub unions: Vec<Vec<&'a str>>,
    below: BTreeMap<String, Overrides<'a>>,
}

static NONE: Overrides<'static> = Overrides {
    field_name: None,
    type_name: None,
    replace: None,
    derives: Vec::new(),
    attributes: Vec::new(),
    field_attributes: Vec::new(),
    unions: Vec::new(),
    below: BTreeMap::new(),
};

fn texts(values: &[Located<String>]) -> impl Iterator<Item = &str> {
    values.iter().map(|value| value.as_str())
}

impl<'a> Overrides<'a> {
    pub fn of(crd: &Crd, version: &Version, settings: &'a Settings) -> Self {
        let mut root = Self::default();
        root.derives.extend(texts(&settings.derives));
        for entry in settings.overrides.iter().filter(|entry| selects(&entry.kind, crd, version)) {
            let Ok((keys, depth)) = resolve(entry, crd, version) else { continue };
            let target = keys
                .into_iter()
                .fold(&mut root, |parent, key| parent.below.entry(key).or_default());
            let text = |value: &'a Option<Located<String>>| texts(value.as_slice()).next();
            target.field_name = text(&entry.field_name).or(target.field_name);
            target.type_name = text(&entry.type_name).or(target.type_name);
            target.replace = text(&entry.replace).map(|ty| (depth, ty)).or(target.replace);
            target.derives.extend(texts(&entry.derives));
            target.attributes.extend(texts(&entry.attributes));
            target.field_attributes.extend(texts(&entry.field_attributes));
            target.unions.extend((!entry.union.is_empty()).then(|| texts(&entry.union).collect()));
        }
        root
    }

    pub fn below(&self, key: &str) -> &Self {
        self.below.get(key).unwrap_or(&NONE)
    }
}

/// `JsonSchema` is implemented from the CRD's own schema, since a derive would misdescribe our serde impls.
pub(super) fn is_json_schema(derive: &str) -> bool {
    super::trait_of(derive) == "JsonSchema"
}

/// The keys of an override's path, and the count of `[*]` after the last one.
fn resolve(
    entry: &Override,
    crd: &Crd,
    version: &Version,
) -> Result<(Vec<String>, usize), Diagnostic> {
    let Some(path) = &entry.path else {
        return Ok((Vec::new(), 0));
    };
    let error = |message: String| path.place().error(message);
    let field = crd.resolve(version, path, &path.place())?;
    let keys = Vec::from_iter(field.path.iter().filter_map(|step| step.key()));
    // An embedded resource's metadata is always `ObjectMeta`, whatever its schema says.
    let mut parent = &version.schema;
    for key in &keys {
        if parent.embedded_resource && *key == "metadata" {
            return Err(error("the `metadata` of a resource cannot be changed".to_owned())
                .help("remove this override"));
        }
        parent = parent.properties[*key].innermost();
    }
    let inner = field.schema.innermost();
    let has_type = match inner.ty {
        Type::Object => {
            !inner.properties.is_empty() || !inner.keeps_unknown() || inner.embedded_resource
        }
        Type::String => !inner.allowed.is_empty(),
        _ => false,
    };
    let changes_type =
        entry.type_name.is_some() || !entry.derives.is_empty() || !entry.attributes.is_empty();
    if changes_type && (!has_type || entry.replace.is_some()) {
        return Err(error(format!("no struct or enum is generated for `{path}`"))
            .help("remove `type-name`, `derives` and `attributes` from this override"));
    }
    check_union(entry, inner)?;
    Ok((keys.into_iter().map(str::to_owned).collect(), field.trailing_each()))
}

/// Checks that the members of a union are optional fields of the struct with this schema.
fn check_union(entry: &Override, schema: &Schema) -> Result<(), Diagnostic> {
    for (index, key) in entry.union.iter().enumerate() {
        let error =
            |why: &str| key.place().error(format!("`{key}` cannot be a member of a union: {why}"));
        let Some(field) = schema.properties.get(key.as_str()) else {
            return Err(
                error("the struct has no such field").suggest(key, schema.properties.keys())
            );
        };
        if schema.required.contains(key.as_str()) || field.default.is_some() {
            return Err(error("it is required or has a default, so it is always set"));
        }
        if entry.union.len() < 2 || entry.union[..index].contains(key) {
            return Err(error("a union needs two or more different fields"));
        }
    }
    Ok(())
}

/// Reports malformed Rust, and each override that applies to no version.
pub(super) fn check(crds: &[Crd], settings: &Settings, diagnostics: &mut Diagnostics) {
    check_rust(settings, diagnostics);
    for entry in &settings.overrides {
        let place = || entry.kind.place();
        let resolved = crds.iter().flat_map(|crd| {
            let versions = crd.versions.iter().filter(|version| selects(&entry.kind, crd, version));
            versions.map(|version| resolve(entry, crd, version))
        });
        match resolved.min_by_key(Result::is_err) {
            None => diagnostics.push(
                place()
                    .error(format!("no kind or version matches `{}`", entry.kind))
                    .suggest(&entry.kind, selectors(crds)),
            ),
            Some(Err(error)) => diagnostics.push(error),
            Some(Ok(_)) => {}
        }
        if entry.path.is_none()
            && (entry.field_name.is_some()
                || !entry.union.is_empty()
                || !entry.field_attributes.is_empty())
        {
            diagnostics.push(
                place()
                    .error("`field-name`, `field-attributes` and `union` apply to a field")
                    .help("add a `path`"),
            );
        }
    }
}

pub(super) fn check_rust(settings: &Settings, diagnostics: &mut Diagnostics) {
    let mut check =
        |values: &[Located<String>], is_valid: &dyn Fn(&str) -> bool, what: &str, example: &str| {
            for value in values.iter().filter(|value| !is_valid(value)) {
                let error = value.place().error(format!("`{value}` is not {what}"));
                diagnostics.push(error.help(format!("write one like `{example}`")));
            }
        };
    let is_derive = |text: &str| {
        syn::parse_str::<syn::Path>(text).is_ok()
            && !matches!(text.rsplit("::").next(), Some("Serialize" | "Deserialize"))
    };
    let is_attribute = |text: &str| {
        syn::Attribute::parse_outer.parse_str(text).is_ok_and(|found| !found.is_empty())
    };
    let is_type = |text: &str| syn::parse_str::<syn::TypePath>(text).is_ok();
    let globals = [(&settings.derives, &settings.attributes)];
    for (derives, attributes) in
        settings.overrides.iter().map(|entry| (&entry.derives, &entry.attributes)).chain(globals)
    {
        check(
            derives,
            &is_derive,
            "a trait to derive (serde's are implemented already)",
            "schemars::JsonSchema",
        );
        check(attributes, &is_attribute, "an attribute", "#[non_exhaustive]");
    }
    for attributes in [&settings.unknown_fields_attributes, &settings.unlisted_attributes] {
        check(
            attributes.as_deref().unwrap_or_default(),
            &is_attribute,
            "an attribute",
            "#[doc(hidden)]",
        );
    }
    for entry in &settings.overrides {
        check(&entry.field_attributes, &is_attribute, "an attribute", "#[doc(hidden)]");
        check(entry.field_name.as_slice(), &is_identifier, "a Rust name", "storage_size");
        check(
            entry.type_name.as_slice(),
            &|name| is_identifier(name) && name.starts_with(char::is_uppercase),
            "a Rust type name",
            "Storage",
        );
        check(
            entry.replace.as_slice(),
            &is_type,
            "a Rust type",
            "k8s_openapi::api::core::v1::Affinity",
        );
    }
}
