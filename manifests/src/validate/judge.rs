//! Gives one object its verdict.

use std::borrow::Cow;

use crdsmith_compiler::Diagnostic;
use crdsmith_engine::validate::Version;

use super::catalog::{Broken, Catalog, CatalogKind};
use super::{
    ObjectOutcome, ObjectVerdict, Skip, ValidateRequest, WriteEndpoint, advice, old::Old, unmatched,
};
use crate::objects::ManifestObject;

/// The annotation by which kustomize and kpt leave an object out of what they apply.
const LOCAL_CONFIG: [&str; 3] = ["metadata", "annotations", "config.kubernetes.io/local-config"];

pub(super) struct Judge<'r, 'a> {
    pub request: &'r ValidateRequest,
    pub catalog: &'r Catalog<'a>,
    pub old: &'r Old,
}

impl Judge<'_, '_> {
    /// The outcome, and any problems that are not the server's.
    pub fn judge(&self, object: &ManifestObject<'_>) -> (ObjectOutcome, Vec<Diagnostic>) {
        let mut problems = Vec::new();
        let (verdict, is_update) = self.verdict(object, &mut problems);
        let outcome = ObjectOutcome {
            place: object.place(),
            api_version: object.api_version.to_owned(),
            kind: object.kind.to_owned(),
            namespace: object.text(&["metadata", "namespace"]).to_owned(),
            name: object.text(&["metadata", "name"]).to_owned(),
            is_update,
            verdict,
        };
        (outcome, problems)
    }

    /// The verdict, and whether it is on an update.
    fn verdict(
        &self,
        object: &ManifestObject<'_>,
        problems: &mut Vec<Diagnostic>,
    ) -> (ObjectVerdict, bool) {
        let unjudged = match self.catalog.get(object.group(), object.kind) {
            _ if object.is_patch => ObjectVerdict::Skipped(Skip::Patch),
            None if object.text(&LOCAL_CONFIG) == "true" => ObjectVerdict::Skipped(Skip::Local),
            None => unmatched::kind(object, self.catalog, self.request.allow_missing_crds),
            Some(Err(Broken)) => ObjectVerdict::Skipped(Skip::Error),
            Some(Ok(kind)) => {
                match kind.tables.iter().find(|it| it.api_version == object.api_version) {
                    Some(table) => return self.ask_engine(object, kind, table, problems),
                    None => unmatched::version(object, kind),
                }
            }
        };
        (unjudged, false)
    }

    fn ask_engine(
        &self,
        object: &ManifestObject<'_>,
        kind: &CatalogKind<'_>,
        table: &Version<'_>,
        problems: &mut Vec<Diagnostic>,
    ) -> (ObjectVerdict, bool) {
        let old = match self.old.find(object, kind) {
            Ok(old) => old,
            Err(error) => {
                problems.push(error);
                return (ObjectVerdict::Skipped(Skip::Error), false);
            }
        };
        problems.extend(advice::deprecation(object, kind, table));
        let (value, is_update, unknown) =
            (object.to_value(problems), old.is_some(), self.request.unknown);
        let answer = match self.request.endpoint {
            WriteEndpoint::Main => table.validate(Cow::Owned(value), old.map(Cow::Owned), unknown),
            WriteEndpoint::Status => {
                // With no old self, this is the first status that the object is given.
                let old = old.unwrap_or_else(|| {
                    let mut bare = value.clone();
                    bare.as_object_mut().map(|fields| fields.remove("status"));
                    bare
                });
                table.validate_status(Cow::Owned(value), Cow::Owned(old), unknown)
            }
        };
        let verdict = match answer {
            Ok(()) => ObjectVerdict::Valid,
            Err(refusal) => {
                ObjectVerdict::Invalid(advice::findings(refusal.causes, object, kind, table))
            }
        };
        (verdict, is_update)
    }
}
