//! The rows that read, write and hold each project's objects, in release builds.

use super::{ask, best_of_rounds, open_projects};
use crate::cargo::Profile;
use crate::program::Program;
use crate::project::{Kind, Project};
use crate::report::{ByProject, Costs, Goal, Origin, Report, Unit};
use crate::{Options, Side, files};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

/// Each side's build of `programs/objects.rs`, and a file of the objects that all of them can read.
struct Readers {
    programs: BTreeMap<Side, PathBuf>,
    file: PathBuf,
    /// How many objects the file has, and how many were left out of it.
    counts: [usize; 2],
}

impl Readers {
    fn build(
        options: &Options,
        sides: &[Side],
        project: &Project,
        kinds: &[Kind],
        objects: &[Value],
    ) -> Result<Self> {
        let wanted =
            objects.iter().filter(|object| kinds.iter().any(|kind| kind.describes(object)));
        let mut lines = Vec::from_iter(wanted.map(Value::to_string));
        let (recorded, file) = (lines.len(), options.work.join("objects.jsonl"));
        let mut programs = BTreeMap::new();
        for &side in sides {
            let source = include_str!("../../programs/objects.rs");
            let build = Program::over_kinds(options, "objects", source, project, side, kinds)?
                .build(Profile::Release)?;
            files::write(&file, &lines.join("\n"))?;
            let readable: Vec<bool> =
                ask(Command::new(&build.executable).arg("readable").arg(&file))?;
            ensure!(
                side == Side::Baseline || !readable.contains(&false),
                "crdsmith's types cannot read an object of {} that the server stored",
                project.name
            );
            let mut readable = readable.into_iter();
            lines.retain(|_| readable.next() == Some(true));
            programs.insert(side, build.executable);
        }
        files::write(&file, &lines.join("\n"))?;
        Ok(Self { programs, file, counts: [lines.len(), recorded - lines.len()] })
    }

    /// The best of several rounds of one of the program's commands.
    fn best<const N: usize>(&self, command: &str) -> Result<[Costs; N]> {
        best_of_rounds(&Vec::from_iter(self.programs.keys().copied()), |side| {
            let figures: Vec<f64> =
                ask(Command::new(&self.programs[&side]).arg(command).arg(&self.file))?;
            figures.try_into().ok().context("the program printed another count of figures")
        })
    }
}

/// Reading and writing the stored objects that both sides can read.
///
/// Only storage versions take part: optimising kopium's types takes minutes for each large version.
pub fn json(options: &Options, report: &mut Report) -> Result<()> {
    let (mut reading, mut writing) = (ByProject::new(), ByProject::new());
    let (mut timed, mut unreadable) = (0, 0);
    for (origin, project) in open_projects(options)? {
        let (mut kinds, objects) = (project.kinds()?, project.stored()?);
        kinds.retain(|kind| kind.storage && objects.iter().any(|object| kind.describes(object)));
        let readers = Readers::build(options, &options.sides(), &project, &kinds, &objects)?;
        let [count, left_out] = readers.counts;
        (timed, unreadable) = (timed + count, unreadable + left_out);
        if count > 0 {
            let [read, write] = readers.best("time")?;
            reading.push((origin, project.name.clone(), read));
            writing.push((origin, project.name, write));
        }
    }
    ensure!(timed > 0, "there is no object that both sides can read");
    let goal = Goal { median: Some(1.3), each: Some(1.0) };
    report.spread("Reading JSON", Unit::Seconds, &reading, goal);
    report.spread("Writing JSON", Unit::Seconds, &writing, Goal { median: None, ..goal });
    report.note(format!(
        "JSON is timed on {timed} stored objects. kopium's types cannot read {unreadable} more."
    ));
    Ok(())
}

/// A cache of 10,000 objects of each project's commonest kind, beside kopium's and beside `Value`s.
pub fn cache(options: &Options, report: &mut Report) -> Result<()> {
    let mut projects = Project::shuffled(options.published.as_ref().context("none was given")?)?;
    projects.sort_by(|a, b| a.name.cmp(&b.name));
    // In each pair, memory and then the time to clone.
    let [mut beside_kopium, mut beside_value] = [const { [const { ByProject::new() }; 2] }; 2];
    for project in projects {
        let objects = project.stored()?;
        let count = |kind: &Kind| objects.iter().filter(|object| kind.describes(object)).count();
        let Some(kind) = project.kinds()?.into_iter().max_by_key(count) else { continue };
        let (name, kinds) = (format!("{} of {}", kind.name, project.name), [kind]);
        let record = |measures: &mut [ByProject; 2], costs: [Costs; 2]| {
            for (measure, costs) in measures.iter_mut().zip(costs) {
                measure.push((Origin::Named, name.clone(), costs));
            }
        };

        let both = Readers::build(options, &options.sides(), &project, &kinds, &objects)?;
        let [count, left_out] = both.counts;
        if left_out > 0 {
            let all = count + left_out;
            report.note(format!("kopium's {name} cannot read {left_out} of {all} objects."));
        }
        if count > 0 {
            record(&mut beside_kopium, both.best("hold")?);
        }
        if options.sides().contains(&Side::Crdsmith) {
            let ours = Readers::build(options, &[Side::Crdsmith], &project, &kinds, &objects)?;
            let (mut typed, untyped) = (ours.best::<2>("hold")?, ours.best::<2>("hold-untyped")?);
            for (typed, untyped) in typed.iter_mut().zip(untyped) {
                typed.insert(Side::Baseline, untyped[&Side::Crdsmith]);
            }
            record(&mut beside_value, typed);
        }
    }
    let halved = Goal { median: Some(2.0), each: None };
    let no_more = Goal { median: None, each: Some(1.0) };
    for (baseline, [memory, cloning], goal) in
        [("kopium", beside_kopium, halved), ("`Value`", beside_value, no_more)]
    {
        report.spread(&format!("10,000 objects, beside {baseline}"), Unit::Bytes, &memory, goal);
        report.spread(&format!("Cloning one, beside {baseline}"), Unit::Seconds, &cloning, goal);
    }
    Ok(())
}
