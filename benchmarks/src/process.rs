//! Runs a child process and reads what it cost from the kernel's accounts.

use anyhow::{Context, Result, ensure};
use std::io::read_to_string;
use std::iter::Sum;
use std::process::{Command, Stdio};
use std::time::Instant;
use wait4::Wait4;

/// What a process and its descendants used.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// Seconds from start to exit.
    pub wall: f64,
    /// User and system seconds.
    pub cpu: f64,
    /// The most bytes that any one process had resident.
    pub memory: f64,
}

impl Sum for Usage {
    /// The usage of processes that ran one after another.
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), |total, next| Self {
            wall: total.wall + next.wall,
            cpu: total.cpu + next.cpu,
            memory: total.memory.max(next.memory),
        })
    }
}

/// A process that has exited.
pub struct Finished {
    /// Whether its status was zero.
    pub succeeded: bool,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
    /// What it cost.
    pub usage: Usage,
}

/// Runs a command that is allowed to fail.
pub fn attempt(command: &mut Command) -> Result<Finished> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let start = Instant::now();
    let mut child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
    let stdout = child.stdout.take().expect("stdout is piped");
    let stderr = child.stderr.take().expect("stderr is piped");
    let stderr = std::thread::spawn(|| read_to_string(stderr));
    let stdout = read_to_string(stdout)?;
    let exit = child.wait4()?;
    let usage = Usage {
        wall: start.elapsed().as_secs_f64(),
        cpu: (exit.rusage.utime + exit.rusage.stime).as_secs_f64(),
        memory: exit.rusage.maxrss as f64,
    };
    let stderr = stderr.join().expect("reading does not panic")?;
    Ok(Finished { succeeded: exit.status.success(), stdout, stderr, usage })
}

/// Runs a command that must succeed.
pub fn run(command: &mut Command) -> Result<Finished> {
    let finished = attempt(command)?;
    ensure!(finished.succeeded, "{command:?} failed:\n{}", finished.stderr);
    Ok(finished)
}
