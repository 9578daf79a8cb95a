//! `crdsmith completions`.

use std::process::ExitCode;

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::{Arguments, Terminal};

const EXAMPLES: &str = "\
Examples:
  crdsmith completions bash > ~/.local/share/bash-completion/completions/crdsmith
  crdsmith completions zsh > ~/.zfunc/_crdsmith
  crdsmith completions fish > ~/.config/fish/completions/crdsmith.fish";

#[derive(Args)]
#[command(before_help = EXAMPLES)]
pub(super) struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn run(self, terminal: &Terminal) -> ExitCode {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "crdsmith", &mut script);
        terminal.print(String::from_utf8_lossy(&script).trim_end());
        ExitCode::SUCCESS
    }
}
