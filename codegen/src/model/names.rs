//! Spells JSON keys and values as Rust names.
//!
//! A name depends only on its own text, unless a sibling's text gives the same name. Then the
//! conventional spelling keeps it, and the others spell out their punctuation and case.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crdsmith_engine::fingerprint;
use heck::ToSnakeCase;

const KEYWORDS: &[&str] = &[
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "crate",
    "do", "dyn", "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl",
    "in", "let", "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref",
    "return", "self", "static", "struct", "super", "trait", "true", "try", "type", "typeof",
    "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
];

/// Generated code relies on these meaning something else, or Windows refuses them as file names.
const NOT_MODULES: &[&str] = &["rt", "std", "bool", "str", "i64", "aux", "con", "nul", "prn"];

/// A type with one of these names hides the prelude's from the code that derives expand to.
pub(super) const PRELUDE_TYPES: [&str; 5] = ["Box", "Option", "Result", "String", "Vec"];

/// Windows refuses `com0` to `com9` and `lpt0` to `lpt9` as file names too, with any extension.
fn is_numbered_device(name: &str) -> bool {
    matches!(name.as_bytes(), [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9'])
}

/// What a name is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Field,
    Module,
    /// A module that has a file or a folder of its own.
    File,
    /// A struct, an enum or a variant.
    Type,
    /// A root type, which keeps the kind's own capitals.
    Kind,
}

impl Style {
    /// The name of `text` when nothing clashes with it.
    pub fn plain(self, text: &str) -> String {
        let is_type_name = text.starts_with(|c: char| c.is_ascii_uppercase())
            && text.chars().all(|c| c.is_ascii_alphanumeric());
        if self == Self::Kind && is_type_name && text != "Self" {
            return text.to_owned();
        }
        let words = words(text);
        self.join(&if words.is_empty() { spelt_out(text) } else { words })
    }

    fn join(self, words: &[String]) -> String {
        let mut name = String::new();
        let is_digit = |c: char| c.is_ascii_digit();
        let snake = matches!(self, Self::Field | Self::Module | Self::File);
        for word in words {
            if name.is_empty() && word.starts_with(is_digit) {
                name.push(if snake { 'n' } else { 'N' });
            } else if !name.is_empty()
                && (snake || (name.ends_with(is_digit) && word.starts_with(is_digit)))
            {
                name.push('_');
            }
            let (first, rest) = word.split_at(1);
            name += &if snake { first.to_owned() } else { first.to_ascii_uppercase() };
            name += rest;
        }
        match (self, name.as_str()) {
            (_, "self" | "Self" | "super" | "crate") => name + "_",
            (Self::Field, word) if KEYWORDS.contains(&word) => format!("r#{name}"),
            (Self::File, word) if is_numbered_device(word) => name + "_",
            (Self::Module | Self::File, word)
                if KEYWORDS.contains(&word) || NOT_MODULES.contains(&word) =>
            {
                name + "_"
            }
            _ => name,
        }
    }

    /// The names that `text` tries in turn.
    fn candidate(self, text: &str, round: usize) -> String {
        if round == 0 {
            return self.plain(text);
        }
        let mut words = spelt_out(text);
        if round == 2 {
            words.push(case_of(text).to_owned());
        } else if round > 2 {
            words.extend(std::iter::repeat_n(
                format!("x{:06x}", fingerprint(text.as_bytes()) >> 40),
                round - 2,
            ));
        }
        self.join(&words)
    }

    /// Distinct names for distinct siblings, in their order. None is one of `reserved`.
    pub fn assign(self, texts: &[&str], reserved: &[&str]) -> Vec<String> {
        let mut taken: BTreeSet<String> = reserved.iter().map(|name| (*name).to_owned()).collect();
        let mut names = vec![String::new(); texts.len()];
        let mut waiting: Vec<usize> = (0..texts.len()).collect();
        for round in 0.. {
            let mut claims = BTreeMap::<_, Vec<_>>::new();
            for index in waiting.drain(..) {
                claims.entry(self.candidate(texts[index], round)).or_default().push(index);
            }
            for (name, mut claimants) in claims {
                claimants.sort_by_key(|&index| self.oddness(texts[index], &name));
                if taken.insert(name.clone()) {
                    names[claimants.remove(0)] = name;
                }
                waiting.extend(claimants);
            }
            if waiting.is_empty() {
                break;
            }
        }
        names
    }

    /// The least odd of the texts that want one name gets it.
    fn oddness<'a>(self, text: &'a str, name: &str) -> impl Ord + use<'a> {
        let is_exact = matches!(self, Self::Type | Self::Kind) && text == name;
        let punctuation = text.chars().filter(|c| !c.is_ascii_alphanumeric()).count();
        let capitals = text.chars().filter(char::is_ascii_uppercase).count();
        (!is_exact, punctuation, text.starts_with(char::is_uppercase), capitals, text)
    }
}

/// Whether a name from the settings can be used as it is.
pub(crate) fn is_identifier(name: &str) -> bool {
    name.is_ascii()
        && name.trim() == name
        && name != "gen"
        && syn::parse_str::<syn::Ident>(name).is_ok()
}

/// The names in one Rust scope, for items that come one at a time. Compare [`Style::assign`], whose
/// names do not depend on the order.
#[derive(Default)]
pub(crate) struct NameSet {
    /// How often each has been asked for.
    claims: HashMap<String, usize>,
}

impl NameSet {
    pub fn has(&self, name: &str) -> bool {
        self.claims.contains_key(name)
    }

    /// The name if it is free, and otherwise that with a number.
    pub fn claim(&mut self, mut name: String) -> String {
        loop {
            let count = self.claims.entry(name.clone()).or_default();
            *count += 1;
            if *count == 1 {
                return name;
            }
            name = format!("{name}_{count}");
        }
    }
}

/// The lower-case ASCII words of `text`.
pub(super) fn words(text: &str) -> Vec<String> {
    let mut letters = deunicode::deunicode(text).into_bytes();
    // Keeps the tail of `CIDRs` and `IPv6` with its acronym, where heck would start a new word.
    for index in 2..letters.len() {
        let next = letters.get(index + 1);
        let is_tail = match letters[index] {
            b's' => !next.is_some_and(u8::is_ascii_lowercase),
            b'v' => next.is_some_and(u8::is_ascii_digit),
            _ => false,
        };
        let capitals = || {
            letters[..index].iter().rev().take_while(|letter| letter.is_ascii_uppercase()).count()
        };
        if is_tail && let count @ 2.. = capitals() {
            letters[index + 1 - count..index].make_ascii_lowercase();
        }
    }
    let snake = String::from_utf8_lossy(&letters).to_snake_case();
    snake.split('_').filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// The words of `text` with its punctuation as words too. There is at least one.
fn spelt_out(text: &str) -> Vec<String> {
    let phrase = match text {
        "" => "empty",
        "!=" => "not equals",
        "=~" => "matches",
        "!~" => "not matches",
        "<=" => "less or equal",
        ">=" => "greater or equal",
        _ => &text.chars().map(spell).collect::<String>(),
    };
    words(phrase)
}

fn spell(character: char) -> String {
    const NAMES: &str = "space bang quote hash dollar percent and apostrophe open close star plus comma dash \
        dot slash colon semicolon less equals greater question at bracket backslash endbracket caret underscore \
        backtick brace pipe endbrace tilde";
    if character.is_ascii_alphanumeric() {
        return character.to_string();
    }
    let symbols = (' '..='~').filter(|c| !c.is_ascii_alphanumeric());
    match symbols.zip(NAMES.split(' ')).find(|(symbol, _)| *symbol == character) {
        Some((_, name)) => format!(" {name} "),
        None => format!(" u{:x} ", u32::from(character)),
    }
}

fn case_of(text: &str) -> &'static str {
    let has_capitals = text.contains(char::is_uppercase);
    let has_acronym =
        text.as_bytes().windows(2).any(|pair| pair.iter().all(u8::is_ascii_uppercase));
    match (has_capitals, text.contains(char::is_lowercase)) {
        (false, _) => "lower",
        (true, false) => "upper",
        (true, true) if text.starts_with(char::is_uppercase) => "pascal",
        (true, true) if has_acronym => "caps",
        (true, true) => "camel",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_names_read_naturally() {
        for (text, field, ty) in [
            ("storageGB", "storage_gb", "StorageGb"),
            ("podCIDRs", "pod_cidrs", "PodCidrs"),
            ("IPv6Address", "ipv6_address", "Ipv6Address"),
            ("type", "r#type", "Type"),
            ("self", "self_", "Self_"),
            ("1.20", "n1_20", "N1_20"),
            ("größe", "grosse", "Grosse"),
            ("-", "dash", "Dash"),
            ("~", "tilde", "Tilde"),
            ("", "empty", "Empty"),
        ] {
            assert_eq!([Style::Field.plain(text), Style::Type.plain(text)], [field, ty]);
        }
    }

    #[test]
    fn the_conventional_spelling_wins_a_clash() {
        let names =
            Style::Field.assign(&["entry-id", "entryID", "entryId", "EntryID", "entry_id"], &[]);
        assert_eq!(
            names,
            [
                "entry_dash_id",
                "entry_id_caps",
                "entry_id",
                "entry_id_pascal",
                "entry_underscore_id"
            ]
        );
    }

    #[test]
    fn names_are_distinct_identifiers_whatever_the_order() {
        let alphabet: Vec<char> = "aAsSv12_-. é名\u{202e}".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 * std::env::var("CRDSMITH_FUZZ").map_or(1, |it| it.parse().unwrap()) {
            let mut text = || {
                (0..random.usize(0..4))
                    .map(|_| alphabet[random.usize(..alphabet.len())])
                    .collect::<String>()
            };
            let owned: BTreeSet<_> = (0..20).map(|_| text()).collect();
            let texts: Vec<_> = owned.iter().map(String::as_str).collect();
            let reversed: Vec<_> = texts.iter().rev().copied().collect();
            for style in [Style::Field, Style::Module, Style::Type, Style::Kind] {
                let names = style.assign(&texts, &["a"]);
                assert!(names.iter().all(|name| is_identifier(name) && name != "a"), "{names:?}");
                assert_eq!(names.iter().collect::<BTreeSet<_>>().len(), texts.len());
                assert!(style.assign(&reversed, &["a"]).iter().rev().eq(&names));
            }
        }
    }
}
