//! Every way in and out of `dlpack_core::python`, for the tests in the folder above.

mod arguments;
mod classes;
mod conversions;
mod devices;
mod recorder;
mod results;
mod rust_numpy;

/// The manual's examples, which make the module `demo`, and those of the API's documentation.
mod examples {
    include!(concat!(env!("OUT_DIR"), "/examples.rs"));
}

#[pyo3::pymodule]
mod probe {
    #[pymodule_export]
    use dlpack_core::python::PyTensor;

    #[pymodule_export]
    use crate::arguments::{
        Holder, add_to, bytes_of, centroid, describe, drop_in_background, fill,
        fill_trusting_legacy, flip, identity, identity_mut, last_byte, number_each, optional_sum,
        read_all, values, while_reading, while_writing,
    };
    #[pymodule_export]
    use crate::classes::{Constant, Image, Opinionated, Ramp, Shared};
    #[pymodule_export]
    use crate::conversions::{
        Stepper, array_like, contiguous_like, like_object, like_view, ndarray_of, points_like,
        scale_columns, table, wrapped,
    };
    #[pymodule_export]
    use crate::devices::{Gpu, address_of, opencl_ramp};
    #[pymodule_export]
    use crate::recorder::{recorded, register_recorder, to_device};
    #[pymodule_export]
    use crate::results::{constant_for_jax, kernel, live_buffers, make, panicking};
    #[pymodule_export]
    use crate::rust_numpy::{while_rust_numpy_holds, while_we_hold};
}
