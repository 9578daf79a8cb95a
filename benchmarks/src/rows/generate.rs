//! The rows that time the generators.

use super::{best_of_rounds, open_projects};
use crate::process::{self, Usage};
use crate::project::{Kind, Project};
use crate::report::{ByProject, Goal, Report, Target, Unit};
use crate::{Options, Side, files, generator, kopium};
use anyhow::{Context, Result, ensure};

/// Generates a crate in an empty folder.
fn with_crdsmith(options: &Options, project: &Project) -> Result<Usage> {
    let out = options.work.join("generated");
    files::remove(&out)?;
    Ok(process::run(&mut generator::command(generator::program(options)?, project, &out))?.usage)
}

/// Counts kopium's runs alone, not splitting its input or saving its output.
fn with_kopium(options: &Options, kinds: &[Kind]) -> Result<Usage> {
    let runs = kopium::run(options, &options.work.join("crds"), kinds)?;
    Ok(runs.iter().map(|run| run.usage).sum())
}

/// Every version of each project.
pub fn projects(options: &Options, report: &Report) -> Result<()> {
    let (mut cpus, mut walls) = (ByProject::new(), ByProject::new());
    for (origin, project) in open_projects(options)? {
        let kinds = project.kinds()?;
        let [cpu, wall] = best_of_rounds(&options.sides(), |side| {
            let usage = match side {
                Side::Crdsmith => with_crdsmith(options, &project)?,
                Side::Baseline => with_kopium(options, &kinds)?,
            };
            Ok([usage.cpu, usage.wall])
        })?;
        cpus.push((origin, project.name.clone(), cpu));
        walls.push((origin, project.name, wall));
    }
    report.spread("Generating, CPU", Unit::Seconds, &cpus, Goal::median(1.0));
    report.spread("Generating, wall time", Unit::Seconds, &walls, Goal::NONE);
    Ok(())
}

/// A crate for each project of the catalogue, against the same for a tenth of them.
pub fn catalogue(options: &Options, report: &mut Report) -> Result<()> {
    let folder = options.catalogue.as_ref().context("no catalogue was given")?;
    let projects = Project::shuffled(folder)?.into_iter();
    let mut projects = Vec::from_iter(projects.map(|project| (project.bytes(), project)));
    ensure!(projects.len() >= 10, "{} holds fewer than ten projects", folder.display());
    projects.sort_by_key(|(bytes, project)| (*bytes, project.name.clone()));

    // The middle one of each ten by size, so that the sample has the same mix as the whole.
    let tenth = projects.iter().skip(5).step_by(10).collect();
    let generate = |projects: Vec<&(u64, Project)>| {
        let bytes: u64 = projects.iter().map(|(bytes, _)| bytes).sum();
        let usage: Usage = projects
            .iter()
            .map(|(_, project)| with_crdsmith(options, project))
            .sum::<Result<_>>()?;
        anyhow::Ok((bytes as f64, usage))
    };
    let (sample_bytes, sample) = generate(tenth)?;
    let (bytes, whole) = generate(projects.iter().collect())?;

    let size = |bytes: f64| format!("{:.1} MB of YAML", bytes / 1e6);
    let measure = format!("Catalogue, wall time: {} projects, {}", projects.len(), size(bytes));
    report.figure(&measure, Unit::Seconds, whole.wall, Target::None);
    let measure = format!("Catalogue, wall time: every tenth project, {}", size(sample_bytes));
    report.figure(&measure, Unit::Seconds, sample.wall, Target::None);
    let growth = 10.0 * (whole.wall / bytes) / (sample.wall / sample_bytes);
    report.figure(
        "Catalogue, time for ten times the input",
        Unit::Times,
        growth,
        Target::Limit(12.0),
    );
    report.figure("Catalogue, peak memory", Unit::Bytes, whole.memory, Target::Limit(1e9));
    report.note(
        "The catalogue's growth is scaled to exactly ten times the sample's bytes.".to_owned(),
    );
    Ok(())
}
