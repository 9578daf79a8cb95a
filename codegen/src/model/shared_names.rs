//! Names and describes the shapes that several fields have.
//!
//! Compiler errors, `Debug` and rustdoc show a definition's name, so it must be true at every position.
//! A shape wants the first of these that it has:
//!
//! | Source | Example |
//! |---|---|
//! | It is a kind's spec or status | `HTTPRouteSpec` |
//! | It is one of Kubernetes' own types | `Container` |
//! | A description begins with the name of its Go type | `HTTPHeader represents …` gives `HttpHeader` |
//! | The words with which its positions' names end | `caCertificateRef` and `extensionRef` give `Reference` |
//! | Its positions' names, if there are few | `PostStartOrPreStop` |
//! | Other words that those names share | `RedisSetting` |
//! | The one struct that holds all its positions | `AlertsMember` |
//! | Its own fields | `GroupKindName` |
//!
//! No two definitions have one name. The shape with the most positions keeps a name that several want.
//! Each other shape puts a word before it that is true at all its positions, such as its kind.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::kubernetes_types;
use super::names::{PRELUDE_TYPES, Style, words};
use super::shape::{Body, Field, Shape, SharedName, Ty};
use crate::markdown::code;

/// Where a shape is used.
#[derive(Clone, Default)]
pub(super) struct Uses {
    /// For each field that has the shape: the index of the shape that it is in, and its own there.
    pub fields: Vec<(usize, usize)>,
    /// The root types that it is within, as indices.
    pub roots: BTreeSet<usize>,
}

/// What a root type can lend to the name of a shape within it.
pub(super) struct RootWords<'a> {
    pub kind: &'a str,
    pub version: &'a str,
    /// The first label of the API group.
    pub group: &'a str,
}

/// The shapes of an output, whose fields have their names.
pub(super) struct SharedNamer<'a> {
    pub shapes: &'a [Shape<'a>],
    pub uses: &'a [Uses],
    /// For each shape, the type of Kubernetes that it is.
    pub known: &'a [Option<&'a str>],
    pub roots: &'a [RootWords<'a>],
}

impl SharedNamer<'_> {
    /// For each shape, its name if it is shared.
    pub fn names(&self) -> Vec<Option<SharedName>> {
        // A shape is made after those of its fields, so this names each parent first.
        let mut wanted = vec![String::new(); self.shapes.len()];
        for id in (0..wanted.len()).rev() {
            wanted[id] = match self.uses[id].fields.len() {
                0 => self.common_root_word(id, |root| root.kind).unwrap_or_default(),
                1 => self.positions(id).map(|field| field.names.ty.clone()).collect(),
                _ => self.wanted(id, &wanted),
            };
        }
        let mut shared =
            Vec::from_iter((0..wanted.len()).filter(|id| self.uses[*id].fields.len() > 1));
        shared.sort_by_key(|&id| {
            (Reverse(self.uses[id].fields.len()), self.uses[id].roots.first(), Reverse(id))
        });

        let mut taken = HashSet::<_>::from_iter(PRELUDE_TYPES.map(str::to_owned));
        let (first, later): (Vec<_>, Vec<_>) =
            shared.into_iter().partition(|id| taken.insert(wanted[*id].clone()));
        let mut names = vec![None; wanted.len()];
        first.into_iter().for_each(|id| names[id] = Some(wanted[id].clone()));
        let mut numbers = HashMap::<&str, usize>::new();
        for id in later {
            let qualified = self.qualified(id, &wanted).into_iter();
            let number = numbers.entry(&wanted[id]).or_insert(1);
            let numbered = std::iter::repeat_with(|| {
                *number += 1;
                format!("{}{number}", wanted[id].trim_end_matches('_'))
            });
            names[id] = qualified.chain(numbered).find(|name| taken.insert(name.clone()));
        }
        names.into_iter().enumerate().map(|(id, name)| Some(self.described(id, name?))).collect()
    }

    fn positions(&self, id: usize) -> impl Iterator<Item = &Field<'_>> {
        self.uses[id].fields.iter().map(|&(parent, field)| &self.shapes[parent].fields()[field])
    }

    fn position_names(&self, id: usize) -> BTreeSet<&str> {
        self.positions(id).map(|field| field.names.ty.as_str()).collect()
    }

    fn wanted(&self, id: usize, wanted: &[String]) -> String {
        let (shape, names) = (&self.shapes[id], self.position_names(id));
        let only = names.first().filter(|_| names.len() == 1).map(|name| (*name).to_owned());
        let is_set = self.positions(id).any(|field| field.names.is_type_given);
        only.clone()
            .filter(|_| shape.top_level.is_some() || is_set)
            .or_else(|| self.known[id].map(|it| Style::Type.plain(it)))
            .or_else(|| self.go_name(id).map(|(name, _)| name))
            .or(only)
            .or_else(|| common_ending(&names).filter(|name| !kubernetes_types::is_known(name)))
            .or_else(|| either(&names))
            .or_else(|| common_ending(&names))
            // `redisPassword` and `redisUsername` are not a `Redis`.
            .or_else(|| Some(joined(&common_words(&names)?, "Setting")))
            .or_else(|| {
                let noun = if shape.fields().is_empty() { "Value" } else { "Member" };
                Some(joined(&common_words(&self.parent_names(id, wanted))?, noun))
            })
            .unwrap_or_else(|| after_contents(shape))
    }

    /// The name of the Go type, and the description that gives it.
    fn go_name(&self, id: usize) -> Option<(String, &str)> {
        let found = Vec::from_iter(self.positions(id).map(go_type_name));
        let first = found.iter().flatten().next()?;
        // Equal descriptions of the fields show that every position has the same Go type.
        let is_one_type = self.shapes[id].fields().iter().any(|field| field.description.is_some());
        let agrees = |it: &Option<(&str, &str)>| it.map_or(is_one_type, |it| it.0 == first.0);
        found.iter().all(agrees).then(|| (Style::Type.plain(first.0), first.1))
    }

    fn parent_names<'w>(&self, id: usize, wanted: &'w [String]) -> BTreeSet<&'w str> {
        self.uses[id].fields.iter().map(|(parent, _)| wanted[*parent].as_str()).collect()
    }

    fn common_root_word(
        &self,
        id: usize,
        word: for<'r> fn(&'r RootWords<'_>) -> &'r str,
    ) -> Option<String> {
        common_words(&self.uses[id].roots.iter().map(|root| word(&self.roots[*root])).collect())
    }

    /// The names that a shape tries in turn when another has the one that it wants.
    fn qualified(&self, id: usize, wanted: &[String]) -> Vec<String> {
        let (own, parents) = (self.position_names(id), self.parent_names(id, wanted));
        let kinds =
            BTreeSet::from_iter(self.uses[id].roots.iter().map(|root| self.roots[*root].kind));
        let has_other_groups = self.roots.iter().any(|root| root.group != self.roots[0].group);
        let inner = [common_words(&own), common_words(&parents), either(&own), either(&parents)];
        let outer = [
            self.common_root_word(id, |root| root.kind),
            self.common_root_word(id, |root| root.group).filter(|_| has_other_groups),
            either(&kinds),
            self.common_root_word(id, |root| root.version),
        ];
        let (inner, outer) =
            (Vec::from_iter(inner.iter().flatten()), Vec::from_iter(outer.iter().flatten()));
        let plain = &wanted[id];
        let with_inner = Vec::from_iter(inner.iter().map(|word| joined(word, plain)));
        let with_outer = Vec::from_iter(outer.iter().map(|word| joined(word, plain)));
        let both = outer.iter().flat_map(|word| with_inner.iter().map(|name| joined(word, name)));
        let twice = outer.iter().flat_map(|word| with_outer.iter().map(|name| joined(word, name)));
        let mut names = [&with_inner[..], &with_outer].concat();
        names.extend(both.chain(twice));
        // Of the true names, the shortest reads best.
        names.sort_by_key(|name| words(name).len());
        names
    }

    fn described(&self, id: usize, name: String) -> SharedName {
        const MOST_LISTED: usize = 4;
        let keys = BTreeSet::from_iter(self.positions(id).map(|field| field.key));
        let mut listed = Vec::from_iter(keys.iter().take(MOST_LISTED).map(|key| code(key)));
        listed.extend((keys.len() > MOST_LISTED).then(|| "other fields".to_owned()));
        let last = listed.pop().unwrap_or_default();
        let list =
            if listed.is_empty() { last } else { format!("{} and {last}", listed.join(", ")) };
        let summary = match self.known[id] {
            Some(known) => format!("Kubernetes' `{known}`, as the CRD has it for {list}."),
            None if self.positions(id).all(|field| !matches!(field.ty, Ty::Shape(_))) => {
                format!("An element of {list}.")
            }
            None => format!("The type of {list}."),
        };
        let texts = BTreeSet::from_iter(self.positions(id).filter_map(Field::type_summary));
        let agreed = texts.first().filter(|_| texts.len() == 1).copied();
        let description = agreed.or(self.go_name(id).map(|(_, text)| text)).map(str::to_owned);
        // What is said of one position need not hold for another, so the text names its field.
        let said = |field: &Field<'_>| {
            Some((field.key.to_owned(), field.description?.split("\n\n").next()?.to_owned()))
        };
        let quotation = self.positions(id).filter(|_| description.is_none()).filter_map(said).min();
        SharedName { name, summary, description, quotation }
    }
}

/// The name with which a field's description begins, if that is a type's, and the description.
///
/// Go's comment on a type begins with the type's name. A CRD has that comment for the items of a list,
/// and for a field that has no comment of its own, which would begin with the field's name.
fn go_type_name<'a>(field: &Field<'a>) -> Option<(&'a str, &'a str)> {
    const VERBS: &[&str] = &[
        "allows",
        "captures",
        "configures",
        "contains",
        "defines",
        "describes",
        "encapsulates",
        "holds",
        "identifies",
        "is",
        "provides",
        "references",
        "represents",
        "selects",
        "specifies",
        "stores",
    ];
    const PRONOUNS: &[&str] = &["It", "That", "There", "This"];
    let text = field.type_summary()?;
    let mut parts = text.split_whitespace();
    let (name, verb) = (parts.next()?, parts.next()?);
    let is_name = name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.chars().all(|c| c.is_ascii_alphanumeric())
        && !PRONOUNS.contains(&name);
    // A field's Go name is often longer or shorter than its key, as `TLSConfig` is for `tls`.
    let (lower, key) = (name.to_lowercase(), field.key.to_lowercase());
    let names_field =
        matches!(field.ty, Ty::Shape(_)) && (lower.contains(&key) || key.contains(&lower));
    (is_name && VERBS.contains(&verb) && !names_field).then_some((name, text))
}

/// The words with which all the names end. The last word of a name says what the thing is.
fn common_ending(names: &BTreeSet<&str>) -> Option<String> {
    let all = Vec::from_iter(names.iter().map(|name| words(name)));
    let mut endings = (0..all.first()?.len()).map(|start| &all[0][start..]);
    telling(endings.find(|ending| all.iter().all(|it| it.ends_with(ending)))?)
}

/// Those, or else the words with which all the names begin, or else a word that all of them have.
fn common_words(names: &BTreeSet<&str>) -> Option<String> {
    if names.len() == 1 {
        return names.first().map(|name| Style::Kind.plain(name));
    }
    let all = Vec::from_iter(names.iter().map(|name| words(name)));
    let mut beginnings = (1..=all.first()?.len()).rev().map(|length| &all[0][..length]);
    let beginning = beginnings.find(|beginning| all.iter().all(|it| it.starts_with(beginning)));
    let anywhere = all[0].chunks(1).find(|word| all.iter().all(|it| it.contains(&word[0])));
    common_ending(names).or_else(|| [beginning, anywhere].into_iter().flatten().find_map(telling))
}

/// Words as a name, unless they say nothing.
fn telling(words: &[String]) -> Option<String> {
    const TOO_VAGUE: &[&str] = &["and", "by", "for", "from", "of", "on", "or", "to", "with"];
    let text = words.join(" ");
    let name = Style::Type.plain(if text == "ref" { "reference" } else { &text });
    words.iter().any(|word| !TOO_VAGUE.contains(&word.as_str())).then_some(name)
}

/// `AOrB`, if there are few names and they are short.
fn either(names: &BTreeSet<&str>) -> Option<String> {
    const MOST_WORDS: usize = 8;
    let text = Vec::from_iter(names.iter().copied()).join(" or ");
    (names.len() > 1 && words(&text).len() <= MOST_WORDS).then(|| Style::Type.plain(&text))
}

/// Two names as one, without the words in which they overlap: `PodAffinity` and `AffinityTerm` give
/// `PodAffinityTerm`.
fn joined(first: &str, second: &str) -> String {
    let (first, second) = (words(first), words(second));
    let overlap = (0..=second.len()).rev().find(|length| first.ends_with(&second[..*length]));
    let all = [&first[..], &second[overlap.unwrap_or(0)..]].concat();
    let is_within = second.windows(first.len().max(1)).any(|part| part == first);
    Style::Type.plain(&if is_within { second } else { all }.join(" "))
}

/// A name that says what a shape holds.
fn after_contents(shape: &Shape<'_>) -> String {
    const MOST_WORDS: usize = 3;
    let (words, separator) = match &shape.body {
        Body::Enum(values) => (values.clone(), " or "),
        Body::Struct { fields, .. } => (fields.iter().map(|field| field.key).collect(), " "),
    };
    let ending = match words.len() {
        0 => "empty",
        1 => "only",
        2..=MOST_WORDS => "",
        _ => "etc",
    };
    let words = words.iter().take(MOST_WORDS).map(|word| Style::Type.plain(word));
    Style::Type.plain(&format!("{} {ending}", Vec::from_iter(words).join(separator)))
}
