//! Files, folders and standard input to manifests. This is the only stage that reads.
//!
//! `search` finds files, and `files` makes each a `source` of text. That is split into `document`s,
//! and each is parsed to a `tape`. From there [`load`] gathers the CRDs, all at once: `extract` picks
//! them out, and `filter` sets aside patches and templates. The crate `crdsmith-manifests` uses the
//! same parts to stream resources of any kind.

pub mod document;
pub mod explain;
pub mod extract;
pub mod fetched;
pub mod files;
pub mod filter;
mod input;
mod json;
pub mod kustomize;
pub mod limits;
mod names;
mod origin;
mod outline;
mod packed;
mod patterns;
mod scalar;
pub mod search;
mod secrets;
pub mod source;
pub mod tape;
pub mod template;

use std::{collections::BTreeSet, path::PathBuf, sync::Arc};

pub(crate) use self::explain::pasted_mark;
pub use self::files::read_text;
pub use self::filter::LoadScope;
pub use self::input::Input;
use self::limits::{Budget, Limit, Overdrawn};
pub use self::names::CRD_KIND;
pub(crate) use self::names::CrdNames;
pub use self::origin::Origin;
pub use self::outline::Outline;
pub use self::packed::{Manifest, Need, Packed};
pub use self::patterns::{Excluded, absolute};
pub use self::secrets::KnownKinds;
use self::tape::{ParseFault, Tape};
use self::{document::Document, files::InputReader};
use crate::diagnostic::{Diagnostic, Diagnostics, Place};
use crate::parallel;

/// What [`load`] found.
pub struct Loaded {
    /// The CRDs, which have not been checked yet.
    pub crds: Vec<Packed>,
    /// Every file and folder that was read.
    pub read: Vec<PathBuf>,
}

/// Finds every CRD in the inputs, and passes over other resources.
pub fn load(inputs: &[Input], scope: &LoadScope<'_>, diagnostics: &mut Diagnostics) -> Loaded {
    let budget = Budget::default();
    let InputReader { sources, read, patches, .. } =
        InputReader::read(inputs, &scope.excluded, &budget, diagnostics);
    let is_blank = sources.iter().all(|source| source.text.trim().is_empty());
    let (crds, other_kinds) = find_crds(&sources, &patches, scope, &budget, diagnostics);
    if crds.is_empty() && !diagnostics.has_errors() {
        diagnostics.push(no_crds(inputs, is_blank, other_kinds));
    }
    Loaded { crds, read }
}

/// The CRDs in texts that have been read, and the kinds of their other resources.
fn find_crds(
    sources: &[Arc<source::SourceText>],
    patches: &kustomize::Patches,
    scope: &LoadScope<'_>,
    budget: &Budget,
    diagnostics: &mut Diagnostics,
) -> (Vec<Packed>, BTreeSet<String>) {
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
    let parsed = parse(documents, budget, diagnostics);
    let extracted = parallel::map_shallow(parsed, |(document, tape)| match tape {
        Ok(tape) => extract::extract(document, tape),
        Err(error) => {
            extract::Extracted { crds: vec![Packed::broken(document, error)], ..Default::default() }
        }
    });
    let (mut crds, mut xrds, mut other_kinds) = (Vec::new(), Vec::new(), BTreeSet::new());
    for found in extracted {
        crds.extend(found.crds);
        xrds.extend(found.xrds);
        other_kinds.extend(found.other_kinds);
        diagnostics.extend(found.diagnostics);
    }
    let crds = filter::usable_crds(crds, patches, scope, diagnostics);
    diagnostics.extend(filter::composites(xrds, &crds, scope));
    (crds, other_kinds)
}

/// Each document's tape, or what is wrong with it. Returns nothing if the run's budget is spent.
fn parse(
    documents: Vec<Document>,
    budget: &Budget,
    diagnostics: &mut Diagnostics,
) -> Vec<(Arc<Document>, Result<Tape, Diagnostic>)> {
    let results = parallel::map_shallow(documents, |document| {
        if budget.is_overdrawn() {
            return Err(None);
        }
        let tape = match document.parse(budget) {
            Ok(tape) => Ok(tape),
            Err(fault @ (ParseFault::Overdrawn(_), _)) => {
                return Err(explain::fault(&document, fault));
            }
            Err(fault) => Err(explain::fault(&document, fault).ok_or(None)?),
        };
        Ok((Arc::new(document), tape))
    });
    let parsed = results.into_iter().map(|it| it.map_err(|error| diagnostics.extend(error)));
    let parsed = parsed.flatten().collect();
    if budget.is_overdrawn() { Vec::new() } else { parsed }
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
            "a folder is searched for .yaml, .yml and .json files with `kind: CustomResourceDefinition`, less hidden and generated ones",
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
