//! Reads a review, converts it, logs the outcome and writes the answer.

use std::{fmt, time::Instant};

use kube::core::conversion::ConversionReview;
use serde::Deserialize;

use super::Convert;

/// The API server takes objects 10,000 levels deep, and a review puts three more around them.
/// serde_json's own limit of 128 would let one such object fail every list that holds it.
const MAX_DEPTH: usize = 10_003;

/// The most characters of a request's own text that go into a log line.
const MAX_LOGGED: usize = 320;

/// What is wrong with a request. It quotes nothing, since serde's messages can hold object data.
pub(super) enum Malformed {
    TooDeep,
    NotAReview { line: usize, column: usize },
    NoRequest,
}

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooDeep => write!(f, "the JSON is nested deeper than {MAX_DEPTH} levels"),
            Self::NotAReview { line, column } => {
                write!(f, "the body is not a ConversionReview, at line {line} column {column}")
            }
            Self::NoRequest => f.write_str("the ConversionReview has no request"),
        }
    }
}

/// The JSON of the answer to a request's body. A failed conversion is an answer too.
pub(super) fn answer(body: Vec<u8>, convert: Convert) -> Result<Vec<u8>, Malformed> {
    let (start, bytes) = (Instant::now(), body.len());
    let review = read(body)?;
    let request = review.request.as_ref().ok_or(Malformed::NoRequest)?;
    let [uid, to] = [&request.uid, &request.desired_api_version]
        .map(|text| text.chars().take(MAX_LOGGED).collect::<String>());
    let objects = request.objects.len();

    let review = convert(review);
    let answer = serde_json::to_vec(&review).expect("a review is made of JSON values");
    let micros = u64::try_from(start.elapsed().as_micros()).unwrap_or(u64::MAX);
    if review.response.is_some_and(|response| response.result.is_success()) {
        tracing::info!(uid, to, objects, bytes, micros, "converted");
    } else {
        // The reason can quote an object, so it goes only to the caller, who may read that object.
        tracing::error!(uid, to, objects, bytes, micros, "conversion failed");
    }
    Ok(answer)
}

fn read(body: Vec<u8>) -> Result<ConversionReview, Malformed> {
    if is_too_deep(&body) {
        return Err(Malformed::TooDeep);
    }
    let mut reader = serde_json::Deserializer::from_slice(&body);
    reader.disable_recursion_limit();
    ConversionReview::deserialize(&mut reader)
        .and_then(|review| reader.end().map(|()| review))
        .map_err(|error| Malformed::NotAReview { line: error.line(), column: error.column() })
}

/// Counts brackets outside strings, so that the depth is known before anything recurses.
fn is_too_deep(json: &[u8]) -> bool {
    let (mut depth, mut in_string) = (0_usize, false);
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'[' | b'{', false) if depth == MAX_DEPTH => return true,
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_is_counted_outside_strings() {
        let open = "[".repeat(MAX_DEPTH);
        assert!(!is_too_deep(open.as_bytes()));
        assert!(is_too_deep(format!("{open}{{").as_bytes()));
        assert!(!is_too_deep(format!(r#"{open}"\"[""#).as_bytes()));
        assert!(is_too_deep(format!(r#"{open}"\\"["#).as_bytes()));
    }

    #[test]
    fn a_refusal_quotes_nothing_of_the_body() {
        let refusal = answer(br#""secret""#.to_vec(), |review| review).unwrap_err();
        assert_eq!(refusal.to_string(), "the body is not a ConversionReview, at line 1 column 8");
    }
}
