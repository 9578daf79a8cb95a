//! `startsWith`, `endsWith` and `contains`.

use crate::Release;
use crate::cel::{Eval, Val};

impl<'a> Eval<'a> {
    /// `text.startsWith(prefix)`.
    pub fn starts_with(&self, text: Val<'a>, prefix: Val<'a>) -> Val<'a> {
        self.charge_affix(text, prefix);
        match (text, prefix) {
            (Val::Str(text), Val::Str(prefix)) => Val::Bool(text.starts_with(prefix)),
            _ => unfit(text, prefix),
        }
    }

    /// `text.endsWith(suffix)`.
    pub fn ends_with(&self, text: Val<'a>, suffix: Val<'a>) -> Val<'a> {
        self.charge_affix(text, suffix);
        match (text, suffix) {
            (Val::Str(text), Val::Str(suffix)) => Val::Bool(text.ends_with(suffix)),
            _ => unfit(text, suffix),
        }
    }

    /// Only the start or the end of the text is read, but before 1.37 the server charged for all of it.
    fn charge_affix(&self, text: Val<'a>, part: Val<'a>) {
        self.charge_traversal(if self.release >= Release::V1_37 { part } else { text });
    }

    /// `text.contains(part)`.
    pub fn contains(&self, text: Val<'a>, part: Val<'a>) -> Val<'a> {
        let (text_cost, part_cost) =
            (Self::traversal(self.weight(text)), Self::traversal(self.weight(part)));
        self.charge(text_cost.saturating_mul(part_cost));
        match (text, part) {
            (Val::Str(text), Val::Str(part)) => Val::Bool(text.contains(part)),
            _ => unfit(text, part),
        }
    }
}

fn unfit<'a>(text: Val<'a>, argument: Val<'a>) -> Val<'a> {
    if text.is_error() { text } else { argument.refused() }
}
