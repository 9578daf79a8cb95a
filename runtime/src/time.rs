//! Instants and calendar days.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff;

use crate::{ParseError, text::text_type};

text_type! {
    /// A string of format `date-time`. It keeps its text, offset and precision included, and
    /// compares by it: use [`Timestamp::compare`] to compare instants.
    ///
    /// ```
    /// use crdsmith_runtime::Timestamp;
    ///
    /// let paris = Timestamp::from_text("2024-01-02T13:00:00+01:00");
    /// let utc = Timestamp::from_text("2024-01-02T12:00:00Z");
    /// assert_ne!(paris, utc);
    /// assert!(paris.compare(&utc)?.is_eq());
    /// # Ok::<(), crdsmith_runtime::ParseError>(())
    /// ```
    Timestamp
}

impl Timestamp {
    /// The current time in whole seconds, as Kubernetes writes it.
    pub fn now() -> Self {
        Self(format!("{:.0}", jiff::Timestamp::now()))
    }

    /// Compares instants, whatever their offset and precision. `==` compares the text.
    ///
    /// # Errors
    ///
    /// If either is malformed.
    pub fn compare(&self, other: &Self) -> Result<std::cmp::Ordering, ParseError> {
        Ok(self.parse()?.cmp(&other.parse()?))
    }

    /// The instant that the text names.
    pub fn parse(&self) -> Result<jiff::Timestamp, ParseError> {
        // The server takes any number of fractional digits; jiff takes nine.
        let mut text = self.0.clone();
        if let Some(point) = text.find('.') {
            let digits = text[point + 1..].bytes().take_while(u8::is_ascii_digit).count();
            text.drain(point + 1 + digits.min(9)..point + 1 + digits);
        }
        text.parse().map_err(|_| ParseError::expected("an RFC 3339 date and time with a zone"))
    }
}

impl From<jiff::Timestamp> for Timestamp {
    fn from(instant: jiff::Timestamp) -> Self {
        Self(instant.to_string())
    }
}

impl From<Time> for Timestamp {
    fn from(time: Time) -> Self {
        time.0.into()
    }
}

impl TryFrom<&Timestamp> for Time {
    type Error = ParseError;

    fn try_from(timestamp: &Timestamp) -> Result<Self, ParseError> {
        match timestamp.parse()? {
            instant if instant.subsec_nanosecond() == 0 => Ok(Self(instant)),
            _ => Err(ParseError::expected("whole seconds, which is all that `Time` writes")),
        }
    }
}

text_type! {
    /// A string of format `date`. It keeps its text.
    ///
    /// ```
    /// use crdsmith_runtime::Date;
    ///
    /// assert_eq!(Date::from_text("2024-02-29").parse()?.month(), 2);
    /// assert!(Date::from_text("2023-02-29").parse().is_err());
    /// # Ok::<(), crdsmith_runtime::ParseError>(())
    /// ```
    Date
}

impl Date {
    /// The day that the text names.
    pub fn parse(&self) -> Result<jiff::civil::Date, ParseError> {
        self.0.parse().map_err(|_| ParseError::expected("a date such as 2024-02-29"))
    }
}

impl From<jiff::civil::Date> for Date {
    fn from(date: jiff::civil::Date) -> Self {
        Self(date.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_seconds_become_k8s_openapis_time() {
        let time = |text| Time::try_from(&Timestamp::from_text(text)).map(Timestamp::from);
        assert_eq!(time("2024-01-02T13:00:00+01:00").unwrap().as_str(), "2024-01-02T12:00:00Z");
        assert!(time("2024-01-02T12:00:00.5Z").unwrap_err().to_string().contains("whole seconds"));
    }
}
