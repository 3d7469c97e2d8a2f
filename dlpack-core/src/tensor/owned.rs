//! The owned tensor, and its way in from and out to the C structs.

use core::fmt;
use core::ops::Deref;

use super::claims::Claim;
use super::imported::Imported;
use crate::abi::{DLManagedTensor, DLManagedTensorVersioned};
use crate::error::error;
use crate::memory::block::{Carried, OpenBlock, SealedBlock};
use crate::memory::nested::Nested;
use crate::memory::storage::AroundRelease;
use crate::{Error, ExportError, TensorMut, TensorRef};

/// An owned, validated tensor on any device. Dropping it releases the memory.
///
/// It dereferences to [`TensorRef`], which has the metadata, the views and the copies.
///
/// ```
/// use dlpack_core::{Tensor, abi::DLDataType, shape::Rank};
///
/// let mut tensor = Tensor::zeros(DLDataType::FLOAT32, &[2, 3])?;
/// tensor.view_mut::<f32, Rank<2>>()?[[1, 0]] = 7.0;
/// assert_eq!(tensor.as_slice::<f32>()?, [0.0, 0.0, 0.0, 7.0, 0.0, 0.0]);
/// # Ok::<(), dlpack_core::Error>(())
/// ```
pub struct Tensor {
    /// Valid until `owner` is dropped. Unless it is read-only, its elements are ours to write.
    description: TensorRef<'static>,
    /// Set for an argument of an exported function. It ends before the memory can be used again.
    claim: Option<Claim>,
    /// Moving it moves neither the elements nor the axes.
    owner: Nested<Owner>,
}

enum Owner {
    Ours(SealedBlock),
    Imported(Imported),
}

impl Tensor {
    /// Takes over a versioned tensor and validates it, with no allocation.
    ///
    /// # Errors
    ///
    /// The deleter has been called after each of these. Null strides, strides of any sign, and any
    /// alignment are accepted.
    ///
    /// | [`ErrorKind`](crate::ErrorKind) | cause |
    /// | --- | --- |
    /// | `Version` | another major version; only the deleter is touched |
    /// | `Malformed` | a null struct; a negative `ndim` or extent; 0 bits or lanes; a null shape with axes; null data with elements |
    /// | `TooLarge` | more than [`MAX_NDIM`](crate::MAX_NDIM) axes; a count, a size or a reach past `isize::MAX` |
    ///
    /// # Safety
    ///
    /// - `raw` is null, or a live struct that the caller owns and does not use again. Its deleter
    ///   may be called from any thread.
    /// - If the major version is ours, then until the deleter is called the struct does not change,
    ///   and its `dl_tensor` and `flags` meet the terms of [`TensorMut::from_raw`]: the memory is
    ///   valid, nobody else writes to it during a view, and nobody reads it during a mutable one.
    #[inline]
    pub unsafe fn from_raw(raw: *mut DLManagedTensorVersioned) -> Result<Self, Error> {
        // SAFETY: the contract's first point is what `versioned` needs, and its second covers the
        // memory until the deleter is called.
        unsafe { Self::from_import(Imported::versioned(raw)?) }
    }

    /// Takes over a legacy tensor and validates it, with no allocation.
    ///
    /// The legacy struct cannot say whether writing is allowed, so the result is read-only until
    /// [`assume_writable`](Self::assume_writable).
    ///
    /// # Errors
    ///
    /// If `raw` is null, or has metadata that is malformed or past the limits. The deleter has then
    /// been called.
    ///
    /// # Safety
    ///
    /// As for [`from_raw`](Self::from_raw) of a read-only tensor.
    #[inline]
    pub unsafe fn from_legacy_raw(raw: *mut DLManagedTensor) -> Result<Self, Error> {
        // SAFETY: the contract is that of `from_raw`, whose first point is what `legacy` needs, and
        // whose second covers the memory until the deleter is called.
        unsafe { Self::from_import(Imported::legacy(raw)?) }
    }

    /// # Safety
    ///
    /// Until `imported` is dropped, its contents meet the terms of [`TensorMut::from_raw`].
    #[inline(always)]
    unsafe fn from_import(imported: Imported) -> Result<Self, Error> {
        let (&raw, flags) = imported.contents();
        Ok(Self {
            // SAFETY: the contents are valid until `imported` is dropped, which is kept beside them.
            description: unsafe { TensorRef::new(raw, flags) }?,
            claim: None,
            owner: Nested::new(Owner::Imported(imported)),
        })
    }

    /// A tensor with the metadata and flags of `tensor`, over the same memory, that keeps `owner`
    /// until it is deleted. It makes one allocation and checks nothing again.
    ///
    /// # Safety
    ///
    /// Until `owner` is dropped, wherever it is moved, the elements of `tensor` meet the terms of
    /// [`TensorMut::from_raw`]. Its shape and strides are copied and need not last.
    #[inline(always)]
    pub unsafe fn from_borrowed(tensor: &TensorRef<'_>, owner: impl Send + 'static) -> Self {
        let block = OpenBlock::new(Carried::new(owner), tensor.axes());
        // SAFETY: the block was just made with these axes, and holds the owner that the contract
        // ties the elements to.
        unsafe { Self::from_block(block, tensor) }
    }

    /// # Safety
    ///
    /// As for [`from_borrowed`](Self::from_borrowed) with the block's owner, and `block` was made
    /// with these axes.
    #[inline(always)]
    pub(super) unsafe fn from_block<O: Send + 'static>(
        block: OpenBlock<O>,
        tensor: &TensorRef<'_>,
    ) -> Self {
        let shape = block.shape();
        Self {
            // SAFETY: the block holds a copy of the shape and then of the strides, and the owner of
            // the elements. It is kept beside the description, which is only lent with `self`.
            description: unsafe { tensor.with_axes_at(shape, shape.add(tensor.ndim())) },
            claim: None,
            owner: Nested::new(Owner::Ours(block.seal())),
        }
    }

    /// Another tensor over the same memory, read-only, which keeps this one alive.
    ///
    /// ```
    /// use dlpack_core::IntoDLTensor;
    /// use std::sync::Arc;
    ///
    /// let weights = Arc::new(vec![1.0f32, 2.0].into_dltensor()?);
    /// let (first, second) = (weights.share(), weights.share());
    /// assert_eq!(first.data(), second.data());
    /// assert!(first.is_read_only());
    /// # Ok::<(), dlpack_core::Error>(())
    /// ```
    #[cfg(target_has_atomic = "ptr")]
    #[must_use]
    pub fn share(self: &alloc::sync::Arc<Self>) -> Self {
        self.stop_writing();
        let mut shared = self.description.reborrow();
        shared.set_read_only(true);
        shared.set_copied(false);
        // SAFETY: while a clone of the `Arc` lives, the tensor does too and nobody has it mutably.
        unsafe { Self::from_borrowed(&shared, self.clone()) }
    }

    /// Gives the tensor up as a versioned struct. Its last user must call the deleter.
    ///
    /// Our own exports always have strides, and a null `data` if they have no elements. An offset is
    /// added to `data` where that is an address, and stays in `byte_offset` where it is a handle.
    ///
    /// It allocates only to wrap an import that came as a legacy struct or had its flags changed.
    #[inline(always)]
    #[must_use = "the tensor leaks unless its deleter is called"]
    pub fn into_raw(self) -> *mut DLManagedTensorVersioned {
        let (description, owner) = self.into_parts();
        match owner {
            Owner::Ours(block) => block.into_versioned(*description.as_raw(), description.flags()),
            Owner::Imported(imported)
                if !imported.is_legacy() && imported.contents().1 == description.flags() =>
            {
                imported.into_raw()
            }
            imported => Self::wrap_into_raw(description, imported),
        }
    }

    #[inline(never)]
    fn wrap_into_raw(
        description: TensorRef<'static>,
        owner: Owner,
    ) -> *mut DLManagedTensorVersioned {
        // SAFETY: the import keeps the elements valid wherever it is moved.
        unsafe { Self::from_borrowed(&description, Nested::new(owner)) }.into_raw()
    }

    /// Ends the claim of a tensor that is leaving the library.
    #[inline(always)]
    fn into_parts(self) -> (TensorRef<'static>, Owner) {
        (self.description, self.owner.into_inner())
    }

    /// Gives the tensor up as a legacy struct. Its last user must call the deleter.
    ///
    /// It allocates only to wrap an import that came as a versioned struct.
    ///
    /// # Errors
    ///
    /// If the tensor is read-only or padded, which a legacy struct cannot say. A tensor that came
    /// as a legacy struct always goes back as one.
    #[inline]
    pub fn into_legacy_raw(self) -> Result<*mut DLManagedTensor, ExportError<Self>> {
        if !self.came_as_legacy() && (self.is_read_only() || self.is_padded()) {
            return Err(ExportError::new(needs_flags(&self), self));
        }
        let (description, owner) = match self.came_as_legacy() {
            true => self.into_parts(),
            false => self.in_our_block().into_parts(),
        };
        Ok(match owner {
            Owner::Ours(block) => block.into_legacy(*description.as_raw()),
            Owner::Imported(legacy) => legacy.into_raw(),
        })
    }

    pub(crate) fn came_as_legacy(&self) -> bool {
        matches!(&*self.owner, Owner::Imported(imported) if imported.is_legacy())
    }

    /// Moves an import into a block of ours, whose header can say something else than its own.
    fn in_our_block(self) -> Self {
        match *self.owner {
            Owner::Ours(_) => self,
            Owner::Imported(_) => Self {
                claim: self.claim,
                // SAFETY: the import keeps the elements valid wherever it is moved.
                ..unsafe { Self::from_borrowed(&self.description, self.owner) }
            },
        }
    }

    /// The same tensor, whose owner is dropped inside `around`, if there is one.
    #[inline(always)]
    pub(crate) fn released_in(self, around: Option<AroundRelease>) -> Self {
        struct Release(AroundRelease, crate::abi::DLDevice, Option<Owner>);

        impl Drop for Release {
            fn drop(&mut self) {
                self.0(self.1, &mut || self.2 = None);
            }
        }

        let Some(around) = around else { return self };
        let release = Release(around, self.device(), Some(self.owner.into_inner()));
        // SAFETY: the old owner keeps the elements valid wherever it is moved, and `release` holds
        // it until it is dropped itself.
        unsafe { Self::from_borrowed(&self.description, release) }
    }

    /// The same tensor, said to be on `device`.
    ///
    /// # Safety
    ///
    /// `device` reaches the same elements through the same `data`, and they are ready for it.
    #[cfg(feature = "std")]
    pub(crate) unsafe fn on(self, device: crate::abi::DLDevice) -> Self {
        let mut tensor = self.in_our_block();
        // SAFETY: `set_device` has this function's contract.
        unsafe { tensor.description.set_device(device) };
        tensor
    }

    /// The same tensor with no byte offset, if its device has addresses.
    #[cfg(feature = "python")]
    pub(crate) fn without_byte_offset(self) -> Self {
        let mut tensor = self.in_our_block();
        tensor.description.fold_byte_offset();
        tensor
    }

    /// The owner that was given to [`from_borrowed`](Self::from_borrowed), if it is an `O`.
    ///
    /// # Safety
    ///
    /// An `O` holds no elements inside itself, and goes on keeping them alive.
    #[cfg(feature = "python")]
    pub(crate) unsafe fn owner_mut<O: 'static>(&mut self) -> Option<&mut O> {
        match &mut *self.owner {
            Owner::Ours(block) => block.owner_mut(),
            Owner::Imported(_) => None,
        }
    }

    /// Forbids writing, here and for consumers.
    #[inline]
    pub fn make_read_only(&mut self) {
        self.stop_writing();
        self.description.set_read_only(true);
    }

    /// Clears the read-only flag, as for a legacy import that is known to be writable.
    ///
    /// # Safety
    ///
    /// Either nothing will write to the elements, or they may be written to and nothing else uses
    /// them while that happens.
    #[inline]
    pub unsafe fn assume_writable(&mut self) {
        self.description.set_read_only(false);
    }

    /// Tells consumers whether the elements were copied for this tensor alone.
    #[inline]
    pub fn set_copied(&mut self, copied: bool) {
        self.description.set_copied(copied);
    }

    /// Borrows the tensor exclusively, for a function that takes a [`TensorMut`].
    ///
    /// An exported function can be given the same memory twice. While it is shared like that, the
    /// result is read-only, and [`view_mut`](Self::view_mut) fails with `Overlap`.
    #[inline]
    pub fn as_tensor_mut(&mut self) -> TensorMut<'_> {
        let is_shared = self.start_writing().is_err();
        let mut tensor = self.description.reborrow();
        if is_shared {
            tensor.set_read_only(true);
        }
        // SAFETY: the elements are ours to write unless read-only, and `self` is borrowed mutably.
        unsafe { TensorMut::new(tensor) }
    }

    /// As [`as_tensor_mut`](Self::as_tensor_mut), but it fails if the memory is shared.
    #[inline(always)]
    pub(crate) fn try_as_tensor_mut(&mut self) -> Result<TensorMut<'_>, Error> {
        self.start_writing()?;
        // SAFETY: the elements are ours to write unless read-only, and `self` is borrowed mutably.
        Ok(unsafe { TensorMut::new(self.description.reborrow()) })
    }

    #[inline(always)]
    fn start_writing(&self) -> Result<(), Error> {
        match &self.claim {
            Some(claim) if !self.is_read_only() => claim.start_writing(),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn stop_writing(&self) {
        if let Some(claim) = &self.claim {
            claim.stop_writing();
        }
    }

    /// Claims the memory of a tensor that an exported function was given.
    #[cfg(all(feature = "std", feature = "derive"))]
    pub(crate) fn claimed(mut self) -> Result<Self, Error> {
        self.claim = Some(Claim::for_given(&self)?);
        Ok(self)
    }
}

#[cold]
fn needs_flags(tensor: &Tensor) -> Error {
    const WHY: &str = "which a legacy struct cannot say; export it as a versioned one";
    if tensor.is_padded() {
        error!(Unsupported, "{tensor} is padded, {WHY}")
    } else {
        error!(ReadOnly, "{tensor} is read-only, {WHY}, or export a copy")
    }
}

impl Deref for Tensor {
    // A reference to it lends out nothing for longer than the reference itself.
    type Target = TensorRef<'static>;

    #[inline]
    fn deref(&self) -> &TensorRef<'static> {
        &self.description
    }
}

impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.description.fmt(f)
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.description.fmt(f)
    }
}
