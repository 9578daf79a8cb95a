//! Child processes that cannot outlive this process.
//!
//! `Drop` does not run for a static, nor when a process is killed. So each child has a shell
//! beside it that waits on a pipe from this process, which the kernel closes whatever happens.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// A child process in a process group of its own.
pub(super) struct Tethered(Child);

impl Tethered {
    /// Runs a program in `folder`, with its output in `log` there.
    pub fn run(program: &Path, arguments: &[String], folder: &Path, log: &str) -> Self {
        let log = File::create(folder.join(log)).unwrap();
        // `kill 0` ends the process group, which holds only the program and its watcher.
        let mut shell = shell(r#"exec 3<&0; (read -r line <&3; kill -s KILL 0) & exec "$@""#);
        // etcd takes settings from the environment.
        shell.env_clear().current_dir(folder).arg(program).args(arguments);
        Self(shell.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap())
    }

    /// Removes a folder when the pipe closes, and again in case a dying program wrote to it.
    pub fn sweeper(folder: &Path) -> Self {
        let mut shell = shell(r#"read -r line; rm -rf "$1" || { sleep 1; rm -rf "$1"; }"#);
        Self(shell.arg(folder).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }

    pub fn has_exited(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }
}

impl Drop for Tethered {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.0.wait();
    }
}

fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    // Outside our process group, the watcher survives Ctrl-C and so can do its job.
    command.args(["-c", script, "sh"]).stdin(Stdio::piped()).process_group(0);
    command
}
