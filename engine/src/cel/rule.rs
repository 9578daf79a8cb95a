//! An entry of `x-kubernetes-validations`.

use super::Expr;
use crate::Location;
use crate::validate::{Reason, Subject};

/// One compiled rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rule<'a> {
    /// The rule as it was written. A failure quotes it if there is no message.
    pub text: &'a str,
    /// Its tree, or why it could not be compiled. It then fails wherever it applies.
    pub check: Result<&'a Expr<'a>, &'a str>,
    /// `message`.
    pub message: Option<&'a str>,
    /// `messageExpression`: its text and its tree.
    pub message_expression: Option<(&'a str, &'a Expr<'a>)>,
    /// `reason`.
    pub reason: Reason,
    /// The steps of `fieldPath`, if it has one.
    pub field_path: &'a [FieldStep<'a>],
    /// How it uses `oldSelf`.
    pub old_self: OldSelf,
}

impl<'a> Rule<'a> {
    /// A rule that has nothing but its expression, and does not use `oldSelf`.
    pub const fn new(text: &'a str, check: &'a Expr<'a>) -> Self {
        Self { check: Ok(check), ..Self::uncompiled(text, "") }
    }

    /// A rule that the generator could not compile.
    pub const fn uncompiled(text: &'a str, why: &'a str) -> Self {
        Self {
            text,
            check: Err(why),
            message: None,
            message_expression: None,
            reason: Reason::Invalid,
            field_path: &[],
            old_self: OldSelf::Unused,
        }
    }

    /// What the cause is about when the rule is false on the value at `at`.
    pub(super) fn subject(&self, at: &Location<'_>) -> Subject {
        let Subject { mut path, mut field } = Subject::bracketed(at);
        for (index, step) in self.field_path.iter().enumerate() {
            // The server puts a dot before the whole `fieldPath`, as in `spec.limits.[cpu]`.
            if !field.is_empty() && (index == 0 || matches!(step, FieldStep::Property(_))) {
                field.push('.');
            }
            let (FieldStep::Property(key) | FieldStep::Key(key)) = *step;
            match step {
                FieldStep::Property(_) => field += key,
                FieldStep::Key(_) => field.extend(["[", key, "]"]),
            }
            path = path.key(key);
        }
        Subject { path, field }
    }
}

/// One step of a rule's `fieldPath`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FieldStep<'a> {
    /// A declared property.
    Property(&'a str),
    /// An entry of a map.
    Key(&'a str),
}

/// How a rule uses `oldSelf`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OldSelf {
    /// It does not, so an update that leaves the value alone is forgiven.
    Unused,
    /// The rule runs only where there is an old value.
    Required,
    /// `optionalOldSelf`: the rule always runs.
    Optional,
}
