//! Lengths of time, in Go's syntax or in the looser one of format `duration`.

use crdsmith_engine::go::duration;
use k8s_openapi::jiff::SignedDuration;

use crate::{ParseError, text::text_type};

text_type! {
    /// A string of format `duration`. It keeps its text, and compares by it.
    ///
    /// ```
    /// use crdsmith_runtime::Duration;
    ///
    /// assert_eq!(Duration::from_text("1h30m").parse()?.as_mins(), 90);
    /// assert_eq!(Duration::from(std::time::Duration::from_millis(1500)).as_str(), "1.5s");
    /// # Ok::<(), crdsmith_runtime::ParseError>(())
    /// ```
    Duration
}

impl Duration {
    /// Compares lengths of time, so that `60s` equals `1m`. `==` compares the text.
    ///
    /// # Errors
    ///
    /// If either is malformed.
    pub fn compare(&self, other: &Self) -> Result<std::cmp::Ordering, ParseError> {
        Ok(self.parse()?.cmp(&other.parse()?))
    }

    /// The length of time that the server takes the text for, such as `1h30m` or `2 days`.
    pub fn parse(&self) -> Result<SignedDuration, ParseError> {
        duration::nanoseconds(&self.0)
            .map(SignedDuration::from_nanos)
            .ok_or(ParseError::expected("a duration such as 1h30m"))
    }
}

impl From<std::time::Duration> for Duration {
    fn from(duration: std::time::Duration) -> Self {
        let text = format!("{}.{:09}", duration.as_secs(), duration.subsec_nanos());
        Self(format!("{}s", text.trim_end_matches('0').trim_end_matches('.')))
    }
}
