//! Spreads independent jobs over the machine's cores.

use std::sync::Mutex;
use std::{num::NonZero, panic, thread};

/// Room for the deepest input that the limits allow, in a debug build.
const STACK_BYTES: usize = 64 << 20;
/// Room for a few small frames at each level of a document.
const SHALLOW_STACK_BYTES: usize = 2 << 20;

/// `items.map(work)`, in order. Each thread takes the next item as soon as it is free.
pub fn map<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    map_on(STACK_BYTES, items, work)
}

/// As [`map`], with small stacks: it must leave address space to refuse oversized input in.
pub fn map_shallow<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    map_on(SHALLOW_STACK_BYTES, items, work)
}

/// How many items [`map`] works on at once.
fn most_threads() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get).min(4)
}

fn map_on<T: Send, R: Send>(stack: usize, items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let threads = most_threads().min(items.len());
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

/// As [`map`] on every core, for more items than memory holds: `take` gets each result, in order and
/// on this thread, and the workers run only a little ahead of it.
pub fn stream<T: Send, R: Send>(
    items: impl Iterator<Item = T> + Send,
    work: impl Fn(T) -> R + Sync,
    mut take: impl FnMut(R),
) {
    use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let threads = cores.min(items.size_hint().1.unwrap_or(cores));
    let queue = Mutex::new(items);
    // Each item gets a channel for its result, and those channels are queued in the items' order.
    let drain = |tickets: SyncSender<Receiver<R>>| {
        let next = || {
            let mut queue = queue.lock().ok()?;
            let (item, (answer, ticket)) = (queue.next()?, sync_channel(1));
            tickets.send(ticket).ok().map(|()| (item, answer))
        };
        while let Some((item, answer)) = next() {
            drop(answer.send(work(item)));
        }
    };
    thread::scope(|scope| {
        let (tickets, waiting) = sync_channel(4 * cores);
        for tickets in std::iter::repeat_n(tickets, threads) {
            let worker = thread::Builder::new().stack_size(STACK_BYTES);
            drop(worker.spawn_scoped(scope, || drain(tickets)));
        }
        waiting.into_iter().map_while(|ticket| ticket.recv().ok()).for_each(&mut take);
    });
    // Anything is left only if no thread could be started.
    queue.into_inner().into_iter().flatten().map(work).for_each(take);
}

/// Runs `here` on this thread and `beside` at the same time on others.
pub fn join<A, B: Send>(here: impl FnOnce() -> A, beside: impl Fn() -> B + Sync) -> (A, B) {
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
