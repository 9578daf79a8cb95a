//! Files, folders and standard input to manifests. This is the only stage that reads.

mod files;
mod origin;
mod yaml;

use std::{path::PathBuf, sync::Arc};

use serde::Deserialize;
use serde_json::Value;

pub(crate) use self::files::read_text;
pub(crate) use self::origin::{Origin, Step};
use self::yaml::Document;
use crate::{Diagnostic, Diagnostics, Place, parallel};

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
    let found = files::read_all(inputs, diagnostics);
    let documents = found.sources.iter().flat_map(yaml::split).collect();
    let mut manifests = Vec::new();
    for result in parallel::map(documents, read_document) {
        match result {
            Ok(crds) => manifests.extend(crds),
            Err(error) => diagnostics.push(error),
        }
    }
    if manifests.is_empty() && !diagnostics.has_errors() {
        diagnostics.push(no_crds(inputs));
    }
    Loaded { manifests, read: found.read }
}

fn read_document(document: Document) -> Result<Vec<Manifest>, Diagnostic> {
    // Folders hold other files too, such as a chart's templates, and those need not parse.
    if document.source.found_in_folder && !document.source.mentions_crds {
        return Ok(Vec::new());
    }
    let value = document.parse()?;
    let mut crds = Vec::new();
    collect(value, Origin::new(Arc::new(document)), &mut crds);
    Ok(crds)
}

fn collect(mut value: Value, origin: Origin, crds: &mut Vec<Manifest>) {
    let kind = value["kind"].as_str().unwrap_or_default().to_owned();
    if kind == "CustomResourceDefinition" {
        crds.push(Manifest { value, origin });
    } else if let Value::Array(items) = value {
        for (index, item) in items.into_iter().enumerate() {
            collect(item, origin.index(index), crds);
        }
    } else if kind == "List" || kind == "CustomResourceDefinitionList" {
        let mut items = value["items"].take();
        if kind != "List" {
            // The server leaves the type out of the items of a typed list.
            for item in items.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut)
            {
                item.entry("apiVersion").or_insert(value["apiVersion"].clone());
                item.entry("kind").or_insert("CustomResourceDefinition".into());
            }
        }
        collect(items, origin.key("items"), crds);
    }
}

fn no_crds(inputs: &[Input]) -> Diagnostic {
    let names: Vec<_> = inputs.iter().map(files::name_of).collect();
    if names.is_empty() {
        return Place::default()
            .error("there is no input")
            .help("name the files or folders that hold your CRDs");
    }
    Place::default()
        .error(format!("no CustomResourceDefinition was found in {}", names.join(", ")))
        .help("give files that hold `kind: CustomResourceDefinition`; for a Helm chart, give the output of `helm template --include-crds`")
}
