//! The `cargo crdsmith` subcommand.

/// With the system's allocator, allocation is nearly half of a run.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    crdsmith::cli::run_as_cargo_subcommand(std::env::args_os())
}
