//! The keywords that only some schemas use.

mod bounds;
mod combinators;
mod embedded;
mod enums;
mod lists;
#[cfg(feature = "regex")]
mod patterns;
mod scale;
mod sizes;

pub use self::bounds::{Bound, MultipleOf};
pub use self::combinators::{AllOf, AnyOf, Not, OneOf};
pub use self::embedded::EmbeddedResource;
pub use self::enums::{Enum, TextEnum};
pub use self::lists::{NoDuplicates, UniqueItems};
#[cfg(feature = "regex")]
pub use self::patterns::{Matches, UnusablePattern};
pub use self::scale::Scale;
pub use self::sizes::{FirstOf, Size};
