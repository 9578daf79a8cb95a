//! Waits for what a cluster does in its own time.

use std::time::{Duration, Instant};

/// How long the server may take over anything. It is generous, because CI machines are busy.
const PATIENCE: Duration = Duration::from_secs(120);

const PAUSE: Duration = Duration::from_millis(50);

/// Repeats `attempt` until it has a result.
///
/// ```
/// # tokio::runtime::Runtime::new().unwrap().block_on(async {
/// use crdsmith_runtime::testing::eventually;
///
/// let mut phases = ["Pending", "Ready"].into_iter();
/// eventually("it is ready", async || phases.next().filter(|it| *it == "Ready")).await;
/// # });
/// ```
///
/// # Panics
///
/// After two minutes, with a message that includes `expectation`.
pub async fn eventually<T>(expectation: &str, mut attempt: impl AsyncFnMut() -> Option<T>) -> T {
    let patience = Patience::new();
    loop {
        if let Some(result) = attempt().await {
            return result;
        }
        assert!(patience.pause().await, "gave up waiting until {expectation}");
    }
}

/// The time that is left for one wait.
pub(super) struct Patience(Instant);

impl Patience {
    pub fn new() -> Self {
        Self(Instant::now())
    }

    /// Sleeps between two attempts, and returns whether to make the next.
    pub async fn pause(&self) -> bool {
        tokio::time::sleep(PAUSE).await;
        self.0.elapsed() < PATIENCE
    }
}
