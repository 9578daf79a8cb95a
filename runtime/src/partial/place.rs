//! A place in a partial object's JSON. It has no type, so all of this is compiled once.

use crdsmith_engine::managed::{MemberPath, Structure};
use crdsmith_engine::schema::Type;

use super::{Cursor, Part};
use crate::{Object, Value};

/// The JSON of a partial object.
#[derive(Clone, Debug)]
pub(super) struct Draft {
    pub json: Value,
    /// Why a value could not be set. Setters return nothing, so this waits for the apply.
    pub fault: Option<String>,
    /// Whether `set` leaves alone a place that has a value.
    pub only_fills: bool,
    /// The lists and objects that `unset` has removed with their last member, innermost first.
    pub emptied: Vec<MemberPath>,
    /// Takes what `only_fills` keeps out of a union for which the object has chosen another member.
    pub discarded: Value,
}

impl Draft {
    pub fn new(json: Value) -> Self {
        Self { json, fault: None, only_fills: false, emptied: Vec::new(), discarded: Value::Null }
    }
}

/// What setting a field does to its siblings.
#[derive(Debug)]
pub struct UnionMember {
    /// The keys of the other members of its union, which are unset.
    pub others: &'static [&'static str],
    /// The key of the union's discriminator, if it has one, and the value that names this member.
    pub discriminator: &'static [(&'static str, &'static str)],
}

impl UnionMember {
    /// That of a field which is in no union.
    pub const NONE: Self = Self { others: &[], discriminator: &[] };

    fn choose(&self, fields: &mut Object) {
        self.others.iter().for_each(|key| drop(fields.remove(*key)));
        fields.extend(
            self.discriminator.iter().map(|(key, value)| ((*key).to_owned(), (*value).into())),
        );
    }

    /// Whether an object has another member, or names one.
    fn is_excluded(&self, parent: &Value) -> bool {
        let names_another =
            |(key, value): &(&str, &str)| parent[key].as_str().is_some_and(|it| it != *value);
        self.others.iter().any(|key| !parent[key].is_null())
            || self.discriminator.iter().any(names_another)
    }
}

enum Handle<'a> {
    /// The root's place owns the draft, so that a `Partial` has the root's methods as a cursor does.
    Owned(Draft),
    Borrowed(&'a mut Draft),
}

#[derive(Clone, Debug)]
pub(super) enum CursorStep {
    Field {
        key: String,
        /// Whether it is owned in its own right, and so stays when all inside it is unset.
        is_entry: bool,
        union: &'static UnionMember,
    },
    /// An item of a list with this structure. `start` is an item with nothing but its keys.
    Item { list: Structure<'static>, start: Value },
    /// An item by its position. Unlike the others, it cannot be made.
    Index(usize),
}

impl CursorStep {
    /// It looks from the end, since the item that was just added is the likeliest to be filled in.
    pub fn position(list: Structure<'_>, start: &Value, parent: &Value) -> Option<usize> {
        parent.as_array()?.iter().rposition(|item| list.is_same_member(item, start))
    }

    pub fn get<'v>(&self, parent: &'v Value) -> Option<&'v Value> {
        match self {
            Self::Field { key, .. } => parent.get(key),
            Self::Item { list, start } => parent.get(Self::position(*list, start, parent)?),
            Self::Index(index) => parent.get(index),
        }
    }

    /// The value one step on, which is made if it is absent.
    fn make<'v>(&self, parent: &'v mut Value) -> &'v mut Value {
        match self {
            Self::Field { key, .. } => {
                if !parent.is_object() {
                    *parent = Object::new().into();
                }
                &mut parent[key]
            }
            Self::Item { list, start } => {
                let index = Self::position(*list, start, parent);
                let items = list_at(parent);
                let index = index.unwrap_or_else(|| {
                    items.push(start.clone());
                    items.len() - 1
                });
                &mut items[index]
            }
            Self::Index(index) => {
                let items = list_at(parent);
                // The draft has a fault if there is no such item, so any stand-in will do.
                let index = items.len().min(*index);
                items.resize(items.len().max(index + 1), Value::Null);
                &mut items[index]
            }
        }
    }
}

/// The items of a value, which becomes a list if it is none.
fn list_at(value: &mut Value) -> &mut Vec<Value> {
    if !value.is_array() {
        *value = Value::Array(Vec::new());
    }
    value.as_array_mut().expect("it is a list now")
}

/// What a [`Cursor`] holds.
pub struct CursorPlace<'a> {
    draft: Handle<'a>,
    pub(super) path: Vec<CursorStep>,
    pub(super) structure: Structure<'static>,
}

impl CursorPlace<'_> {
    pub(super) fn root(draft: Draft, structure: Structure<'static>) -> Self {
        Self { draft: Handle::Owned(draft), path: Vec::new(), structure }
    }

    pub(super) fn draft(&self) -> &Draft {
        match &self.draft {
            Handle::Owned(draft) => draft,
            Handle::Borrowed(draft) => draft,
        }
    }

    /// The cursor for a field of the object here.
    pub fn field<T: Part>(&mut self, key: &str) -> Cursor<'_, T> {
        Cursor::new(self.at_key(key))
    }

    /// The same for a field that may be a member of a union.
    pub fn member<T: Part>(&mut self, key: &str, union: &'static UnionMember) -> Cursor<'_, T> {
        Cursor::new(self.at_member(key, union))
    }

    pub(super) fn at_key(&mut self, key: &str) -> CursorPlace<'_> {
        self.at_member(key, &UnionMember::NONE)
    }

    fn at_member(&mut self, key: &str, union: &'static UnionMember) -> CursorPlace<'_> {
        let step = CursorStep::Field {
            key: key.to_owned(),
            is_entry: self.structure.is_entry(key),
            union,
        };
        self.then(step, self.structure.field(key))
    }

    /// The place of the item that has the keys of `start`, or in a set that equals it.
    pub(super) fn at_item(&mut self, start: serde_json::Result<Value>) -> CursorPlace<'_> {
        let start = self.checked(start).unwrap_or_default();
        self.then(CursorStep::Item { list: self.structure, start }, self.structure.item())
    }

    pub(super) fn at_index(&mut self, index: usize) -> CursorPlace<'_> {
        self.then(CursorStep::Index(index), self.structure.item())
    }

    fn then(&mut self, step: CursorStep, structure: Structure<'static>) -> CursorPlace<'_> {
        let path = [&self.path[..], &[step]].concat();
        CursorPlace { draft: Handle::Borrowed(self.draft.get_mut()), path, structure }
    }

    pub(super) fn get(&self) -> Option<&Value> {
        self.path.iter().try_fold(&self.draft().json, |parent, step| step.get(parent))
    }

    /// As for the server's own defaults, a null is a value only where the schema allows one.
    fn has_value(&self) -> bool {
        let Structure(schema) = self.structure;
        self.get().is_some_and(|it| !it.is_null() || schema.nullable || schema.ty == Type::Any)
    }

    /// Whether the way here leads into a member of a union for which the object has chosen another.
    fn is_in_unchosen_member(&self) -> bool {
        let mut parent = &self.draft().json;
        self.path.iter().any(|step| {
            let is_unchosen =
                matches!(step, CursorStep::Field { union, .. } if union.is_excluded(parent));
            parent = step.get(parent).unwrap_or(&Value::Null);
            is_unchosen
        })
    }

    /// The value here, which is made with all its parents if it is absent.
    pub(super) fn make(&mut self) -> &mut Value {
        let is_discarded = self.draft().only_fills && self.is_in_unchosen_member();
        let Draft { json, fault, discarded, .. } = self.draft.get_mut();
        if is_discarded {
            return discarded;
        }
        self.path.iter().fold(json, |parent, step| {
            if let CursorStep::Index(index) = step
                && step.get(parent).is_none()
            {
                *fault = Some(format!("a list has no item at the index {index}"));
            }
            if let CursorStep::Field { union, .. } = step
                && !union.others.is_empty()
            {
                step.make(parent);
                parent.as_object_mut().into_iter().for_each(|fields| union.choose(fields));
            }
            step.make(parent)
        })
    }

    pub(super) fn set(&mut self, value: serde_json::Result<Value>) {
        if self.draft().only_fills && self.has_value() {
            return;
        }
        if let Some(value) = self.checked(value) {
            self.forget_emptied();
            self.keeping_name(|place| *place.make() = value);
        }
    }

    /// Changes the items of the list here, which is made if it is absent.
    pub(super) fn items(&mut self) -> &mut Vec<Value> {
        list_at(self.make())
    }

    pub(super) fn unset(&mut self) {
        self.forget_emptied();
        if self.get().is_none() {
            return;
        }
        self.keeping_name(|place| remove(&mut place.draft.get_mut().json, &place.path));
        let draft = self.draft.get_mut();
        for parent in (1..self.path.len()).rev().map(|length| &self.path[..length]) {
            if parent.iter().try_fold(&draft.json, |value, step| step.get(value)).is_none() {
                draft.emptied.extend(member_path(parent));
            }
        }
    }

    /// To set or unset a place is to decide about all that is in it.
    fn forget_emptied(&mut self) {
        let emptied = &mut self.draft.get_mut().emptied;
        if let Some(path) = emptied.first().and_then(|_| member_path(&self.path)) {
            emptied.retain(|inner| !inner.starts_with(&path));
        }
    }

    /// The name says which object is meant, so it outlasts a change to the metadata as a whole.
    fn keeping_name(&mut self, change: impl FnOnce(&mut Self)) {
        let name = self.draft().json["metadata"]["name"].clone();
        change(self);
        let json = &mut self.draft.get_mut().json;
        if !name.is_null() && json["metadata"]["name"].is_null() {
            json["metadata"]["name"] = name;
        }
    }

    fn checked(&mut self, value: serde_json::Result<Value>) -> Option<Value> {
        let keys = self.path.iter().filter_map(|step| match step {
            CursorStep::Field { key, .. } => Some(key.as_str()),
            CursorStep::Item { .. } | CursorStep::Index(_) => None,
        });
        let fault = |error| match Vec::from_iter(keys).join(".") {
            path if path.is_empty() => format!("{error}"),
            path => format!("{path}: {error}"),
        };
        value.map_err(fault).map_err(|fault| self.draft.get_mut().fault = Some(fault)).ok()
    }
}

/// A path as a field set has it. There is none into an atomic list.
fn member_path(steps: &[CursorStep]) -> Option<MemberPath> {
    steps.iter().try_fold(MemberPath::default(), |path, step| match step {
        CursorStep::Field { key, .. } => Some(path.join(&format!("f:{key}"))),
        CursorStep::Item { list, start } => Some(path.join(&list.member(start))),
        CursorStep::Index(_) => None,
    })
}

impl Handle<'_> {
    fn get_mut(&mut self) -> &mut Draft {
        match self {
            Self::Owned(draft) => draft,
            Self::Borrowed(draft) => draft,
        }
    }
}

/// Removes the value at a path, which must exist, and the fields that this leaves empty. To apply
/// one of those as `{}` would be to claim it, when the manager means to give something up.
fn remove(parent: &mut Value, path: &[CursorStep]) {
    let [step, rest @ ..] = path else { return };
    if !rest.is_empty() {
        let inner = step.make(parent);
        remove(inner, rest);
        let is_empty = inner.as_object().is_some_and(Object::is_empty)
            || inner.as_array().is_some_and(Vec::is_empty);
        if !is_empty || !matches!(step, CursorStep::Field { is_entry: false, .. }) {
            return;
        }
    }
    match step {
        CursorStep::Field { key, .. } => {
            drop(parent.as_object_mut().and_then(|fields| fields.remove(key)))
        }
        CursorStep::Item { list, start } => {
            list_at(parent).retain(|item| !list.is_same_member(item, start));
        }
        CursorStep::Index(index) => drop(list_at(parent).remove(*index)),
    }
}
