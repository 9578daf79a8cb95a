//! Rewrites manifests to another version, by running the engine's data directly.
//!
//! `kinds` compiles the CRDs that have that version, with the config's rules. `object` converts one
//! object and says what a person must look at, for which it converts the result back and compares.
//! `changes` finds the rule that is the cause of a loss.
//! `misfits`, `defaults` and `patches` handle what a manifest may have and a stored object may not:
//! values of a wrong type, fields left to defaults, and being only a patch.
//! `text` then edits the document that the object was written in, and `file` stores the result.
//! `kustomize` runs first, and converts or refuses all that kustomizations do to those objects.

mod changes;
mod defaults;
mod file;
mod kinds;
mod kustomize;
mod misfits;
mod object;
mod patches;
mod stand_in;
mod text;

use std::collections::HashMap;
use std::path::PathBuf;

use crdsmith_compiler::arena::Arena;
use crdsmith_compiler::load::Excluded;
use crdsmith_compiler::{Diagnostics, Input, Settings};
use crdsmith_engine::{Pointer, Segment};
use serde_json::Value;

pub use self::file::overwrite;
use self::kinds::TargetKinds;
use self::kustomize::{Kustomizations, deployers};
use self::object::ConvertedObject;
use crate::objects::{DocumentLayout, ManifestObject, Objects, Rewritten, WrittenDocument};

/// What to convert, and how.
pub struct ConvertRequest {
    /// The manifests to convert.
    pub manifests: Vec<Input>,
    /// These replace the CRDs of the same kind in the settings.
    pub crds: Vec<Input>,
    /// The paths to leave out of both.
    pub exclude_paths: Vec<PathBuf>,
    /// The config, with the conversion rules.
    pub settings: Settings,
    /// A version's name, or an `apiVersion` to leave other groups alone.
    pub to: String,
    /// Leaves out what would be carried, with a warning in place of an error.
    pub drop_carried: bool,
    /// Makes a warning of each cause for which the server would refuse a result.
    pub allow_invalid: bool,
    /// Whether the files are to be overwritten, so that others that depend on them matter.
    pub in_place: bool,
}

/// What became of one document.
#[derive(Default)]
pub struct DocumentOutcome {
    /// How many objects were converted.
    pub converted: usize,
    /// How many objects were left as they are.
    pub others: usize,
    /// An error among these means that the new text is not fit to replace the old.
    pub findings: Diagnostics,
    /// Whether it has a refused patch of Flux or Argo CD, which may be for an object in any file.
    pub holds_all_files: bool,
}

/// Inputs that are all to be overwritten, or none: one file, or several that kustomize combines.
#[derive(Default)]
pub struct Batch {
    /// Each input, with its old and new text.
    pub inputs: Vec<Rewritten<DocumentOutcome>>,
    /// What is wrong with the way in which they are combined.
    pub findings: Diagnostics,
}

/// Gives `take` each input with its new text.
///
/// # Errors
///
/// If the CRDs or the rules cannot be used. Nothing has been taken then.
pub fn convert(request: &ConvertRequest, mut take: impl FnMut(Batch)) -> Result<(), Diagnostics> {
    let mut problems = Diagnostics::default();
    // What is wrong with these is reported where the CRDs are read.
    let excluded = Excluded::new(&request.exclude_paths, &mut Diagnostics::default());
    let mut objects = Objects::read_to_rewrite(&request.manifests, &excluded);
    let included = objects.crds(&mut problems);
    let (crds, known_kinds) = kinds::crds(request, included, &mut problems);
    let arena = Arena::default();
    let kinds =
        (!problems.has_errors()).then(|| TargetKinds::new(&crds, request, &arena, &mut problems));
    // `generate` and `lint` give the warnings about CRDs.
    let mut errors = problems.into_errors_and_warnings().0;
    errors.stop_on_error()?;
    let Some(kinds) = kinds else { return Ok(()) };

    let survey = Kustomizations::new(objects.files(), &kinds, request, &excluded, &known_kinds);
    objects.mark_patches(|file| survey.is_no_resource(file));
    let mut batches = survey.batches();
    let work = |document: &WrittenDocument<'_>| {
        rewrite(document, &kinds, request, survey.may_be_patch(document.file.as_ref()))
    };
    let mut holds_all_files = false;
    objects.rewrite(&known_kinds, work, |mut input| {
        let holds = input.results.iter().any(|outcome| outcome.holds_all_files);
        holds_all_files |= holds;
        let batch = survey.complete(&mut input);
        // No file is overwritten until the last has been read, since that one may hold them all.
        let waits = request.in_place && (holds || input.old != input.new);
        match batch {
            Some(batch) if request.in_place => batches[batch].inputs.push(input),
            _ if waits => batches.push(Batch { inputs: vec![input], ..Batch::default() }),
            _ => take(Batch { inputs: vec![input], ..Batch::default() }),
        }
    });
    if holds_all_files {
        let mut all = Batch::default();
        for Batch { inputs, findings } in batches {
            all.inputs.extend(inputs);
            all.findings.extend(findings);
        }
        batches = vec![all];
    }
    batches.into_iter().for_each(take);
    Ok(())
}

fn rewrite(
    document: &WrittenDocument<'_>,
    kinds: &TargetKinds<'_>,
    request: &ConvertRequest,
    may_be_patch: bool,
) -> (Option<String>, DocumentOutcome) {
    let refusals = document.objects.iter().flat_map(|object| deployers::refusals(object, kinds));
    let mut findings = Diagnostics::from_iter(refusals);
    let holds_all_files = findings.has_errors();
    let convert = |object| object::convert(object, kinds, request, may_be_patch, &mut findings);
    let conversions = Vec::from_iter(document.objects.iter().filter_map(convert));
    let text = edit(document, &conversions, &mut findings);
    if let Some(first) = conversions.first().filter(|_| text.is_none()) {
        let error = first.object.place().error("this document cannot be edited");
        findings.push(error.help("write the object in a document of its own, with no alias"));
    }
    let converted = if text.is_some() { conversions.len() } else { 0 };
    (
        text,
        DocumentOutcome {
            converted,
            others: document.objects.len() - converted,
            findings,
            holds_all_files,
        },
    )
}

/// The text of a document with each converted object in the place of its old self.
fn edit(
    document: &WrittenDocument<'_>,
    conversions: &[ConvertedObject<'_>],
    findings: &mut Diagnostics,
) -> Option<String> {
    let first = conversions.first()?.object;
    let layout = DocumentLayout::of(document.text, document.is_json)?;
    // A map that starts with a merge may start where its anchor does, so the outermost wins.
    let maps = layout.entries.iter().rev().filter_map(|it| Some((it.map_start?, &it.pointer)));
    let maps = HashMap::<_, _>::from_iter(maps);
    let (mut value, mut by_pointer) = (layout.value.clone(), HashMap::new());
    for conversion in conversions {
        let pointer = *maps.get(&conversion.object.offset())?;
        *pointer.get_mut(&mut value)? = conversion.new.clone();
        retype_list(&mut value, pointer, conversion.object, &conversion.new);
        by_pointer.insert(pointer.0.as_slice(), conversion.tracer());
    }
    let follow = |pointer: &Pointer| {
        (0..pointer.0.len()).find_map(|depth| {
            let (object, field) = pointer.0.split_at(depth);
            let (tracer, field) = (by_pointer.get(object)?, Pointer(field.to_vec()));
            let moved = tracer.outermost(&field).into_iter().min()?;
            Some((Pointer([object, &moved.0].concat()), tracer.trace(&field).handling))
        })
    };
    let edited = text::edit(document.text, document.is_json, &layout, &value, &follow);
    if edited.lost_comments {
        let error = first.place().error("the comments of this document cannot be kept");
        findings
            .push(error.help("remove them, or edit the file by hand to match the printed result"));
    }
    Some(edited.text)
}

/// A `WidgetList` has the version of its items.
fn retype_list(root: &mut Value, item: &Pointer, old: &ManifestObject<'_>, new: &Value) {
    if let [list @ .., Segment::Key(_), Segment::Index(_)] = item.0.as_slice()
        && let Some(list) = Pointer(list.to_vec()).get_mut(root)
        && list["apiVersion"] == old.api_version
    {
        list["apiVersion"] = new["apiVersion"].clone();
    }
}
