//! Makes small values that a schema takes, for `witness`.
//!
//! Rules and branches are not solved. A value is drafted at random from what the schemas mention,
//! and drafted again until the engine takes it. The seed is fixed, so a report is always the same.

use std::collections::HashMap;
use std::rc::Rc;

use crdsmith_compiler::{Release, rule_tokens};
use crdsmith_engine::Location;
use crdsmith_engine::path::Step;
use crdsmith_engine::schema::{Check, ListType, Schema, Type};
use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::scalars;

/// The first key of every map.
pub(super) const KEY: &str = "key";

/// How many drafts one place gets.
const ATTEMPTS: usize = 48;
/// How many values one search may draft, at all depths together.
const EFFORT: usize = 4_000;
/// How many words of the logic around a place can suggest its value.
const MOST_MENTIONS: usize = 2_000;
/// So many rules on one place take no time worth counting.
const ORDINARY_RULES: usize = 50;
/// No list or map is made longer than this.
const LONGEST: usize = 300;
/// No value is made larger than this [`size`]. Nested lists with `minItems` soon ask for more than memory holds.
const LARGEST: usize = 20_000;
/// The [`size`] of all the objects that are tried in one comparison. Each has every required field, so without a
/// limit a change to all of those would take time and memory in the square of their number.
const ALL_OBJECTS: usize = 300_000;

/// How many values there are in a value, with one more for each 100 bytes of a string.
pub(super) fn size(value: &Value) -> usize {
    1 + match value {
        Value::String(text) => text.len() / 100,
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(fields) => fields.values().map(size).sum(),
        _ => 0,
    }
}

/// A schema by its address.
type Id<'a> = *const Schema<'a>;

pub(super) struct Sampler<'a> {
    /// The `apiVersion`, `kind` and `metadata` of a whole object.
    envelope: Value,
    release: Release,
    rng: Rng,
    effort: usize,
    /// How much of [`ALL_OBJECTS`] is gone.
    spent: usize,
    /// The keys and literals in the logic around the place that is being drafted.
    mentioned: Vec<&'a str>,
    plain: HashMap<Id<'a>, Option<Value>>,
    scalars: HashMap<(Id<'a>, Option<Id<'a>>), Rc<[Value]>>,
}

impl<'a> Sampler<'a> {
    pub fn new(envelope: Value, release: Release) -> Self {
        let (rng, mentioned) = (Rng::with_seed(0), Vec::new());
        let (plain, scalars) = Default::default();
        Self { envelope, release, rng, effort: EFFORT, spent: 0, mentioned, plain, scalars }
    }

    /// Starts another search.
    pub fn refresh(&mut self) {
        (self.rng, self.effort) = (Rng::with_seed(0), EFFORT);
    }

    /// Counts an object that has been tried.
    pub fn spend(&mut self, size: usize) {
        self.spent += size;
    }

    /// Whether no more objects should be tried.
    pub fn is_spent(&self) -> bool {
        self.spent > ALL_OBJECTS
    }

    /// Adds a value to one of `total` size, unless that is then too large. Large values take effort, even as copies.
    fn make_room(&mut self, value: &Value, total: &mut usize) -> Option<()> {
        let size = size(value);
        *total += size;
        self.effort = self.effort.checked_sub(size / 100)?;
        (*total <= LARGEST).then_some(())
    }

    /// One of a series of values for `schema`, the plainest first, until there are no more. They
    /// try the limits of `newer`, and need not be valid.
    pub fn offer(
        &mut self,
        schema: &'a Schema<'a>,
        newer: Option<&'a Schema<'a>>,
        attempt: usize,
    ) -> Option<Value> {
        let Some(attempt) = attempt.checked_sub(usize::from(schema.nullable)) else {
            return Some(Value::Null);
        };
        match schema.ty {
            Type::Object | Type::Array if attempt < ATTEMPTS => {
                self.draft(schema, newer, depth_of(attempt), None)
            }
            Type::Object | Type::Array => None,
            _ => self.scalars(schema, newer).get(attempt).cloned(),
        }
    }

    /// A valid value for `schema` that has `inner` at the end of `path`.
    pub fn around(
        &mut self,
        schema: &'a Schema<'a>,
        path: &[Step<'_>],
        inner: Value,
    ) -> Option<Value> {
        let Some((step, rest)) = path.split_first() else { return Some(inner) };
        let key = step.key().unwrap_or(KEY);
        let child = if schema.ty == Type::Array { schema.items } else { schema.child(key) };
        let inner = self.around(child?, rest, inner)?;
        self.first_valid_draft(schema, Some((key, &inner)))
    }

    fn first_valid_draft(
        &mut self,
        schema: &'a Schema<'a>,
        given: Option<(&str, &Value)>,
    ) -> Option<Value> {
        (0..ATTEMPTS).find_map(|attempt| {
            let value = self.draft(schema, None, depth_of(attempt), given)?;
            self.is_valid(schema, &value).then_some(value)
        })
    }

    fn is_valid(&self, schema: &Schema<'_>, value: &Value) -> bool {
        schema.validate(value.clone(), &Location::Root, self.release).is_empty()
    }

    /// A valid value, which varies for `depth` levels down.
    fn valid(
        &mut self,
        schema: &'a Schema<'a>,
        newer: Option<&'a Schema<'a>>,
        depth: usize,
    ) -> Option<Value> {
        self.effort = self.effort.checked_sub(1)?;
        let is_scalar = !matches!(schema.ty, Type::Object | Type::Array);
        if depth > 0 {
            let draft = match is_scalar {
                true => self.scalar(schema, newer),
                false => self.draft(schema, newer, depth - 1, None),
            };
            if let Some(value) = draft.filter(|it| self.is_valid(schema, it)) {
                return Some(value);
            }
        }
        if is_scalar {
            return self.scalars(schema, None).first().cloned();
        } else if let Some(known) = self.plain.get(&(schema as Id<'a>)) {
            return known.clone();
        }
        let value = self.first_valid_draft(schema, None);
        if value.is_some() || self.effort > 0 {
            self.plain.insert(schema, value.clone());
        }
        value
    }

    /// The valid ones among the scalars worth trying.
    fn scalars(&mut self, schema: &'a Schema<'a>, newer: Option<&'a Schema<'a>>) -> Rc<[Value]> {
        let id = (schema as Id<'a>, newer.map(|it| it as Id<'a>));
        if !self.scalars.contains_key(&id) {
            let all = scalars::candidates(schema, newer).into_iter();
            let valid = all.filter(|value| self.is_valid(schema, value)).collect();
            self.scalars.insert(id, valid);
        }
        self.scalars[&id].clone()
    }

    fn scalar(&mut self, schema: &'a Schema<'a>, newer: Option<&'a Schema<'a>>) -> Option<Value> {
        let nearest = &self.mentioned[self.mentioned.len().saturating_sub(MOST_MENTIONS)..];
        let literals = nearest.iter().flat_map(|token| scalars::near_literal(token));
        let literals = Vec::from_iter(literals.filter(|it| schema.ty.holds(it)));
        match self.rng.bool() && !literals.is_empty() {
            true => self.rng.choice(literals),
            false => {
                let all = self.scalars(schema, newer);
                self.rng.choice(all.iter()).cloned()
            }
        }
    }

    /// An object or a list of valid values, with `given` among them. At depth 0 it is as small as possible.
    fn draft(
        &mut self,
        schema: &'a Schema<'a>,
        newer: Option<&'a Schema<'a>>,
        depth: usize,
        given: Option<(&str, &Value)>,
    ) -> Option<Value> {
        self.effort = self.effort.checked_sub(1)?;
        // Each rule is run on the draft, so hundreds of them cost as much as a large object.
        self.spend(schema.rules.len().saturating_sub(ORDINARY_RULES));
        let outer = self.mentioned.len();
        for schema in [schema].into_iter().chain(newer).filter(|_| depth > 0) {
            self.mentioned.extend(schema.rules.iter().flat_map(|rule| rule_tokens(rule.text)));
            mention_branches(schema, &mut self.mentioned);
        }
        let least = limit(schema, false).unwrap_or(0);
        let size = match newer.and_then(|it| limit(it, true)) {
            _ if depth == 0 => least,
            Some(most) if most < LONGEST && self.rng.bool() => most + 1,
            _ => least.saturating_add(self.rng.usize(..3)),
        };
        let value = match schema.ty {
            _ if size > LONGEST => None,
            Type::Array => self.list(schema, newer, depth, size, given.map(|(_, item)| item)),
            _ => self.object(schema, newer, depth, size, given),
        };
        self.mentioned.truncate(outer);
        value
    }

    fn list(
        &mut self,
        schema: &'a Schema<'a>,
        newer: Option<&'a Schema<'a>>,
        depth: usize,
        size: usize,
        given: Option<&Value>,
    ) -> Option<Value> {
        let mut items = Vec::from_iter(given.cloned());
        let (repeats, mut total) = (size > 3 || self.rng.bool(), 0);
        while items.len() < size {
            let mut item = match items.first().filter(|_| repeats) {
                Some(first) => first.clone(),
                None => self.valid(schema.items?, newer.and_then(|it| it.items), depth)?,
            };
            let identity = match schema.list_type {
                ListType::Set => Some(&mut item),
                ListType::Map([key, ..]) => item.get_mut(*key),
                _ => None,
            };
            match identity.filter(|_| repeats && !items.is_empty()) {
                Some(Value::String(text)) => *text += &items.len().to_string(),
                Some(number) if number.is_i64() => {
                    *number = number.as_i64()?.saturating_add(items.len() as i64).into();
                }
                _ => {}
            }
            self.make_room(&item, &mut total)?;
            items.push(item);
        }
        Some(items.into())
    }

    fn object(
        &mut self,
        schema: &'a Schema<'a>,
        newer: Option<&'a Schema<'a>>,
        depth: usize,
        size: usize,
        given: Option<(&str, &Value)>,
    ) -> Option<Value> {
        let mut fields = match (schema.is_root, schema.embedded) {
            (true, _) => self.envelope.as_object()?.clone(),
            (_, true) => json!({"apiVersion": "v1", "kind": "Example"}).as_object()?.clone(),
            _ => Map::new(),
        };
        fields.extend(given.map(|(key, value)| (key.to_owned(), value.clone())));

        let mut optional = Vec::from_iter(schema.properties.iter().map(|(key, _)| *key));
        let is_open = schema.preserve_unknown || schema.values().is_some();
        if is_open {
            optional.extend(newer.into_iter().flat_map(|it| it.properties).map(|(key, _)| *key));
        }
        if depth > 0 {
            self.rng.shuffle(&mut optional);
        }
        let is_chosen = |key: &&str| depth > 0 && self.mentioned.contains(key) && self.rng.bool();
        let chosen = Vec::from_iter(optional.iter().copied().filter(is_chosen));
        let needed = schema.required.iter().chain(&chosen).map(|key| ((*key).to_owned(), true));
        let numbered =
            (1..=size).map(|n| if n == 1 { KEY.to_owned() } else { format!("{KEY}{n}") });
        let extra =
            optional.iter().map(|key| (*key).to_owned()).chain(numbered.filter(|_| is_open));
        let mut total = 0;
        for (key, is_needed) in needed.chain(extra.map(|key| (key, false))) {
            if !is_needed && fields.len() >= size {
                break;
            } else if !fields.contains_key(&key) {
                let value = match schema.child(&key) {
                    Some(child) => self.valid(child, newer.and_then(|it| it.child(&key)), depth),
                    None => self.rng.choice([json!("a"), json!(1), json!({ KEY: 1 })]),
                };
                value.iter().try_for_each(|value| self.make_room(value, &mut total))?;
                fields.extend(value.map(|value| (key, value)));
            }
        }
        Some(fields.into())
    }
}

/// The first draft is the least that can be, and later ones reach further in.
fn depth_of(attempt: usize) -> usize {
    attempt.div_ceil(ATTEMPTS / 3)
}

/// The least or the most items or keys.
pub(super) fn limit(schema: &Schema<'_>, is_most: bool) -> Option<usize> {
    schema.checks.iter().find_map(|check| match (*check, is_most) {
        (Check::MinItems(size) | Check::MinProperties(size), false)
        | (Check::MaxItems(size) | Check::MaxProperties(size), true) => size.try_into().ok(),
        _ => None,
    })
}

/// Adds the keys that the branches of a schema name.
fn mention_branches<'a>(schema: &Schema<'a>, mentioned: &mut Vec<&'a str>) {
    for check in schema.checks {
        let branches = match check {
            Check::AllOf(all) | Check::AnyOf(all) | Check::OneOf(all) => all,
            Check::Not(branch) => std::slice::from_ref(branch),
            _ => continue,
        };
        for branch in branches {
            mentioned
                .extend(branch.required.iter().chain(branch.properties.iter().map(|it| &it.0)));
            mention_branches(branch, mentioned);
        }
    }
}
