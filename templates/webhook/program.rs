// {{marker}}. Delete this line to keep your own edits.

//! The conversion and admission webhook. Run it with `--help` for its flags.

use {{library}}::CONVERSIONS;
use {{library}}::runtime::webhook;

fn main() -> std::process::ExitCode {
    webhook::main(CONVERSIONS)
}
