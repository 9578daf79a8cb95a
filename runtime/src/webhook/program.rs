//! A whole program around the server: flags, logging and signals.

use std::{io, panic, process::ExitCode};

use clap::Parser;
use tokio::runtime;

use super::{Convert, Options, Server, StartError};

/// Reads [`Options`] from the command line and serves until told to stop.
/// It logs one JSON object a line to standard error.
///
/// # Panics
///
/// If the program already has a global `tracing` subscriber, or is within a tokio runtime.
pub fn main(convert: Convert) -> ExitCode {
    let options = Options::parse();
    tracing_subscriber::fmt()
        .json()
        .flatten_event(true)
        .with_target(false)
        .with_writer(io::stderr)
        .init();
    // A panic's message is left out, since it often quotes the value that caused it.
    panic::set_hook(Box::new(|panic| {
        tracing::error!(location = panic.location().map(tracing::field::display), "panicked");
    }));
    match run(options, convert) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!(%error, "not started");
            ExitCode::FAILURE
        }
    }
}

fn run(options: Options, convert: Convert) -> Result<(), StartError> {
    let runtime = runtime::Builder::new_multi_thread()
        .enable_all()
        .thread_stack_size(Server::STACK_SIZE)
        .build()
        .map_err(StartError::System)?;
    let result = runtime.block_on(async {
        let stop = stop_signal().map_err(StartError::System)?;
        Server::bind(options, convert).await?.serve(stop).await;
        Ok(())
    });
    // Dropping the runtime would wait for a conversion that has outlived its request.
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
