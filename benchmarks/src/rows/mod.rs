//! The measurements, grouped by what they time.

mod commands;
mod compile;
mod generate;
mod manifests;
mod provider;
mod responses;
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
    /// Reading, writing and caching objects as a real server returns them
    Responses,
    /// A debug build of each project, with dependencies prebuilt
    Build,
    /// Rebuilding a controller after an edit
    Edit,
    /// The small project with all its dependencies, through each front end
    Cold,
    /// Type-checking 60 kinds of the provider
    Check,
    /// Generating every version of the projects
    Generate,
    /// Memory and scaling when generating many projects
    Catalogue,
    /// Validating HTTPRoutes
    Validate,
    /// `crdsmith validate` on 100,000 manifests, and on one
    Manifests,
    /// `update`, `diff --rust`, `validate --server-side`, `convert` and `migrate`, at two sizes
    Commands,
    /// The time to answer a long ConversionReview over TLS
    Webhook,
    /// Type-checking the whole provider, as one crate and split
    Provider,
}

impl Row {
    /// What the command line must add before this row can be measured.
    pub fn missing_input(self, options: &Options) -> Option<&'static str> {
        match self {
            Self::Build | Self::Generate
                if options.folders.is_empty() && options.sample.is_none() =>
            {
                Some("a FOLDER")
            }
            Self::Responses | Self::Edit if options.published.is_none() => Some("`--published`"),
            Self::Validate | Self::Manifests if options.routes.is_none() => Some("`--routes`"),
            Self::Catalogue if options.catalogue.is_none() => Some("`--catalogue`"),
            Self::Check | Self::Provider | Self::Commands if options.provider.is_none() => {
                Some("`--provider`")
            }
            Self::Responses if options.side.is_some() => Some("both sides"),
            Self::Cold | Self::Manifests | Self::Catalogue | Self::Commands | Self::Webhook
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
            Self::Responses => responses::measure(options, report),
            Self::Build => compile::projects(options, report),
            Self::Edit => compile::edit(options, report),
            Self::Cold => compile::cold(options, report),
            Self::Check => provider::some_kinds(options, report),
            Self::Generate => generate::projects(options, report),
            Self::Catalogue => generate::catalogue(options, report),
            Self::Validate => run::validate(options, report),
            Self::Manifests => manifests::validate(options, report),
            Self::Commands => commands::measure(options, report),
            Self::Webhook => run::webhook(options, report),
            Self::Provider => provider::whole(options, report),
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
