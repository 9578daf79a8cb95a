//! The scalars that are worth trying for a field: plain ones, and those at the edges of its limits.

use crdsmith_compiler::rule_tokens;
use crdsmith_engine::schema::{Check, Float, Schema, Type};
use fastrand::Rng;
use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::{Value, json};

use super::patterns::{self, Loss};

/// No string is made longer than this.
const LONGEST: usize = 1 << 16;

/// Between them, these meet and miss the usual patterns, and meet the usual formats.
const TEXTS: [&str; 18] = [
    "a",
    "",
    "b",
    "A",
    "1",
    "a b",
    "-",
    "example.com",
    "a@example.com",
    "https://example.com",
    "2000-01-01T00:00:00Z",
    "2000-01-01",
    "1s",
    "YQ==",
    "192.0.2.1",
    "192.0.2.0/24",
    "2001:db8::1",
    "123e4567-e89b-42d3-a456-426614174000",
];

/// Values of the type of `schema`, valid or not, the plainest first.
pub(super) fn candidates(schema: &Schema<'_>, newer: Option<&Schema<'_>>) -> Vec<Value> {
    let both = || [schema].into_iter().chain(newer);
    let mut texts = Vec::from_iter(TEXTS.map(str::to_owned));
    let (mut edges, mut lengths) = (Vec::new(), Vec::new());
    for check in both().flat_map(|it| it.checks) {
        match *check {
            Check::Enum(entries) => edges.extend(entries.iter().map(|it| it.to_value())),
            Check::MinLength(length) => lengths.extend([length.saturating_sub(1), length]),
            Check::MaxLength(length) => lengths.push(length.saturating_add(1)),
            Check::AtLeast(Float(edge))
            | Check::Above(Float(edge))
            | Check::AtMost(Float(edge))
            | Check::Below(Float(edge))
            | Check::MultipleOf(Float(edge)) => edges.extend(near(edge)),
            Check::Matches(pattern) => {
                let Ok(hir) = regex_syntax::parse(pattern.translation()) else { continue };
                for spread in [0, 1, 2, 2, 4, 4] {
                    let mut text = String::new();
                    add_match(&hir, spread, &mut Rng::with_seed(texts.len() as u64), &mut text);
                    texts.push(text);
                }
            }
            _ => {}
        }
    }
    // Where there is a pattern, its own matches are the likeliest to survive being stretched.
    let stems =
        Vec::from_iter(texts[TEXTS.len()..].iter().take(3).cloned().chain(["a".to_owned()]));
    for length in lengths.into_iter().filter_map(|it| usize::try_from(it).ok()) {
        let stretched = |stem: &String| {
            let padding = stem.chars().last().into_iter().cycle();
            stem.chars().chain(padding).take(length.min(LONGEST)).collect()
        };
        texts.extend(stems.iter().map(stretched));
    }
    texts.extend(newer.and_then(|newer| lost_text(schema, newer)));
    let tokens = both().flat_map(|it| it.rules).flat_map(|rule| rule_tokens(rule.text));
    edges.extend(tokens.flat_map(near_literal));

    let plain = [json!(1), json!(0), json!(-1), json!(0.5), json!(true), json!(false)];
    let odd = [json!(1_i64 << 31), json!({"key": 1}), json!([1])];
    let all = texts.into_iter().map(Value::from).chain(plain).chain(edges).chain(odd);
    all.filter(|value| schema.ty == Type::Any || schema.ty.holds(value)).collect()
}

/// A string that only the newer schema's pattern refuses.
fn lost_text<'a>(old: &Schema<'a>, new: &Schema<'a>) -> Option<String> {
    let [was, is] = [old, new].map(|schema| {
        schema
            .checks
            .iter()
            .find_map(|check| if let Check::Matches(it) = check { Some(it.source()) } else { None })
    });
    let (mut shortest, mut longest) = (0, usize::MAX);
    for check in old.checks.iter().chain(new.checks) {
        match *check {
            Check::MinLength(length) => shortest = shortest.max(length.try_into().ok()?),
            Check::MaxLength(length) => longest = longest.min(length.try_into().ok()?),
            _ => {}
        }
    }
    match patterns::loss(was.unwrap_or_default(), is.filter(|_| is != was)?, shortest..=longest) {
        Loss::Example(text) => Some(text),
        Loss::Nothing | Loss::Unknown => None,
    }
}

/// The values at and around a token of a rule, if it is a literal.
pub(super) fn near_literal(token: &str) -> Vec<Value> {
    let text =
        ['\'', '"'].iter().find_map(|quote| token.strip_prefix(*quote)?.strip_suffix(*quote));
    match (text, token.parse::<u32>()) {
        (Some(text), _) => vec![text.into()],
        (None, Ok(number)) => {
            let long = "a".repeat((number as usize).min(LONGEST) + 1);
            near(number.into()).chain([long.into()]).collect()
        }
        _ => Vec::new(),
    }
}

fn near(edge: f64) -> impl Iterator<Item = Value> {
    let integers = [0, 1, -1].map(|step| json!((edge as i64).saturating_add(step)));
    integers.into_iter().chain([edge, edge + 0.25, edge - 0.25].map(|it| json!(it)))
}

/// Adds text that a pattern matches, if its anchors allow. A repetition goes up to `spread` past
/// its least count, and with none the first choice is always taken.
fn add_match(hir: &Hir, spread: u32, rng: &mut Rng, text: &mut String) {
    let pick =
        |count: usize, rng: &mut Rng| if spread == 0 { 0 } else { rng.usize(..count.max(1)) };
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
        HirKind::Literal(literal) => *text += &String::from_utf8_lossy(&literal.0),
        HirKind::Class(Class::Unicode(class)) => {
            let has =
                |c: &char| class.iter().any(|range| (range.start()..=range.end()).contains(c));
            let readable = Vec::from_iter(('a'..='z').chain('!'..='`').filter(has));
            let first = class.iter().next().map(|range| range.start());
            text.extend(readable.get(pick(readable.len(), rng)).copied().or(first));
        }
        HirKind::Repetition(repetition) => {
            let wanted = repetition.min.saturating_add(rng.u32(..=spread));
            for _ in 0..wanted.min(repetition.max.unwrap_or(u32::MAX)) {
                let before = text.len();
                add_match(&repetition.sub, spread, rng, text);
                if text.len() == before || text.len() > LONGEST {
                    break;
                }
            }
        }
        HirKind::Capture(capture) => add_match(&capture.sub, spread, rng, text),
        HirKind::Concat(parts) => parts.iter().for_each(|it| add_match(it, spread, rng, text)),
        HirKind::Alternation(choices) => {
            add_match(&choices[pick(choices.len(), rng)], spread, rng, text);
        }
    }
}
