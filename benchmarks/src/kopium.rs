//! Runs kopium as its users do, and gathers its output into a crate laid out like crdsmith's.

use crate::cargo::BuildError;
use crate::process::{self, Finished};
use crate::project::Kind;
use crate::{Options, files};
use anyhow::Result;
use heck::ToUpperCamelCase;
use quote::{ToTokens, format_ident, quote};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use toml::toml;

/// The release that is measured.
pub const VERSION: &str = "0.24.1";

/// Runs kopium once for each of `kinds`, on a file in `folder` that holds its CRD alone.
pub fn run(options: &Options, folder: &Path, kinds: &[Kind]) -> Result<Vec<Finished>> {
    let kopium = install(options)?;
    let run = |kind: &Kind| {
        let file = format!("{}.{}.yaml", kind.name, kind.group);
        files::write(&folder.join(&file), &kind.crd)?;
        process::attempt(
            Command::new(&kopium)
                .current_dir(folder)
                .args(["--filename", &file, "--api-version", &kind.version])
                .args([
                    "--docs",
                    "--derive=Default",
                    "--derive=PartialEq",
                    "--smart-derive-elision",
                ]),
        )
    };
    kinds.iter().map(run).collect()
}

fn install(options: &Options) -> Result<PathBuf> {
    let root = options.work.join(format!("kopium-{VERSION}"));
    let binary = root.join("bin/kopium");
    if !binary.exists() {
        eprintln!("installing kopium {VERSION}");
        process::run(
            Command::new("cargo")
                .args(["install", "kopium", "--version", VERSION, "--root"])
                .arg(root)
                // The workspace's cargo config names a version that kopium's own build may not.
                .env_remove("K8S_OPENAPI_ENABLED_VERSION"),
        )?;
    }
    Ok(binary)
}

/// A crate with one file of kopium's output for each version of each kind.
pub struct Crate {
    folder: PathBuf,
    /// The versions that are in the crate.
    pub kinds: Vec<Kind>,
    /// The versions that kopium could not generate, or whose code did not compile.
    pub left_out: Vec<Kind>,
}

impl Crate {
    /// Writes the package `name` in `folder`.
    pub fn generate(options: &Options, folder: &Path, name: &str, kinds: &[Kind]) -> Result<Self> {
        let manifest = toml! {
            [package]
            name = name
            edition = "2024"
            [dependencies]
            k8s-openapi = "0.29"
            kube = { version = "5", default-features = false, features = ["client", "derive"] }
            serde = { version = "1", features = ["derive"] }
            serde_json = { version = "1", features = ["float_roundtrip"] }
        };
        files::write(&folder.join("Cargo.toml"), &manifest.to_string())?;

        let mut this = Self { folder: folder.to_owned(), kinds: Vec::new(), left_out: Vec::new() };
        for (kind, output) in kinds.iter().zip(run(options, &folder.join("crds"), kinds)?) {
            let source = this.source(kind);
            let known_broken = files::read(&source.with_extension("broken"))
                .is_ok_and(|code| code == output.stdout);
            // For a CRD without a spec, kopium succeeds but declares no resource.
            if output.succeeded && output.stdout.contains("#[kube(") && !known_broken {
                files::write(&source, &output.stdout)?;
                this.kinds.push(kind.clone());
            } else {
                this.left_out.push(kind.clone());
            }
        }
        this.write_root()?;
        Ok(this)
    }

    /// Drops the versions that `failure` blames, in later runs too. Returns whether there were any.
    pub fn leave_out_broken(&mut self, failure: &BuildError) -> Result<bool> {
        let is_blamed = |kind: &Kind| {
            failure.files.iter().any(|file| file.file_name() == self.source(kind).file_name())
        };
        let (broken, kept): (Vec<_>, _) = self.kinds.iter().cloned().partition(is_blamed);
        for kind in &broken {
            let source = self.source(kind);
            std::fs::rename(&source, source.with_extension("broken"))?;
        }
        self.kinds = kept;
        self.left_out.extend_from_slice(&broken);
        self.write_root()?;
        Ok(!broken.is_empty())
    }

    fn source(&self, kind: &Kind) -> PathBuf {
        self.folder.join("src").join(module(kind)).with_extension("rs")
    }

    /// Declares each file, and exports its resource as `<group>::<version>::<Kind>`.
    fn write_root(&self) -> Result<()> {
        let mut groups = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
        for kind in &self.kinds {
            let versions = groups.entry(format_ident!("{}", kind.group_module())).or_default();
            versions.entry(format_ident!("{}", kind.version)).or_default().push(export(kind));
        }
        let groups = groups.iter().map(|(group, versions)| {
            let versions =
                versions.iter().map(|(version, exports)| quote!(pub mod #version { #(#exports)* }));
            quote!(pub mod #group { #(#versions)* })
        });
        let modules = self.kinds.iter().map(|kind| format_ident!("{}", module(kind)));
        // Printing warnings would count against kopium's build time.
        let root = quote!(#![allow(warnings)] #(pub mod #modules;)* #(#groups)*);
        files::write(&self.folder.join("src/lib.rs"), &root.to_string())
    }
}

fn module(kind: &Kind) -> String {
    format!("{}_{}_{}", kind.group_module(), kind.version, kind.name.to_lowercase())
}

/// Exports a resource under its kind's name, which kopium respells: `HTTPRoute` as `HttpRoute`.
fn export(kind: &Kind) -> impl ToTokens + use<> {
    let [module, spelt, name] = [&module(kind), &kind.name.to_upper_camel_case(), &kind.name]
        .map(|name| format_ident!("{name}"));
    let alias = (spelt != name).then(|| quote!(as #name));
    quote!(pub use crate::#module::#spelt #alias;)
}
