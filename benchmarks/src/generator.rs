//! Runs crdsmith.

use crate::cargo::{self, Profile};
use crate::project::Project;
use crate::{Options, repository};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

/// The command that generates `project`'s crate in `out`.
pub fn command(mut crdsmith: Command, project: &Project, out: &Path) -> Command {
    crdsmith.arg("generate").arg(project.crds()).arg("--out").arg(out);
    crdsmith
}

/// The binary that is measured, with no arguments yet.
pub fn program(options: &Options) -> Result<Command> {
    Ok(Command::new(match &options.crdsmith {
        Some(path) => path,
        None => release_build()?,
    }))
}

/// Builds this checkout's crdsmith, once in a run.
fn release_build() -> Result<&'static Path> {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    if let Some(path) = BUILT.get() {
        return Ok(path);
    }
    let folder = repository().join("codegen");
    let build = cargo::build(&folder, "crdsmith", &repository().join("target"), Profile::Release)?;
    Ok(BUILT.get_or_init(|| build.executable))
}
