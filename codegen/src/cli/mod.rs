//! The command line that `crdsmith` and `cargo crdsmith` share, with one file for each subcommand.

mod cluster;
mod completions;
mod convert;
mod diff;
mod failure;
mod fetch;
mod generate;
mod identity;
mod inputs;
mod kubeconfig;
mod lint;
mod migrate;
mod plugin;
mod proxy;
mod summary;
mod terminal;
mod update;
mod validate;
mod workspace;

use std::{ffi::OsString, io, path::Path, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::terminal::Terminal;

const EXAMPLES: &str = "\
Examples:
  crdsmith generate crds/ --out my-crds   Write a crate for the CRDs in a folder
  cargo crdsmith                          Regenerate what crdsmith.toml describes
  cargo crdsmith --check                  Fail if the generated code is stale
  crdsmith update                         Fetch the config's sources, and regenerate
  crdsmith validate app/ --crds crds/     Judge manifests as the API server would
  crdsmith lint crds/                     Say whether the API server would accept them
  crdsmith diff old.yaml new.yaml         Show what a change to a CRD breaks
  crdsmith convert app/ --to v2           Print manifests in another version

Each command has more examples under --help.";

/// Turns Kubernetes CRDs into lossless Rust types with validation, conversion and typed clients.
#[derive(Parser)]
#[command(name = "crdsmith", version, before_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    terminal: Terminal,
}

#[derive(Subcommand)]
enum Command {
    /// Write a crate or a module for CRDs
    Generate(Box<generate::Generate>),
    /// Fetch and lock the config's sources, regenerate, and say what changed
    Update(update::Update),
    /// Say whether the API server would accept CRDs
    Lint(Box<lint::Lint>),
    /// Show what changed between versions or revisions of CRDs, and what that breaks
    Diff(Box<diff::Diff>),
    /// Judge manifests as the API server would, with no cluster
    Validate(Box<validate::Validate>),
    /// Rewrite manifests to another version, with the rules in the config
    Convert(Box<convert::Convert>),
    /// Move a cluster's objects to the storage version, and make an old version safe to remove
    Migrate(Box<migrate::Migrate>),
    /// Print a script that completes this command in a shell
    Completions(completions::Completions),
}

/// Runs `crdsmith`. The first argument is the program's name.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    execute("crdsmith", arguments.into_iter().map(Into::into).collect())
}

/// Runs `cargo crdsmith`, where the subcommand is `generate` unless another is named.
pub fn run_as_cargo_subcommand(
    arguments: impl IntoIterator<Item = impl Into<OsString>>,
) -> ExitCode {
    let mut arguments = arguments.into_iter().map(Into::into).peekable();
    let program = arguments.next().unwrap_or_default();
    // Cargo passes the subcommand's name along.
    arguments.next_if(|name| name == "crdsmith");
    let arguments: Vec<OsString> = arguments.collect();

    let is_one_of = |argument: &OsString, words: &[&str]| words.iter().any(|word| argument == word);
    let is_global = |argument: &&OsString| {
        is_one_of(argument, &["-q", "--quiet", "--color", "auto", "always", "never"])
            || argument.as_encoded_bytes().starts_with(b"--color=")
    };
    let implied = arguments.iter().find(|argument| !is_global(argument)).is_none_or(|first| {
        // Any other word is left to be reported as a misspelt subcommand.
        let is_for_generate =
            first.as_encoded_bytes().starts_with(b"-") || Path::new(first).exists();
        is_for_generate
            && !is_one_of(first, &["-h", "--help", "help", "-V", "--version"])
            && !first.to_str().is_some_and(Command::has_subcommand)
    });
    let start = [program].into_iter().chain(implied.then(|| "generate".into()));
    execute("cargo crdsmith", start.chain(arguments).collect())
}

fn execute(name: &'static str, arguments: Vec<OsString>) -> ExitCode {
    let matches = Arguments::command().bin_name(name).try_get_matches_from(arguments);
    let Arguments { command, terminal } =
        match matches.and_then(|matches| Arguments::from_arg_matches(&matches)) {
            Ok(arguments) => arguments,
            Err(error) => {
                // Help is a result, so it fails as any other does if it cannot be written.
                let is_lost = error.print().is_err_and(|it| it.kind() != io::ErrorKind::BrokenPipe);
                return ExitCode::from(if error.use_stderr() || is_lost { 2 } else { 0 });
            }
        };
    let outcome = match command {
        Command::Generate(generate) => generate.run(&terminal),
        Command::Update(update) => update.run(&terminal),
        Command::Lint(lint) => Ok(lint.run(&terminal)),
        Command::Diff(diff) => Ok(diff.run(&terminal)),
        Command::Validate(validate) => Ok(validate.run(&terminal)),
        Command::Convert(convert) => Ok(convert.run(&terminal)),
        Command::Migrate(migrate) => Ok(migrate.run(&terminal)),
        Command::Completions(completions) => Ok(completions.run(&terminal)),
    };
    let code = outcome.unwrap_or_else(|diagnostics| {
        terminal.report(&diagnostics);
        ExitCode::FAILURE
    });
    if terminal.has_lost_results() { ExitCode::from(2) } else { code }
}
