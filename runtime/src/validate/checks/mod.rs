//! The keywords that only some schemas use. Each file is a part of its own.

#[cfg(feature = "check-bounds")]
mod bounds;
#[cfg(feature = "check-combinators")]
mod combinators;
#[cfg(feature = "check-embedded")]
mod embedded;
#[cfg(feature = "check-enum")]
mod enums;
#[cfg(feature = "check-lists")]
mod lists;
#[cfg(feature = "check-pattern")]
mod patterns;
#[cfg(feature = "check-scale")]
mod scale;
#[cfg(feature = "check-sizes")]
mod sizes;

#[cfg(feature = "check-bounds")]
pub use self::bounds::{Bound, MultipleOf};
#[cfg(feature = "check-combinators")]
pub use self::combinators::{AllOf, AnyOf, Not, OneOf};
#[cfg(feature = "check-embedded")]
pub use self::embedded::EmbeddedResource;
#[cfg(feature = "check-enum")]
pub use self::enums::{Enum, TextEnum};
#[cfg(feature = "check-lists")]
pub use self::lists::{NoDuplicates, UniqueItems};
#[cfg(feature = "check-pattern")]
pub use self::patterns::{Matches, UnusablePattern};
#[cfg(feature = "check-scale")]
pub use self::scale::Scale;
#[cfg(feature = "check-sizes")]
pub use self::sizes::{FirstOf, Size};
