//! What compiled CEL rules call, and the walk that applies them to an object.
//!
//! A rule is a function over [`Val`]. Each operator and library function is a method of [`Eval`],
//! which charges its cost. As in CEL, an error is a value that most operations pass on.

// Much of this module serves parts that a crate may not have.
#![allow(dead_code)]

mod access;
#[cfg(feature = "cel-arithmetic")]
mod arithmetic;
mod compare;
mod eval;
mod library;
mod logic;
#[cfg(feature = "cel-macros")]
mod macros;
mod tables;
#[cfg(feature = "cel-unordered")]
mod unordered;
mod value;
mod walk;

pub use self::eval::{Constant, Eval};
pub use self::logic::Junction;
#[cfg(feature = "cel-macros")]
pub use self::macros::Turn;
pub use self::tables::{Node, OldSelf, Program, Rule, TextFormat, Type, Unordered};
pub use self::value::{Instant, Library, LibraryType, Val};
pub use self::walk::Rules;
