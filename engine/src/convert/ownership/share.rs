//! The part of an object that one manager owns, in a form that rules can move.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::convert::moves::Fields;
use crate::managed::{FieldSet, Structure};
use crate::path::Step;
use crate::schema::{ListType, Type};

/// One place in an object, and the places below it that are owned or that identify an item.
#[derive(Clone, Debug, Default)]
pub(super) struct Share {
    pub claim: Claim,
    pub content: Content,
}

/// What the manager owns of a place, leaving aside the places below it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Claim {
    #[default]
    Nothing,
    /// That the object, list or item exists: `.` in a field set.
    Itself,
    /// An atomic value or a part of one, which another version may divide.
    Whole,
}

#[derive(Clone, Debug, Default)]
pub(super) enum Content {
    /// The value is absent, or a function that cannot run here would give it.
    #[default]
    Unknown,
    Scalar(Value),
    Fields(BTreeMap<String, Share>),
    Items(Vec<Item>),
}

#[derive(Clone, Debug)]
pub(super) struct Item {
    /// Rules keep a list's order, so this finds an item whose keys are not known in the end.
    pub index: Option<usize>,
    pub share: Share,
}

impl Share {
    /// An owned value of which nothing is known.
    pub const OPAQUE: Self = Self { claim: Claim::Whole, content: Content::Unknown };

    /// What a set picks out of a value.
    pub fn new(set: &FieldSet, value: Option<&Value>, structure: Structure<'_>) -> Self {
        let schema = structure.0;
        let is_atomic = match schema.ty {
            Type::Object => schema.atomic,
            Type::Array => schema.list_type == ListType::Atomic,
            Type::Any => value.is_none_or(|value| structure.is_atomic(value)),
            _ => true,
        };
        if is_atomic && set.members().next().is_none() {
            return value.map_or(Self::OPAQUE, |value| Self::of(value, Claim::Whole));
        }
        let listed = value.and_then(Value::as_array).into_iter().flatten().enumerate();
        let listed = BTreeMap::from_iter(listed.map(|it| (structure.member(it.1), it)));
        let (mut fields, mut items) = (BTreeMap::new(), Vec::new());
        for (name, inner) in set.members() {
            if let Some(key) = name.strip_prefix("f:") {
                let field =
                    Self::new(inner, value.and_then(|it| it.get(key)), structure.field(key));
                fields.insert(key.to_owned(), field);
            } else {
                let (index, item) = listed.get(name).copied().unzip();
                items.push(Item { index, share: Self::item(name, inner, item, structure) });
            }
        }
        let is_list = !items.is_empty() || fields.is_empty() && schema.ty == Type::Array;
        Self {
            claim: if set.has_itself() { Claim::Itself } else { Claim::Nothing },
            content: if is_list { Content::Items(items) } else { Content::Fields(fields) },
        }
    }

    /// An item of a list. Its member's name has its keys, or all of it in a set.
    fn item(name: &str, set: &FieldSet, value: Option<&Value>, list: Structure<'_>) -> Self {
        let named = |sort| crate::json::parse(name.strip_prefix(sort)?);
        if let Some(member) = named("v:") {
            return Self::of(&member, Claim::Whole);
        }
        let mut item = Self::new(set, value, list.item());
        if let Some(Value::Object(keys)) = named("k:") {
            for (key, value) in keys {
                let claim = item.take(&key).map(|field| field.claim).unwrap_or_default();
                item.put(&key, Self::of(&value, claim));
            }
        }
        item
    }

    /// A value, with one claim to all that is in it.
    pub fn of(value: &Value, claim: Claim) -> Self {
        let field = |(key, value): (&String, _)| (key.clone(), Self::of(value, claim));
        let item = |(index, value)| Item { index: Some(index), share: Self::of(value, claim) };
        let content = match value {
            Value::Object(fields) => Content::Fields(fields.iter().map(field).collect()),
            Value::Array(items) => Content::Items(items.iter().enumerate().map(item).collect()),
            _ => Content::Scalar(value.clone()),
        };
        Self { claim, content }
    }

    /// The value, unless a part of it is not known.
    pub fn value(&self) -> Option<Value> {
        match &self.content {
            Content::Unknown => None,
            Content::Scalar(value) => Some(value.clone()),
            Content::Fields(fields) => {
                fields.iter().map(|(key, field)| Some((key.as_str(), field.value()?))).collect()
            }
            Content::Items(items) => items.iter().map(|item| item.share.value()).collect(),
        }
    }

    pub fn field(&self, key: &str) -> Option<&Self> {
        if let Content::Fields(fields) = &self.content { fields.get(key) } else { None }
    }

    /// Whether anything is owned here or below.
    pub fn has_claim(&self) -> bool {
        self.claim != Claim::Nothing
            || match &self.content {
                Content::Unknown | Content::Scalar(_) => false,
                Content::Fields(fields) => fields.values().any(Self::has_claim),
                Content::Items(items) => items.iter().any(|item| item.share.has_claim()),
            }
    }

    /// Every place that a path leads to.
    pub fn select(&mut self, path: &[Step<'_>]) -> Vec<&mut Self> {
        let Some((step, rest)) = path.split_first() else { return vec![self] };
        let inner = match (step, &mut self.content) {
            (Step::Key(key), Content::Fields(fields)) => Vec::from_iter(fields.get_mut(*key)),
            (Step::Each, Content::Fields(entries)) => entries.values_mut().collect(),
            (Step::Each, Content::Items(items)) => {
                items.iter_mut().map(|it| &mut it.share).collect()
            }
            _ => Vec::new(),
        };
        inner.into_iter().flat_map(|share| share.select(rest)).collect()
    }
}

impl Fields for Share {
    type Field = Self;

    fn has(&self, key: &str) -> bool {
        self.field(key).is_some()
    }

    fn take(&mut self, key: &str) -> Option<Self> {
        if let Content::Fields(fields) = &mut self.content { fields.remove(key) } else { None }
    }

    fn put(&mut self, key: &str, field: Self) {
        match &mut self.content {
            Content::Fields(fields) => drop(fields.insert(key.to_owned(), field)),
            other => *other = Content::Fields([(key.to_owned(), field)].into()),
        }
    }

    /// An object that is owned stays when its fields move out, since both versions may have it.
    fn is_empty(&self) -> bool {
        self.claim == Claim::Nothing
            && matches!(&self.content, Content::Fields(fields) if fields.is_empty())
    }

    fn inner(&mut self, key: &str) -> Option<&mut Self> {
        let Content::Fields(fields) = &mut self.content else { return None };
        fields.get_mut(key).filter(|inner| matches!(inner.content, Content::Fields(_)))
    }

    fn make_inner(&mut self, key: &str) -> (&mut Self, Option<Self>) {
        let mut displaced = None;
        if self.inner(key).is_none() {
            displaced = self.take(key);
            self.put(key, Self { claim: Claim::Nothing, content: Content::Fields([].into()) });
        }
        (self.inner(key).expect("an object was found or put there"), displaced)
    }
}
