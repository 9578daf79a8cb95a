//! Files, folders and standard input to manifests. This is the only stage that reads.
//!
//! `search` finds files, and `files` makes each a `source` of text. That is split into `document`s,
//! and each is parsed to a `tape`. From there [`load`] gathers the CRDs, all at once, while
//! `objects` streams resources of any kind.

mod document;
mod explain;
mod extract;
mod files;
mod json;
mod limits;
#[cfg(feature = "cli")]
pub(crate) mod objects;
mod origin;
mod scalar;
mod search;
mod source;
mod tape;
mod template;

use std::path::{Path, PathBuf};
use std::{collections::BTreeSet, sync::Arc};

use serde::Deserialize;
use serde_json::Value;

pub(crate) use self::explain::pasted_mark;
pub(crate) use self::extract::Packed;
pub(crate) use self::files::read_text;
use self::limits::{Budget, Limit, Overdrawn};
pub(crate) use self::origin::Origin;
use self::{document::Document, files::Reader, tape::Tape};
use crate::{Diagnostic, Diagnostics, Place, parallel};

const CRD_KIND: &str = "CustomResourceDefinition";

/// A source of CRDs.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "PathBuf")]
#[non_exhaustive]
pub enum Input {
    /// A YAML or JSON file, or a folder to search for them.
    Path(PathBuf),
    /// Standard input.
    Stdin,
    /// YAML or JSON that is already in memory.
    Text {
        /// What to call it in messages.
        name: String,
        /// The YAML or JSON.
        text: String,
    },
}

impl Input {
    /// The file or folder, if it is one.
    pub(crate) fn path(&self) -> Option<&Path> {
        if let Self::Path(path) = self { Some(path) } else { None }
    }

    fn name(&self) -> String {
        match self {
            Self::Path(path) => path.display().to_string(),
            Self::Stdin => "<stdin>".to_owned(),
            Self::Text { name, .. } => name.clone(),
        }
    }
}

impl<P: Into<PathBuf>> From<P> for Input {
    fn from(path: P) -> Self {
        Self::Path(path.into())
    }
}

/// A CRD as it was written, not yet checked.
pub(crate) struct Manifest {
    pub value: Value,
    pub origin: Origin,
}

/// What [`load`] found.
pub(crate) struct Loaded {
    pub manifests: Vec<Manifest>,
    /// Every file and folder that was read.
    pub read: Vec<PathBuf>,
}

/// Reads every CRD in the inputs, and passes over other resources.
pub(crate) fn load(inputs: &[Input], diagnostics: &mut Diagnostics) -> Loaded {
    let (crds, read) = find(inputs, diagnostics);
    Loaded { manifests: unpack(crds, diagnostics), read }
}

/// The second half of [`load`].
pub(crate) fn unpack(crds: Vec<Packed>, diagnostics: &mut Diagnostics) -> Vec<Manifest> {
    let unpacked = parallel::map_shallow(crds, |crd| {
        let mut problems = Diagnostics::default();
        (crd.unpack(&mut problems), problems)
    });
    let (manifests, problems): (Vec<_>, Vec<_>) = unpacked.into_iter().unzip();
    diagnostics.extend(problems.into_iter().flatten());
    manifests.into_iter().flatten().collect()
}

/// The first half of [`load`], for a caller that needs only some of the CRDs. It also returns every
/// file and folder that was read.
pub(crate) fn find(inputs: &[Input], diagnostics: &mut Diagnostics) -> (Vec<Packed>, Vec<PathBuf>) {
    let budget = Budget::default();
    let Reader { sources, read, .. } = Reader::read(inputs, &budget, diagnostics);
    let is_blank = sources.iter().all(|source| source.text.trim().is_empty());
    let mut documents = Vec::new();
    for source in sources.iter().take_while(|_| !budget.is_overdrawn()) {
        let found = document::split(source, Limit::Documents.most() + 1);
        if let Err(Overdrawn::Here(limit)) = budget.spend(Limit::Documents, found.len()) {
            diagnostics.push(limit.error(Place::file(&source.name)));
        }
        documents.extend(found);
    }
    documents.retain(|it| !it.source.found_in_folder || files::may_hold_crds(it.text()));

    // Every document is measured before any is expanded.
    let tapes = parse(documents, &budget, diagnostics);
    let (mut crds, mut fragments, mut other_kinds) = (Vec::new(), Vec::new(), BTreeSet::new());
    for found in parallel::map_shallow(tapes, |(document, tape)| extract::extract(document, tape)) {
        crds.extend(found.crds);
        fragments.extend(found.fragments);
        other_kinds.extend(found.other_kinds);
        diagnostics.extend(found.diagnostics);
    }
    skip_patches(fragments, &mut crds, diagnostics);
    if crds.is_empty() && !diagnostics.has_errors() {
        diagnostics.push(no_crds(inputs, is_blank, other_kinds));
    }
    (crds, read)
}

/// Returns nothing if a limit is passed.
fn parse(
    documents: Vec<Document>,
    budget: &Budget,
    diagnostics: &mut Diagnostics,
) -> Vec<(Arc<Document>, Tape)> {
    if budget.is_overdrawn() {
        return Vec::new();
    }
    let results = parallel::map_shallow(documents, |document| {
        if budget.is_overdrawn() {
            return Err(None);
        }
        match document.parse(budget) {
            Ok(tape) => Ok((Arc::new(document), tape)),
            Err(fault) => Err(explain::fault(&document, fault)),
        }
    });
    let (mut tapes, mut errors) = (Vec::new(), Vec::<Diagnostic>::new());
    for result in results {
        match result {
            Ok(tape) => tapes.push(tape),
            Err(error) => errors.extend(error),
        }
    }
    // A template is one mistake, however many documents it has.
    errors.dedup_by(|a, b| {
        template::is_unrendered(a) && template::is_unrendered(b) && a.place.file == b.place.file
    });
    diagnostics.extend(errors);
    if budget.is_overdrawn() { Vec::new() } else { tapes }
}

/// A part of a CRD whose whole is there too is a patch. Any other is left for the checks to refuse.
fn skip_patches(fragments: Vec<Packed>, crds: &mut Vec<Packed>, diagnostics: &mut Diagnostics) {
    let name = |crd: &Packed| crd.text(&["metadata", "name"]).map(str::to_owned);
    let whole: BTreeSet<_> = crds.iter().filter_map(name).collect();
    for fragment in fragments {
        if name(&fragment).is_some_and(|name| whole.contains(&name)) {
            let warning = fragment.origin.warning("this is a patch to a CRD, and is not applied");
            diagnostics.push(warning.help("to apply it, give the output of `kustomize build`"));
        } else {
            crds.push(fragment);
        }
    }
}

fn no_crds(inputs: &[Input], is_blank: bool, other_kinds: BTreeSet<String>) -> Diagnostic {
    const MOST_LISTED: usize = 8;
    let list = |mut names: Vec<String>| {
        if names.len() > MOST_LISTED {
            names.splice(MOST_LISTED.., ["…".to_owned()]);
        }
        names.join(", ")
    };
    if inputs.is_empty() {
        let error = Place::default().error("there is no input");
        return error.help("name the files or folders that hold your CRDs");
    }
    let folders: Vec<_> = inputs.iter().filter_map(Input::path).filter(|it| it.is_dir()).collect();
    let (detail, help) = if folders.iter().any(|folder| folder.join("Chart.yaml").exists()) {
        (", which is a Helm chart".to_owned(), template::HELP)
    } else if !folders.is_empty() {
        (
            String::new(),
            "a folder is searched for .yaml, .yml and .json files with `kind: CustomResourceDefinition`",
        )
    } else if is_blank {
        (", which is empty".to_owned(), "check the command or the download that it came from")
    } else {
        let only = if other_kinds.is_empty() { "" } else { ", only " };
        (
            only.to_owned() + &list(other_kinds.into_iter().collect()),
            "give the definitions, not the objects: see `kubectl get crd <NAME> -o yaml` or `helm template --include-crds`",
        )
    };
    let names = list(inputs.iter().map(Input::name).collect());
    Place::default().error(format!("no {CRD_KIND} was found in {names}{detail}")).help(help)
}
