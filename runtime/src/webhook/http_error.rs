//! Why a request was not answered with a review.

use std::fmt;

use hyper::StatusCode;

use super::footprint::MAX_DEPTH;

/// It quotes nothing of the request, since it is logged and serde's messages can hold object data.
#[derive(Debug)]
pub(super) enum HttpError {
    BodyTooLarge { limit_mib: usize },
    AnswerTooLarge { limit_mib: usize },
    ObjectTooLarge { needed_mib: u64 },
    Busy,
    Interrupted,
    TooDeep,
    NotAReview { line: usize, column: usize },
    NoRequest,
    NoConversion,
    TimedOut,
    Panicked,
}

impl HttpError {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::BodyTooLarge { .. }
            | Self::AnswerTooLarge { .. }
            | Self::ObjectTooLarge { .. } => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Busy => StatusCode::SERVICE_UNAVAILABLE,
            Self::Interrupted | Self::TooDeep | Self::NotAReview { .. } | Self::NoRequest => {
                StatusCode::BAD_REQUEST
            }
            Self::NoConversion => StatusCode::NOT_IMPLEMENTED,
            Self::TimedOut => StatusCode::REQUEST_TIMEOUT,
            Self::Panicked => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }
}

impl From<serde_json::Error> for HttpError {
    fn from(error: serde_json::Error) -> Self {
        Self::NotAReview { line: error.line(), column: error.column() }
    }
}

impl fmt::Display for HttpError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const PAGES: &str = "list in pages or raise --max-body-mib";
        match self {
            Self::BodyTooLarge { limit_mib } => {
                write!(f, "the request is over {limit_mib} MiB; {PAGES}")
            }
            Self::AnswerTooLarge { limit_mib } => {
                write!(f, "the answer would be over {limit_mib} MiB; {PAGES}")
            }
            Self::ObjectTooLarge { needed_mib } => write!(
                f,
                "an object could take {needed_mib} MiB of memory; make it smaller or raise \
                 --max-work-mib"
            ),
            Self::Busy => {
                f.write_str("too much is being converted; add replicas or raise --max-body-mib")
            }
            Self::Interrupted => f.write_str("the request was cut short"),
            Self::TooDeep => write!(f, "the JSON is nested deeper than {MAX_DEPTH} levels"),
            Self::NotAReview { line, column } => {
                write!(f, "the body is not a review, at line {line} column {column}")
            }
            Self::NoRequest => f.write_str("the review has no request"),
            Self::NoConversion => {
                f.write_str("this program does not convert; give its hooks `.convert(CONVERSIONS)`")
            }
            Self::TimedOut => f.write_str("the request took longer than --timeout"),
            Self::Panicked => f.write_str("a conversion panicked"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_quotes_nothing_of_the_body() {
        let refusal = HttpError::from(serde_json::from_str::<u8>(r#""secret""#).unwrap_err());
        assert_eq!(refusal.to_string(), "the body is not a review, at line 1 column 8");
    }
}
