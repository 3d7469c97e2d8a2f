//! Arrow: a primitive array is one axis, and each fixed-size list around it adds one.

use alloc::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, BooleanArray, FixedSizeListArray, PrimitiveArray, types,
};
use arrow_buffer::ScalarBuffer;
use arrow_schema::{DataType, Field};

use crate::abi::DLDataType;
use crate::error::error;
use crate::layout::plan::Plan;
use crate::memory::nesting::nested_tensor;
use crate::tensor::export::buffer::Buffer;
use crate::{Element, Error, ExportError, IntoDLTensor, Tensor};

macro_rules! numeric_types {
    ($($variant:ident $marker:ident),+) => {
        const fn dtype_of(data_type: &DataType) -> Option<DLDataType> {
            match data_type {
                $(DataType::$variant => {
                    Some(DLDataType::of::<<types::$marker as ArrowPrimitiveType>::Native>())
                })+
                _ => None,
            }
        }

        fn values_of(array: &dyn Array) -> Buffer<'_> {
            $(if let Some(array) = array.as_primitive_opt::<types::$marker>() {
                return Buffer::shared(&array.values()[..]);
            })+
            Buffer::empty()
        }

        fn primitive_array(tensor: Tensor) -> Result<ArrayRef, ExportError<Tensor>> {
            $(if Some(tensor.dtype()) == dtype_of(&DataType::$variant) {
                return adopt::<types::$marker>(tensor);
            })+
            let error = match tensor.dtype() {
                DLDataType::BOOL => error!(Unsupported, "{tensor} is not for Arrow: {BOOLEANS}"),
                _ => error!(Unsupported, "Arrow has no type for the elements of {tensor}"),
            };
            Err(ExportError::new(error, tensor))
        }
    };
}

numeric_types! {
    Int8 Int8Type, Int16 Int16Type, Int32 Int32Type, Int64 Int64Type,
    UInt8 UInt8Type, UInt16 UInt16Type, UInt32 UInt32Type, UInt64 UInt64Type,
    Float16 Float16Type, Float32 Float32Type, Float64 Float64Type
}

const BOOLEANS: &str = "Arrow packs booleans into bits, and DLPack gives each a byte";

/// The array, then the values of each fixed-size list inside it. Slicing a list slices its values.
fn levels(array: &dyn Array) -> impl Iterator<Item = &dyn Array> {
    core::iter::successors(Some(array), |array| {
        Some(array.as_fixed_size_list_opt()?.values().as_ref())
    })
}

fn plan(array: &dyn Array, plan: &mut Plan) -> Result<(), Error> {
    plan.push_axis(array.len())?;
    for level in levels(array) {
        let (data_type, nulls) = (level.data_type(), level.null_count());
        if let Some(list) = level.as_fixed_size_list_opt() {
            plan.push_axis(list.value_length() as usize)?;
        } else {
            plan.set_dtype(dtype_of(data_type).ok_or_else(|| no_dtype(data_type))?);
        }
        if nulls != 0 {
            return Err(error!(
                Unsupported,
                "a tensor cannot hold nulls, and this Arrow {data_type} array has {nulls}; fill or \
                 filter them first"
            ));
        }
    }
    Ok(())
}

fn no_dtype(data_type: &DataType) -> Error {
    match data_type {
        DataType::Boolean => error!(Unsupported, "{BOOLEANS}; cast the array to UInt8 first"),
        _ => error!(
            Unsupported,
            "expected Arrow integers or floats, or fixed-size lists of them, got {data_type}, which \
             DLPack has no dtype for"
        ),
    }
}

macro_rules! exports {
    ({$($generics:tt)*} $array:ty, $dtype:expr) => {
        nested_tensor!({$($generics)*} $array);

        /// Read-only, with no copy. The tensor keeps the array's buffer alive.
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> IntoDLTensor for $array {
            const __DTYPE: Option<DLDataType> = $dtype;

            fn __plan(&self, into: &mut Plan) -> Result<(), Error> {
                plan(self, into)
            }

            fn __buffer(&self) -> Buffer<'_> {
                levels(self).last().map_or(Buffer::empty(), values_of)
            }
        }
    };
}

exports!({} ArrayRef, None);
exports!({} BooleanArray, None);
exports!({} FixedSizeListArray, None);
exports!({T: ArrowPrimitiveType} PrimitiveArray<T>, {
    // A constant cannot run the destructor, which for a primitive type does nothing.
    let data_type = T::DATA_TYPE;
    let dtype = dtype_of(&data_type);
    core::mem::forget(data_type);
    dtype
});

/// A tensor that is known to be a slice.
struct Contiguous(Tensor);

impl AsRef<[u8]> for Contiguous {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes().expect("it gave a slice before")
    }
}

/// All the elements as one flat array, which owns the tensor.
fn adopt<T>(mut tensor: Tensor) -> Result<ArrayRef, ExportError<Tensor>>
where
    T: ArrowPrimitiveType<Native: Element>,
{
    if let Err(error) = tensor.as_slice::<T::Native>() {
        return Err(ExportError::new(error, tensor));
    }
    tensor.make_read_only();
    let buffer = match tensor.element_count() {
        // No bytes have no address, and Arrow needs an aligned one.
        0 => arrow_buffer::Buffer::default(),
        _ => bytes::Bytes::from_owner(Contiguous(tensor)).into(),
    };
    Ok(Arc::new(PrimitiveArray::<T>::new(
        ScalarBuffer::from(buffer),
        None,
    )))
}

/// A primitive array for one axis, or nested fixed-size lists for more, with no copy.
///
/// The tensor must be C-contiguous. The array is a view of it for as long as its buffer lives.
impl TryFrom<Tensor> for ArrayRef {
    type Error = ExportError<Tensor>;

    fn try_from(tensor: Tensor) -> Result<Self, Self::Error> {
        let shape = tensor.shape().to_vec();
        if shape.is_empty() || shape[1..].iter().any(|&extent| extent > i32::MAX.into()) {
            let error = error!(
                Unsupported,
                "an Arrow array has one axis or more, and those after the first fit int32; got {tensor}"
            );
            return Err(ExportError::new(error, tensor));
        }
        let flat = primitive_array(tensor)?;
        Ok((1..shape.len()).rev().fold(flat, |values, axis| {
            let field = Arc::new(Field::new_list_field(values.data_type().clone(), true));
            let (size, length) = (shape[axis] as i32, shape[..axis].iter().product::<i64>());
            let list =
                FixedSizeListArray::try_new_with_length(field, size, values, None, length as usize);
            Arc::new(list.expect("the values are `length` lists of `size`"))
        }))
    }
}
