//! Answers one request, within the limits on memory and time.

use std::{io, sync::Arc};

use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{ALLOW, CONTENT_TYPE, HeaderValue, RETRY_AFTER};
use hyper::{Method, Request, Response, StatusCode};
use tokio::time;

use super::buffers::{Buffer, Pools};
#[cfg(feature = "admission")]
use super::hooks::{Head, HookRunner};
use super::{
    Handler, Options, footprint::Footprint, http_error::HttpError, review, workers::Workers,
};
#[cfg(feature = "admission")]
use crate::admission::Hook;
use crate::convert::Admission;

/// What a path is for.
enum Route {
    Job(Job),
    #[cfg(feature = "admission")]
    Hook(Arc<Hook>),
}

/// Work that needs nothing but a thread.
#[derive(Clone, Copy)]
enum Job {
    Convert,
    Admit(Admission),
}

/// The generated manifests name these paths, and clusters keep them, so none may ever change.
const PATHS: [(&str, Job); 4] = [
    // The CRDs that release 0.1 generated call this one.
    ("/convert", Job::Convert),
    ("/convert/format-2", Job::Convert),
    ("/admit/guard", Job::Admit(Admission::Guard)),
    ("/admit/servable", Job::Admit(Admission::Servable)),
];

const HEALTH: &str = "/healthz";

pub(super) struct Routes {
    pub options: Options,
    handler: Handler,
    pools: Pools,
    workers: Workers,
    #[cfg(feature = "admission")]
    hooks: HookRunner,
}

/// How far a light thread gets with a request.
enum Progress {
    Answered(Buffer),
    TooHeavy { body: Buffer },
}

impl Routes {
    pub fn new(options: Options, handler: Handler) -> io::Result<Self> {
        let (pools, workers) = (Pools::new(&options), Workers::start(&options)?);
        Ok(Self {
            #[cfg(feature = "admission")]
            hooks: HookRunner::new(&handler.hooks, &options),
            options,
            handler,
            pools,
            workers,
        })
    }

    fn target_at(&self, path: &str) -> Option<Route> {
        #[cfg(feature = "admission")]
        if let Some(hook) = self.hooks.at(path) {
            return Some(Route::Hook(hook));
        }
        PATHS.iter().find(|(known, _)| *known == path).map(|(_, job)| Route::Job(*job))
    }

    pub async fn respond(self: Arc<Self>, request: Request<Incoming>) -> Response<Full<Bytes>> {
        let path = request.uri().path();
        match (self.target_at(path), request.method()) {
            (Some(target), &Method::POST) => {
                let timeout = self.options.timeout;
                let answer = time::timeout(timeout, self.answer(target, request.into_body()));
                match answer.await.unwrap_or(Err(HttpError::TimedOut)) {
                    // hyper drops the buffer, and so frees its share, once it has sent the last byte.
                    Ok(it) => response(StatusCode::OK, "application/json", Bytes::from_owner(it)),
                    Err(refusal) => refuse(&refusal),
                }
            }
            (Some(_), _) => only("POST"),
            (None, &Method::GET | &Method::HEAD) if path == HEALTH => {
                text(StatusCode::OK, "ok".into())
            }
            (None, _) if path == HEALTH => only("GET, HEAD"),
            (None, _) => {
                let paths = PATHS.map(|(path, _)| path).join(", ");
                text(
                    StatusCode::NOT_FOUND,
                    format!("the paths are {paths} and {HEALTH}, besides those of any hooks"),
                )
            }
        }
    }

    async fn answer(self: Arc<Self>, target: Route, body: Incoming) -> Result<Buffer, HttpError> {
        let body = self.receive(body).await?;
        match target {
            Route::Job(job) => self.do_job(job, body).await,
            #[cfg(feature = "admission")]
            Route::Hook(hook) => self.call_hook(hook, body).await,
        }
    }

    #[cfg(feature = "admission")]
    async fn call_hook(
        self: Arc<Self>,
        hook: Arc<Hook>,
        body: Buffer,
    ) -> Result<Buffer, HttpError> {
        let routes = Arc::clone(&self);
        let measure = move || {
            let bytes = Footprint::of(body.as_ref())?.whole;
            // Hooks have threads of their own, but not for what could never fit.
            routes.workers.is_heavy(bytes)?;
            Ok((Head::read(body.as_ref(), bytes)?, body))
        };
        let (head, body) = self.workers.light.run(measure).await?;
        let (review, mut answer) =
            (self.hooks.answer(hook, head, body).await?, self.pools.answer());
        answer.push(review.as_bytes()).map(|()| answer)
    }

    async fn do_job(self: Arc<Self>, job: Job, body: Buffer) -> Result<Buffer, HttpError> {
        // Even measuring a large list takes long enough to hold up health checks.
        let routes = Arc::clone(&self);
        match self.workers.light.run(move || routes.work_if_light(job, body)).await? {
            Progress::Answered(answer) => Ok(answer),
            Progress::TooHeavy { body } => {
                let routes = Arc::clone(&self);
                self.workers.heavy.run(move || routes.work(job, body.as_ref())).await
            }
        }
    }

    /// Bytes are charged as they arrive, so that a stated length alone reserves nothing.
    async fn receive(&self, mut body: Incoming) -> Result<Buffer, HttpError> {
        let mut received = self.pools.request();
        received.check_room(body.size_hint().lower())?;
        while let Some(frame) = body.frame().await {
            let data = frame.map_err(|_| HttpError::Interrupted)?.into_data().unwrap_or_default();
            received.push(&data)?;
        }
        Ok(received)
    }

    fn work_if_light(&self, job: Job, body: Buffer) -> Result<Progress, HttpError> {
        let footprint = Footprint::of(body.as_ref())?;
        let bytes = match job {
            Job::Convert => footprint.largest_object,
            Job::Admit(_) => footprint.whole,
        };
        if self.workers.is_heavy(bytes)? {
            return Ok(Progress::TooHeavy { body });
        }
        self.work(job, body.as_ref()).map(Progress::Answered)
    }

    fn work(&self, job: Job, body: &[u8]) -> Result<Buffer, HttpError> {
        let conversions = self.handler.conversions.ok_or(HttpError::NoConversion)?;
        match job {
            Job::Convert => review::convert(body, conversions, || self.pools.answer()),
            Job::Admit(step) => {
                let judge = |review: &_| {
                    conversions.admit_beside_hooks(review, step, &self.handler.exact_types)
                };
                review::admit(body, step, judge, self.pools.answer())
            }
        }
    }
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

fn refuse(refusal: &HttpError) -> Response<Full<Bytes>> {
    let (status, reason) = (refusal.status(), refusal.to_string());
    tracing::warn!(status = status.as_u16(), reason, "request refused");
    let mut response = text(status, reason);
    if let HttpError::Busy = refusal {
        // The API server's client tries again only if it is told when.
        response.headers_mut().insert(RETRY_AFTER, HeaderValue::from_static("1"));
    }
    response
}

fn only(methods: &'static str) -> Response<Full<Bytes>> {
    let mut response = text(StatusCode::METHOD_NOT_ALLOWED, format!("use {methods}"));
    response.headers_mut().insert(ALLOW, HeaderValue::from_static(methods));
    response
}
