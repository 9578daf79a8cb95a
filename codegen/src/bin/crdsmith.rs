//! The `crdsmith` command.

#[global_allocator]
static ALLOCATOR: crdsmith::cli::Allocator = crdsmith::cli::Allocator;

fn main() -> std::process::ExitCode {
    crdsmith::cli::run(std::env::args_os())
}
