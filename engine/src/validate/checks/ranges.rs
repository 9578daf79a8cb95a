//! Whether a number fits its type and format, which the server asks from 1.36:
//! `IsValueValidAgainstRange` in kube-openapi.
//!
//! It asks the same of the schema's own limits, each time that it meets a value. So a field of format
//! `int32` with `maximum: 4294967295` refuses every number, and so does an integer field with
//! `minimum: 0.5`.

use serde_json::Number;

use crate::schema::{Format, Schema, Type};
use crate::validate::walk::{Site, Validator};
use crate::{Release, go};

/// Refuses a number that is out of range, and returns false. `subject` starts the message.
pub(super) fn check(number: &Number, subject: &str, site: &Site<'_>, walk: &mut Validator) -> bool {
    if walk.release < Release::V1_36 || fits(number, site.schema) {
        return true;
    }
    let format = match site.schema.format {
        Some((name, _)) => format!("with format {name}"),
        None => "(default format)".to_owned(),
    };
    let ty = site.schema.ty.keyword();
    walk.fail_unnamed(
        site.at,
        format_args!("{subject} value must be of type {ty} {format} in {}", site.at),
    );
    false
}

fn fits(number: &Number, schema: &Schema<'_>) -> bool {
    let float = go::to_float(number);
    // The server reads a float back from its shortest digits, which for -2^63 are too large.
    let is_integer = number.is_i64() || float.fract() == 0.0 && float.abs() < i64::MAX as f64;
    match (schema.ty, schema.format) {
        (_, Some((_, Format::Int32))) => is_integer && i32::try_from(float as i64).is_ok(),
        (_, Some((_, Format::Float))) => (float as f32).is_finite(),
        (Type::Integer, _) => is_integer,
        _ => true,
    }
}
