//! The rows that type-check a Crossplane provider, which has hundreds of kinds.

use crate::program::Program;
use crate::project::{Kind, Project};
use crate::report::{Costs, Report, Target, Unit};
use crate::{Options, Side};
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use toml::{Table, toml};

const SOME_KINDS: usize = 60;
const NO_PROGRAM: &str = "fn main() {}";

/// The CRDs of the provider, in an order that is random but always the same.
pub fn crds(options: &Options) -> Result<Vec<std::path::PathBuf>> {
    crate::project::shuffled_files(options.provider.as_ref().context("no provider was given")?)
}

/// `cargo check` of 60 kinds, in one crate on either side.
pub fn some_kinds(options: &Options, report: &mut Report) -> Result<()> {
    let project = Project::of_files(options, "some-kinds", crds(options)?.iter().take(SOME_KINDS))?;
    let (kinds, mut cpu, mut memory) = (project.kinds()?, Costs::new(), Costs::new());
    for side in options.sides() {
        let mut program =
            Program::over_kinds(options, "check", NO_PROGRAM, &project, side, &kinds)?;
        let usage = program.recheck()?;
        program.note_left_out(report);
        cpu.insert(side, usage.cpu);
        memory.insert(side, usage.memory);
    }
    let measure = |what| format!("`cargo check`, {what}: {SOME_KINDS} kinds of the provider");
    report.compare(&measure("CPU"), Unit::Seconds, &cpu, Target::Ratio(14.0));
    report.compare(&measure("peak memory"), Unit::Bytes, &memory, Target::Ratio(7.0));
    Ok(())
}

/// `cargo check` of every kind, with a crate for each group on either side. kopium's code for them
/// all would not fit this machine's memory as one crate.
pub fn whole(options: &Options, report: &mut Report) -> Result<()> {
    let project = Project::of_files(options, "provider", crds(options)?.iter())?;
    let (kinds, mut cpu, mut memory) = (project.kinds()?, Costs::new(), Costs::new());
    let measure =
        |what| format!("`cargo check` of the provider's {} versions, {what}", kinds.len());
    if options.sides().contains(&Side::Crdsmith) {
        let ours = |label, settings| {
            Program::over_crdsmith(options, label, NO_PROGRAM, &project, settings)
        };
        let usage = ours("whole", Table::new())?.recheck()?;
        report.figure(&measure("one crate: CPU"), Unit::Seconds, usage.cpu, Target::None);
        report.figure(&measure("one crate: peak memory"), Unit::Bytes, usage.memory, Target::None);

        let mut split = ours("split", toml! { split = "groups" })?;
        let usage = split.recheck()?;
        cpu.insert(Side::Crdsmith, usage.cpu);
        memory.insert(Side::Crdsmith, usage.memory);
        let features = kinds.iter().take(3).map(|kind| kind.group_module().replace('_', "-"));
        split.choose_features(NO_PROGRAM, features.collect())?;
        let cpu = split.recheck()?.cpu;
        report.figure(&measure("split: CPU for three kinds"), Unit::Seconds, cpu, Target::None);
    }
    if options.sides().contains(&Side::Baseline) {
        let mut groups = BTreeMap::<_, Vec<Kind>>::new();
        kinds.iter().for_each(|kind| groups.entry(&kind.group).or_default().push(kind.clone()));
        let mut program = Program::over_kopium_crates(options, &project, groups.values())?;
        let usage = program.recheck()?;
        program.note_left_out(report);
        cpu.insert(Side::Baseline, usage.cpu);
        memory.insert(Side::Baseline, usage.memory);
    }
    report.compare(&measure("split: CPU"), Unit::Seconds, &cpu, Target::None);
    report.compare(&measure("split: peak memory"), Unit::Bytes, &memory, Target::Limit(2e9));
    Ok(())
}
