//! A checked expression.

use super::Function;
use crate::schema::Float;

/// An expression as the rule wrote it, with its overloads resolved. It says nothing of cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Expr<'a> {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// `1`.
    Int(i64),
    /// `1u`.
    Uint(u64),
    /// `1.0`.
    Double(Float),
    /// `'text'`.
    Str(&'a str),
    /// `b'bytes'`.
    Bytes(&'a [u8]),
    /// The sum of no durations, which has no literal of its own.
    ZeroDuration,
    /// The name of a type, such as `int`.
    TypeName(&'a str),
    /// A string that is used as a regular expression, and so is compiled only once.
    #[cfg(feature = "regex")]
    Regex(&'a crate::pattern::Pattern),
    /// `self`.
    This,
    /// `oldSelf`.
    Old,
    /// The variable of this name of the nearest macro around that has one.
    Var(&'a str),
    /// `parent.name`, with the name escaped as the rule spells it.
    Field(&'a Expr<'a>, &'a str),
    /// `has(parent.name)`.
    Has(&'a Expr<'a>, &'a str),
    /// `parent[key]`.
    Index(&'a Expr<'a>, &'a Expr<'a>),
    /// `parent[?key]` or `parent.?key`.
    OptionalIndex(&'a Expr<'a>, &'a Expr<'a>),
    /// `[a, b]`.
    List(&'a [Expr<'a>]),
    /// `{a: b}`.
    Map(&'a [(Expr<'a>, Expr<'a>)]),
    /// `a && b && c`.
    And(&'a [Expr<'a>]),
    /// `a || b || c`.
    Or(&'a [Expr<'a>]),
    /// `condition ? yes : no`.
    If(&'a Expr<'a>, &'a Expr<'a>, &'a Expr<'a>),
    /// An operator or a function. A method's receiver is its first argument.
    Call(Function, &'a [Expr<'a>]),
    /// `optional.or(other)`, which evaluates `other` only if it must.
    OrElse(&'a Expr<'a>, &'a Expr<'a>),
    /// `optional.orValue(other)`, likewise.
    OrValue(&'a Expr<'a>, &'a Expr<'a>),
    /// `optional.optFlatMap(variable, body)`. In `optMap`, the body is within `optional.of`.
    FlatMap(&'a Expr<'a>, &'a str, &'a Expr<'a>),
    /// A macro that loops over a list or map.
    For(&'a Loop<'a>),
}

/// `range.all(x, test)`, `range.map(x, test, make)` and their like.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Loop<'a> {
    /// The list or map.
    pub range: Expr<'a>,
    /// One, for a list's items or a map's keys. Or two: for the index or key, and for the value.
    pub variables: &'a [&'a str],
    /// What is done with each.
    pub body: Macro<'a>,
}

/// A macro, with the arguments after its variables. An optional one is a test that filters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Macro<'a> {
    /// `all`.
    All(Expr<'a>),
    /// `exists`.
    Exists(Expr<'a>),
    /// `exists_one`.
    ExistsOne(Expr<'a>),
    /// `map` and `transformList`. `filter` is one that makes its own variable.
    TransformList(Option<Expr<'a>>, Expr<'a>),
    /// `transformMap`.
    TransformMap(Option<Expr<'a>>, Expr<'a>),
    /// `transformMapEntry`.
    TransformMapEntry(Option<Expr<'a>>, Expr<'a>),
    /// `sortBy`, with the key of an item.
    SortBy(Expr<'a>),
}
