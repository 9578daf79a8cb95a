//! One `Cargo.toml`, and the dependencies that it declares.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crdsmith_compiler::marker::{RECORD_FILE, has_marker};
use semver::{Version, VersionReq};
use toml::{Table, Value};

use crate::output::paths;
use crate::{Diagnostic, Place};

/// A manifest that is on disk.
#[derive(Clone, Debug)]
pub(in crate::output) struct Manifest {
    /// The absolute path of its folder.
    pub folder: PathBuf,
    pub text: String,
    table: Table,
}

/// An entry of a dependency table, joined with what it inherits from the workspace.
#[derive(Clone, Debug)]
pub(in crate::output) struct Dependency<'a> {
    /// The name that code and features call it by.
    pub key: &'a str,
    /// The name of the package, which differs if the entry renames it.
    pub package: &'a str,
    /// The absolute path of its folder, if it is a path dependency.
    pub path: Option<PathBuf>,
    /// The features that the entry lists.
    pub features: Vec<&'a str>,
    /// Whether the package's default features are on as well.
    pub has_defaults: bool,
    /// The versions that it takes, if it states any.
    pub requirement: Option<&'a str>,
}

impl Manifest {
    /// The manifest in `folder`, if it has one.
    ///
    /// One that cannot be read is an error, since a guess could put the output in the wrong place.
    pub fn read(folder: &Path) -> Result<Option<Self>, Diagnostic> {
        let folder = paths::absolute(folder);
        let path = folder.join("Cargo.toml");
        let problem = match fs::read_to_string(&path).map(|text| (text.parse::<Table>(), text)) {
            Ok((Ok(table), text)) => return Ok(Some(Self { folder, text, table })),
            Ok((Err(error), _)) => format!("the manifest is not valid TOML: {error}"),
            Err(error) => match error.kind() {
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => return Ok(None),
                _ => format!("cannot read it: {error}"),
            },
        };
        let help = "correct it: crdsmith reads it to find the workspace that the output is in";
        Err(Place::file(path).error(problem).help(help))
    }

    /// The manifest of the package that holds `folder`.
    pub fn around(folder: &Path) -> Result<Option<Self>, Diagnostic> {
        for folder in paths::absolute(folder).ancestors() {
            if let Some(manifest) = Self::read(folder)?.filter(|it| it.name().is_some()) {
                return Ok(Some(manifest));
            }
        }
        Ok(None)
    }

    /// The value under a chain of keys.
    pub fn get(&self, keys: &[&str]) -> Option<&Value> {
        let (first, rest) = keys.split_first()?;
        rest.iter().try_fold(self.table.get(*first)?, |value, key| value.get(key))
    }

    /// The strings of the list under a chain of keys.
    pub fn strings(&self, keys: &[&str]) -> Vec<&str> {
        strings(self.get(keys)).collect()
    }

    /// The package's name. A virtual manifest has none.
    pub fn name(&self) -> Option<&str> {
        self.get(&["package", "name"])?.as_str()
    }

    /// Whether crdsmith wrote this package.
    pub fn is_generated(&self) -> bool {
        has_marker(&self.text) || self.folder.join(RECORD_FILE).exists()
    }

    /// The entries of a section such as `dev-dependencies`, for every target platform.
    /// `root` is the manifest that `workspace = true` inherits from.
    pub fn dependencies<'a>(&'a self, section: &str, root: &'a Self) -> Vec<Dependency<'a>> {
        let platforms = entries(self.get(&["target"])).map(|(_, platform)| platform.get(section));
        let all = platforms.chain([self.get(&[section])]).flat_map(entries);
        all.map(|(key, entry)| {
            let inherited = root.get(&["workspace", "dependencies", key]);
            let Some(inherited) = entry.get("workspace").and(inherited) else {
                return Dependency::new(key, entry, &self.folder);
            };
            let mut dependency = Dependency::new(key, inherited, &root.folder);
            dependency.features.extend(strings(entry.get("features")));
            dependency.has_defaults |= entry.get("default-features") == Some(&true.into());
            dependency
        })
        .collect()
    }

    /// The entries of all three sections.
    pub fn all_dependencies<'a>(&'a self, root: &'a Self) -> Vec<Dependency<'a>> {
        let sections = ["dependencies", "dev-dependencies", "build-dependencies"];
        sections.iter().flat_map(|section| self.dependencies(section, root)).collect()
    }

    /// The entries of `[workspace.dependencies]`.
    pub fn shared_dependencies(&self) -> Vec<Dependency<'_>> {
        let all = entries(self.get(&["workspace", "dependencies"]));
        all.map(|(key, entry)| Dependency::new(key, entry, &self.folder)).collect()
    }
}

impl<'a> Dependency<'a> {
    fn new(key: &'a str, entry: &'a Value, folder: &Path) -> Self {
        let text = |name: &str| entry.get(name)?.as_str();
        Self {
            key,
            package: text("package").unwrap_or(key),
            path: text("path").map(|path| paths::absolute(&folder.join(path))),
            features: strings(entry.get("features")).collect(),
            has_defaults: entry.get("default-features") != Some(&false.into()),
            requirement: entry.as_str().or_else(|| text("version")),
        }
    }

    /// As [`allows`], but an entry that states no version allows any.
    pub fn allows(&self, release: &str) -> bool {
        self.requirement.is_none_or(|requirement| allows(requirement, release))
    }
}

/// Whether a version requirement allows a release: exactly `0.2.0`, or any release in a series such
/// as `0.29` or `5`. A malformed one is cargo's to report.
pub(in crate::output) fn allows(requirement: &str, release: &str) -> bool {
    let Ok(requirement) = VersionReq::parse(requirement) else { return true };
    if let Ok(version) = Version::parse(release) {
        return requirement.matches(&version);
    }
    // If the requirement takes any release of the series, it takes one of these.
    let bounds = requirement.comparators.iter();
    let ends = bounds.map(|it| (it.minor.unwrap_or(0), it.patch.unwrap_or(0)));
    let mut versions = ends.chain([(0, 0), (999, 999)]).filter_map(|(minor, patch)| {
        let rest =
            if release.contains('.') { format!("{patch}") } else { format!("{minor}.{patch}") };
        Version::parse(&format!("{release}.{rest}")).ok()
    });
    versions.any(|version| requirement.matches(&version))
}

/// The entries of a table. Anything else has none.
pub(super) fn entries(table: Option<&Value>) -> impl Iterator<Item = (&str, &Value)> {
    let entries = table.and_then(Value::as_table).into_iter().flatten();
    entries.map(|(key, value)| (key.as_str(), value))
}

fn strings(list: Option<&Value>) -> impl Iterator<Item = &str> {
    list.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}
