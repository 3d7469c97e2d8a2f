//! A mutex that a fork never leaves locked.
//!
//! A child process has only the thread that forked. So that thread takes every such mutex just
//! before the fork, and releases them in both processes afterwards.

use core::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// No other lock is taken while it is held, and no code of the host's or the user's runs.
pub(crate) struct Lock<T> {
    mutex: Mutex<T>,
    is_enrolled: AtomicBool,
    #[cfg_attr(any(not(unix), miri), expect(dead_code))]
    in_child: fn(&mut T),
}

impl<T: Send> Lock<T> {
    pub(crate) const fn new(value: T) -> Self {
        Self::repaired_by(value, |_| {})
    }

    /// `in_child` runs in each forked child, to undo what the threads that are gone had started.
    pub(crate) const fn repaired_by(value: T, in_child: fn(&mut T)) -> Self {
        Self {
            mutex: Mutex::new(value),
            is_enrolled: AtomicBool::new(false),
            in_child,
        }
    }

    #[inline]
    pub(crate) fn lock(&'static self) -> MutexGuard<'static, T> {
        // A `Once` would hang a child that was forked while another thread was running it.
        if !self.is_enrolled.load(Ordering::Acquire) {
            fork::enroll(self);
        }
        lock(&self.mutex)
    }
}

/// Nothing here leaves a lock's data half changed, so poison means nothing.
#[inline]
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(all(unix, not(miri)))]
mod fork {
    use alloc::boxed::Box;
    use alloc::vec::Vec;
    use core::cell::RefCell;
    use core::ffi::c_int;
    use core::mem::{self, ManuallyDrop};
    use core::sync::atomic::{AtomicBool, Ordering};
    use std::sync::Mutex;

    use super::{Lock, lock};

    /// Holds one mutex. Dropping it unlocks that, and calling it repairs the data first.
    type Guard = Box<dyn FnOnce()>;

    trait Enrolled: Sync {
        fn hold(&'static self) -> Guard;
    }

    impl<T: Send> Enrolled for Lock<T> {
        fn hold(&'static self) -> Guard {
            let mut guard = lock(&self.mutex);
            Box::new(move || (self.in_child)(&mut guard))
        }
    }

    static ENROLLED: Mutex<Vec<&'static dyn Enrolled>> = Mutex::new(Vec::new());

    std::thread_local! {
        /// It is empty outside a fork, and a destructor would keep the library from being unloaded.
        static GUARDS: RefCell<ManuallyDrop<Vec<Guard>>> =
            const { RefCell::new(ManuallyDrop::new(Vec::new())) };
    }

    type Handler = extern "C" fn();

    // SAFETY: this is POSIX's signature, and the handlers are only stored. A C library that unloads
    // code removes that code's handlers.
    unsafe extern "C" {
        safe fn pthread_atfork(prepare: Handler, parent: Handler, child: Handler) -> c_int;
    }

    #[cold]
    pub(super) fn enroll<T: Send>(new: &'static Lock<T>) {
        static HAS_HANDLERS: AtomicBool = AtomicBool::new(false);
        // Threads that race here each add the handlers, which do nothing when they run again.
        if !HAS_HANDLERS.load(Ordering::Acquire) {
            pthread_atfork(before_fork, in_parent, in_child);
            HAS_HANDLERS.store(true, Ordering::Release);
        }
        let mut enrolled = lock(&ENROLLED);
        if !new.is_enrolled.swap(true, Ordering::Release) {
            enrolled.push(new);
        }
    }

    extern "C" fn before_fork() {
        GUARDS.with_borrow_mut(|guards| {
            if guards.is_empty() {
                let enrolled = lock(&ENROLLED);
                guards.extend(enrolled.iter().map(|it| it.hold()));
                guards.push(Box::new(move || drop(enrolled)));
            }
        });
    }

    extern "C" fn in_parent() {
        drop(take_guards());
    }

    extern "C" fn in_child() {
        take_guards().into_iter().for_each(|repair| repair());
    }

    fn take_guards() -> Vec<Guard> {
        GUARDS.with_borrow_mut(|guards| mem::take(&mut **guards))
    }
}

#[cfg(any(not(unix), miri))]
mod fork {
    pub(super) fn enroll<T>(new: &super::Lock<T>) {
        new.is_enrolled.store(true, super::Ordering::Release);
    }
}
