//! A fork while other threads are in the library.

use std::ffi::c_uint;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;

use dlpack_core::{Tensor, export};

use super::*;

pub(super) const BUSY: c_int = 16;

entry_points! {
    fn Gate_new(*mut Managed) -> Handle;
    fn Gate_touch(Handle) -> ();
    fn Gate_stay_reading(Handle) -> ();
    fn Gate_stay_writing(Handle) -> ();
    fn Gate_fork_inside(Handle, usize) -> c_int;
    close Gate as close;
}

// SAFETY: these are POSIX's signatures.
unsafe extern "C" {
    fn fork() -> c_int;
    fn waitpid(child: c_int, status: *mut c_int, options: c_int) -> c_int;
    safe fn alarm(seconds: c_uint) -> c_uint;
    safe fn _exit(status: c_int) -> !;
}

/// Forks. The child gets an alarm, which turns a hang into a failure.
fn start_child() -> c_int {
    // SAFETY: each child only calls the library, and ends without returning to the test harness.
    let child = unsafe { fork() };
    if child == 0 {
        alarm(60);
    }
    child
}

/// In the child, runs `check` and exits. In the parent, says whether that passed.
fn finish_child(child: c_int, check: impl FnOnce()) -> bool {
    if child == 0 {
        _exit(catch_unwind(AssertUnwindSafe(check)).is_err().into());
    }
    let mut status = -1;
    // SAFETY: `status` is an `int` that may be written.
    unsafe { waitpid(child, &raw mut status, 0) == child && status == 0 }
}

pub(super) fn passes_in_a_child(check: impl FnOnce()) -> bool {
    finish_child(start_child(), check)
}

static INSIDE: AtomicUsize = AtomicUsize::new(0);
static MAY_LEAVE: AtomicBool = AtomicBool::new(false);

#[export]
struct Gate {
    _kept: Tensor,
}

#[export]
impl Gate {
    pub fn new(tensor: Tensor) -> Self {
        Self { _kept: tensor }
    }

    pub fn touch(&mut self) {}

    pub fn stay_reading(&self) {
        INSIDE.fetch_add(1, Ordering::SeqCst);
        while !MAY_LEAVE.load(Ordering::SeqCst) {
            thread::yield_now();
        }
    }

    pub fn stay_writing(&mut self) {
        self.stay_reading();
    }

    pub fn fork_inside(&mut self, own_key: usize) -> i32 {
        let child = start_child();
        if status(call!(Gate_touch(Handle::from_key(own_key)))) != BUSY {
            std::process::abort();
        }
        child
    }
}

fn new_gate() -> Handle {
    let tensor = Foreign::new(&[1u8], &[1]).into_raw();
    result_of!(Gate_new(tensor)).unwrap()
}

fn use_a_new_gate() {
    let gate = new_gate();
    call!(Gate_touch(gate)).unwrap();
    c::close(gate);
}

#[test]
fn a_child_has_all_objects_but_those_that_were_in_use() {
    let [read, written, idle] = [(); 3].map(|()| new_gate());
    let has_passed = thread::scope(|scope| {
        scope.spawn(|| call!(Gate_stay_reading(read)).unwrap());
        scope.spawn(|| call!(Gate_stay_writing(written)).unwrap());
        while INSIDE.load(Ordering::SeqCst) < 2 {
            thread::yield_now();
        }
        scope.spawn(|| call!(Gate_touch(written)).unwrap());
        let has_passed = passes_in_a_child(|| {
            let message = "argument `self`: another thread was using the object when this process \
                was forked; make a new one";
            for gate in [read, written] {
                assert_eq!(call!(Gate_touch(gate)), Err((BUSY, message.into())));
                assert_eq!(status(call!(Gate_stay_reading(gate))), BUSY);
                c::close(gate);
            }
            call!(Gate_touch(idle)).unwrap();
            use_a_new_gate();
            assert!(passes_in_a_child(use_a_new_gate));
        });
        MAY_LEAVE.store(true, Ordering::SeqCst);
        has_passed
    });
    assert!(has_passed);
    for gate in [read, written, idle] {
        call!(Gate_touch(gate)).unwrap();
        c::close(gate);
    }
}

#[test]
fn no_table_is_left_locked() {
    let is_done = AtomicBool::new(false);
    let has_passed = thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                while !is_done.load(Ordering::SeqCst) {
                    use_a_new_gate();
                }
            });
        }
        let has_passed = (0..30).all(|_| passes_in_a_child(use_a_new_gate));
        is_done.store(true, Ordering::SeqCst);
        has_passed
    });
    assert!(has_passed);
}

#[test]
fn the_forking_thread_finishes_its_own_call() {
    let gate = new_gate();
    let child = result_of!(Gate_fork_inside(gate, gate.key())).unwrap();
    assert!(finish_child(child, || call!(Gate_touch(gate)).unwrap()));
    c::close(gate);
}
