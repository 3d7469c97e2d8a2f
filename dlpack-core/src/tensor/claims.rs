//! The memory of the tensors that exported functions were given and the library still has.
//!
//! The caller may pass the same memory to a later call, so each such tensor has a claim on its own.
//! Claims follow Rust's rule: any number of readers, or one writer. A tensor starts as a reader,
//! and becomes the writer when it is first borrowed mutably.

use core::sync::atomic::{AtomicBool, Ordering};

use crate::error::error;
use crate::layout::borrows::{Access, Held, Index};
use crate::memory::lock::Lock;
use crate::{Error, TensorRef};

static CLAIMS: Lock<Index> = Lock::new(Index::new());
/// Changed only under the lock. It lets most calls do without that.
static HAS_CLAIMS: AtomicBool = AtomicBool::new(false);

/// While it lives, no conflicting claim is granted.
#[derive(Debug)]
pub(crate) struct Claim {
    id: usize,
    /// A copy of the index's, so that only the first write takes the lock.
    is_writing: AtomicBool,
}

impl Claim {
    /// Whether any tensor is kept.
    #[inline(always)]
    pub(crate) fn any_exists() -> bool {
        HAS_CLAIMS.load(Ordering::Acquire)
    }

    /// The claim of a tensor that the library is given.
    pub(crate) fn for_given(tensor: &TensorRef<'_>) -> Result<Self, Error> {
        let mut claims = CLAIMS.lock();
        if claims.conflicts_with(tensor.region(), Access::Read) {
            return Err(shares_memory(tensor, Access::Read));
        }
        Ok(Self::insert(&mut claims, tensor))
    }

    /// Checks a tensor that is lent for one call. If it may read a kept tensor's memory, it gets a
    /// claim, which keeps that tensor from writing meanwhile.
    pub(crate) fn for_lent(tensor: &TensorRef<'_>, access: Access) -> Result<Option<Self>, Error> {
        let (mut claims, region) = (CLAIMS.lock(), tensor.region());
        // A writer conflicts with every claim that overlaps it.
        if !claims.conflicts_with(region, Access::Write) {
            Ok(None)
        } else if claims.conflicts_with(region, access) {
            Err(shares_memory(tensor, access))
        } else {
            Ok(Some(Self::insert(&mut claims, tensor)))
        }
    }

    fn insert(claims: &mut Index, tensor: &TensorRef<'_>) -> Self {
        let (id, _) = claims.insert(Held::new(tensor.region(), Access::Read));
        HAS_CLAIMS.store(true, Ordering::Release);
        let is_writing = AtomicBool::new(false);
        Self { id, is_writing }
    }

    /// Makes this the writer's claim. `tensor` is the one that it was made for.
    #[inline(never)]
    pub(super) fn start_writing(&mut self, tensor: &TensorRef<'_>) -> Result<(), Error> {
        if !*self.is_writing.get_mut() && !CLAIMS.lock().try_set(self.id, Access::Write) {
            return Err(error!(
                Overlap,
                "cannot write to {tensor}, which may share memory with another tensor that the \
                 library has; give it a copy"
            ));
        }
        *self.is_writing.get_mut() = true;
        Ok(())
    }

    /// Lets readers in again. The tensor is not borrowed mutably, since its claim is shared.
    pub(super) fn stop_writing(&self) {
        if self.is_writing.load(Ordering::Acquire) {
            CLAIMS.lock().try_set(self.id, Access::Read);
            self.is_writing.store(false, Ordering::Release);
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut claims = CLAIMS.lock();
        claims.remove(self.id);
        HAS_CLAIMS.store(!claims.is_empty(), Ordering::Release);
    }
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
         release what keeps it"
    )
}
