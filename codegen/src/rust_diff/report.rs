//! What a comparison of two APIs finds. Serialised, it is the output of `crdsmith diff --rust --format json`.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

/// The most types that the text shows for one change. The JSON has them all.
const MOST_SHOWN: usize = 4;

/// All the changes. `Display` gives them as text.
#[derive(Serialize)]
pub(crate) struct Report {
    pub semver: SemverStep,
    /// By category, with the breaks first.
    pub changes: Vec<ApiChange>,
    /// Whether the code has also changed in ways that were not compared.
    #[serde(skip)]
    pub is_incomplete: bool,
}

/// The part of a crate's version that has to go up.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SemverStep {
    Patch,
    Minor,
    Major,
}

/// One change, with every type that has it.
#[derive(Serialize)]
pub(crate) struct ApiChange {
    change: Category,
    /// Whether a program that compiled may no longer compile.
    breaks: bool,
    message: String,
    /// Each type, as all the paths that lead to it.
    types: Vec<Vec<String>>,
}

/// The sorts of change.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Category {
    Removed,
    Changed,
    /// A field or a variant is added to a type that is not `#[non_exhaustive]`.
    Grown,
    Split,
    Merged,
    Deprecated,
    Added,
}

impl Category {
    fn heading(self) -> &'static str {
        match self {
            Self::Removed => "Removed, which breaks code that uses it",
            Self::Changed => "Changed, which breaks code that uses it",
            Self::Grown => {
                "Added, which breaks a struct literal without `..`, or a match without `_`"
            }
            Self::Split => {
                "No longer the same type, which breaks an assignment from one to another"
            }
            Self::Merged => "Now the same type, which breaks a trait that is implemented for each",
            Self::Deprecated => "Deprecated, which breaks nothing",
            Self::Added => "Added, which breaks nothing",
        }
    }
}

impl ApiChange {
    pub(super) fn new(change: Category, message: String, types: Vec<Vec<String>>) -> Self {
        let breaks = !matches!(change, Category::Deprecated | Category::Added);
        Self { change, breaks, message, types }
    }
}

impl Report {
    pub(super) fn new(changes: Vec<ApiChange>) -> Self {
        let semver = match changes.iter().map(|change| change.breaks).max() {
            None => SemverStep::Patch,
            Some(false) => SemverStep::Minor,
            Some(true) => SemverStep::Major,
        };
        Self { semver, changes, is_incomplete: false }
    }

    /// Whether a program that compiled may no longer compile.
    pub fn has_breaks(&self) -> bool {
        self.semver == SemverStep::Major
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for changes in self.changes.chunk_by(|a, b| a.change == b.change) {
            writeln!(f, "{}", changes[0].change.heading())?;
            changes.iter().try_for_each(|change| write!(f, "{change}"))?;
            writeln!(f)?;
        }
        let (all, breaks) =
            (self.changes.len(), self.changes.iter().filter(|it| it.breaks).count());
        let step = match self.semver {
            SemverStep::Patch | SemverStep::Minor if self.is_incomplete => {
                return f.write_str(
                    "The CRDs break nothing, but this may still need a major release: the config or crdsmith has \
                     changed too.\nFor the config, run `crdsmith diff --rust --base <its last release>`.",
                );
            }
            SemverStep::Patch => {
                return f.write_str("No changes to the Rust API. A patch release is enough.");
            }
            SemverStep::Minor => "a minor release, such as 1.2.0 to 1.3.0, or 0.2.0 to 0.2.1",
            SemverStep::Major => "a major release, such as 1.2.0 to 2.0.0, or 0.2.0 to 0.3.0",
        };
        write!(f, "Changes to the Rust API: {all}. Breaking: {breaks}. This needs {step}.")
    }
}

impl Display for ApiChange {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "  {}", self.message)?;
        for paths in self.types.iter().take(MOST_SHOWN) {
            match paths.len() - 1 {
                0 => writeln!(f, "      {}", paths[0])?,
                others => writeln!(f, "      {} (and {others} more of its paths)", paths[0])?,
            }
        }
        match self.types.len().saturating_sub(MOST_SHOWN) {
            0 => Ok(()),
            others => writeln!(f, "      and {others} more"),
        }
    }
}
