//! Lengths of time.

use super::super::super::Duration;

/// Go's syntax, or any text that holds a number with a known unit.
pub fn duration(text: &str) -> bool {
    Duration::nanoseconds(text).is_some()
}
