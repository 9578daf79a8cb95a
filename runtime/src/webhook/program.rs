//! A whole program around the server: flags, logging and signals.

use std::{io, panic, process::ExitCode, thread};

use clap::Parser;
use tokio::runtime;

use super::{Handler, Options, Server, StartError, threads::log_panic};

/// Reads [`Options`] from the command line and serves until told to stop.
/// It logs one JSON object a line to standard error.
///
/// # Panics
///
/// If the program already has a global `tracing` subscriber, or is within a tokio runtime.
pub fn main(handler: impl Into<Handler>) -> ExitCode {
    let options = Options::parse();
    tracing_subscriber::fmt()
        .json()
        .flatten_event(true)
        .with_target(false)
        .with_writer(io::stderr)
        .init();
    panic::set_hook(Box::new(log_panic));
    match run(options, handler.into()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!(%error, "not started");
            ExitCode::FAILURE
        }
    }
}

fn run(options: Options, handler: Handler) -> Result<(), StartError> {
    let runtime = runtime::Builder::new_multi_thread()
        .enable_all()
        // These only move bytes, and the allocator keeps memory for each.
        .worker_threads(thread::available_parallelism().map_or(1, |cores| cores.get().min(4)))
        .build()
        .map_err(StartError::System)?;
    let result = runtime.block_on(async {
        let stop = stop_signal().map_err(StartError::System)?;
        Server::bind(options, handler).await?.serve(stop).await;
        Ok(())
    });
    // Dropping the runtime would wait for whatever a hook has left on its blocking threads.
    runtime.shutdown_background();
    result
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
