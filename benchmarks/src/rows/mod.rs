//! The measurements, grouped by what they time.

mod compile;
mod generate;
mod giant;
mod manifests;
mod objects;
mod run;

use crate::project::Project;
use crate::report::{Costs, Origin, Report};
use crate::{Options, Side, process};
use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use serde::de::DeserializeOwned;
use std::fmt;
use std::process::Command;

/// How often a quick measurement is repeated, the sides taking turns. The best round counts.
const ROUNDS: usize = 5;

/// How many projects a sample of the catalogue has.
const SAMPLE_SIZE: usize = 12;

/// A group of lines in the table.
#[derive(Clone, Copy, ValueEnum)]
pub enum Row {
    /// CPU time and memory of a debug build of each project, with dependencies prebuilt
    Build,
    /// The same for the small project
    Small,
    /// The small project with all its dependencies, through each front end
    Cold,
    /// A release build of a program that uses one kind of the largest project, and its size
    Release,
    /// Type-checking 800 kinds in one crate
    Giant,
    /// Generating every version of the projects
    Generate,
    /// Reading and writing the projects' objects
    Json,
    /// Memory for 10,000 objects, and the time to clone one
    Cache,
    /// Defaults, conversion, `extract` and `to_k8s`, beside reading the object
    Operations,
    /// Validating HTTPRoutes
    Validate,
    /// `crdsmith validate` on 100,000 manifests, and on one
    Manifests,
    /// Memory and scaling when generating many projects
    Catalogue,
    /// Conversions a second, and the time to answer a long ConversionReview
    Convert,
    /// The time to answer that review over TLS
    Webhook,
}

impl Row {
    /// What the command line must add before this row can be measured.
    pub fn missing_input(self, options: &Options) -> Option<&'static str> {
        match self {
            Self::Build | Self::Release | Self::Generate | Self::Json
                if options.folders.is_empty() && options.sample.is_none() =>
            {
                Some("a FOLDER")
            }
            Self::Cache if options.published.is_none() => Some("`--published`"),
            Self::Validate | Self::Manifests if options.routes.is_none() => Some("`--routes`"),
            Self::Catalogue | Self::Giant if options.catalogue.is_none() => Some("`--catalogue`"),
            Self::Manifests
            | Self::Catalogue
            | Self::Operations
            | Self::Convert
            | Self::Webhook
                if options.side == Some(Side::Baseline) =>
            {
                Some("crdsmith's side")
            }
            _ => None,
        }
    }

    /// Measures the row and prints its lines.
    pub fn measure(self, options: &Options, report: &mut Report) -> Result<()> {
        if let Some(input) = self.missing_input(options) {
            bail!("it needs {input}");
        }
        match self {
            Self::Build => compile::projects(options, report),
            Self::Small => compile::small(options, report),
            Self::Cold => compile::cold(options, report),
            Self::Generate => generate::projects(options, report),
            Self::Release => compile::release(options, report),
            Self::Giant => giant::check(options, report),
            Self::Json => objects::json(options, report),
            Self::Cache => objects::cache(options, report),
            Self::Operations => run::operations(options, report),
            Self::Validate => run::validate(options, report),
            Self::Manifests => manifests::validate(options, report),
            Self::Catalogue => generate::catalogue(options, report),
            Self::Convert => run::convert(options, report),
            Self::Webhook => run::webhook(options, report),
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.to_possible_value().expect("no row is hidden").get_name())
    }
}

/// The projects that were named, and then those of the sample.
fn open_projects(options: &Options) -> Result<Vec<(Origin, Project)>> {
    let named = options.folders.iter().map(|folder| Ok((Origin::Named, Project::open(folder)?)));
    let mut projects: Vec<_> = named.collect::<Result<_>>()?;
    if let (Some(catalogue), Some(sample)) = (&options.catalogue, options.sample) {
        let later = Project::shuffled(catalogue)?.into_iter().skip(sample * SAMPLE_SIZE);
        projects.extend(later.take(SAMPLE_SIZE).map(|project| (Origin::Sampled, project)));
    }
    ensure!(!projects.is_empty(), "the catalogue has no such sample");
    Ok(projects)
}

/// Runs a program and reads the JSON that it prints.
fn ask<T: DeserializeOwned>(command: &mut Command) -> Result<T> {
    Ok(serde_json::from_str(&process::run(command)?.stdout)?)
}

/// The least cost of each side over [`ROUNDS`] rounds, for each of the `N` things that `round` times.
fn best_of_rounds<const N: usize>(
    sides: &[Side],
    mut round: impl FnMut(Side) -> Result<[f64; N]>,
) -> Result<[Costs; N]> {
    let mut best = std::array::from_fn(|_| Costs::new());
    for _ in 0..ROUNDS {
        for &side in sides {
            for (costs, cost) in best.iter_mut().zip(round(side)?) {
                let least = costs.entry(side).or_insert(cost);
                *least = least.min(cost);
            }
        }
    }
    Ok(best)
}
