//! Reads a review, has it answered, logs the outcome and writes the answer.
//!
//! A ConversionReview can hold a whole list. Its objects are parsed, converted and written one at a
//! time, so that only one of them is ever a tree.

use std::time::Instant;

use crdsmith_engine::json::Json;
use kube::core::Status;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};

use super::{buffers::Buffer, http_error::HttpError, parse};
use crate::conversion::failure;
use crate::convert::{Admission, ConversionError, Conversions, Format};

/// The most characters of a request's own text that go into a log line.
const MAX_LOGGED: usize = 320;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ConversionHead {
    api_version: String,
    kind: String,
    request: Option<RequestHead>,
}

#[derive(Deserialize)]
struct RequestHead {
    uid: String,
    #[serde(rename = "desiredAPIVersion")]
    desired_api_version: String,
    /// They are read in a second pass, since they may come before the version.
    #[serde(rename = "objects")]
    _objects: IgnoredAny,
}

/// Why the objects of a review were not all written.
enum Stop {
    Failed(ConversionError),
    Refused(HttpError),
}

/// Answers a ConversionReview whose depth has been checked. A failed conversion is an answer too.
pub(super) fn convert(
    body: &[u8],
    conversions: Conversions,
    new_answer: impl Fn() -> Buffer,
) -> Result<Buffer, HttpError> {
    let start = Instant::now();
    let ConversionHead { api_version, kind, request } = parse::whole(body)?;
    let RequestHead { uid, desired_api_version, .. } = request.ok_or(HttpError::NoRequest)?;
    let head = format!(
        r#"{{"apiVersion":{},"kind":{},"response":{{"uid":{},"convertedObjects":["#,
        json!(api_version),
        json!(kind),
        json!(uid)
    );

    let (mut answer, mut text, mut objects) = (new_answer(), Vec::new(), 0_usize);
    answer.push(head.as_bytes())?;
    let stop = parse::each_item(body, &["request", "objects"], |object| {
        text.clear();
        text.extend((objects > 0).then_some(b','));
        objects += 1;
        let converted = conversions
            .convert_value(object, &desired_api_version, Format::Two)
            .map_err(Stop::Failed)?;
        serde_json::to_writer(&mut text, &converted).expect("any value can be written");
        answer.push(&text).map_err(Stop::Refused)
    })?;

    let (uid, to) = (for_log(&uid), for_log(&desired_api_version));
    let (bytes, micros) = (body.len(), micros_since(start));
    let result = match stop {
        Some(Stop::Refused(refusal)) => return Err(refusal),
        Some(Stop::Failed(error)) => {
            // The reason can quote an object, so it goes only to the caller, who may read that object.
            tracing::error!(uid, to, objects, bytes, micros, "conversion failed");
            answer = new_answer();
            answer.push(head.as_bytes())?;
            failure(&error)
        }
        None => {
            tracing::info!(uid, to, objects, bytes, micros, "converted");
            Status::success()
        }
    };
    answer.push(format!(r#"],"result":{}}}}}"#, json!(result)).as_bytes())?;
    Ok(answer)
}

/// Answers an AdmissionReview whose depth has been checked. A refused write is an answer too.
pub(super) fn admit(
    body: &[u8],
    step: Admission,
    judge: impl FnOnce(&Value) -> Value,
    mut answer: Buffer,
) -> Result<Buffer, HttpError> {
    let start = Instant::now();
    let Json(review) = parse::whole(body)?;
    let uid = for_log(review["request"]["uid"].as_str().ok_or(HttpError::NoRequest)?);
    let verdict = judge(&review);
    answer.push(verdict.to_string().as_bytes())?;

    let (response, bytes, micros) = (&verdict["response"], body.len(), micros_since(start));
    if response["allowed"] == true {
        let patched = response.get("patch").is_some();
        tracing::info!(uid, ?step, patched, bytes, micros, "write admitted");
    } else {
        let code = response["status"]["code"].as_u64();
        tracing::warn!(uid, ?step, code, bytes, micros, "write refused");
    }
    Ok(answer)
}

pub(super) fn for_log(text: &str) -> String {
    text.chars().take(MAX_LOGGED).collect()
}

pub(super) fn micros_since(start: Instant) -> u64 {
    u64::try_from(start.elapsed().as_micros()).unwrap_or(u64::MAX)
}
