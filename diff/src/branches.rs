//! Decides whether a changed `allOf`, `anyOf`, `oneOf` or `not` can refuse an existing object.
//!
//! Each side is first cut down to what it asks of such objects. If `queue` is a new field, none of
//! them matches `required: [queue]`, so a `oneOf` that gains that branch is left as it was.

use crdsmith_compiler::arena::Arena;
use crdsmith_engine::schema::{Check, Schema, Type};

use super::shift::{KeyContents, Shift};

static NOTHING: Schema = Schema { checks: &[Check::Not(&Schema::ANY)], ..Schema::ANY };

/// The keyword of a check that has branches.
pub(super) fn keyword(check: &Check<'_>) -> Option<&'static str> {
    match check {
        Check::AllOf(_) => Some("allOf"),
        Check::AnyOf(_) => Some("anyOf"),
        Check::OneOf(_) => Some("oneOf"),
        Check::Not(_) => Some("not"),
        _ => None,
    }
}

/// Whether every value that passed the older schema's `junctor` is sure to pass the newer one's.
/// `gains_defaults` says whether any new field within it has a default.
pub(super) fn still_pass<'a>(
    junctor: &str,
    shift: Shift<'a>,
    gains_defaults: bool,
    arena: &'a Arena,
) -> bool {
    let mut is_unsure = false;
    let [was, is] =
        [(shift.old, false), (shift.new, gains_defaults)].map(|(schema, has_defaults)| {
            let mut cutter = Cutter { arena, has_defaults, is_unsure: false };
            let check = schema.checks.iter().find(|check| keyword(check) == Some(junctor));
            let rest = check.map_or(Rest::Always, |check| cutter.check(*check, shift));
            is_unsure |= cutter.is_unsure;
            rest
        });
    let has_all =
        |some: &[&Schema<'a>], all: &[&Schema<'a>]| some.iter().all(|it| all.contains(it));
    !is_unsure
        && match (was, is) {
            (_, Rest::Always) => true,
            (Rest::Asks(Check::AllOf(was)), Rest::Asks(Check::AllOf(is))) => has_all(is, was),
            (Rest::Asks(Check::AnyOf(was)), Rest::Asks(Check::AnyOf(is))) => has_all(was, is),
            (Rest::Asks(Check::OneOf(was)), Rest::Asks(Check::OneOf(is))) => {
                let count = |all: &[&Schema<'a>], one| all.iter().filter(|it| **it == one).count();
                was.len() == is.len() && was.iter().all(|it| count(was, *it) == count(is, *it))
            }
            (was, is) => was == is,
        }
}

/// What is left of a check, for existing objects.
#[derive(PartialEq)]
enum Rest<'a> {
    Always,
    Never,
    Asks(Check<'a>),
}

struct Cutter<'a> {
    arena: &'a Arena,
    /// Whether the objects have taken the defaults of new fields.
    has_defaults: bool,
    /// Whether something that is left may be swayed by those defaults.
    is_unsure: bool,
}

impl<'a> Cutter<'a> {
    fn check(&mut self, check: Check<'a>, shift: Shift<'a>) -> Rest<'a> {
        let branches = match &check {
            Check::AllOf(branches) | Check::AnyOf(branches) | Check::OneOf(branches) => branches,
            Check::Not(branch) => std::slice::from_ref(branch),
            _ => {
                let sees_keys = matches!(
                    check,
                    Check::Enum(_) | Check::MinProperties(_) | Check::MaxProperties(_)
                );
                self.is_unsure |= self.has_defaults && sees_keys && !shift.new.ty.is_scalar();
                return Rest::Asks(check);
            }
        };
        let mut left = Vec::from_iter(branches.iter().filter_map(|it| self.branch(it, shift)));
        let always = left.iter().filter(|it| ***it == Schema::ANY).count();
        match check {
            Check::AllOf(_) if left.len() < branches.len() => Rest::Never,
            Check::AllOf(_) if always == left.len() => Rest::Always,
            Check::AllOf(_) => {
                left.retain(|it| **it != Schema::ANY);
                Rest::Asks(Check::AllOf(self.arena.list(left)))
            }
            Check::Not(_) if left.is_empty() => Rest::Always,
            Check::Not(_) if always > 0 => Rest::Never,
            Check::Not(_) => Rest::Asks(Check::Not(left[0])),
            _ if left.is_empty() => Rest::Never,
            Check::AnyOf(_) if always > 0 => Rest::Always,
            Check::AnyOf(_) => Rest::Asks(Check::AnyOf(self.arena.list(left))),
            _ if always == 1 && left.len() == 1 => Rest::Always,
            _ => Rest::Asks(Check::OneOf(self.arena.list(left))),
        }
    }

    /// What is left of a branch, unless no existing value matches it.
    fn branch(&mut self, branch: &'a Schema<'a>, shift: Shift<'a>) -> Option<&'a Schema<'a>> {
        let (mut required, mut properties, mut checks) = (Vec::new(), Vec::new(), Vec::new());
        for &key in branch.required {
            match self.held(shift, key) {
                KeyContents::Never => return None,
                KeyContents::Default(..) | KeyContents::Always(_) => {}
                KeyContents::Sometimes(_) | KeyContents::Unknown => required.push(key),
            }
        }
        for &(key, inner) in branch.properties {
            let left = match self.held(shift, key) {
                KeyContents::Never => continue,
                KeyContents::Default(value, _) => inner.accepts(&value).then_some(&Schema::ANY)?,
                KeyContents::Always(shift) => self.branch(inner, shift)?,
                KeyContents::Sometimes(shift) if required.contains(&key) => {
                    self.branch(inner, shift)?
                }
                KeyContents::Sometimes(shift) => self.branch(inner, shift).unwrap_or(&NOTHING),
                KeyContents::Unknown => self.as_it_is(inner),
            };
            properties.extend((*left != Schema::ANY).then_some((key, left)));
        }
        for &check in branch.checks {
            match self.check(check, shift) {
                Rest::Always => {}
                Rest::Never => return None,
                Rest::Asks(check) => checks.push(check),
            }
        }
        let items = branch.items.map(|inner| match shift.item() {
            Some(shift) => self.branch(inner, shift).unwrap_or(&NOTHING),
            None => self.as_it_is(inner),
        });
        let arena = self.arena;
        Some(arena.keep(Schema {
            ty: if branch.ty == shift.old.ty { Type::Any } else { branch.ty },
            required: arena.list(required),
            properties: arena.list(properties),
            checks: arena.list(checks),
            items: items.filter(|it| **it != Schema::ANY),
            ..*branch
        }))
    }

    fn held(&self, shift: Shift<'a>, key: &str) -> KeyContents<'a> {
        match shift.field(key) {
            KeyContents::Default(..) if !self.has_defaults => KeyContents::Never,
            held => held,
        }
    }

    fn as_it_is(&mut self, branch: &'a Schema<'a>) -> &'a Schema<'a> {
        self.is_unsure |= self.has_defaults;
        branch
    }
}
