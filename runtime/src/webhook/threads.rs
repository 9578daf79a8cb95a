//! The threads on which objects are parsed and a program's own functions run.
//!
//! They are the server's own and not tokio's, so that it is safe on whichever runtime a program has:
//! no object can overflow their stacks, and their panics quote nothing in the log.

use std::panic::{self, PanicHookInfo};
use std::{io, sync::Once, thread};

use tokio::runtime::Handle;

use super::{Options, Server};

/// The name of a thread whose panics are logged without their message.
const DISCREET: &str = "crdsmith-webhook";

/// Starts threads within the runtime that the server was bound on.
pub(super) struct Threads {
    runtime: Handle,
    name: &'static str,
}

impl Threads {
    pub fn new(options: &Options) -> Self {
        let name = if options.tells_of_panics { "crdsmith-test-webhook" } else { DISCREET };
        if name == DISCREET {
            keep_panics_out_of_logs();
        }
        Self { runtime: Handle::current(), name }
    }

    pub fn spawn(&self, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
        let runtime = self.runtime.clone();
        let thread = thread::Builder::new().name(self.name.into()).stack_size(Server::STACK_SIZE);
        let within_runtime = move || {
            let _entered = runtime.enter();
            work();
        };
        thread.spawn(within_runtime).map(drop)
    }
}

/// Logs where a panic was. Its message is left out, since it often quotes the value that caused it.
pub(super) fn log_panic(panic: &PanicHookInfo<'_>) {
    match panic.location() {
        // Many programs have no subscriber, and their panics must not go unseen.
        Some(place) if !tracing::enabled!(tracing::Level::ERROR) => {
            eprintln!("the webhook panicked at {place}");
        }
        place => tracing::error!(location = place.map(tracing::field::display), "panicked"),
    }
}

/// Every other thread's panic goes where it went before.
fn keep_panics_out_of_logs() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match thread::current().name() {
            Some(DISCREET) => log_panic(panic),
            _ => previous(panic),
        }));
    });
}
