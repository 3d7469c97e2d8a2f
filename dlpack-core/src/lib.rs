//! Safe, zero-copy export and import of [DLPack](abi) tensors.
//!
//! ```
//! use dlpack_core::{IntoDLTensor, Tensor, shape::Rank};
//!
//! #[derive(IntoDLTensor)]
//! #[dlpack(shape = [height, width, 3])]
//! struct Image {
//!     #[dlpack(data)]
//!     pixels: Vec<u8>,
//!     height: usize,
//!     width: usize,
//! }
//!
//! let image = Image { pixels: (0..24).collect(), height: 2, width: 4 };
//! let raw = image.into_dltensor()?.into_raw(); // for any DLPack consumer
//!
//! // SAFETY: `raw` is a live tensor that nobody else uses.
//! let tensor = unsafe { Tensor::from_raw(raw) }?;
//! assert_eq!(tensor.to_string(), "uint8[2, 4, 3] on cpu");
//! assert_eq!(tensor.view::<u8, Rank<3>>()?[[1, 3, 2]], 23);
//! # Ok::<(), dlpack_core::Error>(())
//! ```
//!
//! | to | use |
//! | --- | --- |
//! | export a struct, a `Vec` or an array | [`IntoDLTensor`](trait@IntoDLTensor) |
//! | export with a layout chosen at run time | [`Tensor::from_buffer`] |
//! | import an owned tensor | [`Tensor::from_raw`], [`Tensor::from_legacy_raw`] |
//! | check a borrowed `DLTensor` | [`TensorRef::from_raw`], [`TensorMut::from_raw`] |
//! | read or write elements | [`TensorRef::view`], [`Tensor::view_mut`] |
//! | read a tensor into a struct | [`FromDLTensor`](trait@FromDLTensor) |
//! | compute on several views | [`Zip`], [`View::rows`], [`dispatch!`] |
//! | bring a buffer type of your own | [`Storage`], [`DeviceStorage`] |
//!
//! The default features are `std` and `derive`. Without `std` the crate needs only `alloc`.
//! `half`, `num-complex`, `ndarray`, `nalgebra`, `image` and `arrow` add those crates' types, as
//! elements or as values that export and that views convert to. `bytes` and `memmap2` add buffers,
//! `rayon` adds parallel loops, and `python` adds the module of that name. `ndarray-0_16` and
//! `nalgebra-0_35` are for those versions, and `cuda` and `opencl` add device back ends. With `std`, a
//! panic in an owner's `Drop` is caught, and large copies use huge pages on Linux.

#![no_std]
#![warn(missing_debug_implementations)]
// Each `mod.rs` names its modules that may have it. docs/architecture.md says why each needs it.
#![deny(unsafe_code)]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

/// The C structs, constants and enums of DLPack, generated from the spec.
pub mod abi;
#[cfg(feature = "std")]
pub mod device;
#[cfg(feature = "python")]
pub mod python;

mod adapters;
mod advice;
mod error;
#[cfg(all(feature = "std", feature = "derive"))]
mod ffi;
#[cfg(all(feature = "std", feature = "derive"))]
mod frameworks;
mod layout;
mod memory;
mod tensor;
mod view;

/// The type must be `#[repr(transparent)]` around one [`Item`](trait@Item), beside any `PhantomData`. An array
/// becomes lanes. `#[dlpack(dtype = "bfloat16")]` gives an integer another dtype of its width, and
/// `#[dlpack(crate = path)]` names this crate if it was renamed. The [trait](trait@Element) has an
/// example.
///
#[cfg(feature = "derive")]
pub use dlpack_derive::Element;
/// It reads the attributes of [`IntoDLTensor`](macro@IntoDLTensor), apart from `strides` and `offset`.
/// A field that is a whole axis of the `shape` gets that extent, and the other axes are checked.
/// Fields outside the shape get their `Default`. An enum takes the first variant whose dtype and
/// shape fit. The [trait](trait@FromDLTensor) has an example.
///
#[cfg(feature = "derive")]
pub use dlpack_derive::FromDLTensor;
/// ```
/// use dlpack_core::IntoDLTensor;
///
/// #[derive(IntoDLTensor)]
/// #[dlpack(shape = [rows, bits.len() / rows], order = "F", dtype = "bfloat16", read_only)]
/// struct Weights {
///     #[dlpack(data)]
///     bits: Vec<u16>,
///     rows: usize,
/// }
///
/// let tensor = Weights { bits: vec![0; 6], rows: 2 }.into_dltensor()?;
/// assert_eq!(tensor.to_string(), "bfloat16[2, 3] on cpu");
/// # Ok::<(), dlpack_core::Error>(())
/// ```
///
/// | on a type or a variant | meaning |
/// | --- | --- |
/// | `shape = [...]` | one integer expression over the fields for each axis; by default the data's own |
/// | `strides = [...]` | the same for strides, in elements |
/// | `order = "F"` | compact with the first axis fastest |
/// | `dtype = "bfloat16"` | reads integer data as this dtype; also takes a constant |
/// | `read_only` | forbids writing |
/// | `crate = path` | this crate, if it was renamed; on the type only |
///
/// | on a field | meaning |
/// | --- | --- |
/// | `data` | the elements: anything that is [`IntoDLTensor`](trait@IntoDLTensor); implied for a sole field |
/// | `shape`, `strides` | an array, a `Vec` or a slice of integers, for a rank known at run time |
/// | `offset` | how many elements come before the one whose indices are all 0 |
///
/// - An expression names fields as `height`, `self.height` or `self.1`, may call methods, and is
///   evaluated once. A field's name means the field everywhere in it, so give closure parameters other
///   names. `strides`, `order` and `offset` need a shape, and `[]` is a scalar.
/// - Attributes on an enum apply to every variant that does not give its own.
/// - Data with a layout of its own keeps it. It takes a new `shape` only if it is C-contiguous, or
///   F-contiguous under `order = "F"`.
/// - FP4, FP6 and 4-bit integers are packed into bytes and need a `shape`. The shape, the strides and
///   the offset then count packed elements.
///
/// For a generic type, the width of a `dtype` is checked when a use of it is built, which
/// `cargo check` does not do:
///
/// ```compile_fail,E0080
/// // error: `dtype` must be as wide as the data's integer type
/// #[derive(dlpack_core::IntoDLTensor)]
/// #[dlpack(dtype = "bfloat16")]
/// struct Weights<T>(Vec<T>);
///
/// let _ = dlpack_core::IntoDLTensor::into_dltensor(Weights(vec![0u8]));
/// ```
///
#[cfg(feature = "derive")]
pub use dlpack_derive::IntoDLTensor;
/// The struct must be `#[repr(C)]`, and its fields must all be made of one [`Element`](trait@Element)
/// type. It is one axis, of all those elements in order. `#[dlpack(crate = path)]` names this crate if
/// it was renamed. The [trait](trait@Item) has an example.
///
#[cfg(feature = "derive")]
pub use dlpack_derive::Item;
/// ```
/// use dlpack_core::shape::{Any, Fixed};
/// use dlpack_core::{ViewMut, export};
///
/// dlpack_core::library!();
///
/// /// Adds `step` to every coordinate.
/// #[export]
/// pub fn translate(mut points: ViewMut<f32, (Any, Fixed<3>)>, step: f32) {
///     points.map_inplace(|value| *value += step);
/// }
/// ```
///
/// Build the crate as a `cdylib`, and `dlpack-gen --library FILE` writes the wrappers. The item
/// itself stays as it is. Of an `impl` block, the `pub` functions are exported, and a `new` that
/// returns the struct is its constructor. `#[export(crate = path)]` names this crate if it was
/// renamed.
///
/// | as an argument | as a result |
/// | --- | --- |
/// | an integer, a float, `bool`, an exported enum, [`Blob`], a record | the same |
/// | `&str`, `String`, `&Path`, `PathBuf` | `String`, `PathBuf` |
/// | [`View`], [`ViewMut`], `&[T]`, `&mut [T]`, `&`[`TensorRef`], `&mut` [`TensorMut`] | |
/// | [`Tensor`], a `Vec` of numbers | the same, or any owned [`IntoDLTensor`](trait@IntoDLTensor) |
/// | `&T` or `&mut T` of an exported struct | `T` |
/// | an `Option`, a `Vec` or a tuple of those | the same, or a `Result` whose error is `Display` |
/// | `&mut dyn FnMut(..) -> Result<T, Error>`, or `impl FnMut` | |
/// | [`Stream`] | |
///
/// | argument | on | meaning |
/// | --- | --- | --- |
/// | `record` | a struct | it crosses by value, and not as a handle |
/// | `error` | an enum | each variant is a class of exception |
/// | `name = "other"` | anything with a name | what callers call it |
/// | `default(k = 10)`, `default = 10` | a function, a record's field | callers can leave it out |
/// | `T = [f32, f64]` | a generic function | the tensors' dtype chooses `T` |
/// | `property`, `len` | a method of only `&self` | each language's property, or length |
/// | `save`, `load` | two functions, to and from a [`Blob`] | Python can also pickle the object |
/// | `skip` | a method, a field of a handle or an error | callers do not get it |
///
#[cfg(all(feature = "std", feature = "derive"))]
pub use dlpack_derive::export;
pub use error::{Error, ErrorKind, ExportError};
#[cfg(all(feature = "std", feature = "derive"))]
pub use ffi::{Blob, Stream};
pub use layout::axes::Order;
pub use layout::grid::Strides;
pub use layout::metadata::Metadata;
pub use layout::shape;
pub use layout::validate::MAX_NDIM;
pub use memory::aligned::AlignedBuffer;
pub use memory::element::{Element, Item};
pub use memory::storage::{DeviceMemory, DeviceStorage, Storage};
pub use tensor::borrowed::{TensorMut, TensorRef};
pub use tensor::export::convert::IntoDLTensor;
pub use tensor::export::layout::Layout;
pub use tensor::owned::Tensor;
pub use tensor::sub_byte::SubByteValues;
pub use view::convert::FromDLTensor;
pub use view::iter::{Iter, IterMut};
pub use view::subviews::{Subviews, SubviewsMut};
pub use view::typed::{View, ViewMut};
pub use view::zip::Zip;

/// What the derives' output names. It is sound to use, but not part of the stable API.
#[doc(hidden)]
pub mod __private {
    #[cfg(all(feature = "std", feature = "derive"))]
    pub mod ffi {
        pub use crate::ffi::*;
    }
    pub mod read {
        pub use crate::view::convert::{
            Contents, Source, check_shape, extent_as, first_variant, shape_as,
        };
    }
    pub use crate::layout::dtype::{can_hold, is_as_wide, is_bool, is_integer, is_packed};
    pub use crate::layout::pattern::Extents;
    pub use crate::layout::plan::{Integer, Plan};
    pub use crate::memory::element::{MadeOf, Marker, Nested, dtype_of_item, width_of};
    pub use crate::memory::nesting::{AsList, Listed, NestedTensor};
    pub use crate::tensor::export::buffer::Buffer;
    pub use crate::view::dispatch::dtype_among;
}

/// Runs the manual's examples.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../docs/derive.md")]
    struct Derive;
    #[doc = include_str!("../../docs/runtime.md")]
    struct Runtime;
    #[doc = include_str!("../../docs/safety.md")]
    struct Safety;
    #[cfg(all(
        feature = "arrow",
        feature = "image",
        feature = "nalgebra",
        feature = "ndarray"
    ))]
    #[doc = include_str!("../../docs/adapters.md")]
    struct Adapters;
}
