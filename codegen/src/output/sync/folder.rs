//! What is in a folder that we write to, and the record of what we wrote there.
//!
//! After its heading, a record names the config that the folder belongs to, if there is one. Then it
//! has a line for each file, with a fingerprint if edits to it are to be kept:
//!
//! ```text
//! # config: ../crdsmith.toml
//! Cargo.toml<tab>46c8cae206e574fc
//! src/lib.rs
//! ```

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crdsmith_compiler::marker::{self, MARKER, RECORD_FILE, has_marker};
use crdsmith_engine::fingerprint;

use super::failed;
use crate::output::{File, Ownership, paths};
use crate::{Diagnostic, Place, Settings};

const CONFIG: &str = "# config: ";

/// A folder that has a record, or will have.
pub(super) struct Folder {
    pub path: PathBuf,
    /// Its path from the output folder.
    pub from_out: PathBuf,
    /// The record that the last run left, if any.
    pub record: Option<String>,
}

impl Folder {
    pub fn open(path: PathBuf, from_out: PathBuf) -> Result<Self, Diagnostic> {
        let mut folder = Self { path, from_out, record: None };
        folder.record = folder.read(RECORD_FILE)?;
        if folder.record.as_deref().is_some_and(|text| !has_marker(text)) {
            return Err(folder.not_ours(RECORD_FILE));
        }
        Ok(folder)
    }

    /// A file's text. Git may have checked it out with other line endings, which is no change.
    pub fn read(&self, path: &str) -> Result<Option<String>, Diagnostic> {
        let path = self.path.join(path);
        match fs::read(&path) {
            Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).replace("\r\n", "\n"))),
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(failed("read", &path, &error))
            }
            Err(_) if path.is_symlink() => Err(Place::file(path)
                .error("this is a link to a file that does not exist")
                .help("remove the link, or restore the file")),
            Err(_) => Ok(None),
        }
    }

    fn record_lines(&self) -> impl Iterator<Item = &str> {
        self.record.iter().flat_map(|record| marker::record_lines(record))
    }

    /// The files that the last run wrote.
    pub fn recorded(&self) -> impl Iterator<Item = &str> {
        self.record.iter().flat_map(|record| marker::recorded(record))
    }

    /// Whether the record has a fingerprint of the file that is that of `text`.
    pub fn is_unedited(&self, path: &str, text: &str) -> bool {
        let expected = fingerprinted(path, text);
        self.record_lines().any(|line| line == expected)
    }

    /// Whether the record can tell if a file has been edited.
    pub fn has_fingerprint(&self, path: &str) -> bool {
        self.record_lines()
            .any(|line| line.strip_prefix(path).is_some_and(|it| it.starts_with('\t')))
    }

    /// The config that the folder belongs to after a run with `config`. One whose `out` is this folder
    /// has it for as long as that holds, and no other may write there.
    pub fn owner(&self, config: Option<&Path>) -> Result<Option<String>, Diagnostic> {
        let writes_here = |config: &Path| {
            let out = Settings::from_file(config).ok().and_then(|settings| settings.out);
            out.is_some_and(|out| paths::real(&out) == paths::real(&self.path))
        };
        let mut lines = self.record.iter().flat_map(|text| text.lines());
        let recorded = lines.find_map(|line| line.strip_prefix(CONFIG));
        // It counts from the real folder, so that it holds by whatever link that is reached.
        let folder = paths::real(&self.path);
        let owner = recorded.map(|path| paths::absolute(&folder.join(path)));
        match (owner.filter(|owner| writes_here(owner)), config) {
            (Some(owner), Some(config)) if paths::real(&owner) != paths::real(config) => {
                Err(shared_output(config, &paths::shown(&owner, config)))
            }
            (Some(_), _) => Ok(recorded.map(str::to_owned)),
            (None, config) => Ok(config.filter(|config| writes_here(config)).map(|config| {
                let name = config.file_name().unwrap_or_default();
                paths::relative(&paths::real(&config.with_file_name("")).join(name), &folder)
            })),
        }
    }

    /// Refuses `files` if one that is new here is that of an output around this folder, or within it.
    pub fn check_no_overlap(&self, files: &[&File]) -> Result<(), Diagnostic> {
        let (own, folder) = (BTreeSet::from_iter(self.recorded()), paths::real(&self.path));
        let new = files.iter().filter(|file| !own.contains(file.path.as_str()));
        for path in new.map(|file| folder.join(&file.path)).filter(|path| path.exists()) {
            for other in path.ancestors().skip(1).filter(|other| *other != folder) {
                if marker::files_recorded_in(other).contains(&path) {
                    let [path, other] = [&path, other].map(|it| paths::shown(it, &self.path));
                    let message = format!("this file belongs to the output in {}", other.display());
                    return Err(Place::file(path).error(message).help(format!(
                        "choose another output folder, or delete {} if that output is no longer in use",
                        other.join(RECORD_FILE).display()
                    )));
                }
            }
        }
        Ok(())
    }

    /// The record of `files`, and then one for the time of writing them. That has the old lines too,
    /// so wherever a run is cut short, every file is accounted for and none is taken for edited.
    pub fn records(&self, files: &[&File], owner: Option<&str>) -> [String; 2] {
        let line = |file: &&File| match file.ownership {
            Ownership::Manifest | Ownership::Copied => fingerprinted(&file.path, &file.text),
            _ => file.path.clone(),
        };
        let new = BTreeSet::from_iter(files.iter().map(line));
        let both = new.iter().cloned().chain(self.record_lines().map(str::to_owned)).collect();
        let heading =
            format!("# {MARKER}. Keep this list with the files: it is how stale ones are found.");
        [new, both].map(|lines| {
            let owner = owner.map(|owner| format!("{CONFIG}{owner}"));
            let lines = [heading.clone()].into_iter().chain(owner).chain(lines);
            lines.map(|line| line + "\n").collect()
        })
    }

    /// The files that are in the places where `files` go, less those of any other output in there.
    pub fn present(&self, files: &[&File]) -> Vec<String> {
        let is_crate = files.iter().any(|file| file.path == "Cargo.toml");
        let paths = files.iter().map(|file| file.path.as_str()).chain(self.recorded());
        let tops = paths.filter_map(|path| Some(path.split_once('/')?.0));
        let tops = BTreeSet::from_iter(tops.chain(["deploy", ".cargo"]));
        let (mut present, mut folders) = (Vec::new(), vec![String::new()]);
        while let Some(folder) = folders.pop() {
            for entry in
                fs::read_dir(self.path.join(".").join(&folder)).into_iter().flatten().flatten()
            {
                let (Ok(name), Ok(kind)) = (entry.file_name().into_string(), entry.file_type())
                else {
                    continue;
                };
                // A module's folders are named after groups, so any of them may be ours.
                let may_be_ours = (folder.is_empty() && tops.contains(name.as_str()))
                    || !(name.starts_with('.') || (is_crate && folder.is_empty()));
                let inner = format!("{folder}{name}/");
                let is_written_to = || files.iter().any(|file| file.path.starts_with(&inner));
                if kind.is_file() {
                    present.push(format!("{folder}{name}"));
                } else if kind.is_dir()
                    && may_be_ours
                    && (!is_another_output(&entry.path()) || is_written_to())
                {
                    folders.push(inner);
                }
            }
        }
        present.sort();
        present
    }

    /// Whether the user has moved `name.rs` to `name/mod.rs`.
    pub fn has_grown_into_folder(&self, path: &str) -> bool {
        self.path.join(path).with_extension("").join("mod.rs").exists()
    }

    /// The error for a run with no config that would change the code of `owner`, as the record names it.
    pub fn config_is_passed_over(&self, owner: &str) -> Diagnostic {
        let config = paths::shown(&paths::real(&self.path).join(owner), &self.path);
        let config = config.display();
        Place::file(&self.path)
            .error(format!(
                "this is the output of {config}, whose code a run without it would replace"
            ))
            .help(format!("add `--config {config}`, or choose another output folder"))
    }

    pub fn not_ours(&self, path: &str) -> Diagnostic {
        let is_output = self.from_out.as_os_str().is_empty();
        let help = if is_output && path != "Cargo.toml" && !path.starts_with("src/") {
            "move it away or choose another output folder"
        } else if is_output {
            "move it away or choose another output folder; to generate into an existing crate, use `layout = \"module\"`"
        } else {
            "the copy of the runtime goes in this folder: move the file away, or depend on a runtime of your own with `--runtime-path <DIR>`"
        };
        Place::file(self.path.join(path))
            .error("crdsmith did not write this file, and will not overwrite it")
            .help(help)
    }
}

/// It may have lost its record too, so a manifest counts, and so does the root of a generated module.
fn is_another_output(folder: &Path) -> bool {
    let is_root = |text: String| has_marker(&text) && text.contains("crdsmith_runtime as runtime");
    [RECORD_FILE, "Cargo.toml", "CACHEDIR.TAG"].iter().any(|name| folder.join(name).exists())
        || fs::read_to_string(folder.join("mod.rs")).is_ok_and(is_root)
}

/// The error for two configs with one output folder.
pub(crate) fn shared_output(config: &Path, other: &Path) -> Diagnostic {
    let message = format!(
        "the output folder is also that of {}, and each would delete the other's code",
        other.display()
    );
    Place::file(config).error(message).help("give each its own `out`, or put all the inputs in one")
}

fn fingerprinted(path: &str, text: &str) -> String {
    format!("{path}\t{:016x}", fingerprint(text.as_bytes()))
}
