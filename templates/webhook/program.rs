//! The conversion webhook. Run it with `--help` for its flags.

use {{library}}::convert_review;
use {{library}}::runtime::webhook;

fn main() -> std::process::ExitCode {
    webhook::main(convert_review)
}
