//! The macros that loop over a list or map.
//!
//! A body is given the index or key, the value, and the one of the two that a single variable
//! stands for. Each macro charges what the server's expansion of it costs.

use super::access::{Entries, LIST_COST, key_text};
use super::value::Items;
use super::{Eval, Val};

/// One turn of a loop.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    /// What a single variable stands for: a list's item, or a map's key.
    pub each: Val<'a>,
    /// The first of two variables: the index or key.
    pub key: Val<'a>,
    /// The second of two variables.
    pub value: Val<'a>,
}

type Body<'b, 'a> = &'b dyn Fn(&Turn<'a>) -> Val<'a>;

enum Range<'a> {
    List(Items<'a>),
    Map(Entries<'a>),
}

impl<'a> Eval<'a> {
    fn range(&self, range: Val<'a>) -> Result<Range<'a>, Val<'a>> {
        if let Some(items) = range.items() {
            return Ok(Range::List(items));
        }
        if let Some(entries) = self.entries(range) {
            return Ok(Range::Map(entries));
        }
        let ty = match range {
            Val::Error(_) => return Err(range),
            Val::Null => "Null",
            Val::Bool(_) => "Bool",
            Val::Int(_) => "Int",
            Val::Double(_) => "Double",
            Val::Str(_) => "String",
            _ => range.type_name(),
        };
        Err(self.error(format_args!("got 'types.{ty}', expected iterable type")))
    }

    fn turn(&self, range: &Range<'a>, index: usize) -> Option<Turn<'a>> {
        match range {
            _ if !self.exert(1) => None,
            Range::List(items) if index < items.len() => {
                let value = self.item(*items, index);
                Some(Turn { each: value, key: Val::Int(index as i64), value })
            }
            Range::List(_) => None,
            Range::Map(entries) => {
                let &(key, value) = entries.get(index)?;
                Some(Turn { each: key, key, value })
            }
        }
    }

    /// `range.all(…)`.
    #[inline]
    pub fn all(&self, range: Val<'a>, test: Body<'_, 'a>) -> Val<'a> {
        self.search(range, false, test)
    }

    /// `range.exists(…)`.
    #[inline]
    pub fn exists(&self, range: Val<'a>, test: Body<'_, 'a>) -> Val<'a> {
        self.search(range, true, test)
    }

    fn search(&self, range: Val<'a>, decisive: bool, test: Body<'_, 'a>) -> Val<'a> {
        let range = match self.range(range) {
            Ok(range) => range,
            Err(error) => return error,
        };
        let junction = self.junction(decisive);
        let (mut index, mut result) = (0, !decisive);
        while let Some(turn) = self.turn(&range, index) {
            self.charge(if decisive { 3 } else { 2 });
            if result == decisive {
                break;
            }
            self.charge(1);
            result = self.term(test(&turn));
            index += 1;
        }
        self.var(junction.of(result))
    }

    /// Calls `step` for each turn that passes `test`, and gives the error that the server would:
    /// the last of `test`, or else the first of `step`.
    fn select(
        &self,
        range: Val<'a>,
        test: Option<Body<'_, 'a>>,
        step: &mut dyn FnMut(&Turn<'a>) -> Val<'a>,
    ) -> Option<Val<'a>> {
        let range = match self.range(range) {
            Ok(range) => range,
            Err(error) => return Some(error),
        };
        let (mut index, mut error) = (0, None);
        while let Some(turn) = self.turn(&range, index) {
            match if let Some(test) = test { test(&turn) } else { Val::Bool(true) } {
                Val::Bool(true) => {
                    self.charge(2);
                    if let (failed @ Val::Error(_), None) = (step(&turn), error) {
                        error = Some(failed);
                    }
                }
                Val::Bool(false) => {}
                other => error = Some(other.refused()),
            }
            index += 1;
        }
        self.charge(1);
        error
    }

    /// `range.exists_one(…)`.
    #[inline]
    pub fn exists_one(&self, range: Val<'a>, test: Body<'_, 'a>) -> Val<'a> {
        let mut count = 0_usize;
        let error = self.select(range, Some(test), &mut |_| {
            count += 1;
            Val::Null
        });
        self.var(error.unwrap_or(Val::Bool(count == 1)))
    }

    /// `range.filter(…)`.
    #[inline]
    pub fn filter(&self, range: Val<'a>, test: Body<'_, 'a>) -> Val<'a> {
        self.map(range, Some(test), &|turn| self.var(turn.each))
    }

    /// `range.map(…)` and `range.transformList(…)`.
    #[inline]
    pub fn map(&self, range: Val<'a>, test: Option<Body<'_, 'a>>, make: Body<'_, 'a>) -> Val<'a> {
        let mut items = Vec::new();
        let error = self.select(range, test, &mut |turn| {
            self.charge(LIST_COST);
            let item = make(turn);
            items.push(item);
            item
        });
        error.unwrap_or(Val::List(self.keep_items(&items)))
    }

    /// `range.transformMap(…)`.
    #[inline]
    pub fn transform_map(
        &self,
        range: Val<'a>,
        test: Option<Body<'_, 'a>>,
        make: Body<'_, 'a>,
    ) -> Val<'a> {
        let mut entries = Vec::new();
        let error = self.select(range, test, &mut |turn| {
            let value = make(turn);
            self.insert(&mut entries, self.var(turn.key), value);
            value
        });
        error.unwrap_or(self.keep_map(&entries))
    }

    /// `range.transformMapEntry(…)`.
    #[inline]
    pub fn transform_map_entry(
        &self,
        range: Val<'a>,
        test: Option<Body<'_, 'a>>,
        make: Body<'_, 'a>,
    ) -> Val<'a> {
        let mut entries = Vec::new();
        let error = self.select(range, test, &mut |turn| {
            let made = make(turn);
            let Some(added) = self.entries(made) else { return made.refused() };
            for &(key, value) in &added {
                if !self.insert(&mut entries, key, value) {
                    let key = key_text(key);
                    return self.error(format_args!("insert failed: key {key} already exists"));
                }
            }
            made
        });
        error.unwrap_or(self.keep_map(&entries))
    }
}
