//! Lays out one of the sources in `programs/` as a package beside the types that it uses.

use crate::cargo::{self, Build, Profile};
use crate::process::Usage;
use crate::project::{Kind, Project};
use crate::{Options, Side, files, generator, kopium, process, repository};
use anyhow::Result;
use quote::{format_ident, quote};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;
use toml::{Table, toml};

/// A package in the work folder: `program/`, and usually a crate of generated types in `types/`.
pub struct Program {
    name: String,
    folder: PathBuf,
    target: PathBuf,
    kopium: Option<kopium::Crate>,
    /// The versions in `kinds.rs`.
    listed: Vec<Kind>,
}

/// A way to generate code while compiling.
#[derive(Clone, Copy, Debug)]
pub enum FrontEnd {
    /// `crdsmith::Builder`
    BuildScript,
    /// `crdsmith_macros::generate!`
    Macro,
}

/// The path of one of this checkout's packages, for a manifest.
pub fn in_repository(package: &str) -> String {
    repository().join(package).display().to_string()
}

impl Program {
    /// Names a package. `label` tells it from the others in the shared target folder.
    fn new(options: &Options, label: &str) -> Self {
        let name = label.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        Self {
            folder: options.work.join("crates").join(&name),
            name,
            target: options.work.join("target"),
            kopium: None,
            listed: Vec::new(),
        }
    }

    /// A program that uses published crates alone.
    pub fn standalone(
        options: &Options,
        label: &str,
        source: &str,
        dependencies: Table,
    ) -> Result<Self> {
        let program = Self::new(options, label);
        program.write(source, dependencies)?;
        Ok(program)
    }

    /// A program over the crate that crdsmith generates for `project` with these settings.
    ///
    /// All such crates depend on this checkout's runtime, so that it is built once.
    pub fn over_crdsmith(
        options: &Options,
        label: &str,
        source: &str,
        project: &Project,
        mut settings: Table,
    ) -> Result<Self> {
        let runtime = in_repository("runtime");
        settings.extend(toml! { runtime = { path = runtime } });
        Self::over_command(options, generator::program(options)?, label, source, project, &settings)
    }

    /// As [`Self::over_crdsmith`], for any release of crdsmith and with no setting added.
    pub fn over_command(
        options: &Options,
        crdsmith: Command,
        label: &str,
        source: &str,
        project: &Project,
        settings: &Table,
    ) -> Result<Self> {
        let program = Self::new(options, &format!("crdsmith-{label}-{}", project.name));
        let (types, config) = (program.folder.join("types"), program.folder.join("crdsmith.toml"));
        // crdsmith keeps an existing manifest's entries, which an earlier build of it may have written.
        files::remove(&types.join("Cargo.toml"))?;
        files::write(&config, &settings.to_string())?;
        let mut generate = generator::command(crdsmith, project, &types);
        process::run(generate.args(["--name", &program.types_name(), "--config"]).arg(config))?;
        program.write(source, program.typed_dependencies())?;
        Ok(program)
    }

    /// A program that generates `project`'s types while it is compiled, with these features of the runtime.
    pub fn through(
        options: &Options,
        front_end: FrontEnd,
        source: &str,
        project: &Project,
        features: toml::Value,
    ) -> Result<Self> {
        let mut program = Self::new(options, &format!("{front_end:?}-{}", project.name));
        let crds = project.crds().display().to_string();
        let [runtime, macros, codegen] = ["runtime", "macros", "codegen"].map(in_repository);
        let mut dependencies = program.typed_dependencies();
        dependencies.remove("generated");
        dependencies.extend(toml! {
            crdsmith-runtime = { path = runtime, default-features = false, features = features }
        });
        let mut manifest = Table::new();
        let module = match front_end {
            FrontEnd::BuildScript => {
                let script = quote!(fn main() { crdsmith::Builder::new().input(#crds).generate() });
                files::write(&program.folder.join("program/build.rs"), &script.to_string())?;
                manifest.extend(toml! {
                    build-dependencies = { crdsmith = { path = codegen, default-features = false } }
                });
                quote!(include!(concat!(env!("OUT_DIR"), "/crds.rs"));)
            }
            FrontEnd::Macro => {
                dependencies.extend(toml! { crdsmith-macros = { path = macros } });
                quote!(crdsmith_macros::generate!(#crds);)
            }
        };
        manifest.extend(toml! { dependencies = dependencies });
        program.write_package(&format!("{source}mod generated {{ {module} }}\n"), manifest)?;
        program.list(&project.kinds()?)?;
        Ok(program)
    }

    /// A program that runs the webhook's server for `project`, and calls it.
    pub fn over_webhook(options: &Options, source: &str, project: &Project) -> Result<Self> {
        let config = toml! {
            conversion = { undecided = "carry" }
            [webhook]
        };
        let program = Self::over_crdsmith(options, "webhook", source, project, config)?;
        let types = program.types_name();
        let dependencies = toml! {
            generated = { package = types, path = "../types", features = ["webhook"] }
            rcgen = "0.14"
            rustls = { version = "0.23", default-features = false, features = ["ring", "std"] }
            tokio = "1"
        };
        program.depend_on(source, dependencies)?;
        Ok(program)
    }

    /// Writes the program again, with dependencies besides the usual ones.
    pub fn depend_on(&self, source: &str, more: Table) -> Result<()> {
        let mut dependencies = self.typed_dependencies();
        dependencies.extend(more);
        self.write(source, dependencies)
    }

    /// A program that is the same on either side, and finds the type of each of `kinds` in `kinds.rs`.
    pub fn over_kinds(
        options: &Options,
        label: &str,
        source: &str,
        project: &Project,
        side: Side,
        kinds: &[Kind],
    ) -> Result<Self> {
        if side == Side::Crdsmith {
            let mut program = Self::over_crdsmith(options, label, source, project, Table::new())?;
            program.list(kinds)?;
            return Ok(program);
        }
        let mut program = Self::new(options, &format!("kopium-{label}-{}", project.name));
        let types = kopium::Crate::generate(
            options,
            &program.folder.join("types"),
            &program.types_name(),
            kinds,
        )?;
        program.write(source, program.typed_dependencies())?;
        program.list(&types.kinds)?;
        program.kopium = Some(types);
        Ok(program)
    }

    /// Builds in the shared target folder, leaving out versions for which kopium's output does not compile.
    pub fn build(&mut self, profile: Profile) -> Result<Build> {
        loop {
            let error = match self.build_in(&self.target, profile) {
                Ok(build) => return Ok(build),
                Err(error) => error,
            };
            let (Some(types), Some(failure)) = (&mut self.kopium, error.downcast_ref()) else {
                return Err(error);
            };
            if !types.leave_out_broken(failure)? {
                return Err(error);
            }
            let (broken, mut kinds) = (types.left_out.clone(), self.listed.clone());
            kinds.retain(|kind| !broken.contains(kind));
            self.list(&kinds)?;
        }
    }

    /// Builds in another target folder.
    pub fn build_in(&self, target: &Path, profile: Profile) -> Result<Build> {
        cargo::build(&self.folder.join("program"), &self.name, target, profile)
    }

    /// Builds the types and the program from nothing, and no dependency.
    pub fn rebuild(&mut self, profile: Profile) -> Result<Build> {
        let mut attempt = || {
            self.clean(profile)?;
            self.build(profile)
        };
        let first = attempt()?;
        if first.compiled_dependencies { attempt() } else { Ok(first) }
    }

    /// What it costs to type-check the types alone, from nothing.
    pub fn recheck(&self) -> Result<Usage> {
        let check = || {
            let mut check = cargo::command("check", &self.folder.join("program"), &self.target);
            anyhow::Ok(process::run(check.args(["--package", &self.types_name()]))?.usage)
        };
        // An empty library first brings the dependencies up to date.
        let root = self.folder.join("types/src/lib.rs");
        let code = files::read(&root)?;
        files::write(&root, "")?;
        let emptied = check();
        files::write(&root, &code)?;
        emptied.and_then(|_| check())
    }

    /// What it costs to build the program again after an edit to it.
    pub fn touch_and_build(&self, target: &Path) -> Result<Usage> {
        File::open(self.folder.join("program/src/main.rs"))?.set_modified(SystemTime::now())?;
        Ok(self.build_in(target, Profile::Debug)?.usage)
    }

    /// Resolves and downloads the dependencies.
    pub fn fetch(&self) -> Result<()> {
        let mut fetch = Command::new("cargo");
        process::run(fetch.args(["fetch", "--quiet"]).current_dir(self.folder.join("program")))?;
        Ok(())
    }

    fn clean(&self, profile: Profile) -> Result<()> {
        let mut clean = cargo::command("clean", &self.folder.join("program"), &self.target);
        clean.args(["--package", &self.name, "--package", &self.types_name()]);
        process::run(clean.args(profile.flag()))?;
        Ok(())
    }

    /// The features of the runtime that crdsmith's crate turns on.
    pub fn runtime_features(&self) -> Result<toml::Value> {
        let manifest: Table = files::read(&self.folder.join("types/Cargo.toml"))?.parse()?;
        Ok(manifest["dependencies"]["crdsmith-runtime"]["features"].clone())
    }

    /// The versions that the program uses.
    pub fn listed(&self) -> &[Kind] {
        &self.listed
    }

    /// The versions that kopium could not generate, or whose code did not compile.
    pub fn left_out(&self) -> &[Kind] {
        self.kopium.as_ref().map_or(&[], |types| &types.left_out)
    }

    fn types_name(&self) -> String {
        format!("{}-types", self.name)
    }

    fn typed_dependencies(&self) -> Table {
        let types = self.types_name();
        toml! {
            generated = { package = types, path = "../types" }
            k8s-openapi = { version = "0.29", features = ["latest"] }
            serde = "1"
            serde_json = "1"
        }
    }

    fn write(&self, source: &str, dependencies: Table) -> Result<()> {
        self.write_package(source, toml! { dependencies = dependencies })
    }

    fn write_package(&self, source: &str, mut manifest: Table) -> Result<()> {
        let (name, folder) = (self.name.as_str(), self.folder.join("program"));
        manifest.extend(toml! {
            // Its own workspace, so that it has cargo's default profiles wherever the work folder is.
            [workspace]
            [package]
            name = name
            edition = "2024"
        });
        files::write(&folder.join("Cargo.toml"), &manifest.to_string())?;
        files::write(&folder.join("src/main.rs"), source)?;
        files::write(&folder.join("src/timing.rs"), include_str!("../programs/timing.rs"))?;
        // Both sides start from the same versions of their dependencies.
        let lock = folder.join("Cargo.lock");
        if !lock.exists() {
            files::write(&lock, &files::read(&repository().join("Cargo.lock"))?)?;
        }
        Ok(())
    }

    /// Has the program use these versions.
    pub fn list(&mut self, kinds: &[Kind]) -> Result<()> {
        self.listed = kinds.to_vec();
        let entries = kinds.iter().map(|kind| {
            let (api_version, name) = (kind.api_version(), &kind.name);
            let path =
                [&kind.group_module(), &kind.version, name].map(|part| format_ident!("{part}"));
            quote!(#api_version #name generated #(::#path)*,)
        });
        files::write(
            &self.folder.join("program/src/kinds.rs"),
            &quote!(kinds! { #(#entries)* }).to_string(),
        )
    }
}
