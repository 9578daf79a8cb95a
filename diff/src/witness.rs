//! Looks for an object that a difference harms, with the engine as the judge.
//!
//! `sample` offers values for the field that the older schema takes. One that the newer schema
//! minds is put into a whole object, which both sides then judge. So a witness is never wrong,
//! but finding none proves nothing.

use std::borrow::Cow;

use crdsmith_compiler::arena::Arena;
use crdsmith_compiler::compile::Compiler;
use crdsmith_compiler::{Diagnostics, Release};
use crdsmith_engine::path::{self, Step};
use crdsmith_engine::schema::{Check, Schema, Type};
use crdsmith_engine::validate::{Cause, Reason, Sort, Unknown, Version};
use crdsmith_engine::{ENVELOPE, Location, Pointer};
use serde_json::{Value, json};

use super::findings::Side;
use super::report::{Category, Comparison, Difference, Effect, Witness};
use super::sample::{KEY, Sampler, size};
use super::{branches, logic};

/// Gives a witness to each difference that breaks objects, where one can be found.
pub(super) fn add(comparison: &mut Comparison, old: Side<'_>, new: Side<'_>, release: Release) {
    let is_wanted = |it: &&mut Difference| it.breaks.objects && it.path.is_some();
    let mut wanted = comparison.differences.iter_mut().filter(is_wanted).peekable();
    if wanted.peek().is_none() {
        return;
    }
    let (arena, mut warnings) = (Arena::default(), Diagnostics::default());
    let mut compiler = Compiler::new(&arena, release, &mut warnings);
    // A stored object is judged whole, whichever endpoint wrote each part.
    let [old, new] = [old, new].map(|(crd, version)| Version {
        has_status: false,
        served: true,
        ..*compiler.version(crd, version)
    });
    let envelope =
        json!({"apiVersion": old.api_version, "kind": old.kind, "metadata": {"name": "example"}});
    let mut sampler = Sampler::new(envelope, release);
    for difference in wanted {
        if !sampler.is_spent() {
            let search = WitnessSearch::new(difference, [old, new], &arena);
            difference.witness = search.and_then(|search| search.run(&mut sampler));
        }
        difference.is_unsearched = sampler.is_spent();
    }
}

struct WitnessSearch<'d, 'a> {
    difference: &'d Difference,
    tables: [Version<'a>; 2],
    /// The path of the value that is varied: the field, or the object that has to lack it.
    focus: Vec<Step<'d>>,
    /// The schemas of that value.
    old: &'a Schema<'a>,
    new: Option<&'a Schema<'a>>,
    /// The field in a witness, where each list has one item.
    field: Pointer,
    /// For a keyword that only judges, the newer schema with that alone, and with none.
    probes: Option<[Schema<'a>; 2]>,
}

impl<'d, 'a> WitnessSearch<'d, 'a> {
    fn new(difference: &'d Difference, tables: [Version<'a>; 2], arena: &'a Arena) -> Option<Self> {
        let text = difference.path.as_deref()?;
        let mut focus = if text.is_empty() { Vec::new() } else { path::parse(text)? };
        let mut field = Pointer::default();
        for (depth, step) in focus.iter().enumerate() {
            field = match step {
                Step::Key(key) => field.key(key),
                Step::Each if at(tables[0].schema, &focus[..depth])?.ty == Type::Array => {
                    field.index(0)
                }
                Step::Each => field.key(KEY),
            };
        }
        if matches!(difference.keyword, "required" | "default")
            || difference.change == Category::Added
        {
            focus.pop();
        }
        let (old, new) = (at(tables[0].schema, &focus)?, at(tables[1].schema, &focus));
        let probes = new.and_then(|new| probes(new, difference, arena));
        Some(Self { difference, tables, focus, old, new, field, probes })
    }

    fn run(&self, sampler: &mut Sampler<'a>) -> Option<Witness> {
        sampler.refresh();
        let mut attempt = 0;
        let (mut value, mut witness) = loop {
            let value = sampler.offer(self.old, self.new, attempt)?;
            attempt += 1;
            if let Some(witness) = self.try_value(&value, sampler) {
                break (value, witness);
            }
        };
        // Fields that play no part would only be in the reader's way.
        for key in Vec::from_iter(value.as_object().into_iter().flat_map(|it| it.keys().cloned())) {
            let mut smaller = value.clone();
            smaller.as_object_mut()?.remove(&key);
            if let Some(found) = self.try_value(&smaller, sampler) {
                (value, witness) = (smaller, found);
            }
        }
        Some(witness)
    }

    fn try_value(&self, value: &Value, sampler: &mut Sampler<'a>) -> Option<Witness> {
        // A default does nothing to an object that has the field, whatever else may refuse that object.
        let held = self.field.key_at(self.focus.len()).and_then(|key| value.get(key));
        if self.difference.keyword == "default" && held.is_some_and(|it| !it.is_null()) {
            return None;
        }
        let [old, new] = self.tables;
        let name = self.field.to_string();
        let at = &Location::Property(&Location::Root, &name);
        let causes = |schema: &Schema<'_>| schema.validate(value.clone(), at, new.release);
        let own_cause = match (&self.probes, self.new) {
            (Some([with, without]), _) => {
                let others = causes(without);
                let is_own =
                    |cause: &Cause| cause.sort != Sort::RulesSkipped && !others.contains(cause);
                Some(causes(with).into_iter().find(is_own)?)
            }
            (None, Some(schema)) if !self.is_beyond_schema() && causes(schema).is_empty() => {
                return None;
            }
            (None, _) => None,
        };
        if !causes(self.old).is_empty() {
            return None;
        }

        let object = old.as_read(sampler.around(old.schema, &self.focus, value.clone())?);
        old.validate(Cow::Borrowed(&object), None, Unknown::Refuse).ok()?;
        let mut arrived = object.clone();
        arrived["apiVersion"] = new.api_version.into();
        let refusal = new.validate(Cow::Borrowed(&arrived), None, Unknown::Prune).err();
        let found = refusal.map(|it| it.causes).unwrap_or_default();
        sampler.spend(size(&object) + found.len());
        // Another change to the field may refuse the value first, so that the server never gets to ours.
        let cause = found.into_iter().find(|it| match &own_cause {
            Some(own) => {
                self.covers(&it.path)
                    && it.reason == own.reason
                    && it.sort == own.sort
                    && ending(it) == ending(own)
            }
            None => self.is_explained_by(it),
        });
        let mut fields = cause.iter().map(|it| &it.path).chain([&self.field]);
        let is_about_envelope =
            fields.any(|it| it.key_at(0).is_some_and(|key| ENVELOPE.contains(&key)));
        let (effect, message) = match &cause {
            Some(cause) => (Effect::Refused, cause.to_string()),
            None if self.probes.is_some() => return None,
            None => (
                Effect::Altered,
                self.alteration(&arrived, &new.as_read(arrived.clone()), &Pointer::default())?,
            ),
        };
        Some(Witness { object, effect, message, is_about_envelope })
    }

    /// Whether the harm can come without a cause from the value's own schema.
    fn is_beyond_schema(&self) -> bool {
        matches!(self.difference.keyword, "default" | "nullable" | "subresources.scale")
    }

    fn is_explained_by(&self, cause: &Cause) -> bool {
        let reason = match self.difference.keyword {
            "type" | "format" | "nullable" => Some(Reason::TypeInvalid),
            "required" => Some(Reason::Required),
            "x-kubernetes-list-type" => Some(Reason::Duplicate),
            "x-kubernetes-preserve-unknown-fields" => return false,
            _ => None,
        };
        // A cause without a field is that of a branch, and it is down to the branch's keyword.
        let is_named = cause.field != Cause::NO_FIELD || self.field.0.is_empty();
        is_named
            && cause.sort != Sort::RulesSkipped
            && self.covers(&cause.path)
            && reason.is_none_or(|reason| reason == cause.reason)
    }

    /// Whether a field is ours, or inside it.
    fn covers(&self, field: &Pointer) -> bool {
        field.0.starts_with(&self.field.0)
    }

    /// The first change to our field, given the value at `at` before and after the server reads it.
    fn alteration(&self, before: &Value, after: &Value, at: &Pointer) -> Option<String> {
        let below = |key: &str| at.key(key);
        match (before, after) {
            _ if before == after => None,
            (Value::Object(before), Value::Object(after)) => {
                let lost = before.iter().find_map(|(key, value)| match after.get(key) {
                    Some(kept) => self.alteration(value, kept, &below(key)),
                    None => self.covers(&below(key)).then(|| format!("{} is dropped", below(key))),
                });
                let mut gained = after.iter().filter(|(key, _)| !before.contains_key(*key));
                let gained = gained.find(|(key, _)| below(key) == self.field);
                lost.or(gained.map(|(key, value)| format!("{} becomes {value}", below(key))))
            }
            (Value::Array(before), Value::Array(after)) => {
                let mut pairs = before.iter().zip(after).enumerate();
                pairs.find_map(|(index, (a, b))| self.alteration(a, b, &at.index(index)))
            }
            _ => self.covers(at).then(|| format!("{at} becomes {after}")),
        }
    }
}

/// The words of a cause that follow its field, which a probe spells in another way.
fn ending(cause: &Cause) -> &str {
    let after = |mark| cause.message.rsplit_once(mark).map(|(_, rest)| rest);
    after(" in body ")
        .or_else(|| after(" must validate "))
        .or_else(|| after(" must not "))
        .unwrap_or(&cause.message)
}

fn at<'a>(root: &'a Schema<'a>, path: &[Step<'_>]) -> Option<&'a Schema<'a>> {
    path.iter().try_fold(root, |schema, step| match step {
        Step::Key(key) => schema.child(key),
        Step::Each => schema.items.or(schema.values()),
    })
}

/// Several keywords of one field may have changed. What only the first of these schemas finds is
/// down to the keyword of `difference`.
fn probes<'a>(
    new: &Schema<'a>,
    difference: &Difference,
    arena: &'a Arena,
) -> Option<[Schema<'a>; 2]> {
    let checks = new.checks.iter().filter(|check| keyword(check) == Some(difference.keyword));
    let text = difference.new.as_str().filter(|_| difference.keyword == logic::RULES);
    let rules = new.rules.iter().filter(|rule| Some(rule.text) == text.map(str::trim));
    let (checks, rules) = (arena.list(checks.copied()), arena.list(rules.copied()));
    let without = Schema { checks: &[], rules: &[], required: &[], ..*new };
    (checks.len() + rules.len() > 0).then_some([Schema { checks, rules, ..without }, without])
}

/// The keyword that a check is made from.
pub(super) fn keyword(check: &Check<'_>) -> Option<&'static str> {
    Some(match check {
        Check::MaxLength(_) => "maxLength",
        Check::MinLength(_) => "minLength",
        Check::Matches(_) => "pattern",
        Check::MinItems(_) => "minItems",
        Check::MaxItems(_) => "maxItems",
        Check::MinProperties(_) => "minProperties",
        Check::MaxProperties(_) => "maxProperties",
        Check::AtLeast(_) | Check::Above(_) => "minimum",
        Check::AtMost(_) | Check::Below(_) => "maximum",
        Check::MultipleOf(_) => "multipleOf",
        Check::Enum(_) => "enum",
        _ => return branches::keyword(check),
    })
}
