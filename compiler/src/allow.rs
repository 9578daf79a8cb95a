//! Matches the findings of `lint`, `validate` and `diff` with the `[[allow]]` entries, and writes entries for them.

use std::fmt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crdsmith_engine::path::{self, Step};
use serde_json::Value;

use crate::diagnostic::{one_line, printable_json};
use crate::load::{Excluded, absolute};
use crate::{Allow, Diagnostic, Diagnostics, Gate};

/// The reason in a printed entry, until someone writes a better one.
const FIRST_REASON: &str = "TODO: say why this is acceptable.";

/// What an entry can select a finding by. A name that the finding lacks is empty.
#[derive(Clone, Default)]
pub struct FindingKey<'a> {
    /// The API group.
    pub group: &'a str,
    /// The kind.
    pub kind: &'a str,
    /// The version, or the two that are compared.
    pub versions: [&'a str; 2],
    /// The field of an object. An item of a list is `[*]`.
    pub path: Vec<Step<'a>>,
    /// The names of its sort. A printed entry has the first.
    pub sorts: [&'a str; 2],
    /// What the finding says, without its place.
    pub message: &'a str,
    /// The object's namespace.
    pub namespace: &'a str,
    /// The object's name.
    pub name: &'a str,
    /// The file that it is in.
    pub file: &'a str,
}

impl FindingKey<'_> {
    /// The TOML of an entry that accepts this finding alone.
    pub fn entry(&self, gate: Gate) -> String {
        let joined = |parts: &[&str]| {
            Vec::from_iter(parts.iter().copied().filter(|it| !it.is_empty())).join("/")
        };
        // A malformed name cannot be selected, and nor can a key with both sorts of quote.
        let kind =
            joined(&[self.group, self.kind].map(|it| if it.contains('/') { "" } else { it }));
        let can_spell = |step| path::parse(&path::text(&[step])).is_some_and(|read| read == [step]);
        let path = self.path.iter().map(|step| if can_spell(*step) { *step } else { Step::Each });
        // Without a name, only the file tells one object from the others.
        let needs_file = gate == Gate::Validate && self.name.is_empty();
        let file = if needs_file && Path::new(self.file).is_file() { self.file } else { "" };
        let object =
            if self.name.is_empty() { String::new() } else { joined(&[self.namespace, self.name]) };
        let lines = [
            ("command", gate.name()),
            ("kind", if kind.is_empty() { "*" } else { &kind }),
            ("object", &object),
            ("file", file),
            ("path", &path::text(&Vec::from_iter(path))),
            ("finding", self.sorts[0]),
            ("message", self.message),
            ("reason", FIRST_REASON),
        ];
        let lines = lines.into_iter().filter(|(key, value)| *key == "path" || !value.is_empty());
        // A string of JSON is one of TOML too.
        let lines = lines.map(|(key, value)| {
            format!("{key} = {}\n", printable_json(&Value::from(value).to_string()))
        });
        String::from_iter(std::iter::once("[[allow]]\n".to_owned()).chain(lines))
    }
}

/// A finding that an entry accepts. `Display` gives it as one line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Allowed {
    /// The finding.
    pub finding: Diagnostic,
    /// The entry's reason.
    pub reason: String,
}

impl Allowed {
    /// A finding that is accepted for this reason.
    #[doc(hidden)]
    pub fn new(finding: Diagnostic, reason: &str) -> Self {
        Self { finding, reason: reason.to_owned() }
    }
}

impl fmt::Display for Allowed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Diagnostic { place, message, .. } = &self.finding;
        let line = place.line.map(|line| format!(":{line}")).unwrap_or_default();
        let parts = [
            place.file.as_ref().map(|file| format!("{file}{line}")),
            place.kind.clone(),
            Some(message.clone()),
        ];
        let finding = Vec::from_iter(parts.into_iter().flatten()).join(": ");
        f.write_str(&one_line(&format!("{finding}  [allowed: {}]", self.reason)))
    }
}

/// The entries that one command can use, each of which remembers whether it has matched.
pub struct Allowances<'a> {
    entries: Vec<Entry<'a>>,
    gate: Gate,
}

struct Entry<'a> {
    written: &'a Allow,
    path: Vec<Step<'a>>,
    files: Option<Excluded>,
    has_matched: AtomicBool,
}

impl<'a> Allowances<'a> {
    /// Checks every entry, and keeps those that can apply to `gate`.
    ///
    /// # Errors
    ///
    /// If an entry has a malformed path or file, or no reason.
    pub fn new(all: &'a [Allow], gate: Gate) -> Result<Self, Diagnostics> {
        let (mut entries, mut problems) = (Vec::new(), Diagnostics::default());
        for written in all {
            let path =
                if written.path.is_empty() { Some(Vec::new()) } else { path::parse(&written.path) };
            if path.is_none() {
                let error = written.path.place().error(format!("`{}` is not a path", written.path));
                problems
                    .push(error.help(
                        "write it like `spec.ports[*].name`, with `[*]` for any item or key",
                    ));
            }
            if written.reason.trim().is_empty() {
                let error = written.reason.place().error("this entry has no reason");
                problems.push(error.help("say why the finding is accepted"));
            }
            let mut of_pattern = Diagnostics::default();
            let files = written
                .file
                .as_ref()
                .map(|file| Excluded::new(std::slice::from_ref(file), &mut of_pattern));
            if of_pattern.has_errors() {
                let error = written.kind.place().error("the `file` of this entry is not a pattern");
                problems
                    .push(error.help("use `*` and `?` within a name, and `**` for any folders"));
            }
            let can_apply = written.command.map_or_else(
                || {
                    gate == Gate::Validate
                        || written.object.is_none() && (gate == Gate::Lint || files.is_none())
                },
                |command| command == gate,
            );
            let path = path.filter(|_| can_apply);
            entries.extend(path.map(|path| Entry {
                written,
                path,
                files,
                has_matched: false.into(),
            }));
        }
        problems.stop_on_error()?;
        Ok(Self { entries, gate })
    }

    /// The reason of the first entry that accepts a finding.
    pub fn reason(&self, finding: &FindingKey<'_>) -> Option<&'a str> {
        let matching = Vec::from_iter(self.entries.iter().filter(|entry| entry.matches(finding)));
        matching.iter().for_each(|entry| entry.has_matched.store(true, Relaxed));
        matching.first().map(|entry| entry.written.reason.as_str())
    }

    /// A warning for each entry that has accepted nothing.
    pub fn unused(&self) -> impl Iterator<Item = Diagnostic> {
        self.entries.iter().filter(|entry| !entry.has_matched.load(Relaxed)).map(
            |Entry { written, .. }| {
                let message =
                    format!("this `[[allow]]` entry matches no finding of `{}`", self.gate.name());
                let help = match written.command {
                    Some(_) => "remove it, or compare it with what `--print-allow` prints",
                    None => "remove it, or if it is for another command, name that in `command`",
                };
                written.kind.place().warning(message).help(help)
            },
        )
    }
}

impl Entry<'_> {
    fn matches(&self, finding: &FindingKey<'_>) -> bool {
        let Allow { kind, finding: sort, message, object, .. } = self.written;
        let is_named = |part: &str| {
            !part.is_empty()
                && (part == finding.group
                    || part == finding.kind
                    || finding.versions.contains(&part))
        };
        let is_object = |object: &str| {
            object == finding.name
                || object.split_once('/') == Some((finding.namespace, finding.name))
        };
        let is_within = |files: &Excluded| {
            let file = absolute(Path::new(finding.file));
            !finding.file.is_empty() && file.ancestors().any(|it| files.has(it))
        };
        self.path.len() == finding.path.len()
            && self
                .path
                .iter()
                .zip(&finding.path)
                .all(|(own, its)| *own == Step::Each || own == its)
            && (**kind == "*" || kind.split('/').all(is_named))
            && sort.as_deref().is_none_or(|sort| !sort.is_empty() && finding.sorts.contains(&sort))
            && object.as_deref().is_none_or(is_object)
            && message.as_deref().is_none_or(|pattern| has_form(finding.message, pattern))
            && self.files.as_ref().is_none_or(is_within)
    }
}

/// Whether all of a text matches a pattern in which `*` stands for any text.
fn has_form(text: &str, pattern: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return text == pattern };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    let after = |text, part| Some(str::split_once(text, part)?.1);
    between.and_then(|text| middle.split('*').try_fold(text, after)).is_some()
}
