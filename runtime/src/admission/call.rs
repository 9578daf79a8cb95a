//! Calls a typed function with the JSON of an AdmissionReview's `request`.

use std::pin::Pin;

use crdsmith_engine::convert::{Endpoint, Kind};
use crdsmith_engine::validate::Refusal;
use serde::Deserialize;

use super::field::AsSent;
use super::kinds::{AnyKind, KindAccess, KindFacts};
use super::mutation::Mutation;
use super::{Answer, Operation, Request, Result, Verdict};
use crate::guard::endpoint_of;
use crate::{Cause, ValidationErrors, Value, resource};

/// How many causes of one verdict get the client's names. Each may cost a conversion of the object.
const MOST_RENAMED: usize = 32;

/// A hook's function, whatever its kind. The future stays on the thread that makes it.
pub(super) trait Call: Send + Sync {
    fn call<'a>(&'a self, request: &'a Value) -> Answering<'a>;
}

/// An `Err` is an answer too, that was reached early.
type Answering<'a> = Pin<Box<dyn Future<Output = Early<Answer>> + 'a>>;

pub(super) type Early<T> = std::result::Result<T, Answer>;

pub(super) struct Validator<K, F>(pub F, pub KindAccess<K>);

impl<K: AnyKind, F> Call for Validator<K, F>
where
    F: AsyncFn(&K, &Request<K>) -> Result<Verdict> + Send + Sync,
{
    fn call<'a>(&'a self, json: &'a Value) -> Answering<'a> {
        Box::pin(async move {
            let (subject, object, request) = read(json, &self.1)?;
            let verdict = self.0(&object, &request).await.map_err(Answer::of_error)?;
            let mut answer = Answer::default();
            if !verdict.is_allowed() {
                answer =
                    invalid(&self.1.facts, subject, causes(&self.1.facts, &verdict, subject, json));
            }
            Ok(Answer { warnings: verdict.warnings, ..answer })
        })
    }
}

pub(super) struct Mutator<K, F>(pub F, pub KindAccess<K>);

impl<K: AnyKind, F> Call for Mutator<K, F>
where
    F: AsyncFn(&mut K, &Request<K>) -> Result + Send + Sync,
{
    fn call<'a>(&'a self, json: &'a Value) -> Answering<'a> {
        Box::pin(async move {
            let (subject, mut object, request) = read(json, &self.1)?;
            let mutation = Mutation::begin(&self.1, subject, &object, request.old.as_ref())?;
            self.0(&mut object, &request).await.map_err(Answer::of_error)?;
            if request.operation == Operation::Delete {
                return Ok(Answer::default());
            }
            let patch = mutation.finish(&object, json)?;
            // Without a patch, the server goes on with the object as it was sent.
            if patch.is_some() {
                check_conversion_hid_nothing(&self.1.facts, json)?;
            }
            Ok(Answer { patch, ..Answer::default() })
        })
    }
}

/// The object that a request is about, as JSON and typed, and the rest of the request.
fn read<'a, K>(json: &'a Value, access: &KindAccess<K>) -> Early<(&'a Value, K, Request<K>)> {
    let operation = Operation::deserialize(&json["operation"])
        .map_err(|_| Answer::unreadable("`operation` is not CREATE, UPDATE or DELETE"))?;
    let user = Deserialize::deserialize(&json["userInfo"])
        .map_err(|_| Answer::unreadable("`userInfo` is not a user"))?;
    let old =
        (operation != Operation::Create).then(|| typed(json, "oldObject", access)).transpose()?;
    let subject = if operation == Operation::Delete { "oldObject" } else { "object" };
    let (dry_run, is_status) = (json["dryRun"] == true, endpoint_of(json) == Endpoint::Status);
    let request = Request { operation, old, user, dry_run, is_status };
    Ok((&json[subject], typed(json, subject, access)?, request))
}

/// A generated type reads an object whether it fits or not, since the server has yet to validate a
/// mutator's. Unlike serde's way, that logs nothing of a misfit.
fn typed<K>(request: &Value, key: &str, access: &KindAccess<K>) -> Early<K> {
    let (json, kube::core::ApiResource { api_version, kind, .. }) =
        (&request[key], &access.facts.resource);
    let unreadable =
        |why: &str| Answer::unreadable(&format!("`{key}` is no {kind} of {api_version}{why}"));
    if resource::type_of(json) != (api_version, kind) {
        return Err(unreadable(""));
    }
    // serde may quote a value, and the client has sent only those of the new object.
    (access.read)(json).map_err(|error| match key {
        "object" => unreadable(&format!(": {error}")),
        _ => unreadable(" that its Rust type can read"),
    })
}

/// The version that the client used, if the server has converted its object for the hook.
fn converted_from(facts: &KindFacts, request: &Value) -> Option<(&'static Kind<'static>, String)> {
    let used = ["group", "version"].map(|key| request["requestKind"][key].as_str().unwrap_or(""));
    facts.conversions.zip(Some(used.join("/")).filter(|used| *used != facts.resource.api_version))
}

/// Refuses the client's values of a wrong type, which would not come back from the hook's version.
fn check_conversion_hid_nothing(facts: &KindFacts, request: &Value) -> Early<()> {
    let Some((kind, used)) = converted_from(facts, request) else { return Ok(()) };
    let (object, old) = (&request["object"], request.get("oldObject"));
    let causes = kind.mistyped(object, old, &used, endpoint_of(request));
    if causes.is_empty() { Ok(()) } else { Err(invalid(facts, object, causes)) }
}

fn causes(facts: &KindFacts, verdict: &Verdict, object: &Value, request: &Value) -> Vec<Cause> {
    let as_sent =
        converted_from(facts, request).and_then(|(kind, to)| AsSent::new(kind, object, &to));
    let causes = verdict.faults_in(object).enumerate().map(|(index, (field, reason, detail))| {
        let as_sent = as_sent.as_ref().filter(|_| index < MOST_RENAMED);
        let renamed = as_sent.and_then(|it| it.cause(&field, reason, detail));
        renamed.unwrap_or_else(|| field.cause(facts.table, object, reason, detail))
    });
    causes.collect()
}

/// The server's usual 422.
pub(super) fn invalid(facts: &KindFacts, object: &Value, causes: Vec<Cause>) -> Answer {
    let name = object["metadata"]["name"].as_str().unwrap_or_default().to_owned();
    let refusal = Refusal { name, causes };
    Answer::refusing(ValidationErrors::new(
        &facts.resource.api_version,
        &facts.resource.kind,
        refusal,
    ))
}
