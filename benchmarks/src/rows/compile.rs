//! The rows that time the compiler beside kopium's output.

use super::{best_of_rounds, open_projects};
use crate::cargo::Profile;
use crate::program::{FrontEnd, Program};
use crate::project::Project;
use crate::report::{ByProject, Costs, Goal, Report, Target, Unit};
use crate::{Options, Side, files, generator, repository};
use anyhow::{Context, Result, ensure};
use toml::{Table, toml};

const EVERY_KIND: &str = include_str!("../../programs/every_kind.rs");

fn every_kind(options: &Options, project: &Project, side: Side) -> Result<Program> {
    Program::over_kinds(options, "build", EVERY_KIND, project, side, &project.kinds()?)
}

fn note_left_out(program: &Program, report: &mut Report) {
    for kind in program.left_out() {
        let (api_version, name) = (kind.api_version(), &kind.name);
        report.note(format!("kopium gives no type that compiles for {api_version} {name}."));
    }
}

/// One debug build of each project's types and a program that reads and writes every kind.
pub fn projects(options: &Options, report: &mut Report) -> Result<()> {
    let (mut cpus, mut memories) = (ByProject::new(), ByProject::new());
    for (origin, project) in open_projects(options)? {
        let (mut cpu, mut memory) = (Costs::new(), Costs::new());
        for side in options.sides() {
            let mut program = every_kind(options, &project, side)?;
            let usage = program.rebuild(Profile::Debug)?.usage;
            if !program.listed().is_empty() {
                cpu.insert(side, usage.cpu);
                memory.insert(side, usage.memory);
            }
            note_left_out(&program, report);
        }
        cpus.push((origin, project.name.clone(), cpu));
        memories.push((origin, project.name, memory));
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
        let mut program = every_kind(options, &project, side)?;
        let usage = program.rebuild(Profile::Debug)?.usage;
        ensure!(program.left_out().is_empty(), "kopium's {} does not compile", project.name);
        Ok([usage.cpu])
    })?;
    let measure = format!("Debug build, CPU: {}", project.name);
    report.compare(&measure, Unit::Seconds, &cpu, Target::Ratio(2.0));
    Ok(())
}

/// The small build in an empty target folder: as a crate with default settings, and through each
/// front end that generates while compiling. Then a crate whose schema has rules and patterns.
pub fn cold(options: &Options, report: &Report) -> Result<()> {
    let target = options.work.join("cold-target");
    let build = |program: &Program| {
        program.fetch()?;
        files::remove(&target)?;
        anyhow::Ok(program.build_in(&target, Profile::Debug)?.usage.cpu)
    };
    let with_rules = repository().join("benchmarks/projects/with-rules");
    let front_ends = [(FrontEnd::BuildScript, "a build script"), (FrontEnd::Macro, "the macro")];
    for (folder, front_ends) in [(&options.small, &front_ends[..]), (&with_rules, &[])] {
        let project = Project::open(folder)?;
        let measure = |how| format!("Cold debug build, CPU: {} through {how}", project.name);
        let mut cpu = Costs::new();
        if options.sides().contains(&Side::Baseline) {
            cpu.insert(Side::Baseline, build(&every_kind(options, &project, Side::Baseline)?)?);
        }
        if !options.sides().contains(&Side::Crdsmith) {
            report.compare(&measure("a crate"), Unit::Seconds, &cpu, Target::None);
            continue;
        }
        let (crdsmith, defaults) = (generator::program(options)?, Table::new());
        let mut over_crate =
            Program::over_command(options, crdsmith, "cold", EVERY_KIND, &project, &defaults)?;
        over_crate.list(&project.kinds()?)?;
        cpu.insert(Side::Crdsmith, build(&over_crate)?);
        report.compare(&measure("a crate"), Unit::Seconds, &cpu, Target::Ratio(1.0));

        for &(front_end, how) in front_ends {
            let features = over_crate.runtime_features()?;
            let program = Program::through(options, front_end, EVERY_KIND, &project, features)?;
            cpu.insert(Side::Crdsmith, build(&program)?);
            report.compare(&measure(how), Unit::Seconds, &cpu, Target::Ratio(1.0 / 1.15));
            let [again] =
                best_of_rounds(&[Side::Crdsmith], |_| Ok([program.touch_and_build(&target)?.cpu]))?;
            let measure = format!("Rebuild after touching main.rs, CPU: {how}");
            report.compare(&measure, Unit::Seconds, &again, Target::None);
        }
    }
    files::remove(&target)
}

/// A release build of the largest project's types, for a program that uses its kind of median size.
pub fn release(options: &Options, report: &mut Report) -> Result<()> {
    let projects = open_projects(options)?;
    let (_, project) =
        projects.iter().max_by_key(|(_, it)| it.bytes()).context("there is no project")?;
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
        ensure!(!program.listed().is_empty(), "kopium's {} does not compile", used.name);
        note_left_out(&program, report);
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
