//! The state of one evaluation: its arena, and what it has cost.

use std::{cell::Cell, fmt};

use bumpalo::Bump;

use super::super::Value;
use super::logic::Pending;
use super::value::Items;
use super::{Type, Val};

/// What one evaluation may cost on the server.
pub(super) const COST_LIMIT: u64 = 1_000_000;

/// The work allowed for one object, counted in bytes made or scanned. The server's costs leave
/// some work free, such as comparing nested lists, and this keeps that from running away.
const EFFORT_LIMIT: usize = 256 << 20;

/// One evaluation of one expression.
pub struct Eval<'a> {
    pub(super) arena: &'a Bump,
    pub(super) cost: Cell<u64>,
    pub(super) effort: Cell<usize>,
    pub(super) pending: Cell<Pending<'a>>,
}

/// An expression that the server works out when it compiles a rule, so that it costs nothing.
pub struct Constant<'e, 'a>(&'e Eval<'a>, u64);

impl<'a> Constant<'_, 'a> {
    /// Takes the expression's value, and gives back its cost.
    #[inline]
    pub fn of(self, value: Val<'a>) -> Val<'a> {
        self.0.cost.set(self.1);
        value
    }
}

impl<'a> Eval<'a> {
    /// `effort` is what earlier rules have spent on the same object.
    pub(super) fn new(arena: &'a Bump, effort: usize) -> Self {
        let pending = Cell::new(Pending { decisive: false, error: None });
        Self { arena, cost: Cell::new(0), effort: Cell::new(effort), pending }
    }

    /// Starts a constant expression.
    #[inline]
    pub fn constant(&self) -> Constant<'_, 'a> {
        Constant(self, self.cost.replace(0))
    }

    pub(super) fn halted(&self) -> bool {
        self.cost.get() > COST_LIMIT || self.effort.get() > EFFORT_LIMIT
    }

    pub(super) fn charge(&self, cost: usize) {
        self.cost.set(self.cost.get().saturating_add(cost as u64));
    }

    /// Counts work that is about to be done, and says whether it may be.
    pub(super) fn exert(&self, bytes: usize) -> bool {
        self.effort.set(self.effort.get().saturating_add(bytes));
        !self.halted()
    }

    /// The cost of reading this many characters. The server rounds a float product up.
    pub(super) fn traversal(size: usize) -> usize {
        (size as f64 * 0.1).ceil() as usize
    }

    /// Charges for reading a value from end to end.
    #[inline]
    pub(super) fn charge_traversal(&self, value: Val<'a>) {
        self.charge(Self::traversal(self.weight(value)));
    }

    /// A value's size, if it has one.
    pub(super) fn length(&self, value: Val<'a>) -> Option<usize> {
        match value {
            Val::Str(text) if self.exert(text.len() / 16) => Some(text.chars().count()),
            Val::Bytes(bytes) => Some(bytes.len()),
            Val::Map(entries) => Some(entries.len()),
            Val::JsonMap(entries, _) => Some(entries.len()),
            _ => Some(value.items()?.len()),
        }
    }

    /// The size that costs are reckoned from.
    pub(super) fn weight(&self, value: Val<'a>) -> usize {
        match value {
            Val::Optional(Some(inner)) => self.weight(*inner),
            _ => self.length(value).unwrap_or(1),
        }
    }

    pub(super) fn keep(&self, text: &str) -> &'a str {
        if self.exert(text.len()) { self.arena.alloc_str(text) } else { "" }
    }

    #[inline]
    pub(super) fn new_text(&self, text: &str) -> Val<'a> {
        Val::Str(self.keep(text))
    }

    pub(super) fn keep_items(&self, items: &[Val<'a>]) -> &'a [Val<'a>] {
        if self.exert(size_of_val(items)) { self.arena.alloc_slice_copy(items) } else { &[] }
    }

    pub(super) fn some(&self, value: Val<'a>) -> Val<'a> {
        if value.is_error() { value } else { Val::Optional(self.keep_items(&[value]).first()) }
    }

    pub(super) fn error(&self, message: fmt::Arguments<'_>) -> Val<'a> {
        Val::Error(self.keep(&fmt::format(message)))
    }

    /// The first error among a call's arguments, or else the error for their types.
    pub(super) fn mismatch(&self, function: &str, arguments: &[Val<'a>]) -> Val<'a> {
        let mut types = String::new();
        for argument in arguments {
            if argument.is_error() {
                return *argument;
            }
            types += if types.is_empty() { "" } else { ", " };
            types += argument.type_name();
        }
        self.error(format_args!("no such overload: {function}({types})"))
    }

    pub(super) fn item(&self, items: Items<'a>, index: usize) -> Val<'a> {
        match items {
            Items::Values(items) => items[index],
            Items::Json(items, ty) => self.read(&items[index], ty),
        }
    }

    /// A JSON value as rules see it.
    pub(super) fn read(&self, json: &'a Value, ty: &'static Type) -> Val<'a> {
        match (json, ty) {
            (Value::Null, _) => Val::Null,
            (_, Type::Opaque) => Val::Opaque(json),
            (Value::String(text), Type::Plain | Type::String | Type::IntOrString) => Val::Str(text),
            (Value::String(text), Type::Formatted(format)) => (format.0)(self, text),
            (Value::Bool(flag), Type::Plain | Type::Bool) => Val::Bool(*flag),
            (Value::Number(number), Type::Double) => Val::Double(number.as_f64().unwrap_or(0.0)),
            (Value::Number(number), Type::Plain | Type::Int | Type::IntOrString)
                if number.is_i64() =>
            {
                Val::Int(number.as_i64().unwrap_or(0))
            }
            (Value::Array(items), Type::Plain | Type::List(_) | Type::Unordered(_)) => {
                Val::JsonList(items, ty)
            }
            (Value::Object(map), Type::Plain | Type::Map(_) | Type::Object(_) | Type::Open(_)) => {
                Val::JsonMap(map, ty)
            }
            _ => self.invalid_data(json, ty),
        }
    }

    /// Reached by a whole float where an integer belongs, and by what ratcheting let through.
    fn invalid_data(&self, json: &Value, ty: &Type) -> Val<'a> {
        let got = match json {
            Value::String(_) => "string",
            Value::Number(number) if number.is_i64() => "int64",
            Value::Number(_) => "float64",
            Value::Array(_) => "[]interface {}",
            Value::Object(_) => "map[string]interface {}",
            Value::Bool(_) | Value::Null => "bool",
        };
        let (expected, got) = match ty {
            Type::Plain | Type::Int => ("int, got ", got),
            Type::Bool => ("bool, got ", got),
            Type::Double => ("float, got ", got),
            Type::String | Type::Formatted(_) => ("string, got ", got),
            Type::IntOrString => ("XIntOrString value to be either a string or integer", ""),
            Type::List(_) | Type::Unordered(_) => {
                ("an array for the provided schema with type=array", "")
            }
            _ => ("a map for the provided schema with type=object", ""),
        };
        self.error(format_args!("invalid data, expected {expected}{got}"))
    }
}
