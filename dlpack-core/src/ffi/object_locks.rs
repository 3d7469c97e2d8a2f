//! A reader-writer lock for each object, all in one table so that a forked child can repair them.
//!
//! A call locks its objects in the order of their addresses, so calls cannot deadlock. Each object
//! has its own queue, of which only the first call is ever woken. Other calls may overtake that one
//! until its thread runs, or a busy object would cost a context switch for every call. If it then
//! has to sleep again, nothing else overtakes it, so no call starves.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::num::NonZero;
use core::{mem, ptr};
use std::sync::{Condvar, MutexGuard, PoisonError};

use dlpack_convention::Status;

use super::failure::Failure;
use crate::memory::lock::Lock;

/// One argument's borrow of an object.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub(super) address: usize,
    pub(super) is_exclusive: bool,
}

/// The address of an object that cannot be locked, and why.
pub(super) type Refusal = (usize, Failure);

type CallId = NonZero<u64>;

/// A call that has an object locked.
struct Holder {
    call: CallId,
    /// `None` in a forked child, for a thread that did not come along.
    thread: Option<usize>,
    request: Request,
}

struct Waiter {
    call: CallId,
    request: Request,
    wake: Arc<Condvar>,
}

#[derive(Default)]
struct Queue {
    /// Never empty.
    waiters: VecDeque<Waiter>,
    first: FirstWaiter,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum FirstWaiter {
    #[default]
    Asleep,
    /// It has been woken, and its thread has not run yet.
    Waking,
    /// It woke to find the object taken, and is next.
    Overtaken,
}

struct Table {
    /// In the order of their objects' addresses.
    holders: Vec<Holder>,
    /// By the object's address.
    queues: BTreeMap<usize, Queue>,
    last_call: CallId,
}

static TABLE: Lock<Table> = Lock::repaired_by(
    Table {
        holders: Vec::new(),
        queues: BTreeMap::new(),
        last_call: CallId::MIN,
    },
    Table::forget_other_threads,
);

impl Table {
    fn holders_of(&self, address: usize) -> impl Iterator<Item = &Holder> {
        let from_there = self.holders[self.position_of(address)..].iter();
        from_there.take_while(move |it| it.request.address == address)
    }

    fn position_of(&self, address: usize) -> usize {
        (self.holders).partition_point(|it| it.request.address < address)
    }

    fn is_free_for(&self, request: Request) -> bool {
        self.holders_of(request.address)
            .all(|it| !it.request.is_exclusive && !request.is_exclusive)
    }

    fn may_skip_queue(&self, address: usize) -> bool {
        (self.queues.get(&address)).is_none_or(|queue| queue.first == FirstWaiter::Waking)
    }

    #[cold]
    fn check_may_wait(&self, request: Request, is_nested: bool) -> Result<(), Refusal> {
        let message = if (self.holders_of(request.address)).any(|it| it.thread.is_none()) {
            "another thread was using the object when this process was forked; make a new one"
        } else if is_nested {
            "the object is in use, and a call made inside another cannot wait"
        } else {
            return Ok(());
        };
        Err((request.address, Failure::new(Status::Busy, message)))
    }

    /// Wakes the first call that waits for this object, if it can have it now.
    #[inline(always)]
    fn wake_first(&mut self, address: usize) {
        let Some(queue) = self.queues.get(&address) else {
            return;
        };
        if queue.first != FirstWaiter::Waking && self.is_free_for(queue.waiters[0].request) {
            let queue = self.queue(address);
            queue.waiters[0].wake.notify_one();
            if queue.first == FirstWaiter::Asleep {
                queue.first = FirstWaiter::Waking;
            }
        }
    }

    fn queue(&mut self, address: usize) -> &mut Queue {
        self.queues.entry(address).or_default()
    }

    /// Their objects stay locked for good: a method may have left one half changed, or be holding
    /// a mutex inside it. Those threads' references keep the addresses from being used again.
    fn forget_other_threads(&mut self) {
        for holder in &mut self.holders {
            if holder.thread != Some(this_thread()) {
                holder.thread = None;
                holder.request.is_exclusive = true;
            }
        }
        // Destroying a condition variable that has waiters can block.
        mem::forget(mem::take(&mut self.queues));
    }
}

/// Joins the object's queue, and leaves it once the object is free for `request`.
#[cold]
fn wait(mut table: MutexGuard<'_, Table>, call: CallId, request: Request) -> MutexGuard<'_, Table> {
    let wake = Arc::new(Condvar::new());
    table.queue(request.address).waiters.push_back(Waiter {
        call,
        request,
        wake: wake.clone(),
    });
    loop {
        table = wake.wait(table).unwrap_or_else(PoisonError::into_inner);
        let is_free = table.is_free_for(request);
        let queue = table.queue(request.address);
        if queue.waiters[0].call != call {
            continue;
        }
        if !is_free {
            queue.first = FirstWaiter::Overtaken;
            continue;
        }
        queue.first = FirstWaiter::Asleep;
        queue.waiters.pop_front();
        if queue.waiters.is_empty() {
            table.queues.remove(&request.address);
        }
        return table;
    }
}

/// The locks of one call. While it lives, no other call gets a conflicting borrow of its objects.
#[derive(Debug)]
pub(super) struct ObjectLocks {
    call: CallId,
}

impl ObjectLocks {
    /// Waits for each object. The requests are in the order of their addresses, one for each.
    ///
    /// A call that starts inside another, as from a callback, could be waiting for itself.
    /// It is refused instead.
    pub(super) fn acquire(requests: &[Request]) -> Result<Self, Refusal> {
        let thread = Some(this_thread());
        // Declared before `table`, so that a failure unlocks the table before this is dropped.
        let locks;
        let mut table = TABLE.lock();
        let is_nested = table.holders.iter().any(|it| it.thread == thread);
        let call = table.last_call.saturating_add(1);
        table.last_call = call;
        locks = Self { call };

        for &request in requests {
            let address = request.address;
            let must_wait =
                !table.is_free_for(request) || !(is_nested || table.may_skip_queue(address));
            if must_wait {
                table.check_may_wait(request, is_nested)?;
                table = wait(table, call, request);
            }
            let holder = Holder {
                call,
                thread,
                request,
            };
            let position = table.position_of(address);
            table.holders.insert(position, holder);
            if must_wait {
                // A reader lets the next one in beside it.
                table.wake_first(address);
            }
        }
        Ok(locks)
    }
}

impl Drop for ObjectLocks {
    #[inline(always)]
    fn drop(&mut self) {
        unlock(self.call);
    }
}

fn unlock(call: CallId) {
    let mut table = TABLE.lock();
    if table.queues.is_empty() {
        return table.holders.retain(|it| it.call != call);
    }
    for holder in Vec::from_iter(table.holders.extract_if(.., |it| it.call == call)) {
        table.wake_first(holder.request.address);
    }
}

/// Unlike `thread::current`, this allocates nothing on a foreign thread and works as one exits.
fn this_thread() -> usize {
    std::thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| ptr::from_ref(mark).addr())
}
