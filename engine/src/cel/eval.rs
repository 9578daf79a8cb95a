//! The state of one evaluation: its arena, and what it has cost.
//!
//! Two things are counted. *Cost* is the server's own figure, and decides the verdict. *Effort* is
//! ours: it bounds the work that the server's figure leaves out.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt;

use bumpalo::Bump;

use super::Val;
use crate::{Release, go};

/// What one evaluation may cost on the server.
pub const COST_LIMIT: u64 = 1_000_000;

/// The work allowed for one object, counted in bytes made or scanned. The server's costs leave
/// some work free, such as comparing nested lists, and this keeps that from running away.
const EFFORT_LIMIT: usize = 256 << 20;

/// One evaluation of one expression.
pub(super) struct Eval<'a> {
    pub arena: &'a Bump,
    pub release: Release,
    pub cost: Cell<u64>,
    pub effort: Cell<usize>,
    /// The error that the rule ends with whatever its value, if the server's code would panic.
    pub crashed: Cell<Option<&'a str>>,
    /// Whether a value of `format: password` has been read, so that a result or an error may quote it.
    pub(super) has_read_password: Cell<bool>,
    /// The values of the constant expressions that have been met, by their address.
    pub(super) constants: RefCell<BTreeMap<usize, Val<'a>>>,
}

impl<'a> Eval<'a> {
    /// `effort` is what earlier rules have spent on the same object.
    pub(super) fn new(arena: &'a Bump, release: Release, effort: usize) -> Self {
        Self {
            arena,
            release,
            crashed: Cell::new(None),
            has_read_password: Cell::new(false),
            cost: Cell::new(0),
            effort: Cell::new(effort),
            constants: RefCell::default(),
        }
    }

    /// Whether a limit has been passed. Operations then stop early, and their results mean nothing.
    pub(super) fn halted(&self) -> bool {
        self.cost.get() > COST_LIMIT || self.effort.get() > EFFORT_LIMIT
    }

    /// The server stops at the step that passes the limit. We may go on a little, but for free.
    pub fn charge(&self, cost: usize) {
        if self.cost.get() <= COST_LIMIT {
            self.cost.set(self.cost.get().saturating_add(cost as u64));
        }
    }

    /// Charges 1, as most calls cost, and passes their result on.
    pub(super) fn at_unit_cost(&self, result: Val<'a>) -> Val<'a> {
        self.charge(1);
        result
    }

    /// Counts work that is about to be done, and says whether it may be.
    pub fn exert(&self, bytes: usize) -> bool {
        self.effort.set(self.effort.get().saturating_add(bytes));
        !self.halted()
    }

    /// The cost of reading this many characters. The server multiplies by the float 0.1 and rounds
    /// up, which comes to the same: that float's error is too small to survive the product.
    pub fn traversal(size: usize) -> usize {
        size.div_ceil(10)
    }

    /// Charges for reading a value from end to end.
    pub fn charge_traversal(&self, value: Val<'a>) {
        self.charge(Self::traversal(self.weight(value)));
    }

    /// A value's size, if it has one.
    pub fn length(&self, value: Val<'a>) -> Option<usize> {
        match value {
            Val::Str(text) if self.exert(text.len() / 16) => Some(go::length(text)),
            Val::Bytes(bytes) => Some(bytes.len()),
            Val::Map(entries) => Some(entries.len()),
            Val::JsonMap(entries, _) => Some(entries.len()),
            _ => Some(value.items()?.len()),
        }
    }

    /// The size that costs are reckoned from.
    pub fn weight(&self, value: Val<'a>) -> usize {
        match value {
            Val::Optional(Some(inner)) => self.weight(*inner),
            _ => self.length(value).unwrap_or(1),
        }
    }

    /// Copies text into the arena, so that a value can borrow it.
    pub(super) fn keep(&self, text: &str) -> &'a str {
        if self.exert(text.len()) { self.arena.alloc_str(text) } else { "" }
    }

    pub fn new_text(&self, text: &str) -> Val<'a> {
        Val::Str(self.keep(text))
    }

    pub fn keep_items(&self, items: &[Val<'a>]) -> &'a [Val<'a>] {
        if self.exert(size_of_val(items)) { self.arena.alloc_slice_copy(items) } else { &[] }
    }

    /// An optional that holds a value, unless that is an error.
    pub(super) fn some(&self, value: Val<'a>) -> Val<'a> {
        if value.is_error() { value } else { Val::Optional(self.keep_items(&[value]).first()) }
    }

    pub fn error(&self, message: fmt::Arguments<'_>) -> Val<'a> {
        Val::Error(self.keep(&fmt::format(message)))
    }

    /// A panic in the server's own code. Unlike other errors, no `||` or `!=` can absorb it.
    pub fn crash(&self, panic: &str) -> Val<'a> {
        let message = self.keep(&format!("internal error: {panic}"));
        if !self.halted() {
            self.crashed.set(self.crashed.get().or(Some(message)));
        }
        Val::Error(message)
    }

    /// The first error among a call's arguments, or else the error for their types.
    pub fn mismatch(&self, function: &str, arguments: &[Val<'a>]) -> Val<'a> {
        if let Some(error) = arguments.iter().find(|argument| argument.is_error()) {
            return *error;
        }
        let types =
            Vec::from_iter(arguments.iter().map(|argument| argument.type_name())).join(", ");
        self.error(format_args!("no such overload: {function}({types})"))
    }
}
