//! Guesses which fields were renamed or moved, for the rules that are suggested.
//!
//! Users paste those rules, and a wrong one puts values into an unrelated field. So a shared type
//! is not enough: the names have to be alike, or else no other field may be a candidate.

use crdsmith_engine::path::{self, Step};
use heck::ToSnakeCase;

use super::action::{is_text_and_integer, likely_change};
use super::compare::Field;
use super::rule::nesting;
use super::undecided::could_be_same;
use crate::TypeChange;
use crate::schema::Type;

/// Past this many pairs of fields in one scope, none is suggested as a rename.
const MOST_PAIRS: usize = 100_000;

/// The Jaro-Winkler similarity from which two names pass for spellings of one word.
const ALIKE: f64 = 0.9;

/// An unmatched field, or one in its nested objects.
struct Candidate<'a> {
    field: Field<'a>,
    is_nested: bool,
    /// The words of its key, in lower case.
    words: Vec<String>,
}

/// Pairs fields, the most alike first. No field is in two pairs.
pub(super) fn likely_moves<'a>(doubtful: &[Vec<&Field<'a>>; 2]) -> Vec<[Field<'a>; 2]> {
    let candidates = doubtful.each_ref().map(|fields| {
        let mut candidates = Vec::new();
        fields.iter().for_each(|field| with_nested((*field).clone(), false, &mut candidates));
        candidates
    });
    if candidates[0].len().saturating_mul(candidates[1].len()) > MOST_PAIRS {
        return Vec::new();
    }
    let is_sole = |side: usize, it: &Candidate<'_>| {
        let mut peers = doubtful[side].iter().filter(|peer| are_peers(peer, &it.field));
        !it.is_nested && peers.nth(1).is_none()
    };
    let sole =
        [0, 1].map(|side| Vec::from_iter(candidates[side].iter().map(|it| is_sole(side, it))));
    let mut pairs = Vec::new();
    for (a, a_is_sole) in candidates[0].iter().zip(&sole[0]) {
        for (b, b_is_sole) in candidates[1].iter().zip(&sole[1]).filter(|(b, _)| can_move(a, b)) {
            let is_only_choice = *a_is_sole && *b_is_sole && are_peers(&a.field, &b.field);
            if let Some(names) = likeness(a, b).or(is_only_choice.then_some(0.0)) {
                let [from, to] = [a, b].map(|it| path::text(&it.field.source.path));
                pairs.push(((names, strsim::jaro_winkler(&from, &to)), [&a.field, &b.field]));
            }
        }
    }
    pairs.sort_by(|(a, _), (b, _)| b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1)));
    let mut moves = Vec::<[Field<'a>; 2]>::new();
    for (_, pair) in pairs {
        let overlaps = |taken: &Field<'_>, new: &Field<'_>| {
            let (taken, new) = (&taken.source.path, &new.source.path);
            taken.starts_with(new) || new.starts_with(taken)
        };
        if !moves.iter().any(|[a, b]| overlaps(a, pair[0]) || overlaps(b, pair[1])) {
            moves.push(pair.map(Field::clone));
        }
    }
    moves
}

/// Whether a rule without functions can take one field to the other.
fn can_move(a: &Candidate<'_>, b: &Candidate<'_>) -> bool {
    let schemas = [a, b].map(|it| it.field.schema);
    (schemas[0].ty == schemas[1].ty || change_between([&a.field, &b.field]).is_some())
        && nesting(&a.field.source.path) == nesting(&b.field.source.path)
        && could_be_same(&a.field, &b.field)
        && !(a.is_nested && b.is_nested)
}

/// The change that may go with a rename. Any scalar converts to any other, so that is no evidence.
pub(super) fn change_between(fields: [&Field<'_>; 2]) -> Option<TypeChange> {
    let schemas = fields.map(|field| field.schema);
    let counts_seconds = |field: &&Field<'_>| {
        let key = field.source.path.last().and_then(|step| step.key());
        field.schema.ty == Type::Integer && key.is_some_and(|key| key.ends_with("Seconds"))
    };
    if is_text_and_integer(schemas) && fields.iter().any(counts_seconds) {
        return Some(TypeChange::Seconds);
    }
    let differ = schemas[0].ty != schemas[1].ty;
    likely_change(schemas).filter(|change| differ && *change != TypeChange::Scalar)
}

/// Whether two fields are of one type and in one object.
fn are_peers(a: &Field<'_>, b: &Field<'_>) -> bool {
    let parents = [a, b].map(|field| field.position.split_last().map(|(_, parent)| parent));
    a.schema.ty == b.schema.ty && parents[0] == parents[1]
}

/// How alike two names are, if they are alike at all: `colour` and `color`, or `diskSize` and `size`.
fn likeness(a: &Candidate<'_>, b: &Candidate<'_>) -> Option<f64> {
    let similarity = strsim::jaro_winkler(&a.words.concat(), &b.words.concat());
    let holds = |long: &[String], short| long.starts_with(short) || long.ends_with(short);
    (similarity >= ALIKE || holds(&a.words, &b.words) || holds(&b.words, &a.words))
        .then_some(1.0 + similarity)
}

fn with_nested<'a>(field: Field<'a>, is_nested: bool, all: &mut Vec<Candidate<'a>>) {
    if let Some(Step::Key(key)) = field.source.path.last() {
        let words = key.to_snake_case().split('_').map(str::to_owned).collect();
        all.push(Candidate { field: field.clone(), is_nested, words });
    }
    if field.schema.ty == Type::Object {
        for (key, schema) in &field.schema.properties {
            let source = field.source.child(Step::Key(key));
            with_nested(Field { source, schema, position: field.position.clone() }, true, all);
        }
    }
}
