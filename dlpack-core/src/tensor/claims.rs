//! The memory of the tensors that exported functions were given and the library still has.
//!
//! The caller may pass the same memory to a later call, so each such tensor has a claim on its own.
//! Claims follow Rust's rule: any number of readers, or one writer. A tensor starts as a reader,
//! and becomes the writer when it is first borrowed mutably.

use core::num::NonZero;
use core::sync::atomic::{AtomicUsize, Ordering};

use crate::error::error;
use crate::layout::borrows::{Access, Index};
use crate::layout::region::{Region, Span};
use crate::memory::lock::Lock;
use crate::{Error, TensorRef};

static CLAIMS: Lock<Index> = Lock::new(Index::new());

// Every claim lies between these addresses, so most lent tensors are checked without the lock. They
// change only under it, and only move apart until the last claim ends.
static LOWEST: AtomicUsize = AtomicUsize::new(usize::MAX);
static HIGHEST: AtomicUsize = AtomicUsize::new(0);

/// While it lives, no conflicting claim is granted. It holds its id in the index, plus one.
#[derive(Debug)]
pub(crate) struct Claim(NonZero<usize>);

impl Claim {
    /// Whether any tensor is kept.
    #[inline(always)]
    pub(crate) fn any_exists() -> bool {
        HIGHEST.load(Ordering::Acquire) != 0
    }

    /// The claim of a tensor that the library is given.
    pub(crate) fn for_given(tensor: &TensorRef<'_>) -> Result<Self, Error> {
        let (mut claims, region) = (CLAIMS.lock(), tensor.region());
        if claims.conflicts_with(region, Access::Read) {
            return Err(shares_memory(tensor, Access::Read));
        }
        Ok(Self::insert(&mut claims, region, Access::Read))
    }

    /// Checks a tensor that is lent for one call. If it may read a kept tensor's memory, it gets a
    /// claim, which keeps that tensor from writing meanwhile.
    #[inline]
    pub(crate) fn for_lent(tensor: &TensorRef<'_>, access: Access) -> Result<Option<Self>, Error> {
        let region = tensor.region();
        let (start, end) = bounds(region.span);
        if end < LOWEST.load(Ordering::Acquire) || start > HIGHEST.load(Ordering::Acquire) {
            return Ok(None);
        }
        let mut claims = CLAIMS.lock();
        // A writer conflicts with every claim that overlaps it.
        if !claims.conflicts_with(region, Access::Write) {
            Ok(None)
        } else if claims.conflicts_with(region, access) {
            Err(shares_memory(tensor, access))
        } else {
            Ok(Some(Self::insert(&mut claims, region, Access::Read)))
        }
    }

    /// The claim of a tensor that is lent to a function with a callback, which may call the library.
    pub(crate) fn for_reentrant(tensor: &TensorRef<'_>, access: Access) -> Result<Self, Error> {
        let (mut claims, region) = (CLAIMS.lock(), tensor.region());
        if claims.conflicts_with(region, access) {
            return Err(shares_memory(tensor, access));
        }
        Ok(Self::insert(&mut claims, region, access))
    }

    fn insert(claims: &mut Index, region: Region<'_>, access: Access) -> Self {
        let (id, _) = claims.insert(region, access);
        let (start, end) = bounds(region.span);
        LOWEST.store(LOWEST.load(Ordering::Relaxed).min(start), Ordering::Release);
        HIGHEST.store(HIGHEST.load(Ordering::Relaxed).max(end), Ordering::Release);
        Self(NonZero::<usize>::MIN.saturating_add(id))
    }

    #[inline(always)]
    fn id(&self) -> usize {
        self.0.get() - 1
    }

    /// Makes this the writer's claim.
    #[inline(always)]
    pub(super) fn start_writing(&self) -> Result<(), Error> {
        set_access(self.id(), Access::Write)
    }

    /// Lets readers in again. The tensor is not borrowed mutably.
    #[inline(always)]
    pub(super) fn stop_writing(&self) {
        // It is either a reader already or overlaps no other claim, so this succeeds.
        let _ = set_access(self.id(), Access::Read);
    }
}

impl Drop for Claim {
    #[inline(always)]
    fn drop(&mut self) {
        remove(self.id());
    }
}

// These two take an id and no reference, so that a tensor without a claim can stay in registers.

#[cold]
#[inline(never)]
fn set_access(id: usize, access: Access) -> Result<(), Error> {
    if CLAIMS.lock().try_set(id, access) {
        return Ok(());
    }
    Err(error!(
        Overlap,
        "cannot write to a kept tensor that may share memory with an argument or with another \
         kept tensor; pass a copy"
    ))
}

#[cold]
#[inline(never)]
fn remove(id: usize) {
    let mut claims = CLAIMS.lock();
    claims.remove(id);
    if claims.is_empty() {
        HIGHEST.store(0, Ordering::Release);
        LOWEST.store(usize::MAX, Ordering::Release);
    }
}

/// An offset into a device's buffer can be too large for `usize`.
#[inline]
fn bounds(span: Span) -> (usize, usize) {
    let clamped = |at: u64| at.try_into().unwrap_or(usize::MAX);
    (clamped(span.start), clamped(span.end))
}

#[cold]
fn shares_memory(tensor: &TensorRef<'_>, access: Access) -> Error {
    let conflict = match access {
        Access::Read => " and writes to",
        Access::Write => ", and the function can change it",
    };
    error!(
        Overlap,
        "{tensor} may share memory with a tensor that the library keeps{conflict}; pass a copy, or \
         release what keeps it. A call with a callback keeps its tensors until it returns"
    )
}
