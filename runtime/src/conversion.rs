//! Joins the engine's conversion to generated types and to kube's `ConversionReview`.

use crdsmith_engine::ConversionError;
use kube::core::Status;
use kube::core::conversion::{ConversionRequest, ConversionResponse, ConversionReview};

use crate::{Value, resource};
#[cfg(feature = "conversion")]
use {crate::CustomObject, crdsmith_engine::Problem};

/// How the versions of one kind convert.
#[cfg(feature = "conversion")]
pub type ConversionTable = crdsmith_engine::convert::Kind<'static>;

/// Without the feature every kind has one version, so there is no value of this type.
#[cfg(not(feature = "conversion"))]
pub enum ConversionTable {}

/// Finds the conversions of an object's kind. A kind with one version has none, and an object of a
/// type that was not generated is an error.
pub type KindOf = fn(&Value) -> Result<Option<&'static ConversionTable>, ConversionError>;

/// The format in which conversion writes carried data. Every format that was ever written is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// One annotation for all the data, and an empty one for each field.
    Two,
}

/// The CRD of a kind with several versions.
#[derive(Clone, Copy, Debug)]
pub struct ConvertedCrd {
    /// Its API group.
    pub group: &'static str,
    /// Its plural name.
    pub plural: &'static str,
    /// The namespace and name of the Service that it names for conversion.
    pub service: Option<(&'static str, &'static str)>,
}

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
///         "/convert" | "/convert/format-2" => convert(Format::Two),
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
    #[cfg_attr(not(feature = "admission"), allow(dead_code, reason = "for hooks"))]
    pub(crate) crds: &'static [ConvertedCrd],
    /// Whether `deploy/admission.yaml` was generated, for the Service that all of `crds` name.
    #[cfg_attr(not(feature = "admission"), allow(dead_code, reason = "for hooks"))]
    pub(crate) has_manifests: bool,
}

impl Conversions {
    #[doc(hidden)]
    pub const fn new(kind_of: KindOf) -> Self {
        Self { kind_of, crds: &[], has_manifests: false }
    }

    #[doc(hidden)]
    pub const fn with_crds(kind_of: KindOf, crds: &'static [ConvertedCrd]) -> Self {
        Self { kind_of, crds, has_manifests: false }
    }

    #[doc(hidden)]
    pub const fn with_manifests(kind_of: KindOf, crds: &'static [ConvertedCrd]) -> Self {
        Self { kind_of, crds, has_manifests: true }
    }

    /// As the generated `AnyResource::convert_value`, writing carried data in this format.
    ///
    /// # Errors
    ///
    /// For each of the reasons in [`Problem`](crate::convert::Problem).
    pub fn convert_value(
        self,
        object: Value,
        api_version: &str,
        format: Format,
    ) -> Result<Value, ConversionError> {
        let Format::Two = format;
        match (self.kind_of)(&object)? {
            #[cfg(feature = "conversion")]
            Some(kind) => kind.convert(object, api_version),
            _ if resource::type_of(&object).0 == api_version => Ok(object),
            _ => Err(ConversionError::unknown_target(&object, api_version)),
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

/// Converts one root type to another of the same kind.
///
/// # Errors
///
/// If conversion fails, or the result lacks a field that `T` requires.
#[cfg(feature = "conversion")]
pub fn typed<T: CustomObject>(
    kind: &ConversionTable,
    mut object: impl CustomObject,
) -> Result<T, ConversionError> {
    let (target, malformed) =
        (T::table(), |message| ConversionError::new(Problem::Malformed, message));
    let json = crate::own::stated(&object).map_err(|error| malformed(error.to_string()))?;
    let mut converted =
        T::deserialize(&kind.convert(json, target.api_version)?).map_err(|error| {
            malformed(format!("cannot convert {} to {}: {error}", target.kind, target.api_version))
        })?;
    crate::wire::packed::move_entries(&mut object, &mut converted)
        .map_err(|error| malformed(format!("metadata.managedFields: {error}")))?;
    Ok(converted)
}
