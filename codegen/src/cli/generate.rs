//! `crdsmith generate`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use crdsmith_compiler::sources;
use path_clean::PathClean;

use super::summary::{Summary, count};
use super::{Terminal, fetch, inputs::InputArguments, workspace};
use crate::model::is_identifier;
use crate::output::{package_around, paths, shared_output};
use crate::{Change, Diagnostic, Diagnostics, Kube, Layout, Place, Runtime};
use crate::{Settings, Split, Webhook};

const EXAMPLES: &str = "\
Examples:
  crdsmith generate crds/ --out my-crds
  crdsmith generate crds.yaml --out src/crds --layout module
  crdsmith generate https://example.com/releases/v1.2.0/crds.yaml --out my-crds
  helm template --include-crds chart/ | crdsmith generate - --out my-crds
  crdsmith generate --group cert-manager.io --context staging --out cert-manager
  crdsmith generate --config crdsmith.toml --check";

#[derive(Args)]
#[command(before_help = EXAMPLES)]
pub(super) struct Generate {
    #[command(flatten)]
    source: InputArguments,
    /// The folder to write to [default: from the config]
    #[arg(short, long, value_name = "DIR", help_heading = "Output")]
    out: Option<PathBuf>,
    /// The crate's name [default: the name of that folder]
    #[arg(long, value_name = "CRATE", help_heading = "Output")]
    name: Option<String>,
    /// Write nothing; list what is stale, and fail if anything is
    #[arg(long, help_heading = "Output")]
    check: bool,
    /// Write nothing and fail if there is a warning about the CRDs or the settings
    #[arg(long, help_heading = "Output")]
    deny_warnings: bool,
    /// What to write [default: crate]
    #[arg(long, help_heading = "Output")]
    layout: Option<LayoutName>,
    /// The release of kube: 3, 4 or 5 [default: that of the package or workspace, or else 5]
    #[arg(long, value_name = "RELEASE", help_heading = "Output")]
    kube: Option<Kube>,
    /// Also give each type the name that kopium gives it, in a module `kopium`
    #[arg(long, help_heading = "Output")]
    kopium_names: bool,
    /// Give each kind a cargo feature
    #[arg(long, help_heading = "Output")]
    kind_features: bool,
    /// Write several crates, behind one that re-exports them
    #[arg(long, value_name = "BY", help_heading = "Output")]
    split: Option<SplitName>,
    /// Add a conversion webhook, with a Containerfile and Kubernetes manifests
    #[arg(long, help_heading = "Output")]
    webhook: bool,
    /// Where the code finds the runtime [default: copy]
    #[arg(long, group = "runtime-source", help_heading = "Output")]
    runtime: Option<RuntimeName>,
    /// Depend on the crdsmith-runtime crate in this folder
    #[arg(long, group = "runtime-source", value_name = "DIR", help_heading = "Output")]
    runtime_path: Option<PathBuf>,
    /// Depend on the crdsmith-runtime crate in this git repository
    #[arg(long, group = "runtime-source", value_name = "URL", help_heading = "Output")]
    runtime_git: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum LayoutName {
    /// A whole crate
    Crate,
    /// A folder with a mod.rs, for an existing crate
    Module,
}

#[derive(Clone, Copy, ValueEnum)]
enum SplitName {
    /// A crate for each API group
    Groups,
}

#[derive(Clone, Copy, ValueEnum)]
enum RuntimeName {
    /// A copy of it, which the crates of a workspace share
    Copy,
    /// The crdsmith-runtime crate of this release, which must be published in your registry
    Crate,
}

impl Generate {
    pub fn run(self, terminal: &Terminal) -> Result<ExitCode, Diagnostics> {
        if !self.source.is_implied() || self.out.is_some() {
            self.check_no_config_is_passed_over()?;
            self.run_one(self.source.settings(terminal)?, terminal)?;
            return Ok(ExitCode::SUCCESS);
        }
        let mut warnings = Diagnostics::default();
        // A config without `out` serves a build script or a macro.
        let configs = workspace::configs(|settings| settings.out.is_some(), &mut warnings);
        terminal.report(&warnings);
        if configs.is_empty() {
            return Err(workspace::no_config().into());
        }
        check_outputs_differ(&configs)?;
        let mut outcome = ExitCode::SUCCESS;
        for config in configs {
            let settings = self.source.settings_from(Some(config), terminal);
            if let Err(problems) = settings.and_then(|settings| self.run_one(settings, terminal)) {
                terminal.report(&problems);
                outcome = ExitCode::FAILURE;
            }
        }
        Ok(outcome)
    }

    /// Inputs in the arguments bring no config with them. Generating so, into a folder that has one,
    /// would undo all that it sets: the webhook, the rules, the names.
    fn check_no_config_is_passed_over(&self) -> Result<(), Diagnostic> {
        let config =
            self.out.as_ref().map(|out| out.join("crdsmith.toml")).filter(|it| it.is_file());
        match config.filter(|_| self.source.has_no_config()) {
            None => Ok(()),
            Some(config) => Err(Place::file(&config)
                .error("the output folder has a config, which this command would pass over")
                .help(format!("add `--config {}`", config.display()))),
        }
    }

    fn run_one(&self, mut settings: Settings, terminal: &Terminal) -> Result<(), Diagnostics> {
        let out = self.out.clone().or(settings.out.take()).ok_or_else(|| {
            let error = Place::default().error("there is no output folder");
            error.help("name one with `--out <DIR>`, or with `out` in crdsmith.toml")
        })?;
        self.apply_flags(&mut settings, &out)?;
        let mut pinned = sources::read(&settings)?;
        if self.source.names_inputs() {
            fetch::urls_among_inputs(&mut pinned, terminal)?;
        }

        let progress = terminal.progress("Reading CRDs and generating code");
        let generated = crate::generate_pinned(&pinned)?;
        progress.suspend(|| terminal.report(generated.warnings()));
        progress.set_message(format!("Comparing {}", count(generated.files().count(), "file")));
        let changes = if self.check { generated.check(&out) } else { generated.write(&out) }?;
        drop(progress);

        if self.check && !changes.is_empty() {
            for change in &changes {
                terminal.print(Change { path: out.join(&change.path).clean(), kind: change.kind });
            }
            return Err(stale(&out, changes.len()).into());
        }
        let advice = generated.advice(&out)?;
        terminal.report(&advice.warnings);
        let (generated, advice) = (&generated, &advice);
        Summary { settings: &settings, generated, changes: &changes, out: &out, advice }
            .print(terminal);
        Ok(())
    }

    /// Puts the flags over the config.
    fn apply_flags(&self, settings: &mut Settings, out: &Path) -> Result<(), Diagnostic> {
        let name = self.name.clone().or(settings.name.take());
        settings.name = name.or_else(|| crate_name(out));
        settings.deny_warnings |= self.deny_warnings;
        settings.kube = self.kube.map(Into::into).or(settings.kube.take());
        settings.kopium_names |= self.kopium_names;
        settings.kind_features |= self.kind_features;
        settings.split = self.split.map(|SplitName::Groups| Split::Groups).or(settings.split);
        settings.webhook = settings.webhook.take().or(self.webhook.then(Webhook::default));
        settings.layout = match self.layout {
            Some(LayoutName::Crate) => Layout::Crate,
            Some(LayoutName::Module) => Layout::Module,
            None => settings.layout,
        };
        let host = if settings.layout == Layout::Module { package_around(out)? } else { None };
        // The path ends up in a manifest, and cargo counts from there.
        let manifest_folder = host.as_deref().unwrap_or(out);
        let from_manifest = |path: &Path| {
            Runtime::Path(if path.is_absolute() {
                path.display().to_string()
            } else {
                paths::relative(path, manifest_folder)
            })
        };
        settings.runtime = match (self.runtime, &self.runtime_path, &self.runtime_git) {
            (Some(RuntimeName::Copy), ..) => Runtime::Copy,
            (Some(RuntimeName::Crate), ..) => Runtime::Crate,
            (_, Some(path), _) => from_manifest(path),
            (.., Some(url)) => Runtime::Git(url.clone()),
            (None, None, None) => settings.runtime.clone(),
        };
        Ok(())
    }
}

/// The second of two configs with one folder would be refused anyway, but only once the first had
/// replaced what is there.
fn check_outputs_differ(configs: &[PathBuf]) -> Result<(), Diagnostic> {
    let mut owners = BTreeMap::new();
    for config in configs {
        let out = Settings::from_file(config).ok().and_then(|settings| settings.out);
        if let Some(first) = out.and_then(|out| owners.insert(paths::real(&out), config)) {
            return Err(shared_output(config, first));
        }
    }
    Ok(())
}

fn stale(out: &Path, files: usize) -> Diagnostic {
    Place::file(out)
        .error(format!("the generated code is stale in {}", count(files, "file")))
        .help("run the same command without `--check`")
}

/// The name of the output folder, changed as far as a crate's name has to be.
pub(super) fn crate_name(out: &Path) -> Option<String> {
    /// The standard library's crates, and those that generated code or its users depend on.
    const TAKEN: [&str; 12] = [
        "alloc",
        "base64",
        "core",
        "crdsmith_runtime",
        "k8s_openapi",
        "kube",
        "proc_macro",
        "regex",
        "serde",
        "serde_json",
        "std",
        "test",
    ];
    let folder = deunicode::deunicode(&paths::absolute(out).file_name()?.to_string_lossy());
    let words = folder.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let words: Vec<_> =
        words.map(|word| word.trim_matches('_')).filter(|w| !w.is_empty()).collect();
    let name = words.join("-").to_lowercase();
    let identifier = name.replace('-', "_");
    if is_identifier(&identifier) && !TAKEN.contains(&identifier.as_str()) {
        return Some(name);
    }
    (!name.is_empty()).then(|| format!("crds-{name}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_folder_gives_a_valid_crate_name() {
        for (folder, name) in [
            ("my-crds", Some("my-crds")),
            ("a/my_crds/", Some("my_crds")),
            ("a/b/..", Some("a")),
            ("Mes Données v1.2", Some("mes-donnees-v1-2")),
            ("3scale", Some("crds-3scale")),
            ("type", Some("crds-type")),
            ("kube", Some("crds-kube")),
            ("!!", None),
        ] {
            assert_eq!(super::crate_name(folder.as_ref()).as_deref(), name);
        }
    }
}
