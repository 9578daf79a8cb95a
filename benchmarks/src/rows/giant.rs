//! The row that type-checks a very large crate, beside an earlier release's.

use crate::program::Program;
use crate::project::Project;
use crate::report::{Costs, Report, Target, Unit};
use crate::{Options, Side, files, generator};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeSet;
use std::process::Command;
use toml::Table;

const KINDS: usize = 800;

/// `cargo check` of one crate with kinds from all over the catalogue.
pub fn check(options: &Options, report: &Report) -> Result<()> {
    let project = gather(options)?;
    let (mut cpu, mut memory) = (Costs::new(), Costs::new());
    for side in options.sides() {
        let (label, crdsmith) = match (side, &options.earlier) {
            (Side::Crdsmith, _) => ("current", generator::program(options)?),
            (Side::Baseline, Some(earlier)) => ("earlier", Command::new(earlier)),
            (Side::Baseline, None) => continue,
        };
        let (source, defaults) = ("fn main() {}", Table::new());
        let usage = Program::over_command(options, crdsmith, label, source, &project, &defaults)?
            .recheck()?;
        cpu.insert(side, usage.cpu);
        memory.insert(side, usage.memory);
    }
    let measure =
        |what| format!("`cargo check`, {what}: {KINDS} kinds, beside the earlier release");
    report.compare(&measure("CPU"), Unit::Seconds, &cpu, Target::Ratio(2.0));
    report.compare(&measure("peak memory"), Unit::Bytes, &memory, Target::Ratio(2.0));
    Ok(())
}

/// Writes the first distinct kinds of the shuffled catalogue as one project.
fn gather(options: &Options) -> Result<Project> {
    let catalogue = options.catalogue.as_ref().context("no catalogue was given")?;
    let (mut seen, mut crds) = (BTreeSet::new(), String::new());
    for project in Project::shuffled(catalogue)? {
        for kind in project.kinds()? {
            if seen.len() < KINDS && seen.insert((kind.group, kind.name.to_lowercase())) {
                crds.extend(["---\n", &kind.crd]);
            }
        }
        if seen.len() == KINDS {
            break;
        }
    }
    ensure!(seen.len() == KINDS, "{} has fewer than {KINDS} kinds", catalogue.display());
    let folder = options.work.join("giant");
    files::write(&folder.join("crds.yaml"), &crds)?;
    Project::open(&folder)
}
