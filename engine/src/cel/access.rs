//! Fields, indexes, `has`, `in` and `size`, and the making of lists and maps.

use std::cmp::Ordering;

use super::{Eval, Val, properties};
use crate::go;

/// What the server charges for making a list.
pub(super) const LIST_COST: usize = 10;
/// What the server charges for making a map.
const MAP_COST: usize = 30;

/// The entries of a map that is being made, sorted by key.
pub(super) type Entries<'a> = Vec<(Val<'a>, Val<'a>)>;

impl<'a> Eval<'a> {
    /// `has(parent.name)`.
    pub fn has(&self, parent: Val<'a>, name: &'a str) -> Val<'a> {
        match parent {
            Val::Error(_) => parent,
            Val::Optional(Some(inner)) => self.has(*inner, name),
            // A value that does not fit its schema fails even a test of its presence.
            _ => match self.look_up(parent, Val::Str(name)) {
                Some(error @ Val::Error(_)) => error,
                found => Val::Bool(found.is_some()),
            },
        }
    }

    /// `parent.name`.
    #[inline]
    pub(super) fn field(&self, parent: Val<'a>, name: &'a str) -> Val<'a> {
        if let Val::JsonMap(map, schema) = parent
            && let Some((value, schema)) = properties::find(map, schema, name)
        {
            self.charge(1);
            return self.read(value, schema);
        }
        self.index(parent, Val::Str(name))
    }

    /// `parent[key]`.
    pub fn index(&self, parent: Val<'a>, key: Val<'a>) -> Val<'a> {
        if let Val::Optional(_) = parent {
            return self.optional_index(parent, key);
        }
        self.charge(1);
        match self.look_up(parent, key) {
            Some(value) => value,
            None if parent.items().is_some() => {
                self.error(format_args!("index out of bounds: {}", key_text(key)))
            }
            None => self.error(format_args!("no such key: {}", key_text(key))),
        }
    }

    /// `parent[?key]` and `parent.?key`.
    pub fn optional_index(&self, parent: Val<'a>, key: Val<'a>) -> Val<'a> {
        let found = match parent {
            Val::Optional(None) => None,
            Val::Optional(Some(inner)) => self.look_up(*inner, key),
            _ => self.look_up(parent, key),
        };
        let Some(value) = found else { return Val::Optional(None) };
        self.charge(1);
        self.some(value)
    }

    /// The value under a key or at an index, or an error, or nothing if there is none.
    #[inline]
    pub(super) fn look_up(&self, parent: Val<'a>, key: Val<'a>) -> Option<Val<'a>> {
        match (parent, key) {
            (Val::JsonMap(map, schema), Val::Str(name)) => {
                properties::find(map, schema, name).map(|(value, schema)| self.read(value, schema))
            }
            (Val::Error(_), _) => Some(parent),
            (_, Val::Error(_)) => Some(key),
            (Val::JsonMap(..), _) => Some(Val::NO_OVERLOAD),
            (Val::Map(entries), _) => {
                self.position(entries, key).ok().map(|index| entries[index].1)
            }
            _ => self.at(parent, key),
        }
    }

    fn at(&self, list: Val<'a>, key: Val<'a>) -> Option<Val<'a>> {
        let items = list.items()?;
        let index = match key {
            Val::Int(index) => index,
            Val::Uint(index) => index as i64,
            Val::Double(index) if index == index as i64 as f64 => index as i64,
            Val::Double(_) => {
                let key = key_text(key);
                return Some(self.error(format_args!("unsupported index value {key} in list")));
            }
            _ => {
                let ty = key.type_name();
                return Some(self.error(format_args!("unsupported index type '{ty}' in list")));
            }
        };
        if index < 0 || index >= items.len() as i64 {
            return None;
        }
        Some(self.item(items, index as usize))
    }

    /// Where a key is among sorted entries, or else where it belongs.
    fn position(&self, entries: &[(Val<'a>, Val<'a>)], key: Val<'a>) -> Result<usize, usize> {
        let rank = |key: Val<'a>| match key {
            Val::Int(_) | Val::Uint(_) | Val::Double(_) => "number",
            _ => key.type_name(),
        };
        entries.binary_search_by(|&(known, _)| {
            // Keys that cannot be compared are never equal, so any steady order of their types serves.
            self.order(known, key)
                .unwrap_or_else(|_| rank(known).cmp(rank(key)).then(Ordering::Less))
        })
    }

    /// Sets an entry, and says whether its key is new.
    pub(super) fn insert(&self, entries: &mut Entries<'a>, key: Val<'a>, value: Val<'a>) -> bool {
        match self.position(entries, key) {
            Ok(index) => {
                entries[index].1 = value;
                false
            }
            Err(index) => {
                if self.exert((entries.len() - index) / 16) {
                    entries.insert(index, (key, value));
                }
                true
            }
        }
    }

    /// The entries of any sort of map, sorted by key.
    pub(super) fn entries(&self, map: Val<'a>) -> Option<Entries<'a>> {
        let mut entries = Vec::new();
        match map {
            Val::Map(own) if self.exert(own.len()) => entries.extend_from_slice(own),
            Val::JsonMap(map, schema) if self.exert(map.len()) => {
                for (key, value) in map {
                    if let Some(schema) = properties::child(schema, key) {
                        self.insert(&mut entries, Val::Str(key), self.read(value, schema));
                    }
                }
            }
            _ => return None,
        }
        Some(entries)
    }

    pub(super) fn keep_map(&self, entries: &[(Val<'a>, Val<'a>)]) -> Val<'a> {
        if !self.exert(size_of_val(entries)) {
            return Val::HALTED;
        }
        Val::Map(self.arena.alloc_slice_copy(entries))
    }

    /// `[a, b]`.
    pub fn list(&self, items: &[Val<'a>]) -> Val<'a> {
        self.charge(LIST_COST);
        let error = items.iter().find(|item| item.is_error());
        error.copied().unwrap_or_else(|| Val::List(self.keep_items(items)))
    }

    /// `{a: b}`.
    pub fn map(&self, pairs: &[(Val<'a>, Val<'a>)]) -> Val<'a> {
        self.charge(MAP_COST);
        let mut entries = Vec::new();
        for &(key, value) in pairs {
            match (key, value) {
                (error @ Val::Error(_), _) | (_, error @ Val::Error(_)) => return error,
                _ => self.insert(&mut entries, key, value),
            };
        }
        self.keep_map(&entries)
    }

    /// `size(value)`.
    pub fn size(&self, value: Val<'a>) -> Val<'a> {
        self.charge(1);
        match self.length(value) {
            Some(length) => Val::Int(length as i64),
            None if value.is_error() => value,
            None => Val::Error("no such overload: size"),
        }
    }

    /// `value in container`.
    pub fn is_in(&self, value: Val<'a>, container: Val<'a>) -> Val<'a> {
        self.charge(if container.items().is_some() { self.weight(container) } else { 1 });
        self.is_among(value, container)
    }

    /// Whether a value equals one of some that a rule made. An error in comparing counts as no.
    pub fn is_listed(&self, value: Val<'a>, mut items: impl Iterator<Item = Val<'a>>) -> Val<'a> {
        if value.is_error() {
            return value;
        }
        let is_found =
            items.any(|item| matches!(self.equal(item, value), Val::Bool(true)) || self.halted());
        if self.halted() { Val::HALTED } else { Val::Bool(is_found) }
    }

    /// `value in container`, without its cost.
    pub fn is_among(&self, value: Val<'a>, container: Val<'a>) -> Val<'a> {
        if value.is_error() {
            return value;
        }
        if let Val::Map(_) | Val::JsonMap(..) = container {
            return match self.look_up(container, value) {
                Some(error @ Val::Error(_)) => error,
                found => Val::Bool(found.is_some()),
            };
        }
        let Some(items) = container.items() else { return container.refused() };
        if let Val::List(_) = container {
            return self.is_listed(value, self.each(items));
        }
        let mut result = Val::Bool(false);
        for item in self.each(items) {
            match self.equal(item, value) {
                Val::Bool(true) => return Val::Bool(true),
                _ if self.halted() => return Val::HALTED,
                error @ Val::Error(_) if !result.is_error() => result = error,
                _ => {}
            }
        }
        result
    }
}

/// A key as errors show it.
pub(super) fn key_text(key: Val<'_>) -> String {
    match key {
        Val::Str(text) => text.to_owned(),
        Val::Int(number) => format!("{number}"),
        Val::Uint(number) => format!("{number}"),
        Val::Bool(flag) => format!("{flag}"),
        Val::Double(number) if number.is_finite() => go::float(number),
        _ => key.type_name().to_owned(),
    }
}
