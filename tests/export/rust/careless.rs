//! Moves, drops and forks at random on several threads, checking values as it goes.
//!
//! `DLPACK_SEED` repeats each thread's choices.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::{env, mem, thread};

use dlpack_core::Tensor;
use fastrand::Rng;

use crate::fixture::{Counter, Error, choose, dot, fail, last_given, live, ramp, swallow, trade};

const THREADS: u64 = 4;
const STEPS: usize = 1500;

/// A counter with the value that it should have, and a tensor of 0, 1 and 2.
struct Item {
    counter: Counter,
    value: i64,
    tensor: Tensor,
}

impl Item {
    fn new() -> Self {
        Self {
            counter: Counter::new(0).unwrap(),
            value: 0,
            tensor: ramp(1).unwrap(),
        }
    }

    fn check(&mut self) {
        self.value += 1;
        assert_eq!(self.counter.add(1), Ok(self.value));
        let numbers = self.tensor.as_slice().unwrap();
        assert_eq!(dot(numbers, numbers), Ok(5.));
    }

    fn take_tensor(&mut self) -> Tensor {
        mem::replace(&mut self.tensor, ramp(1).unwrap())
    }
}

/// `shared` is at 1, and is read by all threads.
fn work(mut random: Rng, shared: &Counter, next: &Sender<Item>, received: &Receiver<Item>) {
    let mut items = [(); 4].map(|()| Item::new());
    for _ in 0..STEPS {
        let item = &mut items[random.usize(..4)];
        match random.u8(..12) {
            0 => *item = received.try_recv().unwrap_or_else(|_| Item::new()),
            // The next thread may have ended, and then the item is dropped here.
            1 => drop(next.send(mem::replace(item, Item::new()))),
            2 => {
                let tensor = item.take_tensor();
                item.counter.keep(random.bool().then_some(tensor)).unwrap();
            }
            3 => {
                // 0 gives the tensor back, 1 drops it, and 2 panics.
                let index = random.i32(0..3);
                let chosen = choose(item.take_tensor(), &[index], None);
                assert_eq!(chosen.is_err(), index == 2);
                if let Ok(Some(tensor)) = chosen {
                    item.tensor = tensor;
                }
            }
            4 => {
                item.counter.absorb(shared).unwrap();
                item.value += 1;
            }
            5 => {
                let dropped = mem::replace(item, Item::new());
                catch_unwind(AssertUnwindSafe(|| resume_unwind(Box::new(dropped)))).unwrap_err();
            }
            6 => {
                let (letter, count) = (random.lowercase().to_string(), random.usize(1..1200));
                let message = fail(&letter, count).unwrap_err().to_string();
                assert_eq!(message, letter.repeat(count));
            }
            7 => drop(item.counter.explode().unwrap_err()),
            8 => {
                let items = Vec::from_iter((0..random.u8(1..4)).map(|_| (item.take_tensor(), [0])));
                item.tensor = last_given(items).unwrap().unwrap();
            }
            9 => call_back(&mut random, item),
            10 => {
                // The library goes on after this panic, and its caller must not.
                let panic = catch_unwind(|| swallow(|| resume_unwind(Box::new(7u8))));
                assert_eq!(panic.unwrap_err().downcast_ref(), Some(&7u8));
            }
            _ if random.u8(..20) == 0 => in_child(|| {
                item.check();
                *item = Item::new();
                item.check();
            }),
            _ => {}
        }
        item.check();
    }
}

/// The callback keeps or drops what it gets, and then returns, fails or panics.
fn call_back(random: &mut Rng, item: &mut Item) {
    let (ending, own) = (random.u8(..3), Error::other("its own"));
    let callback = |counter, tensor| {
        if random.bool() {
            (item.counter, item.value) = (counter, 5);
        }
        match ending {
            0 => Ok(mem::replace(&mut item.tensor, tensor)),
            1 => Err(own.clone()),
            _ => resume_unwind(Box::new(tensor)),
        }
    };
    match (ending, catch_unwind(AssertUnwindSafe(|| trade(callback)))) {
        (0, Ok(Ok(tensor))) => item.tensor = tensor,
        (1, Ok(Err(error))) => assert_eq!(error, own),
        (2, Err(payload)) => item.tensor = *payload.downcast().unwrap(),
        other => panic!("{other:?}"),
    }
}

#[cfg(unix)]
fn in_child(body: impl FnOnce()) {
    unsafe extern "C" {
        fn fork() -> i32;
        fn waitpid(child: i32, outcome: &mut i32, options: i32) -> i32;
        safe fn alarm(seconds: u32) -> u32;
        safe fn _exit(code: i32) -> !;
    }

    // SAFETY: the child uses only the allocator, which C libraries keep usable, and the library.
    let child = unsafe { fork() };
    if child == 0 {
        // A hang ends as a failure.
        alarm(120);
        _exit(catch_unwind(AssertUnwindSafe(body)).is_err().into());
    }
    let mut outcome = -1;
    // SAFETY: it writes one `int`.
    assert_eq!(unsafe { waitpid(child, &mut outcome, 0) }, child);
    assert_eq!(outcome, 0);
}

#[cfg(not(unix))]
fn in_child(_: impl FnOnce()) {}

pub(crate) fn run() {
    let seed = env::var("DLPACK_SEED").map_or(fastrand::u64(..), |it| it.parse().unwrap());
    eprintln!("DLPACK_SEED={seed}");
    let shared = Counter::new(1).unwrap();
    let (mut senders, receivers): (Vec<_>, Vec<_>) = (0..THREADS).map(|_| channel()).unzip();
    senders.rotate_left(1);
    thread::scope(|scope| {
        for (at, (next, received)) in (0..).zip(senders.into_iter().zip(receivers)) {
            let (random, shared) = (Rng::with_seed(at ^ seed), &shared);
            scope.spawn(move || work(random, shared, &next, &received));
        }
    });
    drop(shared);
    assert_eq!(live(), Ok(0));
}
