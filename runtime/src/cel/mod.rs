//! What compiled CEL rules call, and the walk that applies them to an object.
//!
//! A rule is a function over [`Val`]. Each operator and library function is a method of [`Eval`],
//! which charges its cost. As in CEL, an error is a value that most operations pass on.

mod access;
mod arithmetic;
mod compare;
mod eval;
mod library;
mod logic;
mod macros;
mod tables;
mod unordered;
mod value;
mod walk;

pub use self::eval::{Constant, Eval};
pub use self::logic::Junction;
pub use self::macros::Turn;
pub use self::tables::{Node, OldSelf, Program, Rule, TextFormat, Type, Unordered};
pub use self::value::{Instant, Library, LibraryType, Val};
pub use self::walk::Rules;
