//! The measurements, grouped by what they time.

mod compile;
mod generate;
mod manifests;
mod run;

use crate::project::Project;
use crate::report::{Costs, Report};
use crate::{Options, Side};
use anyhow::{Result, bail};
use clap::ValueEnum;
use std::fmt;

/// How often a quick measurement is repeated, the sides taking turns. The best round counts.
const ROUNDS: usize = 5;

/// A group of lines in the table.
#[derive(Clone, Copy, ValueEnum)]
pub enum Row {
    /// CPU time and memory of a debug build of each project, with dependencies prebuilt
    Build,
    /// The same for the small project
    Small,
    /// The small project with all its dependencies
    Cold,
    /// Generating every version of the projects
    Generate,
    /// Reading and writing the projects' objects
    Json,
    /// Validating HTTPRoutes
    Validate,
    /// `crdsmith validate` on 100,000 manifests, and on one
    Manifests,
    /// Memory and scaling when generating many projects
    Catalogue,
    /// Building and rebuilding the build script and macro examples
    Examples,
    /// Conversions a second, and the time to answer a long ConversionReview
    Convert,
    /// The time to answer that review over TLS
    Webhook,
}

impl Row {
    /// What the command line must add before this row can be measured.
    pub fn missing_input(self, options: &Options) -> Option<&'static str> {
        match self {
            Self::Build | Self::Generate | Self::Json if options.folders.is_empty() => {
                Some("a FOLDER")
            }
            Self::Validate | Self::Manifests if options.routes.is_none() => Some("`--routes`"),
            Self::Catalogue if options.catalogue.is_none() => Some("`--catalogue`"),
            Self::Manifests | Self::Catalogue | Self::Examples | Self::Convert | Self::Webhook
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
            Self::Json => run::json(options, report),
            Self::Validate => run::validate(options, report),
            Self::Manifests => manifests::validate(options, report),
            Self::Catalogue => generate::catalogue(options, report),
            Self::Examples => compile::examples(options, report),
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

fn open_projects(options: &Options) -> Result<Vec<Project>> {
    options.folders.iter().map(|folder| Project::open(folder)).collect()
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

/// Adds each side's cost to its total.
fn add(total: &mut Costs, costs: &Costs) {
    for (&side, cost) in costs {
        *total.entry(side).or_default() += cost;
    }
}
