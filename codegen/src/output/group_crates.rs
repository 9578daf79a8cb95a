//! The code of the crates behind a facade. [`manifest`](super::manifest) writes their manifests.

use std::collections::BTreeSet;

use crdsmith_compiler::parallel;

use super::{File, conversions, kind_files, modules};
use crate::emit;
use crate::model::{Model, group_package};

/// The folder of the output that holds them.
pub(super) const FOLDER: &str = "groups";

/// What the crate of one API group needs of cargo.
#[derive(Debug)]
pub(super) struct GroupCrate {
    pub group: String,
    pub package: String,
    /// The facade's feature for it.
    pub feature: String,
    pub runtime_features: BTreeSet<&'static str>,
}

impl GroupCrate {
    /// Its folder, from the facade's.
    pub fn folder(&self) -> String {
        format!("{FOLDER}/{}", self.feature)
    }
}

/// The crates behind a facade, and their files. Any other model has none.
pub(super) fn render(facade: &Model<'_>) -> (Vec<GroupCrate>, Vec<File>) {
    let groups = facade.group_crates.iter().zip(&facade.units).collect();
    let rendered = parallel::map(groups, |(model, unit)| {
        let (code, feature) = (emit::emit(model), unit.feature.clone()?);
        let group = GroupCrate {
            group: unit.kinds.first()?.crd.group.clone(),
            package: group_package(facade.settings.crate_name(), &feature),
            feature,
            runtime_features: code.runtime_features,
        };
        let mut files = modules::files(code.root, model);
        files.extend(kind_files(model));
        files.extend(conversions::seed(model));
        let files = Vec::from_iter(files.into_iter().map(|file| file.within(&group.folder())));
        Some((group, files))
    });
    let (groups, files): (Vec<_>, Vec<_>) = rendered.into_iter().flatten().unzip();
    (groups, files.into_iter().flatten().collect())
}
