//! What the Kubernetes API server does to a custom object, as plain data and the code that runs it.
//!
//! crdsmith compiles each CRD once, to the types in this crate. Generated code holds that data as
//! constants, and the generator holds the same data in an arena, which is why every type has a
//! lifetime. Both then run the same code:
//!
//! | Data | Code |
//! |---|---|
//! | [`schema::Schema`] | Pruning ([`retention`]), defaults and validation ([`validate`]) |
//! | `cel::Expr` | The interpreter of `x-kubernetes-validations`, in `cel` |
//! | `convert::Kind` | Conversion between versions, in `convert` |
//! | [`managed::FieldSet`] | Who owns which field under server-side apply, in [`managed`] |
//!
//! ```
//! use crdsmith_engine::schema::{Check, Schema, Type};
//! use serde_json::json;
//!
//! static NAME: Schema = Schema { ty: Type::String, checks: &[Check::MaxLength(3)], ..Schema::ANY };
//!
//! assert!(NAME.accepts(&json!("abc")));
//! assert!(!NAME.accepts(&json!("abcd")));
//! ```
//!
//! Programs do not call this crate. They call generated code, which reaches it through
//! `crdsmith-runtime`.

mod boundary;
mod carried_keys;
#[cfg(feature = "cel")]
pub mod cel;
mod conversion_error;
#[cfg(feature = "conversion")]
pub mod convert;
pub mod go;
pub mod json;
mod location;
pub mod managed;
pub mod path;
#[cfg(feature = "regex")]
pub mod pattern;
mod pointer;
mod release;
pub mod retention;
pub mod schema;
pub mod validate;

use serde_json::Value;

pub use crate::boundary::{ceil_char_boundary, floor_char_boundary};
pub use crate::carried_keys::is_carried_key;
pub use crate::conversion_error::{ConversionError, Problem};
pub use crate::location::Location;
pub use crate::pointer::{Pointer, Segment};
pub use crate::release::{Release, UnknownRelease};

/// A JSON object.
type Object = serde_json::Map<String, Value>;

/// The keys that every resource has, whatever its schema says.
pub const ENVELOPE: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// The `apiVersion` and `kind` of an object, each empty where it is missing.
pub fn type_of(object: &Value) -> (&str, &str) {
    let text = |key| object[key].as_str().unwrap_or_default();
    (text("apiVersion"), text("kind"))
}

/// Says that no generated type has this object's `apiVersion` and `kind`.
pub fn unknown_type(object: &Value) -> String {
    match type_of(object) {
        ("", _) => "apiVersion: missing required field".to_owned(),
        (_, "") => "kind: missing required field".to_owned(),
        (version, kind) => format!("no type was generated for kind {kind:?} in {version:?}"),
    }
}

/// 64-bit FNV-1a. Unlike the standard library's hashers it is the same in every release, which it
/// has to be: it is part of the annotations in users' clusters, and of generated names.
pub fn fingerprint(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3)
    })
}

/// `a == b`, without a call to `memcmp` where they are short, as keys and most values are.
#[inline]
pub fn same_text(a: &str, b: &str) -> bool {
    /// Text of `N` to twice `N` bytes is covered by its two ends, each of which fits a register.
    #[inline]
    fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    let (a, b) = (a.as_bytes(), b.as_bytes());
    a.len() == b.len()
        && match a.len() {
            4..8 => same_ends::<4>(a, b),
            8..=16 => same_ends::<8>(a, b),
            _ => a == b,
        }
}

/// The value under a key. Most keys differ in length, which makes a few quicker to scan than to bisect.
#[inline]
fn entry<'v>(object: &'v Object, key: &str) -> Option<&'v serde_json::Value> {
    const MOST_SCANNED: usize = 6;
    match object.len() {
        ..=MOST_SCANNED => {
            object.iter().find(|(name, _)| same_text(name, key)).map(|(_, value)| value)
        }
        _ => object.get(key),
    }
}

#[cfg(test)]
mod tests {
    use super::same_text;

    #[test]
    fn text_of_any_length_differs_by_any_one_byte() {
        for length in 0..40 {
            let text = "a".repeat(length);
            assert!(same_text(&text, &text.clone()) && !same_text(&text, &format!("{text}a")));
            for index in 0..length {
                let mut other = text.clone();
                other.replace_range(index..=index, "b");
                assert!(!same_text(&text, &other), "{other}");
            }
        }
    }
}
