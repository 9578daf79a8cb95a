//! Variables, fields, indexes, `has`, `in` and `size`, and the making of lists and maps.

use std::cmp::Ordering;

use super::super::{Object, Value, validate::go};
use super::{Eval, Type, Val};

/// What the server charges for making a list.
pub(super) const LIST_COST: usize = 10;
/// What the server charges for making a map.
const MAP_COST: usize = 30;

/// The entries of a map that is being made, sorted by key.
pub(super) type Entries<'a> = Vec<(Val<'a>, Val<'a>)>;

impl<'a> Eval<'a> {
    /// A variable, or another value that a chain of fields and indexes starts from.
    pub fn var(&self, value: Val<'a>) -> Val<'a> {
        self.charge(1);
        value
    }

    /// `root.a.b`.
    pub fn get(&self, root: Val<'a>, path: &[&'static str]) -> Val<'a> {
        let mut value = self.var(root);
        for name in path {
            value = self.field(value, name);
        }
        value
    }

    /// `has(root.a.b)`.
    pub fn has(&self, root: Val<'a>, path: &[&'static str]) -> Val<'a> {
        let [parents @ .., name] = path else { return Val::NO_OVERLOAD };
        self.has_field(self.get(root, parents), name)
    }

    /// `.name`, further along a chain.
    pub fn field(&self, parent: Val<'a>, name: &'static str) -> Val<'a> {
        self.index(parent, Val::Str(name))
    }

    /// `has(….name)`, further along a chain.
    pub fn has_field(&self, parent: Val<'a>, name: &'static str) -> Val<'a> {
        match parent {
            Val::Error(_) => parent,
            Val::Optional(Some(inner)) => self.has_field(*inner, name),
            // A value that does not fit its schema fails even a test of its presence.
            _ => match self.look_up(parent, Val::Str(name)) {
                Some(error @ Val::Error(_)) => error,
                found => Val::Bool(found.is_some()),
            },
        }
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
    pub(super) fn look_up(&self, parent: Val<'a>, key: Val<'a>) -> Option<Val<'a>> {
        match (parent, key) {
            (Val::JsonMap(map, ty @ Type::Map(_)), Val::Str(key)) => self.entry(map, ty, key),
            (Val::JsonMap(map, ty), Val::Str(name)) if name.contains('_') => {
                self.entry(map, ty, &unescape(name))
            }
            (Val::JsonMap(map, ty), Val::Str(name)) => self.entry(map, ty, name),
            (Val::Error(_), _) => Some(parent),
            (_, Val::Error(_)) => Some(key),
            (Val::JsonMap(..), _) => Some(Val::NO_OVERLOAD),
            (Val::Map(entries), _) => match self.position(entries, key) {
                Ok(index) => Some(entries[index].1),
                Err(_) => None,
            },
            _ => self.at(parent, key),
        }
    }

    /// A null property counts as absent, while a null in a map is a value.
    fn entry(&self, map: &'a Object, ty: &Type, key: &str) -> Option<Val<'a>> {
        match map.get(key)? {
            Value::Null if !matches!(ty, Type::Map(_)) => None,
            value => Some(self.read(value, ty.child(key)?)),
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
        let (mut low, mut high) = (0, entries.len());
        while low < high {
            let middle = low.midpoint(high);
            let known = entries[middle].0;
            match self.order(known, key) {
                Ok(Ordering::Equal) => return Ok(middle),
                Ok(Ordering::Less) => low = middle + 1,
                Err(_) if rank(known) <= rank(key) => low = middle + 1,
                _ => high = middle,
            }
        }
        Err(low)
    }

    /// Sets an entry, and says whether its key is new.
    #[inline]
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
    #[inline]
    pub(super) fn entries(&self, map: Val<'a>) -> Option<Entries<'a>> {
        let mut entries = Vec::new();
        match map {
            Val::Map(own) if self.exert(own.len()) => entries.extend_from_slice(own),
            Val::JsonMap(map, ty) if self.exert(map.len()) => {
                for (key, value) in map {
                    if let Some(ty) = ty.child(key) {
                        self.insert(&mut entries, Val::Str(key), self.read(value, ty));
                    }
                }
            }
            _ => return None,
        }
        Some(entries)
    }

    #[inline]
    pub(super) fn keep_map(&self, entries: &[(Val<'a>, Val<'a>)]) -> Val<'a> {
        if !self.exert(size_of_val(entries)) {
            return Val::HALTED;
        }
        Val::Map(self.arena.alloc_slice_copy(entries))
    }

    /// `[a, b]`.
    #[inline]
    pub fn list(&self, items: &[Val<'a>]) -> Val<'a> {
        self.charge(LIST_COST);
        for item in items {
            if item.is_error() {
                return *item;
            }
        }
        Val::List(self.keep_items(items))
    }

    /// `{a: b}`.
    #[inline]
    pub fn dictionary(&self, pairs: &[(Val<'a>, Val<'a>)]) -> Val<'a> {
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
    #[inline]
    pub fn is_in(&self, value: Val<'a>, container: Val<'a>) -> Val<'a> {
        self.charge(if container.items().is_some() { self.weight(container) } else { 1 });
        self.is_among(value, container)
    }

    /// `value in container`, where that is a list of constants and so costs nothing.
    #[inline]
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
        let mut result = Val::Bool(false);
        for index in 0..items.len() {
            match self.equal(self.item(items, index), value) {
                Val::Bool(true) => return Val::Bool(true),
                _ if self.halted() => return Val::HALTED,
                error @ Val::Error(_) if !result.is_error() => result = error,
                _ => {}
            }
        }
        if matches!(container, Val::List(_)) { Val::Bool(false) } else { result }
    }
}

/// The property that a name in a rule stands for.
fn unescape(name: &str) -> String {
    let mut key = String::new();
    let mut rest = name;
    'text: while let Some(first) = rest.chars().next() {
        for (escape, text) in
            &[("__underscores__", "__"), ("__dot__", "."), ("__dash__", "-"), ("__slash__", "/")]
        {
            if rest.starts_with(escape) {
                key += text;
                rest = &rest[escape.len()..];
                continue 'text;
            }
        }
        if key.is_empty() && rest.len() > 4 && rest.starts_with("__") && rest.ends_with("__") {
            // A reserved word.
            return rest[2..rest.len() - 2].to_owned();
        }
        key.push(first);
        rest = &rest[first.len_utf8()..];
    }
    key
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
