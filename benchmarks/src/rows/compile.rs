//! The rows that time the compiler.

use super::{add, best_of_rounds, open_projects};
use crate::cargo::{self, Profile};
use crate::program::Program;
use crate::project::Project;
use crate::report::{Costs, Report, Target, Unit};
use crate::{Options, Side, files, repository};
use anyhow::{Context, Result};
use std::fs::File;
use std::time::SystemTime;

/// The projects that are large enough to have a target for the compiler's memory.
const LARGEST: [&str; 2] = ["prometheus-operator", "kuberay"];

fn every_kind(options: &Options, project: &Project, side: Side) -> Result<Program> {
    let source = include_str!("../../programs/every_kind.rs");
    Program::over_kinds(options, "build", source, project, side, &project.kinds()?)
}

/// One debug build of each project's types and a program that reads and writes every kind.
pub fn projects(options: &Options, report: &mut Report) -> Result<()> {
    let projects = open_projects(options)?;
    let mut total = Costs::new();
    for project in &projects {
        let name = &project.name;
        let (mut cpu, mut memory) = (Costs::new(), Costs::new());
        for side in options.sides() {
            let mut program = every_kind(options, project, side)?;
            let usage = program.rebuild()?.usage;
            cpu.insert(side, usage.cpu);
            memory.insert(side, usage.memory);
            for kind in program.left_out() {
                report.note(format!(
                    "kopium's side lacks {} {}: it gives no type that compiles.",
                    kind.api_version(),
                    kind.name
                ));
            }
        }
        let is_large = LARGEST.iter().any(|large| name.ends_with(large));
        let memory_target = if is_large { Target::Ratio(3.0) } else { Target::None };
        report.compare(
            &format!("Debug build, CPU: {name}"),
            Unit::Seconds,
            &cpu,
            Target::Ratio(1.0),
        );
        report.compare(
            &format!("Debug build, peak memory: {name}"),
            Unit::Bytes,
            &memory,
            memory_target,
        );
        add(&mut total, &cpu);
    }
    let measure = format!("Debug build, CPU: all {} together", projects.len());
    report.compare(&measure, Unit::Seconds, &total, Target::Ratio(5.0));
    Ok(())
}

/// The same build for one small CRD, where fixed costs show.
pub fn small(options: &Options, report: &Report) -> Result<()> {
    let project = Project::open(&options.small)?;
    let [cpu, memory] = best_of_rounds(&options.sides(), |side| {
        let usage = every_kind(options, &project, side)?.rebuild()?.usage;
        Ok([usage.cpu, usage.memory])
    })?;
    let name = &project.name;
    report.compare(&format!("Debug build, CPU: {name}"), Unit::Seconds, &cpu, Target::Ratio(0.5));
    report.compare(
        &format!("Debug build, peak memory: {name}"),
        Unit::Bytes,
        &memory,
        Target::None,
    );
    Ok(())
}

/// The small build in an empty target folder.
pub fn cold(options: &Options, report: &Report) -> Result<()> {
    let project = Project::open(&options.small)?;
    let target = options.work.join("cold-target");
    let mut cpu = Costs::new();
    for side in options.sides() {
        let mut program = every_kind(options, &project, side)?;
        // Keeps resolving and downloading out of the measurement.
        program.build(Profile::Debug)?;
        files::remove(&target)?;
        cpu.insert(side, program.build_in(&target, Profile::Debug)?.usage.cpu);
    }
    let measure = format!("Cold debug build with dependencies, CPU: {}", project.name);
    report.compare(&measure, Unit::Seconds, &cpu, Target::Ratio(1.0));
    files::remove(&target)
}

/// A cold build of each example that runs the generator while compiling, then a build after an edit.
pub fn examples(options: &Options, report: &Report) -> Result<()> {
    let target = options.work.join("cold-target");
    for example in ["build-script", "proc-macro"] {
        let folder = repository().join("examples").join(example);
        let main = folder.join("src/main.rs");
        let main = File::open(&main).with_context(|| format!("cannot open {}", main.display()))?;
        let build = || {
            anyhow::Ok(
                cargo::build(&folder, &format!("example-{example}"), &target, Profile::Debug)?
                    .usage
                    .cpu,
            )
        };

        files::remove(&target)?;
        let measure = format!("Cold debug build with dependencies, CPU: examples/{example}");
        report.figure(&measure, Unit::Seconds, build()?, Target::None);
        let [rebuild] = best_of_rounds(&[Side::Crdsmith], |_| {
            main.set_modified(SystemTime::now())?;
            Ok([build()?])
        })?;
        let measure = format!("Rebuild after touching main.rs, CPU: examples/{example}");
        report.compare(&measure, Unit::Seconds, &rebuild, Target::None);
    }
    files::remove(&target)
}
