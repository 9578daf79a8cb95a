//! Follows the README and each guide in an empty folder.
//!
//! - `tests/fixtures/guides/<page>/` has what the reader is taken to have already. Its `setup.sh` runs first.
//! - A block that names a file in its first line is written to that file.
//! - Each `$` line of a `console` block is run, and must print the lines below it. `…` stands for any text.
//!   A command may fail only if the next is `echo $?`.
//! - A `sh` block needs a cluster, a registry or a long build, and is not run here.

use std::process::Command;
use std::{env, fs};

use crdsmith_tests::command::isolated;
use crdsmith_tests::scratch::{Scratch, succeed};
use crdsmith_tests::{fixture, manual, repository};

/// Whether all of `text` is what the page shows.
fn is_shown_as(text: &str, shown: &str) -> bool {
    let mut parts = shown.trim().split('…').map(str::trim);
    let Some(mut rest) = text.trim().strip_prefix(parts.next().unwrap_or_default()) else {
        return false;
    };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}

/// Follows a page, and returns how many commands it has run.
fn follow(page: &str) -> usize {
    let (home, work) = (Scratch::default(), Scratch::default());
    fs::create_dir(home.path("bin")).unwrap();
    for name in ["crdsmith", "cargo-crdsmith"] {
        let link = home.path(&format!("bin/{name}"));
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_crdsmith-under-test"), link).unwrap();
    }
    home.write(".gitconfig", "[user]\nname = Reader\nemail = reader@example.com\n");
    let shell = |script: &str| {
        let mut command = isolated("/bin/sh", &work, "-c");
        command.arg(format!("exec 2>&1\n{script}")).env("HOME", home.path(""));
        command
            .env("PATH", format!("{}:{}", home.path("bin").display(), env::var("PATH").unwrap()));
        command.env("GIT_CONFIG_NOSYSTEM", "1").env("REPOSITORY", repository());
        // cargo keeps its own homes, and its way to the registry.
        let real_home = env::home_dir().unwrap_or_default();
        command
            .env("CARGO_HOME", real_home.join(".cargo"))
            .env("RUSTUP_HOME", real_home.join(".rustup"));
        let is_cargos = |name: &str| {
            ["CARGO_", "RUSTUP_", "SSL_CERT_"].iter().any(|it| name.starts_with(it))
                || name.to_lowercase().ends_with("_proxy")
        };
        command.envs(env::vars().filter(|(name, _)| is_cargos(name)));
        command
    };
    let given = fixture("guides").join(page.rsplit('/').next().unwrap().trim_end_matches(".md"));
    if given.exists() {
        succeed(Command::new("cp").arg("-R").arg(given.join(".")).arg(work.path("")));
        succeed(&mut shell("set -e; if [ -f setup.sh ]; then . ./setup.sh; rm setup.sh; fi"));
    }

    let (mut count, mut code) = (0, 0);
    for block in manual::blocks(&fs::read_to_string(repository().join(page)).unwrap()) {
        if let Some((file, is_addition)) = block.file() {
            work.write(
                file,
                if is_addition { work.read(file) } else { String::new() } + &block.text,
            );
        } else if block.language == "console" {
            let text = format!("\n{}", block.text);
            let mut steps = text.split("\n$ ").skip(1).peekable();
            while let Some(step) = steps.next() {
                let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                let output = shell(&format!("(exit {code}); {command}")).output().unwrap();
                let printed = String::from_utf8_lossy(&output.stdout);
                (count, code) = (count + 1, output.status.code().unwrap());
                let may_fail = steps.peek().is_some_and(|next| next.starts_with("echo $?"));
                assert!(
                    (code == 0 || may_fail) && is_shown_as(&printed, shown),
                    "{page}:{}: `{command}` exits with {code}, and prints:\n{printed}",
                    block.line
                );
            }
        }
    }
    count
}

#[test]
fn each_command_prints_what_its_page_shows() {
    let mut pages = manual::pages(repository());
    // The tutorial is a package with tests, which `real_server/tutorial.rs` builds.
    pages
        .retain(|it| it == "README.md" || it.starts_with("docs/guides/") && it != manual::TUTORIAL);
    pages.retain(|page| env::var("CRDSMITH_PAGE").ok().is_none_or(|only| *page == only));
    for page in pages {
        assert!(follow(&page) > 0, "{page} has no command");
    }
}
