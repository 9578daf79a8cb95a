//! Lays out one of the sources in `programs/` as a package beside the types that it uses.

use crate::cargo::{self, Build, Profile};
use crate::project::{Kind, Project};
use crate::{Options, Side, files, generator, kopium, process, repository};
use anyhow::Result;
use quote::{format_ident, quote};
use std::path::{Path, PathBuf};
use toml::{Table, toml};

/// A package in the work folder: `program/`, and usually a crate of generated types in `types/`.
pub struct Program {
    name: String,
    folder: PathBuf,
    target: PathBuf,
    kopium: Option<kopium::Crate>,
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

    /// A program over the crate that crdsmith generates for `project` with the given `crdsmith.toml`.
    pub fn over_crdsmith(
        options: &Options,
        label: &str,
        source: &str,
        project: &Project,
        config: Option<&str>,
    ) -> Result<Self> {
        let program = Self::new(options, &format!("crdsmith-{label}-{}", project.name));
        let types = program.folder.join("types");
        // crdsmith keeps an existing manifest's entries, which an earlier build of it may have written.
        files::remove(&types.join("Cargo.toml"))?;
        let mut generate = generator::command(options, project, &types)?;
        generate.args(["--name", &program.types_name()]);
        if let Some(config) = config {
            let path = program.folder.join("crdsmith.toml");
            files::write(&path, config)?;
            generate.arg("--config").arg(path);
        }
        process::run(&mut generate)?;
        program.write(source, program.typed_dependencies())?;
        Ok(program)
    }

    /// A program that runs the webhook's server for `project`, and calls it.
    pub fn over_webhook(options: &Options, source: &str, project: &Project) -> Result<Self> {
        let config = toml! {
            conversion = { undecided = "carry" }
            [webhook]
        };
        let program =
            Self::over_crdsmith(options, "webhook", source, project, Some(&config.to_string()))?;
        let (types, mut dependencies) = (program.types_name(), program.typed_dependencies());
        dependencies.extend(toml! {
            generated = { package = types, path = "../types", features = ["webhook"] }
            rcgen = "0.14"
            rustls = { version = "0.23", default-features = false, features = ["ring", "std"] }
            tokio = "1"
        });
        program.write(source, dependencies)?;
        Ok(program)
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
            let program = Self::over_crdsmith(options, label, source, project, None)?;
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
            let kinds = types.kinds.clone();
            self.list(&kinds)?;
        }
    }

    /// Builds in another target folder.
    pub fn build_in(&self, target: &Path, profile: Profile) -> Result<Build> {
        cargo::build(&self.folder.join("program"), &self.name, target, profile)
    }

    /// Makes a debug build of the types and the program from nothing, and of no dependency.
    pub fn rebuild(&mut self) -> Result<Build> {
        let mut attempt = || {
            let mut clean = cargo::command("clean", &self.folder.join("program"), &self.target);
            let mut packages = vec![self.name.clone(), self.types_name()];
            // The copy of the runtime is part of what crdsmith's output costs to compile.
            if self.kopium.is_none() {
                let copy = |name| format!("{}-crdsmith-{name}", self.types_name());
                packages.extend(["runtime", "engine"].map(copy));
            }
            process::run(clean.args(packages.iter().flat_map(|name| ["--package", name])))?;
            self.build(Profile::Debug)
        };
        let first = attempt()?;
        if first.compiled_dependencies { attempt() } else { Ok(first) }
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
        let (name, folder) = (self.name.as_str(), self.folder.join("program"));
        let manifest = toml! {
            dependencies = dependencies
            // Its own workspace, so that it has cargo's default profiles wherever the work folder is.
            [workspace]
            [package]
            name = name
            edition = "2024"
        };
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

    fn list(&self, kinds: &[Kind]) -> Result<()> {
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
