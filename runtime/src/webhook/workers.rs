//! The threads that work on reviews, which bound the memory that parsed objects take.
//!
//! An allocator keeps what a thread has freed for that same thread. So counting the bytes in use is
//! not enough: threads that took turns at huge objects would each stay huge. Instead, eight threads
//! take only reviews that need little, and every other review queues for one thread of its own.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, mpsc};

use tokio::sync::oneshot;

use super::{Options, http_error::HttpError, threads::Threads};

/// The most light reviews that are worked on at once.
const LIGHT_THREADS: usize = 8;

/// A light review needs at most one part in this many of `--max-work-mib`.
const LIGHT_SHARE: u64 = 32;

pub(super) struct Workers {
    pub light: Queue,
    pub heavy: Queue,
    most_bytes: u64,
}

impl Workers {
    /// Starts the threads, which end when this is dropped.
    pub fn start(options: &Options) -> io::Result<Self> {
        let threads = Threads::new(options);
        Ok(Self {
            light: Queue::start(&threads, LIGHT_THREADS)?,
            heavy: Queue::start(&threads, 1)?,
            most_bytes: u64::from(options.max_work_mib) << 20,
        })
    }

    /// Whether work that needs this many bytes is for [`Workers::heavy`].
    pub fn is_heavy(&self, bytes: u64) -> Result<bool, HttpError> {
        if bytes > self.most_bytes {
            return Err(HttpError::ObjectTooLarge { needed_mib: bytes.div_ceil(1 << 20) });
        }
        Ok(bytes > self.most_bytes / LIGHT_SHARE)
    }
}

/// Jobs that wait for a thread. It needs no bound, since each holds a body that counts against a pool.
pub(super) struct Queue(mpsc::Sender<Box<dyn FnOnce() + Send>>);

impl Queue {
    fn start(threads: &Threads, count: usize) -> io::Result<Self> {
        let (sender, jobs) = mpsc::channel();
        let jobs = Arc::new(Mutex::new(jobs));
        for _ in 0..count {
            let jobs = Arc::clone(&jobs);
            let next = move || jobs.lock().ok()?.recv().ok();
            // A panic drops the job's sender, which tells its request.
            threads.spawn(move || {
                while let Some(job) = next() {
                    drop(catch_unwind(AssertUnwindSafe(job)));
                }
            })?;
        }
        Ok(Self(sender))
    }

    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, HttpError> + Send + 'static,
    ) -> Result<T, HttpError> {
        let (sender, outcome) = oneshot::channel();
        let job = move || {
            // The request may have timed out in the queue.
            if !sender.is_closed() {
                drop(sender.send(work()));
            }
        };
        self.0.send(Box::new(job)).map_err(|_| HttpError::Panicked)?;
        outcome.await.map_err(|_| HttpError::Panicked)?
    }
}
