//! The caller's GPU stream, as a parameter.

use core::ffi::c_void;
use core::ptr;

/// The GPU stream on which an [`export`](macro@crate::export)ed function queues its work.
///
/// Python fills it in with the current stream of the tensor arguments' framework. In other languages
/// it is an optional argument. The tensors on that device are ready in the stream's order, and the
/// function may return while its work is still queued.
///
/// ```
/// use dlpack_core::{Stream, TensorMut, export};
///
/// # fn launch_kernel(_: *mut std::ffi::c_void, _: *mut std::ffi::c_void) {}
/// #[export]
/// pub fn normalize(values: &mut TensorMut, stream: Stream) {
///     launch_kernel(values.data(), stream.as_raw());
/// }
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stream(usize);

impl Stream {
    /// The stream with this handle, for calling such a function from Rust.
    pub fn from_raw(handle: *mut c_void) -> Self {
        Self(handle.expose_provenance())
    }

    /// The `cudaStream_t` or `hipStream_t`, which is null for the default stream.
    ///
    /// It is the caller's, and may be destroyed once the call has returned.
    pub fn as_raw(self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.0)
    }
}
