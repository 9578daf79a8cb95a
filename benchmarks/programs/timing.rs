//! The stopwatch that every timed program shares.

use std::time::{Duration, Instant};

/// Repeats `pass` for a fifth of a second and returns the seconds that its fastest run took.
pub fn fastest(pass: &mut dyn FnMut()) -> f64 {
    let start = Instant::now();
    let mut best = Duration::MAX;
    while start.elapsed() < Duration::from_millis(200) {
        let lap = Instant::now();
        pass();
        best = best.min(lap.elapsed());
    }
    best.as_secs_f64()
}
