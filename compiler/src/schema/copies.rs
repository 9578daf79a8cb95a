//! Compares the definitions of one kind. A repository often has several: in `config/`, in a chart, in
//! a bundle. They are copies if the server would treat objects alike under each.

use std::{cmp::Reverse, collections::BTreeSet, path::Path};

use path_clean::PathClean;
use serde_json::Value;

use super::Crd;
use crate::{Diagnostic, load::Origin};

/// A conflict lists no more sets of agreeing definitions than this, and no more files of each.
const MOST_SETS: usize = 6;
const MOST_FILES: usize = 3;

/// Sorts first the definition to prefer, whatever order they were read in: the one with the most
/// versions, then with what a cluster needs, then with the most descriptions. Labels and annotations
/// are mostly a packager's, so the fewer the better.
pub(super) fn preference(crd: &Crd) -> impl Ord + use<> {
    let Crd { manifest, versions, .. } = crd;
    let metadata = &manifest["metadata"];
    let is_approved = !metadata["annotations"]["api-approved.kubernetes.io"].is_null();
    let is_converted = !manifest["spec"]["conversion"].is_null();
    let (count, length) = descriptions(&manifest["spec"]);
    let entries = |key| metadata[key].as_object().map_or(0, |entries| entries.len());
    (
        Reverse((versions.len(), is_converted, is_approved, count)),
        entries("labels") + entries("annotations"),
        Reverse(length),
        manifest.to_string(),
    )
}

/// How many descriptions a value has, and how many words those have.
fn descriptions(value: &Value) -> (usize, usize) {
    let own = value["description"].as_str().map(|text| (1, text.split_whitespace().count()));
    let entries = value.as_object().into_iter().flat_map(|entries| entries.values());
    let inner = entries.chain(value.as_array().into_iter().flatten()).map(descriptions);
    inner.chain(own).fold((0, 0), |sum, next| (sum.0 + next.0, sum.1 + next.1))
}

/// Two definitions that disagree, and where.
pub(super) struct Disagreement<'a> {
    sides: [&'a Crd; 2],
    place: String,
}

/// Agreement is transitive, so each is compared only with those that first had some version.
pub(super) fn first_disagreement<'a>(definitions: &[&'a Crd]) -> Option<Disagreement<'a>> {
    let mut firsts = Vec::<&Crd>::new();
    definitions.iter().find_map(|&crd| {
        let found = firsts.iter().find_map(|&first| {
            Some(Disagreement { sides: [first, crd], place: disagreement(first, crd)? })
        });
        let is_new = |version| firsts.iter().all(|first| first.entry(version).is_null());
        if crd.versions.iter().any(is_new) {
            firsts.push(crd);
        }
        found
    })
}

/// Where two definitions first disagree. A version that only one of them has is no disagreement.
fn disagreement(left: &Crd, right: &Crd) -> Option<String> {
    let in_spec = ["names", "scope", "preserveUnknownFields"].into_iter().find_map(|key| {
        let [left, right] = [left, right].map(|crd| &crd.manifest["spec"][key]);
        Some(format!("`spec.{key}{}`", difference(left, right, Keys::Keywords)?))
    });
    in_spec.or_else(|| {
        left.versions.iter().find_map(|version| {
            let other = Some(right.entry(version)).filter(|entry| !entry.is_null())?;
            let path = difference(left.entry(version), other, Keys::Keywords)?;
            Some(format!("`{}` of version `{}`", path.trim_start_matches('.'), version.name))
        })
    })
}

/// What the keys of an object are. Only as a keyword is `description` a description.
#[derive(Clone, Copy, PartialEq)]
enum Keys {
    Keywords,
    Properties,
    Data,
}

/// The path to the first difference that matters.
fn difference(left: &Value, right: &Value, keys: Keys) -> Option<String> {
    match (left, right) {
        (Value::Object(a), Value::Object(b)) => {
            let only_right = b.keys().filter(|key| !a.contains_key(*key));
            a.keys().chain(only_right).find_map(|key| {
                let (left, right) = (&left[key], &right[key]);
                let inner = match (keys, key.as_str()) {
                    (Keys::Keywords, "description" | "title" | "externalDocs" | "example") => {
                        return None;
                    }
                    (Keys::Keywords, "required") if members(left) == members(right) => return None,
                    (Keys::Keywords, _) if is_unset(key, left) && is_unset(key, right) => {
                        return None;
                    }
                    (Keys::Keywords, "properties") => Keys::Properties,
                    (Keys::Keywords, "default" | "enum") | (Keys::Data, _) => Keys::Data,
                    (Keys::Keywords | Keys::Properties, _) => Keys::Keywords,
                };
                Some(format!(".{key}{}", difference(left, right, inner)?))
            })
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => (a.iter().zip(b).enumerate())
            .find_map(|(index, (a, b))| Some(format!("[{index}]{}", difference(a, b, keys)?))),
        // The server holds bounds as floats, and writes `1.0` back as `1`.
        (Value::Number(a), Value::Number(b))
            if a.is_f64() != b.is_f64() && a.as_f64() == b.as_f64() =>
        {
            None
        }
        _ => (left != right).then(String::new),
    }
}

/// Whether a keyword means what its absence does. Tools differ in whether they write these, and the
/// server drops most of them.
fn is_unset(keyword: &str, value: &Value) -> bool {
    match value {
        Value::Null => true,
        _ if matches!(keyword, "default" | "additionalProperties") => false,
        Value::Bool(flag) => !flag,
        Value::Number(_) => keyword == "priority" && value == 0,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(all) => all.is_empty() && matches!(keyword, "properties" | "subresources"),
    }
}

/// The warning for a copy whose conversion webhook is not that of the one that is used.
pub(super) fn other_webhook(used: &Crd, copy: &Crd) -> Option<Diagnostic> {
    // A CA bundle is put in on the way to each cluster.
    let address = |crd: &Crd| {
        let client = &crd.manifest["spec"]["conversion"]["webhook"]["clientConfig"];
        [client["service"].clone(), client["url"].clone()]
    };
    let has_another =
        address(copy).iter().any(|it| !it.is_null()) && address(copy) != address(used);
    has_another.then(|| {
        let message = format!(
            "this conversion webhook is not that of the copy at {}, which `crd()` has",
            used.origin
        );
        let warning = copy.origin.key("spec").key("conversion").warning(message);
        warning.help("to choose, leave out the other files with `--exclude-path <PATH>`")
    })
}

fn members(list: &Value) -> BTreeSet<Option<&str>> {
    list.as_array().into_iter().flatten().map(Value::as_str).collect()
}

/// The one error for a kind whose definitions disagree. They are in the order read.
pub(super) fn conflict(
    definitions: &[&Crd],
    Disagreement { sides, place }: Disagreement<'_>,
) -> Diagnostic {
    let mut sets = Vec::<Vec<&Crd>>::new();
    let mut unlisted = 0;
    for crd in definitions {
        let agrees = |set: &Vec<&Crd>| {
            set[0].versions.len() == crd.versions.len()
                && crd.versions.iter().all(|version| !set[0].entry(version).is_null())
                && disagreement(set[0], crd).is_none()
        };
        match sets.iter().position(agrees) {
            Some(index) => sets[index].push(crd),
            None if sets.len() < MOST_SETS => sets.push(vec![crd]),
            None => unlisted += 1,
        }
    }
    let line = |set: &Vec<&Crd>| {
        let files = set.iter().take(MOST_FILES).map(|crd| crd.origin.to_string());
        let more = (set.len() > MOST_FILES).then(|| format!("{} more", set.len() - MOST_FILES));
        format!("\n- {}", Vec::from_iter(files.chain(more)).join(", "))
    };
    let mut lines = String::from_iter(sets.iter().map(line));
    if unlisted > 0 {
        lines += &format!("\n- … and {unlisted} more");
    }
    let first = definitions[0];
    let message = format!(
        "the {} definitions of `{}` disagree, first at {place}",
        definitions.len(),
        first.name()
    );
    // Any remedy must leave out one of these two copies.
    let exclusions = sides.iter().filter_map(|side| {
        to_exclude(&side.origin, |path| {
            let rest = Vec::from_iter(definitions.iter().copied().filter(|it| !is_in(it, path)));
            !rest.is_empty() && first_disagreement(&rest).is_none()
        })
    });
    let mut flags = Vec::from_iter(BTreeSet::from_iter(exclusions)).join(" or ");
    if flags.is_empty() {
        flags = "`--exclude-path <PATH>`".to_owned();
    }
    first.origin.error(message).help(format!(
        "leave out those that you do not mean, with {flags} (`exclude-paths` in a config), or the \
         whole kind with `--exclude {}`. Each line has the files of one definition:{lines}",
        first.kind
    ))
}

/// More help for the errors of a definition that is `broken`, where there are `sound` ones too.
pub(super) fn way_around(broken: &Origin, sound: &[&Crd]) -> Option<String> {
    let other = sound.first()?;
    let flag = to_exclude(broken, |path| !sound.iter().any(|crd| is_in(crd, path)))?;
    Some(format!("{} defines this kind too: to use only that, add {flag}", other.origin))
}

/// The flag that leaves out the nearest folder around a definition that will do, or else its file.
fn to_exclude(definition: &Origin, will_do: impl Fn(&Path) -> bool) -> Option<String> {
    let file = definition.found_file()?;
    let path = file.ancestors().skip(1).chain([file]).find(|path| will_do(path))?.clean();
    Some(format!("`--exclude-path {}`", path.display()))
}

fn is_in(crd: &Crd, path: &Path) -> bool {
    crd.origin.file().is_some_and(|file| file.starts_with(path))
}
