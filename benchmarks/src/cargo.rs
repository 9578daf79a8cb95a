//! Builds with cargo, and reads its account of each build.

use crate::process::{self, Usage};
use anyhow::Result;
use serde_json::Value;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// One of cargo's default profiles.
#[derive(Clone, Copy)]
pub enum Profile {
    /// For the rows that time the compiler.
    Debug,
    /// For the rows that time the program.
    Release,
}

impl Profile {
    /// How cargo is told.
    pub fn flag(self) -> Option<&'static str> {
        matches!(self, Self::Release).then_some("--release")
    }
}

/// A build that succeeded.
pub struct Build {
    /// What cargo, the compiler and the linker used.
    pub usage: Usage,
    /// The program that was built. After a check the path is empty.
    pub executable: PathBuf,
    /// Whether anything had to be compiled besides the package and those beside it.
    pub compiled_dependencies: bool,
}

/// A build that failed.
#[derive(Debug)]
pub struct BuildError {
    /// The source files in which the compiler found errors.
    pub files: Vec<PathBuf>,
    output: String,
}

impl fmt::Display for BuildError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the build failed:\n{}", self.output)
    }
}

impl std::error::Error for BuildError {}

/// A cargo command for the package in `folder`, with nothing cached outside `target`.
pub fn command(subcommand: &str, folder: &Path, target: &Path) -> Command {
    let mut command = Command::new("cargo");
    command
        .args([subcommand, "--quiet", "--target-dir"])
        .arg(target)
        .current_dir(folder)
        .env("CARGO_INCREMENTAL", "0")
        .env("RUSTC_WRAPPER", "")
        .env("CARGO_PROFILE_RELEASE_STRIP", "symbols")
        // Cargo's default, which this workspace turns off for its own members.
        .env("CARGO_PROFILE_DEV_DEBUG", "true");
    command
}

/// Builds the binary called `name` of the package in `folder`. A failure is a [`BuildError`].
pub fn build(folder: &Path, name: &str, target: &Path, profile: Profile) -> Result<Build> {
    let mut command = command("build", folder, target);
    compile(command.args(["--bin", name]).args(profile.flag()), folder)
}

/// Type-checks the package in `folder`, and goes on to every crate that does not depend on a broken one.
pub fn check(folder: &Path, target: &Path) -> Result<Build> {
    compile(command("check", folder, target).arg("--keep-going"), folder)
}

fn compile(command: &mut Command, folder: &Path) -> Result<Build> {
    let finished = process::attempt(command.arg("--message-format=json-diagnostic-short"))?;
    let messages: Vec<Value> =
        finished.stdout.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;

    if !finished.succeeded {
        let errors = messages
            .iter()
            .map(|line| &line["message"])
            .filter(|message| message["level"] == "error");
        let spans = errors.clone().filter_map(|error| error["spans"].as_array()).flatten();
        let files =
            spans.filter_map(|span| span["file_name"].as_str()).map(PathBuf::from).collect();
        let first: String = errors.filter_map(|error| error["rendered"].as_str()).take(3).collect();
        return Err(BuildError { files, output: first + &finished.stderr }.into());
    }
    eprintln!("built {} in {:.2} CPU-seconds", folder.display(), finished.usage.cpu);
    let executable = messages.iter().find_map(|message| message["executable"].as_str());
    let own = folder.parent().unwrap_or(folder);
    let is_own = |message: &Value| {
        message["manifest_path"].as_str().is_some_and(|path| Path::new(path).starts_with(own))
    };
    Ok(Build {
        usage: finished.usage,
        executable: executable.unwrap_or_default().into(),
        compiled_dependencies: messages
            .iter()
            .any(|message| message["fresh"] == false && !is_own(message)),
    })
}
