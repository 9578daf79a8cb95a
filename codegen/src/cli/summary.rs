//! Says what a run of `generate` did, and what to do next.

use std::path::Path;

use crdsmith_compiler::diagnostic::one_line;
use crdsmith_compiler::marker::RECORD_FILE;
use path_clean::PathClean;

use super::Terminal;
use crate::model::is_identifier;
use crate::output::paths;
use crate::{Advice, Change, ChangeKind, Generated, Input, Layout, Settings};

pub(super) struct Summary<'a> {
    pub settings: &'a Settings,
    pub generated: &'a Generated,
    pub changes: &'a [Change],
    pub out: &'a Path,
    pub advice: &'a Advice,
}

impl Summary<'_> {
    pub fn print(&self, terminal: &Terminal) {
        let out = match self.out.to_string_lossy() {
            out if out.is_empty() => ".".into(),
            out => out,
        };
        let contents = format!(
            "{} ({}) in {out}",
            count(self.generated.kinds(), "kind"),
            count(self.generated.versions(), "version"),
        );
        let has_no_record = (self.changes.iter()).any(|change| {
            change.path == Path::new(RECORD_FILE) && change.kind == ChangeKind::Create
        });
        // An output that has only lost its record has the root of its code.
        let is_root = |path: &Path| path == "src/lib.rs" || path == "mod.rs";
        let is_new = has_no_record
            && self.changes.iter().any(|it| it.kind == ChangeKind::Create && is_root(&it.path));
        let next = self.next_step(is_new).map(|step| format!("; next, {step}")).unwrap_or_default();
        match self.changes.len() {
            0 => terminal.status("Up to date:", format_args!("{contents}{next}")),
            _ if is_new => terminal.status("Generated", format_args!("{contents}{next}")),
            changed => terminal.status(
                "Regenerated",
                format_args!("{contents}, changing {}{next}", count(changed, "file")),
            ),
        }
        if has_no_record {
            // No record said that these were ours, so the user should know of each.
            for change in self.changes.iter().filter(|it| it.kind == ChangeKind::Remove) {
                let path = self.out.join(&change.path).clean();
                terminal.status("Removed", one_line(&path.to_string_lossy()));
            }
        }
        if let Some(groups) = self.found_groups().filter(|_| is_new) {
            let advice = "to take only some, add `--include <GROUP>`";
            terminal.status("Groups:", format_args!("{groups}; {advice}"));
        }
        if let Some(note) = self.advice.size_note.as_ref().filter(|_| !self.changes.is_empty()) {
            terminal.status("Note:", note);
        }
        if let Some(kube) = self.advice.guessed_kube.filter(|_| is_new) {
            let note =
                "if your program uses another release, generate again with `--kube <RELEASE>`";
            terminal.status("Note:", format_args!("the code is for kube {kube}; {note}"));
        }
        if let Some(version) = self.advice.guessed_version.as_ref().filter(|_| is_new) {
            let note = "if a member chooses another version feature, generate again";
            terminal.status(
                "Note:",
                format_args!("the crate turns on `k8s-openapi/{version}`; {note}"),
            );
        }
    }

    /// The groups that a search has brought in, if there are several. A repository often holds other
    /// projects' CRDs, for its tests.
    fn found_groups(&self) -> Option<String> {
        const MOST_LISTED: usize = 12;
        let Settings { inputs, include, .. } = self.settings;
        let has_searched = inputs.iter().filter_map(Input::path).any(Path::is_dir);
        let groups = self.generated.groups().map(|(group, kinds)| format!("{group} ({kinds})"));
        let mut groups = Vec::from_iter(groups);
        if groups.len() > MOST_LISTED {
            groups.splice(MOST_LISTED.., [format!("and {} more", groups.len() - MOST_LISTED)]);
        }
        (has_searched && include.is_empty() && groups.len() > 1).then(|| groups.join(", "))
    }

    fn next_step(&self, is_new: bool) -> Option<String> {
        let first = is_new.then(|| self.first_use()).flatten();
        let mut steps = Vec::from_iter(first.as_deref());
        let advised = self.advice.steps.iter().map(String::as_str);
        // A crate is listed before it is used. A module's step ends in lines of TOML, so it is last.
        let position = if self.settings.layout == Layout::Crate { 0 } else { steps.len() };
        steps.splice(position..position, advised);
        (!steps.is_empty()).then(|| steps.join(" and "))
    }

    /// How a program comes to use new output.
    fn first_use(&self) -> Option<String> {
        if self.settings.layout != Layout::Crate {
            let out = paths::absolute(self.out);
            return Some(format!("declare `{}`", declaration(&out.file_name()?.to_string_lossy())));
        }
        let command = match &*paths::shown(self.out, self.out).to_string_lossy() {
            "." => "cargo doc --open".to_owned(),
            spaced if spaced.contains(' ') => format!("cargo add --path \"{spaced}\""),
            path => format!("cargo add --path {path}"),
        };
        Some(format!("run `{command}`"))
    }
}

/// The item that makes a folder a module.
fn declaration(folder: &str) -> String {
    if is_identifier(folder) {
        return format!("mod {folder};");
    }
    format!("#[path = {:?}] mod crds;", format!("{folder}/mod.rs"))
}

/// `1 kind`, `2 kinds`.
pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
