//! Gives one object its verdict.

use std::borrow::Cow;

use crdsmith_compiler::Diagnostic;
use crdsmith_compiler::allow::Allowances;
use crdsmith_engine::validate::{Cause, Reason, Refusal, Sort, Unknown, Version};
use serde_json::Value;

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
    pub allowances: &'r Allowances<'r>,
}

/// An object, with the version of its kind that judges it.
struct Case<'c> {
    object: &'c ManifestObject<'c>,
    kind: &'c CatalogKind<'c>,
    table: &'c Version<'c>,
    old: Option<Value>,
}

impl Judge<'_, '_> {
    /// The outcome, and any problems that are not the server's.
    pub fn judge(&self, object: &ManifestObject<'_>) -> (ObjectOutcome, Vec<Diagnostic>) {
        let mut problems = Vec::new();
        let mut outcome = ObjectOutcome {
            place: object.place(),
            api_version: object.api_version.to_owned(),
            kind: object.kind.to_owned(),
            namespace: object.text(&["metadata", "namespace"]).to_owned(),
            name: object.text(&["metadata", "name"]).to_owned(),
            is_update: false,
            verdict: ObjectVerdict::Valid,
        };
        let (mut verdict, is_unread) = match self.case(object, &mut problems) {
            Ok(case) => {
                outcome.is_update = case.old.is_some();
                let verdict = self.ask_engine(&case, &outcome, &mut problems);
                let is_invalid = matches!(verdict, ObjectVerdict::Invalid(_));
                (verdict, is_invalid && !case.table.reads(case.value()))
            }
            Err(unjudged) => (unjudged, false),
        };
        if let (ObjectVerdict::Invalid(findings), true) = (&mut verdict, is_unread) {
            // To accept why the object cannot be read would be to accept every other fault in it.
            findings.iter_mut().for_each(|finding| finding.has_no_entry = true);
        } else if let ObjectVerdict::Invalid(findings) = &mut verdict {
            for finding in findings.iter_mut().filter(|it| it.cause.sort != Sort::RulesSkipped) {
                finding.allowed = self.reason(&finding.cause, &outcome).map(str::to_owned);
            }
            // That the rules were skipped is accepted along with what they were skipped for.
            let blocking = findings.iter().filter(|it| it.cause.reason.blocks_rules());
            let reason = Option::<Vec<_>>::from_iter(blocking.map(|it| it.allowed.clone()))
                .and_then(|mut all| all.pop());
            findings
                .iter_mut()
                .filter(|it| it.cause.sort == Sort::RulesSkipped)
                .for_each(|it| it.allowed.clone_from(&reason));
        }
        (ObjectOutcome { verdict, ..outcome }, problems)
    }

    fn reason(&self, cause: &Cause, outcome: &ObjectOutcome) -> Option<&str> {
        if self.request.allow.is_empty() {
            None
        } else {
            self.allowances.reason(&outcome.key(cause))
        }
    }

    /// What the engine needs to judge an object, or else the verdict that it gets without the engine.
    fn case<'c>(
        &'c self,
        object: &'c ManifestObject<'c>,
        problems: &mut Vec<Diagnostic>,
    ) -> Result<Case<'c>, ObjectVerdict> {
        let version = object.api_version.rsplit('/').next().unwrap_or_default();
        let selects = |selector: &String| {
            selector.split('/').all(|part| [object.group(), object.kind, version].contains(&part))
        };
        if self.request.excluded_kinds.iter().any(selects) {
            return Err(ObjectVerdict::Skipped(Skip::Excluded));
        }
        let kind = match self.catalog.get(object.group(), object.kind) {
            _ if object.is_patch => Err(ObjectVerdict::Skipped(Skip::Patch)),
            None if object.text(&LOCAL_CONFIG) == "true" => {
                Err(ObjectVerdict::Skipped(Skip::Local))
            }
            None => Err(unmatched::kind(object, self.catalog, self.request.allow_missing_crds)),
            Some(kind) => kind.map_err(|Broken| ObjectVerdict::Skipped(Skip::Error)),
        }?;
        let table = kind.tables.iter().find(|it| it.api_version == object.api_version);
        let table = table.ok_or_else(|| unmatched::version(object, kind))?;
        let old = self.old.find(object, kind).map_err(|error| {
            problems.push(error);
            ObjectVerdict::Skipped(Skip::Error)
        })?;
        Ok(Case { object, kind, table, old })
    }

    fn ask_engine(
        &self,
        case: &Case<'_>,
        outcome: &ObjectOutcome,
        problems: &mut Vec<Diagnostic>,
    ) -> ObjectVerdict {
        let Case { object, kind, table, ref old } = *case;
        problems.extend(advice::deprecation(object, kind, table));
        let (value, unknown) = (object.to_value(problems), self.request.unknown);
        let is_accepted = |cause: &Cause| {
            cause.sort == Sort::RulesSkipped || self.reason(cause, outcome).is_some()
        };
        let answer = match self.request.endpoint {
            WriteEndpoint::Main => {
                let may_differ = table.may_refuse_only_an_apply(&value);
                let answer =
                    table.validate(Cow::Owned(value), old.as_ref().map(Cow::Borrowed), unknown);
                let mut causes = answer.as_ref().err().into_iter().flat_map(|it| &it.causes);
                if may_differ && causes.all(is_accepted) {
                    problems.extend(self.apply_warnings(case, outcome));
                }
                answer
            }
            WriteEndpoint::Apply => table.validate_apply(value, old.clone()),
            WriteEndpoint::Status => {
                let old = case.old_for_status(&value);
                table.validate_status(Cow::Owned(value), Cow::Owned(old), unknown)
            }
        };
        let Err(Refusal { mut causes, .. }) = answer else { return ObjectVerdict::Valid };
        causes.extend(self.hidden_causes(&causes, case, outcome));
        ObjectVerdict::Invalid(advice::findings(causes, object, kind, table))
    }

    /// For an object that a create accepts but for allowed findings, a warning for each cause for which a server-side apply refuses it.
    fn apply_warnings(&self, case: &Case<'_>, outcome: &ObjectOutcome) -> Vec<Diagnostic> {
        let refusal = case.table.validate_apply(case.value(), case.old.clone()).err();
        let mut causes = refusal.map(|it| it.causes).unwrap_or_default();
        let is_waived =
            |it: &Cause| it.sort == Sort::UnknownField && self.request.unknown == Unknown::Prune;
        causes.retain(|it| {
            it.sort != Sort::RulesSkipped && !is_waived(it) && self.reason(it, outcome).is_none()
        });
        let warning = |finding| {
            let Diagnostic { place, message, .. } = outcome.diagnostic(&finding);
            let warning = place.warning(format!("a server-side apply refuses this: {message}"));
            warning.help(
                "Helm 4 and Flux apply on the server side; `--server-side` gives that verdict",
            )
        };
        advice::findings(causes, case.object, case.kind, case.table)
            .into_iter()
            .map(warning)
            .collect()
    }

    /// What the rules find, if the server skips them only for causes that are allowed. Otherwise to allow one
    /// missing field would be to allow any fault that a rule is there for.
    fn hidden_causes(
        &self,
        causes: &[Cause],
        case: &Case<'_>,
        outcome: &ObjectOutcome,
    ) -> Vec<Cause> {
        let blocking = || causes.iter().filter(|it| it.reason.blocks_rules());
        if !causes.iter().any(|it| it.sort == Sort::RulesSkipped)
            || blocking().any(|it| self.reason(it, outcome).is_none())
        {
            return Vec::new();
        }
        let mut value = case.value();
        let mut found = match self.request.endpoint {
            WriteEndpoint::Main | WriteEndpoint::Apply => {
                case.table.check_rules(value, case.old.clone())
            }
            WriteEndpoint::Status => {
                let old = case.old_for_status(&value);
                let mut merged = old.clone();
                merged["status"] = value["status"].take();
                Version { has_status: false, ..*case.table }.check_rules(merged, Some(old))
            }
        };
        // A rule that cannot read the allowed field has nothing to say.
        let unreadable =
            blocking().filter(|it| matches!(it.reason, Reason::Required | Reason::TypeInvalid));
        found.retain(|it| {
            it.sort != Sort::RuleError
                || !unreadable.clone().any(|cause| cause.path.0.starts_with(&it.path.0))
        });
        found
    }
}

impl Case<'_> {
    /// The object once more. Its problems were reported the first time.
    fn value(&self) -> Value {
        self.object.to_value(&mut Vec::new())
    }

    /// With no old self, `value` has the first status that the object is given.
    fn old_for_status(&self, value: &Value) -> Value {
        self.old.clone().unwrap_or_else(|| {
            let mut bare = value.clone();
            bare.as_object_mut().map(|fields| fields.remove("status"));
            bare
        })
    }
}
