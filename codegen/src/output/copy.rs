//! The copy of `crdsmith-runtime` and `crdsmith-engine` that generated code builds against.
//!
//! The sources are copied whole, whichever features the code needs, so any number of crates can share
//! one copy and none of them changes it for the others. The build script has joined each crate's
//! modules into one file. Only the manifests are new:
//!
//! ```text
//! crdsmith-runtime-0.3.0/    the package `<owner>-crdsmith-runtime-0-3-0`
//!     engine/                the package `<owner>-crdsmith-engine-0-3-0`
//! ```
//!
//! Cargo refuses two path packages with one name and version in a lockfile, and two members with
//! one name in a workspace. So the packages are named after an owner, and a shared copy after its
//! release too. A copy for an older kube ends in that release, as in `crdsmith-runtime-0.3.0-kube3`, so
//! that it never replaces another in a workspace or a registry. Dependents rename them back, and code says `crdsmith_runtime` either way.
//! The engine lies within the runtime so that a glob in `members` matches only a real package.

use std::path::{Path, PathBuf};

use crdsmith_compiler::marker::MARKER;
use toml_edit::{Array, DocumentMut, Item, value};

use super::cargo::Manifest;
use super::manifest::VERSION_FEATURE;
use super::{File, Ownership, attributes, embedded};
use crate::Kube;

/// The release of crdsmith, which the runtime and the engine share.
pub(super) const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// The real runtime's package, the key of every dependency on it, and the folder of an own copy.
pub(super) const RUNTIME: &str = "crdsmith-runtime";

const ENGINE: &str = "crdsmith-engine";

/// The engine's folder within the runtime's.
const ENGINE_FOLDER: &str = "engine";

/// A copy, and where it goes.
#[derive(Debug)]
pub(super) struct RuntimeCopy {
    /// Its absolute path.
    pub folder: PathBuf,
    owner: String,
    kube: Kube,
    sharing: Option<Sharing>,
    /// The registry that the user publishes the engine's copy in, if it is not cargo's default.
    registry: Option<String>,
}

/// A shared copy holds the workspace's Kubernetes version for all the crates that use it, so that
/// regenerating any one of them moves them all at once.
#[derive(Debug)]
pub(super) struct Sharing {
    /// The feature of k8s-openapi that the copy's [`VERSION_FEATURE`] turns on.
    pub version_feature: String,
    /// Whether that is on by default, which lets cargo build and package the copy by itself.
    pub is_default: bool,
}

impl RuntimeCopy {
    /// The copy that the output in `out` has to itself.
    pub fn own(out: &Path, owner: &str, kube: Kube) -> Self {
        Self {
            folder: out.join(RUNTIME),
            owner: owner.to_owned(),
            kube,
            sharing: None,
            registry: None,
        }
    }

    /// The copy that a workspace shares.
    pub fn shared(folder: PathBuf, owner: &str, kube: Kube, sharing: Sharing) -> Self {
        Self { folder, owner: owner.to_owned(), kube, sharing: Some(sharing), registry: None }
    }

    /// Takes over from the copy on disk the one edit that publishing can need.
    pub fn keep_registry(&mut self) {
        let manifest = Manifest::read(&self.folder).ok().flatten();
        let registry =
            manifest.as_ref().and_then(|it| it.get(&["dependencies", ENGINE, "registry"]));
        self.registry = registry.and_then(|name| name.as_str()).map(str::to_owned);
    }

    /// The name of the runtime's package.
    pub fn package(&self) -> String {
        self.name_for(RUNTIME)
    }

    fn name_for(&self, original: &str) -> String {
        let release = self.sharing.as_ref().map(|_| release_suffix()).unwrap_or_default();
        format!("{}-{original}{release}{}", self.owner, self.kube.suffix())
    }

    /// Its files, from its own folder.
    pub fn files(&self) -> Vec<File> {
        let kube = self.kube;
        let mut runtime = self.manifest("runtime", RUNTIME);
        for name in ["k8s-openapi", "kube"] {
            runtime["dependencies"][name] = declaration(name, kube);
        }
        let engine = &mut runtime["dependencies"][ENGINE];
        engine["path"] = value(ENGINE_FOLDER);
        engine["package"] = value(self.name_for(ENGINE));
        if let Some(registry) = &self.registry {
            engine["registry"] = value(registry);
        }
        engine.as_inline_table_mut().into_iter().for_each(|entry| entry.fmt());
        // Generated code names every feature that it needs.
        runtime["features"]["default"] = value(Array::new());
        if let Some(Sharing { version_feature, is_default }) = &self.sharing {
            let features = &mut runtime["features"];
            features[VERSION_FEATURE] =
                value(Array::from_iter([format!("k8s-openapi/{version_feature}")]));
            features["default"] = value(Array::from_iter(is_default.then_some(VERSION_FEATURE)));
        }

        let mut files = package_files("runtime", &runtime);
        let engine = package_files("engine", &self.manifest("engine", ENGINE));
        files.extend(engine.into_iter().map(|file| file.within(ENGINE_FOLDER)));
        // Only a member of a workspace knows where the lock file is.
        if self.sharing.is_some() {
            let values = [("marker", MARKER), ("kube", &kube.to_string())];
            let text = embedded::template("copy/build.rs", &values);
            files.push(File { path: "build.rs".to_owned(), text, ownership: Ownership::Generated });
        }
        files.push(attributes::file(&files));
        files
    }

    /// A manifest with the real one's features and dependencies, and nothing of our workspace.
    fn manifest(&self, embedded_name: &str, original: &str) -> DocumentMut {
        let values = [
            ("marker", MARKER),
            ("name", &self.name_for(original)),
            ("original", original),
            ("release", RELEASE),
            ("license", env!("CARGO_PKG_LICENSE")),
        ];
        let mut manifest: DocumentMut = embedded::template("copy/manifest.toml", &values)
            .parse()
            .expect("the template is TOML");
        let real = real_manifest(embedded_name);
        for section in ["features", "dependencies"] {
            let mut table = real[section].as_table().cloned().unwrap_or_default();
            // The heading's comment and position are those of the real manifest.
            table.decor_mut().clear();
            table.set_position(None);
            manifest[section] = table.into();
        }
        manifest
    }

    /// The cargo config that lets `cargo package` find an own copy before it is published.
    pub fn cargo_config(&self) -> File {
        let values =
            [("marker", MARKER), ("runtime", &self.package()), ("engine", &self.name_for(ENGINE))];
        File {
            path: ".cargo/config.toml".to_owned(),
            text: embedded::template("cargo-config.toml", &values),
            ownership: Ownership::Offered,
        }
    }
}

fn package_files(embedded_name: &str, manifest: &DocumentMut) -> Vec<File> {
    let generated =
        |path: &str, text| File { path: path.to_owned(), text, ownership: Ownership::Generated };
    let copied =
        |path: &str, text| File { path: path.to_owned(), text, ownership: Ownership::Copied };
    let heading = embedded::template("copy/heading.rs", &[("marker", MARKER)]);
    let source = embedded::file(&format!("{embedded_name}.rs")).unwrap_or_default();
    vec![
        generated("Cargo.toml", manifest.to_string()),
        copied("LICENSE", include_str!("../../LICENSE").replace("\r\n", "\n")),
        copied("src/lib.rs", heading + "\n" + &source),
    ]
}

/// The name of this release's shared copy in a workspace's root.
pub(super) fn shared_folder(kube: Kube) -> String {
    format!("{RUNTIME}-{RELEASE}{}", kube.suffix())
}

/// The release as the end of a package's name, which cannot hold a dot.
fn release_suffix() -> String {
    format!("-{}", RELEASE.replace(['.', '+'], "-"))
}

/// The owner in the name of this release's shared copy, if `package` is such a name.
pub(super) fn owner_of_shared(package: &str) -> Option<&str> {
    let ending = |kube: &Kube| format!("-{RUNTIME}{}{}", release_suffix(), kube.suffix());
    let owner = Kube::ALL.iter().find_map(|kube| package.strip_suffix(&ending(kube)))?;
    // The name comes from the user's files, and goes into ours.
    owner.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_').then_some(owner)
}

/// Whether `package` is the name of a copy of the runtime, of any release.
pub(super) fn is_copy(package: &str) -> bool {
    package.contains(&format!("-{RUNTIME}"))
}

/// How the runtime for a release of kube declares one of its dependencies.
pub(super) fn declaration(dependency: &str, kube: Kube) -> Item {
    let mut entry = real_manifest("runtime")["dependencies"][dependency].clone();
    match dependency {
        "kube" => set_version(&mut entry, &kube.to_string()),
        "k8s-openapi" => set_version(&mut entry, kube.k8s_openapi()),
        _ => {}
    }
    entry
}

/// Changes the version in a dependency's entry, and keeps its form and comments.
pub(super) fn set_version(entry: &mut Item, version: &str) {
    let slot =
        if entry.is_str() { Some(entry) } else { super::manifest::at_mut(entry, &["version"]) };
    if let Some(old) = slot.and_then(Item::as_value_mut) {
        let decor = old.decor().clone();
        *old = version.into();
        *old.decor_mut() = decor;
    }
}

/// What a feature of the real runtime lists, or nothing if it has no such feature.
pub(super) fn feature(name: &str) -> Option<Vec<String>> {
    let manifest = real_manifest("runtime");
    let entries = manifest["features"].get(name)?.as_array()?;
    Some(entries.iter().filter_map(|entry| entry.as_str()).map(str::to_owned).collect())
}

/// Whether a dependency on the runtime may list this feature.
pub(super) fn has_feature(name: &str) -> bool {
    feature(name).is_some()
}

fn real_manifest(embedded_name: &str) -> DocumentMut {
    let text = embedded::file(&format!("{embedded_name}-manifest.toml")).unwrap_or_default();
    text.parse().expect("cargo has read this manifest")
}
