//! Tokens to formatted files and scaffolding. This is the only stage that writes.
//!
//! It works in two steps. [`render`] prints the code, which is the same wherever it goes. The
//! manifest and the copy of the runtime are not: they depend on the workspace around the output
//! folder. So they are made when [`Generated`] is given that folder, from a [`Package`], which says
//! what the code needs, and a [`Site`], which says what is there.

mod advice;
mod attributes;
mod cargo;
mod conversions;
mod copy;
mod embedded;
mod group_crates;
mod handwritten;
mod inline;
mod manifest;
mod modules;
pub(crate) mod paths;
mod print;
mod provenance;
mod readme;
mod site;
mod sync;
mod webhook;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crdsmith_compiler::marker::MARKER;
use crdsmith_compiler::sources::Pin;
use crdsmith_compiler::webhook::Deployment;

pub use self::advice::Advice;
use self::group_crates::GroupCrate;
pub(crate) use self::modules::kind_files;
use self::site::Site;
pub(crate) use self::site::check_features;
#[cfg(feature = "cli")]
pub(crate) use self::site::package_around;
pub use self::sync::{Change, ChangeKind};
#[cfg(feature = "cli")]
pub(crate) use self::sync::{disk, shared_output};
use crate::emit::Code;
use crate::model::{Model, is_utoipa};
use crate::{Diagnostics, Kube, Layout, Located, Runtime};

/// What regeneration does with a file that is already there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Ownership {
    /// Overwrites it if it has the marker, and otherwise stops.
    Generated,
    /// Overwrites it if it has the marker, and otherwise leaves it.
    Offered,
    /// Adds what is missing from it, if the user has edited it.
    Manifest,
    /// Overwrites it unless the user has edited it, and then stops. The record shows which.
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

    /// The same file, as it is reached from the folder above `folder`.
    fn within(self, folder: &str) -> Self {
        Self { path: format!("{folder}/{}", self.path), ..self }
    }
}

/// What the code needs of cargo.
#[derive(Debug)]
struct Package {
    /// The crate's name.
    name: String,
    layout: Layout,
    runtime: Runtime,
    /// The release of kube, if the settings give one.
    kube: Option<Located<Kube>>,
    /// The features of the runtime that the code uses.
    runtime_features: BTreeSet<String>,
    /// The crate's feature for each kind, or else for each group, if those have features.
    kind_features: Vec<String>,
    /// The crates behind this one, if the output is split.
    group_crates: Vec<GroupCrate>,
    has_webhook: bool,
    derives_utoipa: bool,
    /// The sources of the CRDs.
    pins: Vec<Pin>,
}

impl Package {
    /// The files of the output folder that depend on its site.
    fn files(&self, site: &Site) -> Vec<File> {
        if self.layout != Layout::Crate {
            return Vec::new();
        }
        let config = site.own_copy().map(|copy| copy.cargo_config());
        let manifest = manifest::file(self, site);
        let of_groups = manifest::group_files(self, site, &manifest.text);
        config.into_iter().chain([manifest]).chain(of_groups).collect()
    }
}

/// The result of [`generate`](crate::generate): files in memory.
#[derive(Debug)]
pub struct Generated {
    files: Vec<File>,
    package: Package,
    /// What joins `files` in a folder that has no package or workspace around it.
    files_if_alone: OnceLock<Vec<File>>,
    warnings: Diagnostics,
    read: Vec<PathBuf>,
    /// The file that the settings came from.
    config: Option<PathBuf>,
    /// The number of kinds in each group.
    groups: BTreeMap<String, usize>,
    versions: usize,
    /// The number of structs and enums.
    definitions: usize,
    dependencies: String,
}

impl Generated {
    /// The name of the one file of [`Layout::Inline`].
    pub const INLINE_FILE: &str = "crds.rs";

    /// Adds the last files, and puts them all in order.
    pub(crate) fn with(mut self, files: Vec<File>) -> Self {
        self.files.extend(files);
        if self.package.layout != Layout::Inline {
            self.files.push(attributes::file(&self.files));
        }
        self.files.sort_by(|a, b| a.path.cmp(&b.path));
        self
    }

    /// Each file's relative path and text, sorted by path.
    ///
    /// These are the files of an output that stands alone. In a workspace [`Generated::write`]
    /// fits the manifest to it, and puts the copy of the runtime where the members can share it.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        let files = self.files.iter().chain(self.files_if_alone.get_or_init(|| {
            let alone = Site::alone(&self.package, Path::new("."));
            let copy = alone.copy.iter().flat_map(|copy| copy.files());
            copy.map(|file| file.within(copy::RUNTIME)).chain(self.package.files(&alone)).collect()
        }));
        let mut files: Vec<_> = files.map(|file| (&*file.path, &*file.text)).collect();
        files.sort_unstable();
        files.into_iter()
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
        self.groups.values().sum()
    }

    /// Each API group, in order, with its number of kinds.
    pub fn groups(&self) -> impl Iterator<Item = (&str, usize)> {
        self.groups.iter().map(|(group, kinds)| (group.as_str(), *kinds))
    }

    /// The number of versions, over all kinds.
    pub fn versions(&self) -> usize {
        self.versions
    }

    /// What the code needs under `[dependencies]`, as TOML, where it stands alone.
    /// [`Generated::advice`] says what a given package still lacks.
    pub fn dependencies(&self) -> &str {
        &self.dependencies
    }

    /// What [`Generated::write`] would change in `out` and in the copy of the runtime.
    /// Nothing is written.
    ///
    /// # Errors
    ///
    /// If a file that crdsmith did not write is in the way, one cannot be read, an input would be
    /// changed, or `out` belongs to another config.
    pub fn check(&self, out: &Path) -> Result<Vec<Change>, Diagnostics> {
        let folder = self.folder_to_lock(out)?;
        let _lock = folder.exists().then(|| sync::lock(&folder));
        Ok(self.plan(out)?.changes())
    }

    /// Brings `out` up to date, and returns what changed. Unchanged files are not touched.
    ///
    /// In a workspace this also writes the shared copy of the runtime, in the workspace's root.
    /// It waits for any other run that is writing to the same folder or workspace.
    ///
    /// # Errors
    ///
    /// As for [`Generated::check`], or if a file cannot be written. Every file is written under
    /// a temporary name before the first one is put in place.
    pub fn write(&self, out: &Path) -> Result<Vec<Change>, Diagnostics> {
        let folder = self.folder_to_lock(out)?;
        // If it cannot be made, the first file that is written says so.
        let _lock = std::fs::create_dir_all(&folder).ok().map(|()| sync::lock(&folder));
        let plan = self.plan(out)?;
        plan.apply()?;
        Ok(plan.changes())
    }

    /// What the user has left to do once the output is in `out`. Nothing is written.
    ///
    /// # Errors
    ///
    /// If a manifest above `out` cannot be read.
    pub fn advice(&self, out: &Path) -> Result<Advice, Diagnostics> {
        let advice = advice::advise(&self.package, &Site::survey(&self.package, out)?, out);
        Ok(Advice { size_note: advice::size_note(&self.package, self.definitions), ..advice })
    }

    /// For a build script and the macro: checks the package in `folder`, which includes the code.
    ///
    /// # Errors
    ///
    /// If the package, its runtime and the settings differ in their release of kube.
    #[doc(hidden)]
    pub fn check_package(&self, folder: &Path) -> Result<(), Diagnostics> {
        Ok(inline::check_kube(folder, self.package.kube.as_ref())?)
    }

    /// The outputs of a workspace share the runtime's copy, and so they share one lock.
    fn folder_to_lock(&self, out: &Path) -> Result<PathBuf, Diagnostics> {
        let site = Site::survey(&self.package, out)?;
        Ok(site.workspace.map_or(site.out, |(workspace, _)| workspace.root.folder))
    }

    fn plan(&self, out: &Path) -> Result<sync::Plan, Diagnostics> {
        let site = Site::survey(&self.package, out)?;
        let mut plan = sync::Plan::new(out);
        // The copy goes first, so that no manifest is ever in place without the runtime it names.
        if let Some(copy) = &site.copy {
            plan.fill_copy(&copy.folder, &Vec::from_iter(&copy.files()))?;
        }
        let for_site = self.package.files(&site);
        plan.fill_output(
            &Vec::from_iter(self.files.iter().chain(&for_site)),
            self.config.as_deref(),
        )?;
        // A shared copy is never removed, since other crates may use it. Nor is one that the user has
        // taken over, by giving its path as the runtime's.
        let own_copy = site.out.join(copy::RUNTIME);
        let is_taken_over = matches!(&self.package.runtime, Runtime::Path(path)
            if paths::real(&site.manifest_folder(&self.package).join(path)) == paths::real(&own_copy));
        if site.own_copy().is_none() && !is_taken_over {
            plan.clear_copy(&own_copy);
        }
        plan.finish(&self.read)
    }
}

/// Everything but the [`kind_files`].
pub(crate) fn render(
    mut code: Code,
    model: &Model<'_>,
    deployment: Option<&Deployment>,
    pins: &[Pin],
    read: Vec<PathBuf>,
    warnings: Diagnostics,
) -> Generated {
    let settings = model.settings;
    let (group_crates, group_files) = group_crates::render(model);
    let package = Package {
        name: settings.crate_name().to_owned(),
        layout: settings.layout,
        runtime: settings.runtime.clone(),
        kube: settings.kube.clone(),
        runtime_features: code.runtime_features.iter().map(|name| (*name).to_owned()).collect(),
        kind_features: model.units.iter().filter_map(|unit| unit.feature.clone()).collect(),
        group_crates,
        has_webhook: settings.webhook.is_some(),
        derives_utoipa: model.shapes().iter().flat_map(|it| &it.derives).any(|it| is_utoipa(it)),
        pins: pins.to_vec(),
    };
    let alone = Site::alone(&package, Path::new("."));

    code.root.docs += &provenance::markdown(pins);
    let mut files = modules::files(code.root, model);
    if settings.layout == Layout::Crate {
        files.push(handwritten::seed());
        files.push(readme::file(model, pins));
    }
    files.extend(group_files);
    files.extend(conversions::seed(model));
    if let Some(deployment) = deployment {
        files.extend(webhook::files(deployment, model));
    }
    let mut groups = BTreeMap::new();
    model.kinds().for_each(|kind| *groups.entry(kind.crd.group.clone()).or_default() += 1);
    Generated {
        files,
        files_if_alone: OnceLock::new(),
        warnings,
        read,
        config: settings.config.clone(),
        groups,
        versions: model.resources().count(),
        definitions: model.shapes().len(),
        dependencies: manifest::dependencies(&package, &alone).to_string(),
        package,
    }
}
