//! Child processes and folders that cannot outlive this process.
//!
//! `Drop` does not run for a static, nor when a process is killed. So each has a shell beside it
//! that waits on a pipe from this process, which the kernel closes whatever happens.

use std::fs::{DirBuilder, File};
use std::io::{self, Read};
use std::os::unix::{fs::DirBuilderExt, process::CommandExt};
use std::path::{self, Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::{env, ffi::OsStr};

use super::error::about;

/// A child process in a process group of its own, which is killed when this is dropped.
pub(super) struct Tethered(Child);

impl Tethered {
    /// A command for [`Tethered::spawn`]. Arguments that are added to it go to `program`.
    pub fn command(program: impl AsRef<OsStr>) -> Command {
        // `kill 0` ends the process group, which holds only the program and its watcher.
        let mut command =
            shell(r#"exec 3<&0 </dev/null; (read -r line <&3; kill -s KILL 0) & exec "$@" 3<&-"#);
        command.arg(program);
        command
    }

    /// Starts it, with all its output in `log`.
    pub fn spawn(command: &mut Command, log: &File) -> io::Result<Self> {
        command.stdout(log.try_clone()?).stderr(log.try_clone()?).spawn().map(Self)
    }

    pub fn has_exited(&mut self) -> bool {
        !matches!(self.0.try_wait(), Ok(None))
    }

    /// Lets it run to its end.
    pub fn finish(mut self) -> io::Result<ExitStatus> {
        let _open_until_then = self.0.stdin.take();
        self.0.wait()
    }
}

impl Drop for Tethered {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.0.wait();
    }
}

/// A temporary folder that only this user can open.
pub(super) struct Folder {
    pub path: PathBuf,
    _sweeper: Tethered,
}

impl Folder {
    pub fn new() -> io::Result<Self> {
        // It tries again, in case a dying program wrote to the folder meanwhile.
        const SWEEP: &str = r#"read -r line; PATH=$PATH:/usr/bin:/bin
            for try in 1 2 3 4 5; do rm -rf "$1" && break; sleep 1; done"#;
        let path = path::absolute(env::temp_dir())?.join(format!("crdsmith-{}", random_text()?));
        // The sweeper comes first, so that the folder is never without one.
        let sweeper = shell(SWEEP).arg(&path).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let folder = Self { path, _sweeper: Tethered(sweeper?) };
        DirBuilder::new().mode(0o700).create(&folder.path).map_err(about(&folder.path))?;
        Ok(folder)
    }
}

/// 128 bits that nobody can guess, in hexadecimal.
pub(super) fn random_text() -> io::Result<String> {
    let mut bytes = [0; 16];
    File::open("/dev/urandom")?.read_exact(&mut bytes)?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

/// The end of a program's log, under the file's name.
pub(super) fn last_lines(log: &Path) -> String {
    let text = std::fs::read(log).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    let lines = Vec::from_iter(text.lines());
    let name = log.file_name().unwrap_or_default().display();
    format!("{name}:\n{}\n", lines[lines.len().saturating_sub(20)..].join("\n"))
}

fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    // Outside our process group, the watcher survives Ctrl-C and so can do its job.
    command.args(["-c", script, "sh"]).stdin(Stdio::piped()).process_group(0);
    command
}
