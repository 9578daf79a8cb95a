//! Paths to fields whose values only kustomize will know: those of replacements, variables and field
//! specs. Such a path can follow a field that moves, but not one whose value a rule changes.

use crdsmith_engine::Segment;
use serde_json::Value;

use super::build::{BuildConverter, BuildState};
use super::select::{BuildObject, Selection};
use super::setting::Setting;
use super::trip::{KustomizePath, Trip};

/// How a path is written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    /// `spec.ports.[name=web].port`, in a replacement.
    Dots,
    /// `spec.ports[0].port`, in a variable.
    Variable,
    /// `spec/ports/port`, in a field spec.
    Slashes,
}

/// What is done with a field.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Read,
    /// It is written if the object has it.
    Overwrite,
    /// It is written in any case.
    Create,
}

impl<'a> BuildConverter<'a, '_> {
    pub fn path(
        &mut self,
        setting: &Setting,
        syntax: Syntax,
        usage: Use,
        selection: &mut Selection<'a>,
        scope: &mut BuildState<'a>,
    ) {
        if setting.str().is_empty() || selection.resources.is_empty() {
            return;
        }
        let old = syntax.words(setting.str());
        let field = |trip: Trip<'_>| trip.field(&old, syntax != Syntax::Slashes);
        let converted = |resource: &BuildObject<'_>| {
            let Some((trip, field)) = resource.trip.and_then(|trip| Some((trip, field(trip)?)))
            else {
                return Some(old.clone());
            };
            let (new, value) = (moved(trip, &field)?, trip.sample(&field));
            // An object that only stands for its kind may lack all but the field's parent.
            let alone = resource.states.is_empty().then(|| trip.skeleton(&field, None));
            let keeps_effect = resource.states.iter().chain(&alone).all(|state| {
                let edited = written(state.clone(), &field, &value, usage);
                trip.check(state, &edited, |it| Some(written(it, &new, &value, usage))).is_ok()
            });
            keeps_effect.then(|| new.words())
        };
        let mut answers = Vec::from_iter(selection.all().map(converted));
        answers.dedup();
        match &answers[..] {
            [Some(new)] if *new == old => {
                self.decisions.set(setting, setting.value().clone(), selection)
            }
            [Some(new)] => self.decisions.set(setting, syntax.text(new).into(), selection),
            _ => {
                let message = format!(
                    "after the conversion, no one path would do what `{}` does in the objects that it selects",
                    setting.str()
                );
                self.decisions.refuse(setting, message, selection);
            }
        }
        if usage == Use::Create {
            selection.advance(scope, |resource, state| {
                let trip = resource.trip?;
                let field = field(trip)?;
                Some(written(state.clone(), &field, &trip.sample(&field), usage))
            });
        }
    }

    /// `images` has no path. It sets the image of each item of any list called `containers` or
    /// `initContainers`, so it has to find the same items after the conversion.
    pub fn images(&mut self, setting: &Setting, scope: &BuildState<'a>) {
        let selection = self.everything(scope);
        let differing = |resource: &BuildObject<'a>| {
            let differs = |trip: &Trip<'_>, state: &Value| {
                trip.check(state, &retagged(state.clone()), |it| Some(retagged(it))).is_err()
            };
            resource.trip.filter(|trip| resource.states.iter().any(|it| differs(trip, it)))
        };
        if let Some(trip) = selection.all().find_map(differing) {
            let message = format!(
                "after the conversion, this would not set the same images of {}",
                trip.name()
            );
            let help =
                "set those images with a patch, and take this out while the files are converted";
            self.decisions.tie(
                setting,
                selection.files().collect(),
                [setting.place().error(message).help(help)],
            );
        }
    }
}

/// The new place of a field, with the new key in each choice such as `[name=web]`.
fn moved(trip: Trip<'_>, field: &KustomizePath) -> Option<KustomizePath> {
    let items = |field: &KustomizePath| {
        let segments = field.pointer.0.iter().enumerate();
        Vec::from_iter(
            segments.filter(|(_, it)| matches!(it, Segment::Index(_))).map(|(at, _)| at + 1),
        )
    };
    let mut new = trip.moved(field)?;
    for (list, (old_end, new_end)) in items(field).into_iter().zip(items(&new)).enumerate() {
        let filter = field.choices[list].strip_prefix('[').and_then(|it| it.split_once('='));
        let Some((key, rest)) = filter.filter(|(key, _)| !key.is_empty()) else { continue };
        let mut keyed = field.clone();
        keyed.pointer.0.splice(old_end.., [Segment::Key(key.to_owned())]);
        keyed.choices.truncate(list + 1);
        let moved = trip.moved(&keyed)?.pointer;
        let [Segment::Key(key)] = moved.0.strip_prefix(&new.pointer.0[..new_end])? else {
            return None;
        };
        new.choices[list] = format!("[{key}={rest}");
    }
    Some(new)
}

/// An object with a value written to a field, in every item of the lists on the way.
fn written(mut object: Value, field: &KustomizePath, value: &Value, usage: Use) -> Value {
    fn write(place: &mut Value, rest: &[Segment], value: &Value, creates: bool) {
        match (rest, place) {
            ([], place) => place.clone_from(value),
            ([Segment::Key(key), rest @ ..], place)
                if place.get(key).is_some()
                    || creates && (place.is_object() || place.is_null()) =>
            {
                write(&mut place[key], rest, value, creates);
            }
            ([Segment::Index(_), rest @ ..], Value::Array(items)) => {
                items.iter_mut().for_each(|item| write(item, rest, value, creates));
            }
            _ => {}
        }
    }
    if usage != Use::Read {
        write(&mut object, &field.pointer.0, value, usage == Use::Create);
    }
    object
}

/// An object with another tag on each image that `images` would find.
fn retagged(mut value: Value) -> Value {
    if let Value::Array(items) = &mut value {
        items.iter_mut().for_each(|item| *item = retagged(item.take()));
    }
    for (key, field) in value.as_object_mut().into_iter().flatten() {
        *field = retagged(field.take());
        let is_containers = key == "containers" || key == "initContainers";
        for container in field.as_array_mut().filter(|_| is_containers).into_iter().flatten() {
            if let Some(Value::String(image)) = container.get_mut("image") {
                image.push('0');
            }
        }
    }
    value
}

impl Syntax {
    /// Splits a path at each separator that is neither escaped nor within brackets.
    fn words(self, path: &str) -> Vec<String> {
        let (separator, path) = match self {
            Self::Dots => ('.', path.to_owned()),
            Self::Variable => ('.', path.replace('[', ".[")),
            Self::Slashes => ('/', path.replace("[]", "")),
        };
        let mut words = Vec::<String>::new();
        for piece in path.split(separator).filter(|piece| !piece.is_empty()) {
            match words.last_mut() {
                Some(word) if word.ends_with('\\') => {
                    word.replace_range(word.len() - 1.., &format!("{separator}{piece}"))
                }
                Some(word) if word.starts_with('[') && !word.ends_with(']') => {
                    *word += &format!("{separator}{piece}")
                }
                _ => words.push(piece.to_owned()),
            }
        }
        let bare = |word: &str| Some(word.strip_prefix('[')?.strip_suffix(']')?.to_owned());
        words
            .into_iter()
            .map(|word| bare(&word).filter(|it| !it.contains('=')).unwrap_or(word))
            .collect()
    }

    fn text(self, words: &[String]) -> String {
        let mut text = String::new();
        for word in words {
            text += &match self {
                Self::Slashes => format!("/{}", word.replace('/', "\\/")),
                Self::Variable if word.parse::<usize>().is_ok() => format!("[{word}]"),
                _ if word.contains('.') && !word.starts_with('[') => format!(".[{word}]"),
                _ => format!(".{word}"),
            };
        }
        text.trim_start_matches(['/', '.']).to_owned()
    }
}
