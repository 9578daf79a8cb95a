//! The constant tables that say where rules apply and how they see the JSON there.

use super::super::validate::Reason;
use super::{Eval, Val};

/// A compiled expression: a function of `self` and `oldSelf`.
pub type Program = for<'a> fn(&Eval<'a>, Val<'a>, Val<'a>) -> Val<'a>;

/// A node of a schema that has rules, or leads to one that has.
pub struct Node {
    /// The type of `self`.
    pub ty: &'static Type,
    /// The rules on this node.
    pub rules: &'static [Rule],
    /// The properties that lead to rules.
    pub properties: &'static [(&'static str, &'static Node)],
    /// The items of a list or the values of a map, if they lead to rules.
    pub elements: Option<&'static Node>,
}

impl Node {
    /// The node from which the others take their unset fields.
    pub const EMPTY: Self = Self { ty: &Type::Plain, rules: &[], properties: &[], elements: None };
}

/// How a rule uses `oldSelf`.
#[derive(Clone, Copy)]
pub enum OldSelf {
    /// It does not, so an update that leaves the value alone is forgiven.
    Unused,
    /// The rule runs only where there is an old value.
    Required,
    /// `optionalOldSelf`: the rule always runs.
    Optional,
}

/// An entry of `x-kubernetes-validations`.
#[derive(Clone, Copy)]
pub struct Rule {
    /// The rule, or why it could not be compiled.
    pub(super) check: Result<Program, &'static str>,
    /// The message if there is one, and otherwise the rule's text.
    pub(super) label: &'static str,
    pub(super) has_message: bool,
    pub(super) message_expression: Option<(Program, &'static str)>,
    pub(super) reason: Reason,
    pub(super) field_path: &'static str,
    pub(super) old_self: OldSelf,
}

impl Rule {
    const fn labelled(check: Result<Program, &'static str>, label: &'static str) -> Self {
        Self {
            check,
            label,
            has_message: false,
            message_expression: None,
            reason: Reason::Invalid,
            field_path: "",
            old_self: OldSelf::Unused,
        }
    }

    /// A rule with a `message`.
    pub const fn new(check: Program, message: &'static str) -> Self {
        Self { has_message: true, ..Self::labelled(Ok(check), message) }
    }

    /// A rule without a `message`, whose failure quotes its text.
    pub const fn quoting(check: Program, text: &'static str) -> Self {
        Self::labelled(Ok(check), text)
    }

    /// A rule that the generator could not compile. It fails wherever it applies.
    pub const fn uncompiled(why: &'static str) -> Self {
        Self::labelled(Err(why), "")
    }

    /// Sets `messageExpression`.
    pub const fn message_expression(self, program: Program, text: &'static str) -> Self {
        Self { message_expression: Some((program, text)), ..self }
    }

    /// Sets `reason`.
    pub const fn reason(self, reason: Reason) -> Self {
        Self { reason, ..self }
    }

    /// Sets `fieldPath`, as the server prints it.
    pub const fn field_path(self, field_path: &'static str) -> Self {
        Self { field_path, ..self }
    }

    /// Makes this a transition rule.
    pub const fn old_self(self, old_self: OldSelf) -> Self {
        Self { old_self, ..self }
    }
}

/// How rules read a JSON value.
pub enum Type {
    /// The JSON says it all: there is no `number`, format, map or unordered list within.
    Plain,
    /// `boolean`.
    Bool,
    /// `integer`.
    Int,
    /// `number`.
    Double,
    /// `string`.
    String,
    /// `x-kubernetes-int-or-string`.
    IntOrString,
    /// A string whose format gives it another type.
    Formatted(TextFormat),
    /// An atomic list.
    List(&'static Type),
    /// A list of type `set` or `map`.
    Unordered(Unordered),
    /// An object with `additionalProperties`.
    Map(&'static Type),
    /// An object, with those of its properties that the rules read or compare.
    Object(&'static [(&'static str, &'static Type)]),
    /// An object that may hold other keys than these, which rules cannot read.
    Open(&'static [(&'static str, &'static Type)]),
    /// Unknown fields that are preserved.
    Opaque,
}

/// Reads a string of some format.
pub struct TextFormat(pub(super) for<'a> fn(&Eval<'a>, &'a str) -> Val<'a>);

/// A list of type `set` or `map`. It brings its operators, so that other crates can do without.
pub struct Unordered {
    pub(super) items: &'static Type,
    /// Empty for a set.
    pub(super) keys: &'static [&'static str],
    pub(super) equal: Operator,
    pub(super) add: Operator,
}

type Operator = for<'a> fn(&Eval<'a>, &'static Unordered, Val<'a>, Val<'a>) -> Val<'a>;

impl Type {
    /// The type of a list's items.
    pub(super) fn element(&self) -> &'static Self {
        match self {
            Self::List(items) | Self::Unordered(Unordered { items, .. }) => items,
            _ => &Self::Plain,
        }
    }

    /// The type of the value under a key, unless rules cannot read it.
    pub(super) fn child(&self, key: &str) -> Option<&'static Self> {
        match *self {
            Self::Map(values) => return Some(values),
            Self::Object(properties) | Self::Open(properties) => {
                for (name, ty) in properties {
                    if *name == key {
                        return Some(ty);
                    }
                }
            }
            _ => {}
        }
        if matches!(self, Self::Open(_)) { None } else { Some(&Self::Plain) }
    }

    /// The schema's `type`.
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Bool => "boolean",
            Self::Int => "integer",
            Self::Double => "number",
            Self::String | Self::Formatted(_) => "string",
            Self::List(_) | Self::Unordered(_) => "array",
            Self::Map(_) | Self::Object(_) | Self::Open(_) => "object",
            Self::Plain | Self::IntOrString | Self::Opaque => "",
        }
    }
}
