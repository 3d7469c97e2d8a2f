//! Leaves nothing behind when Ctrl-C or another signal ends the program.

use std::io;
use std::path::PathBuf;
#[cfg(unix)]
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempDir;

static LEFTOVERS: Mutex<Vec<Leftover>> = Mutex::new(Vec::new());
#[cfg(unix)]
static CLEANS_UP: AtomicBool = AtomicBool::new(false);

/// Something that would outlive the program.
#[derive(Clone, PartialEq)]
pub(crate) enum Leftover {
    ProcessGroup(u32),
    Folder(PathBuf),
}

impl Leftover {
    pub(crate) fn remove(&self) {
        match self {
            Self::ProcessGroup(leader) => kill_group(*leader),
            Self::Folder(path) => _ = std::fs::remove_dir_all(path),
        }
    }
}

/// While this lives, a signal that ends the program removes its leftover first.
pub(crate) struct Cleanup(Leftover);

impl Cleanup {
    /// Makes something and registers it, with no moment between at which a signal could miss it.
    pub(crate) fn register<T>(
        make: impl FnOnce() -> io::Result<T>,
        leftover_of: impl FnOnce(&T) -> Leftover,
    ) -> io::Result<(T, Self)> {
        let mut leftovers = leftovers();
        let made = make()?;
        let leftover = leftover_of(&made);
        leftovers.push(leftover.clone());
        Ok((made, Self(leftover)))
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        leftovers().retain(|it| *it != self.0);
    }
}

fn leftovers() -> MutexGuard<'static, Vec<Leftover>> {
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A temporary folder that a signal does not leave behind.
pub(crate) fn scratch_folder() -> io::Result<(TempDir, Cleanup)> {
    Cleanup::register(TempDir::new, |it| Leftover::Folder(it.path().into()))
}

/// Whether signals are handled. The library leaves them to the program that uses it.
#[cfg(unix)]
pub(crate) fn cleans_up() -> bool {
    CLEANS_UP.load(Ordering::Relaxed)
}

/// From now on, a signal that ends the program removes the leftovers first.
#[cfg(all(unix, feature = "cli"))]
pub(crate) fn clean_up_on_signals() -> io::Result<()> {
    use std::io::IsTerminal;

    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGQUIT, SIGTERM])?;
    // A handler would undo `nohup`, under which the output is never a terminal.
    if io::stderr().is_terminal() {
        signals.add_signal(SIGHUP)?;
    }
    let wait = move || {
        for signal in &mut signals {
            // The lock is held to the end. The newest goes first: a compiler before its folder.
            let leftovers = leftovers();
            leftovers.iter().rev().for_each(Leftover::remove);
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    // The thread inherits the blocked signals, so it takes none that the main thread has put off.
    uninterrupted(|| std::thread::Builder::new().spawn(wait))?;
    CLEANS_UP.store(true, Ordering::Relaxed);
    Ok(())
}

/// Runs `work` to its end. A signal that comes meanwhile takes effect afterwards.
///
/// This holds on Unix, for the calling thread and those that `work` starts.
pub(crate) fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    // A signal that came just before waits for this lock.
    let _held = leftovers();
    #[cfg(unix)]
    {
        use nix::sys::signal::Signal::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
        use nix::sys::signal::{SigSet, SigmaskHow};

        let ending = SigSet::from_iter([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ]);
        let before = ending.thread_swap_mask(SigmaskHow::SIG_BLOCK);
        let result = work();
        _ = before.and_then(|mask| mask.thread_set_mask());
        result
    }
    #[cfg(not(unix))]
    work()
}

#[cfg(unix)]
fn kill_group(leader: u32) {
    use nix::sys::signal::{Signal::SIGKILL, killpg};
    _ = killpg(nix::unistd::Pid::from_raw(leader.cast_signed()), SIGKILL);
}

#[cfg(not(unix))]
fn kill_group(leader: u32) {
    let tree = ["/f", "/t", "/pid", &leader.to_string()];
    _ = std::process::Command::new("taskkill").args(tree).output();
}
