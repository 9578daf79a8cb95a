//! The paths that a search leaves out: those that the settings exclude, and those that git ignores.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use path_clean::PathClean;

use crate::diagnostic::{Diagnostics, Place};

/// `*` stays within one name, and `**` crosses folders.
const OPTIONS: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

/// Paths to leave out, which may have wildcards.
#[derive(Clone, Default)]
pub struct Excluded(Vec<Pattern>);

impl Excluded {
    /// Relative paths count from the current folder. One that starts with `**` matches anywhere.
    pub fn new(paths: &[PathBuf], diagnostics: &mut Diagnostics) -> Self {
        let mut patterns = Vec::new();
        for path in paths {
            let full = if path.starts_with("**") { path.clean() } else { absolute(path) };
            // What exists is no pattern, even in a folder with a name such as `[old]`.
            let real = full.ancestors().find(|it| it.exists()).unwrap_or(Path::new(""));
            let rest = full.strip_prefix(real).unwrap_or(&full);
            let text = Path::new(&Pattern::escape(&real.to_string_lossy())).join(rest).clean();
            match Pattern::new(&text.to_string_lossy()) {
                Ok(pattern) => patterns.push(pattern),
                Err(error) => diagnostics.push(
                    Place::file(path)
                        .error(format!("this path to exclude is not a pattern: {}", error.msg))
                        .help("use `*` and `?` within a name, and `**` for any folders"),
                ),
            }
            if real != full && !rest.to_string_lossy().contains(['*', '?', '[']) {
                let warning = Place::file(path).warning("this path to exclude does not exist");
                diagnostics.push(warning.help(
                    "it counts from the current folder or the config's, not from an input; \
                     for any depth, write `**/name`",
                ));
            }
        }
        Self(patterns)
    }

    /// Whether a pattern matches the path.
    pub fn has(&self, path: &Path) -> bool {
        self.0.iter().any(|pattern| pattern.matches_path_with(&absolute(path), OPTIONS))
    }
}

/// A path from the root, without `.` or `..`. Links are not followed, and it need not exist.
pub fn absolute(path: &Path) -> PathBuf {
    // The empty path, which is the folder of a bare file name, has no absolute form of its own.
    std::path::absolute(Path::new(".").join(path)).unwrap_or_default().clean()
}

/// One line of a `.gitignore`, as gitignore(5) describes it.
pub(super) struct IgnoreRule {
    /// The folder of its file, which the pattern counts from.
    folder: PathBuf,
    pattern: Pattern,
    only_folders: bool,
    /// Whether it starts with `!`, and so takes back an earlier rule.
    keeps: bool,
}

impl IgnoreRule {
    /// Returns nothing for a comment, and for a pattern that can match nothing.
    pub fn parse(line: &str, folder: &Path) -> Option<Self> {
        let mut rule = line.trim_end_matches(' ');
        if rule.ends_with('\\') {
            rule = line.get(..=rule.len())?;
        }
        if rule.is_empty() || rule.starts_with('#') {
            return None;
        }
        let (keeps, rule) = rule.strip_prefix('!').map_or((false, rule), |rest| (true, rest));
        let (only_folders, rule) =
            rule.strip_suffix('/').map_or((false, rule), |rest| (true, rest));
        // Without a slash, it is a name at any depth.
        let start = (!rule.contains('/')).then(|| "**".to_owned());
        let names = rule.strip_prefix('/').unwrap_or(rule).split('/').map(glob_of_name);
        let pattern =
            Pattern::new(&Vec::from_iter(start.into_iter().chain(names)).join("/")).ok()?;
        Some(Self { folder: folder.to_owned(), pattern, only_folders, keeps })
    }

    /// Whether the last of `rules` that matches a path ignores it.
    pub fn ignores(rules: &[Self], path: &Path, is_folder: bool) -> bool {
        let matches = |rule: &&Self| {
            let below = path.strip_prefix(&rule.folder);
            (is_folder || !rule.only_folders)
                && below.is_ok_and(|below| rule.pattern.matches_path_with(below, OPTIONS))
        };
        rules.iter().rfind(matches).is_some_and(|rule| !rule.keeps)
    }
}

/// Respells what git has and `glob` lacks: `\` escapes, `[^…]`, and `**` within a name.
fn glob_of_name(name: &str) -> String {
    let (mut glob, mut characters) = (String::new(), name.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => glob += &Pattern::escape(&String::from_iter(characters.next())),
            '*' if glob.ends_with('*') && name != "**" => {}
            '^' if glob.ends_with('[') => glob.push('!'),
            other => glob.push(other),
        }
    }
    glob
}
