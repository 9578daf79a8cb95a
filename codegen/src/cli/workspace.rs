//! Finds `crdsmith.toml` files from anywhere in a cargo workspace.
//!
//! Cargo is not asked, since it fails while a member that we are to generate is missing.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crdsmith_compiler::load;

use crate::{Allow, Diagnostic, Diagnostics, Options, Place, Settings};

const CONFIG: &str = "crdsmith.toml";

/// The manifest in a folder, if it has one that is TOML.
pub(super) fn manifest(folder: &Path) -> Option<toml::Table> {
    load::read_text(&folder.join("Cargo.toml")).ok()?.parse().ok()
}

/// The current folder and those above it, as far as the root of its workspace, package or
/// repository. They are relative, which keeps messages short.
fn ancestors() -> Vec<PathBuf> {
    let depth = env::current_dir().map_or(1, |folder| folder.ancestors().count());
    let mut folders: Vec<PathBuf> =
        (0..depth).map(|ups| std::iter::repeat_n("..", ups).collect()).collect();
    let root = (folders.iter().position(|folder| is_workspace(folder)))
        .or_else(|| folders.iter().position(|folder| folder.join(".git").exists()))
        .or_else(|| folders.iter().rposition(|folder| folder.join("Cargo.toml").exists()))
        .or_else(|| folders.iter().position(|folder| folder.join(CONFIG).exists()));
    folders.truncate(root.unwrap_or(0) + 1);
    folders
}

fn is_workspace(folder: &Path) -> bool {
    manifest(folder).is_some_and(|manifest| manifest.contains_key("workspace"))
}

/// The config in the current folder or the nearest above it.
pub(super) fn nearest_config() -> Option<PathBuf> {
    ancestors().iter().map(|folder| folder.join(CONFIG)).find(|config| config.is_file())
}

/// The `[[allow]]` entries of the nearest config, for a command that needs nothing else of it. So a config
/// without any may have mistakes.
pub(super) fn nearest_allow_entries() -> Result<Vec<Allow>, Diagnostics> {
    let has_any = |config: &PathBuf| {
        load::read_text(config).is_ok_and(|text| match Options::from_toml("", &text) {
            Ok(options) => options.contains("allow"),
            Err(_) => text.contains("allow"),
        })
    };
    nearest_config()
        .filter(has_any)
        .map_or(Ok(Vec::new()), |config| Ok(Settings::from_file(&config)?.allow))
}

/// The configs for a command to work on: the nearest, or if there is none, all in the workspace.
///
/// One that `has_work` turns down counts only if there is no other.
/// A folder that cannot be searched adds a warning.
pub(super) fn configs(has_work: fn(&Settings) -> bool, warnings: &mut Diagnostics) -> Vec<PathBuf> {
    // A config with a mistake is kept, so that the mistake is reported.
    let is_wanted =
        |config: &PathBuf| Settings::from_file(config).ok().is_none_or(|read| has_work(&read));
    let nearest = nearest_config();
    let mut configs = Vec::from_iter(nearest.clone().filter(is_wanted));
    let root = ancestors().pop().filter(|root| root.join("Cargo.toml").exists());
    if let (true, Some(root)) = (configs.is_empty(), root) {
        search(&root, &mut configs, warnings);
        configs.retain(is_wanted);
        configs.sort();
    }
    if configs.is_empty() { Vec::from_iter(nearest) } else { configs }
}

fn search(folder: &Path, configs: &mut Vec<PathBuf>, warnings: &mut Diagnostics) {
    let entries = fs::read_dir(Path::new(".").join(folder)).and_then(Iterator::collect);
    let entries: Vec<fs::DirEntry> = entries.unwrap_or_else(|error| {
        let message = format!("cannot search this folder for a {CONFIG}: {error}");
        warnings.push(Place::file(folder).warning(message));
        Vec::new()
    });
    for entry in entries {
        let name = entry.file_name();
        let path = folder.join(&name);
        if name == CONFIG {
            configs.push(path);
        } else if entry.file_type().is_ok_and(|kind| kind.is_dir())
            && !name.as_encoded_bytes().starts_with(b".")
            && !["target", "vendor", "node_modules"].iter().any(|foreign| name == *foreign)
            && !path.join("CACHEDIR.TAG").exists()
            && !is_workspace(&path)
        {
            search(&path, configs, warnings);
        }
    }
}

pub(super) fn no_config() -> Diagnostic {
    Place::default().error("there is no input, and no crdsmith.toml was found").help(
        "name your CRDs, as in `crdsmith generate crds/ --out my-crds`, \
         or write a crdsmith.toml with `inputs = [\"crds\"]` and `out = \"my-crds\"`",
    )
}
