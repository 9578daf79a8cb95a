//! Checks the package of a build script or the macro. Its author, and not crdsmith, names the runtime.

use std::path::Path;

use super::cargo::{KubeUse, KubeUses, Manifest, Workspace};
use super::copy::RUNTIME;
use crate::{Diagnostic, Kube, Located, Place};

/// Fails unless the package in `folder`, its runtime and the setting agree on a release of kube.
pub(super) fn check_kube(folder: &Path, setting: Option<&Located<Kube>>) -> Result<(), Diagnostic> {
    let Some(package) = Manifest::read(folder)? else { return Ok(()) };
    let workspace = Workspace::of(folder, Some(&package))?;
    let root = workspace.as_ref().map_or(&package, |it| &it.root);
    let choose = |setting| {
        let mut uses = KubeUses::locked_in(root);
        uses.dependents.extend(KubeUse::of(&package, root));
        uses.choose(setting)
    };
    let Some(kube) = choose(setting)? else { return Ok(()) };
    let dependencies = package.dependencies("dependencies", root);
    let runtime = dependencies.iter().find(|it| it.key == RUNTIME).map(|it| it.package);
    let built_for = Kube::ALL.iter().find(|it| runtime == Some(&it.runtime_package()));
    let Some(&other) = built_for.filter(|it| **it != kube) else { return Ok(()) };
    // A package that allows several releases may use the runtime's.
    let runtimes = Located::from(other);
    if setting.is_none() && choose(Some(&runtimes)).is_ok() {
        return Ok(());
    }
    let message = format!("this package uses kube {kube}, and its {RUNTIME} is for kube {other}");
    let help = format!(
        "in the dependency `{RUNTIME}`, write `package = \"{}\"`. With a `path`, name the folder `runtime/{}`",
        kube.runtime_package(),
        kube.runtime_folder().unwrap_or_default(),
    );
    Err(Place::file(package.folder.join("Cargo.toml")).error(message).help(help))
}
