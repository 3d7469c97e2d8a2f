//! Parallel loops run in a forked child, which has none of its parent's threads.

use std::ffi::{c_int, c_uint};
use std::panic::catch_unwind;
use std::process::Command;

use dlpack_core::shape::Rank;
use dlpack_core::{IntoDLTensor, Zip};
use rayon::prelude::*;

// SAFETY: these are POSIX's signatures.
unsafe extern "C" {
    fn fork() -> c_int;
    fn waitpid(child: c_int, status: *mut c_int, options: c_int) -> c_int;
    safe fn alarm(seconds: c_uint) -> c_uint;
    safe fn _exit(status: c_int) -> !;
}

/// Turns a hang into a failure.
const PATIENCE_SECONDS: c_uint = 60;

/// Runs `check` in a child. The process has no other threads than rayon's.
fn passes_in_a_child(check: fn()) {
    // SAFETY: the child only runs `check`, and ends without returning to the test harness.
    let child = unsafe { fork() };
    if child == 0 {
        alarm(PATIENCE_SECONDS);
        _exit(catch_unwind(check).is_err().into());
    }
    let mut status = -1;
    // SAFETY: `status` is an `int` that may be written.
    assert_eq!(unsafe { waitpid(child, &raw mut status, 0) }, child);
    assert_eq!(status, 0, "the child hung or failed");
}

fn use_every_entry_point() {
    let mut table = vec![[1u32; 4]; 100].into_dltensor().unwrap();
    let mut view = table.view_mut::<u32, Rank<2>>().unwrap();
    Zip::from(&mut view).par_for_each(|value| *value += 1);
    (view.rows_mut().into_par_iter()).for_each(|mut row| row[[0]] += 1);
    (view.axis_iter_mut(1).into_par_iter().enumerate())
        .for_each(|(at, mut column)| column.map_inplace(|value| *value += at as u32));
    let doubled = Zip::from(&view).par_map_collect(|value| 2 * value).unwrap();
    assert_eq!(
        doubled.as_slice::<u32>().unwrap(),
        [6, 6, 8, 10].repeat(100)
    );

    let rows = || view.rows().into_par_iter();
    assert_eq!(rows().map(|row| row.sum()).sum::<u32>(), 1500);
    assert_eq!(Vec::from_par_iter(rows().map(|row| row.sum())), [15; 100]);
    assert_eq!(rows().flat_map(|row| row.to_vec().unwrap()).count(), 400);
    let mut sums = [0; 100];
    (sums.par_iter_mut().zip(rows())).for_each(|(sum, row)| *sum = row.sum());
    assert_eq!(sums, [15; 100]);
}

/// Runs the test `name` again in a process of its own, so that no other test's lock is held at the
/// fork, and no other test has started rayon. There it runs `check`.
fn alone(name: &str, check: fn()) {
    const MARK: &str = "DLPACK_TEST_IS_ALONE";
    if std::env::var_os(MARK).is_some() {
        return check();
    }
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", &format!("computing::forks::{name}")])
        .env(MARK, "1")
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("ok. 1 passed"), "{printed}");
}

#[test]
fn in_a_child_and_its_own_child() {
    alone("in_a_child_and_its_own_child", || {
        use_every_entry_point();
        passes_in_a_child(|| {
            use_every_entry_point();
            passes_in_a_child(use_every_entry_point);
        });
        use_every_entry_point();
    });
}

#[test]
fn after_other_code_has_started_rayon() {
    alone("after_other_code_has_started_rayon", || {
        assert_eq!((0..100).into_par_iter().sum::<i32>(), 4950);
        passes_in_a_child(use_every_entry_point);
    });
}

#[test]
fn a_child_keeps_the_number_of_threads_and_the_caller_s_pool() {
    fn assert_runs_on(threads: usize) {
        Zip::from(&[0; 8]).par_for_each(|_| assert_eq!(rayon::current_num_threads(), threads));
    }
    alone(
        "a_child_keeps_the_number_of_threads_and_the_caller_s_pool",
        || {
            let global = rayon::ThreadPoolBuilder::new().num_threads(3);
            global.build_global().unwrap();
            passes_in_a_child(|| {
                assert_runs_on(3);
                let own = rayon::ThreadPoolBuilder::new().num_threads(5);
                own.build().unwrap().install(|| assert_runs_on(5));
            });
        },
    );
}
