//! The response to an AdmissionReview.

use json_patch::Patch;
use kube::core::Status;

use crate::{ValidationErrors, Value, guard};

/// What is to become of a write. By default it goes ahead as it is.
#[derive(Default)]
pub(crate) struct Answer {
    pub refusal: Option<Box<Status>>,
    pub patch: Option<Patch>,
    pub warnings: Vec<String>,
}

impl Answer {
    /// The hook came to no verdict.
    pub fn failed(message: &str) -> Self {
        Self::refusing(Status::failure(message, "InternalError").with_code(500))
    }

    /// The hook could not be called.
    pub(super) fn unreadable(why: &str) -> Self {
        let message = format!("the hook cannot read the request: {why}");
        Self::refusing(Status::failure(&message, "BadRequest").with_code(400))
    }

    pub(super) fn refusing(status: impl Into<Status>) -> Self {
        Self { refusal: Some(Box::new(status.into())), ..Self::default() }
    }

    /// The hook returned an error. With `object.validate()?`, that is a verdict after all.
    pub(super) fn of_error(error: Box<dyn std::error::Error>) -> Self {
        match error.downcast::<ValidationErrors>() {
            Ok(errors) => Self::refusing(*errors),
            Err(error) => Self::failed(&format!("the hook failed: {}", text_of(&*error))),
        }
    }

    pub fn into_review(self, uid: &str) -> Value {
        let mut review = guard::answer(&uid.into(), self.refusal.as_deref(), self.patch);
        if !self.warnings.is_empty() {
            // Each becomes a header, and the server drops one that has a control character.
            let one_line = |warning: &String| warning.replace(char::is_control, " ");
            review["response"]["warnings"] = self.warnings.iter().map(one_line).collect();
        }
        review
    }
}

/// kube prints a server's refusal with a dump of its whole `Status`.
fn text_of(error: &(dyn std::error::Error + 'static)) -> String {
    #[cfg(feature = "client")]
    if let Some(kube::Error::Api(status)) = error.downcast_ref() {
        return status.message.clone();
    }
    error.to_string()
}
