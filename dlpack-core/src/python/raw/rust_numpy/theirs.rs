//! Entering our ndarray arguments in a table that rust-numpy has published.
//!
//! That table would refuse some of our own pairs, such as two blocks of columns. So all our arguments
//! with the same root array have one entry there, which covers them all. Our registry checks them
//! against each other.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::ops::Range;

use pyo3::Borrowed;
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;

use super::{GRANTED, Table};
use crate::memory::lock::Lock;
use crate::python::borrows::Access;
use crate::python::raw::argument::ReleaseHook;
use crate::python::raw::numpy::Numpy;

/// By the address of the root, which is how rust-numpy groups its borrows.
///
/// Under this lock, arrays are made but none is dropped, as that could run Python code.
static GROUPS: Lock<BTreeMap<usize, Group>> = Lock::new(BTreeMap::new());

/// Up to this many members, a group's entry is worked out anew on each change. A larger group's entry
/// only grows, so that keeping many parts of one array takes linear time.
const FEW_MEMBERS: usize = 32;

#[derive(Clone, Copy)]
pub(in crate::python) struct TheirTable {
    pub(super) table: &'static Table,
    pub(super) numpy: &'static Numpy,
}

/// A borrow as the table sees it.
struct Entry {
    /// The table finds the borrow again by this array's layout, so no other code may have the array.
    array: Py<PyAny>,
    addresses: Range<usize>,
    access: Access,
}

#[derive(Default)]
struct Group {
    /// Our live arguments, by the address of their entry's array.
    members: BTreeMap<usize, Entry>,
    /// What is in the table for them.
    entered: Option<Entry>,
}

/// Takes an argument out of its group when it is dropped.
struct Membership {
    table: TheirTable,
    root: usize,
    key: usize,
}

impl TheirTable {
    /// Keeps rust-numpy from a conflicting borrow of `array` until the result is dropped.
    #[cold]
    pub(in crate::python) fn enter(
        self,
        array: Borrowed<'_, '_, PyAny>,
        access: Access,
    ) -> PyResult<ReleaseHook> {
        let (py, footprint) = (array.py(), self.numpy.footprint(&array)?);
        let Some(footprint) = footprint.filter(|it| !it.addresses().is_empty()) else {
            return Ok(Box::new(()));
        };
        let member = Entry {
            // SAFETY: only an ndarray has a footprint.
            array: unsafe { self.numpy.private_view(&array) }?.unbind(),
            addresses: footprint.addresses(),
            // Writing to a read-only array is refused later, in better words.
            access: if footprint.is_writable {
                access
            } else {
                Access::Read
            },
        };
        let (root, key) = (self.numpy.root_of(&array), member.array.as_ptr().addr());
        // If the argument is refused, dropping this puts the group back as it was.
        let membership = Box::new(Membership {
            table: self,
            root,
            key,
        });
        let mut spent = Vec::new();
        let mut groups = GROUPS.lock();
        let group = groups.entry(root).or_default();
        group.members.insert(key, member);
        let is_granted = self.update(py, group, Some(key), &mut spent);
        drop(groups);
        match is_granted? {
            true => Ok(membership),
            false => Err(in_use(access)),
        }
    }

    /// Replaces the group's entry by one for its present members. If the table refuses that one, the
    /// old entry stays. What is no longer needed goes to `spent`.
    fn update(
        self,
        py: Python<'_>,
        group: &mut Group,
        newest: Option<usize>,
        spent: &mut Vec<Entry>,
    ) -> PyResult<bool> {
        let wanted = match &group.entered {
            Some(entered) if group.members.len() > FEW_MEMBERS => {
                let newest = newest.map(|key| &group.members[&key]);
                self.cover(py, [entered].into_iter().chain(newest))?
            }
            _ => self.cover(py, group.members.values())?,
        };
        let old = group.entered.take();
        old.iter().for_each(|old| self.release(py, old));
        let is_granted = wanted
            .as_ref()
            .is_none_or(|wanted| self.acquire(py, wanted));
        let (kept, unused) = if is_granted {
            (wanted, old)
        } else {
            (old, wanted)
        };
        spent.extend(unused);
        match kept {
            Some(old) if !is_granted && !self.acquire(py, &old) => spent.push(old),
            kept => group.entered = kept,
        }
        Ok(is_granted)
    }

    /// One entry for all the parts: the only part itself, or else every byte from the first to the last.
    fn cover<'a>(
        self,
        py: Python<'_>,
        mut parts: impl Iterator<Item = &'a Entry>,
    ) -> PyResult<Option<Entry>> {
        let Some(first) = parts.next() else {
            return Ok(None);
        };
        let (mut addresses, mut access) = (first.addresses.clone(), first.access);
        let mut is_alone = true;
        for part in parts {
            is_alone = false;
            addresses.start = addresses.start.min(part.addresses.start);
            addresses.end = addresses.end.max(part.addresses.end);
            if part.access == Access::Write {
                access = Access::Write;
            }
        }
        let mut array = first.array.bind(py).clone();
        if !is_alone {
            // SAFETY: only the table gets this array, and it reads no elements.
            array = unsafe { self.numpy.bytes_at(array, addresses.clone()) }?;
        }
        let array = array.unbind();
        Ok(Some(Entry {
            array,
            addresses,
            access,
        }))
    }

    fn acquire(self, _: Python<'_>, entry: &Entry) -> bool {
        let acquire = match entry.access {
            Access::Read => self.table.acquire,
            Access::Write => self.table.acquire_mut,
        };
        // SAFETY: the thread is attached, the state is the table's, and the array is a live ndarray.
        unsafe { acquire(self.table.state, entry.array.as_ptr()) == GRANTED }
    }

    /// `entry` was acquired, and has not been released since.
    fn release(self, _: Python<'_>, entry: &Entry) {
        let release = match entry.access {
            Access::Read => self.table.release,
            Access::Write => self.table.release_mut,
        };
        // SAFETY: as for `acquire`. The array is private, so its layout is what it was then.
        unsafe { release(self.table.state, entry.array.as_ptr()) }
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        Python::try_attach(|py| {
            let mut spent = Vec::new();
            let mut groups = GROUPS.lock();
            let group = groups.entry(self.root).or_default();
            spent.extend(group.members.remove(&self.key));
            // If the entry cannot be narrowed, the old one still covers the other members.
            let narrowed = self.table.update(py, group, None, &mut spent);
            if group.members.is_empty() {
                groups.remove(&self.root);
            }
            drop(groups);
            drop((spent, narrowed));
        });
    }
}

fn in_use(access: Access) -> PyErr {
    PyBufferError::new_err(match access {
        Access::Read => {
            "cannot read the array: rust-numpy holds a mutable view over the same memory; pass a copy"
        }
        Access::Write => {
            "cannot write to the array: rust-numpy holds a view over the same memory; pass a copy"
        }
    })
}
