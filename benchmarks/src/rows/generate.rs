//! The rows that time the generators.

use super::{best_of_rounds, open_projects};
use crate::process::{self, Usage};
use crate::project::Project;
use crate::report::{Report, Target, Unit};
use crate::{Options, Side, files, generator, kopium};
use anyhow::{Context, Result, ensure};
use std::fs;

/// Generates a crate in an empty folder.
fn with_crdsmith(options: &Options, project: &Project) -> Result<Usage> {
    let out = options.work.join("generated");
    files::remove(&out)?;
    Ok(process::run(&mut generator::command(options, project, &out)?)?.usage)
}

/// Counts kopium's runs alone, not splitting its input or saving its output.
fn with_kopium(options: &Options, project: &Project) -> Result<Usage> {
    let runs = kopium::run(options, &options.work.join("crds"), &project.kinds()?)?;
    Ok(runs.iter().map(|run| run.usage).sum())
}

/// Every version of every project, one process after another.
pub fn projects(options: &Options, report: &Report) -> Result<()> {
    let projects = open_projects(options)?;
    let [wall, cpu] = best_of_rounds(&options.sides(), |side| {
        let generate = match side {
            Side::Crdsmith => with_crdsmith,
            Side::Baseline => with_kopium,
        };
        let usage: Usage =
            projects.iter().map(|project| generate(options, project)).sum::<Result<_>>()?;
        Ok([usage.wall, usage.cpu])
    })?;
    let count = projects.len();
    report.compare(
        &format!("Generating, wall time: all {count} together"),
        Unit::Seconds,
        &wall,
        Target::Ratio(2.0),
    );
    report.compare(
        &format!("Generating, CPU: all {count} together"),
        Unit::Seconds,
        &cpu,
        Target::None,
    );
    Ok(())
}

/// A crate for each project of the catalogue, against the same for a tenth of them.
pub fn catalogue(options: &Options, report: &mut Report) -> Result<()> {
    let folder = options.catalogue.as_ref().context("no catalogue was given")?;
    let mut projects = Vec::new();
    for entry in
        fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?
    {
        let project = Project::open(&entry?.path())?;
        if let Ok(file) = project.crds().metadata() {
            projects.push((file.len(), project));
        }
    }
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
