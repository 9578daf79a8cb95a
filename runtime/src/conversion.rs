//! Joins the engine's conversion to generated types and to kube's `ConversionReview`.

use crdsmith_engine::convert::{ConversionError, Format, Kind, Problem};
use k8s_openapi::Metadata;
use kube::core::conversion::{ConversionRequest, ConversionResponse, ConversionReview};
use kube::core::{Status, TypeMeta};

use crate::wire::{self, Wire};
use crate::{ObjectMeta, Value, resource};

/// Finds the conversions of an object's kind. A kind with one version has none, and an object of a
/// type that was not generated is an error.
pub type KindOf = fn(&Value) -> Result<Option<&'static Kind<'static>>, ConversionError>;

/// A kind's group and plural, and the namespace and name of the Service that its CRD names for conversion.
type Resource = (&'static str, &'static str, Option<(&'static str, &'static str)>);

/// The conversions of every generated kind: `CONVERSIONS`, at the root of the generated code.
///
/// Give it to `webhook::Server`, or answer the webhook's paths with it in another HTTP stack:
///
/// ```
/// use crdsmith_runtime::convert::{Admission, Conversions, Format};
/// use crdsmith_runtime::serde_json::{Result, from_slice, to_vec};
/// # const CONVERSIONS: Conversions = Conversions::new(|_| Ok(None));
///
/// fn answer(path: &str, body: &[u8]) -> Option<Result<Vec<u8>>> {
///     let convert = |format| to_vec(&CONVERSIONS.convert_review(from_slice(body)?, format));
///     let admit = |step| to_vec(&CONVERSIONS.admit(&from_slice(body)?, step));
///     Some(match path {
///         "/convert" => convert(Format::One),
///         "/convert/format-2" => convert(Format::Two),
///         "/admit/guard" => admit(Admission::Guard),
///         "/admit/servable" => admit(Admission::Servable),
///         _ => return None,
///     })
/// }
/// # assert!(answer("/admit/guard", b"{}").unwrap().is_ok());
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Conversions {
    pub(crate) kind_of: KindOf,
    /// Each kind with several versions.
    #[cfg_attr(
        not(feature = "admission"),
        allow(dead_code, reason = "only hooks register guards")
    )]
    pub(crate) resources: &'static [Resource],
    /// The namespace and name of the Service for which `deploy/admission.yaml` was generated.
    #[cfg_attr(
        not(feature = "admission"),
        allow(dead_code, reason = "only hooks register guards")
    )]
    pub(crate) deployed_as: Option<(&'static str, &'static str)>,
}

impl Conversions {
    #[doc(hidden)]
    pub const fn new(kind_of: KindOf) -> Self {
        Self { kind_of, resources: &[], deployed_as: None }
    }

    #[doc(hidden)]
    pub const fn of_resources(self, resources: &'static [Resource]) -> Self {
        Self { resources, ..self }
    }

    #[doc(hidden)]
    pub const fn deployed_as(self, namespace: &'static str, service: &'static str) -> Self {
        Self { deployed_as: Some((namespace, service)), ..self }
    }

    /// As the generated `AnyResource::convert_value`, writing carried data in this format.
    ///
    /// # Errors
    ///
    /// For each of the reasons in [`Problem`].
    pub fn convert_value(
        self,
        object: Value,
        api_version: &str,
        format: Format,
    ) -> Result<Value, ConversionError> {
        match (self.kind_of)(&object)? {
            Some(kind) => kind.convert_as(format, object, api_version),
            None if resource::type_of(&object).0 == api_version => Ok(object),
            None => Err(ConversionError::unknown_target(&object, api_version)),
        }
    }

    /// As the generated `convert_review`, writing carried data in this format.
    /// One object that fails to convert fails them all.
    pub fn convert_review(self, review: ConversionReview, format: Format) -> ConversionReview {
        let Ok(mut request) = ConversionRequest::from_review(review) else {
            let status = Status::failure("the ConversionReview has no request", "BadRequest");
            return ConversionResponse::invalid(status).into_review();
        };
        let converted = std::mem::take(&mut request.objects)
            .into_iter()
            .map(|object| self.convert_value(object, &request.desired_api_version, format))
            .collect();
        let response = ConversionResponse::for_request(request);
        match converted {
            Ok(objects) => response.success(objects).into_review(),
            Err(error) => response.failure(failure(&error)).into_review(),
        }
    }
}

pub(crate) fn failure(error: &ConversionError) -> Status {
    Status::failure(&error.to_string(), "ConversionFailed")
}

/// How our server tells `convert_review` that a request came by the path of format 1, when all that
/// it has is a function from review to review. It goes in the request's `types`, which JSON cannot set.
pub(crate) fn format_1_mark() -> TypeMeta {
    TypeMeta { api_version: "carried.crdsmith/v1".to_owned(), kind: "Format".to_owned() }
}

/// The generated `convert_review`.
pub fn review(conversions: Conversions, review: ConversionReview) -> ConversionReview {
    let mark = review.request.as_ref().and_then(|request| request.types.as_ref());
    let format = if mark == Some(&format_1_mark()) { Format::One } else { Format::Two };
    conversions.convert_review(review, format)
}

/// Converts one generated root type to another of the same kind.
///
/// # Errors
///
/// As for [`Kind::convert`], or if the result lacks a field that `T` requires.
pub fn typed<T: Wire + Metadata<Ty = ObjectMeta>>(
    kind: &Kind<'_>,
    mut object: impl Wire + Metadata<Ty = ObjectMeta>,
) -> Result<T, ConversionError> {
    let malformed = |message| ConversionError::new(Problem::Malformed, message);
    let json = wire::to_value_unmanaged(&object).map_err(|error| malformed(error.to_string()))?;
    let mut converted: T =
        wire::deserialize(&kind.convert(json, T::API_VERSION)?).map_err(|error| {
            malformed(format!("cannot convert {} to {}: {error}", T::KIND, T::API_VERSION))
        })?;
    converted.metadata_mut().managed_fields = object.metadata_mut().managed_fields.take();
    Ok(converted)
}
