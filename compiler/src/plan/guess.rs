//! Guesses which fields were renamed or moved, and says why.
//!
//! The fields that one version has and the other lacks are candidates, and so are those nested in
//! them. Each pair gets points for what `likeness` finds, and the best pairs are taken first.
//!
//! A field that seems to stay in place may have moved too. Suppose that v2 has
//! `status.deprecated.ready` with the description of v1's `status.ready`, while its own
//! `status.ready` has another. Then the pair that is more alike displaces the one in place.

use crdsmith_engine::path::{self, Step};

use super::action::{is_text_and_integer, likely_change};
use super::compare::{VersionField, conflict, same_throughout};
use super::likeness::{FieldTraits, Vocabulary, points_to, words};
use super::rule::{nesting, scope_of};
use super::undecided::{could_be_same, is_required};
use super::{LinkPlan, SourceField};
use crate::TypeChange;
use crate::schema::{Schema, Type};

/// Past this many pairs of fields in one scope, none is suggested as a rename.
const MOST_PAIRS: usize = 100_000;

/// The points that a guess needs. Names that are the same give 3.
const ENOUGH: f64 = 1.5;

/// A guess with fewer points than this says that it is weak.
const STRONG: f64 = 2.5;

/// How much more alike than the pair in place another has to be, to displace it.
const MARGIN: f64 = 0.15;

/// How a value would get from one field to another.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    Moved(Option<TypeChange>),
    Functions,
}

/// Two fields that seem to be one.
pub(super) struct Match<'a> {
    pub fields: [VersionField<'a>; 2],
    pub way: Way,
    pub evidence: String,
    pub is_certain: bool,
}

/// An unmatched field, or one in its nested objects.
struct Candidate<'a> {
    field: VersionField<'a>,
    key: &'a str,
    /// Whether no other unmatched field of its object has its type.
    is_sole: bool,
    traits: FieldTraits,
}

impl<'a> Candidate<'a> {
    fn new(field: VersionField<'a>, is_sole: bool) -> Option<Self> {
        let key = field.source.path.last()?.key()?;
        Some(Self { traits: FieldTraits::of(&field.position, field.schema), field, key, is_sole })
    }
}

/// Pairs the `doubtful` fields of one scope, the most alike first. No field is in two pairs.
/// `roots` are the schemas of the link's versions.
pub(super) fn likely_moves<'a>(
    doubtful: &[Vec<&VersionField<'a>>; 2],
    link: &LinkPlan<'a>,
    roots: [&'a Schema; 2],
) -> Vec<Match<'a>> {
    let is_too_many = |sizes: [usize; 2]| sizes[0].saturating_mul(sizes[1]) > MOST_PAIRS;
    if is_too_many(doubtful.each_ref().map(|all| all.iter().map(|it| size(it.schema)).sum())) {
        return Vec::new();
    }
    let candidates = doubtful.each_ref().map(|fields| {
        let mut candidates = Vec::new();
        for &field in fields {
            let is_sole = fields.iter().filter(|peer| are_peers(peer, field)).nth(1).is_none();
            with_nested(field.clone(), is_sole, &mut candidates);
        }
        candidates
    });
    let vocabulary = Vocabulary::of(candidates.iter().flatten().map(|it| &it.traits));
    let judge = RenameScorer { vocabulary, link, roots };

    let mut pairs = Vec::new();
    for a in &candidates[0] {
        pairs.extend(candidates[1].iter().filter_map(|b| judge.pair([a, b])));
    }
    for (side, candidates) in candidates.iter().enumerate() {
        pairs.extend(candidates.iter().filter_map(|it| judge.displacement(side, it)));
    }
    pairs.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let mut moves = Vec::<Match<'a>>::new();
    for (_, new) in pairs {
        let overlaps = |taken: &Match<'_>, side: usize| {
            let [taken, new] = [taken, &new].map(|it| &it.fields[side].source.path);
            taken.starts_with(new) || new.starts_with(taken)
        };
        if !moves.iter().any(|taken| overlaps(taken, 0) || overlaps(taken, 1)) {
            moves.push(new);
        }
    }
    moves
}

struct RenameScorer<'j, 'a> {
    vocabulary: Vocabulary<'j>,
    link: &'j LinkPlan<'a>,
    roots: [&'a Schema; 2],
}

impl<'a> RenameScorer<'_, 'a> {
    /// The points of two unmatched fields, if they are alike enough to be one.
    fn pair(&self, pair @ [a, b]: [&Candidate<'a>; 2]) -> Option<(f64, Match<'a>)> {
        let fields = pair.map(|it| &it.field);
        let mut way = way_between(fields)?;
        if a.traits.is_opposite(&b.traits) {
            return None;
        }
        let parents = fields.map(|field| &field.position[..field.position.len() - 1]);
        let shared = parents[0].iter().zip(parents[1]).take_while(|(a, b)| a == b).count();
        let names = a.traits.names(&b.traits, shared);
        let descriptions = self.vocabulary.descriptions(&a.traits, &b.traits);
        let shapes = a.traits.shapes(&b.traits);
        let is_named = a.key != b.key
            && (points_to(a.field.schema, b.key) || points_to(b.field.schema, a.key));
        // Unrelated objects share such keys as `name` and `enabled`, and their descriptions too.
        let is_sideways = parents.iter().all(|parent| parent.len() > shared);
        // Deep inside two such objects, only a like name for them or an equal way down will do.
        let is_far = parents.iter().all(|parent| parent.len() > shared + 1)
            && fields[0].position[shared + 1..] != fields[1].position[shared + 1..];
        if is_far && !a.traits.shares_word_at(&b.traits, shared) {
            return None;
        }
        let is_only_choice = a.is_sole && b.is_sole && are_peers(fields[0], fields[1]);

        let is_needed = [0, 1].map(|side| is_required(self.roots[side], &fields[side].source.path));

        let points = 3.0 * names
            + descriptions.map_or(0.0, |alike| 4.0 * (alike - 0.15))
            + shapes.map_or(0.0, |alike| 3.0 * (alike - 0.35))
            + if is_named { 3.0 } else { 0.0 }
            + if is_only_choice { ENOUGH } else { 0.0 }
            + if is_needed == [true; 2] { 1.0 } else { 0.0 }
            - if is_sideways { 1.5 } else { 0.0 }
            - if way == Way::Functions { 0.5 } else { 0.0 };

        let mut evidence = Vec::from_iter(match names {
            _ if a.key == b.key => Some("the names are the same"),
            0.3.. => Some("the names are alike"),
            _ => None,
        });
        evidence.extend(is_named.then_some("the description of one names the other"));
        evidence.extend(self.contents(pair));
        evidence.extend(is_only_choice.then_some("no other field beside them has their type"));
        evidence.extend((is_needed == [true; 2]).then_some("both are required"));
        // Something has to fill a required field, and a sibling is its most likely source.
        let is_source = is_needed[0] != is_needed[1] && parents[0] == parents[1] && names >= 0.5;
        if points < STRONG && is_source {
            way = Way::Functions;
            evidence.push("one is required, and may be made from the other");
        } else if points < ENOUGH {
            return None;
        }
        evidence.push(match way {
            Way::Moved(None) => "the types agree",
            Way::Moved(Some(_)) => "a built-in change fits the types",
            Way::Functions => "the values seem to differ, so write the two functions",
        });
        evidence.extend((points < STRONG).then_some("this is weak evidence"));
        let certainty = self.certainty(pair, parents).filter(|_| way == Way::Moved(None));
        let evidence = certainty.map_or_else(|| evidence.join("; "), str::to_owned);
        let (fields, is_certain) = (fields.map(VersionField::clone), certainty.is_some());
        Some((points, Match { fields, way, evidence, is_certain }))
    }

    /// What the descriptions and the shapes have in common, in words.
    fn contents(&self, [a, b]: [&Candidate<'a>; 2]) -> impl Iterator<Item = &'static str> {
        let descriptions = match self.vocabulary.descriptions(&a.traits, &b.traits) {
            Some(0.999..) => Some("the descriptions are the same"),
            Some(0.3..) => Some("the descriptions are alike"),
            _ => None,
        };
        let is_enum = !a.field.schema.innermost().allowed.is_empty();
        let shapes = a.traits.shapes(&b.traits).filter(|alike| *alike >= 0.5).map(|_| {
            if is_enum { "they allow like values" } else { "they hold fields of like names" }
        });
        descriptions.into_iter().chain(shapes)
    }

    /// Why two fields can only be one, if that is so.
    fn certainty(
        &self,
        [a, b]: [&Candidate<'a>; 2],
        parents: [&[Step<'a>]; 2],
    ) -> Option<&'static str> {
        let [was, is] = [a, b].map(|it| it.field.schema);
        if !same_throughout(was, is) || was.allowed != is.allowed || was.format != is.format {
            return None;
        }
        let [old, new] = [a, b].map(|it| it.field.source.path.as_slice());
        let is_unique = |holders: [&[Step<'a>]; 2], test: &dyn Fn(&str, &Schema) -> bool| {
            (0..2)
                .all(|side| self.roots[side].at(holders[side]).map(|it| count(it, test)) == Some(1))
        };
        let plain = |key: &str| words(key).concat();
        if parents[0] == parents[1] {
            let holders = [old, new].map(|path| &path[..path.len() - 1]);
            let is_respelt = plain(a.key) == plain(b.key)
                && is_unique(holders, &|key, _| plain(key) == plain(a.key));
            return is_respelt.then_some("only the case or the punctuation of the name differs");
        }
        let is_in_status = parents.map(|it| it.first() == Some(&Step::Key("status")));
        let is_regrouped = a.key == b.key
            && (parents[0].starts_with(parents[1]) || parents[1].starts_with(parents[0]))
            && is_in_status[0] == is_in_status[1]
            && was.description.as_ref().is_some_and(|text| words(text).len() > 2)
            && was.description == is.description
            && is_unique([old, new].map(scope_of), &|_, it| it.description == was.description);
        is_regrouped.then_some("the name, type and description are the same, and no other field's")
    }

    /// Pairs a candidate with the namesake further out that is in both versions, if the other
    /// version's is more like the candidate than like the one in its own place.
    fn displacement(&self, side: usize, own: &Candidate<'a>) -> Option<(f64, Match<'a>)> {
        let whole = &own.field.source.path;
        let outer = (scope_of(whole).len()..whole.len() - 1).rev();
        let mut paths = outer.map(|depth| [&whole[..depth], &[Step::Key(own.key)]].concat());
        let [near, far] = paths.find_map(|path| {
            let namesake = |side: usize| {
                let holder = self.roots[side].at(&path[..path.len() - 1])?;
                let source = SourceField { version: self.link.versions[side], path: path.clone() };
                let schema = holder.properties.get(own.key)?;
                Candidate::new(VersionField { source, schema, position: path.clone() }, false)
            };
            let mut named = self.link.rules.iter().flat_map(|rule| rule.fields.iter().flatten());
            let is_free = !named.any(|it| path.starts_with(&it.path) || it.path.starts_with(&path));
            is_free.then_some([namesake(side)?, namesake(1 - side)?])
        })?;
        let alike = |a: &Candidate<'_>| {
            let measures = [
                self.vocabulary.descriptions(&a.traits, &far.traits),
                a.traits.shapes(&far.traits),
            ];
            measures.into_iter().flatten().sum::<f64>()
        };
        let mut pair = [own, &far];
        pair.rotate_left(side);
        let fields = pair.map(|it| &it.field);
        if alike(own) < alike(&near) + MARGIN || way_between(fields)? != Way::Moved(None) {
            return None;
        }
        let contents = self.contents(pair).map(|words| format!("{words}; "));
        let evidence = format!(
            "the names are the same; {}they are more alike than the two versions' `{}`",
            String::from_iter(contents),
            path::text(&far.field.source.path),
        );
        let (fields, way) = (fields.map(VersionField::clone), Way::Moved(None));
        Some((4.0 + 4.0 * alike(own), Match { fields, way, evidence, is_certain: false }))
    }
}

/// How a rule could take one field to the other, if that is plausible at all.
fn way_between(fields @ [a, b]: [&VersionField<'_>; 2]) -> Option<Way> {
    let [was, is] = fields.map(|field| field.schema);
    if nesting(&a.source.path) != nesting(&b.source.path) || !could_be_same(a, b) {
        None
    } else if was.ty == is.ty {
        (!conflict(was.innermost(), is.innermost())).then_some(Way::Moved(None))
    } else {
        // Any scalar converts to any other, so that is no evidence.
        let change = change_between(fields).filter(|change| *change != TypeChange::Scalar);
        let are_scalars = [was, is].iter().all(|it| it.ty.is_scalar() && it.ty != Type::Boolean);
        change.map(|it| Way::Moved(Some(it))).or(are_scalars.then_some(Way::Functions))
    }
}

/// The built-in change that most likely leads from one field to another of a different type.
pub(super) fn change_between(fields: [&VersionField<'_>; 2]) -> Option<TypeChange> {
    let schemas = fields.map(|field| field.schema);
    let counts_seconds = |field: &&VersionField<'_>| {
        let key = field.source.path.last().and_then(|step| step.key());
        let texts = key.into_iter().chain(field.schema.description.as_deref());
        field.schema.ty == Type::Integer && texts.flat_map(words).any(|word| word == "seconds")
    };
    if is_text_and_integer(schemas) && fields.iter().any(counts_seconds) {
        return Some(TypeChange::Seconds);
    }
    likely_change(schemas)
}

/// Whether two fields are of one type and in one object.
fn are_peers(a: &VersionField<'_>, b: &VersionField<'_>) -> bool {
    let parents = [a, b].map(|field| field.position.split_last().map(|(_, parent)| parent));
    a.schema.ty == b.schema.ty && parents[0] == parents[1]
}

/// How many fields of an object and of its nested objects pass a test of their key and schema.
fn count(object: &Schema, test: &dyn Fn(&str, &Schema) -> bool) -> usize {
    object.properties.iter().map(|(key, it)| usize::from(test(key, it)) + count(it, test)).sum()
}

/// How many candidates a field gives.
fn size(schema: &Schema) -> usize {
    1 + count(schema, &|_, _| true)
}

fn with_nested<'a>(field: VersionField<'a>, is_sole: bool, all: &mut Vec<Candidate<'a>>) {
    all.extend(Candidate::new(field.clone(), is_sole));
    if field.schema.ty == Type::Object {
        for (key, schema) in &field.schema.properties {
            let (source, step) = (field.source.child(Step::Key(key)), [Step::Key(key)]);
            let position = [&field.position[..], &step].concat();
            with_nested(VersionField { source, schema, position }, false, all);
        }
    }
}
