//! The `cargo crdsmith` subcommand.

#[global_allocator]
static ALLOCATOR: crdsmith::cli::Allocator = crdsmith::cli::Allocator;

fn main() -> std::process::ExitCode {
    crdsmith::cli::run_as_cargo_subcommand(std::env::args_os())
}
