//! What the server serves.

use std::{fmt, sync::Arc};

use kube::core::conversion::{ConversionRequest, ConversionReview};
use kube::core::{Status, TypeMeta};

use crate::Value;
use crate::conversion::{self, Conversions};
use crate::convert::Format;

/// What a server serves: the generated `CONVERSIONS`, or a function from review to review.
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
pub struct Handler(Source);

#[derive(Clone)]
enum Source {
    Generated(Conversions),
    Function(Arc<dyn Fn(ConversionReview) -> ConversionReview + Send + Sync>),
}

impl From<Conversions> for Handler {
    fn from(conversions: Conversions) -> Self {
        Self(Source::Generated(conversions))
    }
}

impl<F: Fn(ConversionReview) -> ConversionReview + Send + Sync + 'static> From<F> for Handler {
    fn from(function: F) -> Self {
        Self(Source::Function(Arc::new(function)))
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
    /// What answers admission reviews, if anything does.
    pub(super) fn conversions(&self) -> Option<Conversions> {
        match self.0 {
            Source::Generated(conversions) => Some(conversions),
            Source::Function(_) => None,
        }
    }

    pub(super) fn convert(&self, object: Value, order: &Order) -> Result<Value, Box<Status>> {
        let function = match &self.0 {
            Source::Function(function) => function,
            Source::Generated(conversions) => {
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
