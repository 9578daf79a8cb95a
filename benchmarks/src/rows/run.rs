//! The rows that time generated code, in release builds.

use super::{ask, best_of_rounds};
use crate::cargo::Profile;
use crate::program::{Program, in_repository};
use crate::project::Project;
use crate::report::{Costs, Report, Target, Unit};
use crate::{Options, Side, files, repository};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::process::Command;
use toml::{Table, toml};

const KUBE_CEL_VERSION: &str = "0.8.0";

/// How many objects one ConversionReview holds.
const REVIEW_SIZE: usize = 1000;

/// What a program does with a typed object, beside reading it, at a usual size and at about ten times that.
pub fn operations(options: &Options, report: &Report) -> Result<()> {
    let folder = options.work.join("workload");
    let crd = files::read(&repository().join("tests/fixtures/types/workload.yaml"))?;
    files::write(&folder.join("crds.yaml"), &crd)?;
    let workloads = Project::open(&folder)?;
    let source = include_str!("../../programs/operations.rs");
    let mut program =
        Program::over_crdsmith(options, "operations", source, &workloads, Table::new())?;
    let databases = in_repository("generated-examples/database-cluster");
    program.depend_on(source, toml! { database-cluster = { path = databases } })?;
    let executable = program.build(Profile::Release)?.executable;
    for operation in ["apply_defaults", "TryFrom", "extract", "to_k8s"] {
        let time = |items: &str| {
            let figures: [Costs; 3] = best_of_rounds(&[Side::Crdsmith], |_| {
                // glibc would give back the memory of each batch, and the page faults of the next
                // would cost more than the operation.
                let keep_memory = [
                    ("MALLOC_TRIM_THRESHOLD_", "1000000000"),
                    ("MALLOC_MMAP_THRESHOLD_", "30000000"),
                ];
                ask(Command::new(&executable).args([operation, items]).envs(keep_memory))
            })?;
            anyhow::Ok(figures.map(|costs| costs[&Side::Crdsmith]))
        };
        let ([reading, usual, bytes], [_, large, more_bytes]) = (time("5")?, time("100")?);
        let costs = Costs::from([(Side::Crdsmith, usual), (Side::Baseline, reading)]);
        let measure = format!("`{operation}`, beside reading the object");
        report.compare(&measure, Unit::Seconds, &costs, Target::Ratio(0.5));
        let measure = format!("`{operation}`, time for ten times the bytes");
        let growth = 10.0 * (large / more_bytes) / (usual / bytes);
        report.figure(&measure, Unit::Times, growth, Target::Limit(10.0));
    }
    Ok(())
}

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

/// Each stored object to each other version of its kind, then one long list as a webhook gets it.
pub fn convert(options: &Options, report: &Report) -> Result<()> {
    let project = Project::open(&options.versions)?;
    let conversions = conversions(&project)?;
    let inputs = ["conversions.json", "review.json"].map(|name| options.work.join(name));
    files::write(&inputs[0], &json!(conversions).to_string())?;
    files::write(&inputs[1], &review(&conversions).to_string())?;

    let source = include_str!("../../programs/convert.rs");
    let config = toml! { conversion = { undecided = "carry" } };
    let build = Program::over_crdsmith(options, "convert", source, &project, config)?
        .build(Profile::Release)?;
    let [converting, reviewing] =
        best_of_rounds(&[Side::Crdsmith], |_| ask(Command::new(&build.executable).args(&inputs)))?;
    let name = &project.name;
    let rate = conversions.len() as f64 / converting[&Side::Crdsmith];
    report.figure(&format!("Conversions on one core: {name}"), Unit::PerSecond, rate, Target::None);
    let measure = format!("A review of {REVIEW_SIZE} objects, JSON to JSON without HTTP: {name}");
    report.compare(&measure, Unit::Seconds, &reviewing, Target::None);
    Ok(())
}

/// The same long list, sent to the generated webhook's server.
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
