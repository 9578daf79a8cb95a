//! Spreads independent jobs over the machine's cores.

use std::sync::Mutex;
use std::{num::NonZero, panic, thread};

/// Room for the deepest input that the limits allow, in a debug build.
const STACK_BYTES: usize = 64 << 20;
/// Room for a few small frames at each level of a document.
const SHALLOW_STACK_BYTES: usize = 2 << 20;

/// `items.map(work)`, in order. Each thread takes the next item as soon as it is free.
pub(crate) fn map<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    map_on(STACK_BYTES, items, work)
}

/// As [`map`], with small stacks: it must leave address space to refuse oversized input in.
pub(crate) fn map_shallow<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    map_on(SHALLOW_STACK_BYTES, items, work)
}

fn map_on<T: Send, R: Send>(stack: usize, items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let threads = cores.min(items.len()).min(4);
    let queue = Mutex::new(items.into_iter().enumerate());
    let next = || queue.lock().ok()?.next();
    let drain =
        || Vec::from_iter(std::iter::from_fn(next).map(|(index, item)| (index, work(item))));
    let mut results: Vec<_> = thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().stack_size(stack).spawn_scoped(scope, drain).ok();
        let workers: Vec<_> = (0..threads).filter_map(spawn).collect();
        let joined = workers
            .into_iter()
            .map(|worker| worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        joined.flatten().collect()
    });
    // Anything is left only if no thread could be started.
    results.extend(drain());
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Runs `here` on this thread and `beside` at the same time on others.
pub(crate) fn join<A, B: Send>(here: impl FnOnce() -> A, beside: impl Fn() -> B + Sync) -> (A, B) {
    thread::scope(|scope| {
        let worker = thread::Builder::new().spawn_scoped(scope, &beside);
        let first = here();
        match worker {
            Ok(worker) => {
                (first, worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
            }
            Err(_) => (first, beside()),
        }
    })
}
