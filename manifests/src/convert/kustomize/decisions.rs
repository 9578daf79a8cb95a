//! Gathers what is to become of each setting, and which files depend on one another for that.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use crdsmith_compiler::{Diagnostic, Diagnostics};
use serde_json::Value;

use super::select::Selection;
use super::setting::{Setting, SettingId};
use crate::convert::text;
use crate::objects::DocumentLayout;

/// The way on from any step that cannot be converted. Such a step selects nothing until the objects
/// have moved, and so is left alone.
pub(super) const BY_HAND: &str = "write it for the new version by hand, name that version in its target or its \
    `apiVersion`, and run the command again";

/// Files that are all overwritten, or none.
#[derive(Default)]
pub(super) struct FileGroup {
    pub files: BTreeSet<PathBuf>,
    /// Those of them that have to change.
    pub changing: BTreeSet<PathBuf>,
    pub errors: Diagnostics,
}

#[derive(Default)]
pub(super) struct Decisions {
    /// A component or a patch may be in several builds, which have to agree on its new value.
    values: HashMap<SettingId, (Setting, Value, BTreeSet<PathBuf>)>,
    /// They may have files in common.
    ties: Vec<FileGroup>,
}

impl Decisions {
    /// Records the value that a setting needs for the selected objects, even if it has that value.
    pub fn set(&mut self, setting: &Setting, value: Value, selection: &Selection<'_>) {
        if value != *setting.value() && self.refuse_if_foreign(setting, selection) {
            return;
        }
        let entry = self.values.entry(setting.id());
        let (_, decided, files) =
            entry.or_insert_with(|| (setting.clone(), value.clone(), BTreeSet::new()));
        files.extend(selection.files());
        if *decided != value {
            let changing = files.clone();
            let message = "the builds that use this would need it converted in different ways";
            let error = setting.place().error(message).help("give each build a copy of its own");
            self.tie(setting, changing, [error]);
        }
    }

    /// Records that a setting cannot be converted.
    pub fn refuse(&mut self, setting: &Setting, message: String, selection: &Selection<'_>) {
        self.tie(
            setting,
            selection.files().collect(),
            [setting.place().error(message).help(BY_HAND)],
        );
    }

    /// Refuses to change a setting that may also apply to objects which are not converted.
    pub fn refuse_if_foreign(&mut self, setting: &Setting, selection: &Selection<'_>) -> bool {
        let Some(foreign) = &selection.foreign else { return false };
        let message =
            format!("this may apply to objects from {foreign}, which cannot be converted");
        let help = "name the objects that it is for, or leave its folder out with `--exclude-path` and convert that by hand";
        self.tie(setting, selection.files().collect(), [setting.place().error(message).help(help)]);
        true
    }

    /// Ties the file of a setting to files that change.
    pub fn tie(
        &mut self,
        setting: &Setting,
        changing: BTreeSet<PathBuf>,
        errors: impl IntoIterator<Item = Diagnostic>,
    ) {
        let files = changing.iter().chain([&setting.text.file]).cloned().collect();
        self.ties.push(FileGroup { files, changing, errors: errors.into_iter().collect() });
    }

    /// Ties files together under errors that may concern any of them.
    pub fn hold(&mut self, files: BTreeSet<PathBuf>, errors: Vec<Diagnostic>) {
        self.ties.push(FileGroup {
            files,
            errors: errors.into_iter().collect(),
            ..FileGroup::default()
        });
    }

    /// The old and the new text of each file whose settings change, and the groups of files.
    pub fn conclude(mut self) -> (BTreeMap<PathBuf, [String; 2]>, Vec<FileGroup>) {
        let mut edits = BTreeMap::<_, Vec<_>>::new();
        for (setting, value, mut files) in std::mem::take(&mut self.values).into_values() {
            if value != *setting.value() {
                files.insert(setting.text.file.clone());
                self.tie(&setting, files, []);
                edits.entry(setting.text.number).or_default().push((setting, value));
            }
        }
        let mut texts = BTreeMap::new();
        // An inline text comes before the text that it is within, and is one more edit to that.
        while let Some((_, own)) = edits.pop_last() {
            let (first, _) = &own[0];
            match (edited(&own), &first.text.within) {
                (None, _) => {
                    let error =
                        first.place().error("this cannot be edited so that its comments are kept");
                    self.tie(
                        first,
                        BTreeSet::new(),
                        [error.help("remove them, and run the command again")],
                    );
                }
                (Some(new), Some(string)) => {
                    edits.entry(string.text.number).or_default().push((string.clone(), new.into()));
                }
                (Some(new), None) => {
                    texts.insert(first.text.file.clone(), [first.text.content.clone(), new]);
                }
            }
        }
        (texts, joined(self.ties))
    }
}

/// The content of one text, with new values for some of its settings.
fn edited(edits: &[(Setting, Value)]) -> Option<String> {
    let text = &edits.first()?.0.text;
    let mut values = BTreeMap::new();
    for (Setting { document, pointer, .. }, value) in edits {
        let root =
            values.entry(*document).or_insert_with(|| text.documents[*document].value.clone());
        pointer.get_mut(root)?.clone_from(value);
    }
    let mut content = text.content.clone();
    for (index, value) in values.into_iter().rev() {
        let document = &text.documents[index];
        let written = &text.content[document.range.clone()];
        let layout = DocumentLayout::of(written, document.is_json)?;
        let edited = text::edit(written, document.is_json, &layout, &value, &|_| None);
        if edited.lost_comments {
            return None;
        }
        content.replace_range(document.range.clone(), &edited.text);
    }
    Some(content)
}

/// Joins the ties that have a file in common, directly or through others.
fn joined(mut ties: Vec<FileGroup>) -> Vec<FileGroup> {
    let mut ties_of = BTreeMap::<_, Vec<_>>::new();
    for (index, tie) in ties.iter().enumerate() {
        tie.files.iter().for_each(|file| ties_of.entry(file.clone()).or_default().push(index));
    }
    let mut groups = Vec::new();
    while let Some((_, mut pending)) = ties_of.pop_first() {
        let mut group = FileGroup::default();
        while let Some(index) = pending.pop() {
            let FileGroup { files, changing, errors } = std::mem::take(&mut ties[index]);
            pending.extend(files.iter().filter_map(|file| ties_of.remove(file)).flatten());
            group.files.extend(files);
            group.changing.extend(changing);
            group.errors.extend(errors);
        }
        groups.push(group);
    }
    groups
}
