//! The `crdsmith` command.

use std::{path::PathBuf, process::ExitCode};

use clap::{Args, Parser};
use crdsmith::{Diagnostics, Input, Settings};

/// Turns Kubernetes CRDs into typed Rust crates.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Writes a crate for the CRDs in files, folders or standard input.
    Generate(Generate),
}

#[derive(Args)]
struct Generate {
    /// Files or folders; `-` is standard input.
    inputs: Vec<PathBuf>,
    /// The folder to write to.
    #[arg(long)]
    out: PathBuf,
    /// The crate's name.
    #[arg(long)]
    name: Option<String>,
    /// A `crdsmith.toml`.
    #[arg(long)]
    config: Option<PathBuf>,
}

fn generate(arguments: Generate) -> Result<(), Diagnostics> {
    let mut settings =
        arguments.config.as_deref().map(Settings::from_file).transpose()?.unwrap_or_default();
    if !arguments.inputs.is_empty() {
        let input =
            |path: PathBuf| if path.as_os_str() == "-" { Input::Stdin } else { path.into() };
        settings.inputs = arguments.inputs.into_iter().map(input).collect();
    }
    settings.name = arguments.name.or(settings.name);
    let generated = crdsmith::generate(&settings)?;
    if generated.warnings().iter().next().is_some() {
        eprintln!("{}", generated.warnings());
    }
    generated.write(&arguments.out).map(drop)
}

fn main() -> ExitCode {
    let Command::Generate(arguments) = Command::parse();
    match generate(arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(diagnostics) => {
            eprintln!("{diagnostics}");
            ExitCode::FAILURE
        }
    }
}
