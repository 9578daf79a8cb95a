//! Applies the moves of one group to JSON, and keeps the originals of the values that they change.
//!
//! A change need not be reversible. Say that a rule turns the string `size` of v1 into an integer:
//!
//! 1. `"007"` becomes `7`. The way back would give `"7"`, so `"007"` is kept in an `original` undo
//!    field, which travels in an annotation.
//! 2. On the way back, the original is changed once more. If that still gives the value that the
//!    object has, nobody has edited it, and `"007"` returns.
//! 3. If the value is now `8`, the original is stale and is dropped, and `"8"` is the result.
//!
//! Step 2 cannot call a function that sees the whole object, since the object that it saw is gone.
//! So step 1 keeps a `basis` too: `7`, and the `"7"` that the way back would give. The original
//! returns if the value is still `7` and the way back, seeing the object as it is now, still gives `"7"`.

use std::collections::BTreeMap;

use serde_json::Value;

use super::canonical::canonical;
use super::change::Failure;
use super::identity::{is_default, normalized};
use super::kind::{Hop, Originals};
use super::moves::{self, Direction, Fields};
use super::place::ConversionSite;
use super::rules::Views;
use super::undo::Undo;
use super::{Change, ConversionError, Group, KeyedList, Move, Problem};
use crate::Object;
use crate::path::{self, Step};
use crate::retention::Retention;

pub(super) type Values = moves::Values<Value>;

impl Fields for Object {
    type Field = Value;

    fn has(&self, key: &str) -> bool {
        self.contains_key(key)
    }

    fn take(&mut self, key: &str) -> Option<Value> {
        self.remove(key)
    }

    fn put(&mut self, key: &str, field: Value) {
        self.insert(key.to_owned(), field);
    }

    fn is_empty(&self) -> bool {
        Self::is_empty(self)
    }

    fn inner(&mut self, key: &str) -> Option<&mut Self> {
        self.get_mut(key)?.as_object_mut()
    }

    fn make_inner(&mut self, key: &str) -> (&mut Self, Option<Value>) {
        let stays = self.inner(key).is_some_and(|inner| !inner.is_empty());
        let displaced = if stays { None } else { self.insert(key.to_owned(), Self::new().into()) };
        (self.inner(key).expect("an object was found or put there"), displaced)
    }
}

/// Applies a group to one object of its scope.
pub(super) fn transfer(
    object: &mut Object,
    group: &Group<'_>,
    hop: Hop<'_>,
    views: &Views,
) -> Result<(), ConversionError> {
    let direction = hop.direction;
    // An original goes with the object that held it, though its undo field lies further out.
    for rule in group.moves.iter().filter(|rule| rule.change.is_some()) {
        let parent = shared_parent(rule);
        if !parent.is_empty() && get(object, parent).is_none() {
            object.remove(&undo_key(Undo::Original, rule, direction, direction.to()));
        }
    }

    // A value that changes into nothing must not take along an object that both versions have.
    let mut vacated = Vec::new();
    moves::apply(object, group.moves, direction, |object, rule, given| {
        let Some(change) = &rule.change else { return Ok(given) };
        let changed = Changer { group, rule, change, hop, views }.run(object, &given)?;
        let [was_set, is_set] = [&given, &changed].map(|values| values.iter().any(Option::is_some));
        let parent = shared_parent(rule);
        if was_set && !is_set {
            vacated.push(parent);
        } else if is_set && !was_set && get(object, parent) == Some(&Object::new().into()) {
            moves::take(object, parent, direction);
        }
        Ok(changed)
    })?;
    for parent in vacated {
        if get(object, parent).is_none() {
            moves::put(object, parent, Some(Object::new().into()), direction);
        }
    }
    Ok(())
}

/// The keys of the innermost object that holds the rule's first field in both versions.
fn shared_parent<'a>(rule: &Move<'a>) -> &'a [&'a str] {
    let [a, b] = [0, 1].map(|side| rule.fields[side][0].split_last().map_or(&[][..], |(_, p)| p));
    &a[..a.iter().zip(b).take_while(|(a, b)| a == b).count()]
}

/// The key of an undo field that is about the values of one side of a rule.
fn undo_key(undo: Undo, rule: &Move<'_>, direction: Direction<'_>, side: usize) -> String {
    undo.key(direction.names[side], &rule.fields[side][0].join("."))
}

fn get<'a>(object: &'a Object, keys: &[&str]) -> Option<&'a Value> {
    let (first, rest) = keys.split_first()?;
    rest.iter().try_fold(object.get(*first)?, |value, key| value.get(key))
}

/// Changes the values of one rule.
struct Changer<'a> {
    group: &'a Group<'a>,
    rule: &'a Move<'a>,
    change: &'a Change<'a>,
    hop: Hop<'a>,
    views: &'a Views,
}

impl<'a> Changer<'a> {
    /// Changes the values, using up the undo fields of the way here and leaving those of the way back.
    fn run(&self, object: &mut Object, given: &Values) -> Result<Values, ConversionError> {
        let to = self.hop.direction.to();
        let mut take = |undo| object.remove(&undo_key(undo, self.rule, self.hop.direction, to));
        let original = take(Undo::Original).and_then(|kept| self.read_original(kept));
        let basis = self.change.sees_object().then(|| take(Undo::Basis)).flatten();
        let outline = self.keyed_list(to).and_then(|_| take(Undo::Order));
        let changed = match original {
            Some(original) if self.still_leads_to(&original, basis, given) => original,
            Some(original) if self.rule.each > 0 && !self.change.sees_object() => {
                self.reuse_items(&original, given)?
            }
            _ => {
                let changed = self.forward(given)?;
                let is_allowed =
                    |place: &ConversionSite<'_>, value: &Value| place.allows_throughout(value);
                let arranged = self.arranged(to, &changed, outline.as_ref());
                arranged.filter(|it| self.all(to, it, &is_allowed)).unwrap_or(changed)
            }
        };
        let is_trial = self.change.sees_object() && self.views[to].is_null();
        let may_lose = self.rule.is_lossy && changed.iter().any(Option::is_some);
        if !is_trial && !may_lose {
            self.keep(object, given, &changed);
        }
        Ok(changed)
    }

    /// Where the way back would not give the same values, they are kept in an undo field.
    fn keep(&self, object: &mut Object, given: &Values, changed: &Values) {
        let (from, to) = (self.hop.direction.from, self.hop.direction.to());
        let mut put =
            |undo, kept| object.insert(undo_key(undo, self.rule, self.hop.direction, from), kept);
        let outline = self.keyed_list(from).and_then(|keyed| keyed.outline(given[0].as_ref()?));
        let returned = self.apply(to, changed).ok();
        let returned = returned.map(|it| self.arranged(from, &it, outline.as_ref()).unwrap_or(it));
        if let Some(outline) = outline {
            put(Undo::Order, outline);
        }
        if returned.as_ref() != Some(given) {
            put(Undo::Original, write_values(given));
            if self.change.sees_object() {
                put(
                    Undo::Basis,
                    [changed].into_iter().chain(&returned).map(write_values).collect(),
                );
            }
        }
    }

    /// The change, if the rule's field on this side is a keyed list. Such lists inside a list or
    /// map have no key for an outline each, and rely on the original.
    fn keyed_list(&self, side: usize) -> Option<&'a KeyedList<'a>> {
        match self.change {
            Change::KeyedList(keyed) if keyed.list == side && self.rule.each == 0 => Some(keyed),
            _ => None,
        }
    }

    fn arranged(&self, side: usize, values: &Values, outline: Option<&Value>) -> Option<Values> {
        Some(vec![Some(self.keyed_list(side)?.arrange(values[0].as_ref()?, outline?)?)])
    }

    fn apply(&self, from: usize, values: &Values) -> Result<Values, Failure> {
        let count = self.rule.fields[1 - from].len();
        let is_valid = |place: &ConversionSite<'_>, value: &Value| {
            place.own.schema().is_none_or(|schema| schema.accepts(value))
        };
        match self.change.apply(from, values, count, self.rule.each, &self.views[from]) {
            // A function need not take a partial value, nor one that its schema no longer allows.
            Err(Failure::Unreadable(_)) if !self.all(from, values, &is_valid) => {
                Ok(vec![None; count])
            }
            result => result,
        }
    }

    fn forward(&self, given: &Values) -> Result<Values, ConversionError> {
        let (from, to) = (self.hop.direction.from, self.hop.direction.to());
        let message = match self.apply(from, given) {
            Ok(changed) => match self.change {
                Change::Functions(_) if !self.all(to, &changed, &|place, v| place.own.fits(v)) => {
                    format!("the function's result is not of the type of `{}`", self.path(to))
                }
                _ => return Ok(changed),
            },
            Err(Failure::Unreadable(why)) => format!("the function cannot take the value: {why}"),
            Err(Failure::Refused(why)) => why,
        };
        Err(ConversionError::new(Problem::Function, format!("`{}`: {message}", self.path(from))))
    }

    /// The values that an undo field keeps, if they are of the right types.
    fn read_original(&self, kept: Value) -> Option<Values> {
        let (values, to) = (read_values(kept)?, self.hop.direction.to());
        let is_allowed = values.len() == self.rule.fields[to].len()
            && (self.hop.originals == Originals::Any
                || self.all(to, &values, &|place, value| place.allows_throughout(value)));
        is_allowed.then_some(values)
    }

    /// Whether nobody has edited the values since they were made from `original`.
    fn still_leads_to(&self, original: &Values, basis: Option<Value>, given: &Values) -> bool {
        let Some(made) = self.made_from(original, basis) else { return false };
        // Some clients add empty objects of their own accord. One is an edit only if nothing is lost.
        let is_empty =
            original.iter().flatten().all(|v| normalized(v, Retention::Whole, true).is_null());
        made.iter().zip(given).enumerate().all(|(index, (made, given))| {
            let retention = self.place(self.hop.direction.from, index).own;
            let normal = |value: &Option<Value>| {
                value.as_ref().map_or(Value::Null, |value| normalized(value, retention, true))
            };
            let is_set = given.as_ref().is_some_and(|v| !v.is_null() && !is_default(v, retention));
            normal(made) == normal(given) && !(is_empty && made.is_none() && is_set)
        })
    }

    /// What the way here made of `original`, unless an edit elsewhere has changed what that means.
    fn made_from(&self, original: &Values, basis: Option<Value>) -> Option<Values> {
        let (from, to) = (self.hop.direction.from, self.hop.direction.to());
        if !self.change.sees_object() {
            return self.apply(to, original).ok();
        }
        let mut basis = basis?;
        let made = read_values(basis.get_mut(0)?.take())?;
        let is_whole = made.len() == self.rule.fields[from].len();
        let returned = || self.apply(from, &made).ok().as_ref().map(write_values);
        (is_whole && returned().as_ref() == basis.get(1)).then_some(made)
    }

    /// Converts an edited list or map, in which each item that was not edited gets its original.
    fn reuse_items(&self, original: &Values, given: &Values) -> Result<Values, ConversionError> {
        let (from, to) = (self.hop.direction.from, self.hop.direction.to());
        let retention = self.place(from, 0).step(Step::Each).own;
        let mut originals = BTreeMap::<_, Vec<_>>::new();
        for (key, item) in items(&original[0]).into_iter().rev() {
            if let Ok(Some(made)) = self.change.at_depth(to, item, self.rule.each - 1, &Value::Null)
            {
                originals.entry(identity(key, &made, retention)).or_default().push(item);
            }
        }
        let mut changed = self.forward(given)?;
        let mut index = 0;
        for (key, item) in items(&given[0]) {
            let Ok(Some(_)) = self.change.at_depth(from, item, self.rule.each - 1, &Value::Null)
            else {
                continue;
            };
            if let Some(original) =
                originals.get_mut(&identity(key, item, retention)).and_then(Vec::pop)
            {
                match &mut changed[0] {
                    Some(Value::Array(list)) if index < list.len() => {
                        list[index] = original.clone()
                    }
                    Some(Value::Object(map)) => drop(map.insert(key.to_owned(), original.clone())),
                    _ => {}
                }
            }
            index += 1;
        }
        Ok(changed)
    }

    /// Whether each value that is set and not null passes a test.
    fn all(
        &self,
        side: usize,
        values: &Values,
        test: &dyn Fn(&ConversionSite<'_>, &Value) -> bool,
    ) -> bool {
        values.iter().enumerate().all(|(index, value)| match value {
            None | Some(Value::Null) => true,
            Some(value) => test(&self.place(side, index), value),
        })
    }

    /// The whole path of one of the rule's fields.
    fn steps(&self, side: usize, index: usize) -> impl Iterator<Item = Step<'a>> {
        let keys = self.rule.fields[side][index].iter().map(|key| Step::Key(key));
        self.group.scopes[side].iter().copied().chain(keys)
    }

    fn place(&self, side: usize, index: usize) -> ConversionSite<'a> {
        let root = ConversionSite::root(self.hop.kind, self.hop.link.versions[side]);
        self.steps(side, index).fold(root, |place, step| place.step(step))
    }

    /// The path of the rule's first field, for messages.
    fn path(&self, side: usize) -> String {
        path::text(&Vec::from_iter(self.steps(side, 0)))
    }
}

/// Values as an undo field keeps them: `[value]` or `[]` for each.
fn write_values(values: &Values) -> Value {
    values.iter().map(|value| Value::from(value.as_slice())).collect()
}

fn read_values(kept: Value) -> Option<Values> {
    let Value::Array(fields) = kept else { return None };
    fields.into_iter().map(|mut field| Some(field.as_array_mut()?.pop())).collect()
}

/// The items of a list, with empty keys, or the entries of a map.
fn items(value: &Option<Value>) -> Vec<(&str, &Value)> {
    match value {
        Some(Value::Array(items)) => items.iter().map(|item| ("", item)).collect(),
        Some(Value::Object(map)) => map.iter().map(|(key, item)| (key.as_str(), item)).collect(),
        _ => Vec::new(),
    }
}

fn identity(key: &str, item: &Value, retention: Retention<'_>) -> (String, String) {
    (key.to_owned(), canonical(&normalized(item, retention, true)))
}
