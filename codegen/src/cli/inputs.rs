//! The arguments that say what to read, which every subcommand that reads CRDs takes.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::Args;

use super::{Terminal, cluster::Cluster, workspace};
use crate::{Diagnostics, Input, Place, Release, Settings};

#[derive(Args)]
pub(super) struct InputArguments {
    /// YAML or JSON files, or folders to search; `-` is standard input [default: from the config]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A crdsmith.toml [default, if there is no input: the one in this workspace]
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Take only this group, kind or version, or several joined as in `group/Kind/v1`; may be repeated
    #[arg(long, value_name = "KIND")]
    include: Vec<String>,
    /// Leave out this group, kind or version; may be repeated
    #[arg(long, value_name = "KIND")]
    exclude: Vec<String>,
    /// Leave out this file or folder, which may have `*` and `**`; may be repeated
    #[arg(long, value_name = "PATH")]
    exclude_path: Vec<PathBuf>,
    /// The release whose API server to follow, from 1.33 to 1.37 [default: from the config, or 1.34]
    #[arg(long, value_name = "RELEASE")]
    kubernetes: Option<Release>,
    #[command(flatten)]
    cluster: Cluster,
}

impl InputArguments {
    /// Whether the arguments leave it to a search for `crdsmith.toml` to say what to read.
    pub fn is_implied(&self) -> bool {
        self.inputs.is_empty() && self.config.is_none() && !self.cluster.is_chosen()
    }

    /// Whether the settings come from the arguments alone.
    pub fn has_no_config(&self) -> bool {
        self.config.is_none() && self.names_inputs()
    }

    /// Whether the inputs are in the arguments, and not in a config.
    pub fn names_inputs(&self) -> bool {
        !self.inputs.is_empty() || self.cluster.is_chosen()
    }

    /// Takes the CRDs of the cluster out of `settings`, if the arguments name other inputs too.
    pub fn take_installed(&self, settings: &mut Settings) -> Vec<Input> {
        match self.inputs.len() {
            0 => Vec::new(),
            named => settings.inputs.split_off(named),
        }
    }

    /// The settings of the named config file, or else of the nearest, under these arguments.
    pub fn settings(&self, terminal: &Terminal) -> Result<Settings, Diagnostics> {
        if !self.is_implied() {
            return self.settings_from(self.config.clone(), terminal);
        }
        self.settings_from(
            Some(workspace::nearest_config().ok_or_else(workspace::no_config)?),
            terminal,
        )
    }

    /// As [`Self::settings`], with the `[[allow]]` entries of the nearest config even if inputs are named.
    pub fn gate_settings(&self, terminal: &Terminal) -> Result<Settings, Diagnostics> {
        let mut settings = self.settings(terminal)?;
        if self.has_no_config() {
            settings.allow = workspace::nearest_allow_entries()?;
        }
        Ok(settings)
    }

    /// The settings of a config file, under these arguments.
    pub fn settings_from(
        &self,
        config: Option<PathBuf>,
        terminal: &Terminal,
    ) -> Result<Settings, Diagnostics> {
        let mut settings =
            config.as_deref().map_or(Ok(Settings::default()), Settings::from_file)?;
        settings.include.extend(self.include.iter().map(|kind| kind.as_str().into()));
        settings.exclude.extend(self.exclude.iter().map(|kind| kind.as_str().into()));
        settings.exclude_paths.extend_from_slice(&self.exclude_path);
        settings.kubernetes = self.kubernetes.unwrap_or(settings.kubernetes);
        if self.names_inputs() {
            settings.replace_inputs(named(&self.inputs)?);
            settings.inputs.extend(self.cluster.fetch(terminal)?);
        }
        Ok(settings)
    }
}

/// The settings of a config, with the files of its sources among the inputs.
pub(super) fn with_sources(settings: Settings) -> Result<Settings, Diagnostics> {
    Ok(crdsmith_compiler::sources::read(&settings)?.settings.into_owned())
}

/// The inputs that some arguments name.
pub(super) fn named(paths: &[PathBuf]) -> Result<Vec<Input>, Diagnostics> {
    let input = |path: &PathBuf| if path == "-" { Input::Stdin } else { path.into() };
    let inputs: Vec<_> = paths.iter().map(input).collect();
    if inputs.contains(&Input::Stdin) && io::stdin().is_terminal() {
        let error = Place::default().error("the input is `-`, but nothing is piped in");
        return Err(error.help("pipe YAML or JSON in, or name a file").into());
    }
    Ok(inputs)
}

/// Refuses inputs that name standard input twice.
pub(super) fn check_stdin<'a>(inputs: impl Iterator<Item = &'a Input>) -> Result<(), Diagnostics> {
    if inputs.filter(|input| **input == Input::Stdin).count() > 1 {
        let error = Place::default().error("standard input can be read only once");
        return Err(error.help("put one of the inputs in a file").into());
    }
    Ok(())
}
