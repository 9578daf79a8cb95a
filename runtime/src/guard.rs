//! Answers the admission reviews that keep carried data whole, and every object readable.

use std::fmt::Display;

use base64::prelude::{BASE64_STANDARD, Engine};
#[cfg(feature = "conversion")]
use crdsmith_engine::convert::Endpoint;
use crdsmith_engine::{ConversionError, Problem};
use kube::core::{Status, TypeMeta};
use serde_json::{Value, json};

use crate::conversion::{ConversionTable, Conversions};

/// The webhooks of the generated `deploy/admission.yaml`. See [`Conversions`] for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Admission {
    /// Mutating: puts back carried data that a write leaves out, and refuses a write that forges
    /// any or leaves any in doubt. It must see what the client sent, so it runs before other webhooks.
    /// For a write to `/status` it runs again after them, as a validating webhook.
    Guard,
    /// Validating: refuses an object that could not be read in every version.
    Servable,
}

impl Conversions {
    /// Answers the JSON of an `admission.k8s.io/v1` AdmissionReview. What is not the creation or
    /// update of a generated type is refused.
    pub fn admit(self, review: &Value, step: Admission) -> Value {
        self.admit_beside_hooks(review, step, &[])
    }

    /// As [`admit`](Self::admit), in a program whose hooks for the `exact` types see no other version.
    pub(crate) fn admit_beside_hooks(
        self,
        review: &Value,
        step: Admission,
        exact: &[TypeMeta],
    ) -> Value {
        let request = &review["request"];
        let uid = &request["uid"];
        let verdict = match (self.kind_of)(&request["object"]) {
            Ok(Some(kind)) => judge(kind, request, step, exact),
            Ok(None) => Ok(None),
            Err(error) => Err(Box::new(refusal(&error, request))),
        };
        match verdict {
            Ok(annotations) => {
                let add = |it| json!([{"op": "add", "path": "/metadata/annotations", "value": it}]);
                answer(uid, None, annotations.map(add))
            }
            Err(refusal) => answer(uid, Some(&refusal), None::<Value>),
        }
    }
}

/// The annotations that the object is to have instead of its own, or the refusal of the write.
type Judgement = Result<Option<Value>, Box<Status>>;

#[cfg(feature = "conversion")]
fn judge(
    kind: &ConversionTable,
    request: &Value,
    step: Admission,
    exact: &[TypeMeta],
) -> Judgement {
    let refused = |error| Box::new(refusal(&error, request));
    let (object, endpoint) = (&request["object"], endpoint_of(request));
    let old = Some(&request["oldObject"]).filter(|old| !old.is_null());
    match step {
        Admission::Guard => {
            kind.check_types(object, old, endpoint).map_err(|invalid| {
                let (api_version, kind) = crate::resource::type_of(object);
                Box::new(crate::ValidationErrors::new(api_version, kind, invalid).into())
            })?;
            for hooked in exact.iter().filter(|it| old.is_none() && object["kind"] == it.kind) {
                kind.check_carries_nothing_for(object, &hooked.api_version).map_err(refused)?;
            }
            kind.guard(object, old, endpoint).map_err(refused)
        }
        Admission::Servable => {
            kind.check_servable(object, old, endpoint).map(|()| None).map_err(refused)
        }
    }
}

#[cfg(not(feature = "conversion"))]
fn judge(kind: &ConversionTable, _: &Value, _: Admission, _: &[TypeMeta]) -> Judgement {
    match *kind {}
}

/// Where the write in an AdmissionReview's `request` was sent.
#[cfg(feature = "conversion")]
pub(crate) fn endpoint_of(request: &Value) -> Endpoint {
    if request["subResource"] == "status" { Endpoint::Status } else { Endpoint::Main }
}

/// The AdmissionReview that refuses a write, or else allows it with this JSON patch.
pub(crate) fn answer(uid: &Value, refusal: Option<&Status>, patch: Option<impl Display>) -> Value {
    let mut response = json!({"uid": uid, "allowed": refusal.is_none()});
    if let Some(status) = refusal {
        response["status"] = json!(status);
    }
    if let Some(patch) = patch {
        response["patchType"] = "JSONPatch".into();
        response["patch"] = BASE64_STANDARD.encode(patch.to_string()).into();
    }
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
}

fn refusal(error: &ConversionError, request: &Value) -> Status {
    // The server compares resource versions only after mutating admission. So an honest client that
    // read the object before its carried data changed looks like a forger here. It gets the server's
    // own words, and the code on which clients read again and retry.
    let [sent, stored] =
        ["object", "oldObject"].map(|key| request[key]["metadata"]["resourceVersion"].as_str());
    if sent.zip(stored).is_some_and(|(sent, stored)| !sent.is_empty() && sent != stored) {
        let message = "the object has been modified; please apply your changes to the latest \
            version and try again";
        return Status::failure(message, "Conflict").with_code(409);
    }
    let (reason, code) = match error.problem() {
        Problem::Forbidden | Problem::Ambiguous => ("Forbidden", 403),
        _ => ("BadRequest", 400),
    };
    Status::failure(&error.to_string(), reason).with_code(code)
}
