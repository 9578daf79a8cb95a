//! Where an output folder lies among the user's packages, and so where its runtime goes.
//!
//! | The output is | Its copy of the runtime is |
//! |---|---|
//! | A crate in a workspace | Shared, at the workspace's root |
//! | A module of a package | Shared, at the root of that package's workspace, or else of the package |
//! | Anything else | Its own, in the output folder |

use std::path::{Path, PathBuf};

use super::cargo::{Choice, KubeUse, KubeUses, Manifest, Workspace, is_version_feature};
use super::copy::{self, RuntimeCopy, Sharing};
use super::{Package, paths};
use crate::{Diagnostic, Kube, Layout, Place, Runtime, Settings};

/// The surroundings of an output folder.
#[derive(Debug)]
pub(super) struct Site {
    /// The absolute path of the output folder.
    pub out: PathBuf,
    /// The manifest on disk that depends on the runtime: the crate's own, or a module's package.
    pub host: Option<Manifest>,
    /// The workspace, and the Kubernetes version that it builds for.
    pub workspace: Option<(Workspace, Choice)>,
    /// The copy of the runtime, if the settings ask for one.
    pub copy: Option<RuntimeCopy>,
    /// The release of kube that the output is for.
    pub kube: Kube,
    /// Whether the settings or a manifest of the user's gave that release.
    pub is_users_kube: bool,
}

impl Site {
    /// The site of output that has nothing around it. This reads no file.
    pub fn alone(package: &Package, out: &Path) -> Self {
        let out = paths::absolute(out);
        let kube = package.kube.as_deref().copied().unwrap_or(Kube::NEWEST);
        let copy = package.copies_runtime().then(|| RuntimeCopy::own(&out, &package.name, kube));
        Self { out, host: None, workspace: None, copy, kube, is_users_kube: package.kube.is_some() }
    }

    /// Looks at what is around `out`, which need not exist yet.
    pub fn survey(package: &Package, out: &Path) -> Result<Self, Diagnostic> {
        let mut site = Self::alone(package, out);
        let workspace = if package.layout == Layout::Crate {
            // If it is broken, `sync` says so with better advice.
            site.host = Manifest::read(out).ok().flatten();
            // An empty `[workspace]` is how a user keeps a crate out of the one around it.
            Workspace::of(out, site.host.as_ref())?.filter(|Workspace { root, .. }| {
                root.folder != site.out || root.get(&["workspace", "members"]).is_some()
            })
        } else if package.layout == Layout::Module {
            site.host = Manifest::around(out)?;
            match &site.host {
                Some(host) => Workspace::of(&host.folder, Some(host))?
                    .or_else(|| Some(Workspace::rooted_at(host.clone()))),
                None => None,
            }
        } else {
            None
        };
        let uses = site.kube_uses(package, workspace.as_ref())?;
        site.is_users_kube |= uses.names_a_release();
        site.kube = uses.choose(package.kube.as_ref())?.unwrap_or(site.kube);
        match workspace {
            Some(workspace) => site.join(package, workspace),
            None => {
                site.copy = site.copy.map(|_| RuntimeCopy::own(&site.out, &package.name, site.kube))
            }
        }
        if let Some(copy) = &mut site.copy {
            if site.out.starts_with(&copy.folder) {
                let error = Place::file(out).error("the workspace's copy of the runtime goes here");
                return Err(error.help("choose another output folder"));
            }
            copy.keep_registry();
        }
        Ok(site)
    }

    fn kube_uses(
        &self,
        package: &Package,
        workspace: Option<&Workspace>,
    ) -> Result<KubeUses, Diagnostic> {
        // A crate is often kept in the folder of a package, or is excluded from the workspace around it.
        let outer = match workspace {
            None if package.layout == Layout::Crate => Workspace::above(&self.out)?,
            _ => None,
        };
        let workspace = workspace.or(outer.as_ref());
        let Some(root) = workspace.map(|it| &it.root).or(self.host.as_ref()) else {
            return Ok(KubeUses::default());
        };
        let mut uses = KubeUses::locked_in(root);
        let own = self.host.as_ref().and_then(|host| KubeUse::of(host, root));
        let list = if package.layout == Layout::Module {
            &mut uses.dependents
        } else {
            &mut uses.generated
        };
        list.extend(own);
        for member in workspace.into_iter().flat_map(|it| &it.members) {
            let mut paths = member.all_dependencies(root).into_iter().filter_map(|it| it.path);
            let list = if member.is_generated() || member.folder == self.out {
                &mut uses.generated
            } else if paths.any(|path| path == self.out) {
                &mut uses.dependents
            } else {
                &mut uses.neighbours
            };
            list.extend(KubeUse::of(member, root));
        }
        uses.neighbours.extend(KubeUse::shared(root));
        Ok(uses)
    }

    fn join(&mut self, package: &Package, workspace: Workspace) {
        let folder = workspace.root.folder.join(copy::shared_folder(self.kube));
        let existing = Manifest::read(&folder).ok().flatten();
        let others = Vec::from_iter(self.host.iter().chain(&existing));
        let choice = Choice::of(&workspace, &others, self.kube.k8s_openapi());
        if package.copies_runtime() {
            let is_default = existing
                .as_ref()
                .is_some_and(|copy| !copy.strings(&["features", "default"]).is_empty());
            let sharing = Sharing {
                version_feature: choice.feature.clone(),
                // A generated crate turns it on in every build of the workspace anyway. Modules do
                // not, and their package must stay free to choose another version later.
                is_default: is_default || package.layout == Layout::Crate,
            };
            let owner = self.owner(package, &workspace, existing.as_ref());
            self.copy = Some(RuntimeCopy::shared(folder, &owner, self.kube, sharing));
        }
        self.workspace = Some((workspace, choice));
    }

    /// The name that a shared copy's packages begin with.
    ///
    /// A workspace has no name, and its folder's differs from one checkout to the next. So the first
    /// output lends its name, and the copy keeps it for as long as anything remembers it: renaming
    /// the copy would break every other crate that depends on it.
    fn owner(&self, package: &Package, workspace: &Workspace, copy: Option<&Manifest>) -> String {
        let root = &workspace.root;
        let manifests = workspace.members.iter().chain(&self.host);
        let in_use = manifests.flat_map(|it| it.all_dependencies(root)).map(|it| it.package);
        let mut known = copy.and_then(Manifest::name).into_iter().chain(in_use);
        let host = self.host.as_ref().filter(|_| package.layout == Layout::Module);
        let first = root.name().or(host.and_then(Manifest::name)).unwrap_or(&package.name);
        known.find_map(copy::owner_of_shared).unwrap_or(first).to_owned()
    }

    /// The folder that paths in the dependency on the runtime count from.
    pub fn manifest_folder(&self, package: &Package) -> &Path {
        match &self.host {
            Some(host) if package.layout == Layout::Module => &host.folder,
            _ => &self.out,
        }
    }

    /// Whether a module's package is to turn on its Kubernetes version in the copy as well.
    ///
    /// The copy's k8s-openapi then still builds after the package has moved to another kube, and the
    /// copy's build script can say what is wrong.
    pub fn passes_version_to_copy(&self, package: &Package) -> bool {
        let Some((host, (workspace, _))) = self.host.as_ref().zip(self.workspace.as_ref()) else {
            return false;
        };
        let dependencies = host.dependencies("dependencies", &workspace.root);
        let mut features = dependencies
            .iter()
            .filter(|it| it.package == "k8s-openapi")
            .flat_map(|it| &it.features);
        package.layout == Layout::Module
            && self.copy.is_some()
            && features.any(|it| is_version_feature(it))
    }

    /// The copy of the runtime, if the output has it to itself.
    pub fn own_copy(&self) -> Option<&RuntimeCopy> {
        self.copy.as_ref().filter(|_| self.workspace.is_none())
    }
}

impl Package {
    fn copies_runtime(&self) -> bool {
        needs_copy(&self.runtime, self.layout)
    }
}

fn needs_copy(runtime: &Runtime, layout: Layout) -> bool {
    *runtime == Runtime::Copy && layout != Layout::Inline
}

/// Fails if the output needs a cargo feature that this build of the generator lacks.
pub(crate) fn check_features(settings: &Settings) -> Result<(), Diagnostic> {
    let (lacking, help) = if needs_copy(&settings.runtime, settings.layout)
        && !cfg!(feature = "runtime-copy")
    {
        (
            "has no copy of the runtime to write",
            "turn on the feature `runtime-copy` of `crdsmith`, or set `runtime` to another source",
        )
    } else if settings.webhook.is_some()
        && settings.layout == Layout::Crate
        && !cfg!(feature = "webhook")
    {
        ("cannot write a webhook's manifests", "turn on the feature `webhook` of `crdsmith`")
    } else {
        return Ok(());
    };
    Err(Place::default().error(format!("this build of crdsmith {lacking}")).help(help))
}

/// The folder of the package that a module in `out` belongs to.
#[cfg(feature = "cli")]
pub(crate) fn package_around(out: &Path) -> Result<Option<PathBuf>, Diagnostic> {
    Ok(Manifest::around(out)?.map(|manifest| manifest.folder))
}
