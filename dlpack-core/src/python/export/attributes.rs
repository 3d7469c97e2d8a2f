//! The attributes that make a class a tensor.

use alloc::format;
use core::marker::PhantomData;

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyTuple, PyType};
use pyo3::{Borrowed, IntoPyObjectExt};

use super::comparisons::{compare, device_name, dtype_name};
use super::request::{Request, serve_usual};
use crate::python::raw::exchange;
use crate::python::raw::interpreter::Method;
use crate::python::raw::outgoing::Exporter;
use crate::python::signature::{Arguments, Signature, without_nones};

/// Adds those that `class` does not define, and returns the value of `__dlpack_c_exchange_api__`.
pub(super) fn add<'py, E: Exporter>(class: &Bound<'py, PyType>) -> PyResult<Bound<'py, PyAny>> {
    fn set<M: Method>(
        class: &Bound<'_, PyType>,
        wrapper: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<()> {
        let name = M::signature().name;
        if class.getattr("__dict__")?.contains(name)? {
            return Ok(());
        }
        match (wrapper, M::descriptor(class)?) {
            (Some(wrapper), method) => class.setattr(name, wrapper.call1((method,))?),
            (None, method) => class.setattr(name, method),
        }
    }

    /// A comparison that a base class defines is kept too.
    fn set_comparison<M: Method>(class: &Bound<'_, PyType>) -> PyResult<()> {
        let (name, object) = (M::signature().name, class.py().get_type::<PyAny>());
        match class.getattr(name)?.is(object.getattr(name)?) {
            true => set::<M>(class, None),
            false => Ok(()),
        }
    }

    // Python derives `!=` from `==`.
    set_comparison::<Equal<E>>(class)?;
    set_comparison::<Less<E>>(class)?;
    set_comparison::<LessOrEqual<E>>(class)?;
    set_comparison::<Greater<E>>(class)?;
    set_comparison::<GreaterOrEqual<E>>(class)?;
    let property = class.py().import("builtins")?.getattr("property")?;
    set::<Dlpack<E>>(class, None)?;
    set::<DlpackDevice<E>>(class, None)?;
    set::<Array<E>>(class, None)?;
    set::<AllowLegacy<E>>(class, None)?;
    set::<Repr<E>>(class, None)?;
    set::<Shape<E>>(class, Some(&property))?;
    set::<Dtype<E>>(class, Some(&property))?;
    set::<Device<E>>(class, Some(&property))?;
    exchange::publish_sharing::<E>(class)?;
    exchange::table::<E>(class.py())
}

/// Without `__array__`, NumPy would wrap the object in an array of one element. The buffer protocol is
/// no cure: `torch.asarray` prefers it, and reads it as raw bytes.
fn to_numpy<'py, E: Exporter>(
    object: Borrowed<'_, 'py, PyAny>,
    arguments: Arguments<'_, 'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, [dtype, copy, ..]) = (object.py(), without_nones(arguments));
    let (array, numpy) = (E::export(object)?.into_ndarray(py)?, py.import("numpy")?);
    match copy {
        None => numpy.call_method1("asarray", (array, dtype)),
        Some(copy) => {
            let keywords = [("copy", copy)].into_py_dict(py)?;
            numpy.call_method("array", (array, dtype), Some(&keywords))
        }
    }
}

/// Each entry is a [`Method`] for any exporter `E`, with the arguments of its [`Signature`].
macro_rules! methods {
    ($($method:ident $signature:tt => |$object:ident, $arguments:pat_param| $body:expr $(, fast $quick:path)?;)+) => {$(
        struct $method<E>(PhantomData<E>);

        impl<E: Exporter> Method for $method<E> {
            #[inline(always)]
            fn signature() -> &'static Signature {
                static SIGNATURE: Signature = Signature::new $signature;
                &SIGNATURE
            }

            $(#[inline(always)]
            fn call_fast<'py>(
                object: Borrowed<'_, 'py, PyAny>,
                arguments: Arguments<'_, 'py>,
            ) -> Option<PyResult<Bound<'py, PyAny>>> {
                $quick(object, arguments)
            })?

            fn call<'py>(
                $object: Borrowed<'_, 'py, PyAny>,
                $arguments: Arguments<'_, 'py>,
            ) -> PyResult<Bound<'py, PyAny>> {
                $body.into_bound_py_any($object.py())
            }
        }
    )+};
}

methods! {
    Dlpack(
        c"__dlpack__",
        c"__dlpack__($self, /, *, stream=None, max_version=None, dl_device=None, copy=None)\n\
          --\n\nExports the tensor as a DLPack capsule.",
        &["stream", "max_version", "dl_device", "copy"],
        true
    ) => |object, arguments| Request::new(arguments)?.serve(object.py(), E::export(object)?)?,
        fast serve_usual::<E>;

    DlpackDevice(
        c"__dlpack_device__",
        c"__dlpack_device__($self, /)\n--\n\nThe device's type and number.",
        &[],
        false
    ) => |object, _| {
        let device = E::metadata(object)?.device();
        (device.device_type.0, device.device_id)
    };

    Array(
        c"__array__",
        c"__array__($self, /, dtype=None, copy=None)\n--\n\nThe elements as a NumPy array.",
        &["dtype", "copy"],
        false
    ) => |object, arguments| to_numpy::<E>(object, arguments)?;

    AllowLegacy(
        c"allow_legacy",
        c"allow_legacy($self, /)\n--\n\nThe same memory, which JAX shares even if it is read-only \
          and\nthe capsule is a legacy one.",
        &[],
        false
    ) => |object, _| {
        let mut tensor = E::export(object)?;
        tensor.allows_legacy = true;
        E::adopt(object.py(), tensor)?
    };

    Repr(c"__repr__", c"__repr__($self, /)\n--\n\n", &[], false)
        => |object, _| format!("<{} {}>", object.get_type().name()?, E::metadata(object)?);

    Shape(c"shape", c"The extent of each axis.", &[], false)
        => |object, _| PyTuple::new(object.py(), E::metadata(object)?.shape())?;

    Dtype(c"dtype", c"The type of each element, such as 'float32'.", &[], false)
        => |object, _| dtype_name(object.py(), E::metadata(object)?.dtype())?;

    Device(c"device", c"Where the elements are, such as 'cpu' or 'cuda:0'.", &[], false)
        => |object, _| device_name(object.py(), E::metadata(object)?.device())?;

    Equal(c"__eq__", c"__eq__($self, other, /)\n--\n\n", &["other"], false)
        => |object, [other, ..]| compare("==", object, other)?;

    Less(c"__lt__", c"__lt__($self, other, /)\n--\n\n", &["other"], false)
        => |object, [other, ..]| compare("<", object, other)?;

    LessOrEqual(c"__le__", c"__le__($self, other, /)\n--\n\n", &["other"], false)
        => |object, [other, ..]| compare("<=", object, other)?;

    Greater(c"__gt__", c"__gt__($self, other, /)\n--\n\n", &["other"], false)
        => |object, [other, ..]| compare(">", object, other)?;

    GreaterOrEqual(c"__ge__", c"__ge__($self, other, /)\n--\n\n", &["other"], false)
        => |object, [other, ..]| compare(">=", object, other)?;
}
