//! The objects as they are stored, which updates are judged against.

use std::collections::BTreeMap;
use std::path::Path;

use crdsmith_compiler::load::KnownKinds;
use crdsmith_compiler::schema::Crd;
use crdsmith_compiler::{Diagnostic, Diagnostics, Input};
use crdsmith_engine::Pointer;
use serde_json::Value;

use super::catalog::{Catalog, CatalogKind};
use crate::objects::{ManifestObject, Objects};

/// By group, kind and name, and then by namespace.
#[derive(Default)]
pub(super) struct Old(BTreeMap<[String; 3], BTreeMap<String, Copies>>);

/// The JSON text, which is a tenth of the size of a value, of one object in each file that has it.
/// A repository often has a folder for each cluster, with the same names in all of them.
type Copies = BTreeMap<String, String>;

fn identity(object: &ManifestObject<'_>) -> [String; 3] {
    [object.group(), object.kind, object.text(&["metadata", "name"])].map(str::to_owned)
}

impl Old {
    /// Of two in one file with one identity the later counts, as it would once both had been applied.
    pub fn read(
        inputs: &[Input],
        catalog: &Catalog<'_>,
        known_kinds: &KnownKinds,
        problems: &mut Diagnostics,
    ) -> Self {
        let mut old = Self::default();
        let record = |object: &ManifestObject<'_>| {
            let is_named = !object.text(&["metadata", "name"]).is_empty();
            (is_named && !object.is_patch && catalog.has(object.group(), object.kind)).then(|| {
                let namespace = object.text(&["metadata", "namespace"]).to_owned();
                (
                    identity(object),
                    namespace,
                    file_of(object),
                    object.to_value(&mut Vec::new()).to_string(),
                )
            })
        };
        Objects::read(inputs).for_each(known_kinds, record, |result| match result {
            Ok(Some((identity, namespace, file, json))) => {
                old.0.entry(identity).or_default().entry(namespace).or_default().insert(file, json);
            }
            Ok(None) => {}
            Err(problem) => problems.push(problem),
        });
        old
    }

    /// The old self of an object, as the server would serve it in the object's version.
    pub fn find(
        &self,
        object: &ManifestObject<'_>,
        kind: &CatalogKind<'_>,
    ) -> Result<Option<Value>, Diagnostic> {
        let CatalogKind { crd, has_webhook, .. } = *kind;
        let Some(copies) = self.pair(object, crd)? else { return Ok(None) };
        let json = nearest(copies, object)?;
        let mut old: Value = serde_json::from_str(json).map_err(|error| {
            object.place().error(format!("cannot use its old object: {error}")).help("flatten it")
        })?;
        // Without a webhook, the server converts by changing `apiVersion` alone.
        if has_webhook && old["apiVersion"] != object.api_version {
            let version = object.api_version.rsplit('/').next().unwrap_or_default();
            let error = object.fields().place(&Pointer::from_iter(["apiVersion"])).error(format!(
                "its old object is in {}, and only the CRD's webhook can convert that",
                old["apiVersion"]
            ));
            return Err(error.help(format!(
                "fetch it in this version: `kubectl get {}.{version}.{} -o yaml`",
                crd.plural, crd.group
            )));
        }
        old["apiVersion"] = object.api_version.into();
        if let (false, Some(metadata)) = (crd.namespaced, old["metadata"].as_object_mut()) {
            metadata.remove("namespace");
        }
        Ok(Some(old))
    }

    /// A manifest often leaves its namespace to `kubectl -n`, so one that is missing matches any.
    fn pair(&self, object: &ManifestObject<'_>, crd: &Crd) -> Result<Option<&Copies>, Diagnostic> {
        let Some(namesakes) = self.0.get(&identity(object)) else { return Ok(None) };
        let namespace = object.text(&["metadata", "namespace"]);
        if let Some(copies) = namesakes.get(namespace).or(namesakes.get("")) {
            Ok(Some(copies))
        } else if crd.namespaced && !namespace.is_empty() {
            Ok(None)
        } else if crd.namespaced && namesakes.len() > 1 {
            let error =
                object.fields().place(&Pointer::from_iter(["metadata", "name"])).error(format!(
                    "this object has no namespace, and `--old` has its name in {} namespaces",
                    namesakes.len()
                ));
            Err(error.help("set `metadata.namespace`, or give the old objects of one namespace"))
        } else {
            Ok(namesakes.values().next())
        }
    }
}

fn file_of(object: &ManifestObject<'_>) -> String {
    object.place().file.unwrap_or_default()
}

/// The copy whose file's path ends most like that of the object's own file.
fn nearest<'c>(copies: &'c Copies, object: &ManifestObject<'_>) -> Result<&'c String, Diagnostic> {
    let own = if copies.len() > 1 { file_of(object) } else { String::new() };
    let likeness = |file: &str| {
        let pairs = Path::new(file).iter().rev().zip(Path::new(&own).iter().rev());
        pairs.take_while(|(a, b)| a == b).count()
    };
    let best = copies.keys().map(|file| likeness(file)).max();
    let mut nearest = copies.iter().filter(|(file, _)| Some(likeness(file)) == best);
    let (file, json) = nearest.next().expect("an object is recorded with its file");
    match nearest.find(|(_, other)| *other != json) {
        None => Ok(json),
        Some((other, _)) => {
            let message =
                format!("`--old` has this object in both {file} and {other}, and they differ");
            Err(object.place().error(message).help("give the old objects of one cluster"))
        }
    }
}
