//! `crdsmith update` and its lock, against local repositories and servers on loopback.

mod bad_sources;
mod lock;
mod repositories;
mod urls;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crdsmith_tests::command::{fail, isolated, small_crd, stderr};
use crdsmith_tests::crdsmith;
use crdsmith_tests::scratch::{Scratch, succeed};

const SAVED: &str = "app/crdsmith-sources/up/crds/widget.yaml";

const SECRET: &str =
    "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {key: hunter2}\n";

/// A repository in `upstream` with a Widget at the tag `v1.0.0`, and a user's project in `app`.
struct Project(Scratch);

impl Project {
    fn new() -> Self {
        let project = Self(Scratch::default());
        project.0.write(
            ".gitconfig",
            "[user]\nname = test\nemail = test@example.com\n[uploadpack]\nallowFilter = true\n",
        );
        project.0.write("upstream/crds/widget.yaml", small_crd("Widget"));
        project.git("init --initial-branch main");
        project.release("v1.0.0");
        project.at("tag = 'v1.0.0'");
        project
    }

    /// The same once `update` has run.
    fn locked() -> Self {
        let project = Self::new();
        project.run("update");
        project
    }

    fn git(&self, arguments: &str) -> String {
        let mut git = isolated("git", &self.0, &format!("-C upstream {arguments}"));
        let output = succeed(git.env("PATH", env::var_os("PATH").unwrap()));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn release(&self, tag: &str) {
        self.git("add --all");
        self.git("commit --allow-empty --message change");
        self.git(&format!("tag --force --annotate --message release {tag}"));
    }

    /// Makes the config's one source `up`, with these lines.
    fn source(&self, lines: &str) {
        self.0.write(
            "app/crdsmith.toml",
            format!("out = 'types'\nruntime = 'crate'\n[[source]]\nname = 'up'\n{lines}\n"),
        );
    }

    fn at(&self, reference: &str) {
        self.source(&format!("git = '../upstream'\n{reference}\npaths = ['crds']"));
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = crdsmith!(self.0, arguments);
        fs::create_dir_all(self.0.path("tmp")).unwrap();
        command.current_dir(self.0.path("app")).env("TMPDIR", self.0.path("tmp"));
        command.env("PATH", env::var_os("PATH").unwrap());
        command
    }

    /// All that a command prints, which must succeed.
    #[track_caller]
    fn run(&self, arguments: &str) -> String {
        let output = succeed(&mut self.command(arguments));
        stderr(&output) + &String::from_utf8_lossy(&output.stdout)
    }

    /// The error of a command, which must change no file anywhere.
    #[track_caller]
    fn refused(&self, arguments: &str) -> String {
        let before = self.files();
        let error = fail(&mut self.command(arguments));
        assert!(self.files() == before, "files have changed: {error}");
        error
    }

    fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        fn add(folder: &Path, files: &mut BTreeMap<PathBuf, Vec<u8>>) {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                if path.is_dir() {
                    add(&path, files)
                } else {
                    drop(files.insert(path.clone(), fs::read(path).unwrap()))
                }
            }
        }
        let mut files = BTreeMap::new();
        add(&self.0.path(""), &mut files);
        files
    }

    /// Whether any file of the user's project but the config has this text.
    fn has_saved(&self, text: &str) -> bool {
        let is_saved = |path: &PathBuf| {
            path.starts_with(self.0.path("app")) && !path.ends_with("crdsmith.toml")
        };
        self.files()
            .iter()
            .any(|(path, bytes)| is_saved(path) && String::from_utf8_lossy(bytes).contains(text))
    }
}

/// The Widget with one more field, `colour`.
fn grown_widget() -> String {
    small_crd("Widget")
        .replace("              size:", "              colour: {type: string}\n              size:")
}
