//! The `crdsmith` command.

fn main() -> std::process::ExitCode {
    crdsmith::cli::run(std::env::args_os())
}
