//! Measures crdsmith beside kopium and kube-cel, and prints a Markdown table of the figures.

mod cargo;
mod cluster;
mod files;
mod generator;
mod kopium;
mod process;
mod program;
mod project;
mod report;
mod rows;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use report::Report;
use rows::Row;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Measures crdsmith beside kopium and kube-cel, and prints a Markdown table of the figures.
///
/// Each folder holds crds.yaml and cases.jsonl, laid out like those in tests/fixtures/cases.
#[derive(Parser)]
struct Options {
    /// Projects for the build and generate rows
    #[arg(value_name = "FOLDER")]
    folders: Vec<PathBuf>,
    /// The rows to measure [default: all whose input is given]
    #[arg(long, value_name = "ROW", value_delimiter = ',')]
    only: Vec<Row>,
    /// Measure one side alone, without ratios
    #[arg(long)]
    side: Option<Side>,
    /// Gateway API's CRDs and examples, for the validate and manifests rows
    #[arg(long, value_name = "FOLDER")]
    routes: Option<PathBuf>,
    /// A folder of project folders, for `--sample` and the catalogue row
    #[arg(long, value_name = "DIR")]
    catalogue: Option<PathBuf>,
    /// Add this dozen of the catalogue to the projects. No project is in two samples
    #[arg(long, value_name = "NUMBER", requires = "catalogue")]
    sample: Option<usize>,
    /// A folder of projects with their own manifests, for the responses and edit rows
    #[arg(long, value_name = "DIR")]
    published: Option<PathBuf>,
    /// A Crossplane provider's folder of CRDs, for the check, provider and commands rows
    #[arg(long, value_name = "DIR")]
    provider: Option<PathBuf>,
    /// The project for the cold row
    #[arg(long, value_name = "FOLDER", default_value_os_t = fixture("database-cluster"))]
    small: PathBuf,
    /// A project with several versions of a kind, for the commands and webhook rows
    #[arg(long, value_name = "FOLDER", default_value_os_t = fixture("versions-diverge"))]
    versions: PathBuf,
    /// The crdsmith binary to use [default: a release build of this checkout]
    #[arg(long, value_name = "FILE")]
    crdsmith: Option<PathBuf>,
    /// Where tools, generated crates and builds are kept between runs
    #[arg(long, value_name = "DIR", default_value_os_t = repository().join("target/benchmarks"))]
    work: PathBuf,
}

impl Options {
    /// The sides to measure, crdsmith first.
    fn sides(&self) -> Vec<Side> {
        self.side.map_or(vec![Side::Crdsmith, Side::Baseline], |side| vec![side])
    }
}

/// Whose code is measured.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
enum Side {
    /// This project
    Crdsmith,
    /// kopium, or what the row names in its place
    Baseline,
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the package is inside the workspace")
}

fn fixture(name: &str) -> PathBuf {
    repository().join("tests/fixtures/cases").join(name)
}

fn main() -> Result<ExitCode> {
    let mut options = Options::parse();
    options.work = std::path::absolute(&options.work)?;
    let mut rows = options.only.clone();
    let mut report = Report::start()?;
    if rows.is_empty() {
        for &row in Row::value_variants() {
            match row.missing_input(&options) {
                Some(input) => {
                    report.note(format!("The {row} row was left out: it needs {input}."))
                }
                None => rows.push(row),
            }
        }
    }

    // A run is long, so a row that fails does not cost the others.
    let mut exit = ExitCode::SUCCESS;
    for row in rows {
        if let Err(error) = row.measure(&options, &mut report) {
            eprintln!("error: the {row} row: {error:#}");
            report.note(format!("The {row} row failed."));
            exit = ExitCode::FAILURE;
        }
    }
    report.finish();
    Ok(exit)
}
