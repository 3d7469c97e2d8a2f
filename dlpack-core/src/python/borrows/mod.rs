//! The table of the memory that Rust has borrowed from Python, and whether a new borrow conflicts.
//!
//! The first few borrows sit in slots, which are searched in turn and keep their allocations. The
//! rest are indexed, so that a module can keep any number of tensors.

use alloc::vec::Vec;
use core::num::NonZero;
use core::sync::atomic::{AtomicBool, Ordering};
use std::sync::MutexGuard;

pub(super) use crate::layout::borrows::Access;
use crate::layout::borrows::{Held, Index};
use crate::layout::region::Region;
use crate::memory::lock::Lock;

const SLOT_COUNT: usize = 32;
/// Borrows that may last take only the first few, since every new one looks at each taken slot.
const LASTING_SLOT_COUNT: usize = 4;

/// How long a borrow is likely to be held. It affects only speed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Term {
    Call,
    Open,
}

/// Names one borrow.
pub(super) struct Token(pub(super) NonZero<usize>);

pub(super) struct Table {
    slots: Vec<Held>,
    /// Every slot from here on is free.
    slots_in_use: usize,
    index: Index,
}

static TABLE: Lock<Table> = Lock::new(Table {
    slots: Vec::new(),
    slots_in_use: 0,
    index: Index::new(),
});

/// Outside the table, so that a slot is released without the lock. It is set only under it.
static IS_TAKEN: [AtomicBool; SLOT_COUNT] = [const { AtomicBool::new(false) }; SLOT_COUNT];

#[inline(always)]
pub(super) fn table() -> MutexGuard<'static, Table> {
    TABLE.lock()
}

impl Table {
    /// Records a borrow, unless it overlaps another and one of them writes. It gives the address of a
    /// copy of the shape, followed by the strides, which lasts until [`release`].
    #[inline(always)]
    pub(super) fn acquire(
        &mut self,
        region: Region<'_>,
        access: Access,
        term: Term,
    ) -> Option<(Token, *const i64)> {
        let (mut in_use, mut gap) = (0, None);
        for (position, slot) in self.slots[..self.slots_in_use].iter().enumerate() {
            if !IS_TAKEN[position].load(Ordering::Acquire) {
                gap = gap.or(Some(position));
            } else if slot.conflicts_with(region, access) {
                return None;
            } else {
                in_use = position + 1;
            }
        }
        if !self.index.is_empty() && self.index.conflicts_with(region, access) {
            return None;
        }

        let position = gap.unwrap_or(in_use);
        let (number, held) = if position < slot_count(term) {
            match self.slots.get_mut(position) {
                Some(slot) => slot.assign(region, access),
                None => self.slots.push(Held::new(region, access)),
            }
            IS_TAKEN[position].store(true, Ordering::Relaxed);
            self.slots_in_use = in_use.max(position + 1);
            (position, &self.slots[position])
        } else {
            let (id, held) = self.index.insert(region, access);
            (SLOT_COUNT + id, held)
        };
        let token = Token(NonZero::<usize>::MIN.saturating_add(number));
        Some((token, held.region().axes.shape.as_ptr()))
    }
}

fn slot_count(term: Term) -> usize {
    match term {
        Term::Call => SLOT_COUNT,
        Term::Open => LASTING_SLOT_COUNT,
    }
}

#[inline]
pub(super) fn release(token: Token) {
    let number = token.0.get() - 1;
    match IS_TAKEN.get(number) {
        Some(is_taken) => is_taken.store(false, Ordering::Release),
        None => table().index.remove(number - SLOT_COUNT),
    }
}
