//! Threads that make, use, close and forget objects at random, and fork now and then.
//!
//! `DLPACK_SEED` repeats each thread's choices.

use std::panic::resume_unwind;
use std::sync::Mutex;
use std::sync::atomic::{AtomicIsize, AtomicUsize, Ordering};
use std::thread;

use dlpack_core::{Error, Tensor, export};

use super::*;
use crate::support::Drops;

const THREADS: usize = 4;
const STEPS: usize = if cfg!(miri) { 40 } else { 3000 };

entry_points! {
    fn Account_new(bool) -> Handle;
    fn Account_pay(Handle, Handle, bool) -> ();
    fn Account_is_steady(Handle, Handle) -> bool;
    fn Account_keep(Handle, *mut Managed) -> ();
    fn Account_raise_kept(Handle) -> ();
    fn raise_all(*const Managed) -> ();
    fn is_level(*const Managed) -> bool;
    close Account as close;
}

static LIVE: AtomicIsize = AtomicIsize::new(0);
/// The sum of the dropped accounts. Payments cancel out, so it ends at 0.
static SETTLED: AtomicIsize = AtomicIsize::new(0);
static GIVEN: AtomicUsize = AtomicUsize::new(0);

#[export]
struct Account {
    balance: isize,
    kept: Option<Tensor>,
    panics_in_drop: bool,
}

impl Drop for Account {
    fn drop(&mut self) {
        LIVE.fetch_sub(1, Ordering::SeqCst);
        SETTLED.fetch_add(self.balance, Ordering::SeqCst);
        if self.panics_in_drop {
            resume_unwind(Box::new("in drop"));
        }
    }
}

#[export]
impl Account {
    pub fn new(panics_in_drop: bool) -> Self {
        LIVE.fetch_add(1, Ordering::SeqCst);
        Self {
            balance: 0,
            kept: None,
            panics_in_drop,
        }
    }

    pub fn pay(&mut self, payee: &mut Self, then_panics: bool) {
        let before = (self.balance, payee.balance);
        thread::yield_now();
        (self.balance, payee.balance) = (before.0 - 1, before.1 + 1);
        if then_panics {
            resume_unwind(Box::new("in a method"));
        }
    }

    pub fn is_steady(&self, other: &Self) -> bool {
        let balances = || std::hint::black_box([self, other]).map(|it| it.balance);
        let before = balances();
        thread::yield_now();
        before == balances()
    }

    pub fn keep(&mut self, tensor: Tensor) {
        self.kept = Some(tensor);
    }

    pub fn raise_kept(&mut self) -> Result<(), Error> {
        (self.kept.iter_mut()).try_for_each(|it| it.as_mut_slice().map(raise_all))
    }
}

/// Meanwhile the values are not level, which a reader would see.
#[export]
fn raise_all(values: &mut [i32]) {
    values[0] += 1;
    thread::yield_now();
    values[1..].iter_mut().for_each(|value| *value += 1);
}

#[export]
fn is_level(values: &[i32]) -> bool {
    let first = values[0];
    thread::yield_now();
    values.iter().all(|&value| value == first)
}

#[track_caller]
fn allow(outcome: Outcome, statuses: &[c_int]) {
    if let Err((status, message)) = outcome {
        let is_stray_panic = status == PANIC && !message.starts_with("panicked: in ");
        assert!(statuses.contains(&status) && !is_stray_panic, "{message}");
    }
}

/// Only this thread passes `array`, but any thread can reach it through an account that keeps it.
fn step(random: &mut fastrand::Rng, handles: &Mutex<Vec<Handle>>, array: &Array, drops: &Drops) {
    // Older handles are forgotten.
    let [one, other] = [(); 2].map(|()| {
        let handles = handles.lock().unwrap();
        handles[random.usize(handles.len().saturating_sub(6)..handles.len())]
    });
    let object_failures = [RELEASED, OVERLAP, PANIC];
    match random.u32(..400) {
        0..40 => {
            let account = result_of!(Account_new(random.bool())).unwrap();
            handles.lock().unwrap().push(account);
        }
        40..90 => c::close(one),
        90..170 => allow(
            call!(Account_pay(one, other, random.bool())),
            &object_failures,
        ),
        170..230 => {
            let outcome = result_of!(Account_is_steady(one, other));
            allow(outcome.map(|it| assert!(it)), &[RELEASED, PANIC]);
        }
        230..240 => {
            GIVEN.fetch_add(1, Ordering::SeqCst);
            let tensor = array.whole().counted_by(drops).into_raw();
            allow(call!(Account_keep(one, tensor)), &object_failures);
        }
        240..300 => allow(call!(Account_raise_kept(one)), &object_failures),
        300..340 => allow(
            lending(array.whole(), |it| call!(raise_all(it))),
            &[OVERLAP],
        ),
        #[cfg(all(unix, not(miri)))]
        340 => assert!(forks::passes_in_a_child(|| {
            let new = result_of!(Account_new(false)).unwrap();
            call!(Account_raise_kept(new)).unwrap();
            allow(
                call!(Account_pay(one, new, false)),
                &[RELEASED, forks::BUSY],
            );
            c::close(new);
        })),
        _ => {
            let outcome = lending(array.whole(), |it| result_of!(is_level(it)));
            allow(outcome.map(|it| assert!(it)), &[OVERLAP]);
        }
    }
}

#[test]
fn values_stay_right_and_everything_is_released_once() {
    let seed = std::env::var("DLPACK_SEED").map_or(fastrand::u64(..), |it| it.parse().unwrap());
    println!("DLPACK_SEED={seed}");
    let mut random = fastrand::Rng::with_seed(seed);
    let (arrays, drops) = ([(); THREADS].map(|()| Array::new()), Drops::default());
    let handles = Mutex::new(vec![result_of!(Account_new(false)).unwrap()]);
    thread::scope(|scope| {
        for array in &arrays {
            let (mut random, handles, drops) = (random.fork(), &handles, &drops);
            scope.spawn(move || (0..STEPS).for_each(|_| step(&mut random, handles, array, drops)));
        }
    });

    handles
        .lock()
        .unwrap()
        .drain(..)
        .for_each(|it| c::close(it));
    assert_eq!(LIVE.load(Ordering::SeqCst), 0);
    assert_eq!(SETTLED.load(Ordering::SeqCst), 0);
    assert_eq!(drops.count(), GIVEN.load(Ordering::SeqCst));
    for array in &arrays {
        lending(array.whole(), |it| {
            call!(raise_all(it)).unwrap();
            assert_eq!(result_of!(is_level(it)), Ok(true));
        });
    }
}
