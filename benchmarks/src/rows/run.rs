//! The rows that time generated code, in release builds.

use super::{add, best_of_rounds, open_projects};
use crate::cargo::Profile;
use crate::program::Program;
use crate::project::{Case, Project};
use crate::report::{Costs, Report, Target, Unit};
use crate::{Options, Side, files, process};
use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::process::Command;
use toml::toml;

const KUBE_CEL_VERSION: &str = "0.8.0";

/// How many objects one ConversionReview holds.
const REVIEW_SIZE: usize = 1000;

/// Runs a program and reads the JSON that it prints.
fn ask<T: DeserializeOwned>(command: &mut Command) -> Result<T> {
    Ok(serde_json::from_str(&process::run(command)?.stdout)?)
}

/// Reading and writing the stored objects that both sides can read.
///
/// Only storage versions take part: optimising kopium's types takes minutes for each large version.
pub fn json(options: &Options, report: &mut Report) -> Result<()> {
    let file = options.work.join("objects.jsonl");
    let [mut reading, mut writing] = [Costs::new(), Costs::new()];
    let (mut recorded, mut timed) = (0, 0);
    for project in open_projects(options)? {
        let mut kinds = project.kinds()?;
        kinds.retain(|kind| kind.storage);
        let stored = project.accepted()?.into_iter().map(Case::into_stored);
        let mut lines: Vec<_> = stored
            .filter(|object| kinds.iter().any(|kind| kind.describes(object)))
            .map(|object| object.to_string())
            .collect();
        recorded += lines.len();

        let mut programs = BTreeMap::new();
        for side in options.sides() {
            let source = include_str!("../../programs/json.rs");
            let build = Program::over_kinds(options, "json", source, &project, side, &kinds)?
                .build(Profile::Release)?;
            files::write(&file, &lines.join("\n"))?;
            let readable: Vec<bool> =
                ask(Command::new(&build.executable).arg("readable").arg(&file))?;
            ensure!(
                side == Side::Baseline || !readable.contains(&false),
                "crdsmith's types cannot read an object of {} that the server stored",
                project.name
            );
            lines = lines
                .into_iter()
                .zip(readable)
                .filter_map(|(line, keep)| keep.then_some(line))
                .collect();
            programs.insert(side, build.executable);
        }
        if lines.is_empty() {
            continue;
        }
        timed += lines.len();

        files::write(&file, &lines.join("\n"))?;
        let [read, write] = best_of_rounds(&options.sides(), |side| {
            ask(Command::new(&programs[&side]).arg("time").arg(&file))
        })?;
        add(&mut reading, &read);
        add(&mut writing, &write);
        let measure =
            format!("JSON, reading and writing {} objects: {}", lines.len(), project.name);
        report.compare(&measure, Unit::Seconds, &sum(&read, &write), Target::None);
    }
    ensure!(timed > 0, "there is no object that both sides can read");

    report.compare(
        &format!("JSON, reading all {timed} objects"),
        Unit::Seconds,
        &reading,
        Target::None,
    );
    report.compare(
        &format!("JSON, writing all {timed} objects"),
        Unit::Seconds,
        &writing,
        Target::None,
    );
    let measure = format!("JSON, reading and writing all {timed} objects");
    report.compare(&measure, Unit::Seconds, &sum(&reading, &writing), Target::Ratio(1.0));
    report.note(format!(
        "The JSON lines use each kind's storage version: {recorded} accepted objects, less {} that kopium's types cannot read.",
        recorded - timed
    ));
    Ok(())
}

fn sum(first: &Costs, second: &Costs) -> Costs {
    let mut total = first.clone();
    add(&mut total, second);
    total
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
                None,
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
        report.compare(&measure, Unit::Seconds, &costs, Target::Ratio(5.0));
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
    let config = toml! { conversion = { undecided = "carry" } }.to_string();
    let build = Program::over_crdsmith(options, "convert", source, &project, Some(&config))?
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
    for object in project.accepted()?.into_iter().map(Case::into_stored) {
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
