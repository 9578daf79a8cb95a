//! The keywords that judge a value.

use super::{Float, Literal, Schema};

/// A keyword that can refuse a value. One that is for another type passes it.
///
/// A schema lists its checks in the order of these variants. That matters for the first four: of
/// a string's lengths and pattern, the server reports only the first that fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Check<'a> {
    /// `maxLength`, in code points, although the server's message speaks of bytes.
    MaxLength(i64),
    /// `minLength`, in code points.
    MinLength(i64),
    /// `pattern`, which a string must hold somewhere.
    #[cfg(feature = "regex")]
    Matches(&'a crate::pattern::Pattern),
    /// A `pattern` that Go refuses, and why. No string passes it.
    UnusablePattern(&'a str, &'a str),
    /// `minItems`.
    MinItems(i64),
    /// `maxItems`.
    MaxItems(i64),
    /// `minProperties`.
    MinProperties(i64),
    /// `maxProperties`.
    MaxProperties(i64),
    /// `minimum`.
    AtLeast(Float),
    /// `minimum` with `exclusiveMinimum`.
    Above(Float),
    /// `maximum`.
    AtMost(Float),
    /// `maximum` with `exclusiveMaximum`.
    Below(Float),
    /// `multipleOf`.
    MultipleOf(Float),
    /// `enum`.
    Enum(&'a [Literal<'a>]),
    /// `allOf`.
    AllOf(&'a [&'a Schema<'a>]),
    /// `anyOf`.
    AnyOf(&'a [&'a Schema<'a>]),
    /// `oneOf`.
    OneOf(&'a [&'a Schema<'a>]),
    /// `not`.
    Not(&'a Schema<'a>),
    /// `uniqueItems`, which today's servers refuse in a CRD.
    UniqueItems,
}
