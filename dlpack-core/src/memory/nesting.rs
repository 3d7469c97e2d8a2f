//! What a type becomes inside the lists and records of an exported function.
//!
//! A `Vec` of numbers is a tensor, and any other is a list. The compiler can tell the two apart only
//! if each type says which it makes. These traits are here since the derives name them without `std`.

use alloc::boxed::Box;

use crate::{AlignedBuffer, Item};

/// A type that a `Vec` or a slice can hold, as an argument or a result.
pub trait Listed {
    /// `AsTensor` or `AsList`.
    type Form;
}

/// The items are a tensor's elements.
#[derive(Debug)]
pub enum AsTensor {}

/// Each item crosses by itself.
#[derive(Debug)]
pub enum AsList {}

#[diagnostic::do_not_recommend]
impl<T: Item> Listed for T {
    type Form = AsTensor;
}

/// An [`IntoDLTensor`](trait@crate::IntoDLTensor) that is a tensor inside a list or a record too.
pub trait NestedTensor {}

/// Lets a type that is no [`Item`] be a tensor inside a list or a record.
macro_rules! nested_tensor {
    ({$($generics:tt)*} $tensor:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::memory::nesting::NestedTensor for $tensor {}

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::memory::nesting::Listed for $tensor {
            type Form = $crate::memory::nesting::AsList;
        }
    };
}
#[allow(unused_imports, reason = "only the adapters use it")]
pub(crate) use nested_tensor;

nested_tensor!({T: Item} Box<[T]>);
#[cfg(target_has_atomic = "ptr")]
nested_tensor!({T: Item} alloc::sync::Arc<[T]>);
nested_tensor!({T: Item} AlignedBuffer<T>);
