//! What the older schema found true of a field: its rules, its keywords and its format.

use crdsmith_compiler::arena::Arena;
use crdsmith_engine::cel::{Expr, OldSelf};
use crdsmith_engine::schema::{Check, Float, Format, Schema};

use super::case::{Case, Claim, Outcome, has_elements, is_plain};
use super::demands;

/// The turn of an older rule that is gone. The new rule is most likely an edit of that one.
const EDITED: usize = 1;
/// The turn of every other premise.
pub(super) const OTHER: usize = 2;

impl<'a> Case<'a> {
    pub fn add_premises(&mut self, field: Expr<'a>) {
        self.with_premises.push(field);
        let (Some(shift), proof) = (self.stored(field), self.proof) else { return };
        // A rule on `oldSelf` says nothing of a create, unless it is optional there.
        let applies = |it: OldSelf| it == OldSelf::Unused || it == proof.old_self;
        let is_read_alike = shift.old.rules.is_empty() || self.is_read_alike(shift.old, shift.new);
        let rules = shift.old.rules.iter().filter(|it| is_read_alike && applies(it.old_self));
        let rules = rules.take_while(|_| !proof.is_spent()).filter_map(|rule| {
            proof.spend(rule.text.len() / 4 + shift.new.rules.len() / 64);
            let is_kept = shift.new.rules.iter().any(|it| it.text == rule.text);
            let turn = if is_kept { OTHER } else { EDITED };
            Some((demands::rule_on(field, rule, proof.arena)?, turn))
        });
        let by_format = shift.old.format.map(|(_, format)| implied_by(format, proof.arena));
        // The values of an enum are tried one by one.
        let checks = shift.old.checks.iter().filter(|it| !matches!(it, Check::Enum(_))).copied();
        let checks = checks.chain(by_format.into_iter().flatten());
        let is_same_sort = has_elements(shift.old) == has_elements(shift.new)
            && is_plain(shift.old) == is_plain(shift.new);
        let checks = checks.filter(|_| is_same_sort).filter_map(|check| {
            Some((demands::check_on(field, shift.old, check, proof.arena)?, OTHER))
        });
        let outcomes = Outcome::True.only();
        self.claims.extend(rules.chain(checks).map(|(expr, turn)| Claim { expr, outcomes, turn }));
    }

    /// Whether a rule means the same under two schemas. With another format it may compare texts in place of times,
    /// and with another list type, `==` may come to mind the order.
    fn is_read_alike(&self, old: &Schema<'_>, new: &Schema<'_>) -> bool {
        if std::ptr::eq(old, new) {
            return true;
        }
        self.proof.spend(1);
        let read_as = |it: &Schema<'_>| it.format.filter(|_| !is_plain(it)).map(|it| it.1);
        let fields = old.properties.iter().map(|(key, old)| (Some(*old), new.property(key)));
        let inner = fields.chain([(old.items, new.items), (old.values(), new.values())]);
        read_as(old) == read_as(new)
            && old.list_type == new.list_type
            && inner
                .filter_map(|(old, new)| old.zip(new))
                .all(|(old, new)| self.is_read_alike(old, new))
    }
}

/// Keywords that every value of a format passes.
fn implied_by(format: Format, arena: &Arena) -> Vec<Check<'_>> {
    const UUID: &str = "^[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}$";
    match format {
        Format::Uuid | Format::Uuid3 | Format::Uuid4 | Format::Uuid5 => {
            Vec::from_iter(arena.pattern(UUID).map(Check::Matches))
        }
        Format::BsonObjectId => vec![Check::MinLength(24), Check::MaxLength(24)],
        Format::ShortName => vec![Check::MinLength(1), Check::MaxLength(63)],
        Format::LongName => vec![Check::MinLength(1), Check::MaxLength(253)],
        Format::Int32 => {
            vec![Check::AtLeast(Float(i32::MIN.into())), Check::AtMost(Float(i32::MAX.into()))]
        }
        _ => Vec::from_iter((!format.accepts("")).then_some(Check::MinLength(1))),
    }
}
