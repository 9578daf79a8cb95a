//! Finds where each of the server's causes was written, and says what the server does not.

use std::cell::LazyCell;

use crdsmith_compiler::{Diagnostic, Place};
use crdsmith_engine::schema::{Schema, Type};
use crdsmith_engine::validate::{Cause, METADATA, Sort, Version};
use crdsmith_engine::{Pointer, Segment};

use super::password_keys::{self, PasswordKeys};
use super::{Finding, catalog::CatalogKind};
use crate::objects::ManifestObject;

/// Places the causes, and puts them in the order of their lines. Those of no field come last.
pub(super) fn findings(
    causes: Vec<Cause>,
    object: &ManifestObject<'_>,
    kind: &CatalogKind<'_>,
    table: &Version<'_>,
) -> Vec<Finding> {
    let fields = object.fields();
    let withheld =
        LazyCell::new(|| PasswordKeys::of(&object.to_value(&mut Vec::new()), table.schema));
    let finding = |mut cause: Cause| {
        let is_unknown = cause.sort == Sort::UnknownField;
        let may_be_password = is_unknown || !is_no_password(&cause.path, table.schema);
        let redacted = may_be_password.then(|| withheld.redact(&cause.path)).flatten();
        let (place, help) = if let Some(field) = &redacted {
            cause.message = cause.message.replace(&cause.path.to_string(), field);
            cause.field.clone_from(field);
            (fields.key_place(&cause.path), Some(password_keys::HELP.to_owned()))
        } else if is_unknown {
            (fields.key_place(&cause.path), unknown_field(&cause.path, table.schema))
        } else if cause.field == "apiVersion" && !table.served {
            (fields.place(&cause.path), served_versions(kind))
        } else {
            let mut place = fields.place(&cause.path);
            if place.source_line.is_none() && is_no_password(&cause.path, table.schema) {
                place.source_line = fields.own_line(&cause.path);
            }
            let help = unquoted_text(&cause, &place);
            (place, help)
        };
        Finding { cause, place, help, allowed: None, has_no_entry: redacted.is_some() }
    };
    let mut findings = Vec::from_iter(causes.into_iter().map(finding));
    findings.sort_by_key(|it| (it.cause.path.0.is_empty(), it.place.line, it.place.column));
    findings
}

/// Whether the schema declares a field to hold no password.
fn is_no_password(path: &Pointer, root: &Schema<'_>) -> bool {
    path.schema(root).is_some_and(|field| !field.holds_password())
}

/// Whether the field is misplaced by one level, or else what it may be a misspelling of.
fn unknown_field(path: &Pointer, root: &Schema<'_>) -> Option<String> {
    let (Segment::Key(name), steps) = path.0.split_last()? else { return None };
    let (mut here, mut outer) = (root, None);
    for step in steps {
        let Segment::Key(key) = step else {
            here = here.items?;
            continue;
        };
        outer = Some(here);
        here = if key == "metadata" && here.is_resource() { &METADATA } else { here.child(key)? };
    }
    let mut children = here.properties.iter().copied();
    let metadata = here.is_resource().then_some(("metadata", &METADATA));
    let names = children.clone().map(|(key, _)| key).chain(metadata.map(|(key, _)| key));
    let spelling = suggestion(name, names.clone());
    let has_it = |schema: &Schema<'_>| schema.property(name).is_some();
    if names.clone().any(|known| is_slip(known, name)) {
        spelling
    } else if outer.is_some_and(has_it) {
        Some(format!("`{name}` belongs one level up: indent it less"))
    } else if let Some((key, _)) =
        children.find(|(_, child)| has_it(child)).or(metadata.filter(|(_, it)| has_it(it)))
    {
        Some(format!("`{name}` belongs under `{key}`"))
    } else {
        spelling
    }
}

/// Whether two words differ only in case and in one keystroke.
pub(super) fn is_slip(a: &str, b: &str) -> bool {
    a.len().abs_diff(b.len()) <= 1
        && strsim::osa_distance(&a.to_lowercase(), &b.to_lowercase()) <= 1
}

/// YAML reads `no` and `1.10` as other things than text.
fn unquoted_text(cause: &Cause, place: &Place) -> Option<String> {
    let Sort::WrongType { expected: Type::String, found } = cause.sort else { return None };
    let is_scalar = found.is_some_and(Type::is_scalar);
    (is_scalar && place.source_line.is_some())
        .then(|| "to make it text, put it in quotes".to_owned())
}

/// The closest of `known` to a word, or else a list of them.
pub(super) fn suggestion<'a>(
    word: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    Place::default().error("").suggest(word, known).help
}

pub(super) fn served_versions(kind: &CatalogKind<'_>) -> Option<String> {
    let served = kind.tables.iter().filter(|table| table.served);
    let served = Vec::from_iter(served.map(|table| table.api_version));
    (!served.is_empty()).then(|| format!("the CRD serves `{}`", served.join("`, `")))
}

/// The warning that the server gives for an object in a deprecated version.
pub(super) fn deprecation(
    object: &ManifestObject<'_>,
    kind: &CatalogKind<'_>,
    table: &Version<'_>,
) -> Option<Diagnostic> {
    let version = kind.crd.versions.iter().find(|version| version.name == table.name())?;
    let message = match version.deprecation.as_deref().filter(|_| table.served)? {
        "" => format!("{} {} is deprecated", table.api_version, table.kind),
        message => message.to_owned(),
    };
    Some(object.place().warning(message))
}
