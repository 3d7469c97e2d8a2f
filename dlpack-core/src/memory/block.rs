//! The one allocation behind an export: the C struct, the owner, then the shape and strides.

use alloc::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use core::any::TypeId;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::ptr::NonNull;
use core::slice;

use super::unwind::ignoring_panics;
use crate::abi::{
    DLManagedTensor, DLManagedTensorDeleter, DLManagedTensorVersioned,
    DLManagedTensorVersionedDeleter, DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION, DLPackVersion,
    DLTensor,
};
use crate::layout::axes::{Axes, compact_strides};
use crate::{MAX_NDIM, Order};

/// The DLPack version that our structs and tables have.
pub(crate) const VERSION: DLPackVersion = DLPackVersion {
    major: DLPACK_MAJOR_VERSION,
    minor: DLPACK_MINOR_VERSION,
};

/// Written only when the tensor leaves Rust, in whichever form is asked for then.
#[repr(C)]
union Header {
    versioned: DLManagedTensorVersioned,
    legacy: DLManagedTensor,
}

/// The header comes first, so the pointer that a deleter gets is the block's own.
#[repr(C)]
struct Block<O> {
    header: MaybeUninit<Header>,
    /// The consumer can overwrite the header's `ndim`, so the size comes from this one.
    ndim: usize,
    owner: O,
    /// The shape and then the strides follow the struct; this aligns them.
    axes: [i64; 0],
}

impl<O> Block<O> {
    #[inline(always)]
    fn layout(ndim: usize) -> Layout {
        assert!(ndim <= MAX_NDIM);
        let size = size_of::<Self>() + 2 * ndim * size_of::<i64>();
        Layout::from_size_align(size, align_of::<Self>()).expect("the owner fits in memory")
    }
}

/// An owner on its way into a block. If a panic drops it, it is moved first: dropping it in place
/// would need its address, and so keep it out of registers on the path that does not panic.
/// Without this, the export benchmark takes a tenth longer.
pub(crate) struct Carried<O>(ManuallyDrop<O>);

impl<O> Carried<O> {
    #[inline(always)]
    pub(crate) fn new(owner: O) -> Self {
        Self(ManuallyDrop::new(owner))
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> &O {
        &self.0
    }

    #[inline(always)]
    pub(crate) fn into_inner(self) -> O {
        // SAFETY: `self` is consumed and not dropped, so the owner is taken once.
        unsafe { ManuallyDrop::take(&mut ManuallyDrop::new(self).0) }
    }
}

impl<O> Drop for Carried<O> {
    #[inline(always)]
    fn drop(&mut self) {
        // Out of line, or `drop` would be too large to inline into the paths that unwind.
        #[cold]
        #[inline(never)]
        fn release<O>(owner: &mut Option<O>) {
            ignoring_panics(|| *owner = None);
        }

        // SAFETY: only `into_inner` takes the owner, and that does not drop `self`.
        let owner = unsafe { ManuallyDrop::take(&mut self.0) };
        release(&mut ManuallyDrop::new(Some(owner)));
    }
}

/// The allocation of a block. Dropping this frees it, and does not drop the owner.
struct Memory<O>(NonNull<Block<O>>);

impl<O> Drop for Memory<O> {
    #[inline]
    fn drop(&mut self) {
        let block = self.0.as_ptr();
        // SAFETY: `OpenBlock::new` allocated it with this `ndim`'s layout, and `self` is its only
        // handle.
        unsafe { dealloc(block.cast(), Block::<O>::layout((*block).ndim)) }
    }
}

/// A block whose owner can still be reached. Dropping it drops the owner, and then frees the
/// memory even if that panics.
pub(crate) struct OpenBlock<O>(Memory<O>);

impl<O: Send + 'static> OpenBlock<O> {
    /// Moves `owner` in beside a copy of `axes`, with the strides spelled out.
    #[inline(always)]
    pub(crate) fn new(owner: Carried<O>, axes: Axes<'_>) -> Self {
        let ndim = axes.shape.len();
        let layout = Block::<O>::layout(ndim);
        // SAFETY: the layout holds a header, so its size is not 0.
        let Some(block) = NonNull::new(unsafe { alloc(layout) }.cast::<Block<O>>()) else {
            handle_alloc_error(layout)
        };
        // SAFETY: the allocation is fresh, and large and aligned enough for a `Block<O>` and then
        // `2 * ndim` values. Every axis is below `ndim`.
        unsafe {
            (&raw mut (*block.as_ptr()).owner).write(owner.into_inner());
            let shape = Self::shape_in(block);
            for (axis, &extent) in axes.shape.iter().enumerate() {
                shape.add(axis).write(extent);
            }
            let put = |axis: usize, stride: i64| shape.add(ndim + axis).write(stride);
            match axes.strides {
                Some(given) => {
                    for (axis, &stride) in given[..ndim].iter().enumerate() {
                        put(axis, stride);
                    }
                }
                None => compact_strides(axes.shape, Order::C, put),
            }
            (&raw mut (*block.as_ptr()).ndim).write(ndim);
        }
        Self(Memory(block))
    }

    #[inline(always)]
    fn shape_in(block: NonNull<Block<O>>) -> *mut i64 {
        let offset = core::mem::offset_of!(Block<O>, axes);
        block.as_ptr().wrapping_byte_add(offset).cast()
    }

    /// Where the block's copy of the shape is, until it is released. The strides follow.
    #[inline(always)]
    pub(crate) fn shape(&self) -> *mut i64 {
        Self::shape_in(self.0.0)
    }

    /// The owner at its final address, and the block's copy of the shape and of the strides.
    #[inline(always)]
    pub(crate) fn parts(&mut self) -> (&mut O, &[i64], &[i64]) {
        let block = self.0.0.as_ptr();
        // SAFETY: `new` initialised the owner and `2 * ndim` values after it, and `self` is the
        // block's only handle.
        unsafe {
            let axes = slice::from_raw_parts(self.shape(), 2 * (*block).ndim);
            let (shape, strides) = axes.split_at((*block).ndim);
            (&mut (*block).owner, shape, strides)
        }
    }

    #[inline]
    pub(crate) fn into_owner(self) -> O {
        let memory = Memory(ManuallyDrop::new(self).0.0);
        // SAFETY: `new` initialised the field, and `self` is not dropped, so it is moved out once.
        unsafe { (&raw const (*memory.0.as_ptr()).owner).read() }
    }

    /// Forgets the owner's type.
    #[inline(always)]
    pub(crate) fn seal(self) -> SealedBlock {
        SealedBlock {
            header: ManuallyDrop::new(self).0.0.cast(),
            kind: const {
                &Kind {
                    owner: TypeId::of::<O>,
                    delete_versioned: delete::<O, DLManagedTensorVersioned>,
                    delete_legacy: delete::<O, DLManagedTensor>,
                }
            },
        }
    }
}

impl<O> Drop for OpenBlock<O> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `new` initialised the field, and nothing uses it after this.
        ignoring_panics(|| unsafe { (&raw mut (*self.0.0.as_ptr()).owner).drop_in_place() });
    }
}

/// What a sealed block knows of its owner's type.
struct Kind {
    #[cfg_attr(not(feature = "python"), expect(dead_code))]
    owner: fn() -> TypeId,
    delete_versioned: DLManagedTensorVersionedDeleter,
    delete_legacy: DLManagedTensorDeleter,
}

/// # Safety
///
/// `header` is null, or starts a sealed `Block<O>` that nothing uses again.
unsafe extern "C" fn delete<O, H>(header: *mut H) {
    let Some(block) = NonNull::new(header) else {
        return;
    };
    // Without `std`, a panic in the owner's drop cannot be caught, and aborts here.
    drop(OpenBlock::<O>(Memory(block.cast())));
}

/// A block whose owner is not touched again until it is dropped.
pub(crate) struct SealedBlock {
    header: NonNull<Header>,
    kind: &'static Kind,
}

// SAFETY: the owner is `Send`, as `OpenBlock::new` requires.
unsafe impl Send for SealedBlock {}
// SAFETY: `&SealedBlock` reaches nothing.
unsafe impl Sync for SealedBlock {}

impl SealedBlock {
    /// The owner, if it is an `O`.
    #[cfg(feature = "python")]
    pub(crate) fn owner_mut<O: 'static>(&mut self) -> Option<&mut O> {
        let block = self.header.cast::<Block<O>>().as_ptr();
        // SAFETY: `seal` recorded the owner's type, and `self` is the block's only handle.
        ((self.kind.owner)() == TypeId::of::<O>()).then(|| unsafe { &mut (*block).owner })
    }

    /// Hands the block over as a versioned tensor with this description.
    #[inline]
    pub(crate) fn into_versioned(
        self,
        dl_tensor: DLTensor,
        flags: u64,
    ) -> *mut DLManagedTensorVersioned {
        let versioned = DLManagedTensorVersioned {
            version: VERSION,
            manager_ctx: self.header.as_ptr().cast(),
            deleter: Some(self.kind.delete_versioned),
            flags,
            dl_tensor,
        };
        let header = ManuallyDrop::new(self).header.as_ptr();
        // SAFETY: the block starts with room for a header, to which nothing else refers.
        unsafe { (*header).versioned = versioned };
        header.cast()
    }

    /// Hands the block over as a legacy tensor with this description.
    #[inline]
    pub(crate) fn into_legacy(self, dl_tensor: DLTensor) -> *mut DLManagedTensor {
        let legacy = DLManagedTensor {
            dl_tensor,
            manager_ctx: self.header.as_ptr().cast(),
            deleter: Some(self.kind.delete_legacy),
        };
        let header = ManuallyDrop::new(self).header.as_ptr();
        // SAFETY: the block starts with room for a header, to which nothing else refers.
        unsafe { (*header).legacy = legacy };
        header.cast()
    }
}

impl Drop for SealedBlock {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `seal` chose this deleter for the owner's type, and it never reads the header.
        unsafe { (self.kind.delete_versioned)(self.header.as_ptr().cast()) }
    }
}
