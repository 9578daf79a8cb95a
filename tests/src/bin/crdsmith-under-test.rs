//! Both commands in one program, because cargo gives tests only their own package's binaries.

use std::{env, process::ExitCode};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    if env::args_os().nth(1).is_some_and(|first| first == "crdsmith") {
        crdsmith::cli::run_as_cargo_subcommand(env::args_os())
    } else {
        crdsmith::cli::run(env::args_os())
    }
}
