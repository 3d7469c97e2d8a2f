//! The process in which libclang runs.
//!
//! libclang and bindgen can crash, panic or run away on odd input, and `LIBCLANG_PATH` cannot be
//! set safely in a running program. So the program starts itself again to read each header.

mod clang;
mod items;
mod types;

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::declarations::{Job, Reply};
use crate::base::error::{Error, Result};
use crate::base::limits::{HEADER_MEMORY_BYTES, HEADER_SECONDS};

/// bindgen and syn recurse as deeply as the header nests.
const STACK_BYTES: usize = 64 << 20;

/// Answers the job on stdin with JSON for stdout.
pub(crate) fn serve() -> Result<String> {
    let broken = |cause| Error::new(format!("this command serves `verify` alone: {cause}"));
    let job: Job = serde_json::from_reader(std::io::stdin().lock()).map_err(broken)?;
    serde_json::to_string(&watched(job)).map_err(broken)
}

/// Reads on another thread, and gives up on it past a limit. It ends with the process.
fn watched(job: Job) -> Reply {
    let (sender, receiver) = mpsc::channel();
    let work = move || sender.send(read(&job));
    if let Err(cause) = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(work)
    {
        return Reply::Refused(format!("cannot start a thread: {cause}"));
    }
    let started = Instant::now();
    Reply::Refused(loop {
        match receiver.recv_timeout(Duration::from_millis(20)) {
            Ok(reply) => return reply,
            Err(RecvTimeoutError::Disconnected) => break "bindgen cannot translate it".into(),
            Err(RecvTimeoutError::Timeout) if started.elapsed().as_secs() >= HEADER_SECONDS => {
                break format!("it takes more than the limit of {HEADER_SECONDS} seconds");
            }
            Err(RecvTimeoutError::Timeout) if resident_bytes() > Some(HEADER_MEMORY_BYTES) => {
                let limit = HEADER_MEMORY_BYTES >> 20;
                break format!("it takes more than the limit of {limit} MiB of memory");
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
    })
}

/// Known on Linux only.
fn resident_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

fn read(job: &Job) -> Reply {
    // Left to bindgen, a missing library is a panic.
    if let Err(cause) = clang_sys::load() {
        return Reply::NoLibclang(cause);
    }
    let read_all = || {
        let mut compiler = clang::Compiler::new(job)?;
        let each = |pass| items::declarations(&compiler.translate(pass)?, &pass.target);
        job.passes.iter().map(each).collect()
    };
    let all: Result<Vec<_>, String> = read_all();
    all.map_or_else(Reply::Refused, Reply::Read)
}
