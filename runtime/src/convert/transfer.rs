//! Applies the rules of one group to one object, so that the way back undoes them exactly.

use std::collections::BTreeMap;

use super::super::{Object, Value};
use super::annotation::{canonical, note};
use super::change::Failure;
use super::identity::{essence, is_default};
use super::place::{Hold, Place, Step};
use super::{Change, ConversionError, Crossing, Group, Problem, Rule};

/// The value of each field on one side of a rule.
pub(super) type Values = Vec<Option<Value>>;

/// Takes every field that the rules name, innermost first, and then puts them, outermost first.
pub(super) fn transfer(
    object: &mut Object,
    group: &Group,
    crossing: Crossing,
) -> Result<(), ConversionError> {
    let (from, to) = (crossing.from, crossing.to());
    let (mut values, mut deepest) = (Vec::<Values>::new(), 0);
    for rule in group.rules {
        values.push(vec![None; rule.fields[from].len()]);
        // An original goes with the object that held it, though its note lies further out.
        let parent = shared_parent(rule);
        if rule.change.is_some() && !parent.is_empty() && get(object, parent).is_none() {
            object.remove(&original_note(rule, crossing, to));
        }
        for keys in rule.fields[0].iter().chain(rule.fields[1]) {
            deepest = deepest.max(keys.len());
        }
    }
    for depth in (1..=deepest).rev() {
        for (rule, values) in group.rules.iter().zip(&mut values).rev() {
            for (keys, value) in rule.fields[from].iter().zip(values).rev() {
                if keys.len() == depth {
                    *value = take(object, keys, crossing.name(to));
                }
            }
        }
    }
    // A value that changes into nothing must not take along an object that both versions have.
    let mut vacated = Vec::new();
    for (rule, values) in group.rules.iter().zip(&mut values) {
        let Some(change) = &rule.change else { continue };
        let was_set = values.iter().any(Option::is_some);
        *values = Changer { group, rule, change, crossing }.run(object, values)?;
        let (is_set, parent) = (values.iter().any(Option::is_some), shared_parent(rule));
        if was_set && !is_set {
            vacated.push(parent);
        } else if is_set && !was_set && get(object, parent) == Some(&Object::new().into()) {
            take(object, parent, crossing.name(to));
        }
    }
    for depth in 1..=deepest {
        for (rule, values) in group.rules.iter().zip(&mut values) {
            for (keys, value) in rule.fields[to].iter().zip(values) {
                if keys.len() == depth {
                    put(object, keys, value.take(), crossing.name(from));
                }
            }
        }
    }
    for parent in vacated {
        if get(object, parent).is_none() {
            put(object, parent, Some(Object::new().into()), crossing.name(from));
        }
    }
    Ok(())
}

/// The keys of the innermost object that holds the rule's first field in both versions.
fn shared_parent(rule: &Rule) -> &'static [&'static str] {
    let [a, b] = [0, 1].map(|side| rule.fields[side][0].split_last().map_or(&[][..], |(_, p)| p));
    &a[..a.iter().zip(b).take_while(|(a, b)| a == b).count()]
}

/// The key of the note that keeps the values of one side of a rule.
fn original_note(rule: &Rule, crossing: Crossing, side: usize) -> String {
    note(crossing.name(side), "original", &rule.fields[side][0].join("."))
}

fn get<'a>(object: &'a Object, keys: &[&str]) -> Option<&'a Value> {
    let (first, rest) = keys.split_first()?;
    rest.iter().try_fold(object.get(*first)?, |value, key| value.get(key))
}

/// Removes a field and the objects that this empties, and brings back what `put` set aside.
fn take(object: &mut Object, keys: &[&str], to: &str) -> Option<Value> {
    let (&key, rest) = keys.split_first()?;
    let taken = match object.get_mut(key) {
        Some(_) if rest.is_empty() => object.remove(key),
        Some(Value::Object(inner)) => {
            let taken = take(inner, rest, to);
            if taken.is_some() && inner.is_empty() {
                object.remove(key);
            }
            taken
        }
        _ => None,
    };
    let sort = if rest.is_empty() { "aside" } else { "wrapper" };
    if !object.contains_key(key)
        && let Some(displaced) = object.remove(&note(to, sort, key))
    {
        object.insert(key.to_owned(), displaced);
    }
    taken
}

/// Sets a field, making the objects above it. What is in the way is set aside in a note.
fn put(object: &mut Object, keys: &[&str], value: Option<Value>, from: &str) {
    let Some((&key, rest)) = keys.split_first() else { return };
    match object.get_mut(key) {
        Some(Value::Object(inner)) if !rest.is_empty() && !inner.is_empty() => {
            return put(inner, rest, value, from);
        }
        _ if !rest.is_empty() && value.is_none() => return,
        _ => {}
    }
    // Even where there is nothing to put: the way back would take it for the rule's field.
    if let Some(displaced) = object.remove(key) {
        let sort = if rest.is_empty() { "aside" } else { "wrapper" };
        object.insert(note(from, sort, key), displaced);
    }
    if let Some(mut value) = value {
        for inner in rest.iter().rev() {
            value = Value::Object(Object::from_iter([((*inner).to_owned(), value)]));
        }
        object.insert(key.to_owned(), value);
    }
}

/// Changes the values of one rule.
struct Changer<'a> {
    group: &'a Group,
    rule: &'a Rule,
    change: &'a Change,
    crossing: Crossing,
}

impl Changer<'_> {
    /// Where the way back would not give the same values, they are kept in a note.
    fn run(&self, object: &mut Object, given: &Values) -> Result<Values, ConversionError> {
        let (from, to) = (self.crossing.from, self.crossing.to());
        let note = |side| original_note(self.rule, self.crossing, side);
        let original = object.remove(&note(to)).and_then(|note| self.read_note(note));
        let changed = match original {
            Some(original) if self.still_leads_to(&original, given) => original,
            Some(original) if self.rule.each > 0 => self.reuse_items(&original, given)?,
            _ => self.forward(given)?,
        };
        if !self.apply(to, &changed).is_ok_and(|returned| returned == *given) {
            let mut kept = Vec::new();
            for value in given {
                kept.push(Value::Array(value.as_slice().to_vec()));
            }
            object.insert(note(from), Value::Array(kept));
        }
        Ok(changed)
    }

    fn apply(&self, from: usize, values: &Values) -> Result<Values, Failure> {
        let count = self.rule.fields[1 - from].len();
        let is_valid = |place: &Place, value: &Value| {
            place.own.schema().is_none_or(|schema| schema.accepts(value))
        };
        match self.change.apply(from, values, count, self.rule.each) {
            // A function need not take a partial value, nor one that its schema no longer allows.
            Err(Failure::Unreadable(_)) if !self.all(from, values, &is_valid) => {
                Ok(vec![None; count])
            }
            result => result,
        }
    }

    fn forward(&self, given: &Values) -> Result<Values, ConversionError> {
        let (from, to) = (self.crossing.from, self.crossing.to());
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

    /// The values that a note keeps, if they are of the right types.
    fn read_note(&self, note: Value) -> Option<Values> {
        let (Value::Array(fields), to) = (note, self.crossing.to()) else { return None };
        let mut values = Values::new();
        for mut field in fields {
            values.push(field.as_array_mut()?.pop());
        }
        let is_allowed = values.len() == self.rule.fields[to].len()
            && self.all(to, &values, &|place, value| place.allows_throughout(value));
        is_allowed.then_some(values)
    }

    /// Whether nobody has edited the values since they were made from `original`.
    fn still_leads_to(&self, original: &Values, given: &Values) -> bool {
        let Ok(made) = self.apply(self.crossing.to(), original) else { return false };
        // Some clients add empty objects of their own accord. One is an edit only if nothing is lost.
        let is_empty = original.iter().flatten().all(|v| essence(v, Hold::Free, true).is_null());
        made.iter().zip(given).enumerate().all(|(index, (made, given))| {
            let hold = self.place(self.crossing.from, index).own;
            let essence = |value: &Option<Value>| {
                value.as_ref().map_or(Value::Null, |value| essence(value, hold, true))
            };
            let is_set = given.as_ref().is_some_and(|v| !v.is_null() && !is_default(v, hold));
            essence(made) == essence(given) && !(is_empty && made.is_none() && is_set)
        })
    }

    /// Converts an edited list or map, in which each item that was not edited gets its original.
    fn reuse_items(&self, original: &Values, given: &Values) -> Result<Values, ConversionError> {
        let (from, to) = (self.crossing.from, self.crossing.to());
        let hold = self.place(from, 0).step(Step::Each).own;
        let mut originals = BTreeMap::<_, Vec<_>>::new();
        for (key, item) in items(&original[0]).into_iter().rev() {
            if let Ok(Some(made)) = self.change.at_depth(to, item, self.rule.each - 1) {
                originals.entry(identity(key, &made, hold)).or_default().push(item);
            }
        }
        let mut changed = self.forward(given)?;
        let mut index = 0;
        for (key, item) in items(&given[0]) {
            let Ok(Some(_)) = self.change.at_depth(from, item, self.rule.each - 1) else {
                continue;
            };
            if let Some(original) = originals.get_mut(&identity(key, item, hold)).and_then(Vec::pop)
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
    fn all(&self, side: usize, values: &Values, test: &dyn Fn(&Place, &Value) -> bool) -> bool {
        values.iter().enumerate().all(|(index, value)| match value {
            None | Some(Value::Null) => true,
            Some(value) => test(&self.place(side, index), value),
        })
    }

    fn place(&self, side: usize, index: usize) -> Place {
        let mut place = Place::root(self.crossing.kind, self.crossing.link.versions[side]);
        for step in self.group.scopes[side] {
            place = place.step(*step);
        }
        for key in self.rule.fields[side][index] {
            place = place.field(key);
        }
        place
    }

    /// The path of the rule's first field, for messages.
    fn path(&self, side: usize) -> String {
        let mut path = String::new();
        for step in self.group.scopes[side] {
            match step {
                Step::Key(key) => path = format!("{path}.{key}"),
                Step::Each => path += "[*]",
            }
        }
        format!("{path}.{}", self.rule.fields[side][0].join("."))[1..].to_owned()
    }
}

/// The items of a list, with empty keys, or the entries of a map.
fn items(value: &Option<Value>) -> Vec<(&str, &Value)> {
    match value {
        Some(Value::Array(items)) => items.iter().map(|item| ("", item)).collect(),
        Some(Value::Object(map)) => map.iter().map(|(key, item)| (key.as_str(), item)).collect(),
        _ => Vec::new(),
    }
}

fn identity(key: &str, item: &Value, hold: Hold) -> (String, String) {
    (key.to_owned(), canonical(&essence(item, hold, true)))
}
