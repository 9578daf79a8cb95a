//! Objects that no CRD is for. Most are built-in, but a slip of the pen must not hide one.

use crdsmith_engine::Pointer;
use crdsmith_engine::validate::{Cause, Reason};

use super::advice::{self, is_slip};
use super::catalog::{Catalog, CatalogKind};
use super::{Finding, ObjectVerdict, Skip, builtin};
use crate::objects::ManifestObject;

/// For an object whose group and kind no CRD has.
pub(super) fn kind(
    object: &ManifestObject<'_>,
    catalog: &Catalog<'_>,
    allow_missing: bool,
) -> ObjectVerdict {
    let (group, kind) = (object.group(), object.kind);
    let missing = [("apiVersion", object.api_version), ("kind", kind)];
    let missing = missing.into_iter().filter(|(_, value)| value.is_empty());
    let missing =
        Vec::from_iter(missing.map(|(key, _)| finding(object, Reason::Required, key, "", None)));
    if builtin::is_local(group) {
        return ObjectVerdict::Skipped(Skip::Local);
    } else if !missing.is_empty() {
        return ObjectVerdict::Invalid(missing);
    } else if builtin::has(group, kind) {
        return ObjectVerdict::Skipped(Skip::BuiltIn);
    }

    // A name this close to a known one is a slip, whatever else may be missing.
    let known = || catalog.names().chain(builtin::names());
    let same_kind = || known().filter(|(_, other)| *other == kind).map(|(group, _)| group);
    let same_group = || known().filter(|(other, _)| *other == group).map(|(_, kind)| kind);

    let why = format!("there is no CRD for {kind} in {}", object.api_version);
    let invalid =
        |key, help| ObjectVerdict::Invalid(vec![finding(object, Reason::Invalid, key, &why, help)]);
    if let Some(meant) = same_group().find(|other| is_slip(other, kind)) {
        return invalid("kind", Some(format!("did you mean `{meant}`?")));
    }
    if let Some(meant) = same_kind().find(|other| group.is_empty() || is_slip(other, group)) {
        return invalid("apiVersion", Some(group_help(kind, meant)));
    }
    if allow_missing {
        // A project's CRDs come together, so a kind that its group lacks is misnamed, or has been removed.
        if same_group().next().is_some() {
            let guess = advice::suggestion(kind, same_group()).unwrap_or_default();
            let help = format!(
                "`--allow-missing-crds` skips only unknown groups; give its CRD, or `--exclude {kind}`, or else {guess}"
            );
            return invalid("kind", Some(help));
        }
        return ObjectVerdict::Skipped(Skip::MissingCrd);
    }
    const GIVE: &str = "give its CRD with `--crds`, or skip such kinds with `--allow-missing-crds`";
    let guess = match same_kind().next() {
        Some(other) => Some(group_help(kind, other)),
        None => advice::suggestion(kind, same_group()).filter(|it| it.ends_with('?')),
    };
    invalid("kind", Some(guess.map_or(GIVE.to_owned(), |guess| format!("{guess} If not, {GIVE}"))))
}

fn group_help(kind: &str, group: &str) -> String {
    match group {
        "" => format!("did you mean the {kind} of the core group, `v1`?"),
        _ => format!("did you mean the {kind} of the group `{group}`?"),
    }
}

/// For an object in a version that its CRD does not have.
pub(super) fn version(object: &ManifestObject<'_>, kind: &CatalogKind<'_>) -> ObjectVerdict {
    let why = format!("the CRD of {} has no such version", kind.crd.kind);
    let help = advice::served_versions(kind);
    ObjectVerdict::Invalid(vec![finding(object, Reason::Invalid, "apiVersion", &why, help)])
}

fn finding(
    object: &ManifestObject<'_>,
    reason: Reason,
    key: &str,
    why: &str,
    help: Option<String>,
) -> Finding {
    let value = if key == "kind" { object.kind } else { object.api_version };
    Finding {
        cause: Cause::new(reason, Pointer::from_iter([key]), &value.into(), why),
        place: object.fields().place(&Pointer::from_iter([key])),
        help,
        allowed: None,
        has_no_entry: false,
    }
}
