//! Regular expressions with the meaning that Go gives them.

mod compiled;
#[cfg(feature = "pattern-translation")]
mod translate;

pub use self::compiled::{Pattern, compile};
#[cfg(feature = "pattern-translation")]
pub use self::translate::{SyntaxError, translate};
pub use regex::Regex;
