//! Cuts files that have been fetched down to their CRDs.

use std::collections::BTreeMap;
use std::path::Path;

use super::files::InputReader;
use super::limits::Budget;
use super::{LoadScope, Need, Packed};
use crate::Diagnostics;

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
    let mut documents = BTreeMap::<String, Vec<CrdText>>::new();
    for crd in super::find_crds(&sources, &patches, scope, &budget, diagnostics).0 {
        let file = crd.document.source.name.clone();
        if let Some(text) = text_of(crd, diagnostics) {
            documents.entry(file).or_default().push(text);
        }
    }
    documents.into_iter().map(|(file, documents)| (file, joined(&documents))).collect()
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
    Some(CrdText { text: format!("{:#}", crd.unpack(diagnostics)?.value), is_json: true })
}

fn joined(documents: &[CrdText]) -> String {
    let (mut file, is_all_json) = (String::new(), documents.iter().all(|it| it.is_json));
    for CrdText { text, is_json } in documents {
        if !is_all_json && !file.is_empty() && !text.starts_with("---") {
            file += "---\n";
        }
        if *is_json { file.extend([text.trim(), "\n"]) } else { file += text }
    }
    file
}
