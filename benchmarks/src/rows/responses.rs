//! The row that reads, writes and holds objects as a real server returns them, in release builds.

use super::{ask, best_of_rounds};
use crate::cargo::{Build, Profile};
use crate::cluster::Cluster;
use crate::program::Program;
use crate::project::{Kind, Project};
use crate::report::{ByProject, Costs, Goal, Origin, Report, Target, Unit};
use crate::{Options, Side, files};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::path::Path;
use std::process::Command;
use toml::{Table, toml};

/// The most manifests of a project that are recorded.
const MOST_OBJECTS: usize = 100;

/// The project whose release build is timed. kopium's builds take minutes, so the others are reused.
const REBUILT: &str = "strimzi_strimzi-kafka-operator";

/// Reading, writing and memory: the name, the unit, and the goals without and with packing.
const MEASURES: [(&str, Unit, [Goal; 2]); 3] = [
    ("Reading one object", Unit::Seconds, [Goal::of(1.4, 1.0), Goal::of(2.0, 1.3)]),
    ("Writing one object", Unit::Seconds, [Goal::of(1.0, 0.9), Goal::median(1.5)]),
    ("A cache of 10,000", Unit::Bytes, [Goal::NONE, Goal::of(3.0, 2.0)]),
];

/// The commonest kind of each project, with and without packed `managedFields`, beside kopium's.
pub fn measure(options: &Options, report: &mut Report) -> Result<()> {
    let recordings = record(options, report)?;
    let mut measures = [const { [const { ByProject::new() }; 2] }; 3];
    for Recording { project, kind, lines } in recordings {
        let name = format!("{} of {}", kind.name, project.name);
        let build = |side, label, settings| reader(options, &project, &kind, side, label, settings);
        let Some(theirs) = build(Side::Baseline, "responses", Table::new())? else {
            report.note(format!("kopium gives no type that compiles for {name}."));
            continue;
        };
        let plain = build(Side::Crdsmith, "responses", Table::new())?.context("no program")?;
        let packed = build(Side::Crdsmith, "packed", toml! { managed-fields = "packed" })?;
        let programs = [plain, packed.context("no program")?];

        let file = options.work.join(format!("responses/{}.jsonl", project.name));
        files::write(&file, &lines.join("\n"))?;
        for ours in &programs {
            ensure!(!readable(ours, &file)?.contains(&false), "crdsmith cannot read a {name}");
        }
        let kept = lines.iter().zip(readable(&theirs, &file)?).filter(|(_, is_read)| *is_read);
        let kept = Vec::from_iter(kept.map(|(line, _)| line.as_str()));
        if kept.len() < lines.len() {
            let (unread, all) = (lines.len() - kept.len(), lines.len());
            report.note(format!("kopium's {name} cannot read {unread} of {all} objects."));
        }
        if kept.is_empty() {
            continue;
        }
        files::write(&file, &kept.join("\n"))?;
        if project.name == REBUILT {
            let cpu = [(Side::Crdsmith, programs[0].usage.cpu), (Side::Baseline, theirs.usage.cpu)];
            let measure = format!("Release build, CPU: {name}");
            report.compare(&measure, Unit::Seconds, &Costs::from(cpu), Target::None);
        }
        for (mode, ours) in programs.iter().enumerate() {
            let costs = best_of_rounds(&[Side::Crdsmith, Side::Baseline], |side| {
                let program = if side == Side::Crdsmith { ours } else { &theirs };
                let [reading, writing] = ask(&mut command(program, "time", &file))?;
                let [memory] = ask(&mut command(program, "hold", &file))?;
                Ok([reading, writing, memory])
            })?;
            for (measure, costs) in measures.iter_mut().zip(costs) {
                measure[mode].push((Origin::Named, name.clone(), costs));
            }
        }
    }
    for ((name, unit, goals), [plain, packed]) in MEASURES.into_iter().zip(measures) {
        report.spread(name, unit, &plain, goals[0]);
        report.spread(&format!("{name}, packed"), unit, &packed, goals[1]);
    }
    Ok(())
}

/// The server's responses for the manifests of one kind.
struct Recording {
    project: Project,
    kind: Kind,
    lines: Vec<String>,
}

/// Records every project first, so that no server runs while programs are timed.
fn record(options: &Options, report: &mut Report) -> Result<Vec<Recording>> {
    let mut projects = Project::shuffled(options.published.as_ref().context("none was given")?)?;
    projects.sort_by(|a, b| a.name.cmp(&b.name));
    let mut chosen = Vec::new();
    for project in projects {
        let mut manifests = Vec::from_iter(project.accepted()?.into_iter().map(|case| case.object));
        let count = |kind: &Kind| manifests.iter().filter(|it| kind.describes(it)).count();
        // Another version would need the project's conversion webhook.
        let stored = project.kinds()?.into_iter().filter(|kind| kind.storage);
        let Some(kind) = stored.max_by_key(count) else { continue };
        manifests.retain(|manifest| kind.describes(manifest));
        chosen.push((kind.crd_alone()?, project, kind, manifests));
    }
    let cluster = Cluster::start(&Vec::from_iter(chosen.iter().map(|(crd, ..)| crd.clone())))?;
    let (mut recordings, mut with_status) = (Vec::new(), 0);
    for (crd, project, kind, manifests) in chosen {
        // Some were accepted only as an update, and an apply refuses some that a create accepts.
        let responses = manifests.iter().filter_map(|it| cluster.record(&kind, &crd, it).ok());
        let (lines, has_status): (Vec<_>, Vec<_>) = responses.take(MOST_OBJECTS).unzip();
        with_status += has_status.into_iter().filter(|has| *has).count();
        if lines.is_empty() {
            report.note(format!("The server applied no {} of {}.", kind.name, project.name));
        } else {
            recordings.push(Recording { project, kind, lines });
        }
    }
    let lines = || recordings.iter().flat_map(|it| &it.lines);
    let entry_bytes = |line: &String| {
        let object: Value = serde_json::from_str(line).unwrap_or_default();
        object["metadata"]["managedFields"].to_string().len()
    };
    report.note(format!(
        "{} responses were recorded, {with_status} after a status write. `managedFields` are {}% of their bytes.",
        lines().count(),
        100 * lines().map(entry_bytes).sum::<usize>() / lines().map(String::len).sum::<usize>().max(1),
    ));
    Ok(recordings)
}

/// One side's build of `programs/responses.rs`, unless that is kopium's and does not compile.
fn reader(
    options: &Options,
    project: &Project,
    kind: &Kind,
    side: Side,
    label: &str,
    settings: Table,
) -> Result<Option<Build>> {
    let source = include_str!("../../programs/responses.rs");
    let mut program = Program::over_kind(options, label, source, project, side, kind, settings)?;
    let dependencies = toml! {
        bytes = "1"
        http = "1"
        http-body-util = "0.1"
        kube = { version = "5", default-features = false, features = ["client", "derive"] }
        tokio = { version = "1", features = ["rt"] }
        tower = { version = "0.5", features = ["util"] }
    };
    program.depend_on(source, dependencies)?;
    let build = if project.name == REBUILT { Program::rebuild } else { Program::build };
    match build(&mut program, Profile::Release) {
        Err(_) if program.listed().is_empty() => Ok(None),
        build => build.map(Some),
    }
}

fn readable(program: &Build, file: &Path) -> Result<Vec<bool>> {
    ask(&mut command(program, "readable", file))
}

fn command(program: &Build, name: &str, file: &Path) -> Command {
    let mut command = Command::new(&program.executable);
    command.arg(name).arg(file);
    command
}
