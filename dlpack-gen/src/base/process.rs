//! Runs another program within limits. If it fails, whatever it has started ends with it.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use subprocess::{Exec, Job, Redirection};

use super::encoding::decode;
use super::interrupt::{Cleanup, Leftover, uninterrupted};
use super::text::{joined, printable};

/// How much of the end of stderr is kept.
const STDERR_BYTES: usize = 8 << 10;

/// A running program.
pub(crate) struct Child {
    job: Job,
    stderr: Arc<Mutex<Vec<u8>>>,
    stderr_closed: mpsc::Receiver<()>,
    _cleanup: Cleanup,
}

impl Child {
    pub(crate) fn start(command: Exec, stdin: Vec<u8>) -> io::Result<Self> {
        Self::start_with(command.stdin(stdin).stdout(Redirection::Pipe))
    }

    /// For a program that reports on either stream: its stdout is kept as a part of its stderr.
    pub(crate) fn start_merged(command: Exec) -> io::Result<Self> {
        Self::start_with(command.stdin(Redirection::Null).stdout(Redirection::Merge))
    }

    fn start_with(command: Exec) -> io::Result<Self> {
        let command = command.stderr(Redirection::Pipe);
        // Ctrl-C reaches only our own group, so the child stays in that unless we can pass it on.
        #[cfg(unix)]
        let command = match super::interrupt::cleans_up() {
            true => subprocess::ExecExt::setpgid(command),
            false => command,
        };
        let (mut job, cleanup) = Cleanup::register(|| command.start(), group_of)?;
        let (stderr, (closing, stderr_closed)) = (Arc::default(), mpsc::channel());
        // Read apart from stdout, since a server that the child starts may hold it open.
        if let Some(stream) = job.stderr.take() {
            let tail = Arc::clone(&stderr);
            let read = move || {
                keep_tail(stream, &tail);
                drop(closing);
            };
            // The thread may outlive the child, and must not take a signal while files are written.
            uninterrupted(|| std::thread::spawn(read));
        }
        Ok(Self {
            job,
            stderr,
            stderr_closed,
            _cleanup: cleanup,
        })
    }

    /// Its stdout, once it has succeeded. Fails with what it did, to follow its name in a sentence.
    pub(crate) fn output(&mut self, time: Duration, most_bytes: usize) -> Result<Vec<u8>, String> {
        let started = Instant::now();
        let failure = |cause: io::Error| match cause.kind() {
            io::ErrorKind::TimedOut => format!("timed out after {} s", time.as_secs()),
            _ => format!("could not be read: {cause}"),
        };
        let (stdout, _) = (self.job.communicate())
            .and_then(|pipes| pipes.limit_time(time).limit_size(most_bytes + 1).read())
            .map_err(failure)?;
        if stdout.len() > most_bytes {
            return Err(format!(
                "wrote more than the limit of {} MiB",
                most_bytes >> 20
            ));
        }
        let status = self
            .job
            .wait_timeout(time.saturating_sub(started.elapsed()));
        match status.map_err(failure)? {
            Some(status) if status.success() => Ok(stdout),
            Some(status) => Err(format!("failed ({status})")),
            None => Err(failure(io::ErrorKind::TimedOut.into())),
        }
    }

    /// Ends it and its group. Gives the last lines of its stderr, harmless on a terminal.
    pub(crate) fn kill(self) -> String {
        // The job itself signals no group whose leader has exited.
        group_of(&self.job).remove();
        _ = self.job.kill();
        _ = self.stderr_closed.recv_timeout(Duration::from_millis(500));
        let tail = self.stderr.lock().unwrap_or_else(PoisonError::into_inner);
        joined(decode(&tail).text.trim().lines().map(printable), "\n")
    }
}

fn group_of(job: &Job) -> Leftover {
    Leftover::ProcessGroup(job.pid())
}

/// A command whose program gets each argument as it is.
pub(crate) fn command(program: &Path, arguments: &[impl AsRef<str>]) -> io::Result<Exec> {
    let program = locate(program);
    let arguments = arguments.iter().map(AsRef::as_ref);
    #[cfg(windows)]
    if (program.extension())
        .is_some_and(|it| it.eq_ignore_ascii_case("cmd") || it.eq_ignore_ascii_case("bat"))
    {
        return batch_command(&program.to_string_lossy(), arguments.collect());
    }
    Ok(Exec::cmd(program).args(arguments))
}

/// `cmd.exe` reads a batch file's command line as code. Quotes disarm `&` and its kin, but not `%`.
#[cfg(windows)]
fn batch_command(program: &str, arguments: Vec<&str>) -> io::Result<Exec> {
    let is_plain = |it: char| it.is_alphanumeric() || r"+-./:\_".contains(it);
    let mut line = String::new();
    for word in [program].into_iter().chain(arguments) {
        if word.contains(['%', '"', '\r', '\n']) {
            return Err(io::Error::other(format!(
                "a batch file cannot be given `%`, `\"` or a line break, as in {}",
                super::text::quoted(word)
            )));
        }
        line += &match !line.is_empty() && !word.is_empty() && word.chars().all(is_plain) {
            true => format!("{word} "),
            false => format!("\"{word}\" "),
        };
    }
    let shell = Exec::cmd(std::env::var_os("COMSPEC").unwrap_or_else(|| "cmd.exe".into()));
    let line = format!("/d /v:off /s /c \"{}\"", line.trim_end());
    Ok(subprocess::ExecExt::raw_arg(shell, line))
}

/// The file that a shell would run: on Windows, with any extension in `PATHEXT`, such as `.cmd`.
/// Failing that, one on the PATH that is not executable, so that the error can say so.
fn locate(program: &Path) -> PathBuf {
    let inert = || {
        let folders = std::env::var_os("PATH")?;
        let mut files = std::env::split_paths(&folders).map(|folder| folder.join(program));
        files.find(|file| file.is_file())
    };
    which::which(program)
        .ok()
        .or_else(inert)
        .unwrap_or_else(|| program.into())
}

fn keep_tail(mut stream: impl Read, tail: &Mutex<Vec<u8>>) {
    let mut chunk = [0; STDERR_BYTES];
    while let Ok(length @ 1..) = stream.read(&mut chunk) {
        let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
        tail.extend(&chunk[..length]);
        let excess = tail.len().saturating_sub(STDERR_BYTES);
        tail.drain(..excess);
    }
}
