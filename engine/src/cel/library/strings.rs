//! The string library. Positions count code points.

use crate::Release;
use crate::cel::value::Items;
use crate::cel::{Eval, Val};

impl<'a> Eval<'a> {
    /// `text.charAt(index)`.
    pub fn char_at(&self, text: Val<'a>, index: Val<'a>) -> Val<'a> {
        self.charge(1);
        let (Val::Str(string), Val::Int(index)) = (text, index) else {
            return self.mismatch("charAt", &[text, index]);
        };
        match self.offset(string, index) {
            Some(at) => {
                let rest = &string[at..];
                Val::Str(&rest[..rest.chars().next().map_or(0, char::len_utf8)])
            }
            None => self.out_of_range(index),
        }
    }

    /// The byte at which a code point starts. The end of the text has a position too.
    fn offset(&self, text: &str, index: i64) -> Option<usize> {
        let mut rest = text.chars();
        if index < 0 || !self.exert(text.len().min(index as usize) / 4) {
            return None;
        }
        for _ in 0..index {
            rest.next()?;
        }
        Some(text.len() - rest.as_str().len())
    }

    /// Where a search from `start` finds the empty string. Before 1.37 that may be outside the text.
    fn empty_at(&self, text: &'a str, start: i64) -> Val<'a> {
        match start {
            _ if self.release < Release::V1_37 => Val::Int(start),
            ..0 => self.out_of_range(start),
            _ => Val::Int(start.min(self.weight(Val::Str(text)) as i64)),
        }
    }

    fn out_of_range(&self, index: i64) -> Val<'a> {
        self.error(format_args!("index out of range: {index}"))
    }

    /// `whole.indexOf(part)`, for a string or list.
    pub fn index_of(&self, whole: Val<'a>, part: Val<'a>) -> Val<'a> {
        self.charge_scan(whole);
        match (whole, part, whole.items()) {
            (Val::Str(text), Val::Str(part), _) => position(text, find(text, part)),
            (_, _, Some(items)) if !part.is_error() => self.place(items, part, false),
            _ => self.mismatch("indexOf", &[whole, part]),
        }
    }

    /// `whole.lastIndexOf(part)`, for a string or list.
    pub fn last_index_of(&self, whole: Val<'a>, part: Val<'a>) -> Val<'a> {
        self.charge_scan(whole);
        match (whole, part, whole.items()) {
            // 1.33 starts from the last character, even where there is none.
            (Val::Str(""), Val::Str(part), _)
                if !part.is_empty() && self.release < Release::V1_34 =>
            {
                self.out_of_range(-1)
            }
            (Val::Str(text), Val::Str(part), _) => position(text, find_last(text, part)),
            (_, _, Some(items)) if !part.is_error() => self.place(items, part, true),
            _ => self.mismatch("lastIndexOf", &[whole, part]),
        }
    }

    fn place(&self, items: Items<'a>, wanted: Val<'a>, from_end: bool) -> Val<'a> {
        for step in 0..items.len() {
            let index = if from_end { items.len() - 1 - step } else { step };
            if self.halted() {
                break;
            }
            if let Val::Bool(true) = self.equal(self.item(items, index), wanted) {
                return Val::Int(index as i64);
            }
        }
        Val::Int(-1)
    }

    /// Charges for a search: a tenth for each byte, rounded down, and one for any other scalar.
    pub(super) fn charge_scan(&self, value: Val<'a>) {
        match value {
            _ if !self.exert(1) => {}
            Val::Str(text) => self.charge((text.len() as f64 * 0.1) as usize),
            Val::Bytes(bytes) => self.charge((bytes.len() as f64 * 0.1) as usize),
            _ => match (value.items(), self.entries(value)) {
                (Some(items), _) => self.each(items).for_each(|item| self.charge_scan(item)),
                (_, Some(entries)) => {
                    for &(key, value) in &entries {
                        self.charge_scan(key);
                        self.charge_scan(value);
                    }
                }
                _ => self.charge(1),
            },
        }
    }

    /// `text.indexOf(part, start)`.
    pub fn index_of_from(&self, text: Val<'a>, part: Val<'a>, start: Val<'a>) -> Val<'a> {
        self.charge_scan(text);
        match (text, part, start) {
            (Val::Str(text), Val::Str(""), Val::Int(start)) => self.empty_at(text, start),
            (Val::Str(_), Val::Str(_), Val::Int(start @ ..0)) => self.out_of_range(start),
            (Val::Str(text), Val::Str(part), Val::Int(start)) => {
                let start = self.offset(text, start).unwrap_or(text.len());
                position(text, find(&text[start..], part).map(|at| start + at))
            }
            _ => self.mismatch("indexOf", &[text, part, start]),
        }
    }

    /// `text.lastIndexOf(part, start)`.
    pub fn last_index_of_from(&self, text: Val<'a>, part: Val<'a>, start: Val<'a>) -> Val<'a> {
        self.charge_scan(text);
        match (text, part, start) {
            (Val::Str(text), Val::Str(""), Val::Int(start)) => self.empty_at(text, start),
            (Val::Str(_), Val::Str(_), Val::Int(start @ ..0)) => self.out_of_range(start),
            (Val::Str(text), Val::Str(part), Val::Int(start)) => match self.offset(text, start) {
                Some(start) if start < text.len() => {
                    let end = crate::floor_char_boundary(text, start + part.len());
                    position(text, find_last(&text[..end], part))
                }
                _ => Val::Int(-1),
            },
            _ => self.mismatch("lastIndexOf", &[text, part, start]),
        }
    }

    /// `text.lowerAscii()`.
    pub fn lower_ascii(&self, text: Val<'a>) -> Val<'a> {
        self.charge_traversal(text);
        match text {
            Val::Str(text) => self.new_text(&text.to_ascii_lowercase()),
            _ => self.mismatch("lowerAscii", &[text]),
        }
    }

    /// `text.upperAscii()`.
    pub fn upper_ascii(&self, text: Val<'a>) -> Val<'a> {
        self.charge_traversal(text);
        match text {
            Val::Str(text) => self.new_text(&text.to_ascii_uppercase()),
            _ => self.mismatch("upperAscii", &[text]),
        }
    }

    /// `text.trim()`.
    pub fn trim(&self, text: Val<'a>) -> Val<'a> {
        self.charge_traversal(text);
        match text {
            Val::Str(text) => Val::Str(text.trim()),
            _ => self.mismatch("trim", &[text]),
        }
    }

    /// `text.substring(start)`.
    pub fn substring_from(&self, text: Val<'a>, start: Val<'a>) -> Val<'a> {
        self.charge_traversal(text);
        match (text, start) {
            (Val::Str(text), Val::Int(start)) => match self.offset(text, start) {
                Some(at) => Val::Str(&text[at..]),
                None => self.out_of_range(start),
            },
            _ => self.mismatch("substring", &[text, start]),
        }
    }

    /// `text.substring(start, end)`.
    pub fn substring(&self, text: Val<'a>, start: Val<'a>, end: Val<'a>) -> Val<'a> {
        self.charge_traversal(text);
        let (Val::Str(text), Val::Int(start), Val::Int(end)) = (text, start, end) else {
            return self.mismatch("substring", &[text, start, end]);
        };
        match (self.offset(text, start), self.offset(text, end)) {
            _ if start > end => {
                self.error(format_args!("invalid substring range. start: {start}, end: {end}"))
            }
            (Some(start), Some(end)) => Val::Str(&text[start..end]),
            (None, _) => self.out_of_range(start),
            (_, None) => self.out_of_range(end),
        }
    }

    /// `text.replace(old, new)`.
    pub fn replace(&self, text: Val<'a>, old: Val<'a>, new: Val<'a>) -> Val<'a> {
        match (text, old, new) {
            (Val::Str(_), Val::Str(_), Val::Str(_)) => self.replace_n(text, old, new, Val::Int(-1)),
            _ => self.mismatch("replace", &[text, old, new]),
        }
    }

    /// `text.replace(old, new, limit)`.
    pub fn replace_n(&self, text: Val<'a>, old: Val<'a>, new: Val<'a>, limit: Val<'a>) -> Val<'a> {
        self.charge(Self::traversal(2 * self.weight(text)));
        let (Val::Str(text), Val::Str(old), Val::Str(new), Val::Int(limit)) =
            (text, old, new, limit)
        else {
            return self.mismatch("replace", &[text, old, new, limit]);
        };
        if old.len() > text.len() {
            return Val::Str(text);
        }
        let count = text.matches(old).take(at_most(limit)).count();
        if !self.exert(count.saturating_mul(new.len())) {
            return Val::HALTED;
        }
        self.new_text(&text.replacen(old, new, count))
    }

    /// `text.split(separator)`.
    pub fn split(&self, text: Val<'a>, separator: Val<'a>) -> Val<'a> {
        match (text, separator) {
            (Val::Str(_), Val::Str(_)) => self.split_n(text, separator, Val::Int(-1)),
            _ => self.mismatch("split", &[text, separator]),
        }
    }

    /// `text.split(separator, limit)`.
    pub fn split_n(&self, text: Val<'a>, separator: Val<'a>, limit: Val<'a>) -> Val<'a> {
        self.charge(Self::traversal(2 * self.weight(text)));
        let (Val::Str(mut rest), Val::Str(separator), Val::Int(limit)) = (text, separator, limit)
        else {
            return self.mismatch("split", &[text, separator, limit]);
        };
        if limit == 0 || rest.is_empty() && separator.is_empty() || self.halted() {
            return Val::List(&[]);
        }
        let mut parts = Vec::new();
        while parts.len() + 1 < at_most(limit) {
            // An empty separator stands between code points.
            let end = if separator.is_empty() {
                Some(crate::ceil_char_boundary(rest, 1)).filter(|end| *end < rest.len())
            } else {
                find(rest, separator)
            };
            let Some(end) = end else { break };
            parts.push(Val::Str(&rest[..end]));
            rest = &rest[end + separator.len()..];
        }
        parts.push(Val::Str(rest));
        Val::List(self.keep_items(&parts))
    }

    /// `list.join()`.
    pub fn join(&self, list: Val<'a>) -> Val<'a> {
        self.joining(&[list], Val::Str(""))
    }

    /// `list.join(separator)`.
    pub fn join_with(&self, list: Val<'a>, separator: Val<'a>) -> Val<'a> {
        self.joining(&[list, separator], separator)
    }

    fn joining(&self, arguments: &[Val<'a>], separator: Val<'a>) -> Val<'a> {
        let (Some(items), Val::Str(separator)) = (arguments[0].items(), separator) else {
            return self.mismatch("join", arguments);
        };
        let mut joined = String::new();
        for (index, item) in self.each(items).enumerate() {
            let Val::Str(item) = item else {
                return self.mismatch("join", arguments);
            };
            if !self.exert(1 + item.len() + separator.len()) {
                return Val::HALTED;
            }
            joined += if index == 0 { "" } else { separator };
            joined += item;
        }
        self.charge(Self::traversal(2 * joined.chars().count()));
        self.new_text(&joined)
    }

    /// `strings.quote(text)`.
    pub fn quote(&self, text: Val<'a>) -> Val<'a> {
        self.charge_traversal(text);
        let Val::Str(text) = text else { return self.mismatch("strings.quote", &[text]) };
        let mut quoted = String::from('"');
        for c in text.chars() {
            match c {
                '"' | '\\' => quoted.extend(['\\', c]),
                '\x07'..='\r' => quoted.extend(['\\', b"abtnvfr"[c as usize - 7] as char]),
                _ => quoted.push(c),
            }
        }
        self.new_text(&(quoted + "\""))
    }
}

/// A negative limit is none.
fn at_most(limit: i64) -> usize {
    usize::try_from(limit).unwrap_or(usize::MAX)
}

/// A search costs by its text alone, while std reads all of `part` first, however long it is.
fn find(text: &str, part: &str) -> Option<usize> {
    if part.len() > text.len() { None } else { text.find(part) }
}

fn find_last(text: &str, part: &str) -> Option<usize> {
    if part.len() > text.len() { None } else { text.rfind(part) }
}

fn position(text: &str, byte: Option<usize>) -> Val<'static> {
    Val::Int(byte.map_or(-1, |byte| text[..byte].chars().count() as i64))
}
