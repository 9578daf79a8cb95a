//! Puts off Ctrl-C and `kill` over work that must be finished or cleared away.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

struct Flags {
    /// Whether a signal has its usual effect.
    ends_at_once: Arc<AtomicBool>,
    /// The signal that has arrived, or 0.
    arrived: Arc<AtomicUsize>,
}

static FLAGS: LazyLock<Flags> = LazyLock::new(|| {
    let flags = Flags { ends_at_once: Arc::new(true.into()), arrived: Arc::default() };
    #[cfg(unix)]
    let signals = [SIGINT, SIGTERM, signal_hook::consts::SIGHUP];
    #[cfg(not(unix))]
    let signals = [SIGINT, SIGTERM];
    for signal in signals {
        // If a handler cannot be set, the signal keeps its usual effect.
        let ends = flag::register_conditional_default(signal, Arc::clone(&flags.ends_at_once));
        drop(ends.and_then(|_| {
            flag::register_usize(signal, Arc::clone(&flags.arrived), signal as usize)
        }));
    }
    flags
});

/// While this lives, a signal waits. It ends the process when this is dropped. Hold only one at a time.
pub(in crate::cli) struct HeldSignals(());

impl HeldSignals {
    pub fn hold() -> Self {
        FLAGS.ends_at_once.store(false, SeqCst);
        Self(())
    }

    pub fn has_arrived(&self) -> bool {
        FLAGS.arrived.load(SeqCst) != 0
    }
}

impl Drop for HeldSignals {
    fn drop(&mut self) {
        FLAGS.ends_at_once.store(true, SeqCst);
        if self.has_arrived() {
            drop(low_level::emulate_default_handler(FLAGS.arrived.load(SeqCst) as i32));
        }
    }
}
