//! The `cargo crdsmith` subcommand.

fn main() -> std::process::ExitCode {
    crdsmith::cli::run_as_cargo_subcommand(std::env::args_os())
}
