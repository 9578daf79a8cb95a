//! The rows that time the compiler beside kopium's output.

use super::{ROUNDS, best_of_rounds, open_projects};
use crate::cargo::Profile;
use crate::program::{FrontEnd, Program};
use crate::project::Project;
use crate::report::{ByProject, Costs, Goal, Report, Target, Unit};
use crate::{Options, Side, files};
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use toml::{Table, toml};

const EVERY_KIND: &str = include_str!("../../programs/every_kind.rs");

fn every_kind(options: &Options, project: &Project, side: Side) -> Result<Program> {
    Program::over_kinds(options, "build", EVERY_KIND, project, side, &project.kinds()?)
}

/// A debug build of each project's types and of a program that reads and writes every kind. The same
/// program over no kind shows what the build costs with no generated type.
pub fn projects(options: &Options, report: &mut Report) -> Result<()> {
    let untyped = EVERY_KIND.replace(r#"include!("kinds.rs")"#, "kinds! {}");
    let mut untyped = Program::without_types(options, &untyped)?;
    let [empty] =
        best_of_rounds(&[Side::Crdsmith], |_| Ok([untyped.rebuild(Profile::Debug)?.usage.cpu]))?;
    let empty = empty[&Side::Crdsmith];
    report.figure("Debug build, CPU: no generated types", Unit::Seconds, empty, Target::None);

    let [mut totals, mut added, mut memories] = [const { ByProject::new() }; 3];
    for (origin, project) in open_projects(options)? {
        let (mut cpu, mut memory) = (Costs::new(), Costs::new());
        for side in options.sides() {
            let mut program = every_kind(options, &project, side)?;
            let mut usage = program.rebuild(Profile::Debug)?.usage;
            // What a small project adds is less than one build differs from the next.
            for _ in 1..if usage.cpu < 3.0 * empty { ROUNDS } else { 1 } {
                usage.cpu = usage.cpu.min(program.rebuild(Profile::Debug)?.usage.cpu);
            }
            if !program.listed().is_empty() {
                cpu.insert(side, usage.cpu);
                memory.insert(side, usage.memory);
            }
            program.note_left_out(report);
        }
        let above = Costs::from_iter(cpu.iter().map(|(side, cpu)| (*side, cpu - empty)));
        if above.values().all(|cpu| *cpu > 0.0) {
            added.push((origin, project.name.clone(), above));
        } else {
            report.note(format!(
                "A build for {} costs no more than one with no types.",
                project.name
            ));
        }
        totals.push((origin, project.name.clone(), cpu));
        memories.push((origin, project.name, memory));
    }
    report.spread("Debug build, CPU", Unit::Seconds, &totals, Goal::NONE);
    report.spread("Debug build, CPU above that", Unit::Seconds, &added, Goal::of(6.0, 2.5));
    report.spread("Debug build, peak memory", Unit::Bytes, &memories, Goal::NONE);
    Ok(())
}

/// An incremental debug build of a controller for Strimzi's Kafka, after an edit to its reconciler.
pub fn edit(options: &Options, report: &Report) -> Result<()> {
    const SOURCE: &str = include_str!("../../programs/controller.rs");
    let published = options.published.as_ref().context("no projects were given")?;
    let project = Project::open(&published.join("strimzi_strimzi-kafka-operator"))?;
    let kinds = project.kinds()?;
    let kind = kinds.iter().find(|it| it.name == "Kafka" && it.storage).context("no Kafka")?;
    let mut programs = BTreeMap::new();
    for side in options.sides() {
        let program =
            Program::over_kind(options, "edit", SOURCE, &project, side, kind, Table::new())?;
        let dependencies = toml! {
            futures = "0.3"
            kube = { version = "5", default-features = false, features = ["client", "derive", "runtime"] }
            tokio = { version = "1", features = ["macros", "rt"] }
        };
        program.depend_on(SOURCE, dependencies)?;
        program.edit_and_build(SOURCE)?;
        programs.insert(side, program);
    }
    let mut seconds = 300;
    let [cpu, wall] = best_of_rounds(&options.sides(), |side| {
        seconds += 1;
        let usage = programs[&side].edit_and_build(&SOURCE.replace("300", &seconds.to_string()))?;
        Ok([usage.cpu, usage.wall])
    })?;
    report.compare("Edit and rebuild a controller, CPU", Unit::Seconds, &cpu, Target::Ratio(2.5));
    report.compare("Edit and rebuild a controller, wall time", Unit::Seconds, &wall, Target::None);
    Ok(())
}

/// A small CRD in an empty target folder: as a crate with default settings, and through each front end
/// that generates while compiling.
pub fn cold(options: &Options, report: &Report) -> Result<()> {
    let (target, project) = (options.work.join("cold-target"), Project::open(&options.small)?);
    let (mut cpu, mut wall) = (Costs::new(), Costs::new());
    let mut build = |side, program: &Program, how: Option<(&str, Target)>| {
        program.fetch()?;
        files::remove(&target)?;
        let usage = program.build_in(&target, Profile::Debug)?.usage;
        cpu.insert(side, usage.cpu);
        wall.insert(side, usage.wall);
        if let Some((how, goal)) = how {
            let measure =
                |what| format!("Cold debug build through {how}, {what}: {}", project.name);
            report.compare(&measure("CPU"), Unit::Seconds, &cpu, goal);
            report.compare(&measure("wall time"), Unit::Seconds, &wall, goal);
        }
        anyhow::Ok(())
    };
    if options.sides().contains(&Side::Baseline) {
        build(Side::Baseline, &every_kind(options, &project, Side::Baseline)?, None)?;
    }
    let mut over_crate = Program::over_copy(options, "cold", EVERY_KIND, &project, &Table::new())?;
    over_crate.list(&project.kinds()?)?;
    build(Side::Crdsmith, &over_crate, Some(("a crate", Target::None)))?;
    for (front_end, how) in
        [(FrontEnd::BuildScript, "a build script"), (FrontEnd::Macro, "the macro")]
    {
        let features = over_crate.runtime_features()?;
        let program = Program::through(options, front_end, EVERY_KIND, &project, features)?;
        build(Side::Crdsmith, &program, Some((how, Target::Ratio(0.8))))?;
    }
    files::remove(&target)
}
