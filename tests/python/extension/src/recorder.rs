//! A device in host memory that records what it is asked to do.

use std::ffi::c_void;
use std::sync::Mutex;

use dlpack_core::abi::DLDevice;
use dlpack_core::device::{Device, register};
use dlpack_core::{DeviceMemory, Error, Tensor};
use pyo3::prelude::*;

static LOG: Mutex<Vec<String>> = Mutex::new(Vec::new());

unsafe extern "C" {
    safe fn malloc(size: usize) -> *mut c_void;
    fn free(data: *mut c_void);
}

struct Recorder {
    id: DLDevice,
    stream: Option<usize>,
}

impl Recorder {
    fn record(&self, what: &str) -> Result<(), Error> {
        LOG.lock().unwrap().push(format!("{} {what}", self.id));
        Ok(())
    }
}

fn start(memory: DeviceMemory) -> *mut u8 {
    memory
        .data()
        .cast::<u8>()
        .wrapping_add(memory.byte_offset() as usize)
}

// SAFETY: the tests put only host addresses on its device, and each copy is complete on return.
unsafe impl Device for Recorder {
    fn id(&self) -> DLDevice {
        self.id
    }

    fn allocate(&self, byte_count: usize) -> Result<*mut c_void, Error> {
        Ok(malloc(byte_count))
    }

    unsafe fn free(&self, data: *mut c_void) {
        // SAFETY: it came from `malloc`.
        unsafe { free(data) }
    }

    unsafe fn upload(&self, from: &[u8], to: DeviceMemory) -> Result<(), Error> {
        // SAFETY: the caller vouches for `to`.
        unsafe { start(to).copy_from(from.as_ptr(), from.len()) };
        self.record("upload")
    }

    unsafe fn download(&self, from: DeviceMemory, to: &mut [u8]) -> Result<(), Error> {
        // SAFETY: the caller vouches for `from`.
        unsafe { start(from).copy_to(to.as_mut_ptr(), to.len()) };
        self.record("download")
    }

    fn synchronize(&self) -> Result<(), Error> {
        self.record("blocks")
    }

    fn stream(&self) -> Option<usize> {
        self.stream
    }

    unsafe fn order_streams(&self, first: usize, then: usize) -> Result<(), Error> {
        self.record(&format!("{then} waits for {first}"))
    }
}

#[pyfunction]
pub(crate) fn register_recorder(device: &str, stream: Option<usize>) -> PyResult<()> {
    let id = device.parse()?;
    register(Recorder { id, stream })?;
    Ok(())
}

/// What the devices have done since the last call.
#[pyfunction]
pub(crate) fn recorded() -> Vec<String> {
    std::mem::take(&mut LOG.lock().unwrap())
}

#[pyfunction]
pub(crate) fn to_device(tensor: Tensor, device: &str) -> PyResult<Tensor> {
    Ok(tensor.to_device(device.parse()?)?)
}
