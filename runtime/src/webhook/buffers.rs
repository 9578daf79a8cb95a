//! Bounds the text of requests and answers, from the first byte received to the last one sent.
//!
//! Each has a pool of twice `--max-body-mib`. They are apart so that bodies which fill their pool
//! can still be answered.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{Options, http_error::HttpError};

/// Each pool has a permit for each byte.
pub(super) struct Pools {
    requests: Arc<Semaphore>,
    answers: Arc<Semaphore>,
    max_body: usize,
    size: usize,
}

impl Pools {
    pub fn new(options: &Options) -> Self {
        let max_body = usize::from(options.max_body_mib).saturating_mul(1 << 20);
        let size = max_body.saturating_mul(2).min(Semaphore::MAX_PERMITS);
        let [requests, answers] = [(); 2].map(|()| Arc::new(Semaphore::new(size)));
        Self { requests, answers, max_body, size }
    }

    /// An empty buffer for a request's body.
    pub fn request(&self) -> Buffer {
        Buffer::new(&self.requests, self.max_body, |limit_mib| HttpError::BodyTooLarge {
            limit_mib,
        })
    }

    /// An empty buffer for an answer, which carried data can make longer than its request.
    pub fn answer(&self) -> Buffer {
        Buffer::new(&self.answers, self.size, |limit_mib| HttpError::AnswerTooLarge { limit_mib })
    }
}

/// Bytes that count against a pool until they are dropped.
pub(super) struct Buffer {
    bytes: Vec<u8>,
    share: OwnedSemaphorePermit,
    limit: usize,
    too_large: fn(usize) -> HttpError,
}

impl Buffer {
    fn new(pool: &Arc<Semaphore>, limit: usize, too_large: fn(usize) -> HttpError) -> Self {
        let share = Arc::clone(pool).try_acquire_many_owned(0).expect("it is never closed");
        Self { bytes: Vec::new(), share, limit, too_large }
    }

    /// Fails if this many more bytes could never fit. It takes nothing from the pool.
    pub fn check_room(&self, more: u64) -> Result<(), HttpError> {
        let fits = more <= (self.limit - self.bytes.len()) as u64;
        if fits { Ok(()) } else { Err((self.too_large)(self.limit >> 20)) }
    }

    pub fn push(&mut self, data: &[u8]) -> Result<(), HttpError> {
        self.check_room(data.len() as u64)?;
        let permits = u32::try_from(data.len()).unwrap_or(u32::MAX);
        let more = Arc::clone(self.share.semaphore()).try_acquire_many_owned(permits);
        self.share.merge(more.map_err(|_| HttpError::Busy)?);
        self.bytes.extend_from_slice(data);
        Ok(())
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
