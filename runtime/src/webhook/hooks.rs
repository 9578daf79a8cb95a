//! Runs a program's own admission hooks.
//!
//! Each call has a thread of its own, and not one of the [`Workers`](super::workers::Workers). A hook
//! may wait for the API server while that waits for a conversion, so the two must not compete for
//! threads. And a hook that blocks can then be given up on, as one that awaits can.

use std::collections::HashMap;
use std::panic::{self, AssertUnwindSafe};
use std::{any::Any, sync::Arc, time::Instant};

use crdsmith_engine::json::Json;
use serde::Deserialize;
use tokio::sync::{Semaphore, oneshot};
use tokio::{runtime::Handle, time};

use super::review::{for_log, micros_since};
use super::{Options, buffers::Buffer, http_error::HttpError, parse, threads::Threads};
use crate::admission::{Answer, FailurePolicy, Hook};

/// The most calls that run at once. Each is charged at least this share of the memory.
const MOST_CALLS: u32 = 64;

pub(super) struct HookRunner {
    by_path: HashMap<String, Arc<Hook>>,
    /// A permit for each KiB of `--max-work-mib`.
    memory: Arc<Semaphore>,
    memory_kib: u32,
    threads: Threads,
    tells_of_panics: bool,
}

/// What must be known of a review even if its hook never returns.
pub(super) struct Head {
    uid: String,
    /// The most memory that it takes once it is parsed.
    bytes: u64,
}

impl Head {
    pub fn read(body: &[u8], bytes: u64) -> Result<Self, HttpError> {
        #[derive(Deserialize)]
        struct Review {
            request: Option<Request>,
        }
        #[derive(Deserialize)]
        struct Request {
            uid: String,
        }
        let Review { request } = parse::whole(body)?;
        Ok(Self { uid: request.ok_or(HttpError::NoRequest)?.uid, bytes })
    }
}

/// Why a hook gave no answer.
enum Mishap {
    TimedOut,
    Panicked(Box<dyn Any + Send>),
    Refused(HttpError),
}

impl HookRunner {
    pub fn new(hooks: &[Hook], options: &Options) -> Self {
        let memory_kib = u32::from(options.max_work_mib) << 10;
        Self {
            by_path: hooks.iter().map(|hook| (hook.path(), Arc::new(hook.clone()))).collect(),
            memory: Arc::new(Semaphore::new(memory_kib as usize)),
            memory_kib,
            threads: Threads::new(options),
            tells_of_panics: options.tells_of_panics,
        }
    }

    pub fn at(&self, path: &str) -> Option<Arc<Hook>> {
        self.by_path.get(path).cloned()
    }

    /// Answers a review whose depth has been checked. A hook's panic or timeout is an answer too.
    pub async fn answer(
        &self,
        hook: Arc<Hook>,
        head: Head,
        body: Buffer,
    ) -> Result<String, HttpError> {
        let (start, bytes) = (Instant::now(), body.as_ref().len());
        let called = time::timeout(hook.timeout, self.call(Arc::clone(&hook), &head, body)).await;
        let failed = |outcome, message: &str| {
            let answer = match hook.failure {
                FailurePolicy::Fail => Answer::failed(message),
                FailurePolicy::Ignore => Answer {
                    warnings: vec![format!("{} was passed over: {message}", hook.name())],
                    ..Answer::default()
                },
            };
            (outcome, answer.into_review(&head.uid).to_string())
        };
        let (outcome, review) = match called.unwrap_or(Err(Mishap::TimedOut)) {
            Ok(answered) => answered,
            Err(Mishap::Refused(refusal)) => return Err(refusal),
            Err(Mishap::TimedOut) => {
                failed("timed out", &format!("the hook took longer than {:?}", hook.timeout))
            }
            Err(Mishap::Panicked(payload)) => {
                let text = payload.downcast_ref::<String>().map(String::as_str);
                let text = text.or(payload.downcast_ref().copied());
                match text.filter(|_| self.tells_of_panics) {
                    Some(text) => failed("panicked", &format!("the hook panicked: {text}")),
                    None => failed("panicked", "the hook panicked; its program's log says where"),
                }
            }
        };
        let is_passed_over =
            hook.failure == FailurePolicy::Ignore && matches!(outcome, "timed out" | "panicked");
        let (uid, hook, micros) = (for_log(&head.uid), hook.name(), micros_since(start));
        if matches!(outcome, "admitted" | "patched") {
            tracing::info!(uid, hook, outcome, bytes, micros, "write admitted");
        } else if is_passed_over {
            tracing::warn!(uid, hook, outcome, bytes, micros, "write admitted without the hook");
        } else {
            tracing::warn!(uid, hook, outcome, bytes, micros, "write refused");
        }
        Ok(review)
    }

    /// Gives the outcome in a word, and the review. Dropping this future drops the hook's.
    async fn call(
        &self,
        hook: Arc<Hook>,
        head: &Head,
        body: Buffer,
    ) -> Result<(&'static str, String), Mishap> {
        let kib = u32::try_from(head.bytes >> 10).unwrap_or(u32::MAX);
        let share = kib.clamp(self.memory_kib / MOST_CALLS, self.memory_kib);
        let share = Arc::clone(&self.memory).acquire_many_owned(share).await;
        let (runtime, uid) = (Handle::current(), head.uid.clone());
        let (mut sender, outcome) = oneshot::channel();
        let work = move || {
            let _held_until_done = share;
            // A tree may be very deep, so each is made and dropped here, on the large stack.
            let answered = async {
                let Json(review) = parse::whole(body.as_ref()).map_err(HttpError::from)?;
                let answer = hook.answer(&review["request"]).await;
                Ok((outcome_of(&answer), answer.into_review(&uid).to_string()))
            };
            let unless_given_up = async {
                tokio::select! {
                    answered = answered => answered.map_err(Mishap::Refused),
                    () = sender.closed() => Err(Mishap::TimedOut),
                }
            };
            let caught =
                panic::catch_unwind(AssertUnwindSafe(|| runtime.block_on(unless_given_up)));
            drop(sender.send(caught.unwrap_or_else(|payload| Err(Mishap::Panicked(payload)))));
        };
        self.threads.spawn(work).map_err(|_| Mishap::Refused(HttpError::Busy))?;
        outcome.await.unwrap_or(Err(Mishap::Refused(HttpError::Panicked)))
    }
}

/// A refusal's own text can quote an object, so it goes only to the client.
fn outcome_of(answer: &Answer) -> &'static str {
    match (answer.refusal.as_ref().map(|status| status.code), &answer.patch) {
        (None, None) => "admitted",
        (None, Some(_)) => "patched",
        (Some(400), _) => "unreadable",
        (Some(422), _) => "invalid",
        (Some(_), _) => "failed",
    }
}
