//! Asks the conversion of one kind where a field goes, and whether an edit keeps its effect.

use crdsmith_engine::convert::Tracer;
use crdsmith_engine::retention::Retention;
use crdsmith_engine::schema::Type;
use crdsmith_engine::validate::Version;
use crdsmith_engine::{ENVELOPE, Pointer, Segment};
use serde_json::{Value, json};

use crate::convert::kinds::TargetKind;
use crate::convert::object::without_carried;
use crate::convert::{changes, defaults, misfits, stand_in};

/// The conversion of one kind from an old version to the target version.
#[derive(Clone, Copy)]
pub(super) struct Trip<'a> {
    pub kind: TargetKind<'a>,
    pub source: &'a Version<'a>,
}

/// A path as kustomize writes it, read against a schema.
#[derive(Clone)]
pub(super) struct KustomizePath {
    /// The field, with index 0 for the item of each list on the way.
    pub pointer: Pointer,
    /// How the path chooses within each of those lists: `2`, `-`, `*` or `[name=a]`. It is empty
    /// where the path does not say, as in a field spec.
    pub choices: Vec<String>,
}

impl KustomizePath {
    /// The words of the path.
    pub fn words(&self) -> Vec<String> {
        let mut choices = self.choices.iter();
        let word = |segment: &Segment| match segment {
            Segment::Key(key) => Some(key.clone()),
            Segment::Index(_) => choices.next().filter(|it| !it.is_empty()).cloned(),
        };
        self.pointer.0.iter().filter_map(word).collect()
    }
}

impl<'a> Trip<'a> {
    /// The kind and its old version, such as "Jar v1".
    pub fn name(&self) -> String {
        format!("{} {}", self.source.kind, self.source.name())
    }

    /// Reads a path. There is none for one in `metadata`, which is the same in every version.
    /// Where `names_items` is false, the path passes through lists without a word.
    pub fn field(&self, words: &[String], names_items: bool) -> Option<KustomizePath> {
        let mut field = KustomizePath { pointer: Pointer::default(), choices: Vec::new() };
        let mut place = Retention::Declared(self.source.schema);
        'words: for word in words {
            while place.schema().is_some_and(|schema| schema.ty == Type::Array) {
                field.pointer.0.push(Segment::Index(0));
                field.choices.push(if names_items { word.clone() } else { String::new() });
                place = place.item();
                if names_items {
                    continue 'words;
                }
            }
            field.pointer.0.push(Segment::Key(word.clone()));
            place = place.field(word);
        }
        words.first().is_none_or(|first| first != "metadata").then_some(field)
    }

    /// A value that a field could have.
    pub fn sample(&self, field: &KustomizePath) -> Value {
        field
            .pointer
            .schema(self.source.schema)
            .map_or(stand_in::of_type(Type::String), stand_in::with_every_field)
    }

    /// An object with nothing but a value at a field, or with nothing but the field's parent.
    pub fn skeleton(&self, field: &KustomizePath, value: Option<&Value>) -> Value {
        let wrap = |inner: Option<Value>, segment: &Segment| match segment {
            Segment::Key(key) => Some(Value::from_iter(inner.map(|it| (key.clone(), it)))),
            Segment::Index(_) => Some(Value::from_iter(inner)),
        };
        let body = field.pointer.0.iter().rev().fold(value.cloned(), wrap);
        let mut object = body.filter(Value::is_object).unwrap_or_default();
        object["apiVersion"] = self.source.api_version.into();
        object["kind"] = self.source.kind.into();
        object["metadata"] = json!({"name": "a"});
        object
    }

    /// The ways to write a field and its value in the new version, with the most alike first. For
    /// `ownerName: a` those may be `owner.name: a` and `owner: {name: a}`. There is none if any of the
    /// value would be lost.
    pub fn landings(&self, field: &KustomizePath, value: &Value) -> Vec<(KustomizePath, Value)> {
        let (old, mut landings) = (self.skeleton(field, Some(value)), Vec::new());
        // The conversion itself sets `apiVersion`, so no step on the envelope has an equivalent.
        let is_in_body = field.pointer.key_at(0).is_some_and(|key| !ENVELOPE.contains(&key));
        let Some(with) = self.part(&old).filter(|_| is_in_body) else { return landings };
        let outermost = self.tracer([&old, &with]).outermost(&field.pointer);
        let Ok([moved]) = <[_; 1]>::try_from(outermost) else { return landings };
        let mut next = Some(moved).filter(|_| self.returns(&old, &with));
        while let Some(pointer) = next
            && let Some(new) = pointer.get(&with)
            && (landings.is_empty() || height(new) >= height(value))
        {
            next = match new {
                Value::Object(fields) if fields.len() == 1 => {
                    fields.keys().next().map(|key| pointer.key(key))
                }
                Value::Array(items) if items.len() == 1 => Some(pointer.index(0)),
                _ => None,
            };
            if pointer.0.iter().filter(|it| matches!(it, Segment::Index(_))).count()
                == field.choices.len()
            {
                landings.insert(
                    0,
                    (KustomizePath { pointer, choices: field.choices.clone() }, new.clone()),
                );
            }
        }
        landings
    }

    /// The new place of a field that keeps its value, whatever that is.
    pub fn moved(&self, field: &KustomizePath) -> Option<KustomizePath> {
        let (sample, schema) = (self.sample(field), field.pointer.schema(self.source.schema));
        let (new, _) = self.landings(field, &sample).into_iter().find(|(_, it)| *it == sample)?;
        let is_alike = match (schema, new.pointer.schema(self.kind.target.schema)) {
            (Some(old), Some(new)) if matches!(old.ty, Type::Object | Type::Array) => old == new,
            (old, new) => old.map(|it| it.ty) == new.map(|it| it.ty),
        };
        let tracer = self.tracer([&Value::Null; 2]);
        (is_alike && changes::only_move(&tracer, &field.pointer, &sample)).then_some(new)
    }

    fn tracer<'t>(&'t self, objects: [&'t Value; 2]) -> Tracer<'t> {
        let versions = [self.source, self.kind.target].map(|it| it.api_version);
        self.kind.conversion.tracer(versions, objects).expect("both are versions of the kind")
    }

    /// Tries an edit in both versions. `edited` is what the old edit made of `object`, and `edit` is
    /// the new one. The error names the first field in which the two results mean something else.
    pub fn check(
        &self,
        object: &Value,
        edited: &Value,
        edit: impl FnOnce(Value) -> Option<Value>,
    ) -> Result<(), Option<Pointer>> {
        // An object that cannot be converted has an error of its own.
        let Some(converted) = self.manifest(object) else { return Ok(()) };
        let mut results = [self.manifest(edited).ok_or(None)?, edit(converted).ok_or(None)?];
        for result in &mut results {
            misfits::replace(result, self.kind.target.schema);
            self.kind.target.apply_defaults(result);
        }
        let [meant, got] = &results;
        let difference = changes::lost(meant, got).chain(changes::lost(got, meant)).next();
        difference.map_or(Ok(()), |loss| Err(Some(loss.pointer)))
    }

    /// What `convert` makes of a whole object.
    fn manifest(&self, object: &Value) -> Option<Value> {
        let (mut old, TargetKind { conversion, target }) = (object.clone(), self.kind);
        misfits::replace(&mut old, self.source.schema);
        let meant = defaults::meant(&old, self.kind, self.source);
        let mut new = without_carried(conversion.convert(old, target.api_version).ok()?);
        meant.inspect(|meant| drop(defaults::write_out(&mut new, meant, target)));
        Some(new)
    }

    /// What the rules alone make of a part of an object.
    fn part(&self, object: &Value) -> Option<Value> {
        let new =
            self.kind.conversion.convert_unsupplied(object.clone(), self.kind.target.api_version);
        new.ok().map(without_carried)
    }

    /// Whether all of `old` comes back from `new`. A duration may be spelt otherwise.
    fn returns(&self, old: &Value, new: &Value) -> bool {
        let back = self.kind.conversion.convert_unsupplied(new.clone(), self.source.api_version);
        back.is_ok_and(|back| {
            changes::lost(old, &back).all(|it| it.is_same_duration() == Some(true))
        })
    }
}

/// How deep a value is nested.
fn height(value: &Value) -> usize {
    match value {
        Value::Object(fields) => 1 + fields.values().map(height).max().unwrap_or(0),
        Value::Array(items) => 1 + items.iter().map(height).max().unwrap_or(0),
        _ => 0,
    }
}
