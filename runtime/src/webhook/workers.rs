//! The threads that work on reviews, which bound the memory that parsed objects take.
//!
//! An allocator keeps what a thread has freed for that same thread. So counting the bytes in use is
//! not enough: threads that took turns at huge objects would each stay huge. Instead, eight threads
//! take only reviews that need little, and every other review queues for one thread of its own.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::{io, thread};

use tokio::sync::{Semaphore, oneshot};
use tokio::task;

use super::{Options, Server, refusal::Refusal};

/// The most light reviews that are worked on at once.
pub(super) const LIGHT_THREADS: usize = 8;

/// A light review needs at most one part in this many of `--max-work-mib`.
const LIGHT_SHARE: u64 = 32;

pub(super) struct Workers {
    turns: Arc<Semaphore>,
    /// It needs no bound of its own, since each job holds a body that counts against a pool.
    heavy: mpsc::Sender<Box<dyn FnOnce() + Send>>,
    most_bytes: u64,
}

impl Workers {
    /// Starts the thread for heavy reviews, which ends when this is dropped.
    pub fn start(options: &Options) -> io::Result<Self> {
        let (heavy, queue) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        thread::Builder::new().stack_size(Server::STACK_SIZE).spawn(move || {
            // A panic drops the job's sender, which tells its request.
            queue.into_iter().for_each(|job| drop(catch_unwind(AssertUnwindSafe(job))));
        })?;
        let turns = Arc::new(Semaphore::new(LIGHT_THREADS));
        Ok(Self { turns, heavy, most_bytes: u64::from(options.max_work_mib) << 20 })
    }

    /// Whether work that needs this many bytes is for [`Workers::heavy`].
    pub fn is_heavy(&self, bytes: u64) -> Result<bool, Refusal> {
        if bytes > self.most_bytes {
            return Err(Refusal::ObjectTooLarge { needed_mib: bytes.div_ceil(1 << 20) });
        }
        Ok(bytes > self.most_bytes / LIGHT_SHARE)
    }

    pub async fn light<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let turn = Arc::clone(&self.turns).acquire_owned().await.expect("it is never closed");
        let outcome = task::spawn_blocking(move || {
            let _held_until_done = turn;
            work()
        });
        outcome.await.map_err(|_| Refusal::Panicked)?
    }

    pub async fn heavy<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (sender, outcome) = oneshot::channel();
        let job = move || {
            // The request may have timed out in the queue.
            if !sender.is_closed() {
                drop(sender.send(work()));
            }
        };
        self.heavy.send(Box::new(job)).map_err(|_| Refusal::Panicked)?;
        outcome.await.map_err(|_| Refusal::Panicked)?
    }
}
