//! Regular expressions with the meaning that Go gives them.

mod compiled;
mod translate;

pub use self::compiled::{Pattern, compile};
pub use self::translate::{SyntaxError, translate};
pub use regex::Regex;
