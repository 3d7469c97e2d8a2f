//! The threads that parallel loops run on.
//!
//! A forked child inherits rayon's global pool without its threads, so work sent there would wait
//! for ever. Such a child gets a pool of its own.

use alloc::boxed::Box;
use core::ptr;
use core::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::sync::OnceLock;

use rayon::iter::plumbing::{Consumer, ProducerCallback, UnindexedConsumer};
use rayon::iter::{IndexedParallelIterator, ParallelIterator};
use rayon::{ThreadPool, ThreadPoolBuilder};

static IS_FORKED: AtomicBool = AtomicBool::new(false);

/// Null or a leaked box. Each fork sets it to null, so a child never waits for its parent's lock.
static CHILD_POOL: AtomicPtr<OnceLock<Option<ThreadPool>>> = AtomicPtr::new(ptr::null_mut());

/// Forks are watched from the moment that this code is loaded, because other code may start the
/// global pool and fork before our first parallel loop.
#[cfg(all(unix, not(miri)))]
#[used]
// SAFETY: the loader calls each function in this section once, and ours only registers a handler.
#[cfg_attr(
    target_vendor = "apple",
    unsafe(link_section = "__DATA,__mod_init_func")
)]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static WATCH_FORKS: extern "C" fn() = {
    type Handler = extern "C" fn();

    // SAFETY: this is POSIX's signature. The handlers are only stored, and a C library that
    // unloads code removes them.
    unsafe extern "C" {
        safe fn pthread_atfork(
            prepare: Handler,
            parent: Handler,
            child: Handler,
        ) -> core::ffi::c_int;
    }

    extern "C" fn do_nothing() {}

    extern "C" fn in_child() {
        IS_FORKED.store(true, Ordering::Relaxed);
        CHILD_POOL.store(ptr::null_mut(), Ordering::Relaxed);
    }

    extern "C" fn watch() {
        pthread_atfork(do_nothing, do_nothing, in_child);
    }

    watch
};

/// The pool to use in place of the global one, or `None` if rayon's own choice has live threads.
fn replacement_pool() -> Option<&'static ThreadPool> {
    if !IS_FORKED.load(Ordering::Relaxed) || rayon::current_thread_index().is_some() {
        return None;
    }
    if CHILD_POOL.load(Ordering::Acquire).is_null() {
        // A thread that loses this race leaks an empty cell.
        let (null, new) = (ptr::null_mut(), Box::into_raw(Box::default()));
        let _ = CHILD_POOL.compare_exchange(null, new, Ordering::AcqRel, Ordering::Acquire);
    }
    // SAFETY: it is a box that is never freed, and only this thread's own fork could reset it.
    let pool = unsafe { &*CHILD_POOL.load(Ordering::Acquire) };
    pool.get_or_init(start_pool).as_ref()
}

/// Returns `None` if the parent had not started the global pool, so that this process could.
fn start_pool() -> Option<ThreadPool> {
    ThreadPoolBuilder::new().build_global().err()?;
    let pool = ThreadPoolBuilder::new().num_threads(rayon::current_num_threads());
    // rayon panics in the same way if it cannot start its global pool.
    Some(
        pool.build()
            .expect("cannot start threads in a forked child"),
    )
}

/// Runs `work` where rayon has threads for it.
fn on_live_threads<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    match replacement_pool() {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

/// A parallel iterator that runs [`on_live_threads`].
pub(super) struct OnLiveThreads<I>(pub(super) I);

impl<I: ParallelIterator> ParallelIterator for OnLiveThreads<I> {
    type Item = I::Item;

    fn drive_unindexed<C: UnindexedConsumer<I::Item>>(self, consumer: C) -> C::Result {
        on_live_threads(|| self.0.drive_unindexed(consumer))
    }

    fn opt_len(&self) -> Option<usize> {
        self.0.opt_len()
    }
}

impl<I: IndexedParallelIterator> IndexedParallelIterator for OnLiveThreads<I> {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn drive<C: Consumer<I::Item>>(self, consumer: C) -> C::Result {
        on_live_threads(|| self.0.drive(consumer))
    }

    /// The callback is not `Send`, so it cannot move to another pool. A producer that is never
    /// split needs no threads.
    fn with_producer<C: ProducerCallback<I::Item>>(self, callback: C) -> C::Output {
        let shortest = replacement_pool().map_or(1, |_| usize::MAX);
        self.0.with_min_len(shortest).with_producer(callback)
    }
}
