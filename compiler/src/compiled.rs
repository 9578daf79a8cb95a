//! Each chosen kind as the engine's data. Nothing up to here knows of Rust names or tokens.

use crdsmith_engine::{convert, validate};

use crate::arena::Arena;
use crate::compile::Compiler;
use crate::plan::{self, KindPlan};
use crate::schema::{Crd, Version};
use crate::{Diagnostics, Settings, lint, select};

/// A kind that can be run in this process, or printed as constants.
pub struct CompiledKind<'a> {
    /// The CRD that it is compiled from.
    pub crd: &'a Crd,
    /// The chosen versions, from the highest priority to the lowest.
    pub versions: Vec<&'a Version>,
    /// What validates each of those.
    pub tables: Vec<&'a validate::Version<'a>>,
    /// How they convert, if there are several.
    pub plan: Option<KindPlan<'a>>,
}

impl<'a> CompiledKind<'a> {
    /// What converts between the versions, if there are several.
    pub fn conversion(&self) -> Option<convert::Kind<'a>> {
        Some(self.plan.as_ref()?.compile(&self.tables))
    }
}

/// Compiles the kinds and versions that the settings choose, with their conversion rules.
pub fn kinds<'a>(
    crds: &'a [Crd],
    settings: &Settings,
    arena: &'a Arena,
    diagnostics: &mut Diagnostics,
) -> Vec<CompiledKind<'a>> {
    let chosen = select::select(crds, settings, diagnostics);
    plan::check_selectors(crds, settings, diagnostics);
    let mut warnings = Diagnostics::default();
    let mut compiler = Compiler::new(arena, settings.kubernetes, &mut warnings);
    let kinds = chosen.into_iter().map(|(crd, versions)| {
        let tables = Vec::from_iter(versions.iter().map(|version| compiler.version(crd, version)));
        diagnostics.extend(lint::tables(crd, &versions, &tables, &mut compiler, settings));
        let plan = (versions.len() > 1)
            .then(|| KindPlan::new(crd, versions.clone(), settings, arena, diagnostics));
        CompiledKind { crd, versions, tables, plan }
    });
    let kinds = kinds.collect();
    diagnostics.extend(warnings);
    kinds
}

#[cfg(test)]
mod tests {
    use std::borrow::Cow;
    use std::collections::BTreeSet;
    use std::fs;
    use std::path::Path;

    use crdsmith_engine::validate::Unknown;
    use serde_json::{Value, json};

    use super::*;
    use crate::{ConversionRule, Undecided, schema};

    fn fixtures() -> &'static Path {
        Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures"))
    }

    fn with_kinds(settings: &Settings, test: impl FnOnce(&[CompiledKind<'_>])) {
        let (mut diagnostics, arena) = (Diagnostics::default(), Arena::default());
        let crds = schema::check(
            select::load(&settings.inputs, settings, &mut diagnostics).crds,
            &mut diagnostics,
        );
        let kinds = kinds(&crds, settings, &arena, &mut diagnostics);
        assert!(!diagnostics.has_errors(), "{diagnostics}");
        test(&kinds);
    }

    #[test]
    fn the_data_gives_the_servers_recorded_causes_with_no_generated_code() {
        let mut judged = 0;
        for folder in fs::read_dir(fixtures().join("cases")).unwrap().map(|it| it.unwrap().path()) {
            let mut settings = Settings::default();
            settings.inputs.push(folder.join("crds.yaml").into());
            with_kinds(&settings, |kinds| {
                for line in fs::read_to_string(folder.join("cases.jsonl")).unwrap().lines() {
                    let case: Value = serde_json::from_str(line).unwrap();
                    let (object, old) = (&case["object"], case.get("old"));
                    let mut tables = kinds.iter().flat_map(|kind| &kind.tables);
                    let table = tables
                        .find(|it| (it.api_version, it.kind) == crdsmith_engine::type_of(object));
                    // They were recorded without the status subresource.
                    let table = validate::Version { has_status: false, ..**table.unwrap() };
                    let verdict = table.validate(
                        Cow::Borrowed(object),
                        old.map(Cow::Borrowed),
                        Unknown::Prune,
                    );
                    let brief = |cause: &Value| format!("{} {}", cause["reason"], cause["field"]);
                    let ours = verdict.err().into_iter().flat_map(|refusal| refusal.causes);
                    let recorded = case["causes"].as_array().into_iter().flatten();
                    assert_eq!(
                        BTreeSet::from_iter(ours.map(|cause| brief(&json!(cause)))),
                        BTreeSet::from_iter(recorded.map(brief)),
                        "{line}"
                    );
                    judged += 1;
                }
            });
        }
        assert!(judged > 300);
    }

    #[test]
    fn the_data_converts_with_no_generated_code() {
        let mut settings = Settings::default();
        settings.inputs.push(fixtures().join("conversion/caravan.yaml").into());
        settings.conversion.undecided = Undecided::Carry;
        let rule = || ConversionRule::new("Caravan", ["v1", "v2"]);
        settings.conversion.rules = vec![
            rule().from("spec.leader").to("spec.crew.leader"),
            rule().from("spec.water").to("spec.site").functions("there", "back"),
        ];
        with_kinds(&settings, |kinds| {
            let (kind, crd) = (kinds[0].conversion().unwrap(), kinds[0].crd);
            let [v1, v2] = ["v1", "v2"].map(|version| format!("{}/{version}", crd.group));
            let object = |spec| json!({ "apiVersion": v1, "kind": "Caravan", "spec": spec });

            let there = kind.convert(object(json!({ "leader": "Ada" })), &v2).unwrap();
            assert_eq!(there["spec"], json!({ "crew": { "leader": "Ada" } }));
            assert_eq!(kind.convert(there, &v1), Ok(object(json!({ "leader": "Ada" }))));

            let error = kind.convert(object(json!({ "water": 1 })), &v2).unwrap_err().to_string();
            assert!(error.ends_with("the function `there` runs only in compiled code"), "{error}");
        });
    }
}
