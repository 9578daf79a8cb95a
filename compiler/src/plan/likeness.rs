//! Measures how alike two fields are in name, description and shape. Each measure is from 0 to 1.

use std::collections::{BTreeMap, BTreeSet};

use crdsmith_engine::path::Step;
use heck::ToSnakeCase;

use crate::schema::Schema;

/// The Jaro-Winkler similarity from which two words pass for spellings of one.
const ALIKE: f64 = 0.9;

/// Words are compared by this many letters in descriptions and shapes, so that endings do not count.
const STEM: usize = 5;

/// Enough of a description or a shape to know it by.
const MOST_WORDS: usize = 200;

/// Words that say nothing of what a field is for.
const FILLERS: [&str; 26] = [
    "a", "an", "and", "are", "as", "be", "by", "defin", "field", "for", "if", "in", "is", "it",
    "of", "on", "or", "set", "speci", "that", "the", "this", "to", "when", "will", "with",
];

/// Fields that differ in such a pair of words are alike in every other way, yet not the same.
const OPPOSITES: [[&str; 2]; 5] = [
    ["min", "max"],
    ["enabl", "disabl"],
    ["allow", "deny"],
    ["includ", "exclud"],
    ["start", "end"],
];

/// The words of a name or a text, in lower case.
pub(super) fn words(text: &str) -> Vec<String> {
    let words = text.to_snake_case();
    words.split('_').filter(|word| !word.is_empty()).take(MOST_WORDS).map(str::to_owned).collect()
}

fn stems(text: &str) -> impl Iterator<Item = String> + use<> {
    words(text).into_iter().map(|word| word.chars().take(STEM).collect())
}

/// `colour` and `color` are one word, but `ipv4` and `ipv6` are two.
fn is_same_word(a: &str, b: &str) -> bool {
    let is_plain = |word: &str| word.len() > 3 && word.chars().all(char::is_alphabetic);
    a == b || is_plain(a) && is_plain(b) && strsim::jaro_winkler(a, b) >= ALIKE
}

/// The share of `words` that are among `others`.
fn share(words: &[&String], others: &[&String]) -> f64 {
    let found = words.iter().filter(|a| others.iter().any(|b| is_same_word(a, b)));
    found.count() as f64 / words.len().max(1) as f64
}

/// What there is to know a field by.
pub(super) struct FieldTraits {
    /// The words of each step of its position.
    steps: Vec<Vec<String>>,
    description: BTreeSet<String>,
    /// The words of the keys inside it, or the values of its `enum`.
    shape: BTreeSet<String>,
}

impl FieldTraits {
    pub fn of(position: &[Step<'_>], schema: &Schema) -> Self {
        let description = stems(schema.description.as_deref().unwrap_or_default());
        let mut shape = BTreeSet::new();
        add_shape(schema, &mut shape);
        Self {
            steps: position.iter().map(|step| words(step.key().unwrap_or_default())).collect(),
            description: description.filter(|word| !FILLERS.contains(&word.as_str())).collect(),
            shape,
        }
    }

    fn words_from(&self, depth: usize) -> Vec<&String> {
        self.steps[depth..].iter().flatten().collect()
    }

    fn key(&self) -> Vec<&String> {
        self.words_from(self.steps.len() - 1)
    }

    /// Compares the paths below the `shared` steps that lead to both fields, since a word often
    /// passes between a key and its parent: `rolloutAfter` becomes `rollout.after`.
    pub fn names(&self, other: &Self, shared: usize) -> f64 {
        let (own, others) = (self.words_from(shared), other.words_from(shared));
        let whole = share(&own, &others).max(share(&others, &own));
        (share(&self.key(), &others) + share(&other.key(), &own) + whole) / 3.0
    }

    /// Whether the keys at one depth of both paths have a word in common.
    pub fn shares_word_at(&self, other: &Self, depth: usize) -> bool {
        self.steps[depth].iter().any(|a| other.steps[depth].iter().any(|b| is_same_word(a, b)))
    }

    pub fn is_opposite(&self, other: &Self) -> bool {
        let has = |it: &Self, stem| it.key().iter().any(|word| word.starts_with(stem));
        let only = |it, this, that| has(it, this) && !has(it, that);
        let mut pairs = OPPOSITES.into_iter().flat_map(|[a, b]| [[a, b], [b, a]]);
        pairs.any(|[a, b]| only(self, a, b) && only(other, b, a))
    }

    /// There is no answer if neither has keys inside it, or an `enum`.
    pub fn shapes(&self, other: &Self) -> Option<f64> {
        let shared = self.shape.intersection(&other.shape).count();
        let all = self.shape.len() + other.shape.len();
        (all > 0).then(|| 2.0 * shared as f64 / all as f64)
    }
}

fn add_shape(schema: &Schema, shape: &mut BTreeSet<String>) {
    let schema = schema.innermost();
    if shape.is_empty() {
        shape
            .extend(schema.allowed.iter().take(MOST_WORDS).map(|it| it.to_string().to_lowercase()));
    }
    for (key, field) in &schema.properties {
        if shape.len() < MOST_WORDS {
            shape.extend(stems(key));
            add_shape(field, shape);
        }
    }
}

/// How many of the fields in question use each word, since a common one is little evidence.
pub(super) struct Vocabulary<'t> {
    uses: BTreeMap<&'t str, usize>,
    descriptions: usize,
}

impl<'t> Vocabulary<'t> {
    pub fn of(fields: impl Iterator<Item = &'t FieldTraits>) -> Self {
        let mut all = Self { uses: BTreeMap::new(), descriptions: 0 };
        for field in fields {
            all.descriptions += 1;
            field.description.iter().for_each(|word| *all.uses.entry(word).or_default() += 1);
        }
        all
    }

    /// The cosine of two descriptions, if both fields have one.
    pub fn descriptions(&self, a: &FieldTraits, b: &FieldTraits) -> Option<f64> {
        // A word that only the two of them use is as rare as one can be and still be shared.
        let weight = |word: &String| {
            let uses = self.uses.get(word.as_str()).map_or(2, |uses| *uses.max(&2));
            (1.0 + self.descriptions as f64 / uses as f64).ln()
        };
        let [own, other] = [a, b].map(|it| it.description.iter().map(weight).sum::<f64>());
        let shared: f64 = a.description.intersection(&b.description).map(weight).sum();
        (own * other > 0.0).then(|| shared / (own * other).sqrt())
    }
}

/// Whether a description sends the reader to the field with this key: "Deprecated: use `address`."
pub(super) fn points_to(schema: &Schema, key: &str) -> bool {
    const LEADS: [&str; 8] = [
        "use ",
        "in favor of ",
        "in favour of ",
        "replaced by ",
        "replaces ",
        "renamed ",
        "moved to ",
        "formerly ",
    ];
    let text = schema.description.as_deref().unwrap_or_default().to_lowercase();
    let is_retired = text.contains("deprecated") || text.contains("instead");
    let leads = LEADS.into_iter().filter(|lead| is_retired || *lead != "use ");
    leads.flat_map(|lead| text.split(lead).skip(1)).any(|rest| {
        rest.split_whitespace().take(2).any(|word| {
            let path = word.trim_matches(|c: char| !c.is_alphanumeric());
            path.rsplit('.').next().is_some_and(|last| last.eq_ignore_ascii_case(key))
        })
    })
}
