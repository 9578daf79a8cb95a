//! An entry of `x-kubernetes-validations`.

use super::Expr;
use crate::validate::Reason;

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
    /// `fieldPath` as the server prints it, or empty.
    pub field_path: &'a str,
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
            field_path: "",
            old_self: OldSelf::Unused,
        }
    }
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
