//! Runs `git` on a bare repository in a temporary folder.
//!
//! One commit is fetched without its history or its files' contents, and then only the contents that
//! are wanted. Nothing is checked out, so no link, hook, filter or submodule of upstream's takes effect.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{io, thread};

use crdsmith_compiler::load::limits::Limit;
use crdsmith_compiler::settings::Reference;
use crdsmith_compiler::sources::{SourceUrl, without_credentials};
use indicatif::ProgressBar;

use super::signals::HeldSignals;
use crate::{Diagnostic, Place};

/// The most that git may receive. A server that cannot leave contents out sends a whole commit.
const MOST_RECEIVED: u64 = 1 << 30;

/// Within a git hook these point at the user's own repository.
const OF_ANOTHER_REPOSITORY: [&str; 8] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_GRAFT_FILE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

const FETCH: [&str; 5] =
    ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--filter=blob:none"];

/// What a commit has at one path, other than a folder.
pub(super) struct Entry {
    pub path: String,
    /// The hash of its content.
    pub id: String,
    /// Whether it is a symbolic link or a submodule.
    pub is_link: bool,
}

/// A remote repository, with what has been fetched of it.
pub(super) struct Repository<'a> {
    url: &'a SourceUrl,
    /// The folder that a relative URL counts from.
    base: PathBuf,
    timeout: Duration,
    start: Instant,
    progress: ProgressBar,
    folder: tempfile::TempDir,
    /// It is dropped last, so that Ctrl-C ends the process only once the folder is gone.
    signals: HeldSignals,
}

impl<'a> Repository<'a> {
    pub fn open(
        url: &'a SourceUrl,
        base: &Path,
        timeout: Duration,
        progress: ProgressBar,
    ) -> Result<Self, Diagnostic> {
        let signals = HeldSignals::hold();
        let folder =
            tempfile::Builder::new().prefix("crdsmith-").tempdir().map_err(unusable_folder)?;
        let base = Path::new(".").join(base);
        let repository =
            Self { url, base, timeout, start: Instant::now(), progress, folder, signals };
        repository
            .run(&["init", "--quiet", "--bare", "--template=", "--object-format=sha1"], "")?;
        Ok(repository)
    }

    /// Fetches a commit with its folders, and returns its hash.
    pub fn fetch_commit(&self, reference: Reference<'_>) -> Result<String, Diagnostic> {
        let name = match reference {
            Reference::Tag(name) => format!("refs/tags/{name}"),
            Reference::Branch(name) => format!("refs/heads/{name}"),
            Reference::Rev(hash) => hash.to_owned(),
        };
        self.run(&[&FETCH[..], &["--depth=1", "--", "origin", &name]].concat(), "")?;
        Ok(self.text(&["rev-parse", "--verify", "FETCH_HEAD^{commit}"])?.trim().to_owned())
    }

    /// Every file of a commit that has been fetched.
    pub fn entries(&self, commit: &str) -> Result<Vec<Entry>, Diagnostic> {
        // Each is `<mode> <type> <id>\t<path>`.
        let entry = |line: &str| {
            let (about, path) = line.split_once('\t')?;
            let id = about.rsplit(' ').next()?.to_owned();
            Some(Entry { path: path.to_owned(), id, is_link: !about.starts_with("100") })
        };
        Ok(self.text(&["ls-tree", "-r", "-z", commit])?.split('\0').filter_map(entry).collect())
    }

    /// The contents of some of those files, in their order.
    pub fn contents(&self, commit: &str, ids: &[&str]) -> Result<Vec<Vec<u8>>, Diagnostic> {
        // Left to itself, git would ask the server for one content at a time.
        let objects =
            self.text(&["rev-list", "--objects", "--no-object-names", "--missing=print", commit])?;
        let missing =
            HashSet::<&str>::from_iter(objects.lines().filter_map(|line| line.strip_prefix('?')));
        let wanted = String::from_iter(
            ids.iter().filter(|id| missing.contains(*id)).flat_map(|id| [id, "\n"]),
        );
        if !wanted.is_empty() {
            let unasked = ["-c", "fetch.negotiationAlgorithm=noop"];
            self.run(&[&unasked[..], &FETCH, &["--stdin", "origin"]].concat(), &wanted)?;
        }
        // Each is `<size>\n<content>\n`.
        let ids = String::from_iter(ids.iter().flat_map(|id| [id, "\n"]));
        let output = self.run(&["cat-file", "--batch=%(objectsize)"], &ids)?;
        let mut rest = output.as_slice();
        let next = |_| {
            let (size, after) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')?);
            let (content, after) =
                after[1..].split_at_checked(str::from_utf8(size).ok()?.parse().ok()?)?;
            rest = after.get(1..)?;
            Some(content.to_vec())
        };
        let contents: Option<_> = ids.lines().map(next).collect();
        contents.ok_or_else(|| Place::default().error("the server did not send every file"))
    }

    /// The names of the remote's tags.
    pub fn tags(&self) -> Result<Vec<String>, Diagnostic> {
        let refs = self.text(&["ls-remote", "--tags", "--refs", "origin"])?;
        Ok(refs
            .lines()
            .filter_map(|line| Some(line.split_once("\trefs/tags/")?.1.to_owned()))
            .collect())
    }

    fn text(&self, arguments: &[&str]) -> Result<String, Diagnostic> {
        Ok(String::from_utf8_lossy(&self.run(arguments, "")?).into_owned())
    }

    /// Runs git within the limits, and returns its output.
    fn run(&self, arguments: &[&str], input: &str) -> Result<Vec<u8>, Diagnostic> {
        // Files, unlike pipes, need no thread to keep git from blocking.
        let [stdin, stdout, stderr] =
            ["stdin", "stdout", "stderr"].map(|name| self.folder.path().join(name));
        let mut command = self.command();
        command.args(arguments);
        command.stdin(
            fs::write(&stdin, input).and_then(|()| File::open(&stdin)).map_err(unusable_folder)?,
        );
        command.stdout(File::create(&stdout).map_err(unusable_folder)?);
        command.stderr(File::create(&stderr).map_err(unusable_folder)?);
        let mut child = command.spawn().map_err(|error| {
            Place::default()
                .error(format!("cannot run git: {error}"))
                .help("install git 2.31 or later")
        })?;
        let started = Instant::now();
        let status = loop {
            let status = child.try_wait().map_err(unusable_folder)?;
            if let Err(error) = self.check_limits(&stdout) {
                drop(child.kill().and_then(|()| child.wait()));
                return Err(error);
            }
            match status {
                Some(status) => break status,
                // Most calls end within milliseconds, and the rest need no close watch.
                None => thread::sleep(
                    (started.elapsed() / 20)
                        .clamp(Duration::from_micros(500), Duration::from_millis(50)),
                ),
            }
        };
        if status.success() {
            return fs::read(&stdout).map_err(unusable_folder);
        }
        let said =
            without_credentials(&String::from_utf8_lossy(&fs::read(&stderr).unwrap_or_default()));
        let lines =
            said.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with("warning:"));
        let error = Place::default()
            .error(format!("git says: {}", Vec::from_iter(lines.take(4)).join("; ")));
        Err(error.help("check the source, and that `git ls-remote` reaches its repository without asking for a password"))
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        OF_ANOTHER_REPOSITORY.iter().for_each(|name| _ = command.env_remove(name));
        command
            .current_dir(&self.base)
            .env("GIT_DIR", crate::output::paths::absolute(&self.folder.path().join("git")));
        // From the environment the URL reaches no file, and cannot be taken for an option.
        command.env("CRDSMITH_URL", self.url.with_credentials());
        command.arg("--config-env=remote.origin.url=CRDSMITH_URL").env("GIT_TERMINAL_PROMPT", "0");
        // git's helper for HTTP outlives git when that is killed, so it gets the limit too.
        let patience = format!("http.lowSpeedTime={}", self.timeout.as_secs() + 1);
        for setting in
            ["maintenance.auto=false", "fetch.unpackLimit=1", "http.lowSpeedLimit=1", &patience]
        {
            command.args(["-c", setting]);
        }
        command
    }

    fn check_limits(&self, stdout: &Path) -> Result<(), Diagnostic> {
        let packs = fs::read_dir(self.folder.path().join("git/objects/pack")).into_iter().flatten();
        let received: u64 = packs.filter_map(|it| Some(it.ok()?.metadata().ok()?.len())).sum();
        self.progress.set_position(received);
        if self.signals.has_arrived() {
            Err(Place::default().error("it was interrupted"))
        } else if self.start.elapsed() > self.timeout {
            Err(super::timed_out(self.timeout))
        } else if received > MOST_RECEIVED {
            let error = Place::default().error("the server sent more than the limit of 1 GiB");
            Err(error.help("use the `url` of a manifest"))
        } else if fs::metadata(stdout).is_ok_and(|it| it.len() > Limit::Bytes.most() as u64) {
            Err(Limit::Bytes.error(Place::default()).help("narrow `paths`"))
        } else {
            Ok(())
        }
    }
}

fn unusable_folder(error: io::Error) -> Diagnostic {
    Place::default().error(format!("cannot use a temporary folder: {error}")).help("check TMPDIR")
}
