//! Says what a run of `generate` did, and what to do next.

use std::path::Path;

use super::Terminal;
use super::host::{self, Host};
use crate::marker::RECORD_FILE;
use crate::model::is_identifier;
use crate::{Change, ChangeKind, Generated, Layout, Settings};

pub(super) struct Summary<'a> {
    pub settings: &'a Settings,
    pub generated: &'a Generated,
    pub changes: &'a [Change],
    pub out: &'a Path,
    pub host: Option<&'a Host>,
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
        let is_new = (self.changes.iter()).any(|change| {
            change.path == Path::new(RECORD_FILE) && change.kind == ChangeKind::Create
        });
        let next = self.next_step(is_new).map(|step| format!("; next, {step}")).unwrap_or_default();
        match self.changes.len() {
            0 => terminal.status("Up to date:", format_args!("{contents}{next}")),
            _ if is_new => terminal.status("Generated", format_args!("{contents}{next}")),
            changed => terminal.status(
                "Regenerated",
                format_args!("{contents}, changing {}{next}", count(changed, "file")),
            ),
        }
    }

    fn next_step(&self, is_new: bool) -> Option<String> {
        if self.settings.layout == Layout::Crate {
            let path = if self.out.is_absolute() {
                self.out.display().to_string()
            } else {
                host::relative(self.out, Path::new("."))
            };
            let command = match path.as_str() {
                "." => "cargo doc --open".to_owned(),
                spaced if spaced.contains(' ') => format!("cargo add --path \"{spaced}\""),
                path => format!("cargo add --path {path}"),
            };
            return is_new.then(|| format!("run `{command}`"));
        }
        let needed = self.generated.dependencies();
        let missing = match self.host {
            Some(host) => host.missing_dependencies(needed),
            None if self.changes.is_empty() => Vec::new(),
            None => needed.lines().collect(),
        };
        let name = host::absolute(self.out).file_name()?.to_string_lossy().into_owned();
        let mut steps = Vec::from_iter(is_new.then(|| format!("declare `{}`", declaration(&name))));
        if !missing.is_empty() {
            let mut step = format!("add to [dependencies]:\n{}", missing.join("\n"));
            if missing.iter().any(|line| line.starts_with("k8s-openapi")) {
                step +=
                    "\n# A program also gives k8s-openapi a version feature, such as \"latest\".";
            }
            steps.push(step);
        }
        (!steps.is_empty()).then(|| steps.join(" and "))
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
