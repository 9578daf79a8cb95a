//! The rows that time generated code, in release builds.

use super::{ask, best_of_rounds};
use crate::cargo::Profile;
use crate::program::Program;
use crate::project::Project;
use crate::report::{Report, Target, Unit};
use crate::{Options, Side, files};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::process::Command;
use toml::{Table, toml};

const KUBE_CEL_VERSION: &str = "0.8.0";

/// How many objects one ConversionReview holds.
const REVIEW_SIZE: usize = 1000;

/// crdsmith's whole validation against kube-cel's CEL check, on the accepted v1 HTTPRoutes.
pub fn validate(options: &Options, report: &mut Report) -> Result<()> {
    let project = Project::open(options.routes.as_ref().context("no routes were given")?)?;
    let kinds = project.kinds()?;
    let kind = kinds.iter().find(|kind| kind.name == "HTTPRoute" && kind.version == "v1");
    let kind = kind.with_context(|| format!("{} has no v1 HTTPRoute", project.crds().display()))?;
    let sent = project.accepted()?.into_iter().map(|case| case.object);
    let routes: Vec<_> = sent.filter(|object| kind.describes(object)).collect();
    ensure!(!routes.is_empty(), "{} has no accepted v1 HTTPRoute", project.name);

    let crd: Value = serde_saphyr::from_str(&kind.crd)?;
    let mut versions = crd["spec"]["versions"].as_array().into_iter().flatten();
    let version =
        versions.find(|version| version["name"] == kind.version).context("the CRD lacks v1")?;
    let inputs = ["routes.json", "route-schema.json"].map(|name| options.work.join(name));
    files::write(&inputs[0], &json!(routes).to_string())?;
    files::write(&inputs[1], &version["schema"]["openAPIV3Schema"].to_string())?;

    let mut programs = BTreeMap::new();
    for side in options.sides() {
        let mut program = match side {
            Side::Crdsmith => Program::over_crdsmith(
                options,
                "validate",
                include_str!("../../programs/validate.rs"),
                &project,
                Table::new(),
            )?,
            Side::Baseline => {
                let version = format!("={KUBE_CEL_VERSION}");
                let dependencies = toml! {
                    kube-cel = { version = version, features = ["validation"] }
                    serde_json = { version = "1", features = ["float_roundtrip"] }
                };
                Program::standalone(
                    options,
                    "kube-cel-validate",
                    include_str!("../../programs/kube_cel.rs"),
                    dependencies,
                )?
            }
        };
        programs.insert(side, program.build(Profile::Release)?.executable);
    }
    let [untyped, typed] = best_of_rounds(&options.sides(), |side| {
        let mut command = Command::new(&programs[&side]);
        command.args(&inputs);
        match side {
            Side::Crdsmith => ask(&mut command),
            // kube-cel has no typed check, so its one figure is the baseline for both.
            Side::Baseline => ask(&mut command).map(|[seconds]: [f64; 1]| [seconds; 2]),
        }
    })?;
    for (function, costs) in
        [("AnyResource::validate_value", untyped), ("HTTPRoute::validate", typed)]
    {
        let measure = format!("Validating {} HTTPRoutes: `{function}`", routes.len());
        report.compare(&measure, Unit::Seconds, &costs, Target::Ratio(20.0));
    }
    report.note(format!("The baseline for validation is kube-cel {KUBE_CEL_VERSION} with precompiled rules, which checks CEL alone."));
    Ok(())
}

/// One long list of objects, sent to the generated webhook's server.
pub fn webhook(options: &Options, report: &Report) -> Result<()> {
    let project = Project::open(&options.versions)?;
    let file = options.work.join("review.json");
    files::write(&file, &review(&conversions(&project)?).to_string())?;

    let source = include_str!("../../programs/webhook.rs");
    let build = Program::over_webhook(options, source, &project)?.build(Profile::Release)?;
    let [latency] = best_of_rounds(&[Side::Crdsmith], |_| {
        ask(Command::new(&build.executable).args([&file, &options.work]))
    })?;
    let measure = format!("Webhook latency for {REVIEW_SIZE} objects, over TLS: {}", project.name);
    report.compare(&measure, Unit::Seconds, &latency, Target::None);
    Ok(())
}

/// Each stored object, with each other `apiVersion` of its kind.
fn conversions(project: &Project) -> Result<Vec<(Value, String)>> {
    let kinds = project.kinds()?;
    let mut conversions = Vec::new();
    for object in project.stored()? {
        let own =
            kinds.iter().find(|kind| kind.describes(&object)).context("an object has no CRD")?;
        let others = kinds.iter().filter(|kind| {
            kind.group == own.group && kind.name == own.name && kind.version != own.version
        });
        conversions.extend(others.map(|other| (object.clone(), other.api_version())));
    }
    ensure!(
        !conversions.is_empty(),
        "{} has no object of a kind with several versions",
        project.name
    );
    Ok(conversions)
}

/// A ConversionReview that repeats the conversions which share the first one's kind and target.
fn review(conversions: &[(Value, String)]) -> Value {
    let (first, target) = &conversions[0];
    let alike =
        conversions.iter().filter(|(object, to)| to == target && object["kind"] == first["kind"]);
    let objects: Vec<_> = alike.map(|(object, _)| object).cycle().take(REVIEW_SIZE).collect();
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "ConversionReview",
        "request": { "uid": "benchmark", "desiredAPIVersion": target, "objects": objects },
    })
}
