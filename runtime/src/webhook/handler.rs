//! What the server serves.

use std::{fmt, sync::Arc};

use kube::core::conversion::{ConversionRequest, ConversionReview};
use kube::core::{Status, TypeMeta};

use crate::Value;
#[cfg(feature = "admission")]
use crate::admission::{Hook, Hooks};
use crate::conversion::{self, Conversions};
use crate::convert::Format;

/// What a server serves: the generated `CONVERSIONS`, a function from review to review, or with
/// the feature `admission` a program's `Hooks`.
///
/// A function can add conversions of its own, or wrap `convert_review`. It is given one object at a
/// time, and cannot answer admission reviews.
///
/// ```
/// use crdsmith_runtime::convert::{ConversionReview, Conversions};
/// use crdsmith_runtime::webhook::Handler;
/// # const CONVERSIONS: Conversions = Conversions::new(|_| Ok(None));
/// # let convert_review = |review: ConversionReview| review;
///
/// let whole = Handler::from(CONVERSIONS);
/// let conversion_only = Handler::from(convert_review);
/// ```
#[derive(Clone)]
pub struct Handler {
    /// What converts, if anything does.
    source: Option<Source>,
    /// The types that have a hook for their own version only.
    pub(super) exact_types: Vec<TypeMeta>,
    #[cfg(feature = "admission")]
    pub(crate) hooks: Vec<Hook>,
}

#[derive(Clone)]
enum Source {
    Generated(Conversions),
    Function(Arc<dyn Fn(ConversionReview) -> ConversionReview + Send + Sync>),
}

impl From<Conversions> for Handler {
    fn from(conversions: Conversions) -> Self {
        Self::converting(Some(Source::Generated(conversions)))
    }
}

impl<F: Fn(ConversionReview) -> ConversionReview + Send + Sync + 'static> From<F> for Handler {
    fn from(function: F) -> Self {
        Self::converting(Some(Source::Function(Arc::new(function))))
    }
}

#[cfg(feature = "admission")]
impl From<Hooks> for Handler {
    fn from(Hooks { all, conversions }: Hooks) -> Self {
        let exact_types = all.iter().filter_map(Hook::exact_type).collect();
        Self { hooks: all, exact_types, ..Self::converting(conversions.map(Source::Generated)) }
    }
}

impl fmt::Debug for Handler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Handler").field(&self.conversions()).finish()
    }
}

/// All of a request to convert but its objects.
pub(super) struct Order {
    pub types: TypeMeta,
    pub uid: String,
    pub api_version: String,
    pub format: Format,
}

impl Handler {
    fn converting(source: Option<Source>) -> Self {
        Self {
            source,
            exact_types: Vec::new(),
            #[cfg(feature = "admission")]
            hooks: Vec::new(),
        }
    }

    /// What guards carried data, if anything does.
    pub(crate) fn conversions(&self) -> Option<Conversions> {
        match self.source {
            Some(Source::Generated(conversions)) => Some(conversions),
            Some(Source::Function(_)) | None => None,
        }
    }

    pub(super) fn has_conversion(&self) -> bool {
        self.source.is_some()
    }

    /// Whether it converts this type to others. A function is taken to convert any.
    #[cfg(all(feature = "testing", unix))]
    pub(crate) fn converts(&self, api_version: &str, kind: &str) -> bool {
        let object = serde_json::json!({"apiVersion": api_version, "kind": kind});
        let knows =
            |conversions: Conversions| matches!((conversions.kind_of)(&object), Ok(Some(_)));
        self.conversions().map_or(self.has_conversion(), knows)
    }

    pub(super) fn convert(&self, object: Value, order: &Order) -> Result<Value, Box<Status>> {
        let function = match &self.source {
            None => return Err(Box::new(Status::failure("nothing converts", "ConversionFailed"))),
            Some(Source::Function(function)) => function,
            Some(Source::Generated(conversions)) => {
                let converted = conversions.convert_value(object, &order.api_version, order.format);
                return converted.map_err(|error| Box::new(conversion::failure(&error)));
            }
        };
        let request = Some(ConversionRequest {
            types: (order.format == Format::One).then(conversion::format_1_mark),
            uid: order.uid.clone(),
            desired_api_version: order.api_version.clone(),
            objects: vec![object],
        });
        let review = ConversionReview { types: order.types.clone(), request, response: None };
        match function(review).response {
            Some(response) if !response.result.is_success() => Err(Box::new(response.result)),
            response => response.and_then(|mut it| it.converted_objects.pop()).ok_or_else(|| {
                Box::new(Status::failure("the function returned no object", "ConversionFailed"))
            }),
        }
    }
}
