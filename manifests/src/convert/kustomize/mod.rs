//! Keeps what kustomize builds the same, while its objects move to another version.
//!
//! A kustomization names versions and fields: in targets, patches, replacements and field specs.
//! After a conversion those would select nothing, or set a field that is gone, and kustomize says
//! nothing of either. So before any object is converted:
//!
//! 1. `search` finds the kustomizations that may use the inputs, also those that are no input.
//! 2. `build` follows each as kustomize would, with the objects in their old version. It reads every
//!    file as a `setting`, which knows its place.
//! 3. For each step of a build, `select` finds the objects that the step applies to. `merge`,
//!    `operations` and `paths` then propose the step for the new version, and `trip` tries it: to do
//!    the old step and convert must give the same as to convert and do the new step.
//! 4. `decisions` gathers the new values and the errors. Each ties some files together, and the files
//!    that are tied are all overwritten, or none.
//!
//! `deployers` checks the patches that are written in the objects of Flux and Argo CD.

mod build;
mod decisions;
pub(super) mod deployers;
mod merge;
mod operations;
mod paths;
mod search;
mod select;
mod setting;
mod transformers;
mod trip;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crdsmith_compiler::Place;
use crdsmith_compiler::load::{Excluded, KnownKinds};

use self::{build::BuildConverter, decisions::FileGroup};
use super::{Batch, ConvertRequest, DocumentOutcome, kinds::TargetKinds};
use crate::objects::Rewritten;

/// What kustomizations mean for the inputs. Files and folders are known by their real paths.
pub(super) struct Kustomizations {
    /// The real path of each input, by its name.
    inputs: HashMap<PathBuf, PathBuf>,
    roles: Roles,
    /// The old and the new text of each file whose settings change.
    texts: BTreeMap<PathBuf, [String; 2]>,
    /// The groups of files that include an input.
    groups: Vec<FileGroup>,
    group_of: HashMap<PathBuf, usize>,
}

/// What kustomizations use each file for.
#[derive(Default)]
struct Roles {
    /// The folders that have a kustomization.
    folders: BTreeSet<PathBuf>,
    resources: BTreeSet<PathBuf>,
    /// Patches, transformers and the like, which hold no whole objects.
    settings: BTreeSet<PathBuf>,
}

impl Kustomizations {
    pub fn new(
        files: &[PathBuf],
        kinds: &TargetKinds<'_>,
        request: &ConvertRequest,
        excluded: &Excluded,
        known_kinds: &KnownKinds,
    ) -> Self {
        let real = files.iter().filter_map(|file| Some((file.clone(), file.canonicalize().ok()?)));
        let inputs = HashMap::from_iter(real);
        let names =
            HashMap::from_iter(inputs.iter().map(|(name, real)| (real.clone(), name.clone())));
        let mut builder = BuildConverter::new(kinds, request, known_kinds, &names);
        builder.build_all(search::kustomizations(files, request.in_place, excluded));
        // What does not parse may patch any of the inputs.
        let unparsed = std::mem::take(&mut builder.library.unparsed);
        if !unparsed.is_empty() {
            builder.decisions.hold(names.keys().cloned().collect(), unparsed);
        }
        let (roles, decisions) = builder.finish();
        let (texts, mut groups) = decisions.conclude();
        groups.retain(|group| group.files.iter().any(|file| names.contains_key(file)));
        for group in groups.iter_mut().filter(|_| request.in_place) {
            let left_out = group.changing.iter().filter(|file| !names.contains_key(*file));
            group.errors.extend(left_out.map(|file| {
                Place::file(setting::shown(file))
                    .error("kustomize combines this file with the inputs, so it must be converted with them")
                    .help("add it to the inputs")
            }));
        }
        let members = groups
            .iter()
            .enumerate()
            .flat_map(|(index, group)| group.files.iter().map(move |file| (file.clone(), index)));
        Self { group_of: members.collect(), inputs, roles, texts, groups }
    }

    /// Whether a kustomization uses an input as a patch, or for other settings.
    pub fn is_no_resource(&self, input: &Path) -> bool {
        self.inputs.get(input).is_some_and(|file| self.roles.settings.contains(file))
    }

    /// Whether no kustomization lists an input as a resource, though it lies below one or is called a patch.
    pub fn may_be_patch(&self, input: &Path) -> bool {
        let Some(file) = self.inputs.get(input) else { return false };
        let name = input.file_name().unwrap_or_default().to_string_lossy();
        let mut words = name.split(|it: char| !it.is_alphabetic());
        !self.roles.resources.contains(file)
            && (words.any(|word| word.eq_ignore_ascii_case("patch"))
                || file.ancestors().any(|folder| self.roles.folders.contains(folder)))
    }

    /// A batch for each group of files that are tied together, with its errors and no inputs yet.
    pub fn batches(&self) -> Vec<Batch> {
        let batch =
            |group: &FileGroup| Batch { inputs: Vec::new(), findings: group.errors.clone() };
        self.groups.iter().map(batch).collect()
    }

    /// Gives an input the new text of its settings, and returns the index of its batch, if it has one.
    pub fn complete(&self, input: &mut Rewritten<DocumentOutcome>) -> Option<usize> {
        let file = self.inputs.get(Path::new(&input.name))?;
        if let Some(texts) = self.texts.get(file) {
            [input.old, input.new] = texts.clone();
        }
        self.group_of.get(file).copied()
    }
}
