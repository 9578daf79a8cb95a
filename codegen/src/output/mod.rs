//! Tokens to formatted files and scaffolding. This is the only stage that writes.

mod conversions;
mod embedded;
mod manifest;
mod modules;
mod print;
mod readme;
mod runtime;
mod sync;
mod webhook;

use std::path::{Path, PathBuf};

pub(crate) use self::modules::kind_files;
pub use self::sync::{Change, ChangeKind};
use crate::emit::Code;
use crate::marker::MARKER;
use crate::model::Model;
use crate::plan::Plan;
use crate::webhook::Deployment;
use crate::{Diagnostics, Layout};

/// What regeneration does with a file that is already there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Ownership {
    /// Overwrites it if it has the marker, and otherwise stops.
    Generated,
    /// Overwrites it if it has the marker, and otherwise leaves it.
    Offered,
    /// Adds what is missing from it, if the user has edited it.
    Manifest,
    /// Overwrites it if the record lists it. It is a copy, and so has no marker.
    Copied,
    /// Never touches it. It is written only where it is missing.
    User,
}

#[derive(Debug)]
pub(crate) struct File {
    /// Relative to the output folder, with `/` between its parts.
    path: String,
    text: String,
    ownership: Ownership,
}

impl File {
    fn rust(path: String, code: &str) -> Self {
        Self {
            path,
            text: format!("// {MARKER}. Change the CRD or the settings, not this file.\n\n{code}"),
            ownership: Ownership::Generated,
        }
    }
}

/// The result of [`generate`](crate::generate): files in memory.
#[derive(Debug)]
pub struct Generated {
    files: Vec<File>,
    warnings: Diagnostics,
    read: Vec<PathBuf>,
    kinds: usize,
    versions: usize,
    dependencies: String,
}

impl Generated {
    /// The name of the one file of [`Layout::Inline`].
    pub const INLINE_FILE: &str = "crds.rs";

    /// Adds the last files, and puts them all in order.
    pub(crate) fn with(mut self, files: Vec<File>) -> Self {
        self.files.extend(files);
        self.files.sort_by(|a, b| a.path.cmp(&b.path));
        self
    }

    /// Each file's relative path and text, sorted by path.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files.iter().map(|file| (file.path.as_str(), file.text.as_str()))
    }

    /// The problems that did not stop generation.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }

    /// Every input file and folder that was read.
    pub fn inputs_read(&self) -> &[PathBuf] {
        &self.read
    }

    /// The number of kinds.
    pub fn kinds(&self) -> usize {
        self.kinds
    }

    /// The number of versions, over all kinds.
    pub fn versions(&self) -> usize {
        self.versions
    }

    /// What the code needs under `[dependencies]`, as TOML.
    pub fn dependencies(&self) -> &str {
        &self.dependencies
    }

    /// What [`Generated::write`] would change in `out`. Nothing is written.
    ///
    /// # Errors
    ///
    /// If a file that crdsmith did not write is in the way, or one cannot be read.
    pub fn check(&self, out: &Path) -> Result<Vec<Change>, Diagnostics> {
        Ok(sync::Plan::new(&self.files, out)?.changes())
    }

    /// Brings `out` up to date, and returns what changed. Unchanged files are not touched.
    ///
    /// # Errors
    ///
    /// As for [`Generated::check`], or if a file cannot be written. Every file is written under
    /// a temporary name before the first one is put in place.
    pub fn write(&self, out: &Path) -> Result<Vec<Change>, Diagnostics> {
        let plan = sync::Plan::new(&self.files, out)?;
        plan.apply()?;
        Ok(plan.changes())
    }
}

/// Everything but the [`kind_files`].
pub(crate) fn render(
    code: Code,
    model: &Model<'_>,
    plan: &Plan<'_>,
    deployment: Option<&Deployment>,
    read: Vec<PathBuf>,
    warnings: Diagnostics,
) -> Generated {
    let settings = model.settings;
    let dependencies = manifest::dependencies(settings, &code.runtime_features);
    let mut files = modules::files(code.root, model);
    if settings.copies_runtime() {
        files.extend(runtime::copy(settings.crate_name()));
    }
    if settings.layout == Layout::Crate {
        files.push(manifest::file(model, dependencies.clone()));
        files.push(readme::file(model));
    }
    files.extend(conversions::seed(plan, settings));
    if let Some(deployment) = deployment {
        files.extend(webhook::files(deployment, model));
    }
    Generated {
        files,
        warnings,
        read,
        kinds: model.kinds().count(),
        versions: model.resources().count(),
        dependencies: dependencies.to_string(),
    }
}
