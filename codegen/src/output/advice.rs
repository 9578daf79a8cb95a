//! What is left for the user to do. crdsmith never edits a manifest that it did not write.

use std::fs;
use std::path::Path;

use crdsmith_compiler::marker::RECORD_FILE;
use toml_edit::{Array, Item, Table, value};

use super::cargo::{Dependency, Manifest, Workspace};
use super::copy::{self, RELEASE, RUNTIME};
use super::site::Site;
use super::{Package, manifest, paths};
use crate::{Diagnostic, Diagnostics, Kube, Layout, Place, Runtime};

/// What the user has to do, or to know, before the output builds where it was written.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Advice {
    /// The edits that their own manifests need, each as the end of a sentence: `add "a" to …`.
    /// Lines of TOML may follow the first line.
    pub steps: Vec<String>,
    /// What may stop the output from building, or has been left behind.
    pub warnings: Diagnostics,
    /// The version feature of k8s-openapi that a crate in a workspace turns on, if it is only our
    /// guess. Should a member choose another later, the crate has to be regenerated.
    pub guessed_version: Option<String>,
    /// The release of kube, if neither the settings nor a manifest around the output gave one.
    pub guessed_kube: Option<Kube>,
    /// How to make the code cheaper to compile, if one crate holds very many types.
    pub size_note: Option<String>,
}

/// With this many structs and enums in one crate, the compiler needs about 2 GB.
const MANY_DEFINITIONS: usize = 2500;

pub(super) fn size_note(package: &Package, definitions: usize) -> Option<String> {
    let or_split = match package.layout {
        Layout::Crate => ", or give each group a crate with `split = \"groups\"`",
        _ => "",
    };
    (definitions > MANY_DEFINITIONS && package.kind_features.is_empty()).then(|| {
        format!(
            "one crate holds all {definitions} types, so compiling it takes several GB of memory; \
             generate only the kinds that you use with `include`{or_split}"
        )
    })
}

/// `out` is the output folder as the user named it.
pub(super) fn advise(package: &Package, site: &Site, out: &Path) -> Advice {
    let guessed_kube = (!site.is_users_kube).then_some(site.kube);
    let mut advice = Advice { guessed_kube, ..Advice::default() };
    let mut needs_registry = false;
    if package.layout == Layout::Crate {
        needs_registry = !has_other_source(site);
        if let Some((workspace, choice)) = &site.workspace {
            advice.steps.extend(list_as_member(workspace, out));
            advice.guessed_version = (!choice.is_users).then(|| choice.feature.clone());
        }
    } else if package.layout == Layout::Module {
        let missing = missing_dependencies(package, site);
        needs_registry = missing.contains_key(RUNTIME);
        advice.steps.extend((!missing.is_empty()).then(|| add_dependencies(&missing, site, out)));
    }
    advice.warnings.extend(unfit_dependencies(package, site));
    if package.runtime == Runtime::Crate && needs_registry {
        advice.warnings.push(unpublished_runtime());
    }
    if let Some((workspace, choice)) = &site.workspace {
        advice.warnings.extend(choice.warnings.iter().cloned());
        advice.warnings.extend(unused_copies(workspace, site, out));
    }
    advice
}

/// The user's own dependencies that would build, but not as the output needs.
fn unfit_dependencies(package: &Package, site: &Site) -> Vec<Diagnostic> {
    let Some(host) = &site.host else { return Vec::new() };
    let root = site.workspace.as_ref().map_or(host, |(workspace, _)| &workspace.root);
    let place = || Place::file(host.folder.join("Cargo.toml"));
    let wanted = site.kube.runtime_package();
    let mut warnings = Vec::new();
    for dependency in host.dependencies("dependencies", root) {
        let name = dependency.package;
        let is_old = !dependency.allows("5") && ["3", "4"].iter().any(|old| dependency.allows(old));
        if name == "utoipa" && package.derives_utoipa && is_old {
            let message = "the schemas of generated types need utoipa 5: an older release cannot \
                follow their `$ref`s";
            warnings.push(place().warning(message).help("move to utoipa 5"));
        }
        // A module's advice has the whole line. In a crate's manifest, this one is inherited.
        let is_other_runtime =
            name != wanted && Kube::ALL.iter().any(|it| it.runtime_package() == name);
        if is_other_runtime && package.layout == Layout::Crate {
            let message = format!("`{name}` is not for kube {}, as the code is", site.kube);
            let help =
                format!("in [workspace.dependencies], give `{RUNTIME}` the package `{wanted}`");
            warnings.push(place().warning(message).help(help));
        }
    }
    warnings
}

fn list_as_member(workspace: &Workspace, out: &Path) -> Option<String> {
    let root = &workspace.root.folder;
    let (member, file) = (paths::relative(out, root), paths::shown(&root.join("Cargo.toml"), out));
    (!workspace.has_member(out))
        .then(|| format!("add {member:?} to the workspace's `members` in {}", file.display()))
}

fn add_dependencies(missing: &Table, site: &Site, out: &Path) -> String {
    let mut step = match &site.host {
        Some(host) => {
            let file = paths::shown(&host.folder.join("Cargo.toml"), out);
            format!("put this under [dependencies] in {}:\n{missing}", file.display())
        }
        None => format!(
            "put this under [dependencies]:\n{missing}# No package holds {}, so paths count from there.\n",
            out.display()
        ),
    };
    let source = |entry: &Item| ["path", "git"].iter().any(|key| entry.get(key).is_some());
    if missing.get(RUNTIME).is_some_and(|entry| !source(entry)) && has_other_source(site) {
        step += "# Keep the runtime's present source. If that is `workspace = true`, change the version in [workspace.dependencies].\n";
    }
    if missing.contains_key("k8s-openapi") {
        step += "# A program also gives k8s-openapi a version feature, such as \"latest\".";
    }
    step.trim_end().to_owned()
}

/// The entries that a module's package lacks, or has in a form that will not do.
fn missing_dependencies(package: &Package, site: &Site) -> Table {
    let mut missing = manifest::dependencies(package, site);
    let Some((host, (workspace, _))) = site.host.as_ref().zip(site.workspace.as_ref()) else {
        return missing;
    };
    for present in host.dependencies("dependencies", &workspace.root) {
        if present.key != RUNTIME || serves(&present, package, site) {
            missing.remove(present.key);
        } else if let Some(entry) = missing.get_mut(RUNTIME) {
            // The new line replaces this one, whose features another module may need.
            let mut features = package.runtime_features.clone();
            let enabled = enabled_features(&present).into_iter();
            features.extend(enabled.filter(|it| it != "default" && copy::has_feature(it)));
            features.extend(
                site.passes_version_to_copy(package).then(|| manifest::VERSION_FEATURE.to_owned()),
            );
            if !features.is_empty() {
                entry["features"] = value(Array::from_iter(features));
                entry.as_inline_table_mut().into_iter().for_each(|entry| entry.fmt());
            }
        }
    }
    missing
}

/// Whether a package's dependency on the runtime is one that the module builds against.
fn serves(present: &Dependency<'_>, package: &Package, site: &Site) -> bool {
    // The real runtime for this kube always will do: the package may need it for a build script or the macro.
    let is_right_source = present.package == site.kube.runtime_package()
        || site.copy.as_ref().is_some_and(|copy| {
            present.package == copy.package() && present.path.as_ref() == Some(&copy.folder)
        });
    let enabled = enabled_features(present);
    is_right_source
        && present.allows(RELEASE)
        && enabled.iter().all(|feature| is_known(feature, present))
        && package.runtime_features.iter().all(|it| turns_on(&enabled, it))
}

/// Whether one of `features` is `wanted`, or implies it, as `admission` does `conversion`.
fn turns_on(features: &[String], wanted: &str) -> bool {
    features
        .iter()
        .any(|it| it == wanted || copy::feature(it).is_some_and(|more| turns_on(&more, wanted)))
}

fn is_known(feature: &str, present: &Dependency<'_>) -> bool {
    copy::has_feature(feature)
        || (feature == manifest::VERSION_FEATURE && copy::is_copy(present.package))
}

/// The features that a dependency on the runtime lists, with the real runtime's defaults.
fn enabled_features(present: &Dependency<'_>) -> Vec<String> {
    let has_defaults = present.has_defaults || present.features.contains(&"default");
    let defaults =
        copy::feature("default").filter(|_| has_defaults && !copy::is_copy(present.package));
    present
        .features
        .iter()
        .map(|feature| (*feature).to_owned())
        .chain(defaults.unwrap_or_default())
        .collect()
}

/// Whether the user has given the runtime a source of their own, in place of a registry.
fn has_other_source(site: &Site) -> bool {
    let root = site.workspace.as_ref().map(|(workspace, _)| &workspace.root);
    root.into_iter().chain(&site.host).any(|manifest| {
        let is_given = |key: &&str| manifest.get(&["dependencies", RUNTIME, key]).is_some();
        manifest.get(&["patch", "crates-io", RUNTIME]).is_some()
            || ["path", "git", "registry", "workspace"].iter().any(is_given)
    })
}

fn unpublished_runtime() -> Diagnostic {
    let message = format!(
        "`runtime = \"crate\"` needs {RUNTIME} {RELEASE} in a registry, and crdsmith is not published in one"
    );
    Place::default().warning(message).help(
        "publish it in your own, or use the default copy, `--runtime-git <URL>` or `--runtime-path <DIR>`",
    )
}

/// The shared copies of other releases that no member depends on. They are not removed, because a
/// package outside the workspace, or one that is not listed yet, still may.
fn unused_copies(workspace: &Workspace, site: &Site, out: &Path) -> Vec<Diagnostic> {
    let root = &workspace.root;
    let users: Vec<&Manifest> = workspace.members.iter().chain(&site.host).collect();
    let in_use = users.iter().flat_map(|it| it.all_dependencies(root)).filter_map(|it| it.path);
    let in_use: Vec<_> = in_use.collect();
    let names = fs::read_dir(&root.folder).into_iter().flatten().flatten();
    let names = names.filter_map(|entry| entry.file_name().into_string().ok());
    let mut unused: Vec<_> = names
        .filter(|name| {
            name.starts_with(&format!("{RUNTIME}-")) && *name != copy::shared_folder(site.kube)
        })
        .map(|name| root.folder.join(name))
        .filter(|folder| folder.join(RECORD_FILE).exists() && !in_use.contains(folder))
        .collect();
    unused.sort();
    let warn = |folder: &std::path::PathBuf| {
        Place::file(paths::shown(folder, out))
            .warning("no member of the workspace uses this copy of the runtime any more, which is for another release")
            .help("delete the folder")
    };
    unused.iter().map(warn).collect()
}
