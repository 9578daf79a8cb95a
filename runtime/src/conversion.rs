//! Joins the engine's conversion to generated types and to kube's `ConversionReview`.

use crdsmith_engine::convert::{ConversionError, Kind, Problem};
use kube::core::Status;
use kube::core::conversion::{ConversionRequest, ConversionResponse, ConversionReview};

use crate::wire::{self, Wire};
use crate::{Value, resource};

/// Converts one generated root type to another of the same kind.
///
/// # Errors
///
/// As for [`Kind::convert`], or if the result lacks a field that `T` requires.
pub fn typed<T: Wire + k8s_openapi::Resource>(
    kind: &Kind<'_>,
    object: &dyn Wire,
) -> Result<T, ConversionError> {
    let malformed = |message| ConversionError::new(Problem::Malformed, message);
    let object = wire::to_value(object).map_err(|error| malformed(error.to_string()))?;
    wire::deserialize(&kind.convert(object, T::API_VERSION)?).map_err(|error| {
        malformed(format!("cannot convert {} to {}: {error}", T::KIND, T::API_VERSION))
    })
}

/// Answers a review by converting each of its objects. One failure fails them all.
pub fn review(
    review: ConversionReview,
    convert: fn(Value, &str) -> Result<Value, ConversionError>,
) -> ConversionReview {
    let Ok(mut request) = ConversionRequest::from_review(review) else {
        let status = Status::failure("the ConversionReview has no request", "BadRequest");
        return ConversionResponse::invalid(status).into_review();
    };
    let mut objects = std::mem::take(&mut request.objects);
    for object in &mut objects {
        match convert(object.take(), &request.desired_api_version) {
            Ok(converted) => *object = converted,
            Err(error) => {
                let status = Status::failure(&error.to_string(), "ConversionFailed");
                return ConversionResponse::for_request(request).failure(status).into_review();
            }
        }
    }
    ConversionResponse::for_request(request).success(objects).into_review()
}

/// Converts an object that has no other version to go to.
///
/// # Errors
///
/// Unless its type `is_generated` and it is in `api_version` already.
pub fn unchanged(
    object: Value,
    is_generated: bool,
    api_version: &str,
) -> Result<Value, ConversionError> {
    if !is_generated {
        Err(ConversionError::unknown_type(&object))
    } else if resource::type_of(&object).0 != api_version {
        Err(ConversionError::unknown_target(&object, api_version))
    } else {
        Ok(object)
    }
}
