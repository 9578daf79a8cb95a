//! Lays out one of the sources in `programs/` as a package beside the types that it uses.

use crate::cargo::{self, Build, Profile};
use crate::process::Usage;
use crate::project::{Kind, Project};
use crate::report::Report;
use crate::{Options, Side, files, generator, kopium, process, repository};
use anyhow::Result;
use quote::{format_ident, quote};
use std::path::{Path, PathBuf};
use std::process::Command;
use toml::{Table, toml};

/// A package in the work folder: `program/`, and usually a crate of generated types in `types/`.
pub struct Program {
    name: String,
    folder: PathBuf,
    target: PathBuf,
    /// The crates of kopium's output, if this is its side.
    kopium: Vec<kopium::Crate>,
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
fn in_repository(package: &str) -> String {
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
            kopium: Vec::new(),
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

    /// A program with the dependencies that it would have over generated types, and no such types.
    pub fn without_types(options: &Options, source: &str) -> Result<Self> {
        let program = Self::new(options, "without-types");
        kopium::Crate::generate(
            options,
            &program.folder.join("types"),
            &program.types_name(),
            &[],
        )?;
        program.write(source, program.typed_dependencies())?;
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
        Self::over_copy(options, label, source, project, &settings)
    }

    /// As [`Self::over_crdsmith`], but by default with a copy of the runtime, as users have it.
    pub fn over_copy(
        options: &Options,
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
        let mut generate = generator::command(generator::program(options)?, project, &types);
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
        program.kopium = vec![types];
        Ok(program)
    }

    /// As [`Self::over_kinds`], where only one version of one kind is generated.
    pub fn over_kind(
        options: &Options,
        label: &str,
        source: &str,
        project: &Project,
        side: Side,
        kind: &Kind,
        mut settings: Table,
    ) -> Result<Self> {
        let kinds = std::slice::from_ref(kind);
        if side == Side::Baseline {
            return Self::over_kinds(options, label, source, project, side, kinds);
        }
        let selector = format!("{}/{}/{}", kind.group, kind.name, kind.version);
        settings.extend(toml! { include = [selector] });
        let mut program = Self::over_crdsmith(options, label, source, project, settings)?;
        program.list(kinds)?;
        Ok(program)
    }

    /// An empty program that depends on a crate of kopium's output for each list of kinds.
    pub fn over_kopium_crates<'a>(
        options: &Options,
        project: &Project,
        crates: impl Iterator<Item = &'a Vec<Kind>>,
    ) -> Result<Self> {
        let mut program = Self::new(options, &format!("kopium-crates-{}", project.name));
        let mut dependencies = program.typed_dependencies();
        dependencies.remove("generated");
        for (index, kinds) in crates.enumerate() {
            let (name, path) =
                (format!("{}-{index}", program.types_name()), format!("../types/{index}"));
            let folder = program.folder.join(format!("types/{index}"));
            program.kopium.push(kopium::Crate::generate(options, &folder, &name, kinds)?);
            dependencies.insert(name, toml! { path = path }.into());
        }
        program.write("fn main() {}", dependencies)?;
        Ok(program)
    }

    /// Writes the program again, with only these features of the generated crate.
    pub fn choose_features(&self, source: &str, features: Vec<String>) -> Result<()> {
        let types = self.types_name();
        let generated = toml! {
            generated = { package = types, path = "../types", default-features = false, features = features }
        };
        self.depend_on(source, generated)
    }

    /// Builds in the shared target folder.
    pub fn build(&mut self, profile: Profile) -> Result<Build> {
        self.without_broken(|program| program.build_in(&program.target, profile))
    }

    /// Repeats a build until it has left out every version for which kopium's output does not compile.
    fn without_broken(&mut self, build: impl Fn(&Self) -> Result<Build>) -> Result<Build> {
        loop {
            let error = match build(self) {
                Ok(build) => return Ok(build),
                Err(error) => error,
            };
            let Some(failure) = error.downcast_ref() else { return Err(error) };
            let left_out = self.kopium.iter_mut().map(|types| types.leave_out_broken(failure));
            if !left_out.collect::<Result<Vec<_>>>()?.contains(&true) {
                return Err(error);
            }
            let mut kinds = self.listed.clone();
            kinds.retain(|kind| !self.left_out().any(|broken| broken == kind));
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

    /// What it costs to type-check the types and the program from nothing, and no dependency.
    pub fn recheck(&mut self) -> Result<Usage> {
        let check = |program: &Self| cargo::check(&program.folder.join("program"), &program.target);
        // With every library emptied, a first check brings only the dependencies up to date.
        let pattern =
            glob::Pattern::escape(&self.folder.to_string_lossy()) + "/types/**/src/lib.rs";
        let roots = glob::glob(&pattern)?.collect::<Result<Vec<_>, _>>()?;
        let time = |program: &Self| {
            let now = roots.iter().map(|root| files::read(root)).collect::<Result<Vec<_>>>()?;
            roots.iter().try_for_each(|root| files::write(root, ""))?;
            let emptied = check(program);
            roots.iter().zip(&now).try_for_each(|(root, code)| files::write(root, code))?;
            emptied.and_then(|_| check(program))
        };
        Ok(self.without_broken(time)?.usage)
    }

    /// What it costs to build the program with this source, where incremental state is kept.
    pub fn edit_and_build(&self, source: &str) -> Result<Usage> {
        let folder = self.folder.join("program");
        files::write(&folder.join("src/main.rs"), source)?;
        let mut build = cargo::command("build", &folder, &self.target);
        Ok(process::run(build.env("CARGO_INCREMENTAL", "1"))?.usage)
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
    fn left_out(&self) -> impl Iterator<Item = &Kind> {
        self.kopium.iter().flat_map(|types| &types.left_out)
    }

    /// Names those versions below the table.
    pub fn note_left_out(&self, report: &mut Report) {
        for kind in self.left_out() {
            let (api_version, name) = (kind.api_version(), &kind.name);
            report.note(format!("kopium gives no type that compiles for {api_version} {name}."));
        }
    }

    fn types_name(&self) -> String {
        format!("{}-types", self.name)
    }

    fn typed_dependencies(&self) -> Table {
        let types = self.types_name();
        toml! {
            generated = { package = types, path = "../types" }
            k8s-openapi = { version = "0.29", features = ["latest"] }
            kube = { version = "5", default-features = false }
            serde = "1"
            // The runtime turns this on. With it on both sides, the dependencies are built once.
            serde_json = { version = "1", features = ["unbounded_depth"] }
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
