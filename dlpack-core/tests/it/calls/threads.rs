//! Handles, and many threads on one object.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;

use dlpack_core::export;

use super::*;

entry_points! {
    fn Tally_new() -> Handle;
    fn Tally_add(Handle) -> usize;
    fn Tally_read(Handle) -> usize;
    fn Tally_wait_for_readers(Handle) -> ();
    fn Tally_meet(Handle, usize) -> ();
    close Tally as close;
}

static IS_WRITING: AtomicBool = AtomicBool::new(false);

#[export]
#[derive(Default)]
struct Tally {
    count: usize,
    readers: AtomicUsize,
}

#[export]
impl Tally {
    pub fn new() -> Self {
        Self::default()
    }

    /// Two calls at once would lose one.
    pub fn add(&mut self) -> usize {
        let before = self.count;
        thread::yield_now();
        self.count = before + 1;
        self.count
    }

    pub fn read(&self) -> usize {
        thread::yield_now();
        self.count
    }

    /// Gives readers time to queue up. The test passes however many of them do.
    pub fn wait_for_readers(&mut self) {
        IS_WRITING.store(true, Ordering::SeqCst);
        thread::sleep(std::time::Duration::from_millis(50));
        self.count += 1;
    }

    /// Returns once `readers` calls are in it together.
    pub fn meet(&self, readers: usize) {
        self.readers.fetch_add(1, Ordering::SeqCst);
        while self.readers.load(Ordering::SeqCst) < readers {
            thread::yield_now();
        }
    }
}

#[test]
fn a_closed_handle_is_told_from_one_that_the_library_never_made() {
    let tally = result_of!(Tally_new()).unwrap();
    c::close(tally);
    assert_eq!(status(result_of!(Tally_read(tally))), RELEASED);
    let message =
        "argument `self`: expected a handle to `Tally`, got one that this library did not make";
    for key in [1, (1 << 16) + 1, usize::MAX] {
        let outcome = result_of!(Tally_read(Handle::from_key(key)));
        assert_eq!(outcome, Err((MISMATCH, message.into())));
    }
}

#[test]
fn readers_do_not_starve_a_writer_nor_writers_a_reader() {
    let (tally, is_done) = (result_of!(Tally_new()).unwrap(), AtomicBool::new(false));
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| while result_of!(Tally_read(tally)).unwrap() < 10 {});
        }
        (0..10).for_each(|_| _ = result_of!(Tally_add(tally)).unwrap());
    });
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                while !is_done.load(Ordering::SeqCst) {
                    result_of!(Tally_add(tally)).unwrap();
                }
            });
        }
        while result_of!(Tally_read(tally)).unwrap() < 30 {}
        is_done.store(true, Ordering::SeqCst);
    });
    c::close(tally);
}

#[test]
fn readers_run_side_by_side_after_a_writer() {
    let tally = result_of!(Tally_new()).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| call!(Tally_wait_for_readers(tally)).unwrap());
        while !IS_WRITING.load(Ordering::SeqCst) {
            thread::yield_now();
        }
        for _ in 0..4 {
            scope.spawn(|| call!(Tally_meet(tally, 4)).unwrap());
        }
    });
    assert_eq!(result_of!(Tally_read(tally)), Ok(1));
    c::close(tally);
}

/// Counts how often the threads go to sleep, which is what made a crowded object cost CPU.
#[cfg(all(target_os = "linux", not(miri)))]
#[test]
fn a_call_that_ends_wakes_one_thread_and_not_all() {
    const THREADS: usize = 256;
    const CALLS: usize = 20;

    fn sleeps() -> usize {
        let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
        let count = (status.lines()).find_map(|it| it.strip_prefix("voluntary_ctxt_switches:"));
        count.unwrap().trim().parse().unwrap()
    }

    let (tally, start) = (
        result_of!(Tally_new()).unwrap(),
        std::sync::Barrier::new(THREADS),
    );
    let work = || {
        start.wait();
        let before = sleeps();
        (0..CALLS).for_each(|_| _ = result_of!(Tally_add(tally)).unwrap());
        sleeps() - before
    };
    let total: usize = thread::scope(|scope| {
        let threads = Vec::from_iter((0..THREADS).map(|_| scope.spawn(work)));
        threads.into_iter().map(|it| it.join().unwrap()).sum()
    });
    assert_eq!(result_of!(Tally_read(tally)), Ok(THREADS * CALLS));
    assert!(total < 10 * THREADS * CALLS, "{total} sleeps");
    c::close(tally);
}
