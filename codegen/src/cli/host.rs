//! The existing crate that a generated module goes into.

use std::path::{Component, Path, PathBuf};

use toml_edit::{DocumentMut, Item};

use super::workspace;

pub(super) struct Host {
    /// The absolute path of the manifest's folder.
    pub folder: PathBuf,
    manifest: toml::Table,
    /// The `[workspace]` table that the manifest inherits from.
    workspace: Option<toml::Value>,
}

impl Host {
    /// The package that holds `out`, which need not exist yet.
    pub fn around(out: &Path) -> Option<Self> {
        let out = absolute(out);
        let mut manifests =
            out.ancestors().filter_map(|folder| Some((folder, workspace::manifest(folder)?)));
        let (folder, manifest) =
            manifests.find(|(_, manifest)| manifest.contains_key("package"))?;
        let workspace = (manifest.get("workspace").cloned())
            .or_else(|| manifests.find_map(|(_, mut outer)| outer.remove("workspace")));
        Some(Self { folder: folder.to_owned(), manifest, workspace })
    }

    /// The lines of `needed` whose crate, or one of whose features, the manifest lacks.
    pub fn missing_dependencies<'a>(&self, needed: &'a str) -> Vec<&'a str> {
        let is_met = |line: &str| {
            let entry: DocumentMut = line.parse().unwrap_or_default();
            entry.iter().all(|(name, wanted)| self.provides(name, wanted))
        };
        needed.lines().filter(|line| !is_met(line)).collect()
    }

    fn provides(&self, name: &str, wanted: &Item) -> bool {
        let Some(own) = self.manifest.get("dependencies").and_then(|all| all.get(name)) else {
            return false;
        };
        let inherited = (own.get("workspace").and(self.workspace.as_ref()))
            .and_then(|workspace| workspace.get("dependencies")?.get(name));
        let lists = [Some(own), inherited].map(|entry| entry?.get("features")?.as_array());
        let mut listed: Vec<_> =
            lists.into_iter().flatten().flatten().filter_map(toml::Value::as_str).collect();
        let keeps_defaults = |entry: &toml::Value| entry.get("default-features")?.as_bool();
        if keeps_defaults(own) == Some(true)
            || keeps_defaults(inherited.unwrap_or(own)) != Some(false)
        {
            listed.push("default");
        }
        let wanted = wanted.get("features").and_then(Item::as_array).into_iter().flatten();
        wanted
            .filter_map(|feature| feature.as_str())
            .all(|feature| turns_on(name, &listed, feature))
    }
}

/// Whether the `listed` features of a crate amount to `wanted`, which generated code asks of it.
fn turns_on(name: &str, listed: &[&str], wanted: &str) -> bool {
    let superset = match (name, wanted) {
        ("crdsmith-runtime", _) => "default",
        ("kube", "client") | ("regex" | "unicode-properties", _) => "default",
        ("tokio", _) => "full",
        _ => wanted,
    };
    listed.contains(&wanted) || listed.contains(&superset)
}

/// A path from the root, without `.` or `..`. It need not exist.
pub(super) fn absolute(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(Path::new(".").join(path)).unwrap_or_default().components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

/// `path` as it is reached from `folder`, with `/` between its parts.
pub(super) fn relative(path: &Path, folder: &Path) -> String {
    let (path, folder) = (absolute(path), absolute(folder));
    let common = path.iter().zip(&folder).take_while(|(a, b)| a == b).count();
    let ups = folder.iter().skip(common).map(|_| "..".into());
    let parts: Vec<_> = ups.chain(path.iter().skip(common).map(|p| p.to_string_lossy())).collect();
    match (common, parts.len()) {
        (0, _) => path.display().to_string(),
        (_, 0) => ".".to_owned(),
        _ => parts.join("/"),
    }
}
