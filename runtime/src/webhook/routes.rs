//! Answers one request, within the limits on size and time.

use std::sync::Arc;

use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{ALLOW, CONTENT_TYPE, HeaderValue};
use hyper::{Method, Request, Response, StatusCode};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::{task, time};

use super::review::{self, Malformed};
use super::{Convert, Options};

pub(super) struct Routes {
    pub options: Options,
    convert: Convert,
    /// A permit for each byte that requests in progress may hold.
    budget: Arc<Semaphore>,
}

/// A request's body, with its share of the budget.
struct Received {
    bytes: Vec<u8>,
    share: OwnedSemaphorePermit,
}

/// Why a request was not answered with a review.
enum Refusal {
    TooLarge { limit_mib: u16 },
    Busy,
    Interrupted,
    Malformed(Malformed),
    TimedOut,
    Panicked,
}

impl Routes {
    pub fn new(options: Options, convert: Convert) -> Self {
        let budget = limit(&options).saturating_mul(2).min(Semaphore::MAX_PERMITS);
        Self { options, convert, budget: Arc::new(Semaphore::new(budget)) }
    }

    pub async fn respond(&self, request: Request<Incoming>) -> Response<Full<Bytes>> {
        match (request.uri().path(), request.method()) {
            ("/convert", &Method::POST) => {
                let answer = time::timeout(self.options.timeout, self.answer(request.into_body()));
                match answer.await.unwrap_or(Err(Refusal::TimedOut)) {
                    Ok(review) => response(StatusCode::OK, "application/json", review.into()),
                    Err(refusal) => {
                        let (status, reason) = refusal.explain();
                        tracing::warn!(status = status.as_u16(), reason, "request refused");
                        text(status, reason)
                    }
                }
            }
            ("/convert", _) => only("POST"),
            ("/healthz", &Method::GET | &Method::HEAD) => text(StatusCode::OK, "ok".into()),
            ("/healthz", _) => only("GET, HEAD"),
            _ => text(StatusCode::NOT_FOUND, "the paths are /convert and /healthz".into()),
        }
    }

    async fn answer(&self, body: Incoming) -> Result<Vec<u8>, Refusal> {
        let (Received { bytes, share }, convert) = (self.receive(body).await?, self.convert);
        // A large list takes long enough to hold up health checks and other requests.
        let answer = task::spawn_blocking(move || {
            let _held_until_done = share;
            review::answer(bytes, convert)
        });
        answer.await.map_err(|_| Refusal::Panicked)?.map_err(Refusal::Malformed)
    }

    /// Bytes are charged as they arrive, so that a stated length alone reserves nothing.
    async fn receive(&self, mut body: Incoming) -> Result<Received, Refusal> {
        let limit = limit(&self.options);
        let too_large = Refusal::TooLarge { limit_mib: self.options.max_body_mib };
        if body.size_hint().lower() > limit as u64 {
            return Err(too_large);
        }
        let mut received = Received { bytes: Vec::new(), share: self.charge(0)? };
        while let Some(frame) = body.frame().await {
            let data = frame.map_err(|_| Refusal::Interrupted)?.into_data().unwrap_or_default();
            if received.bytes.len() + data.len() > limit {
                return Err(too_large);
            }
            received.share.merge(self.charge(data.len())?);
            received.bytes.extend_from_slice(&data);
        }
        Ok(received)
    }

    fn charge(&self, bytes: usize) -> Result<OwnedSemaphorePermit, Refusal> {
        let permits = u32::try_from(bytes).unwrap_or(u32::MAX);
        Arc::clone(&self.budget).try_acquire_many_owned(permits).map_err(|_| Refusal::Busy)
    }
}

impl Refusal {
    fn explain(self) -> (StatusCode, String) {
        match self {
            Self::TooLarge { limit_mib } => (
                StatusCode::PAYLOAD_TOO_LARGE,
                format!(
                    "the request is over {limit_mib} MiB; list in pages or raise --max-body-mib"
                ),
            ),
            Self::Busy => (
                StatusCode::SERVICE_UNAVAILABLE,
                "too much is being converted; add replicas or raise --max-body-mib".into(),
            ),
            Self::Interrupted => (StatusCode::BAD_REQUEST, "the request was cut short".into()),
            Self::Malformed(fault) => (StatusCode::BAD_REQUEST, fault.to_string()),
            Self::TimedOut => {
                (StatusCode::REQUEST_TIMEOUT, "the request took longer than --timeout".into())
            }
            Self::Panicked => (StatusCode::INTERNAL_SERVER_ERROR, "a conversion panicked".into()),
        }
    }
}

fn limit(options: &Options) -> usize {
    usize::from(options.max_body_mib).saturating_mul(1 << 20)
}

fn response(status: StatusCode, content_type: &'static str, body: Bytes) -> Response<Full<Bytes>> {
    let mut response = Response::new(Full::new(body));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

fn text(status: StatusCode, message: String) -> Response<Full<Bytes>> {
    response(status, "text/plain; charset=utf-8", message.into())
}

fn only(methods: &'static str) -> Response<Full<Bytes>> {
    let mut response = text(StatusCode::METHOD_NOT_ALLOWED, format!("use {methods}"));
    response.headers_mut().insert(ALLOW, HeaderValue::from_static(methods));
    response
}
