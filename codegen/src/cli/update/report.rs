//! Says what an update has changed.

use crdsmith_compiler::diagnostic::one_line;
use crdsmith_compiler::sources::{Lock, Pin, Pinned};

use crate::cli::{Terminal, summary::count};
use crate::diff::{self, Baseline};
use crate::{Diagnostics, Place, Settings, rust_diff};

/// The CRDs as they were before an update.
pub(super) struct Before {
    /// They are under today's settings, since the earlier ones are kept nowhere.
    pub pinned: Pinned<'static>,
    /// Whether the code in the output folder is another than those give.
    pub differs_from_output: bool,
}

/// Gives a line to each source that has been fetched or removed.
pub(super) fn pins(
    old: &Lock,
    new: &[Pin],
    is_fetched: impl Fn(&str) -> bool,
    terminal: &Terminal,
) {
    for pin in new.iter().filter(|pin| is_fetched(&pin.name)) {
        fetched(old.pin(&pin.name), pin, terminal);
    }
    for pin in old.pins.iter().filter(|old| new.iter().all(|it| it.name != old.name)) {
        terminal.status("Removed", format_args!("{}, which the config no longer has", pin.name));
    }
}

fn fetched(old: Option<&Pin>, new: &Pin, terminal: &Terminal) {
    let (name, version, files) = (&new.name, new.version(), count(new.files.len(), "file"));
    let (verb, text) = match old {
        None => ("Locked", format!("{name} at {version}: {files}")),
        Some(old) if old == new => ("Unchanged:", format!("{name} at {version}")),
        Some(old) => ("Updated", format!("{name} from {} to {version}: {files}", old.version())),
    };
    terminal.status(verb, one_line(&text));
    if old.is_some_and(|old| {
        old.tag.is_some()
            && (&old.git, &old.tag) == (&new.git, &new.tag)
            && old.commit != new.commit
    }) {
        let warning = Place::default()
            .warning(format!("upstream has moved the tag of `{name}` to another commit"));
        terminal.report(
            &warning
                .help("a release should never change, so read the difference before you commit it")
                .into(),
        );
    }
}

/// Prints what has changed in the CRDs and in the Rust API. The update stands even if they cannot be compared.
pub(super) fn changes(before: Result<Before, Diagnostics>, now: &Settings, terminal: &Terminal) {
    let compared = before.and_then(|Before { pinned, differs_from_output }| {
        let progress = terminal.progress("Comparing");
        let mut old = now.clone();
        old.inputs = pinned.settings.into_owned().inputs;
        let rust = rust_diff::diff(&old, now);
        let crds = diff::diff(now, &Baseline::Revision(old.inputs));
        drop(progress);
        terminal.print(format_args!("\n== The CRDs\n\n{}", crds?));
        let mut rust = rust?;
        rust.is_incomplete = differs_from_output;
        terminal.print(format_args!("\n== The Rust API\n\n{rust}"));
        Ok(())
    });
    let errors = compared.err().map(|problems| problems.into_errors_and_warnings().0);
    if let Some(cause) = errors.into_iter().flatten().next() {
        let message = format!("the old and the new CRDs cannot be compared: {}", cause.message);
        terminal.report(&cause.place.warning(message).into());
    }
}
