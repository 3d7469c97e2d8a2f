//! The objects that callers hold handles to.
//!
//! A handle is a key in a table and never an address, so no value of it is unsafe to pass. A call
//! keeps its objects alive, so one that is closed in mid-call is dropped when the call ends.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use core::any::Any;
use core::hash::BuildHasher;
use core::ptr;
use std::hash::RandomState;

use dlpack_convention::Status;

use super::failure::Failure;
use crate::memory::lock::Lock;

/// What C declares as a pointer to an opaque struct.
pub type Handle = *const Opaque;

#[derive(Debug)]
pub enum Opaque {}

/// Dropping one never panics.
pub(super) type Object = Arc<dyn Any + Send + Sync>;

struct Table {
    objects: BTreeMap<usize, Object>,
    /// Keys count up from here. It is random, so that no other library has the same ones.
    first_key: usize,
    keys_used: u64,
}

static TABLE: Lock<Table> = Lock::new(Table {
    objects: BTreeMap::new(),
    first_key: 0,
    keys_used: 0,
});

impl Table {
    fn next_key(&mut self) -> usize {
        if self.keys_used == 0 {
            // Positive as a signed number, and not low, which some garbage collectors take for a bug.
            let random = RandomState::new().hash_one(ptr::from_ref(self)) as usize;
            self.first_key = (random >> 2) | (1 << (usize::BITS - 2));
        }
        // Keys come round again only on a 32-bit system.
        loop {
            let key = self.first_key.wrapping_add(self.keys_used as usize);
            self.keys_used += 1;
            if key != 0 && !self.objects.contains_key(&key) {
                return key;
            }
        }
    }

    fn has_used(&self, key: usize) -> bool {
        (key.wrapping_sub(self.first_key) as u64) < self.keys_used
    }
}

pub(super) fn insert(object: Object) -> Handle {
    let mut table = TABLE.lock();
    let key = table.next_key();
    table.objects.insert(key, object);
    ptr::without_provenance(key)
}

/// The object behind a handle, which must be of the class `name`.
pub(super) fn get<T: Any + Send + Sync>(handle: Handle, name: &str) -> Result<Arc<T>, Failure> {
    let object = TABLE.lock().objects.get(&handle.addr()).cloned();
    let (status, found) = match object.map(Arc::downcast) {
        Some(Ok(object)) => return Ok(object),
        Some(Err(_)) => (Status::Mismatch, "one of another type"),
        None if handle.is_null() => (Status::Malformed, "null"),
        None if TABLE.lock().has_used(handle.addr()) => (Status::Released, "one that is closed"),
        None => (Status::Mismatch, "one that this library did not make"),
    };
    let message = alloc::format!("expected a handle to `{name}`, got {found}");
    Err(Failure::new(status, message))
}

/// Closes a handle. It does nothing with one that is null, closed or another library's.
pub fn free_object(handle: Handle) {
    let object = TABLE.lock().objects.remove(&handle.addr());
    // The lock is free by now, so the object's drop can call the library.
    drop(object);
}
