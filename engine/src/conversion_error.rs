//! Why an object was not converted.

use std::fmt;

use serde_json::Value;

use crate::{type_of, unknown_type};

/// An object could not be converted. The message names the object, and the field if one is at fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConversionError {
    problem: Problem,
    message: String,
}

/// The sorts of [`ConversionError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Problem {
    /// No type was generated for the object, or for the version that was asked for.
    UnknownType,
    /// The object sets a field that needs a conversion rule and has none.
    Undecided,
    /// One of the user's functions failed.
    Function,
    /// The carried data does not fit in annotations, or the supplied fields in an object.
    TooLarge,
    /// The object's metadata is malformed, or the result cannot be read into its Rust type.
    Malformed,
    /// A write adds or changes carried data, or adds a reserved key. Only admission gives this.
    Forbidden,
    /// A write does not say what is to become of some carried data, as when an item of a list without
    /// keys may have been either edited or replaced. Only admission gives this.
    Ambiguous,
}

impl ConversionError {
    #[doc(hidden)]
    pub fn new(problem: Problem, message: String) -> Self {
        Self { problem, message }
    }

    #[doc(hidden)]
    pub fn unknown_type(object: &Value) -> Self {
        Self::new(Problem::UnknownType, unknown_type(object))
    }

    #[doc(hidden)]
    pub fn unknown_target(object: &Value, api_version: &str) -> Self {
        let message = "no type was generated for that version".to_owned();
        Self::new(Problem::UnknownType, message).about(object, api_version)
    }

    /// Says which conversion failed.
    pub(crate) fn about(mut self, object: &Value, api_version: &str) -> Self {
        let (from, kind) = type_of(object);
        let metadata = &object["metadata"];
        let name = match (metadata["namespace"].as_str(), metadata["name"].as_str()) {
            (Some(namespace), Some(name)) => format!(" {namespace}/{name}"),
            (None, Some(name)) => format!(" {name}"),
            (_, None) => String::new(),
        };
        self.message =
            format!("cannot convert {kind}{name} from {from} to {api_version}: {}", self.message);
        self
    }

    /// What sort of error this is.
    pub fn problem(&self) -> Problem {
        self.problem
    }
}

impl fmt::Display for ConversionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ConversionError {}
