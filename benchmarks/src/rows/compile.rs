//! The rows that time the compiler beside kopium's output.

use super::{best_of_rounds, open_projects};
use crate::cargo::Profile;
use crate::program::{FrontEnd, Program};
use crate::project::Project;
use crate::report::{ByProject, Costs, Goal, Report, Target, Unit};
use crate::{Options, Side, files, generator};
use anyhow::{Context, Result};
use toml::{Table, toml};

const EVERY_KIND: &str = include_str!("../../programs/every_kind.rs");

fn every_kind(options: &Options, project: &Project, side: Side) -> Result<Program> {
    Program::over_kinds(options, "build", EVERY_KIND, project, side, &project.kinds()?)
}

/// One debug build of each project's types and a program that reads and writes every kind.
pub fn projects(options: &Options, report: &mut Report) -> Result<()> {
    let (mut cpus, mut memories) = (ByProject::new(), ByProject::new());
    for project in open_projects(options)? {
        let (mut cpu, mut memory) = (Costs::new(), Costs::new());
        for side in options.sides() {
            let mut program = every_kind(options, &project, side)?;
            let usage = program.rebuild(Profile::Debug)?.usage;
            if !program.listed().is_empty() {
                cpu.insert(side, usage.cpu);
                memory.insert(side, usage.memory);
            }
            for kind in program.left_out() {
                report.note(format!(
                    "kopium's side lacks {} {}: it gives no type that compiles.",
                    kind.api_version(),
                    kind.name
                ));
            }
        }
        cpus.push((project.name.clone(), cpu));
        memories.push((project.name, memory));
    }
    let goal = Goal { median: Some(8.0), each: Some(3.0) };
    report.spread("Debug build, CPU", Unit::Seconds, &cpus, goal);
    report.spread("Debug build, peak memory", Unit::Bytes, &memories, Goal::default());
    Ok(())
}

/// The same build for one small CRD, where fixed costs show.
pub fn small(options: &Options, report: &Report) -> Result<()> {
    let project = Project::open(&options.small)?;
    let [cpu] = best_of_rounds(&options.sides(), |side| {
        Ok([every_kind(options, &project, side)?.rebuild(Profile::Debug)?.usage.cpu])
    })?;
    let measure = format!("Debug build, CPU: {}", project.name);
    report.compare(&measure, Unit::Seconds, &cpu, Target::Ratio(2.0));
    Ok(())
}

/// The small build in an empty target folder: as a crate with default settings, and through each
/// front end that generates while compiling.
pub fn cold(options: &Options, report: &Report) -> Result<()> {
    let project = Project::open(&options.small)?;
    let target = options.work.join("cold-target");
    let build = |program: &Program| {
        program.fetch()?;
        files::remove(&target)?;
        anyhow::Ok(program.build_in(&target, Profile::Debug)?.usage.cpu)
    };
    let mut cpu = Costs::new();
    if options.sides().contains(&Side::Baseline) {
        cpu.insert(Side::Baseline, build(&every_kind(options, &project, Side::Baseline)?)?);
    }
    if options.sides().contains(&Side::Crdsmith) {
        let (crdsmith, defaults) = (generator::program(options)?, Table::new());
        let mut program =
            Program::over_command(options, crdsmith, "cold", EVERY_KIND, &project, &defaults)?;
        program.list(&project.kinds()?)?;
        cpu.insert(Side::Crdsmith, build(&program)?);
    }
    let measure = |how| format!("Cold debug build with dependencies, CPU: {how}");
    report.compare(&measure("a generated crate"), Unit::Seconds, &cpu, Target::Ratio(1.0));

    let front_ends = [(FrontEnd::BuildScript, "a build script"), (FrontEnd::Macro, "the macro")];
    for (front_end, how) in front_ends.into_iter().filter(|_| options.side != Some(Side::Baseline))
    {
        let program = Program::through(options, front_end, EVERY_KIND, &project)?;
        cpu.insert(Side::Crdsmith, build(&program)?);
        report.compare(&measure(how), Unit::Seconds, &cpu, Target::Ratio(1.0 / 1.15));
        let [again] =
            best_of_rounds(&[Side::Crdsmith], |_| Ok([program.touch_and_build(&target)?.cpu]))?;
        let measure = format!("Rebuild after touching main.rs, CPU: {how}");
        report.compare(&measure, Unit::Seconds, &again, Target::None);
    }
    files::remove(&target)
}

/// A release build of the largest project's types, for a program that uses its kind of median size.
pub fn release(options: &Options, report: &Report) -> Result<()> {
    let projects = open_projects(options)?;
    let project = projects.iter().max_by_key(|it| it.bytes()).context("there is no project")?;
    let kinds = project.kinds()?;
    let mut stored = Vec::from_iter(kinds.iter().filter(|kind| kind.storage).cloned());
    stored.sort_by_key(|kind| kind.crd.len());
    let used = stored.get(stored.len() / 2).context("the project has no kind")?;

    // What the types add is the difference from the same program with no types.
    let untyped = EVERY_KIND
        .replace(r#"include!("kinds.rs")"#, r#"kinds! { "example.com/v1" "Any" Value, }"#);
    let dependencies = toml! {
        serde = "1"
        serde_json = { version = "1", features = ["float_roundtrip"] }
    };
    let untyped =
        Program::standalone(options, "untyped", &untyped, dependencies)?.build(Profile::Release)?;
    let untyped = untyped.executable.metadata()?.len() as f64;

    let (mut cpu, mut size) = (Costs::new(), Costs::new());
    for side in options.sides() {
        let mut program = Program::over_kinds(options, "one", EVERY_KIND, project, side, &kinds)?;
        program.list(std::slice::from_ref(used))?;
        let build = program.rebuild(Profile::Release)?;
        cpu.insert(side, build.usage.cpu);
        size.insert(side, build.executable.metadata()?.len() as f64 - untyped);
    }
    let measure = |what| format!("Release build, {what}: {} of {}", used.name, project.name);
    report.compare(&measure("CPU"), Unit::Seconds, &cpu, Target::Ratio(3.0));
    report.compare(
        &measure("added to the stripped binary"),
        Unit::Bytes,
        &size,
        Target::Ratio(1.0),
    );
    Ok(())
}
