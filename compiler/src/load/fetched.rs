//! Cuts files that have been fetched down to their CRDs.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::files::InputReader;
use super::limits::Budget;
use super::{LoadScope, Need, Packed};
use crate::Diagnostics;
use crate::diagnostic::printable_json;

/// A file of another project.
pub struct FetchedFile {
    /// What messages call it.
    pub name: String,
    /// Its content.
    pub bytes: Vec<u8>,
    /// Whether the user named its folder and not the file, which then need not hold CRDs or be valid.
    pub found_in_folder: bool,
}

/// The text of each file that has CRDs, by its name, without its other resources.
///
/// A CRD that is a document of its own keeps its text, and one in a list is written as JSON.
pub fn only_crds(
    files: Vec<FetchedFile>,
    scope: &LoadScope<'_>,
    diagnostics: &mut Diagnostics,
) -> BTreeMap<String, String> {
    let budget = Budget::default();
    let mut reader = InputReader::new(&budget, diagnostics);
    for FetchedFile { name, bytes, found_in_folder } in files {
        let bytes = super::files::decode(bytes.as_slice(), bytes.len() as u64, &name);
        reader.add_bytes(Path::new(&name), bytes, found_in_folder);
    }
    let InputReader { sources, patches, .. } = reader;
    let mut documents = BTreeMap::<String, (String, Vec<CrdText>)>::new();
    for crd in super::find_crds(&sources, &patches, scope, &budget, diagnostics).0 {
        let (source, starts_file) =
            (Arc::clone(&crd.document.source), crd.document.span.range.start == 0);
        if let Some(text) = text_of(crd, diagnostics) {
            let heading =
                || if starts_file && !text.is_json { String::new() } else { heading(&source.text) };
            documents
                .entry(source.name.clone())
                .or_insert_with(|| (heading(), Vec::new()))
                .1
                .push(text);
        }
    }
    documents.into_iter().map(|(file, (heading, crds))| (file, joined(heading, &crds))).collect()
}

struct CrdText {
    text: String,
    is_json: bool,
}

fn text_of(crd: Packed, diagnostics: &mut Diagnostics) -> Option<CrdText> {
    // A broken CRD that the settings leave out is kept, so that they can go on naming it.
    if crd.origin.is_whole_document() && (crd.can_be_unpacked() || crd.need != Need::Whole) {
        let text = crd.document.text().replace("\r\n", "\n");
        return Some(CrdText { text, is_json: crd.document.span.is_json });
    }
    // With its control characters escaped, JSON is YAML too.
    Some(CrdText {
        text: printable_json(&format!("{:#}", crd.unpack(diagnostics)?.value)),
        is_json: true,
    })
}

/// The comments that a file begins with, which as a rule are its licence.
fn heading(file: &str) -> String {
    let lines = file.lines().take_while(|line| line.starts_with('#') || line.trim().is_empty());
    lines.skip_while(|line| line.trim().is_empty()).flat_map(|line| [line, "\n"]).collect()
}

fn joined(mut file: String, crds: &[CrdText]) -> String {
    if file.is_empty() && crds.len() > 1 && crds.iter().all(|crd| crd.is_json) {
        let items = Vec::from_iter(crds.iter().map(|crd| crd.text.trim())).join(",\n");
        return format!(
            "{{\"apiVersion\": \"v1\", \"kind\": \"List\", \"items\": [\n{items}\n]}}\n"
        );
    }
    for CrdText { text, is_json } in crds {
        if !file.is_empty() && !text.starts_with("---") {
            file += "---\n";
        }
        if *is_json { file.extend([text.trim(), "\n"]) } else { file += text }
    }
    file
}
