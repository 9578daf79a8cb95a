//! A folder of CRDs, with objects that an API server has judged.

use crate::{Options, files};
use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Fixes the order of the catalogue, and so which projects each sample has.
const SEED: u64 = 20_270_102;

/// A folder that holds `crds.yaml` and `cases.jsonl`.
pub struct Project {
    /// The folder's name.
    pub name: String,
    /// The folder's absolute path.
    pub folder: PathBuf,
}

/// One version of one kind.
#[derive(Clone, PartialEq)]
pub struct Kind {
    /// The API group.
    pub group: String,
    /// The version's name.
    pub version: String,
    /// The kind's name.
    pub name: String,
    /// Whether the server stores objects in this version.
    pub storage: bool,
    /// The YAML of the CRD that declares it.
    pub crd: Rc<str>,
}

impl Kind {
    /// The `apiVersion` of its objects.
    pub fn api_version(&self) -> String {
        format!("{}/{}", self.group, self.version)
    }

    /// The name of its group's module.
    pub fn group_module(&self) -> String {
        self.group.replace(['.', '-'], "_")
    }

    /// Its CRD with no other version, and so with no need of a webhook.
    pub fn crd_alone(&self) -> Result<Value> {
        let mut crd: Value = serde_saphyr::from_str(&self.crd)?;
        let versions = crd["spec"]["versions"].as_array_mut().context("a CRD has no versions")?;
        versions.retain(|version| version["name"] == self.version);
        versions.iter_mut().for_each(|version| version["storage"] = true.into());
        crd["spec"]["conversion"] = json!({"strategy": "None"});
        crd.as_object_mut().map(|crd| crd.remove("status"));
        Ok(crd)
    }

    /// Whether `object` is of this kind and version.
    pub fn describes(&self, object: &Value) -> bool {
        object["kind"] == self.name && object["apiVersion"] == self.api_version()
    }
}

/// An object and the server's answer to it.
#[derive(Deserialize)]
pub struct Case {
    /// What was sent.
    pub object: Value,
    accepted: bool,
    stored: Option<Value>,
}

// Schemas are skipped, because on Linux a child's peak memory starts from this process's.
#[derive(Deserialize)]
struct Crd {
    spec: Spec,
}

#[derive(Deserialize)]
struct Spec {
    group: String,
    names: Names,
    versions: Vec<Version>,
}

#[derive(Deserialize)]
struct Names {
    kind: String,
}

#[derive(Deserialize)]
struct Version {
    name: String,
    storage: bool,
}

/// The entries of a folder, in an order that is random but always the same.
pub fn shuffled_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().with_context(|| format!("cannot list {}", folder.display()))?;
    let mut paths: Vec<_> = entries.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    paths.sort();
    fastrand::Rng::with_seed(SEED).shuffle(&mut paths);
    Ok(paths)
}

impl Project {
    /// Makes a project in the work folder, of files with one CRD each.
    pub fn of_files<'a>(
        options: &Options,
        name: &str,
        crds: impl Iterator<Item = &'a PathBuf>,
    ) -> Result<Self> {
        let texts = crds.map(|path| files::read(path)).collect::<Result<Vec<_>>>()?;
        let folder = options.work.join(name);
        files::write(&folder.join("crds.yaml"), &texts.join("\n---\n"))?;
        Self::open(&folder)
    }

    /// Finds the project in `folder`.
    pub fn open(folder: &Path) -> Result<Self> {
        let folder =
            folder.canonicalize().with_context(|| format!("cannot open {}", folder.display()))?;
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, folder })
    }

    /// The projects in the folders of `parent`, in an order that is random but always the same.
    pub fn shuffled(parent: &Path) -> Result<Vec<Self>> {
        let folders = shuffled_files(parent)?;
        let mut projects: Vec<_> =
            folders.iter().map(|it| Self::open(it)).collect::<Result<_>>()?;
        projects.retain(|project| project.crds().exists());
        Ok(projects)
    }

    /// The size of the file of CRDs.
    pub fn bytes(&self) -> u64 {
        self.crds().metadata().map_or(0, |file| file.len())
    }

    /// The file of CRDs.
    pub fn crds(&self) -> PathBuf {
        self.folder.join("crds.yaml")
    }

    /// Every version of every kind.
    pub fn kinds(&self) -> Result<Vec<Kind>> {
        let mut kinds = Vec::new();
        let has_crd = |text: &&str| text.contains("CustomResourceDefinition");
        for document in files::read(&self.crds())?.split("\n---\n").filter(has_crd) {
            let Crd { spec } = serde_saphyr::from_str(document)
                .with_context(|| format!("cannot parse {}", self.crds().display()))?;
            let crd = Rc::<str>::from(format!("{document}\n"));
            kinds.extend(spec.versions.into_iter().map(|version| Kind {
                group: spec.group.clone(),
                version: version.name,
                name: spec.names.kind.clone(),
                storage: version.storage,
                crd: crd.clone(),
            }));
        }
        Ok(kinds)
    }

    /// The objects that the server accepted, as it stored them.
    pub fn stored(&self) -> Result<Vec<Value>> {
        Ok(self.accepted()?.into_iter().map(|case| case.stored.unwrap_or(case.object)).collect())
    }

    /// The cases that the server accepted.
    pub fn accepted(&self) -> Result<Vec<Case>> {
        let path = self.folder.join("cases.jsonl");
        let mut cases: Vec<Case> = serde_json::Deserializer::from_str(&files::read(&path)?)
            .into_iter()
            .collect::<Result<_, _>>()
            .with_context(|| format!("cannot parse {}", path.display()))?;
        cases.retain(|case| case.accepted);
        Ok(cases)
    }
}
