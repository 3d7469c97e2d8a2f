//! `image`: an image is `[height, width, channels]`.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ops::Deref;

use image::{DynamicImage, ImageBuffer, Pixel};

use crate::abi::DLDataType;
use crate::advice;
use crate::error::error;
use crate::layout::plan::Plan;
use crate::layout::shape::Shape;
use crate::memory::nesting::nested_tensor;
use crate::tensor::export::buffer::Buffer;
use crate::{AlignedBuffer, Element, Error, IntoDLTensor, View, ViewMut};

fn shape<P: Pixel, C: Deref<Target = [P::Subpixel]>>(image: &ImageBuffer<P, C>) -> [usize; 3] {
    [image.height(), image.width(), P::CHANNEL_COUNT.into()].map(|extent| extent as usize)
}

/// The container may be longer than the image.
fn sample_count<P: Pixel, C: Deref<Target = [P::Subpixel]>>(image: &ImageBuffer<P, C>) -> usize {
    shape(image)
        .into_iter()
        .fold(1, usize::saturating_mul)
        .min(image.as_raw().len())
}

macro_rules! exports {
    ($container:ty $(, $exclusive:ident)?) => {
        #[diagnostic::do_not_recommend]
        impl<T: Element, P: Pixel<Subpixel = T>> IntoDLTensor for ImageBuffer<P, $container> {
            const __DTYPE: Option<DLDataType> = Some(DLDataType::of::<T>());

            fn __plan(&self, plan: &mut Plan) -> Result<(), Error> {
                plan.set_dtype(DLDataType::of::<T>());
                shape(self).into_iter().try_for_each(|extent| plan.push_axis(extent))
            }

            fn __buffer(&self) -> Buffer<'_> {
                Buffer::shared(&(**self)[..sample_count(self)])
            }

            $(fn __buffer_mut(&mut self) -> Buffer<'_> {
                let count = sample_count(self);
                Buffer::$exclusive(&mut (**self)[..count])
            })?
        }
    };
}

exports!(Vec<T>, exclusive);
exports!(Box<[T]>, exclusive);
exports!(AlignedBuffer<T>, exclusive);
exports!(&mut [T], exclusive);
exports!(&[T]);
exports!(Arc<[T]>);
nested_tensor!({P: Pixel, C} ImageBuffer<P, C>);
nested_tensor!({} DynamicImage);

/// Calls a method of the buffer inside. `DynamicImage` may gain variants.
macro_rules! on_buffer {
    ($image:expr, $buffer:ident => $call:expr, _ => $other:expr) => {
        on_buffer!($image, $buffer => $call, _ => $other; ImageLuma8 ImageLumaA8 ImageRgb8 ImageRgba8
            ImageLuma16 ImageLumaA16 ImageRgb16 ImageRgba16 ImageRgb32F ImageRgba32F)
    };
    ($image:expr, $buffer:ident => $call:expr, _ => $other:expr; $($variant:ident)+) => {
        match $image {
            $(DynamicImage::$variant($buffer) => $call,)+
            _ => $other,
        }
    };
}

#[diagnostic::do_not_recommend]
impl IntoDLTensor for DynamicImage {
    const __DTYPE: Option<DLDataType> = None;

    fn __plan(&self, plan: &mut Plan) -> Result<(), Error> {
        let unknown = || error!(Unsupported, "{:?} images cannot be exported", self.color());
        on_buffer!(self, buffer => buffer.__plan(plan), _ => Err(unknown()))
    }

    fn __buffer(&self) -> Buffer<'_> {
        on_buffer!(self, buffer => buffer.__buffer(), _ => Buffer::empty())
    }

    fn __buffer_mut(&mut self) -> Buffer<'_> {
        on_buffer!(self, buffer => buffer.__buffer_mut(), _ => Buffer::empty())
    }
}

/// The width and height of a view that can be an image of `P`.
fn dimensions<P: Pixel, T: Element, S: Shape>(view: View<'_, T, S>) -> Result<(u32, u32), Error> {
    let (dtype, shape, channels) = (T::DTYPE, view.shape(), P::CHANNEL_COUNT);
    let (height, width) = match *shape {
        [height, width] if channels == 1 => (height, width),
        [height, width, last] if last == i64::from(channels) => (height, width),
        _ => {
            return Err(error!(
                Mismatch,
                "expected {dtype}[?, ?, {channels}] for an image, got {dtype}{shape:?}"
            ));
        }
    };
    if !view.is_c_contiguous() {
        return Err(error!(
            NotContiguous,
            "an image must be C-contiguous, got {dtype}{shape:?} with strides {:?}; {}",
            view.strides(),
            advice::CONTIGUOUS.rust
        ));
    }
    let fitted = width.try_into().ok().zip(height.try_into().ok());
    fitted.ok_or_else(|| {
        error!(
            TooLarge,
            "an image's sides must fit uint32, got {dtype}{shape:?}"
        )
    })
}

const FITS: &str = "the view is contiguous, and has the image's samples";

/// The same samples with no copy. The shape is `[height, width, channels]`, or for one channel also
/// `[height, width]`.
impl<'a, T: Element, P: Pixel<Subpixel = T>, S: Shape> TryFrom<View<'a, T, S>>
    for ImageBuffer<P, &'a [T]>
{
    type Error = Error;

    fn try_from(view: View<'a, T, S>) -> Result<Self, Error> {
        let (width, height) = dimensions::<P, T, S>(view)?;
        let image = view
            .as_slice()
            .and_then(|all| Self::from_raw(width, height, all));
        Ok(image.expect(FITS))
    }
}

/// The same samples for writing, with no copy.
impl<'a, T: Element, P: Pixel<Subpixel = T>, S: Shape> TryFrom<ViewMut<'a, T, S>>
    for ImageBuffer<P, &'a mut [T]>
{
    type Error = Error;

    fn try_from(view: ViewMut<'a, T, S>) -> Result<Self, Error> {
        let (width, height) = dimensions::<P, T, S>(view.as_view())?;
        let image = view
            .into_slice()
            .and_then(|all| Self::from_raw(width, height, all));
        Ok(image.expect(FITS))
    }
}
