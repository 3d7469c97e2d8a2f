//! Letting go of Python's objects from any thread, without ever waiting for the GIL.
//!
//! The thread that drops a given tensor may hold a lock that the GIL's holder is waiting for. So it
//! only queues the object. The queue is emptied when a call returns, when a result or an object is
//! released, and otherwise by a pending call on the main thread.

use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::{c_int, c_void};
use core::sync::atomic::{AtomicBool, Ordering};
use core::{mem, ptr};

use super::api::{self, Raw};
use super::object::{Object, Python};
use crate::memory::lock::Lock;

/// A strong reference that is only carried from one attached thread to another.
struct Carried(Raw);

// SAFETY: nothing uses the object until an attached thread takes it from the queue.
unsafe impl Send for Carried {}

struct Queue {
    objects: Vec<Carried>,
    /// False in a subinterpreter, which makes no pending calls, and once Python is shutting down.
    can_schedule: bool,
    is_scheduled: bool,
    /// How many threads are inside `Py_AddPendingCall`, which crashes once Python has gone.
    schedulers: usize,
}

/// The objects of one interpreter that wait to be released.
pub(super) struct Releases {
    queue: Lock<Queue>,
    /// It is set under the lock, and lets most calls skip that.
    has_objects: AtomicBool,
}

/// A reference that can be dropped on any thread, and at any time.
pub(super) struct Keeper(Option<Carried>, &'static Releases);

impl Drop for Keeper {
    fn drop(&mut self) {
        if let Some(object) = self.0.take() {
            self.1.push(object);
        }
    }
}

impl Releases {
    pub(super) fn new(is_main_interpreter: bool) -> Self {
        let queue = Queue {
            objects: Vec::new(),
            can_schedule: is_main_interpreter,
            is_scheduled: false,
            schedulers: 0,
        };
        let in_child = |queue: &mut Queue| (queue.is_scheduled, queue.schedulers) = (false, 0);
        Self {
            queue: Lock::repaired_by(queue, in_child),
            has_objects: AtomicBool::new(false),
        }
    }

    pub(super) fn keeper_of(&'static self, object: Object) -> Keeper {
        Keeper(Some(Carried(object.into_raw())), self)
    }

    fn push(&'static self, object: Carried) {
        unsafe extern "C" fn on_main_thread(releases: *mut c_void) -> c_int {
            // SAFETY: this is the static below, and Python makes pending calls attached.
            let (releases, py): (&Releases, _) =
                unsafe { (&*releases.cast(), Python::assume_attached()) };
            releases.queue.lock().is_scheduled = false;
            releases.flush(py);
            0
        }

        let mut queue = self.queue.lock();
        queue.objects.push(object);
        self.has_objects.store(true, Ordering::Relaxed);
        if !queue.can_schedule || mem::replace(&mut queue.is_scheduled, true) {
            return;
        }
        queue.schedulers += 1;
        drop(queue);
        let this = ptr::from_ref(self).cast_mut().cast();
        // SAFETY: it needs no attachment, and `stop_scheduling` keeps Python running until it returns.
        let has_failed = unsafe { api::Py_AddPendingCall(on_main_thread, this) } != 0;
        let mut queue = self.queue.lock();
        queue.schedulers -= 1;
        queue.is_scheduled &= !has_failed;
    }

    /// Releases what has been queued.
    #[inline(always)]
    pub(super) fn flush(&'static self, py: Python) {
        if self.has_objects.load(Ordering::Relaxed) {
            self.release_all(py);
        }
    }

    #[cold]
    fn release_all(&'static self, _: Python) {
        std::thread_local!(static IS_RELEASING: Cell<bool> = const { Cell::new(false) });

        // A result can keep an argument that is itself a result. The outermost loop releases the
        // whole chain, which would otherwise overflow the stack.
        if IS_RELEASING.replace(true) {
            return;
        }
        while let Some(Carried(object)) = self.pop() {
            // SAFETY: the thread is attached to the object's interpreter, and the reference is ours.
            drop(unsafe { Object::from_new(object) });
        }
        IS_RELEASING.set(false);
    }

    fn pop(&'static self) -> Option<Carried> {
        let mut queue = self.queue.lock();
        let object = queue.objects.pop();
        (self.has_objects).store(!queue.objects.is_empty(), Ordering::Relaxed);
        object
    }

    /// For `atexit`. An object that is queued after the last call is never released.
    pub(super) fn stop_scheduling(&'static self, py: Python) {
        self.queue.lock().can_schedule = false;
        py.detached(|| {
            while self.queue.lock().schedulers > 0 {
                std::thread::yield_now();
            }
        });
        self.flush(py);
    }
}
